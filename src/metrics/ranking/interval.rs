//! DeLong's interval for ROC AUC.

use super::{Level, Ranking};
use crate::base::float::{logit, sigmoid};
use crate::base::interval::critical_value;
use crate::metrics::delong::variance_of_mean;
use crate::metrics::moments::Moments;
use crate::{Error, Interval, Result};

impl Ranking {
    /// DeLong's estimate of the sampling variance of [`roc_auc`](Self::roc_auc), with ties.
    ///
    /// It assumes independent rows, and reads each weight as a number of identical rows, so it does
    /// not hold for importance weights. [Restating](Self::at_prevalence) does not change it.
    ///
    /// # Errors
    ///
    /// If there are fewer than two positive or two negative rows.
    pub fn roc_auc_variance(&self) -> Result<f64> {
        let positives: fn(&Level) -> f64 = |level| level.positives;
        let negatives: fn(&Level) -> f64 = |level| level.negatives;
        // The share of the other side above a row varies as much as the share below it.
        let spread = |own: fn(&Level) -> f64, other: fn(&Level) -> f64, others: f64| {
            let placements = self.levels.iter().scan(0.0, |above, level| {
                let placement = (*above + other(level) / 2.0) / others;
                *above += other(level);
                Some((placement, own(level)))
            });
            Moments::of(placements).variance
        };
        let [positive_rows, negative_rows] = self.sample_sizes;
        Ok(
            variance_of_mean(spread(positives, negatives, self.negatives), positive_rows)?
                + variance_of_mean(spread(negatives, positives, self.positives), negative_rows)?,
        )
    }

    /// DeLong's interval for the AUC, under the assumptions of
    /// [`roc_auc_variance`](Self::roc_auc_variance).
    ///
    /// It is formed on the logit scale, as logit(A) ± z √variance / (A (1 − A)). That keeps it
    /// within (0, 1), and covers better than A ± z √variance when positives are few.
    ///
    /// ```
    /// use counterweight::metrics::Ranking;
    ///
    /// let actual = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1];
    /// let scores = [0.1, 0.2, 0.3, 0.4, 0.4, 0.7, 0.4, 0.6, 0.8, 0.9];
    /// let auc = Ranking::new(&actual, &scores, &1)?.roc_auc_interval(0.95)?;
    /// assert_eq!(format!("{auc:.3}"), "0.875 (95% interval 0.483 to 0.981)");
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), or there are fewer than two positive or two negative rows. Also
    /// if the AUC is 0 or 1 or all scores are equal: the estimated variance is then 0, and an
    /// interval of no width would claim a certainty that the rows do not give.
    #[doc(alias = "delong")]
    pub fn roc_auc_interval(&self, level: f64) -> Result<Interval> {
        let z = critical_value(level)?;
        let (auc, variance) = (self.roc_auc(), self.roc_auc_variance()?);
        if variance == 0.0 || auc == 0.0 || auc == 1.0 {
            return Err(Error::Undefined {
                quantity: "the interval of the AUC",
                class: None,
                cause: "the scores separate the classes or are all equal, so measure on more rows",
            });
        }
        let reach = z * variance.sqrt() / (auc * (1.0 - auc));
        let [lower, upper] = [-reach, reach].map(|step| sigmoid(logit(auc) + step));
        Ok(Interval::new(auc, lower.min(auc), upper.max(auc), level))
    }
}
