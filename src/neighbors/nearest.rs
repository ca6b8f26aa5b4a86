//! The search that a caller runs: every row against all others.

use std::ops::ControlFlow;

use super::{Distances, InputRows, Neighbors, Progress, Search, TieOrder};
use crate::base::input::Matrix;
use crate::base::progress::Callback;
use crate::data::{Cells, Features, Schema};
use crate::{Float, Result};

impl Search {
    /// Each row's `k` nearest other rows, in an array, a [`Table`](crate::data::Table) or
    /// [`SparseRows`](super::SparseRows). A duplicate row counts as another row, at distance 0.
    ///
    /// A table's categories and missing values need no options, and its numbers are
    /// [standardised](Self::standardize).
    ///
    /// Sparse rows give what the same rows do in an array, bit for bit, and the backend has no
    /// effect. The work grows with the pairs of rows that share a column. Rows that share none
    /// are not compared one by one, unless very many have equal lengths other than 1 and values that
    /// are not counts: only rounding then orders them.
    ///
    /// # Errors
    ///
    /// If `x` has a value that the options do not allow, `k` is 0 or not below the number of rows,
    /// categories or missing values are declared for sparse rows, or the result is too large to
    /// allocate.
    /// [`DistanceOutOfRange`](crate::Error::DistanceOutOfRange) if the squared distance to one of
    /// the neighbours overflows, or if the rows differ by so little that every distance underflows.
    pub fn nearest<'a, F: Float>(
        &self,
        x: impl Into<Features<'a, F>>,
        k: usize,
    ) -> Result<Neighbors> {
        self.nearest_in(&x.into(), k, &|_| ControlFlow::Continue(()))
    }

    /// As [`nearest`](Self::nearest), reporting to a callback that can cancel.
    ///
    /// It is called often, from any thread of the search but from one at a time. The others work
    /// on meanwhile, and it may start parallel work of its own.
    ///
    /// # Errors
    ///
    /// As for [`nearest`](Self::nearest), and [`Cancelled`](crate::Error::Cancelled) once the
    /// callback returns `Break`.
    pub fn nearest_with<'a, F: Float>(
        &self,
        x: impl Into<Features<'a, F>>,
        k: usize,
        progress: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Neighbors> {
        self.nearest_in(&x.into(), k, &progress)
    }

    fn nearest_in<F: Float>(
        &self,
        x: &Features<'_, F>,
        k: usize,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        let among = |rows: InputRows<'_>| self.nearest_of_all(rows, x.schema(), k, report);
        match &x.cells {
            Cells::Dense(cells) => among(InputRows::dense(&Matrix::new("x", cells.view())?)),
            Cells::Sparse(rows) => among(InputRows::sparse(rows)),
        }
    }

    fn nearest_of_all(
        &self,
        x: InputRows<'_>,
        schema: &Schema,
        k: usize,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        let search = self.clone().resolved(x, schema, false);
        search.check(x)?;
        let rows: Vec<usize> = (0..x.nrows()).collect();
        let found =
            Distances::new(&search, x)?.nearest(&rows, &rows, k, TieOrder::ByRow, report)?;
        Ok(Neighbors {
            metric: self.metric,
            ..found
        })
    }
}
