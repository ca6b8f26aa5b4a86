//! The clamp that keeps the logarithms of 0 and 1 finite.

use super::labelled::Labelled;
use crate::Result;
use crate::base::memory;
use crate::base::probability::ProbabilityVector;

/// The nearest that a clamped probability comes to 0 or 1, unless the fitting rows come nearer.
const USUAL_MARGIN: f64 = 1e-15;
/// The farthest from its value that an exact 0 or 1 is read.
const WIDEST_MARGIN: f64 = 0.1;
const ABOVE_ZERO: f64 = 0.0_f64.next_up();
const BELOW_ONE: f64 = 1.0_f64.next_down();

/// The range that probabilities are clamped to, strictly inside (0, 1).
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "[f64; 2]", try_from = "[f64; 2]")
)]
pub(super) struct Limits([f64; 2]);

impl Limits {
    /// The limits that suit the fitting rows, and each row's probability as the fit reads it.
    pub(super) fn fit(rows: &Labelled<'_>, p: &ProbabilityVector<'_>) -> Result<(Self, Vec<f64>)> {
        let lower = floor(rows.kept().map(|row| p.get(row)));
        let upper = 1.0 - floor(rows.kept().map(|row| 1.0 - p.get(row)));
        let limits = Self([lower, upper.min(BELOW_ONE)]);
        let impossible = floor_of_own_class(lower, rows.kept_of(true).map(|row| p.get(row)));
        let read = p
            .iter()
            .zip(&rows.sides.is_positive)
            .map(|(p, &is_positive)| {
                limits.clamp(if is_positive && p == 0.0 {
                    impossible
                } else {
                    p
                })
            });
        Ok((limits, memory::collect("a copy of the input", read)?))
    }

    #[inline]
    pub(super) fn clamp(self, p: f64) -> f64 {
        p.clamp(self.0[0], self.0[1])
    }
}

/// What an exact 0 among `probabilities` is read as. It is below all the others.
pub(super) fn floor(probabilities: impl Iterator<Item = f64>) -> f64 {
    let (mut has_zero, mut smallest) = (false, 1.0_f64);
    for p in probabilities {
        has_zero |= p == 0.0;
        smallest = smallest.min(if p > 0.0 { p } else { 1.0 });
    }
    if has_zero {
        (smallest / 2.0).clamp(ABOVE_ZERO, WIDEST_MARGIN)
    } else if smallest < USUAL_MARGIN {
        ABOVE_ZERO
    } else {
        USUAL_MARGIN
    }
}

/// What a fit reads for a row that gives its own class exactly 0, given what all rows give theirs.
///
/// One rightly confident row can take the floor down to 1e-300, and one mistake that far out would
/// outweigh a thousand rows.
pub(super) fn floor_of_own_class(floor: f64, own: impl Iterator<Item = f64>) -> f64 {
    let worst = own.filter(|&p| p > 0.0).fold(1.0, f64::min);
    (worst / 2.0).min(USUAL_MARGIN).max(floor)
}

impl From<Limits> for [f64; 2] {
    fn from(limits: Limits) -> Self {
        limits.0
    }
}

#[cfg(feature = "serde")]
impl TryFrom<[f64; 2]> for Limits {
    type Error = crate::Error;

    fn try_from([lower, upper]: [f64; 2]) -> Result<Self> {
        // `serde_json` without `float_roundtrip` reads the last number below 1 as 1.
        if 0.0 < lower && lower < upper && upper <= 1.0 {
            Ok(Self([lower, upper.min(BELOW_ONE)]))
        } else {
            let expected = "two rising numbers above 0 and below 1";
            Err(crate::Error::parameter("limits", [lower, upper], expected))
        }
    }
}
