//! Rows of any kind, behind one type.

use std::fmt;

use ndarray::{Array2, ArrayView2, AsArray, Ix2};

use super::sparse::SparseRows;
use super::{Schema, Table};
use crate::base::{input, memory};
use crate::{Error, Float, Result};

/// Borrowed rows with their [`Schema`]. A call that takes `impl Into<Features>` takes any
/// two-dimensional [array](crate#arrays), a `&Table` or a `&SparseRows`.
#[derive(Clone)]
pub struct Features<'a, F: Float> {
    pub(crate) cells: Cells<'a, F>,
    pub(crate) schema: Schema,
}

#[derive(Debug, Clone)]
pub(crate) enum Cells<'a, F: Float> {
    /// In any layout.
    Dense(ArrayView2<'a, F>),
    Sparse(SparseRows<'a, F>),
}

impl<'a, F: Float> Features<'a, F> {
    /// The number of rows.
    pub fn nrows(&self) -> usize {
        match &self.cells {
            Cells::Dense(x) => x.nrows(),
            Cells::Sparse(x) => x.nrows(),
        }
    }

    /// What is known about the columns.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The cells of an array or a [table](Table::cells). `None` for sparse rows.
    pub fn dense(&self) -> Option<ArrayView2<'a, F>> {
        match self.cells {
            Cells::Dense(x) => Some(x),
            Cells::Sparse(_) => None,
        }
    }

    /// The rows, if they are sparse.
    pub fn sparse(&self) -> Option<&SparseRows<'a, F>> {
        match &self.cells {
            Cells::Dense(_) => None,
            Cells::Sparse(x) => Some(x),
        }
    }

    /// The cells that a row stores, on average and rounded up.
    pub(crate) fn width(&self) -> usize {
        match &self.cells {
            Cells::Dense(x) => x.ncols(),
            Cells::Sparse(x) => x.parts().2.len().div_ceil(x.nrows()),
        }
    }

    /// The same rows, for a shorter lifetime.
    pub(crate) fn shorten<'b>(self) -> Features<'b, F>
    where
        'a: 'b,
    {
        let cells = match self.cells {
            Cells::Dense(x) => Cells::Dense(x.reborrow()),
            Cells::Sparse(x) => Cells::Sparse(x),
        };
        let schema = self.schema;
        Features { cells, schema }
    }

    /// Checks that there is a row and a column, and a label for each row.
    pub(crate) fn check_shape(&self, labels: usize) -> Result<()> {
        input::non_empty("x", self.nrows())?;
        input::has_columns("x", self.schema.ncols())?;
        input::same_length(("y", labels), ("x", self.nrows()))
    }

    /// Checks that a step `declares` no categorical columns for sparse rows.
    pub(crate) fn check_categories(&self, declares: &[usize]) -> Result<()> {
        if self.sparse().is_none() || declares.is_empty() {
            return Ok(());
        }
        let expected = "none for sparse rows, which give each level a column of its own";
        Err(Error::parameter("categorical_columns", declares, expected))
    }

    /// A copy of `rows`, which is not empty and has no row past the end.
    pub(crate) fn gather(&self, rows: &[usize]) -> Result<OwnedFeatures<F>> {
        let schema = self.schema.clone();
        Ok(match &self.cells {
            Cells::Dense(x) => {
                OwnedFeatures::Dense(memory::gather_features("the rows", *x, rows)?, schema)
            }
            Cells::Sparse(x) => OwnedFeatures::Sparse(x.select(rows)?),
        })
    }
}

impl<'a, F: Float, A: AsArray<'a, F, Ix2>> From<A> for Features<'a, F> {
    fn from(array: A) -> Self {
        let x = array.into();
        Self {
            schema: Schema::unnamed(x.ncols()),
            cells: Cells::Dense(x),
        }
    }
}

impl<'a> From<&'a Table> for Features<'a, f64> {
    fn from(table: &'a Table) -> Self {
        Self {
            cells: Cells::Dense(table.cells()),
            schema: table.schema().clone(),
        }
    }
}

impl<'a, F: Float> From<&'a SparseRows<'_, F>> for Features<'a, F> {
    fn from(rows: &'a SparseRows<'_, F>) -> Self {
        Self {
            cells: Cells::Sparse(rows.view()),
            schema: Schema::unnamed(rows.ncols()),
        }
    }
}

/// Leaves out the rows.
impl<F: Float> fmt::Debug for Features<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Features")
            .field("shape", &(self.nrows(), self.schema.ncols()))
            .field("sparse", &self.sparse().is_some())
            .finish_non_exhaustive()
    }
}

/// Rows that the crate made or copied.
#[derive(Debug, Clone)]
pub(crate) enum OwnedFeatures<F: Float> {
    /// Row-major.
    Dense(Array2<F>, Schema),
    Sparse(SparseRows<'static, F>),
}

impl<F: Float> OwnedFeatures<F> {
    pub(crate) fn view(&self) -> Features<'_, F> {
        match self {
            Self::Dense(x, schema) => Features {
                cells: Cells::Dense(x.view()),
                schema: schema.clone(),
            },
            Self::Sparse(x) => x.into(),
        }
    }
}
