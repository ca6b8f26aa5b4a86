//! Samplers on sparse rows.

mod resampled;
mod write;

use std::sync::Arc;

use ndarray::{ArrayView1, AsArray};

pub use resampled::ResampledSparse;

use super::{Context, Resampler, SparseRows};
use crate::{Float, Label, Result};

pub(super) trait SparseSampler<F: Float, L: Label> {
    fn run_sparse(
        &self,
        x: &SparseRows<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<ResampledSparse<F, L>>;
}

/// Resamples [`SparseRows`], such as the TF-IDF of texts, in memory linear in the stored values.
///
/// The result equals what [`resample`](super::Resample::resample) gives on the same rows written
/// out in full. A new row stores at most the columns of its two parents.
///
/// ```
/// use counterweight::neighbors::{Metric, Search};
/// use counterweight::resampling::{ResampleSparse, Smote, SparseRows};
///
/// // Six texts of unit length, over a vocabulary of 50,000 words.
/// let row_starts = [0, 1, 2, 3, 4, 6, 8];
/// let columns = [3, 3, 12, 40, 7, 49_999, 7, 900];
/// let values = [1.0, 1.0, 1.0, 1.0, 0.6, 0.8, 0.8, 0.6_f64];
/// let x = SparseRows::new(50_000, &row_starts, &columns, &values)?;
/// let y = ["ok", "ok", "ok", "ok", "spam", "spam"];
///
/// let search = Search::new().metric(Metric::Cosine).keep_length(true);
/// let out = Smote::new().neighbors(1).search(search).resample_sparse(&x, &y, 42)?;
/// let (columns, values) = out.x().row(6);
/// assert_eq!(columns, [7, 900, 49_999]);
/// assert!((values.iter().map(|value| value * value).sum::<f64>() - 1.0).abs() < 1e-12);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// The trait is sealed. Samplers that lack it, such as those that add noise or take means, do not
/// compile with sparse rows:
///
/// ```compile_fail,E0599
/// use counterweight::resampling::{ResampleSparse, Rose, SparseRows};
///
/// let x = SparseRows::new(9, &[0, 1, 2], &[3, 4], &[1.0, 1.0]).unwrap();
/// Rose::new().resample_sparse(&x, &[0, 1], 42);
/// ```
#[expect(private_bounds, reason = "the private supertrait is the seal")]
pub trait ResampleSparse<F: Float, L: Label>: Resampler<F, L> + SparseSampler<F, L> {
    /// Resamples the training rows `x` with the labels `y`.
    ///
    /// # Errors
    ///
    /// As for [`resample`](super::Resample::resample), and if a search declares categories or gaps.
    fn resample_sparse<'y>(
        &self,
        x: &SparseRows<'_, F>,
        y: impl AsArray<'y, L>,
        seed: u64,
    ) -> Result<ResampledSparse<F, L>>
    where
        L: 'y,
    {
        self.run_sparse(x, y.into(), &Context::new(seed))
    }

    /// As [`resample_sparse`](Self::resample_sparse), with a [`Context`] that follows progress and
    /// can cancel.
    ///
    /// # Errors
    ///
    /// As for [`resample_with`](super::Resample::resample_with).
    fn resample_sparse_with<'y>(
        &self,
        x: &SparseRows<'_, F>,
        y: impl AsArray<'y, L>,
        context: &Context<'_>,
    ) -> Result<ResampledSparse<F, L>>
    where
        L: 'y,
    {
        self.run_sparse(x, y.into(), context)
    }
}

macro_rules! forward_through {
    ($($pointer:ty),*) => {$(
        impl<F: Float, L: Label, R: ResampleSparse<F, L>> SparseSampler<F, L> for $pointer {
            fn run_sparse(
                &self,
                x: &SparseRows<'_, F>,
                y: ArrayView1<'_, L>,
                context: &Context<'_>,
            ) -> Result<ResampledSparse<F, L>> {
                (**self).run_sparse(x, y, context)
            }
        }

        impl<F: Float, L: Label, R: ResampleSparse<F, L>> ResampleSparse<F, L> for $pointer {}
    )*};
}

forward_through!(&R, Box<R>, Arc<R>);

/// Gives [`ResampleSparse`] to a sampler that only keeps rows, or steps between two.
macro_rules! sparse_resampler {
    ($name:ident) => {
        impl<F: $crate::Float, L: Label> $crate::resampling::sparse::SparseSampler<F, L>
            for $name<L>
        {
            fn run_sparse(
                &self,
                x: &$crate::resampling::SparseRows<'_, F>,
                y: ndarray::ArrayView1<'_, L>,
                context: &$crate::resampling::Context<'_>,
            ) -> Result<$crate::resampling::ResampledSparse<F, L>> {
                $crate::resampling::ResampledSparse::by_features(x, y, self, context)
            }
        }

        impl<F: $crate::Float, L: Label> $crate::resampling::ResampleSparse<F, L> for $name<L> {}
    };
}

pub(super) use sparse_resampler;
