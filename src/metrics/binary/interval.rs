//! Wilson intervals for the rates of the four counts.

use super::BinaryCounts;
use crate::base::input;
use crate::{Error, Interval, Result};

/// A metric that is a share of some rows, and so has a binomial [interval](BinaryCounts::interval).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rate {
    /// TP out of the positive rows.
    Recall,
    /// TN out of the negative rows.
    Specificity,
    /// FP out of the negative rows.
    FalsePositiveRate,
    /// FN out of the positive rows.
    FalseNegativeRate,
    /// TP out of the flagged rows.
    Precision,
    /// TN out of the rows not flagged.
    Npv,
    /// TP + TN out of all rows.
    Accuracy,
    /// TP + FP out of all rows.
    FlaggedRate,
}

impl BinaryCounts {
    /// Wilson's score interval for a rate. It stays within [0, 1], and keeps its width at 0 and 1.
    ///
    /// It takes the counts as numbers of independent rows, so weights must be frequencies. It does
    /// not hold for importance weights, for [restated](Self::at_prevalence) or
    /// [micro-averaged](crate::metrics::ConfusionMatrix::micro) counts, or on the rows that a
    /// threshold was chosen on.
    ///
    /// ```
    /// use counterweight::metrics::{BinaryCounts, Rate};
    ///
    /// // Catching 9 frauds out of 10 says less than it seems to.
    /// let recall = BinaryCounts::new(9.0, 30.0, 1.0, 960.0)?.interval(Rate::Recall, 0.95)?;
    /// assert_eq!(format!("{recall:.2}"), "0.90 (95% interval 0.60 to 0.98)");
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), or the rate is undefined.
    #[doc(alias = "wilson")]
    pub fn interval(&self, rate: Rate, level: f64) -> Result<Interval> {
        input::unit_open("level", level)?;
        let [tp, fp, fn_, tn] = self.cells();
        let (quantity, part, rest) = match rate {
            Rate::Recall => ("recall", tp, fn_),
            Rate::Specificity => ("specificity", tn, fp),
            Rate::FalsePositiveRate => ("the false positive rate", fp, tn),
            Rate::FalseNegativeRate => ("the false negative rate", fn_, tp),
            Rate::Precision => ("precision", tp, fp),
            Rate::Npv => ("the negative predictive value", tn, fn_),
            Rate::Accuracy => ("accuracy", tp + tn, fp + fn_),
            Rate::FlaggedRate => ("the flagged rate", tp + fp, fn_ + tn),
        };
        let size = part + rest;
        if size == 0.0 {
            return Err(Error::Undefined {
                quantity,
                class: None,
                cause: "its denominator has no rows, so measure on more data",
            });
        }
        Interval::wilson(part / size, size, level)
    }
}
