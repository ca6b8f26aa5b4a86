//! From an estimate's variance to its interval.

use crate::base::interval::critical_value;
use crate::base::solve::bisect;
use crate::base::weights::{Weights, effective_size};
use crate::{Interval, Result};

/// The number of new rows behind an estimate.
#[derive(Debug, Clone, Copy)]
pub(super) struct NewRows {
    /// The size that intervals use: the total of counts, or the effective size of sampled rows.
    pub(super) size: f64,
    kish: f64,
}

impl NewRows {
    pub(super) fn new(weights: &Weights<'_>, size: f64) -> Self {
        let kish = |weights: &[f64]| effective_size(weights.iter().copied());
        Self {
            size,
            kish: weights.values().map_or(size, kish),
        }
    }

    /// The share of one row. Weights far below 1 do not make the rows fewer.
    pub(super) fn one_row(self) -> f64 {
        self.size.max(self.kish).recip()
    }
}

/// Weights and repeated rows give equal estimates.
impl PartialEq for NewRows {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size
    }
}

/// The shares t that a z-test would not reject, given the variance that the estimate would have if
/// t were true, as in Wilson's and Fieller's intervals.
///
/// `unconstrained` is the estimate before it is confined to [0, 1]. A share is judged by how much
/// worse it fits than the best share in that range, so the interval is never empty. `variance`
/// takes t and the critical value, and is a quadratic in t.
pub(super) fn interval(
    estimate: f64,
    unconstrained: f64,
    level: f64,
    variance: impl Fn(f64, f64) -> f64,
) -> Result<Interval> {
    let z = critical_value(level)?;
    let best = unconstrained.clamp(0.0, 1.0);
    // A variance that overflows to NaN rejects nothing.
    let rejected = |t: f64| (t - best) * (t + best - 2.0 * unconstrained) > z * z * variance(t, z);
    let lower = if rejected(0.0) {
        bisect(0.0, best, rejected)
    } else {
        0.0
    };
    let upper = if rejected(1.0) {
        bisect(best, 1.0, |t| !rejected(t))
    } else {
        1.0
    };
    Ok(Interval::new(
        estimate,
        lower.min(estimate),
        upper.max(estimate),
        level,
    ))
}
