//! Assigns the cases of a calibration set to cross-validation folds.

use super::sorted_scores::LabelledScores;
use crate::Result;
use crate::base::memory;
use crate::base::seed::Stream;

pub(super) const FOLDS: usize = 5;
/// Up to this many cases are drawn one by one.
const FEW: f64 = 200.0;
const WHAT: &str = "the folds";

/// How many of each tie's [cases](LabelledScores::cases) are in each fold.
///
/// The first case of each tie is stratified by class, and the others fall at random. Assigning them
/// in rotation would give every fold the same chance clusters, and reward a fit for following those.
/// The ties are sorted, so the order of the input rows does not matter.
pub(super) struct Folds {
    /// The fold of each tie's first case.
    firsts: Vec<u8>,
    /// The position of each tie that has more cases, and how many of those each fold gets.
    others: Vec<(usize, [f64; FOLDS])>,
}

impl Folds {
    pub(super) fn new(sorted: &LabelledScores) -> Result<Self> {
        let in_turn = (0..sorted.ties.len()).map(|at| (at % FOLDS) as u8);
        let mut firsts = memory::collect(WHAT, in_turn)?;
        let mut stream = Stream::new(0, &[]);
        for class in <[&mut [u8]; 2]>::from(firsts.split_at_mut(sorted.class_ties(false).len())) {
            stream.shuffle(class);
        }
        let extra = |at: usize| sorted.cases(sorted.ties[at]) - 1.0;
        let repeated = (0..sorted.ties.len()).filter(|&at| extra(at) > 0.0);
        let mut others = memory::with_capacity(WHAT, repeated.clone().count())?;
        others.extend(repeated.map(|at| (at, [extra(at); FOLDS])));
        // The last fold holds the cases that are not yet assigned.
        for fold in 0..FOLDS - 1 {
            let chance = ((FOLDS - fold) as f64).recip();
            for (_, cases) in &mut others {
                cases[fold] = binomial(cases[FOLDS - 1], chance, &mut stream);
                cases[FOLDS - 1] -= cases[fold];
            }
        }
        Ok(Self { firsts, others })
    }

    /// The position of each tie with cases in `fold`, ascending, and the number of those cases.
    pub(super) fn held_out(&self, fold: usize) -> Result<Vec<(usize, f64)>> {
        let most = self.firsts.len().div_ceil(FOLDS) + self.others.len();
        let mut held_out = memory::with_capacity(WHAT, most)?;
        let mut others = self.others.iter().peekable();
        for (at, &first) in self.firsts.iter().enumerate() {
            let other = others.next_if(|other| other.0 == at);
            let cases = other.map_or(0.0, |other| other.1[fold]);
            if usize::from(first) == fold {
                held_out.push((at, cases + 1.0));
            } else if cases > 0.0 {
                held_out.push((at, cases));
            }
        }
        Ok(held_out)
    }
}

/// How many of `cases` are drawn, each with this `chance`. Many cases get the normal approximation,
/// so the chance should be a fifth or more.
fn binomial(cases: f64, chance: f64, stream: &mut Stream) -> f64 {
    if cases <= FEW {
        return (0..cases as usize)
            .filter(|_| stream.unit() < chance)
            .count() as f64;
    }
    let radius = (-2.0 * libm::log(1.0 - stream.unit())).sqrt();
    let normal = radius * libm::cos(std::f64::consts::TAU * stream.unit());
    let mean = cases * chance;
    (mean + normal * (mean * (1.0 - chance)).sqrt())
        .round()
        .clamp(0.0, cases)
}
