//! The trait that samplers implement, and the one through which they are called.

use std::fmt::Debug;
use std::sync::Arc;

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

use super::categories::Categories;
use super::sparse::SparseSampler;
use super::{Context, Resampled, ResampledSparse, SparseRows};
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

    /// As [`resample_views`](Self::resample_views), for rows of any kind with their schema. By
    /// default it hands on the cells of an array or a table, and refuses sparse rows.
    ///
    /// # Errors
    ///
    /// Whatever the sampler refuses.
    fn resample_features(
        &self,
        x: crate::data::Features<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        let expected = "dense rows, as the sampler takes no others";
        let refusal = || crate::Error::parameter("x", format_args!("sparse"), expected);
        self.resample_views(x.dense().ok_or_else(refusal)?, y, context)
    }

    /// The columns that its own options declare to be category codes. A pipeline adds them to the
    /// schema that every step reads.
    fn category_columns(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Lets a chain compare its stages before it runs them.
    #[doc(hidden)]
    #[expect(private_interfaces, reason = "the private argument is the seal")]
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

    /// Resamples [`SparseRows`], such as the TF-IDF of texts, in memory linear in the stored values.
    /// `seed` is a `u64`, or a [`Context`] that follows progress and can cancel.
    ///
    /// The result equals what [`resample`](Self::resample) gives on the same rows written out in
    /// full. A new row stores at most the columns of its two parents.
    ///
    /// ```
    /// use counterweight::neighbors::{Metric, Search};
    /// use counterweight::resampling::{Resample, Smote, SparseRows};
    ///
    /// // Six texts of unit length, over a vocabulary of 50,000 words.
    /// let row_starts = [0, 1, 2, 3, 4, 6, 8];
    /// let columns = [3, 3, 12, 40, 7, 49_999, 7, 900];
    /// let values = [1.0, 1.0, 1.0, 1.0, 0.6, 0.8, 0.8, 0.6_f64];
    /// let x = SparseRows::new(50_000, &row_starts, &columns, &values)?;
    /// let y = ["ok", "ok", "ok", "ok", "spam", "spam"];
    ///
    /// let search = Search::new().metric(Metric::Cosine);
    /// let out = Smote::new().neighbors(1).search(search).resample_sparse(&x, &y, 42)?;
    /// let (columns, values) = out.x().row(6);
    /// assert_eq!(columns, [7, 900, 49_999]);
    /// assert!((values.iter().map(|value| value * value).sum::<f64>() - 1.0).abs() < 1e-12);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// It is for the random samplers, `Smote`, `BorderlineSmote`, `Adasyn`, the samplers that take a
    /// [`Clean`](super::Clean), and chains of these. With any other the call does not compile:
    ///
    /// ```compile_fail,E0277
    /// use counterweight::resampling::{Resample, Rose, SparseRows};
    ///
    /// let x = SparseRows::new(9, &[0, 1, 2], &[3, 4], &[1.0, 1.0]).unwrap();
    /// Rose::new().resample_sparse(&x, &[0, 1], 42);
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`resample_with`](Self::resample_with), and if a search declares categories or gaps.
    #[expect(private_bounds, reason = "no sampler of another crate has sparse rows")]
    fn resample_sparse<'y, 'c>(
        &self,
        x: &SparseRows<'_, F>,
        y: impl AsArray<'y, L>,
        seed: impl Into<Context<'c>>,
    ) -> Result<ResampledSparse<F, L>>
    where
        Self: SparseSampler<F, L>,
        L: 'y,
    {
        self.run_sparse(x, y.into(), &seed.into())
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

            #[expect(private_interfaces)]
            fn __declare(&self, categories: &mut Categories) {
                (**self).__declare(categories);
            }
        }

        impl<F: Float, L: Label, R: SparseSampler<F, L>> SparseSampler<F, L> for $pointer {
            fn run_sparse(
                &self,
                x: &SparseRows<'_, F>,
                y: ArrayView1<'_, L>,
                context: &Context<'_>,
            ) -> Result<ResampledSparse<F, L>> {
                (**self).run_sparse(x, y, context)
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

            #[expect(private_interfaces)]
            fn __declare(&self, categories: &mut Categories) {
                self.declare(categories);
            }
        }
    };
}

pub(super) use resampler;
