//! The result of a search.

use ndarray::{Array2, ArrayView2};

use super::Metric;
use crate::Result;
use crate::base::memory;

/// A squared distance, and the row at it.
pub(crate) type Near = (f64, usize);

/// The `k` nearest rows to each query, ordered by distance and then by row index.
#[derive(Debug, Clone, PartialEq)]
pub struct Neighbors {
    pub(super) indices: Array2<usize>,
    pub(super) squared: Array2<f64>,
    pub(super) metric: Metric,
}

impl Neighbors {
    /// Lists of `k`, one after another.
    pub(super) fn new(k: usize, indices: Vec<usize>, squared: Vec<f64>) -> Result<Self> {
        let queries = indices.len() / k;
        Ok(Self {
            indices: memory::matrix(queries, k, indices)?,
            squared: memory::matrix(queries, k, squared)?,
            metric: Metric::Euclidean,
        })
    }

    /// The neighbours' row indices: a row for each query, nearest first.
    pub fn indices(&self) -> ArrayView2<'_, usize> {
        self.indices.view()
    }

    /// The squared distances that decided the order, in standardised units if the search used them.
    /// With [`Metric::Cosine`] they are those between the rows at length 1, or 2 − 2 cos.
    pub fn squared_distances(&self) -> ArrayView2<'_, f64> {
        self.squared.view()
    }

    /// The Euclidean distances: the roots of [`squared_distances`](Self::squared_distances).
    /// With [`Metric::Cosine`], the cosine distances 1 − cos.
    pub fn distances(&self) -> Array2<f64> {
        match self.metric {
            Metric::Euclidean => self.squared.mapv(f64::sqrt),
            Metric::Cosine => &self.squared / 2.0,
        }
    }

    /// The entries of every list, one list after another.
    pub(crate) fn into_entries(self) -> impl ExactSizeIterator<Item = Near> {
        let (indices, _) = self.indices.into_raw_vec_and_offset();
        let (squared, _) = self.squared.into_raw_vec_and_offset();
        squared.into_iter().zip(indices)
    }

    /// The indices and the squared distances, without a copy.
    pub fn into_parts(self) -> (Array2<usize>, Array2<f64>) {
        (self.indices, self.squared)
    }
}
