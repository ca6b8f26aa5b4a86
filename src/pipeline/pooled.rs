//! The scores of held-out rows, pooled over splits.

use ndarray::{Array2, Axis, concatenate};

use crate::base::float::sigmoid;
use crate::base::weights::{self, Weights};
use crate::calibration::Temperature;
use crate::data::Weighted;
use crate::policy::BinaryScores;
use crate::{Label, Result};

/// One model's scores for rows that it was not trained on.
#[derive(Debug, Clone)]
pub(super) struct HeldOut {
    /// The input rows. None has weight 0 or is a duplicate of an earlier row.
    pub(super) rows: Vec<usize>,
    /// As for a [`FoldRows`](crate::learners::folds::FoldRows).
    pub(super) counts: Option<Vec<f64>>,
    pub(super) scores: Array2<f64>,
    /// Each class's total weight in the model's training rows, after rebalancing.
    pub(super) learnt: Vec<f64>,
}

/// The held-out rows of all splits, one split after another.
#[derive(Debug)]
pub(super) struct Pooled {
    pub(super) rows: Vec<usize>,
    /// For each row, the position of its split.
    pub(super) splits: Vec<usize>,
    pub(super) codes: Vec<u32>,
    /// Each row's weight together with its duplicates. The mean is 1, so that duplicates keep their
    /// share of the population and add no evidence. `None` if all are equal.
    pub(super) weights: Option<Vec<f64>>,
    /// Each row's own weight, if the input has weights.
    own_weights: Option<Vec<f64>>,
    /// Whether both lists of weights are counts of held-out cases.
    pub(super) weights_count: bool,
    pub(super) scores: Array2<f64>,
    /// As for a [`HeldOut`]. It is the same for all splits.
    pub(super) learnt: Vec<f64>,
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
        let with_duplicates = with_duplicates(weights, originals);
        let of_rows = |all: &[f64]| rows.iter().map(|&row| all[row]).collect::<Vec<_>>();
        let with_duplicates = weights::with_mean_one(of_rows(&with_duplicates));
        let with_duplicates =
            Some(with_duplicates).filter(|all| all.iter().any(|&weight| weight != 1.0));
        let counts: Option<Vec<_>> = parts.iter().map(|part| part.counts.as_deref()).collect();
        let counts = counts.map(|counts| counts.concat());
        Self {
            splits: parts.iter().enumerate().flat_map(split_of).collect(),
            codes: rows.iter().map(|&row| codes[row]).collect(),
            weights_count: counts.is_some(),
            weights: counts.clone().or(with_duplicates),
            own_weights: counts.or_else(|| weights.values().map(of_rows)),
            learnt: parts[0].learnt.clone(),
            rows,
            scores,
        }
    }

    /// The rows at these positions.
    pub(super) fn select(&self, positions: &[usize]) -> Self {
        fn pick<T: Copy>(all: &[T], positions: &[usize]) -> Vec<T> {
            positions.iter().map(|&at| all[at]).collect()
        }
        Self {
            rows: pick(&self.rows, positions),
            splits: pick(&self.splits, positions),
            codes: pick(&self.codes, positions),
            weights: self.weights.as_ref().map(|all| pick(all, positions)),
            own_weights: self.own_weights.as_ref().map(|all| pick(all, positions)),
            weights_count: self.weights_count,
            scores: self.scores.select(Axis(0), positions),
            learnt: self.learnt.clone(),
        }
    }

    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The total weight of each class.
    pub(super) fn masses(&self) -> Vec<f64> {
        let mut masses = vec![0.0; self.scores.ncols()];
        for (row, &code) in self.codes.iter().enumerate() {
            masses[code as usize] += self.weight(row);
        }
        masses
    }

    /// The class in the column `positive` against the other.
    pub(super) fn binary(&self, positive: usize) -> BinaryScores {
        BinaryScores {
            is_positive: (self.codes.iter().map(|&code| code as usize == positive)).collect(),
            scores: self.scores.column(positive).to_vec(),
            weights: self.weights.clone(),
            weights_count: self.weights_count,
        }
    }

    /// As [`binary`](Self::binary), with duplicate rows counted once.
    pub(super) fn distinct(&self, positive: usize) -> BinaryScores {
        BinaryScores {
            weights: self.own_weights.clone(),
            ..self.binary(positive)
        }
    }

    pub(super) fn calibrate<L: Label>(&self, classes: &[L]) -> Result<Temperature<L>> {
        let labels = match &self.weights {
            Some(weights) if self.weights_count => Weighted::counts(&self.codes, weights),
            Some(weights) => Weighted::sampled(&self.codes, weights),
            None => (&self.codes).into(),
        };
        let (_, weights) = labels.read("y")?;
        Temperature::fit_codes(classes.to_vec(), &self.codes, self.scores.view(), weights)
    }

    /// The probabilities of these rows, by a calibration that is fitted to the rows `on`.
    pub(super) fn calibrated<L: Label>(&self, on: &Self, classes: &[L]) -> Result<Array2<f64>> {
        let [first, second] = on.masses()[..] else {
            return on.calibrate(classes)?.apply(&self.scores);
        };
        // Use the rare class's column, as small probabilities keep more significant digits.
        let rare = usize::from(second <= first);
        let calibration = on.binary(rare).calibrate()?;
        let mut probabilities = self.scores.clone();
        for mut row in probabilities.rows_mut() {
            let log_odds = calibration.log_odds(row[rare]);
            (row[rare], row[1 - rare]) = (sigmoid(log_odds), sigmoid(-log_odds));
        }
        Ok(probabilities)
    }
}

/// For the first occurrence of each input row, its weight together with its duplicates.
pub(super) fn with_duplicates(weights: &Weights<'_>, originals: &[usize]) -> Vec<f64> {
    let mut sums = vec![0.0; originals.len()];
    for (row, &original) in originals.iter().enumerate() {
        sums[original] += weights.get(row);
    }
    sums
}

/// If all rows' scores differ only by rounding, makes them equal, since a calibrator would magnify
/// the differences.
fn level_rounding(scores: &mut Array2<f64>) {
    let Some(first) = scores.rows().into_iter().next().map(|row| row.to_owned()) else {
        return;
    };
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-12 * b;
    if (scores.rows().into_iter()).all(|row| row.iter().zip(&first).all(is_near)) {
        scores.assign(&first);
    }
}
