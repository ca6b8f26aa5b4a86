//! Moves the costs from the threshold into the training set.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{ArrayView1, AsArray};

use super::BinaryCosts;
use crate::base::label::{self, Encoded};
use crate::base::weights::Weights;
use crate::data::Weighted;
use crate::resampling::Target;
use crate::weighting::ClassWeights;
use crate::{Error, Label, Result};

/// Training that builds the costs in, for a model that gives only labels or always uses a threshold
/// of 1/2.
///
/// Each of these multiplies the odds of `positive` by `c_FN / c_FP`. A threshold of 1/2 on the
/// model's output then makes the same decisions as the costs' [`threshold`](Self::threshold) on
/// calibrated probabilities, apart from rounding. Every label other than `positive` is negative.
///
/// ```
/// use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
/// use counterweight::resampling::RandomOver;
///
/// let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(3.0))?;
/// let y = ["fraud", "ok", "ok", "ok", "ok", "ok"];
///
/// let weights = costs.class_weights(&y, &"fraud")?;
/// let p = weights.correction().apply_binary(&[0.5_f64], &"fraud")?;
/// assert!((p[0] - costs.threshold()).abs() < 1e-15);
///
/// let target = costs.oversampling_target(&y, &"fraud")?;
/// let chosen = RandomOver::new().target(target).indices(&y, 42)?;
/// assert_eq!(chosen.counts_after().counts(), [3, 5]);
/// # Ok::<(), counterweight::Error>(())
/// ```
impl BinaryCosts {
    /// Class weights in the ratio of the costs, scaled so that the rows have a mean weight of 1.
    /// [`Weighted`] rows keep their total weight.
    ///
    /// # Errors
    ///
    /// If `labels` lacks `positive` or holds nothing else, a cost is 0, or the costs are more than
    /// about 1e307 times apart.
    pub fn class_weights<'a, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        &self,
        labels: impl Into<Weighted<'a, L>>,
        positive: &Q,
    ) -> Result<ClassWeights<L>> {
        let (labels, weights) = labels.into().read("labels")?;
        self.weights_for(labels, positive, &weights)
    }

    /// The target for an oversampler: the class whose error costs more is multiplied by the ratio
    /// of the costs. It holds multipliers, so it serves for any fold of these labels.
    ///
    /// # Errors
    ///
    /// As for [`class_weights`](Self::class_weights).
    pub fn oversampling_target<'a, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        &self,
        labels: impl AsArray<'a, L>,
        positive: &Q,
    ) -> Result<Target<L>> {
        self.target(labels.into(), positive, f64::min)
    }

    /// The target for an undersampler: the class whose error costs less is divided by the ratio of
    /// the costs. It holds multipliers, so it serves for any fold of these labels.
    ///
    /// # Errors
    ///
    /// As for [`class_weights`](Self::class_weights).
    pub fn undersampling_target<'a, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        &self,
        labels: impl AsArray<'a, L>,
        positive: &Q,
    ) -> Result<Target<L>> {
        self.target(labels.into(), positive, f64::max)
    }

    fn weights_for<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        &self,
        labels: ArrayView1<'_, L>,
        positive: &Q,
        weights: &Weights<'_>,
    ) -> Result<ClassWeights<L>> {
        let encoded = Encoded::new("labels", labels)?;
        let costs = self.per_class(&encoded.classes, positive)?;
        let sizes = encoded.masses(weights);
        ClassWeights::with_mean_one(encoded.classes, &sizes, &costs)
    }

    /// `unchanged` picks, of the two costs, that of the class which keeps its size.
    fn target<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        &self,
        labels: ArrayView1<'_, L>,
        positive: &Q,
        unchanged: fn(f64, f64) -> f64,
    ) -> Result<Target<L>> {
        let classes = Encoded::new("labels", labels)?.classes;
        let unit = unchanged(self.false_positive, self.false_negative);
        let costs = self.per_class(&classes, positive)?;
        let multipliers = classes.into_iter().zip(costs);
        let multipliers = multipliers.map(|(class, cost)| (class, cost / unit));
        Ok(Target::Multipliers(multipliers.collect()))
    }

    /// The cost of an error on a row of each class.
    fn per_class<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        &self,
        classes: &[L],
        positive: &Q,
    ) -> Result<Vec<f64>> {
        let at = label::require_in_rows("positive", ("labels", classes), positive)?;
        if classes.len() < 2 {
            return Err(Error::ClassCount {
                argument: "labels",
                found: classes.len(),
                expected: "2 or more, to weigh one against another",
            });
        }
        let (false_positive, false_negative) = (self.false_positive, self.false_negative);
        if !(false_positive.min(false_negative) / false_positive.max(false_negative)).is_normal() {
            return Err(Error::OutOfRange {
                quantity: "the ratio between the costs",
                remedy: "give both errors a cost above 0, less than 1e300 times apart",
            });
        }
        let mut costs = vec![false_positive; classes.len()];
        costs[at] = false_negative;
        Ok(costs)
    }
}
