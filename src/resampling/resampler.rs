//! The trait that samplers implement, and the one through which they are called.

use std::fmt::Debug;
use std::sync::Arc;

use ndarray::{ArrayView1, ArrayView2, AsArray};

use super::input::sparse_error;
use super::{Context, Resampled};
use crate::data::Features;
use crate::{Float, Label, Result};

/// A sampler: a way to change the class sizes of training rows. Implement this trait; call it
/// through [`Resample`].
///
/// The trait is dyn compatible, and references, `Box` and `Arc` of a sampler are samplers too. A
/// sampler of your own works in a [`Chain`](super::Chain) and in a pipeline like any other:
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
    /// Any error of the sampler. [`Error::custom`](crate::Error::custom) wraps an error of your
    /// own.
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>>;

    /// As [`resample_views`](Self::resample_views), for rows of any kind with their schema.
    /// Implement it too if your sampler takes sparse rows, reads the schema or runs another
    /// sampler.
    ///
    /// By default it returns an error for sparse rows, and passes the values of an array or a table
    /// to `resample_views`. The result gets the input's schema, and a row with a category code that
    /// the input lacks takes all its categories from its nearer parent.
    ///
    /// # Errors
    ///
    /// Any error of the sampler.
    fn resample_features(
        &self,
        x: Features<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        let refusal = || sparse_error("a sampler without its own `resample_features`");
        let cells = x.dense().ok_or_else(refusal)?;
        self.resample_views(cells, y, context)?.with_schema_of(&x)
    }

    /// The columns that the sampler's own options declare to be category codes. A chain or a
    /// pipeline adds them to the schema that every step reads.
    fn category_columns(&self) -> Vec<usize> {
        Vec::new()
    }
}

/// Runs any [`Resampler`]. Every sampler has this trait.
pub trait Resample<F: Float, L: Label>: Resampler<F, L> {
    /// Resamples the training rows `x` with the labels `y`. `x` is an array, a
    /// [table](super#tables) or [sparse rows](super#sparse-rows). `seed` is a `u64`, or a
    /// [`Context`] that reports progress and can cancel.
    ///
    /// The same input and seed give the same bits for any memory layout, thread count and feature
    /// set. Split first: test and calibration rows must never be resampled.
    ///
    /// # Errors
    ///
    /// If `x` is empty, differs from `y` in length or is sparse where the sampler needs dense rows,
    /// an option or the target is not valid, the result is too large to allocate, or the run is
    /// [cancelled](crate::Error::Cancelled). Each sampler lists its other errors.
    fn resample<'x, 'y, 'c>(
        &self,
        x: impl Into<Features<'x, F>>,
        y: impl AsArray<'y, L>,
        seed: impl Into<Context<'c>>,
    ) -> Result<Resampled<F, L>>
    where
        L: 'y,
    {
        run(self, &x.into(), y.into(), &seed.into())
    }
}

/// Runs `sampler` and gives its result the schema of `x`, which a sampler of another crate cannot
/// do.
pub(super) fn run<F: Float, L: Label>(
    sampler: &(impl Resampler<F, L> + ?Sized),
    x: &Features<'_, F>,
    y: ArrayView1<'_, L>,
    context: &Context<'_>,
) -> Result<Resampled<F, L>> {
    sampler
        .resample_features(x.clone(), y, context)?
        .with_schema_of(x)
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

            fn resample_features(
                &self,
                x: Features<'_, F>,
                y: ArrayView1<'_, L>,
                context: &Context<'_>,
            ) -> Result<Resampled<F, L>> {
                (**self).resample_features(x, y, context)
            }

            fn category_columns(&self) -> Vec<usize> {
                (**self).category_columns()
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
                self.resample_features(x.into(), y, context)
            }

            fn resample_features(
                &self,
                x: $crate::data::Features<'_, F>,
                y: ndarray::ArrayView1<'_, L>,
                context: &$crate::resampling::Context<'_>,
            ) -> Result<$crate::resampling::Resampled<F, L>> {
                $crate::resampling::Resampled::by_features(&x, y, self, context)
            }

            fn category_columns(&self) -> Vec<usize> {
                let search = $crate::resampling::input::Sampler::stated_search(self);
                search.categorical().to_vec()
            }
        }
    };
}

pub(super) use resampler;
