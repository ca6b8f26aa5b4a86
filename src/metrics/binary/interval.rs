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

impl Rate {
    /// The rate's name, the cells that it counts, and the other cells of its denominator. Cells are
    /// positions in the order TP, FP, FN, TN.
    pub(in crate::metrics) fn cells(self) -> (&'static str, &'static [usize], &'static [usize]) {
        match self {
            Self::Recall => ("recall", &[0], &[2]),
            Self::Specificity => ("specificity", &[3], &[1]),
            Self::FalsePositiveRate => ("the false positive rate", &[1], &[3]),
            Self::FalseNegativeRate => ("the false negative rate", &[2], &[0]),
            Self::Precision => ("precision", &[0], &[1]),
            Self::Npv => ("the negative predictive value", &[3], &[2]),
            Self::Accuracy => ("accuracy", &[0, 3], &[1, 2]),
            Self::FlaggedRate => ("the flagged rate", &[0, 1], &[2, 3]),
        }
    }
}

impl BinaryCounts {
    /// Wilson's score interval for a rate. It takes the counts as numbers of independent rows, so
    /// weights must be frequencies: if the rows were sampled, use
    /// [`SamplingWeights`](crate::metrics::SamplingWeights).
    ///
    /// It stays within [0, 1], and keeps its width at 0 and 1. It does not hold for
    /// [restated](Self::at_prevalence) or [micro-averaged](crate::metrics::ConfusionMatrix::micro)
    /// counts, or on the rows that a threshold was chosen on.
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
        let (share, size) = self.share_and_size(rate)?;
        Interval::wilson(share, size, level)
    }

    /// A rate and its denominator, which is above 0.
    pub(in crate::metrics) fn share_and_size(&self, rate: Rate) -> Result<(f64, f64)> {
        let (quantity, part, rest) = rate.cells();
        let sum = |cells: &[usize]| cells.iter().map(|&cell| self.cells()[cell]).sum::<f64>();
        let (part, rest) = (sum(part), sum(rest));
        let size = part + rest;
        if size == 0.0 {
            return Err(Error::Undefined {
                quantity,
                class: None,
                cause: "its denominator has no rows, so measure on more data",
            });
        }
        Ok((part / size, size))
    }
}
