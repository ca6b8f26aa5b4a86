//! Rows of any float type and layout, so that what reads them is compiled once.

use ndarray::ArrayView2;

use crate::base::float::Precision;
use crate::data::sparse::SparseRows;
use crate::data::{Cells, Features};
use crate::{Error, Float, Result};

/// Cells are read as `f64`, with −0 as 0 so that the two are one level.
pub(crate) trait AnyRows: Sync {
    fn nrows(&self) -> usize;

    fn ncols(&self) -> usize;

    /// Copies one column's cells in `rows`.
    fn copy(&self, column: usize, rows: &[usize], cells: &mut [f64]);

    /// Visits a row's cells that are not 0, with their columns ascending.
    fn each_stored(&self, row: usize, visit: &mut dyn FnMut(usize, f64));

    /// Appends words that are the same for rows with equal cells, and for no others.
    fn write_key(&self, row: usize, words: &mut Vec<u64>);

    fn is_sparse(&self) -> bool;

    fn precision(&self) -> Precision;
}

fn key(cell: f64) -> u64 {
    if cell.is_nan() {
        u64::MAX
    } else {
        (cell + 0.0).to_bits()
    }
}

fn precision<F: Float>() -> Precision {
    F::as_f64_slice(&[]).map_or(Precision::Single, |_| Precision::Double)
}

impl<F: Float> AnyRows for ArrayView2<'_, F> {
    fn nrows(&self) -> usize {
        self.dim().0
    }

    fn ncols(&self) -> usize {
        self.dim().1
    }

    fn copy(&self, column: usize, rows: &[usize], cells: &mut [f64]) {
        let column = self.column(column);
        for (cell, &row) in cells.iter_mut().zip(rows) {
            *cell = column[row].to_f64() + 0.0;
        }
    }

    fn each_stored(&self, row: usize, visit: &mut dyn FnMut(usize, f64)) {
        let cells = self.row(row).into_iter().map(|cell| cell.to_f64());
        (cells.enumerate().filter(|&(_, cell)| cell != 0.0)).for_each(|(at, cell)| visit(at, cell));
    }

    fn write_key(&self, row: usize, words: &mut Vec<u64>) {
        words.extend(self.row(row).iter().map(|cell| key(cell.to_f64())));
    }

    fn is_sparse(&self) -> bool {
        false
    }

    fn precision(&self) -> Precision {
        precision::<F>()
    }
}

impl<F: Float> AnyRows for SparseRows<'_, F> {
    fn nrows(&self) -> usize {
        self.nrows()
    }

    fn ncols(&self) -> usize {
        self.ncols()
    }

    fn copy(&self, column: usize, rows: &[usize], cells: &mut [f64]) {
        for (cell, &row) in cells.iter_mut().zip(rows) {
            let (columns, values) = self.row(row);
            *cell = (columns.binary_search(&column)).map_or(0.0, |at| values[at].to_f64() + 0.0);
        }
    }

    fn each_stored(&self, row: usize, visit: &mut dyn FnMut(usize, f64)) {
        let (columns, values) = self.row(row);
        let cells = columns.iter().zip(values.iter().map(|cell| cell.to_f64()));
        (cells.filter(|&(_, cell)| cell != 0.0)).for_each(|(&at, cell)| visit(at, cell));
    }

    fn write_key(&self, row: usize, words: &mut Vec<u64>) {
        self.each_stored(row, &mut |column, cell| {
            words.extend([column as u64, key(cell)])
        });
    }

    fn is_sparse(&self) -> bool {
        true
    }

    fn precision(&self) -> Precision {
        precision::<F>()
    }
}

pub(crate) fn erased<'x, F: Float>(x: &'x Features<'_, F>) -> &'x dyn AnyRows {
    match &x.cells {
        Cells::Dense(x) => x,
        Cells::Sparse(x) => x,
    }
}

/// Checks that rows to be served have the `trained` number of columns.
pub(super) fn check_columns(found: usize, trained: usize) -> Result<()> {
    if found == trained {
        return Ok(());
    }
    Err(Error::ColumnMismatch {
        argument: "x",
        found,
        expected: trained,
        unit: "column that the model was trained on",
    })
}
