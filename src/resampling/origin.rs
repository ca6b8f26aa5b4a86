//! Where each resampled row came from.

use ndarray::{Array, ArrayView, RemoveAxis};

use super::growth::Growths;
use crate::base::{input, memory};
use crate::{Error, Result};

/// Where a resampled row came from. Indices are rows of the caller's input, through chains too.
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
    /// A point between two input rows: each continuous column is
    /// `base + step × (neighbor − base)`, computed in `f64`. The options of a search for
    /// [categories, gaps and length](crate::resampling#categories-gaps-and-embeddings) then apply.
    #[non_exhaustive]
    Interpolated {
        /// The row that it was grown from, which has its class.
        base: usize,
        /// The row that it lies toward.
        neighbor: usize,
        /// How far along it lies, from 0 at `base` to 1 at `neighbor`.
        step: f64,
    },
    /// A row without two input parents: a centroid, a jittered row, a vote among categories, or a
    /// child of synthetic rows.
    #[non_exhaustive]
    Derived {
        /// The input row of the same class that stands for it.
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

    /// The input row that stands for this one, whose weight, group or id it should take.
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

/// The origins of a result, in the most compact form that the sampler allows.
#[derive(Debug, Clone)]
pub(super) enum Origins {
    Rows(Vec<usize>),
    Listed(Vec<Origin>),
    /// The whole input, and then new rows.
    Grown {
        kept: usize,
        new: Growths,
    },
}

impl Origins {
    pub(super) fn listed(origins: impl ExactSizeIterator<Item = Origin>) -> Result<Self> {
        memory::collect("the origins", origins).map(Self::Listed)
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.len(),
            Self::Listed(origins) => origins.len(),
            Self::Grown { kept, new } => kept + new.len(),
        }
    }

    pub(super) fn get(&self, row: usize) -> Origin {
        match self {
            Self::Rows(rows) => Origin::Row(rows[row]),
            Self::Listed(origins) => origins[row],
            Self::Grown { kept, .. } if row < *kept => Origin::Row(row),
            Self::Grown { kept, new } => new.origin(row - kept),
        }
    }

    #[inline]
    pub(super) fn source(&self, row: usize) -> usize {
        match self {
            Self::Rows(rows) => rows[row],
            _ => self.get(row).source(),
        }
    }

    /// These origins, which are among the rows of an `earlier` result, in terms of its input.
    pub(super) fn through(&self, earlier: &Self) -> Result<Self> {
        Self::listed(self.iter().map(|origin| trace(origin, earlier)))
    }

    /// Makes an error about these rows, which the caller never sees, name their sources.
    pub(super) fn restate(&self, mut error: Error) -> Error {
        let restate = |row: &mut usize| {
            if *row < self.len() {
                *row = self.source(*row);
            }
        };
        match &mut error {
            Error::InvalidValue {
                argument: "x", row, ..
            } => restate(row),
            Error::DistanceOutOfRange { row, other } => {
                restate(row);
                restate(other);
            }
            _ => {}
        }
        error
    }

    pub(super) fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = Origin> + DoubleEndedIterator + Clone + Send + Sync {
        (0..self.len()).map(|row| self.get(row))
    }
}

/// Restates an origin among the rows of an earlier result in terms of that result's input.
fn trace(origin: Origin, earlier: &Origins) -> Origin {
    match origin {
        Origin::Row(row) => earlier.get(row),
        Origin::Interpolated {
            base,
            neighbor,
            step,
        } => match (earlier.get(base), earlier.get(neighbor)) {
            (Origin::Row(base), Origin::Row(neighbor)) => {
                Origin::interpolated(base, neighbor, step)
            }
            (base, _) => Origin::derived(base.source()),
        },
        Origin::Derived { source } => Origin::derived(earlier.get(source).source()),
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
