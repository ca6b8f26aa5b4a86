//! The trait that samplers implement, and the one through which they are called.

use std::fmt::Debug;
use std::sync::Arc;

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

use super::categories::Categories;
use super::{Context, Resampled};
use crate::{Float, Label, Result};

/// A way to change the class mix of training rows. Implement this; call it through [`Resample`].
///
/// The trait is dyn compatible, and references, `Box` and `Arc` of a sampler are samplers too. One
/// of your own works in a [`Chain`](super::Chain) and in cross-validation like any other:
///
/// ```
/// use counterweight::ndarray::{ArrayView1, ArrayView2, array};
/// use counterweight::resampling::{Context, Resample, Resampled, Resampler};
/// use counterweight::{Float, Label, Result};
///
/// /// Drops each row that repeats the one before it.
/// #[derive(Debug)]
/// struct DropRepeats;
///
/// impl<F: Float, L: Label> Resampler<F, L> for DropRepeats {
///     fn resample_views(
///         &self,
///         x: ArrayView2<'_, F>,
///         y: ArrayView1<'_, L>,
///         _: &Context<'_>,
///     ) -> Result<Resampled<F, L>> {
///         let is_new = |&i: &usize| i == 0 || x.row(i) != x.row(i - 1) || y.get(i) != y.get(i - 1);
///         let rows: Vec<usize> = (0..x.nrows()).filter(is_new).collect();
///         Resampled::from_rows(x, y, &rows)
///     }
/// }
///
/// let out = DropRepeats.resample(&array![[1.0], [1.0], [2.0]], &["ok", "ok", "fraud"], 0)?;
/// assert_eq!(out.x(), array![[1.0], [2.0]]);
/// assert_eq!(out.correction().factors(), [0.5, 1.0]);
/// # Ok::<(), counterweight::Error>(())
/// ```
pub trait Resampler<F: Float, L: Label>: Debug + Send + Sync {
    /// Resamples the rows `x` with the labels `y`.
    ///
    /// The views are the caller's own: unchecked, and in any memory layout. The same input and
    /// [seed](Context::seed) should give the same result.
    ///
    /// # Errors
    ///
    /// Whatever the sampler refuses. [`Error::custom`](crate::Error::custom) wraps an error of
    /// your own.
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>>;

    /// Lets a chain compare its stages before it runs them.
    #[doc(hidden)]
    fn __declare(&self, _: &mut Categories) {}
}

/// Runs any [`Resampler`] on arrays, views, `Vec`s or slices. Every sampler has this trait.
pub trait Resample<F: Float, L: Label>: Resampler<F, L> {
    /// Resamples the training rows `x` with the labels `y`.
    ///
    /// The same input and seed give the same bits for any memory layout, thread count and feature
    /// set. Split first: rows that a model is judged on must never be resampled.
    ///
    /// # Errors
    ///
    /// If `x` is empty or differs from `y` in length, an option or the target is not valid, or the
    /// result is too large to allocate. Each sampler lists what else it refuses.
    fn resample<'x, 'y>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        seed: u64,
    ) -> Result<Resampled<F, L>>
    where
        L: 'y,
    {
        self.resample_with(x, y, &Context::new(seed))
    }

    /// As [`resample`](Self::resample), with a [`Context`] that follows progress and can cancel.
    ///
    /// # Errors
    ///
    /// As for [`resample`](Self::resample), and [`Error::Cancelled`](crate::Error::Cancelled).
    fn resample_with<'x, 'y>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>>
    where
        L: 'y,
    {
        self.resample_views(x.into(), y.into(), context)
    }
}

impl<F: Float, L: Label, R: Resampler<F, L> + ?Sized> Resample<F, L> for R {}

macro_rules! forward_through {
    ($($pointer:ty),*) => {$(
        impl<F: Float, L: Label, R: Resampler<F, L> + ?Sized> Resampler<F, L> for $pointer {
            fn resample_views(
                &self,
                x: ArrayView2<'_, F>,
                y: ArrayView1<'_, L>,
                context: &Context<'_>,
            ) -> Result<Resampled<F, L>> {
                (**self).resample_views(x, y, context)
            }

            fn __declare(&self, categories: &mut Categories) {
                (**self).__declare(categories);
            }
        }
    )*};
}

forward_through!(&R, Box<R>, Arc<R>);

/// Makes a [`Sampler`](super::input::Sampler) a [`Resampler`].
macro_rules! resampler {
    ($name:ident) => {
        impl<F: $crate::Float, L: Label> $crate::resampling::Resampler<F, L> for $name<L> {
            fn resample_views(
                &self,
                x: ndarray::ArrayView2<'_, F>,
                y: ndarray::ArrayView1<'_, L>,
                context: &$crate::resampling::Context<'_>,
            ) -> Result<$crate::resampling::Resampled<F, L>> {
                $crate::resampling::Resampled::by_features(x, y, self, context)
            }

            fn __declare(&self, categories: &mut Categories) {
                self.declare(categories);
            }
        }
    };
}

pub(super) use resampler;
