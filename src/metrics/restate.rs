//! Rescaling of weighted counts.

use crate::{Error, Result};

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
