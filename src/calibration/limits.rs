//! The clamp that keeps the logarithms of 0 and 1 finite.

/// The nearest that a clamped probability comes to 0 or 1.
const NARROWEST_MARGIN: f64 = 1e-15;
/// The farthest from its value that an exact 0 or 1 is read.
const WIDEST_MARGIN: f64 = 0.1;

/// The range that probabilities are clamped to, strictly inside (0, 1).
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "[f64; 2]", try_from = "[f64; 2]")
)]
pub(super) struct Limits([f64; 2]);

impl Limits {
    /// The limits that suit the probabilities of the fitting rows.
    pub(super) fn of(probabilities: impl Iterator<Item = f64> + Clone) -> Self {
        let complements = probabilities.clone().map(|p| 1.0 - p);
        Self([margin(probabilities), 1.0 - margin(complements)])
    }

    #[inline]
    pub(super) fn clamp(self, p: f64) -> f64 {
        p.clamp(self.0[0], self.0[1])
    }
}

/// What an exact 0 among `probabilities` is read as.
pub(super) fn margin(probabilities: impl Iterator<Item = f64>) -> f64 {
    let (mut has_zero, mut smallest) = (false, 1.0_f64);
    for p in probabilities {
        has_zero |= p == 0.0;
        smallest = smallest.min(if p > 0.0 { p } else { 1.0 });
    }
    if has_zero {
        (smallest / 2.0).clamp(NARROWEST_MARGIN, WIDEST_MARGIN)
    } else {
        NARROWEST_MARGIN
    }
}

impl From<Limits> for [f64; 2] {
    fn from(limits: Limits) -> Self {
        limits.0
    }
}

#[cfg(feature = "serde")]
impl TryFrom<[f64; 2]> for Limits {
    type Error = crate::Error;

    fn try_from(ends: [f64; 2]) -> crate::Result<Self> {
        if 0.0 < ends[0] && ends[0] < ends[1] && ends[1] < 1.0 {
            Ok(Self(ends))
        } else {
            let expected = "two rising numbers above 0 and below 1";
            Err(crate::Error::parameter("limits", ends, expected))
        }
    }
}
