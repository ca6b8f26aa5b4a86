//! The confidence interval for ROC AUC.

use std::f64::consts::FRAC_PI_2;

use super::Ranking;
use crate::base::float::{logit, sigmoid};
use crate::base::interval::{critical_value, score_end};
use crate::base::ties::ScoreGroup;
use crate::metrics::delong::variance_of_mean;
use crate::metrics::{moments, sample};
use crate::{Error, Interval, Result};

impl Ranking {
    /// DeLong's estimate of the sampling variance of [`roc_auc`](Self::roc_auc), with ties.
    ///
    /// It assumes independent rows. [Restating](Self::at_prevalence) does not change it.
    ///
    /// # Errors
    ///
    /// If there are fewer than two positive or two negative rows, or the ranking is a
    /// [hull](Self::convex_hull) or is [pooled over tags](crate::multilabel::LabelScores::micro).
    pub fn roc_auc_variance(&self) -> Result<f64> {
        self.variance_parts()
            .map(|[positives, negatives]| positives + negatives)
    }

    /// The same ranking, with the effective sample sizes of its positive and negative class capped
    /// at `sizes`.
    pub(crate) fn with_sizes_at_most(mut self, sizes: [f64; 2]) -> Self {
        self.sample_sizes = [0, 1].map(|side| self.sample_sizes[side].min(sizes[side]));
        self
    }

    /// What the positive and the negative rows each add to the variance of the AUC.
    fn variance_parts(&self) -> Result<[f64; 2]> {
        if let Some(cause) = self.no_variance {
            return Err(Error::Undefined {
                quantity: "the variance of the AUC",
                class: None,
                cause,
            });
        }
        type WeightOf = fn(&ScoreGroup) -> f64;
        let (positives, negatives): (WeightOf, WeightOf) =
            (|group| group.positives, |group| group.negatives);
        // The share of the other class above a row varies as much as the share below it.
        let variance = |own: WeightOf, other: WeightOf, others: f64| {
            moments::variance(self.groups().scan(0.0, |above, group| {
                let placement = (*above + other(&group) / 2.0) / others;
                *above += other(&group);
                Some((placement, own(&group)))
            }))
        };
        let [positive_rows, negative_rows] = self.sample_sizes;
        Ok([
            variance_of_mean(
                variance(positives, negatives, self.negatives),
                positive_rows,
            )?,
            variance_of_mean(
                variance(negatives, positives, self.positives),
                negative_rows,
            )?,
        ])
    }

    /// A confidence interval for the AUC whose coverage holds with as few as 5 positives, and which
    /// does not shrink to a point when the scores separate the classes.
    ///
    /// A small sample often holds none of the rows that a model gets badly wrong, and then
    /// understates its own variance. So this is the union of three intervals:
    ///
    /// - DeLong's, from the [variance](Self::roc_auc_variance) that the rows show, on the logit
    ///   scale and on the arcsine scale;
    /// - Newcombe's score interval, from the variance that smooth scores would have at each AUC;
    /// - a score interval that admits an AUC nearer 1/2 if the sample could have missed the rows
    ///   that explain it: rows of one class that score like those of the other.
    ///
    /// With 5 to 200 positives and AUCs from 0.7 to 0.99, its 95% interval covered the truth in at
    /// least 94% of 1,000 runs: on normal scores, with some positives undetectable, and on a
    /// model's scores for five real data sets (`cargo run --release --example auc_coverage 1000`).
    /// Where no row is badly wrong, it is wider than it need be.
    ///
    /// It assumes independent rows. With [sampling weights](crate::data::Weighted::sampled), each
    /// class counts at its effective sample size, (Σw)² / Σw², or less if the rows that decide the
    /// AUC are heavy. The rows that the sample could have missed are as heavy as for [a
    /// rate](crate::metrics::BinaryCounts::interval).
    ///
    /// ```
    /// use counterweight::metrics::Ranking;
    ///
    /// // Ten frauds that all outscore 990 other rows do not prove a perfect model.
    /// let scores: Vec<f64> = (0..1000).map(f64::from).collect();
    /// let actual: Vec<bool> = scores.iter().map(|&score| score >= 990.0).collect();
    /// let auc = Ranking::new(&actual, &scores, &true)?.roc_auc_interval(0.95)?;
    /// assert_eq!(format!("{auc:.2}"), "1.00 (95% interval 0.81 to 1.00)");
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), and as for [`roc_auc_variance`](Self::roc_auc_variance).
    #[doc(alias = "delong")]
    pub fn roc_auc_interval(&self, level: f64) -> Result<Interval> {
        let z = critical_value(level)?;
        let (auc, parts, sizes) = (self.roc_auc(), self.variance_parts()?, self.sample_sizes);
        let smooth = |truth| smooth_variance(truth, sizes);
        let unseen = self.sample.as_ref().map_or(sizes, |rows| {
            sample::unseen_sizes(rows.classes(), rows.overlap())
        });
        let unseen = [0, 1].map(|side| unseen[side].min(sizes[side]));
        let mixed = |truth, side| mixture_variance(auc, truth, parts, (side, unseen[side]));
        let variances: [&dyn Fn(f64) -> f64; 3] =
            [&smooth, &|truth| mixed(truth, 0), &|truth| mixed(truth, 1)];
        let margin = z * (parts[0] + parts[1]).sqrt();
        let [mut lower, mut upper] = scaled_ends(auc, margin);
        for variance in variances {
            lower = lower.min(score_end(auc, 0.0, z, variance));
            upper = upper.max(score_end(auc, 1.0, z, variance));
        }
        Ok(Interval::new(auc, lower, upper, level))
    }
}

/// The ends of `auc` ± `margin`, each the farther of those on the logit and the arcsine scale. At 0
/// and 1 they are `auc` itself.
///
/// The logit scale reaches far towards 1/2. In the other direction, it overreacts to a single badly
/// ranked row.
fn scaled_ends(auc: f64, margin: f64) -> [f64; 2] {
    if auc == 0.0 || auc == 1.0 {
        return [auc; 2];
    }
    let logit_scale = auc * (1.0 - auc);
    let [lower, upper] = [-margin, margin].map(|step| {
        let angle = auc.sqrt().asin() + step / (2.0 * logit_scale.sqrt());
        let by_arcsine = angle.clamp(0.0, FRAC_PI_2).sin().powi(2);
        [sigmoid(logit(auc) + step / logit_scale), by_arcsine, auc]
    });
    [
        lower.into_iter().fold(1.0, f64::min),
        upper.into_iter().fold(0.0, f64::max),
    ]
}

/// Newcombe's variance at a true AUC: Hanley and McNeil's, with the mean size for both classes.
fn smooth_variance(truth: f64, [positives, negatives]: [f64; 2]) -> f64 {
    let shape = (1.0 - truth) / (2.0 - truth) + truth / (1.0 + truth);
    let others = positives.midpoint(negatives) - 1.0;
    truth * (1.0 - truth) * (1.0 + others * shape) / positives / negatives
}

/// The variance if a share of one class scored like the other class, where that share is what moves
/// `auc` to `truth`. Such rows' placements are uniform. `parts` is the variance that the sample
/// shows. No share moves the AUC away from 1/2 or past it, so for such a `truth` this returns 0.
fn mixture_variance(auc: f64, truth: f64, parts: [f64; 2], (side, size): (usize, f64)) -> f64 {
    let lead = auc - 0.5;
    let share = (auc - truth) / lead;
    if !(0.0..=1.0).contains(&share) {
        return 0.0;
    }
    let unseen = share * (1.0 / 12.0 + (1.0 - share) * lead * lead) / size;
    (1.0 - share) * parts[side] + unseen + parts[1 - side]
}
