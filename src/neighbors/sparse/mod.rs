//! Sparse rows, and the search among them.
//!
//! A column in which two rows are both 0 adds exactly 0 to the exact sum. So merging their
//! stored values gives the very bits that dense rows would.

mod index;

pub use crate::data::sparse::SparseRows;
pub(super) use index::search;

use super::column_stats::{ColumnStats, Inliers};
use super::encoding::normalize;
use super::points::{self, Points};
use super::{Metric, Search};
use crate::base::{memory, parallel};
use crate::{Error, Result};

const WHAT: &str = "the sparse rows to search";

/// A non-zero value with its column, or in a transposed matrix its row.
type Nonzero = (u32, f64);

/// Compressed sparse rows or columns.
#[derive(Debug)]
struct Compressed {
    starts: Vec<usize>,
    cells: Vec<Nonzero>,
}

impl Compressed {
    #[inline]
    fn get(&self, run: usize) -> &[Nonzero] {
        &self.cells[self.starts[run]..self.starts[run + 1]]
    }

    /// For each of `columns` columns, its values in `rows`, each under its position there.
    fn transposed(
        &self,
        rows: impl Iterator<Item = usize> + Clone,
        columns: usize,
    ) -> Result<Self> {
        let mut starts = memory::filled(WHAT, columns + 2, 0)?;
        for &(column, _) in rows.clone().flat_map(|row| self.get(row)) {
            starts[column as usize + 2] += 1;
        }
        for column in 2..starts.len() {
            starts[column] += starts[column - 1];
        }
        let mut cells = memory::filled(WHAT, starts[columns + 1], (0, 0.0))?;
        for (position, row) in (0..).zip(rows) {
            for &(column, value) in self.get(row) {
                let next = &mut starts[column as usize + 1];
                cells[*next] = (position, value);
                *next += 1;
            }
        }
        Ok(Self { starts, cells })
    }

    fn statistics(&self, rows: usize, columns: usize) -> Result<Vec<ColumnStats>> {
        let by_column = self.transposed(0..rows, columns)?;
        let stats = |column| {
            let stored = by_column.get(column);
            let values = stored.iter().map(|cell| cell.1).collect();
            ColumnStats::new(values, rows - stored.len())
        };
        let parts = parallel::map_ranges(columns, 256, |part| Vec::from_iter(part.map(stats)));
        Ok(parts.concat())
    }

    /// Clamps each value to its column's bounds, and lists the columns that have outliers. `names`
    /// has the caller's column of each value.
    fn bound_outliers(&mut self, statistics: &[ColumnStats], names: &[usize]) -> Vec<Inliers> {
        let mut inliers = vec![None; statistics.len()];
        for ((column, value), &name) in self.cells.iter_mut().zip(names) {
            let stats = &statistics[*column as usize];
            inliers[*column as usize] = stats.inliers(name);
            if let Some((low, high)) = stats.bounds() {
                *value = value.clamp(low, high);
            }
        }
        inliers.into_iter().flatten().collect()
    }
}

/// Points stored as their non-zero values, with the factor of each column.
#[derive(Debug)]
pub(super) struct SparsePoints {
    rows: Compressed,
    scales: Vec<f64>,
    pub(super) is_cosine: bool,
    /// Whether every row has length 1, or is all zeros.
    pub(super) are_unit: bool,
    /// Under the caller's column numbers.
    pub(super) inliers: Vec<Inliers>,
}

impl SparsePoints {
    /// The points of a caller's rows, as `encoding` makes them of dense ones.
    pub(super) fn fit(
        search: &Search,
        ncols: usize,
        (starts, columns, values): (&[usize], &[usize], &[f64]),
    ) -> Result<Self> {
        let nrows = starts.len() - 1;
        let (used, numbers) = renumber(columns, ncols)?;
        if used.max(nrows) >= i32::MAX as usize {
            return Err(Error::TooLarge {
                what: WHAT,
                elements: used.max(nrows),
            });
        }
        let cells = memory::collect(WHAT, numbers.into_iter().zip(values.iter().copied()))?;
        let mut given = Compressed {
            starts: starts.to_vec(),
            cells,
        };
        let (mut scales, mut inliers) = (vec![1.0; used], Vec::new());
        if search.standardizes() {
            let statistics = given.statistics(nrows, used)?;
            scales = (statistics.iter().map(ColumnStats::standardizing)).collect::<Result<_>>()?;
            if search.metric == Metric::Euclidean {
                inliers = given.bound_outliers(&statistics, columns);
            }
        }

        let mut rows = Compressed {
            starts: vec![0],
            cells: memory::with_capacity(WHAT, values.len() + nrows)?,
        };
        let mut unit = Vec::new();
        for (row, ends) in starts.windows(2).enumerate() {
            let cells = given.get(row).iter().copied();
            if search.metric == Metric::Euclidean {
                rows.cells.extend(cells.filter(|cell| cell.1 != 0.0));
            } else {
                unit.clear();
                unit.extend(
                    cells
                        .clone()
                        .map(|(column, value)| value * scales[column as usize]),
                );
                if !normalize(&mut unit, Some(&columns[ends[0]..ends[1]])) {
                    rows.cells.push((used as u32, 1.0));
                }
                let cells = cells.zip(&unit).map(|(cell, &value)| (cell.0, value));
                rows.cells.extend(cells.filter(|cell| cell.1 != 0.0));
            }
            rows.starts.push(rows.cells.len());
        }
        if search.metric == Metric::Cosine {
            scales = vec![1.0; used + 1];
        }
        let mut points = Self {
            rows,
            scales,
            is_cosine: search.metric == Metric::Cosine,
            are_unit: false,
            inliers,
        };
        let is_unit = |row| points::is_unit_or_zero(points.squared_length(row));
        points.are_unit = points.is_cosine || (0..nrows).all(is_unit);
        Ok(points)
    }

    /// The same points as dense ones that have no categories.
    pub(super) fn from_dense(points: Points<'_>) -> Result<Self> {
        let size = parallel::rows_per_chunk(points.columns());
        let parts = parallel::map_ranges(points.x.nrows(), size, |rows| {
            let (mut lens, mut cells) = (Vec::new(), Vec::new());
            for row in rows {
                let before = cells.len();
                let values = (0..).zip(points.x.row(row).iter().copied());
                cells.extend(values.filter(|cell: &Nonzero| cell.1 != 0.0));
                lens.push(cells.len() - before);
            }
            (lens, cells)
        });
        let len = parts.iter().map(|part| part.1.len()).sum();
        let mut rows = Compressed {
            starts: vec![0],
            cells: memory::with_capacity(WHAT, len)?,
        };
        for (lens, cells) in parts {
            lens.iter()
                .for_each(|len| rows.starts.push(rows.starts[rows.starts.len() - 1] + len));
            rows.cells.extend(cells);
        }
        Ok(Self {
            rows,
            scales: points.scales.to_vec(),
            is_cosine: false,
            are_unit: points.are_unit,
            inliers: Vec::new(),
        })
    }

    /// The values of a row in the columns whose factor is not 0.
    pub(super) fn counted(&self, row: usize) -> impl Iterator<Item = &Nonzero> {
        (self.row(row).iter()).filter(|cell| self.scales[cell.0 as usize] > 0.0)
    }

    pub(super) fn row(&self, row: usize) -> &[Nonzero] {
        self.rows.get(row)
    }

    /// A row's values times their columns' factors.
    fn scaled(&self, row: usize) -> impl Iterator<Item = f64> {
        let cells = self.row(row).iter();
        cells.map(|&(column, value)| value * self.scales[column as usize])
    }

    fn squared_length(&self, row: usize) -> f64 {
        self.scaled(row).fold(0.0, |sum, value| sum + value * value)
    }

    /// The exact squared distance.
    #[inline]
    pub(super) fn between(&self, row: usize, other: usize) -> f64 {
        let (a, b) = (self.row(row), self.row(other));
        let (mut i, mut j, mut sum) = (0, 0, 0.0);
        let mut add = |column: u32, difference: f64| {
            let scaled = difference * self.scales[column as usize];
            sum += scaled * scaled;
        };
        while let (Some(&(left, x)), Some(&(right, y))) = (a.get(i), b.get(j)) {
            // Which row is behind cannot be predicted, so a mask takes the place of a branch.
            let or_zero = |taken: bool, value: f64| {
                f64::from_bits(value.to_bits() & u64::from(taken).wrapping_neg())
            };
            add(
                left.min(right),
                or_zero(left <= right, x) - or_zero(right <= left, y),
            );
            i += usize::from(left <= right);
            j += usize::from(right <= left);
        }
        a[i..]
            .iter()
            .chain(&b[j..])
            .for_each(|&(column, value)| add(column, value));
        if self.are_unit {
            points::snap_right_angle(sum)
        } else {
            sum
        }
    }
}

/// How many columns are in use, and each stored value's position among them. Hashed features can
/// leave far more columns than values.
fn renumber(columns: &[usize], ncols: usize) -> Result<(usize, Vec<u32>)> {
    let mut used = Vec::new();
    if ncols <= columns.len() {
        used.extend(0..ncols);
    } else {
        used = memory::collect(WHAT, columns.iter().copied())?;
        used.sort_unstable();
        used.dedup();
    }
    let number = |&column: &usize| match used.len() == ncols {
        true => column as u32,
        false => used.partition_point(|&other| other < column) as u32,
    };
    let numbers = memory::collect(WHAT, columns.iter().map(number))?;
    Ok((used.len(), numbers))
}
