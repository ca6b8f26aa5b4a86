//! Confidence intervals for the rates of the four counts.

use super::BinaryCounts;
use super::sample::unseen_weights;
use crate::base::input;
use crate::base::interval::score_end;
use crate::metrics::basis::{self, Basis};
use crate::metrics::sample::{self, WeightSummary};
use crate::metrics::share;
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
    /// TP + FN out of all rows.
    Prevalence,
}

/// A rate's name, the cells that it counts, and the other cells of its denominator. Cells are
/// positions in the order TP, FP, FN, TN.
type RateCells = (&'static str, &'static [usize], &'static [usize]);

impl Rate {
    pub(crate) fn cells(self) -> RateCells {
        match self {
            Self::Recall => ("recall", &[0], &[2]),
            Self::Specificity => ("specificity", &[3], &[1]),
            Self::FalsePositiveRate => ("the false positive rate", &[1], &[3]),
            Self::FalseNegativeRate => ("the false negative rate", &[2], &[0]),
            Self::Precision => ("precision", &[0], &[1]),
            Self::Npv => ("the negative predictive value", &[3], &[2]),
            Self::Accuracy => ("accuracy", &[0, 3], &[1, 2]),
            Self::FlaggedRate => ("the flagged rate", &[0, 1], &[2, 3]),
            Self::Prevalence => ("the prevalence", &[0, 2], &[1, 3]),
        }
    }
}

impl BinaryCounts {
    /// A confidence interval for a rate: Wilson's score interval, with a continuity correction so
    /// that its coverage holds on few rows and on rare errors. It assumes independent rows.
    ///
    /// It stays within [0, 1], and does not shrink to a point at a rate of 0 or 1. For
    /// [restated](Self::at_prevalence) counts it uses the number of rows that were counted, and
    /// takes the stated prevalence as known. It does not hold on the rows that a threshold was
    /// chosen on.
    ///
    /// ```
    /// use counterweight::metrics::{BinaryCounts, Rate};
    ///
    /// // Catching 9 frauds out of 10 says less than it seems to.
    /// let recall = BinaryCounts::new(9.0, 30.0, 1.0, 960.0)?.interval(Rate::Recall, 0.95)?;
    /// assert_eq!(format!("{recall:.2}"), "0.90 (95% interval 0.54 to 0.99)");
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Sampling weights
    ///
    /// With [sampling weights](crate::data::Weighted::sampled) that differ, each count gets a gamma
    /// distribution, with room for one unseen row of the largest weight on its side of the
    /// threshold (Fay and Feuer, 1997). So an audit of a few unflagged rows that finds no false
    /// negative proves little:
    ///
    /// ```
    /// use counterweight::data::Weighted;
    /// use counterweight::metrics::{BinaryCounts, Rate};
    ///
    /// // All 200 flagged rows were labelled, and 100 of the 10,000 others.
    /// let actual: Vec<bool> = (0..300).map(|row| row < 100).collect();
    /// let flagged: Vec<bool> = (0..300).map(|row| row < 200).collect();
    /// let weights = [vec![1.0; 200], vec![100.0; 100]].concat();
    /// let counts = BinaryCounts::from_decisions(Weighted::sampled(&actual, &weights), &flagged, &true)?;
    /// let recall = counts.interval(Rate::Recall, 0.95)?;
    /// assert_eq!(format!("{recall:.2}"), "1.00 (95% interval 0.21 to 1.00)");
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// If every row of one class is lighter than every row of the other, though some got the same
    /// decision, the classes are taken to have been sampled at different rates. An unseen row then
    /// has the weight of its own class.
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), or the rate is undefined. Also for counts that are not numbers
    /// of independent rows: [micro averages](crate::metrics::ConfusionMatrix::micro),
    /// [expected](crate::prevalence::Status::expected) counts, and sums of restated counts.
    #[doc(alias = "wilson")]
    pub fn interval(&self, rate: Rate, level: f64) -> Result<Interval> {
        self.interval_of(rate.cells(), level)
    }

    /// The interval for the share of all rows that are false positives if `of_negatives`, and false
    /// negatives otherwise.
    pub(crate) fn error_interval(&self, of_negatives: bool, level: f64) -> Result<Interval> {
        let cells: (&[usize], &[usize]) = if of_negatives {
            (&[1], &[0, 2, 3])
        } else {
            (&[2], &[0, 1, 3])
        };
        self.interval_of(("the cost", cells.0, cells.1), level)
    }

    fn interval_of(&self, rate: RateCells, level: f64) -> Result<Interval> {
        input::unit_open("level", level)?;
        let (share, size) = self.share_and_size(rate)?;
        match (&self.basis, self.summaries()) {
            (Basis::Counted, _) => share::interval(share, [size; 2], level),
            (Basis::Restated(sizes), _) => self.restated_interval(rate, sizes, level),
            (Basis::Sampled(_), Some(summaries)) => {
                let ((_, part, rest), unseen) = (rate, unseen_weights(summaries));
                let sum =
                    |cells: &[usize]| WeightSummary::sum(cells.iter().map(|&cell| summaries[cell]));
                let most =
                    |cells: &[usize]| cells.iter().fold(0.0, |most, &at| unseen[at].max(most));
                sample::interval(share, [part, rest].map(sum), [part, rest].map(most), level)
            }
            _ => Err(basis::no_interval()),
        }
    }

    /// Combines the intervals of recall and of the false positive rate, which are independent.
    ///
    /// A rate has the value v if its cells times 1 − v, less the rest of its denominator times v,
    /// sum to 0. That sum is linear in the two rates, so their margins add in quadrature.
    fn restated_interval(&self, rate: RateCells, sizes: &[f64; 4], level: f64) -> Result<Interval> {
        let ((estimate, size), (_, part, rest)) = (self.share_and_size(rate)?, rate);
        // For each class, how far its flagged cell may fall and rise, in units of the denominator.
        let mut margins = [[0.0; 2]; 2];
        for (side, mass) in [self.positives(), self.negatives()].into_iter().enumerate() {
            if mass > 0.0 {
                let flagged = self.cells()[side] / mass;
                let ends = share::interval(flagged, [sizes[side], sizes[side + 2]], level)?;
                let distances = [flagged - ends.lower(), ends.upper() - flagged];
                margins[side] = distances.map(|distance| (distance * mass / size).min(f64::MAX));
            }
        }
        let [lower, upper] = [0.0, 1.0].map(|limit| {
            let squared_margin = |value: f64| {
                let factor = |cell| {
                    let [counts, opposes] = [part, rest].map(|cells| cells.contains(&cell));
                    f64::from(counts) * (1.0 - value) - f64::from(opposes) * value
                };
                let of_side = |side: usize| {
                    let slope = factor(side) - factor(side + 2);
                    let rises = (slope > 0.0) == (limit > 0.0);
                    (slope * margins[side][usize::from(rises)]).powi(2)
                };
                of_side(0) + of_side(1)
            };
            score_end(estimate, limit, 1.0, &squared_margin)
        });
        Ok(Interval::new(estimate, lower, upper, level))
    }

    /// A rate and its denominator, which is above 0.
    fn share_and_size(&self, rate: RateCells) -> Result<(f64, f64)> {
        let (quantity, part, rest) = rate;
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
