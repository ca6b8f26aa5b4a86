//! Matthews' correlation and Cohen's kappa, for any number of classes.
//!
//! The textbook forms subtract products of totals, which loses a rare class to rounding. In terms
//! of each class's one-vs-rest counts, every denominator is a sum of positive terms.

use super::BinaryCounts;
use crate::base::float::power_of_two_below;
use crate::base::float::ratio;

/// Sums over the classes, in units of a squared count.
#[derive(Debug, Default)]
pub(super) struct Agreement {
    covariance: f64,
    actual_variance: f64,
    predicted_variance: f64,
    chance_disagreement: f64,
}

impl Agreement {
    pub(super) fn new(per_class: &[BinaryCounts]) -> Self {
        let unit = power_of_two_below(per_class[0].total());
        let mut sums = Self::default();
        for counts in per_class {
            let [tp, fp, fn_, tn] = counts.cells().map(|count| count / unit);
            sums.covariance += tp * tn - fp * fn_;
            sums.actual_variance += (tp + fn_) * (fp + tn);
            sums.predicted_variance += (tp + fp) * (fn_ + tn);
            sums.chance_disagreement += (tp + fn_) * (fn_ + tn);
        }
        sums
    }

    pub(super) fn mcc(&self) -> Option<f64> {
        // In this order a perfect prediction gives exactly 1, and no product underflows.
        let slope = ratio(self.covariance, self.actual_variance)?;
        let scale = ratio(self.actual_variance.sqrt(), self.predicted_variance.sqrt())?;
        Some((slope * scale).clamp(-1.0, 1.0))
    }

    pub(super) fn kappa(&self) -> Option<f64> {
        ratio(self.covariance, self.chance_disagreement).map(|kappa| kappa.clamp(-1.0, 1.0))
    }
}
