//! Rescaling of weighted counts.

use crate::{Error, Result};

/// The power of two at or below `total`, and no less than the smallest normal number.
///
/// Dividing counts by it is exact and brings them near 1. Their products then neither overflow
/// nor vanish, and those of whole numbers stay exact, so that equal fractions give equal bits.
#[inline]
pub(super) fn unit(total: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    f64::from_bits(total.to_bits() & EXPONENT).max(f64::MIN_POSITIVE)
}

/// The weight that a class has once it makes up `share` of `total`.
pub(super) fn restated(share: f64, total: f64) -> Result<f64> {
    let mass = share * total;
    if share == 0.0 || mass.is_normal() {
        Ok(mass)
    } else {
        Err(Error::OutOfRange {
            quantity: "a class's weight at this prevalence",
            remedy: "use a larger share or larger weights",
        })
    }
}
