//! The scores of held-out rows, pooled over splits.

use ndarray::{Array2, ArrayView1, Axis, concatenate};

use super::policy::Scored;
use crate::calibration::Temperature;
use crate::prevalence::PriorShift;
use crate::{Label, Result};

/// What one model said about rows that it had not seen.
#[derive(Debug)]
pub(super) struct HeldOut {
    /// The input rows. None weighs 0.
    pub(super) rows: Vec<usize>,
    pub(super) scores: Array2<f64>,
    /// Each class's total weight in what the model learnt from, after rebalancing.
    pub(super) learnt: Vec<f64>,
}

/// The held-out rows of all splits, one split after another.
#[derive(Debug)]
pub(super) struct Pooled {
    pub(super) rows: Vec<usize>,
    /// For each row, the position of its split.
    pub(super) splits: Vec<usize>,
    codes: Vec<u32>,
    weights: Option<Vec<f64>>,
    scores: Array2<f64>,
}

impl Pooled {
    /// Pools the scores of `parts`. `codes` and `weights` are those of the input.
    pub(super) fn new(parts: &[HeldOut], codes: &[u32], weights: Option<&[f64]>) -> Self {
        let views: Vec<_> = parts.iter().map(|part| part.scores.view()).collect();
        let mut scores = concatenate(Axis(0), &views).expect("every part has every column");
        level_rounding(&mut scores);

        let rows: Vec<usize> = parts.iter().flat_map(|part| &part.rows).copied().collect();
        let split_of = |(at, part): (usize, &HeldOut)| vec![at; part.rows.len()];
        Self {
            splits: parts.iter().enumerate().flat_map(split_of).collect(),
            codes: rows.iter().map(|&row| codes[row]).collect(),
            weights: weights.map(|weights| rows.iter().map(|&row| weights[row]).collect()),
            rows,
            scores,
        }
    }

    /// The total weight of each class.
    pub(super) fn masses(&self) -> Vec<f64> {
        let mut masses = vec![0.0; self.scores.ncols()];
        for (row, &code) in self.codes.iter().enumerate() {
            masses[code as usize] += self.weights.as_ref().map_or(1.0, |weights| weights[row]);
        }
        masses
    }

    /// The class in the column `positive` against the other.
    pub(super) fn binary(&self, positive: usize) -> Scored {
        Scored {
            is_positive: (self.codes.iter().map(|&code| code as usize == positive)).collect(),
            scores: self.scores.column(positive).to_vec(),
            weights: self.weights.clone(),
        }
    }

    pub(super) fn calibrate<L: Label>(&self, classes: &[L]) -> Result<Temperature<L>> {
        let (scores, weights) = (self.scores.view(), self.weights.as_deref());
        Temperature::fit_codes(classes.to_vec(), &self.codes, scores, weights, true)
    }
}

/// The parts, as if all their models had `learnt` this class mix.
///
/// A training part with fewer rare rows leaves more to its test part, and its model says less of
/// them, so scores pooled as they are would be biased against the labels. A model that ignores its
/// training mix would be biased the other way by evening the parts out. They would then lie further
/// apart than before, and are only moved together.
pub(super) fn aligned(mut parts: Vec<HeldOut>, learnt: &[f64]) -> Result<Vec<HeldOut>> {
    let typical = typical_mix(&parts);
    if spread(&corrected(&parts, &typical)?) > spread(&parts) {
        parts
            .iter_mut()
            .for_each(|part| part.learnt.clone_from(&typical));
    }
    corrected(&parts, learnt)
}

/// The mean of the class mixes that the parts' models learnt, up to a factor. There is a part.
pub(super) fn typical_mix(parts: &[HeldOut]) -> Vec<f64> {
    let share = |part: &HeldOut, class: usize| part.learnt[class] / part.learnt.iter().sum::<f64>();
    let classes = 0..parts[0].learnt.len();
    classes
        .map(|class| parts.iter().map(|part| share(part, class)).sum())
        .collect()
}

/// The parts, each corrected from the class mix that its model learnt to `masses`.
pub(super) fn corrected(parts: &[HeldOut], masses: &[f64]) -> Result<Vec<HeldOut>> {
    let correct = |part: &HeldOut| {
        let factors = masses.iter().zip(&part.learnt).map(|(to, from)| to / from);
        Ok(HeldOut {
            rows: part.rows.clone(),
            scores: PriorShift::from_factors((0_u32..).zip(factors))?.apply(&part.scores)?,
            learnt: masses.to_vec(),
        })
    };
    parts.iter().map(correct).collect()
}

/// The variance of the parts' mean scores, summed over the classes.
fn spread(parts: &[HeldOut]) -> f64 {
    let means: Vec<_> = parts
        .iter()
        .filter_map(|part| part.scores.mean_axis(Axis(0)))
        .collect();
    let of_class = |class: usize| {
        let means: Vec<f64> = means.iter().map(|mean| mean[class]).collect();
        ArrayView1::from(&means).var(0.0)
    };
    (0..means.first().map_or(0, |mean| mean.len()))
        .map(of_class)
        .sum()
}

/// Makes scores equal that all differ only by rounding, which a calibrator would magnify.
fn level_rounding(scores: &mut Array2<f64>) {
    let Some(first) = scores.rows().into_iter().next().map(|row| row.to_owned()) else {
        return;
    };
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-12 * b;
    if (scores.rows().into_iter()).all(|row| row.iter().zip(&first).all(is_near)) {
        scores.assign(&first);
    }
}
