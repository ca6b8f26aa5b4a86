//! What a caller's metric may return.

use crate::Result;

/// What a function of [`BinaryCounts`](super::BinaryCounts) or of a [`Ranking`](super::Ranking) may
/// return to be averaged or maximised: `f64`, `Option<f64>`, or a [`Result`] of either.
///
/// `None` and NaN mean undefined, and an error is passed on. The trait is sealed.
pub trait MetricValue: sealed::Sealed {}

impl MetricValue for f64 {}
impl MetricValue for Option<f64> {}
impl<T: MetricValue> MetricValue for Result<T> {}

mod sealed {
    use crate::Result;

    pub trait Sealed {
        fn defined(self) -> Result<Option<f64>>;
    }

    impl Sealed for f64 {
        #[inline]
        fn defined(self) -> Result<Option<f64>> {
            Some(self).defined()
        }
    }

    impl Sealed for Option<f64> {
        #[inline]
        fn defined(self) -> Result<Option<f64>> {
            Ok(self.filter(|value| !value.is_nan()))
        }
    }

    impl<T: Sealed> Sealed for Result<T> {
        #[inline]
        fn defined(self) -> Result<Option<f64>> {
            self?.defined()
        }
    }
}

/// The value, or `None` if it is undefined.
#[inline]
pub(super) fn read(value: impl MetricValue) -> Result<Option<f64>> {
    value.defined()
}
