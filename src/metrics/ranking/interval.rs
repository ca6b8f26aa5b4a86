//! Intervals for ROC AUC.

use super::Ranking;
use crate::base::float::{logit, sigmoid};
use crate::base::interval::{critical_value, score_end};
use crate::base::ties::ScoreGroup;
use crate::metrics::delong::variance_of_mean;
use crate::metrics::moments;
use crate::{Error, Interval, Result};

impl Ranking {
    /// DeLong's estimate of the sampling variance of [`roc_auc`](Self::roc_auc), with ties. It
    /// reads each weight as a number of identical rows, unless the ranking comes from
    /// [`SamplingWeights`](crate::metrics::SamplingWeights).
    ///
    /// It assumes independent rows. [Restating](Self::at_prevalence) does not change it.
    ///
    /// # Errors
    ///
    /// If there are fewer than two positive or two negative rows.
    pub fn roc_auc_variance(&self) -> Result<f64> {
        self.variance_parts()
            .map(|[positives, negatives]| positives + negatives)
    }

    /// What the positive and the negative rows each add to the variance of the AUC.
    fn variance_parts(&self) -> Result<[f64; 2]> {
        type Side = fn(&ScoreGroup) -> f64;
        let (positives, negatives): (Side, Side) =
            (|group| group.positives, |group| group.negatives);
        // The share of the other side above a row varies as much as the share below it.
        let spread = |own: Side, other: Side, others: f64| {
            moments::variance(self.groups().scan(0.0, |above, group| {
                let placement = (*above + other(&group) / 2.0) / others;
                *above += other(&group);
                Some((placement, own(&group)))
            }))
        };
        let [positive_rows, negative_rows] = self.sample_sizes;
        Ok([
            variance_of_mean(spread(positives, negatives, self.negatives), positive_rows)?,
            variance_of_mean(spread(negatives, positives, self.positives), negative_rows)?,
        ])
    }

    /// DeLong's interval for the AUC. With up to a few hundred positives it is too narrow: prefer
    /// [`robust_roc_auc_interval`](Self::robust_roc_auc_interval). It reads each weight as a number
    /// of identical rows, unless the ranking comes from
    /// [`SamplingWeights`](crate::metrics::SamplingWeights).
    ///
    /// It is formed on the logit scale, as logit(A) ± z √variance / (A (1 − A)). That keeps it
    /// within (0, 1), and covers better than A ± z √variance when positives are few. Even so,
    /// beside 1,000 negatives its 95% interval covered the truth in only these percentages of 2,000
    /// runs, where a refusal counts as a miss (`cargo run --release --example auc_coverage`):
    ///
    /// | Scores | AUC | 10 positives | 20 | 50 | 200 |
    /// |---|---|---|---|---|---|
    /// | normal | 0.70 | 92 | 95 | 94 | 95 |
    /// | normal | 0.90 | 87 | 92 | 93 | 95 |
    /// | normal | 0.99 | 73 | 81 | 87 | 93 |
    /// | a tenth of the positives undetectable | 0.95 | 59 | 81 | 93 | 95 |
    /// | logistic regression on the mammography data | 0.92 | 66 | 83 | 94 | 95 |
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
    /// If `level` is outside (0, 1), or there are fewer than two positive or two negative rows.
    /// Also if the AUC is 0 or 1 or all scores are equal: the estimated variance is then 0, and an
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
        let [lower, upper] = logit_ends(auc, z * variance.sqrt());
        Ok(Interval::new(auc, lower, upper, level))
    }

    /// An interval for the AUC that keeps its level with as few as 10 positives, and has width even
    /// when the scores separate the classes.
    ///
    /// A small sample often holds none of the rows that a model gets badly wrong, and then
    /// understates its own variance. So this is the union of three intervals:
    ///
    /// - [DeLong's](Self::roc_auc_interval), from the variance that the rows show;
    /// - Newcombe's score interval, from the variance that smooth scores would have at each AUC;
    /// - a score interval that admits an AUC nearer 1/2 if the sample could have missed the rows
    ///   that explain it: rows of one class that score like those of the other.
    ///
    /// With 10 to 200 positives and AUCs from 0.7 to 0.99, its 95% interval covered the truth in at
    /// least 94.8% of 2,000 runs: on normal scores, with some positives undetectable, and on a
    /// model's scores for five real data sets. Where no row is badly wrong, it is wider than it
    /// need be.
    ///
    /// It assumes independent rows, and reads each weight as a number of identical rows, unless the
    /// ranking comes from [`SamplingWeights`](crate::metrics::SamplingWeights).
    ///
    /// ```
    /// use counterweight::metrics::Ranking;
    ///
    /// // Ten frauds that all outscore 990 other rows do not prove a perfect model.
    /// let scores: Vec<f64> = (0..1000).map(f64::from).collect();
    /// let actual: Vec<bool> = scores.iter().map(|&score| score >= 990.0).collect();
    /// let auc = Ranking::new(&actual, &scores, &true)?.robust_roc_auc_interval(0.95)?;
    /// assert_eq!(format!("{auc:.2}"), "1.00 (95% interval 0.81 to 1.00)");
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), or there are fewer than two positive or two negative rows.
    pub fn robust_roc_auc_interval(&self, level: f64) -> Result<Interval> {
        let z = critical_value(level)?;
        let (auc, parts, sizes) = (self.roc_auc(), self.variance_parts()?, self.sample_sizes);
        let smooth = |truth| smooth_variance(truth, sizes);
        let mixed = |truth, side| mixed_variance(auc, truth, parts, (side, sizes[side]));
        let variances: [&dyn Fn(f64) -> f64; 3] =
            [&smooth, &|truth| mixed(truth, 0), &|truth| mixed(truth, 1)];
        let [mut lower, mut upper] = logit_ends(auc, z * (parts[0] + parts[1]).sqrt());
        for variance in variances {
            lower = lower.min(score_end(auc, 0.0, z, variance));
            upper = upper.max(score_end(auc, 1.0, z, variance));
        }
        Ok(Interval::new(auc, lower, upper, level))
    }
}

/// The ends of `auc` ± `reach`, taken on the logit scale. At 0 and 1 they are `auc` itself.
fn logit_ends(auc: f64, reach: f64) -> [f64; 2] {
    if auc == 0.0 || auc == 1.0 {
        return [auc; 2];
    }
    let reach = reach / (auc * (1.0 - auc));
    let [lower, upper] = [-reach, reach].map(|step| sigmoid(logit(auc) + step));
    [lower.min(auc), upper.max(auc)]
}

/// Newcombe's variance at a true AUC: Hanley and McNeil's, with the mean size for both sides.
fn smooth_variance(truth: f64, [positives, negatives]: [f64; 2]) -> f64 {
    let shape = (1.0 - truth) / (2.0 - truth) + truth / (1.0 + truth);
    let others = positives.midpoint(negatives) - 1.0;
    truth * (1.0 - truth) * (1.0 + others * shape) / positives / negatives
}

/// The variance, of which the sample shows `parts`, if a share of one side scored like the other:
/// the share that moves `auc` to `truth`. Such rows' placements are uniform. No share moves the AUC
/// away from 1/2 or past it, so there this admits nothing.
fn mixed_variance(auc: f64, truth: f64, parts: [f64; 2], (side, size): (usize, f64)) -> f64 {
    let lead = auc - 0.5;
    let share = (auc - truth) / lead;
    if !(0.0..=1.0).contains(&share) {
        return 0.0;
    }
    let unseen = share * (1.0 / 12.0 + (1.0 - share) * lead * lead) / size;
    (1.0 - share) * parts[side] + unseen + parts[1 - side]
}
