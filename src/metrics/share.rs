//! The confidence interval for a proportion.

use crate::{Interval, Result};

/// Wilson's interval for `share`, with a continuity correction of half a row. Without it, a 95%
/// interval covers some shares only 84% of the time, however many rows there are.
///
/// `sizes` are as for [`Interval::weighted_wilson`], and equal if the rows weigh the same.
pub(super) fn interval(share: f64, sizes: [f64; 2], level: f64) -> Result<Interval> {
    let sizes = sizes.map(usable_size);
    let half_row = ((1.0 - share) / sizes[0] + share / sizes[1]) / 2.0;
    let around = |share: f64| Interval::weighted_wilson(share.clamp(0.0, 1.0), sizes, level);
    let lower = around(share - half_row)?.lower();
    let upper = around(share + half_row)?.upper();
    Ok(Interval::new(share, lower, upper, level))
}

/// A sample size within the range where its square and inverse are finite. NaN becomes the least.
pub(super) fn usable_size(size: f64) -> f64 {
    if size >= 1e-100 {
        size.min(1e100)
    } else {
        1e-100
    }
}
