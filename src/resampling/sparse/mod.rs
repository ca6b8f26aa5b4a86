//! Samplers on sparse rows.

mod resampled;
mod write;

use ndarray::ArrayView1;

pub use resampled::ResampledSparse;

use super::{Context, Resampler, SparseRows};
use crate::{Float, Label, Result};

#[diagnostic::on_unimplemented(
    message = "`{Self}` does not take sparse rows",
    note = "the documentation of `resample_sparse` lists the samplers that do"
)]
pub(super) trait SparseSampler<F: Float, L: Label>: Resampler<F, L> {
    fn run_sparse(
        &self,
        x: &SparseRows<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<ResampledSparse<F, L>>;
}

/// Gives [`SparseSampler`] to a sampler that only keeps rows, or steps between two.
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
    };
}

pub(super) use sparse_resampler;
