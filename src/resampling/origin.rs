//! Where each resampled row came from.

use ndarray::{Array, ArrayView, RemoveAxis};

use crate::Result;
use crate::base::{input, memory};

/// Where a resampled row came from. Indices refer to the caller's input, even after a chain of
/// samplers.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Origin, Resample, Smote};
///
/// let x = array![[0.0], [1.0], [2.0], [8.0], [9.0]];
/// let out = Smote::new().neighbors(1).resample(&x, &[0, 0, 0, 1, 1], 42)?;
/// for (row, origin) in out.x().rows().into_iter().zip(out.origins()) {
///     let rebuilt = match origin {
///         Origin::Interpolated { base, neighbor, step, .. } => {
///             x[[base, 0]] + step * (x[[neighbor, 0]] - x[[base, 0]])
///         }
///         other => x[[other.source(), 0]],
///     };
///     assert_eq!(row[0], rebuilt);
/// }
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Origin {
    /// This input row, or a copy of it, bit for bit.
    Row(usize),
    /// A point between two input rows: each continuous column is `base + step × (neighbor − base)`,
    /// computed in `f64`. The options of a search for [categories, missing values, outliers and
    /// length](crate::resampling#categories-missing-values-and-embeddings) then apply.
    #[non_exhaustive]
    Interpolated {
        /// The base row, which has the same class as the new row.
        base: usize,
        /// The neighbour that the new row was moved toward.
        neighbor: usize,
        /// The position of the new row, from 0 at `base` to 1 at `neighbor`.
        step: f64,
    },
    /// A row without two input parents: a centroid, a row with added noise, a vote among
    /// categories, or a child of synthetic rows.
    #[non_exhaustive]
    Derived {
        /// The input row of the same class that represents the new row.
        source: usize,
    },
}

impl Origin {
    /// An [`Interpolated`](Self::Interpolated) origin, for a sampler of your own.
    pub fn interpolated(base: usize, neighbor: usize, step: f64) -> Self {
        Self::Interpolated {
            base,
            neighbor,
            step,
        }
    }

    /// A [`Derived`](Self::Derived) origin, for a sampler of your own.
    pub fn derived(source: usize) -> Self {
        Self::Derived { source }
    }

    /// The input row that represents this row, and whose weight, group or id this row should take.
    pub fn source(&self) -> usize {
        match *self {
            Self::Row(row)
            | Self::Interpolated { base: row, .. }
            | Self::Derived { source: row } => row,
        }
    }

    /// Whether the row was made by the sampler, as opposed to kept or copied.
    pub fn is_synthetic(&self) -> bool {
        !matches!(self, Self::Row(_))
    }
}

/// The entries of `values`, which must have one for each input row, for these `sources`.
pub(super) fn carry<T: Clone, D: RemoveAxis>(
    values: ArrayView<'_, T, D>,
    input_rows: usize,
    sources: impl ExactSizeIterator<Item = usize>,
) -> Result<Array<T, D>> {
    let found = values.shape().first().copied().unwrap_or(0);
    input::same_length(("values", found), ("y", input_rows))?;
    memory::gather("the carried values", values, sources)
}
