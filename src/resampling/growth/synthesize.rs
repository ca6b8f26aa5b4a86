//! The trait of the oversamplers that make new rows.

use ndarray::{AsArray, Ix2};

use super::NewRows;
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
    /// As for `resample`, except that the result need not fit in memory.
    fn new_rows<'x, 'y>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        seed: u64,
    ) -> Result<NewRows<'x, F, L>>
    where
        L: 'y,
    {
        self.new_rows_with(x, y, &Context::new(seed))
    }

    /// As [`new_rows`](Self::new_rows), with a [`Context`] that follows progress and can cancel.
    ///
    /// # Errors
    ///
    /// As for [`new_rows`](Self::new_rows), and [`Error::Cancelled`](crate::Error::Cancelled).
    fn new_rows_with<'x, 'y>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        context: &Context<'_>,
    ) -> Result<NewRows<'x, F, L>>
    where
        L: 'y,
    {
        NewRows::new(self, x.into(), y.into(), context)
    }
}
