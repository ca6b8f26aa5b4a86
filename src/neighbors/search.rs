//! The options of a search.

use std::ops::ControlFlow;

use ndarray::{AsArray, Ix2};

use super::{Neighbors, Progress, Space};
use crate::base::input::Matrix;
use crate::{Float, Result};

/// How candidates are narrowed down. Every backend gives the same result, bit for bit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Chooses from the shape of the data.
    #[default]
    Auto,
    /// A k-d tree, for few columns.
    Tree,
    /// A vectorised pass over pairs of rows, for many columns.
    BruteForce,
}

/// An exact search by Euclidean distance.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Search {
    pub(super) standardize: bool,
    pub(super) backend: Backend,
}

impl Search {
    /// A search on the columns as they are, with the backend chosen automatically.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to measure each column in units of its standard deviation.
    #[must_use]
    pub fn standardize(mut self, standardize: bool) -> Self {
        self.standardize = standardize;
        self
    }

    /// Overrides the choice of backend.
    #[must_use]
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// Each row's `k` nearest other rows.
    ///
    /// # Errors
    ///
    /// If `x` is not finite or has no more than `k` rows.
    pub fn nearest<'a, F: Float>(
        &self,
        x: impl AsArray<'a, F, Ix2>,
        k: usize,
    ) -> Result<Neighbors> {
        self.nearest_with(x, k, |_| ControlFlow::Continue(()))
    }

    /// As [`nearest`](Self::nearest), reporting to a callback that can cancel.
    ///
    /// # Errors
    ///
    /// As for [`nearest`](Self::nearest).
    pub fn nearest_with<'a, F: Float>(
        &self,
        x: impl AsArray<'a, F, Ix2>,
        k: usize,
        progress: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Neighbors> {
        let x = Matrix::finite("x", x.into())?;
        let rows: Vec<usize> = (0..x.nrows()).collect();
        Space::new(self, &x)?.nearest(&rows, &rows, k, &progress)
    }
}
