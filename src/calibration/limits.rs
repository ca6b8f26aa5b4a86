//! The clamp that keeps the logarithms of 0 and 1 finite.

#[cfg(feature = "serde")]
use crate::base::stored::Exact;

/// The nearest that a clamped probability comes to 0 or 1, unless the fitting rows come nearer.
const USUAL_MARGIN: f64 = 1e-15;
/// The most by which clamping moves an exact 0 or 1.
const WIDEST_MARGIN: f64 = 0.1;
const ABOVE_ZERO: f64 = 0.0_f64.next_up();
const BELOW_ONE: f64 = 1.0_f64.next_down();

/// The range that probabilities are clamped to, strictly inside (0, 1).
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "[Exact; 2]", try_from = "[Exact; 2]")
)]
pub(super) struct ClampRange([f64; 2]);

impl ClampRange {
    /// The range for the probabilities of a calibration set.
    pub(super) fn fit(probabilities: impl Iterator<Item = f64> + Clone) -> Self {
        let upper = 1.0 - floor(probabilities.clone().map(|p| 1.0 - p));
        Self([floor(probabilities), upper.min(BELOW_ONE)])
    }

    #[inline]
    pub(super) fn clamp(self, p: f64) -> f64 {
        p.clamp(self.0[0], self.0[1])
    }
}

/// The value that replaces an exact 0. It is below every positive value in `probabilities`.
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

impl From<ClampRange> for [f64; 2] {
    fn from(limits: ClampRange) -> Self {
        limits.0
    }
}

#[cfg(feature = "serde")]
impl From<ClampRange> for [Exact; 2] {
    fn from(limits: ClampRange) -> Self {
        limits.0.map(Exact)
    }
}

#[cfg(feature = "serde")]
impl TryFrom<[Exact; 2]> for ClampRange {
    type Error = crate::Error;

    fn try_from([Exact(lower), Exact(upper)]: [Exact; 2]) -> crate::Result<Self> {
        // From version 1, `serde_json` may read the last number below 1 as 1.
        if 0.0 < lower && lower < upper && upper <= 1.0 {
            Ok(Self([lower, upper.min(BELOW_ONE)]))
        } else {
            let expected = "two rising numbers above 0 and below 1";
            Err(crate::Error::parameter("limits", [lower, upper], expected))
        }
    }
}
