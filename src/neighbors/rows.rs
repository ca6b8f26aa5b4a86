//! A caller's rows, whatever their float type, so that what reads them is compiled once.

use std::borrow::Cow;
use std::ops::Range;

use super::SparseRows;
use super::column_stats::ColumnStats;
use crate::base::float;
use crate::base::input::Matrix;
use crate::{Float, Result};

/// Borrowed rows, at least one, with at least one column.
#[derive(Clone, Copy)]
pub(crate) struct InputRows<'a> {
    source: &'a dyn RowSource,
    nrows: usize,
    ncols: usize,
}

/// The few operations that are compiled for each float type.
trait RowSource: Sync {
    fn read(&self, row: usize, out: &mut [f64]);
    fn value(&self, row: usize, column: usize) -> f64;
    fn column(&self, column: usize) -> Vec<f64>;
    fn are_finite(&self, rows: Range<usize>) -> bool;
    fn stored(&self) -> Result<Cow<'_, [f64]>>;
    fn exact_squared(&self, row: usize, other: usize, scales: &[f64]) -> f64 {
        let row_of = |row| {
            (0..scales.len())
                .map(|column| self.value(row, column))
                .collect::<Vec<f64>>()
        };
        super::points::exact_squared(&row_of(row), &row_of(other), scales)
    }
    fn sparse_layout(&self) -> Option<(&[usize], &[usize])> {
        None
    }
}

/// A fold with no early exit vectorises.
fn are_finite<F: Float>(values: &[F]) -> bool {
    values
        .iter()
        .fold(true, |all, value| all & value.to_f64().is_finite())
}

impl<F: Float> RowSource for Matrix<'_, F> {
    fn read(&self, row: usize, out: &mut [f64]) {
        for (out, value) in out.iter_mut().zip(&self.values()[row * self.ncols()..]) {
            *out = value.to_f64();
        }
    }

    fn value(&self, row: usize, column: usize) -> f64 {
        self.row(row)[column].to_f64()
    }

    fn column(&self, column: usize) -> Vec<f64> {
        self.rows().map(|row| row[column].to_f64()).collect()
    }

    fn are_finite(&self, rows: Range<usize>) -> bool {
        are_finite(&self.values()[rows.start * self.ncols()..rows.end * self.ncols()])
    }

    fn stored(&self) -> Result<Cow<'_, [f64]>> {
        float::widen(self.values().into())
    }

    fn exact_squared(&self, row: usize, other: usize, scales: &[f64]) -> f64 {
        super::points::exact_squared(self.row(row), self.row(other), scales)
    }
}

impl<F: Float> RowSource for SparseRows<'_, F> {
    fn read(&self, row: usize, out: &mut [f64]) {
        out.fill(0.0);
        for (row, out) in (row..).zip(out.chunks_mut(self.ncols())) {
            let (columns, values) = self.row(row);
            for (&column, value) in columns.iter().zip(values) {
                out[column] = value.to_f64();
            }
        }
    }

    fn value(&self, row: usize, column: usize) -> f64 {
        let (columns, values) = self.row(row);
        columns
            .binary_search(&column)
            .map_or(0.0, |at| values[at].to_f64())
    }

    fn column(&self, column: usize) -> Vec<f64> {
        let rows = 0..self.nrows();
        rows.map(|row| self.value(row, column)).collect()
    }

    fn are_finite(&self, rows: Range<usize>) -> bool {
        let (starts, _, values) = self.parts();
        are_finite(&values[starts[rows.start]..starts[rows.end]])
    }

    fn stored(&self) -> Result<Cow<'_, [f64]>> {
        float::widen(self.parts().2.into())
    }

    fn sparse_layout(&self) -> Option<(&[usize], &[usize])> {
        Some((self.parts().0, self.parts().1))
    }
}

impl<'a> InputRows<'a> {
    pub(crate) fn dense<F: Float>(x: &'a Matrix<'_, F>) -> Self {
        Self {
            source: x,
            nrows: x.nrows(),
            ncols: x.ncols(),
        }
    }

    pub(crate) fn sparse<F: Float>(x: &'a SparseRows<'_, F>) -> Self {
        Self {
            source: x,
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
        self.source.value(row, column)
    }

    /// Fills `out` with whole rows, from `row` on.
    pub(crate) fn read(&self, row: usize, out: &mut [f64]) {
        self.source.read(row, out);
    }

    pub(super) fn are_finite(&self, rows: Range<usize>) -> bool {
        self.source.are_finite(rows)
    }

    /// The row starts and the columns, if the rows are sparse.
    pub(crate) fn sparse_layout(&self) -> Option<(&'a [usize], &'a [usize])> {
        self.source.sparse_layout()
    }

    /// The stored values in `f64`, without a copy if they are that already.
    pub(crate) fn stored(&self) -> Result<Cow<'a, [f64]>> {
        self.source.stored()
    }

    pub(super) fn exact_squared(&self, row: usize, other: usize, scales: &[f64]) -> f64 {
        self.source.exact_squared(row, other, scales)
    }

    /// The values that a column has, without the missing ones.
    pub(super) fn column(&self, column: usize) -> Vec<f64> {
        let mut values = self.source.column(column);
        values.retain(|value| !value.is_nan());
        values
    }

    /// A column's statistics over all rows.
    pub(crate) fn stats(&self, column: usize) -> ColumnStats {
        ColumnStats::new(self.column(column), 0)
    }

    /// A column's statistics over some rows, skipping missing values.
    pub(crate) fn stats_among(&self, rows: &[usize], column: usize) -> ColumnStats {
        let values = rows.iter().map(|&row| self.value(row, column));
        ColumnStats::new(values.filter(|value| !value.is_nan()).collect(), 0)
    }
}
