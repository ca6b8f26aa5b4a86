//! The exact search for the best threshold.

use std::fmt;

use ndarray::{Array1, AsArray};

use super::Ranking;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::Empty;
use crate::base::table;
use crate::metrics::{BinaryCounts, MetricValue, metric_value};
use crate::{Error, Float, Result};

/// A chosen threshold, with what it achieved on the rows that it was chosen on.
///
/// Those figures are optimistic, because the threshold was fitted to them. Choose on validation
/// rows and report on others.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::BestThreshold", try_from = "stored::BestThreshold")
)]
pub struct BestThreshold {
    threshold: f64,
    value: f64,
    counts: BinaryCounts,
}

impl BestThreshold {
    pub(crate) fn new(threshold: f64, value: f64, counts: BinaryCounts) -> Self {
        Self {
            threshold,
            value,
            counts,
        }
    }

    /// The lowest score to flag: one of the scores given, or +∞ if it is best to flag nothing.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// The value that was optimised, at the threshold: the metric, or for a cheapest threshold the
    /// mean cost.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The counts at the threshold.
    pub fn counts(&self) -> BinaryCounts {
        self.counts
    }

    /// Whether each [score](crate::metrics#scores-and-thresholds) is at or above the threshold.
    ///
    /// # Errors
    ///
    /// If a score is NaN.
    pub fn decide<'s, F: Float>(&self, scores: impl AsArray<'s, F>) -> Result<Array1<bool>> {
        let scores = Floats::vector("scores", scores.into(), Allowed::SCORE, Empty::Allow)?;
        scores.reaching(self.threshold).map(Array1::from)
    }
}

impl fmt::Display for BestThreshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The threshold is printed in full: rounded up, it would flag other rows.
        let value = table::number(f, self.value);
        write!(f, "threshold {:?} (value {value})", self.threshold)
    }
}

impl Ranking {
    /// The threshold that maximises `metric`, among all [thresholds](Self::thresholds).
    ///
    /// The search is exact, with no grid, and flagging nothing is a candidate. Thresholds where the
    /// metric is undefined are skipped, and of equal values the highest threshold wins. To minimise
    /// something, negate it.
    ///
    /// ```
    /// use counterweight::metrics::{BinaryCounts, Ranking};
    ///
    /// let ranking = Ranking::new(&[0, 0, 1, 1], &[0.001, 0.004, 0.005, 0.9], &1)?;
    /// let best = ranking.best_threshold(BinaryCounts::balanced_accuracy)?;
    /// assert_eq!((best.threshold(), best.value()), (0.005, 1.0));
    /// assert_eq!(best.decide(&[0.002, 0.3])?.to_vec(), [false, true]);
    ///
    /// let by_f2 = ranking.best_threshold(|counts| counts.f_beta(2.0))?;
    /// let by_profit = ranking.best_threshold(|c| 50.0 * c.true_positives() - c.flagged())?;
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `metric` fails, or is undefined at every threshold.
    pub fn best_threshold<V: MetricValue>(
        &self,
        metric: impl FnMut(&BinaryCounts) -> V,
    ) -> Result<BestThreshold> {
        self.best_threshold_where(metric, |_| true)
    }

    /// As [`best_threshold`](Self::best_threshold), among the thresholds that meet `constraint`
    /// on these rows. On new rows a floor that is only just met fails about half the time: for one
    /// that holds, use [`guaranteed_threshold`](Self::guaranteed_threshold).
    ///
    /// `None` compares below every `Some`, so an undefined value fails a floor written as here. It
    /// would pass a ceiling: write a ceiling with [`Option::is_some_and`].
    ///
    /// ```
    /// use counterweight::metrics::{BinaryCounts, Ranking};
    ///
    /// let ranking = Ranking::new(&[1, 1, 0, 1, 0], &[0.9, 0.8, 0.7, 0.6, 0.5], &1)?;
    /// let best = ranking.best_threshold_where(BinaryCounts::recall, |counts| {
    ///     counts.precision() >= Some(0.9)
    /// })?;
    /// assert_eq!(best.threshold(), 0.8);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Infeasible`] if no threshold meets the constraint. Also if `metric` fails, or is
    /// undefined at every threshold that does.
    pub fn best_threshold_where<V: MetricValue>(
        &self,
        mut metric: impl FnMut(&BinaryCounts) -> V,
        mut constraint: impl FnMut(&BinaryCounts) -> bool,
    ) -> Result<BestThreshold> {
        let (mut best, mut feasible) = (None::<BestThreshold>, false);
        for (threshold, counts) in self.thresholds().filter(|(_, counts)| constraint(counts)) {
            feasible = true;
            if let Some(value) = metric_value::read(metric(&counts))?
                && best.is_none_or(|best| value > best.value)
            {
                best = Some(BestThreshold::new(threshold, value, counts));
            }
        }
        best.ok_or(if feasible {
            Error::Undefined {
                quantity: "the metric",
                class: None,
                cause: "it has no value at any allowed threshold, so choose another",
            }
        } else {
            Error::Infeasible {
                candidate: "threshold",
            }
        })
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::stored::{Exact, Extended, versioned};
    use crate::metrics::BinaryCounts;
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct BestThreshold {
            threshold: Exact,
            value: Extended,
            counts: BinaryCounts,
        }
    }

    impl From<super::BestThreshold> for BestThreshold {
        fn from(best: super::BestThreshold) -> Self {
            Self {
                version: 2,
                threshold: Exact(best.threshold),
                value: Extended(best.value),
                counts: best.counts,
            }
        }
    }

    impl TryFrom<BestThreshold> for super::BestThreshold {
        type Error = Error;

        fn try_from(stored: BestThreshold) -> Result<Self> {
            Ok(Self::new(stored.threshold.0, stored.value.0, stored.counts))
        }
    }
}
