//! Moves per-row costs into the training set.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array1, ArrayView1};

use super::RowCosts;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::base::{float, memory};
use crate::data::Weighted;
use crate::{Error, Label, Result};

/// A training set in which weighted errors are costs, from [`RowCosts::training_weights`].
///
/// Train on the [`targets`](Self::targets) with the [`weights`](Self::weights), and flag the rows
/// that the model gives 1/2 or more. They are [sampling weights](Weighted::sampled), not counts.
///
/// **There is no correction.** The weights move each row's odds by a different factor, which no
/// [`PriorShift`](crate::prevalence::PriorShift) undoes. If you need probabilities, train without
/// these weights, [calibrate](crate::calibration), and use [`RowCosts::decide`].
///
/// ```
/// use counterweight::cost::RowCosts;
///
/// let costs = RowCosts::from_fee(10.0, &[80.0, 60.0, 6.0, 25.0])?;
/// let training = costs.training_weights(&["ok", "fraud", "fraud", "ok"], &"fraud")?;
///
/// // The fraud of 6 is not worth a fee of 10, so the model learns to leave it.
/// assert_eq!(training.targets().to_vec(), [false, true, false, false]);
/// let weights = training.weights();
/// assert!((weights[1] / weights[0] - 5.0).abs() < 1e-12);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct TrainingWeights {
    targets: Array1<bool>,
    weights: Array1<f64>,
}

impl TrainingWeights {
    /// The cheaper decision for each row. It is `true` for the positive rows and `false` for the
    /// others, except where the wrong decision costs less than the right one.
    pub fn targets(&self) -> ArrayView1<'_, bool> {
        self.targets.view()
    }

    /// How much more the other decision costs on each row, scaled to a mean weight of 1.
    pub fn weights(&self) -> ArrayView1<'_, f64> {
        self.weights.view()
    }

    /// The targets and the weights, without a copy.
    pub fn into_parts(self) -> (Array1<bool>, Array1<f64>) {
        (self.targets, self.weights)
    }
}

impl RowCosts {
    /// Targets and sample weights with which a model that minimises weighted errors minimises cost.
    /// Every label other than `positive` is negative. The weights of [`Weighted`] rows are
    /// multiplied in, and their total is kept.
    ///
    /// # Errors
    ///
    /// If there is not one label for each row, `positive` does not occur, or both decisions cost
    /// the same on every row.
    pub fn training_weights<'a, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        &self,
        labels: impl Into<Weighted<'a, L>>,
        positive: &Q,
    ) -> Result<TrainingWeights> {
        let (labels, weights) = labels.into().read("labels")?;
        self.training_set(self.sides("labels", labels, positive)?, &weights)
    }

    fn training_set(&self, sides: Sides, existing: &Weights<'_>) -> Result<TrainingWeights> {
        let mut targets = sides.is_positive;
        let total = existing.total(self.nrows());
        let unit = float::power_of_two_below(total);
        let weights = targets.iter_mut().enumerate().map(|(row, target)| {
            let gain = self.stakes[row].gain(*target);
            if gain != 0.0 {
                *target = gain > 0.0;
            }
            existing.get(row) / unit * gain.abs()
        });
        let mut weights = Array1::from(memory::collect("the result", weights)?);
        let sum = weights.sum();
        if sum == 0.0 {
            return Err(Error::Undefined {
                quantity: "the scale of the training weights",
                class: None,
                cause: "no row's cost depends on the decision, so check the costs",
            });
        }
        weights.mapv_inplace(|weight| weight / sum * total);
        Ok(TrainingWeights {
            targets: targets.into(),
            weights,
        })
    }
}
