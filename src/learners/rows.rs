//! Rows of any float type and layout, so that what reads them is compiled once.

use ndarray::{ArrayView2, Ix1, Ix2, aview1};

use crate::base::float::{FloatView, Precision};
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

/// The borrowed arrays of [`SparseRows`].
struct SparseView<'a, F> {
    ncols: usize,
    starts: &'a [usize],
    columns: &'a [usize],
    values: &'a [F],
}

impl<F> SparseView<'_, F> {
    fn row(&self, row: usize) -> (&[usize], &[F]) {
        let stored = self.starts[row]..self.starts[row + 1];
        (&self.columns[stored.clone()], &self.values[stored])
    }
}

impl<F: Float> AnyRows for SparseView<'_, F> {
    fn nrows(&self) -> usize {
        self.starts.len() - 1
    }

    fn ncols(&self) -> usize {
        self.ncols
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

/// Dense or sparse rows, without their float type.
pub(crate) fn erased<'x, F: Float>(x: &'x Features<'_, F>) -> Box<dyn AnyRows + 'x> {
    match &x.cells {
        Cells::Dense(x) => dense(F::erase(x.view())),
        Cells::Sparse(x) => sparse(x),
    }
}

/// Not generic, so that the methods of the trait object are compiled here and not in a dependent.
pub(super) fn dense(x: FloatView<'_, Ix2>) -> Box<dyn AnyRows + '_> {
    match x {
        FloatView::Single(x) => Box::new(x),
        FloatView::Double(x) => Box::new(x),
    }
}

pub(super) fn sparse<'x, F: Float>(x: &'x SparseRows<'_, F>) -> Box<dyn AnyRows + 'x> {
    let (starts, columns, values) = x.parts();
    of_sparse_parts(x.ncols(), starts, columns, F::erase(aview1(values)))
}

fn of_sparse_parts<'x>(
    ncols: usize,
    starts: &'x [usize],
    columns: &'x [usize],
    values: FloatView<'x, Ix1>,
) -> Box<dyn AnyRows + 'x> {
    const SLICE: &str = "the view is of a slice";
    match values {
        FloatView::Single(values) => Box::new(SparseView {
            ncols,
            starts,
            columns,
            values: values.to_slice().expect(SLICE),
        }),
        FloatView::Double(values) => Box::new(SparseView {
            ncols,
            starts,
            columns,
            values: values.to_slice().expect(SLICE),
        }),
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
