//! Each column's mean and standard deviation, over the rows that have a value in it.
//!
//! Offsets from a column's first value, as shares of the largest, neither cancel nor leave the
//! range of `f64` when they are squared.

use super::Rows;
use crate::base::parallel;
use crate::{Error, Result};

const OUT_OF_RANGE: Error = Error::OutOfRange {
    quantity: "the spread of a column",
    remedy: "rescale the columns",
};

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Spread {
    first: f64,
    extent: f64,
    count: f64,
    mean_share: f64,
    /// The sum of the shares' squared deviations.
    squares: f64,
}

impl Spread {
    pub(super) fn of_columns(x: Rows<'_>) -> Vec<Self> {
        let first = |column| {
            (0..x.nrows())
                .map(|row| x.value(row, column))
                .find(|v| !v.is_nan())
        };
        let start = |column| Self {
            first: first(column).unwrap_or(0.0),
            ..Self::default()
        };
        let mut spreads: Vec<Self> = (0..x.ncols()).map(start).collect();
        let widen = |[extent, count]: [f64; 2], [offset, more]: [f64; 2]| {
            [extent.max(offset), count + more]
        };
        let extents = fold(
            x,
            &spreads,
            |spread, value| [(value - spread.first).abs(), 1.0],
            widen,
        );
        for (spread, found) in spreads.iter_mut().zip(extents) {
            [spread.extent, spread.count] = found;
        }
        let sums = fold(x, &spreads, Self::share, |a, b| a + b);
        for (spread, sum) in spreads.iter_mut().zip(sums) {
            spread.mean_share = sum / spread.count;
        }
        let squares = fold(x, &spreads, Self::square, |a, b| a + b);
        for (spread, squares) in spreads.iter_mut().zip(squares) {
            spread.squares = squares;
        }
        spreads
    }

    /// The same bits for one column of a sparse matrix, given its stored rows and values.
    pub(super) fn of_sparse(stored: &[(u32, f64)], nrows: usize, ncols: usize) -> Self {
        let first = stored
            .first()
            .filter(|cell| cell.0 == 0)
            .map_or(0.0, |cell| cell.1);
        let zero = (stored.len() < nrows).then_some(0.0);
        let offsets = stored
            .iter()
            .map(|cell| cell.1)
            .chain(zero)
            .map(|value| (value - first).abs());
        let mut spread = Self {
            first,
            extent: offsets.fold(0.0, f64::max),
            count: nrows as f64,
            ..Self::default()
        };
        let size = rows_per_chunk(ncols);
        let total = |term: &dyn Fn(f64) -> f64| {
            let (mut cells, zero) = (stored.iter().peekable(), term(0.0));
            let (mut total, mut of_zeros) = (0.0, None);
            for start in (0..nrows).step_by(size) {
                let rows = start..nrows.min(start + size);
                let is_blank = rows.len() == size
                    && cells.peek().is_none_or(|cell| cell.0 as usize >= rows.end);
                let terms = rows.map(|row| {
                    cells
                        .next_if(|cell| cell.0 as usize == row)
                        .map_or(zero, |cell| term(cell.1))
                });
                let sum = || terms.fold(0.0, |sum, term| sum + term);
                total += if is_blank {
                    *of_zeros.get_or_insert_with(sum)
                } else {
                    sum()
                };
            }
            total
        };
        spread.mean_share = total(&|value| spread.share(value)) / spread.count;
        spread.squares = total(&|value| spread.square(value));
        spread
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.first) / self.extent
    }

    fn square(&self, value: f64) -> f64 {
        let deviation = self.share(value) - self.mean_share;
        deviation * deviation
    }

    pub(super) fn count(&self) -> usize {
        self.count as usize
    }

    /// The mean and the standard deviation, with divisor n. Both are 0 for a column of gaps.
    pub(super) fn moments(&self) -> Result<(f64, f64)> {
        if self.extent == 0.0 {
            return Ok((self.first, 0.0));
        }
        let mean = self.first + self.mean_share * self.extent;
        let deviation = (self.squares / self.count).sqrt() * self.extent;
        if mean.is_finite() && deviation.is_finite() {
            Ok((mean, deviation))
        } else {
            Err(OUT_OF_RANGE)
        }
    }

    /// The reciprocal of the standard deviation, or 0 for a constant column.
    pub(super) fn standardizing(&self) -> Result<f64> {
        match (self.count / self.squares).sqrt() / self.extent {
            _ if self.extent == 0.0 => Ok(0.0),
            scale if scale.is_finite() && scale > 0.0 => Ok(scale),
            _ => Err(OUT_OF_RANGE),
        }
    }
}

fn rows_per_chunk(columns: usize) -> usize {
    parallel::rows_per_chunk(columns).max(64)
}

/// For each column, `term` of every value that is present, combined from 0.
fn fold<T: Copy + Default + Send>(
    x: Rows<'_>,
    spreads: &[Spread],
    term: impl Fn(&Spread, f64) -> T + Sync,
    combine: impl Fn(T, T) -> T + Sync,
) -> Vec<T> {
    let parts = parallel::map_ranges(x.nrows(), rows_per_chunk(x.ncols()), |rows| {
        let (mut totals, mut values) = (vec![T::default(); x.ncols()], vec![0.0; x.ncols()]);
        for row in rows {
            x.read(row, &mut values);
            for ((total, spread), &value) in totals.iter_mut().zip(spreads).zip(&values) {
                if !value.is_nan() {
                    *total = combine(*total, term(spread, value));
                }
            }
        }
        totals
    });
    (0..x.ncols())
        .map(|column| {
            parts
                .iter()
                .map(|part| part[column])
                .fold(T::default(), &combine)
        })
        .collect()
}
