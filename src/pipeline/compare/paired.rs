//! The confidence interval for a difference between two candidates on the same rows.

use std::f64::consts::FRAC_PI_2;

use crate::Interval;
use crate::base::solve::bisect;
use crate::base::special::normal;
use crate::base::special::small_sample::widening;

/// A measure's value, and each held-out row's first-order contribution to its error (its influence
/// function).
#[derive(Debug)]
pub(super) struct Estimate {
    pub(super) value: f64,
    pub(super) influence: Vec<f64>,
}

/// For each held-out row, its group or else its input row, and its split.
#[derive(Debug)]
pub(super) struct RowClusters {
    pub(super) rows: Vec<usize>,
    /// How many independent cases each row is, if that is not one.
    pub(super) counts: Option<Vec<f64>>,
    /// How many groups there are, if `rows` has groups.
    pub(super) groups: Option<usize>,
    pub(super) splits: Vec<usize>,
}

/// The wider of two intervals. The one over rows is stable, but ignores the randomness of training
/// and correlated rows. The one over splits includes both, but rests on few values.
pub(super) fn difference(
    own: &Estimate,
    first: &Estimate,
    by: &RowClusters,
    level: f64,
) -> Interval {
    let standard_error = |clusters: &[usize], counts: Option<&[f64]>| {
        let mut sums = vec![0.0; clusters.iter().max().map_or(0, |last| last + 1)];
        for (row, &cluster) in clusters.iter().enumerate() {
            let cases = counts.map_or(1.0, |counts| counts[row]);
            sums[cluster] += (own.influence[row] - first.influence[row]) / cases.sqrt();
        }
        sums.into_iter().fold(0.0, f64::hypot)
    };
    let z = normal::critical_value(level);
    let z = z * by.groups.map_or(1.0, |groups| widening(z, groups as f64));
    let mut margin = z * standard_error(&by.rows, by.counts.as_deref());
    if let Some(&freedom @ 1..) = by.splits.last() {
        let unbiased = (1.0 + 1.0 / freedom as f64).sqrt();
        margin = margin.max(student(freedom, level) * unbiased * standard_error(&by.splits, None));
    }
    let difference = own.value - first.value;
    Interval::new(difference, difference - margin, difference + margin, level)
}

/// The t with P(|T| ≤ t) = `level`, for Student's T with `freedom` degrees of freedom.
fn student(freedom: usize, level: f64) -> f64 {
    // With t = √freedom × tan θ, that probability is a finite series in cos θ.
    let within = |angle: f64| {
        let (sin, cos) = angle.sin_cos();
        let is_odd = freedom % 2 == 1;
        let (mut term, mut sum) = (if is_odd { cos } else { 1.0 }, 0.0);
        for power in (freedom % 2..freedom - 1).step_by(2) {
            sum += term;
            term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
        }
        if is_odd {
            (angle + sin * sum) / FRAC_PI_2
        } else {
            sin * sum
        }
    };
    (freedom as f64).sqrt() * bisect(0.0, FRAC_PI_2, |angle| within(angle) <= level).tan()
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    // The expected values are scipy.stats.t's.
    #[test]
    fn quantiles_match_scipy() {
        for (freedom, t) in [
            (1, 12.706204736174694),
            (2, 4.302652729749462),
            (3, 3.1824463052837078),
            (4, 2.7764451051977934),
            (9, 2.262157162798205),
            (100, 1.9839715185235518),
        ] {
            assert_relative_eq!(student(freedom, 0.95), t, max_relative = 1e-9);
        }
    }
}
