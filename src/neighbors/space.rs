//! Rows together with the metric that compares them.

use super::{Distances, Neighbors, Rows, Search, Ties};
use crate::base::input::Matrix;
use crate::base::progress::Callback;
use crate::{Float, Result};

pub(crate) struct Space<'a, F: Float>(Distances<'a>, std::marker::PhantomData<F>);

impl<'a, F: Float> Space<'a, F> {
    pub(crate) fn new(search: &Search, x: &'a Matrix<'a, F>) -> Result<Self> {
        Ok(Self(
            Distances::new(search, Rows::dense(x))?,
            std::marker::PhantomData,
        ))
    }

    pub(crate) fn with_rows<'b, G: Float>(&self, x: &'b Matrix<'b, G>) -> Space<'b, G> {
        Space(self.0.with_rows(Rows::dense(x)), std::marker::PhantomData)
    }

    pub(crate) fn scales(&self) -> &[f64] {
        &self.0.scales
    }

    pub(crate) fn squared_distance(&self, row: usize, other: usize) -> Result<f64> {
        self.0.squared(row, other)
    }

    pub(crate) fn nearest(
        &self,
        queries: &[usize],
        candidates: &[usize],
        k: usize,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        self.0.nearest(queries, candidates, k, Ties::ByRow, report)
    }
}
