//! The trait of the oversamplers that make new rows.

use ndarray::AsArray;

use super::NewRows;
use crate::data::Features;
use crate::resampling::input::Sampler;
use crate::resampling::{Context, Resampler};
use crate::{Float, Label, Result};

/// Gives an oversampler's new rows in batches, for results too large to hold. See [`NewRows`].
///
/// The trait is sealed.
#[expect(private_bounds, reason = "the private supertrait is the seal")]
pub trait Synthesize<F: Float, L: Label>: Resampler<F, L> + Sampler<L> {
    /// Searches for neighbours, but makes no row yet.
    ///
    /// The rows are those that [`resample`](crate::resampling::Resample::resample) would put after
    /// the input with this seed, bit for bit.
    ///
    /// # Errors
    ///
    /// As for `resample`, except that the result need not fit in memory. Sparse rows are an error.
    fn new_rows<'x, 'y, 'c>(
        &self,
        x: impl Into<Features<'x, F>>,
        y: impl AsArray<'y, L>,
        seed: impl Into<Context<'c>>,
    ) -> Result<NewRows<'x, F, L>>
    where
        L: 'y,
    {
        NewRows::new(self, &x.into(), y.into(), &seed.into())
    }
}
