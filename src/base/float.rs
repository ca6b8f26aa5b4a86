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

pub(crate) use sealed::FloatView;

mod sealed {
    use ndarray::{ArrayView, Dimension};

    use crate::Result;
    use crate::base::write_rows::{self, WriteRows};

    /// A view of either float type.
    #[derive(Debug, Clone, Copy)]
    pub enum FloatView<'a, D: Dimension> {
        Single(ArrayView<'a, f32, D>),
        Double(ArrayView<'a, f64, D>),
    }

    impl<D: Dimension> FloatView<'_, D> {
        pub(crate) fn shape(&self) -> &[usize] {
            match self {
                Self::Single(view) => view.shape(),
                Self::Double(view) => view.shape(),
            }
        }
    }

    impl FloatView<'_, ndarray::Ix2> {
        #[inline]
        pub(crate) fn get(&self, row: usize, column: usize) -> f64 {
            match self {
                Self::Single(view) => f64::from(view[[row, column]]),
                Self::Double(view) => view[[row, column]],
            }
        }
    }

    pub trait Sealed: Sized {
        /// The slice itself, if it is already `f64`.
        fn as_f64_slice(values: &[Self]) -> Option<&[f64]>;

        /// Hands a view to code that is compiled once.
        fn erase<D: Dimension>(view: ArrayView<'_, Self, D>) -> FloatView<'_, D>;

        /// Fills a matrix of this type, by code that is compiled once.
        fn collect_rows(rows: usize, columns: usize, write: &WriteRows) -> Result<Vec<Self>>;
    }

    impl Sealed for f32 {
        fn as_f64_slice(_: &[f32]) -> Option<&[f64]> {
            None
        }

        fn erase<D: Dimension>(view: ArrayView<'_, f32, D>) -> FloatView<'_, D> {
            FloatView::Single(view)
        }

        fn collect_rows(rows: usize, columns: usize, write: &WriteRows) -> Result<Vec<f32>> {
            write_rows::collect_single(rows, columns, write)
        }
    }

    impl Sealed for f64 {
        fn as_f64_slice(values: &[f64]) -> Option<&[f64]> {
            Some(values)
        }

        fn erase<D: Dimension>(view: ArrayView<'_, f64, D>) -> FloatView<'_, D> {
            FloatView::Double(view)
        }

        fn collect_rows(rows: usize, columns: usize, write: &WriteRows) -> Result<Vec<f64>> {
            write_rows::collect_double(rows, columns, write)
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

/// The float type that some values were given in, which decides how they are compared with an `f64`
/// threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Single,
    Double,
}

impl Precision {
    /// The step from 1 to the next number of this type.
    #[inline]
    pub(crate) fn epsilon(self) -> f64 {
        match self {
            Self::Single => f64::from(f32::EPSILON),
            Self::Double => f64::EPSILON,
        }
    }

    /// How far a few operations in this type can move `value`. Values no further apart differ only
    /// by rounding.
    #[inline]
    pub(crate) fn rounding_error(self, value: f64) -> f64 {
        let steps = match self {
            Self::Single => 4.0,
            Self::Double => 64.0,
        };
        let step = value.abs() * self.epsilon();
        // Whole numbers, such as times, are exact for as long as the type holds them all.
        (steps * step).min(if step < 2.0 { 0.75 } else { f64::MAX })
    }

    /// What values of this type are compared with, as `f64`, in place of a threshold or bin edge.
    ///
    /// `0.7_f32` stands for 0.7 but lies below it, so for `f32` the threshold is rounded in the
    /// same way. It stays as it is where rounding would lose its meaning: beyond the range of
    /// `f32`, and one step from an `f32`, which is how `next_up` says "above".
    #[inline]
    pub(crate) fn cut(self, cut: f64) -> f64 {
        if self == Self::Double {
            return cut;
        }
        let rounded = f64::from(cut as f32);
        let is_one_step = rounded.to_bits().abs_diff(cut.to_bits()) == 1;
        if rounded == 0.0 || rounded.is_infinite() || is_one_step {
            cut
        } else {
            rounded
        }
    }

    /// Whether a score of this type is at or above `threshold`. Nothing reaches +∞.
    #[inline]
    pub(crate) fn reaches(self, score: f64, threshold: f64) -> bool {
        score >= self.cut(threshold) && threshold < f64::INFINITY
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

/// ln(1 + e^z), accurate in both tails.
#[inline]
pub(crate) fn softplus(z: f64) -> f64 {
    z.max(0.0) + (-z.abs()).exp().ln_1p()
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
