//! Deals the cases of a sample to folds.

use super::sample::Sample;
use crate::Result;
use crate::base::memory;
use crate::base::seed::Stream;

const FOLDS: u8 = 5;
/// Up to this many cases are drawn one by one.
const FEW: f64 = 200.0;

/// Calls `visit` for each fold, with the number of each tie's [cases](Sample::cases) in it.
///
/// The first case of each tie is stratified by class, and the others fall at random. None is dealt
/// in turn: that would give every fold the same chance clusters, and reward a fit for following
/// them. The ties are sorted, so the given order of the rows plays no part.
pub(super) fn for_each(sample: &Sample, mut visit: impl FnMut(&[f64]) -> Result<()>) -> Result<()> {
    const WHAT: &str = "the folds";
    let in_turn = (0..sample.ties.len()).map(|at| (at % usize::from(FOLDS)) as u8);
    let mut firsts = memory::collect(WHAT, in_turn)?;
    let mut stream = Stream::new(0, &[]);
    for side in <[&mut [u8]; 2]>::from(firsts.split_at_mut(sample.side(false).len())) {
        stream.shuffle(side);
    }
    let further = sample.ties.iter().map(|&tie| sample.cases(tie) - 1.0);
    let mut undealt = memory::collect(WHAT, further)?;
    let mut dealt = memory::filled(WHAT, undealt.len(), 0.0)?;
    for fold in 0..FOLDS {
        let chance = f64::from(FOLDS - fold).recip();
        for ((dealt, undealt), &first) in dealt.iter_mut().zip(&mut undealt).zip(&firsts) {
            let drawn = binomial(*undealt, chance, &mut stream);
            *undealt -= drawn;
            *dealt = drawn + f64::from(first == fold);
        }
        visit(&dealt)?;
    }
    Ok(())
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
