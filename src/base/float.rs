//! The two float types, and the scalar functions that several modules share.

use std::borrow::Cow;
use std::fmt::{Debug, Display};

/// The element type of features, scores, probabilities and sample weights: `f32` or `f64`.
///
/// Arrays come back in the type that they were given in. Arithmetic is done in `f64` either way.
/// The trait is sealed.
pub trait Float:
    sealed::Sealed + Copy + Default + PartialOrd + Debug + Display + Send + Sync + 'static
{
    /// The same value as an `f64`, exactly.
    fn to_f64(self) -> f64;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
}

mod sealed {
    pub trait Sealed: Sized {
        /// The slice itself, if it is already `f64`.
        fn as_f64_slice(values: &[Self]) -> Option<&[f64]>;
    }

    impl Sealed for f32 {
        fn as_f64_slice(_: &[f32]) -> Option<&[f64]> {
            None
        }
    }

    impl Sealed for f64 {
        fn as_f64_slice(values: &[f64]) -> Option<&[f64]> {
            Some(values)
        }
    }
}

impl Float for f32 {
    #[inline]
    fn to_f64(self) -> f64 {
        f64::from(self)
    }

    #[inline]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    #[inline]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline]
    fn from_f64(value: f64) -> Self {
        value
    }
}

/// The values as `f64`, without a copy if they are borrowed `f64` already.
pub(crate) fn widen<F: Float>(values: Cow<'_, [F]>) -> super::error::Result<Cow<'_, [f64]>> {
    if let Cow::Borrowed(values) = values
        && let Some(same) = F::as_f64_slice(values)
    {
        return Ok(Cow::Borrowed(same));
    }
    super::memory::collect("a copy of the input", values.iter().map(|v| v.to_f64())).map(Cow::Owned)
}

/// A ratio, or `None` when its denominator is empty.
#[inline]
pub(crate) fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator > 0.0).then(|| numerator / denominator)
}

/// 1 / (1 + e^−z), accurate in both tails.
#[inline]
pub(crate) fn sigmoid(z: f64) -> f64 {
    let small = (-z.abs()).exp();
    (if z >= 0.0 { 1.0 } else { small }) / (1.0 + small)
}

/// ln(p / (1 − p)); infinite at 0 and 1.
#[inline]
pub(crate) fn logit(p: f64) -> f64 {
    (p / (1.0 - p)).ln()
}

/// Turns logits, the largest of them finite, into probabilities. Returns ln Σ e^z.
pub(crate) fn softmax(values: &mut [f64]) -> f64 {
    let largest = max(values);
    let mut sum = 0.0;
    for value in values.iter_mut() {
        *value = (*value - largest).exp();
        sum += *value;
    }
    values.iter_mut().for_each(|value| *value /= sum);
    largest + sum.ln()
}

/// The largest value, or −∞ if there is none.
pub(crate) fn max(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// The power of two at or below `value`, and no less than the smallest normal number.
///
/// Dividing counts by it is exact and brings them near 1. Their products then neither overflow
/// nor vanish, and those of whole numbers stay exact, so that equal fractions give equal bits.
#[inline]
pub(crate) fn power_of_two_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits()).max(f64::MIN_POSITIVE)
}
