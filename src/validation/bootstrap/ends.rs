//! The bounds of a bootstrap confidence interval, from the metric's values.
//!
//! Resamples hold only the rows that were seen, so the percentile interval is too narrow in three
//! ways. Each has a correction that shrinks faster than the interval does:
//!
//! | Problem | Correction |
//! |---|---|
//! | few rows understate their own variance | Student's t in place of z, for the rarest class's part of the variance |
//! | rare large errors may be more common than in the sample | a shift as in a score interval, from the skewness of the values |
//! | the rarest class may have a kind of row that was not seen | a margin from Wilson's upper bound for a count of 0 |

use crate::base::special::normal;
use crate::base::special::small_sample::{unseen_share, widening};

/// Values that differ by less than this part of their size differ by rounding.
const ROUNDING: f64 = 1e-9;

/// The metric on each set of rows that it was given. All values are finite.
pub(super) struct MetricValues {
    pub(super) estimate: f64,
    /// Ascending.
    pub(super) resamples: Vec<f64>,
    /// With only the rarest class resampled.
    pub(super) rarest_redrawn: Vec<f64>,
    /// With each row of the rarest class twice.
    pub(super) rarest_doubled: f64,
}

impl MetricValues {
    /// The lower and upper end, where `size` rows or groups hold the rarest of the `classes`.
    pub(super) fn ends(&self, level: f64, size: usize, classes: usize) -> [f64; 2] {
        let (z, size, estimate) = (normal::critical_value(level), size as f64, self.estimate);
        let (least, most) = (self.resamples[0], self.resamples[self.resamples.len() - 1]);
        // Moments are taken in this unit, so that their powers stay finite.
        let unit = least.abs().max(most.abs()).max(f64::MIN_POSITIVE);
        let [variance, third] = central_moments(&self.resamples, unit);
        let is_flat = variance <= ROUNDING * ROUNDING;
        let (rarest_part, skew) = match central_moments(&self.rarest_redrawn, unit) {
            _ if is_flat => (0.0, 0.0),
            [own, _] => ((own / variance).min(1.0), third / variance * unit),
        };
        let widened = (1.0 + rarest_part * (widening(z, size).powi(2) - 1.0)).sqrt();

        // A rate of one class depends wholly on that class, and a mean over many classes only in
        // part.
        let part = if is_flat { 1 } else { classes.max(2) - 1 };
        let unseen = match self.may_hide_rows(classes) {
            true => unseen_share(z, size) / part as f64,
            false => 0.0,
        };
        let [floor, ceiling] = range(estimate, least, most);
        let scale = estimate.abs().max(1.0);
        let end = |side: f64, bound: f64| {
            let quantile = quantile(&self.resamples, (1.0 + side * level) / 2.0);
            let seen = (side * (quantile - estimate)).max(0.0) * widened;
            let room = (bound - estimate).abs().min(scale);
            estimate + side * seen.hypot((unseen * room).max(side * skew * z * z))
        };
        [end(-1.0, floor).max(floor), end(1.0, ceiling).min(ceiling)]
    }

    /// Whether one unseen row in n could move the metric by 1 / n of its range. It could if the
    /// metric is a mean within the class, as recall and AUC are: doubling the class then changes
    /// nothing. It is also assumed to if resampling the class never changes the metric.
    fn may_hide_rows(&self, classes: usize) -> bool {
        let is_same = |value: &f64| (value - self.estimate).abs() <= ROUNDING * value.abs();
        (classes > 1 && is_same(&self.rarest_doubled)) || self.rarest_redrawn.iter().all(is_same)
    }
}

/// The range that the metric is taken to have. All zeros may be a difference, so they have no floor.
fn range(estimate: f64, least: f64, most: f64) -> [f64; 2] {
    let (least, most) = (least.min(estimate), most.max(estimate));
    [
        if least >= 0.0 && most > 0.0 {
            0.0
        } else {
            f64::MIN
        },
        if most <= 1.0 { 1.0 } else { f64::MAX },
    ]
}

/// The second and third moments of `values` about their mean, in `unit`s.
fn central_moments(values: &[f64], unit: f64) -> [f64; 2] {
    let mean_of = |term: &dyn Fn(f64) -> f64| {
        values.iter().map(|value| term(value / unit)).sum::<f64>() / values.len() as f64
    };
    let mean = mean_of(&|value| value);
    [2, 3].map(|power| mean_of(&|value| (value - mean).powi(power)))
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    let along = position.fract();
    ((1.0 - along) * below + along * above).clamp(below, above)
}
