//! The trait of the oversamplers that make new rows.

use ndarray::{AsArray, Ix2};

use super::{Columns, Growth, NewRows};
use crate::resampling::input::Input;
use crate::resampling::{Context, Resampler, Target};
use crate::{Float, Label, Result};

/// A class that must grow, and by how many rows.
#[derive(Debug, Clone, Copy)]
pub(in crate::resampling) struct Need {
    pub(in crate::resampling) class: usize,
    pub(in crate::resampling) count: usize,
}

/// What sets one synthetic oversampler apart from another.
pub(in crate::resampling) trait Grow<L: Label> {
    /// The sizes to reach, and the columns that are not continuous.
    fn goal(&self) -> (&Target<L>, &Columns);

    /// Growths that meet `needs` exactly. The needs are in order of the classes' first rows, and
    /// may be none, in which case the options are still checked.
    fn grow<F: Float>(
        &self,
        input: &Input<'_, F, L>,
        needs: &[Need],
        context: &Context<'_>,
    ) -> Result<Vec<Growth>>;
}

/// Gives an oversampler's new rows in batches, for results too large to hold. See [`NewRows`].
///
/// The trait is sealed.
#[expect(private_bounds, reason = "the private supertrait is the seal")]
pub trait Synthesize<F: Float, L: Label>: Resampler<F, L> + Grow<L> {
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
