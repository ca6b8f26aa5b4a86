//! The limits on the deviance that the alarm uses, and the probability that each is exceeded.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::base::solve::bisect;
use crate::base::special::chi_squared::upper_tail;

/// The false-alarm probability that is spent on the reference, and on all served rows together.
const REFERENCE_CHANCE: f64 = 0.04;
pub(super) const STREAM_CHANCE: f64 = 0.01;

/// Far above any limit.
pub(super) const HIGHEST: f64 = 1000.0;

/// The limit on the part of the reference's deviance that a change of prevalence cannot absorb.
///
/// At one prevalence that part is chi-squared with bins − 2 degrees of freedom, or bins − 1 near a
/// prevalence of 0 or 1. As the prevalence moves, the two classes' errors combine along a quarter
/// circle, and Rice's formula gives the expected number of upward crossings of the limit.
pub(super) fn reference_limit(bins: usize) -> f64 {
    let freedom = bins - 2;
    bisect(freedom as f64, HIGHEST, |limit| {
        let root = limit.sqrt();
        let gained = upper_tail(limit, freedom + 2) - upper_tail(limit, freedom);
        let density_of_root = gained * freedom as f64 / root;
        let crossings = FRAC_PI_2 * density_of_root / (2.0 * PI).sqrt();
        upper_tail(limit, freedom + 1) + crossings > REFERENCE_CHANCE
    })
}

/// The limit on the deviance of served rows at the `look`th look from 1, for a test that gets
/// `portion` of that look's false-alarm probability.
pub(super) fn served_limit(bins: usize, look: u64, portion: f64) -> f64 {
    // 1 / log₂(k + 1) − 1 / log₂(k + 2), which sums to 1 and falls nearly as slowly as a sum can.
    let next = look as f64 + 1.0;
    let part = next.recip().ln_1p() / (next.ln() * (next + 1.0).log2());
    let chance = STREAM_CHANCE * part * portion;
    bisect(1.0, HIGHEST, |limit| upper_tail(limit, bins - 1) > chance)
}
