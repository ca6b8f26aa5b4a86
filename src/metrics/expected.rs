//! The counts that a monitored model can be expected to reach.

use super::BinaryCounts;
use crate::base::input;
use crate::prevalence::Status;
use crate::{Error, Result};

impl Status {
    /// The counts to expect among the next `rows` rows, if those whose score is at or above
    /// `threshold` are flagged. They give the precision and the alerts, and
    /// [`cost_of`](crate::cost::BinaryCosts::cost_of) gives their cost.
    ///
    /// They are the recall and false positive rate of the monitor's reference rows, at the current
    /// [prevalence](Self::prevalence), so they no longer hold once the scores have
    /// [drifted](Self::drifted). The rates are exact at about 64 thresholds and interpolated
    /// between.
    ///
    /// # Errors
    ///
    /// If `threshold` is NaN or `rows` is 0.
    pub fn expected(&self, threshold: f64, rows: usize) -> Result<BinaryCounts> {
        if threshold.is_nan() {
            return Err(Error::parameter("threshold", threshold, "a number"));
        }
        let (rows, share) = (input::at_least("rows", rows, 1)? as f64, self.prevalence());
        let (positives, negatives) = (rows * share, rows * (1.0 - share));
        let [false_positive_rate, recall] = self.rates(threshold);
        Ok(BinaryCounts::from_cells([
            positives * recall,
            negatives * false_positive_rate,
            positives * (1.0 - recall),
            negatives * (1.0 - false_positive_rate),
        ])
        .derived())
    }
}
