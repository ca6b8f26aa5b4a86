//! The origins of all the rows of a result.

use super::Origin;
use super::growth::Growths;
use crate::base::memory;
use crate::{Error, Result};

/// The origins of a result, in the most compact form that the sampler allows.
#[derive(Debug, Clone)]
pub(super) enum Origins {
    InputRows(Vec<usize>),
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
            Self::InputRows(rows) => rows.len(),
            Self::Listed(origins) => origins.len(),
            Self::Grown { kept, new } => kept + new.len(),
        }
    }

    pub(super) fn get(&self, row: usize) -> Origin {
        match self {
            Self::InputRows(rows) => Origin::Row(rows[row]),
            Self::Listed(origins) => origins[row],
            Self::Grown { kept, .. } if row < *kept => Origin::Row(row),
            Self::Grown { kept, new } => new.origin(row - kept),
        }
    }

    #[inline]
    pub(super) fn source(&self, row: usize) -> usize {
        match self {
            Self::InputRows(rows) => rows[row],
            _ => self.get(row).source(),
        }
    }

    /// These origins, which are among the rows of an `earlier` result, in terms of its input.
    pub(super) fn through(&self, earlier: &Self) -> Result<Self> {
        Self::listed(self.iter().map(|origin| trace(origin, earlier)))
    }

    /// Rewrites an error that names these rows, which the caller never sees, to name their source
    /// rows.
    pub(super) fn restate(&self, error: Error) -> Error {
        error.with_rows(&|row| (row < self.len()).then(|| self.source(row)))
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
