//! The scores of held-out rows, pooled over splits.

use ndarray::{Array2, Axis, concatenate};

use super::policy::Scored;
use crate::base::weights::{self, Weights};
use crate::calibration::Temperature;
use crate::{Label, Result};

/// What one model said about rows that it had not seen.
#[derive(Debug)]
pub(super) struct HeldOut {
    /// The input rows. None weighs 0, or is a copy of another.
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
    /// What each row weighs together with its copies. Their mean is 1, so that copies keep their
    /// share of the population and add no evidence. `None` if all are equal.
    weights: Option<Vec<f64>>,
    /// What each row weighs alone, if the input has weights.
    own_weights: Option<Vec<f64>>,
    scores: Array2<f64>,
}

impl Pooled {
    /// Pools the scores of `parts`. The other arguments describe the input's rows.
    pub(super) fn new(
        parts: &[HeldOut],
        codes: &[u32],
        weights: &Weights<'_>,
        originals: &[usize],
    ) -> Self {
        let views: Vec<_> = parts.iter().map(|part| part.scores.view()).collect();
        let mut scores = concatenate(Axis(0), &views).expect("every part has every column");
        level_rounding(&mut scores);

        let rows: Vec<usize> = parts.iter().flat_map(|part| &part.rows).copied().collect();
        let split_of = |(at, part): (usize, &HeldOut)| vec![at; part.rows.len()];
        let mut with_copies = vec![0.0; originals.len()];
        for (row, &original) in originals.iter().enumerate() {
            with_copies[original] += weights.get(row);
        }
        let of_rows = |all: &[f64]| rows.iter().map(|&row| all[row]).collect::<Vec<_>>();
        let with_copies = weights::with_mean_one(of_rows(&with_copies));
        Self {
            splits: parts.iter().enumerate().flat_map(split_of).collect(),
            codes: rows.iter().map(|&row| codes[row]).collect(),
            weights: Some(with_copies).filter(|all| all.iter().any(|&weight| weight != 1.0)),
            own_weights: weights.values().map(of_rows),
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

    /// As [`binary`](Self::binary), with the copies of a row counting as one row.
    pub(super) fn distinct(&self, positive: usize) -> Scored {
        Scored {
            weights: self.own_weights.clone(),
            ..self.binary(positive)
        }
    }

    /// As [`binary`](Self::binary), with each row repeated in proportion to its weight instead.
    pub(super) fn unweighted(&self, positive: usize) -> (Vec<bool>, Vec<f64>) {
        let (rows, mut owed) = (self.binary(positive), [0.0; 2]);
        let mut repeated = (Vec::new(), Vec::new());
        for (row, &is_positive) in rows.is_positive.iter().enumerate() {
            let owed = &mut owed[usize::from(is_positive)];
            *owed += rows.weight(row);
            while *owed >= 0.5 {
                repeated.extend([(is_positive, rows.scores[row])]);
                *owed -= 1.0;
            }
        }
        repeated
    }

    pub(super) fn calibrate<L: Label>(&self, classes: &[L]) -> Result<Temperature<L>> {
        let (scores, weights) = (self.scores.view(), self.weights.as_deref());
        Temperature::fit_codes(classes.to_vec(), &self.codes, scores, weights, true)
    }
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
