//! A caller's rows, whatever their float type, so that what reads them is compiled once.

use std::borrow::Cow;

use crate::base::float;
use crate::base::input::Matrix;
use crate::{Float, Result};

/// Borrowed rows, at least one, with at least one column.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    cells: &'a dyn Cells,
    nrows: usize,
    ncols: usize,
}

/// The little that is compiled for each float type.
trait Cells: Sync {
    fn read(&self, row: usize, out: &mut [f64]);
    fn value(&self, row: usize, column: usize) -> f64;
    fn widened(&self) -> Result<Cow<'_, [f64]>>;
    fn deciding(&self, row: usize, other: usize, scales: &[f64]) -> f64;
}

impl<F: Float> Cells for Matrix<'_, F> {
    fn read(&self, row: usize, out: &mut [f64]) {
        for (out, value) in out.iter_mut().zip(&self.values()[row * self.ncols()..]) {
            *out = value.to_f64();
        }
    }

    fn value(&self, row: usize, column: usize) -> f64 {
        self.row(row)[column].to_f64()
    }

    fn widened(&self) -> Result<Cow<'_, [f64]>> {
        float::widen(self.values().into())
    }

    fn deciding(&self, row: usize, other: usize, scales: &[f64]) -> f64 {
        super::points::deciding(self.row(row), self.row(other), scales)
    }
}

impl<'a> Rows<'a> {
    pub(crate) fn dense<F: Float>(x: &'a Matrix<'_, F>) -> Self {
        Self {
            cells: x,
            nrows: x.nrows(),
            ncols: x.ncols(),
        }
    }

    pub(crate) fn nrows(&self) -> usize {
        self.nrows
    }

    pub(crate) fn ncols(&self) -> usize {
        self.ncols
    }

    pub(crate) fn value(&self, row: usize, column: usize) -> f64 {
        self.cells.value(row, column)
    }

    /// Fills `out` with whole rows, from `row` on.
    pub(crate) fn read(&self, row: usize, out: &mut [f64]) {
        self.cells.read(row, out);
    }

    /// All rows in `f64`, without a copy if they are that already.
    pub(super) fn widened(&self) -> Result<Matrix<'a, f64>> {
        Ok(Matrix::from_values(self.cells.widened()?, self.ncols))
    }

    pub(super) fn deciding(&self, row: usize, other: usize, scales: &[f64]) -> f64 {
        self.cells.deciding(row, other, scales)
    }

    /// The standard deviation of a column over some rows, with divisor n. It neither overflows nor
    /// cancels, as it works on offsets from the middle of the range, as shares of the largest.
    pub(crate) fn deviation(&self, rows: &[usize], column: usize) -> f64 {
        let values: Vec<f64> = rows.iter().map(|&row| self.value(row, column)).collect();
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = float::max(&values);
        if low == high {
            return 0.0;
        }
        let middle = low.midpoint(high);
        let unit = (high - middle).max(middle - low);
        let scaled = || values.iter().map(|value| (value - middle) / unit);
        let mean = scaled().sum::<f64>() / values.len() as f64;
        let squares: f64 = scaled().map(|value| (value - mean) * (value - mean)).sum();
        unit * (squares / values.len() as f64).sqrt()
    }
}
