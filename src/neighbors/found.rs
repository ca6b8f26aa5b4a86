//! The result of a search.

use ndarray::{Array2, ArrayView2};

/// The `k` nearest rows to each query, ordered by distance and then by row index.
#[derive(Debug, Clone, PartialEq)]
pub struct Neighbors {
    pub(super) indices: Array2<usize>,
    pub(super) squared: Array2<f64>,
}

impl Neighbors {
    /// The neighbours' row indices: a row for each query, nearest first.
    pub fn indices(&self) -> ArrayView2<'_, usize> {
        self.indices.view()
    }

    /// The squared distances that decided the order, in standardised units if the search used them.
    pub fn squared_distances(&self) -> ArrayView2<'_, f64> {
        self.squared.view()
    }

    /// The Euclidean distances: the roots of [`squared_distances`](Self::squared_distances).
    pub fn distances(&self) -> Array2<f64> {
        self.squared.mapv(f64::sqrt)
    }

    /// The indices and the squared distances, without a copy.
    pub fn into_parts(self) -> (Array2<usize>, Array2<f64>) {
        (self.indices, self.squared)
    }
}
