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
            let zero = term(0.0);
            let blank = add_repeatedly(0.0, zero, size);
            let (mut total, mut row) = (0.0, 0);
            for chunk in stored.chunk_by(|a, b| a.0 as usize / size == b.0 as usize / size) {
                let start = chunk[0].0 as usize / size * size;
                total = add_repeatedly(total, blank, (start - row) / size);
                let mut sum = 0.0;
                row = start;
                for &(at, value) in chunk {
                    sum = add_repeatedly(sum, zero, at as usize - row) + term(value);
                    row = at as usize + 1;
                }
                let end = nrows.min(start + size);
                total += add_repeatedly(sum, zero, end - row);
                row = end;
            }
            let left = nrows - row;
            add_repeatedly(total, blank, left / size) + add_repeatedly(0.0, zero, left % size)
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

/// The bits of adding `term` to `sum` so many `times`, in far fewer steps.
///
/// Between two powers of two, floats are evenly spaced. So once one addition there has settled how
/// ties round, every further one moves the sum by the same number of floats.
fn add_repeatedly(mut sum: f64, term: f64, mut times: usize) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    while times > 16 {
        let (first, second) = (sum.to_bits(), (sum + term).to_bits());
        sum = sum + term + term;
        times -= 2;
        let third = sum.to_bits();
        if first ^ third <= FRACTION {
            let stride = third.wrapping_sub(second);
            let room = FRACTION & if third > second { !third } else { third };
            let steps = room.saturating_sub(1).checked_div(third.abs_diff(second));
            let steps = steps.unwrap_or(u64::MAX).min(times as u64);
            sum = f64::from_bits(third.wrapping_add(steps.wrapping_mul(stride)));
            times -= steps as usize;
        }
    }
    (0..times).fold(sum, |sum, _| sum + term)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_addition_has_the_bits_of_a_loop() {
        // Halves of a step tie, and sums cross zero and powers of two in both directions.
        let step = f64::EPSILON;
        let sums = [
            0.0,
            1.0,
            1.0 + 301.0 * step,
            2.0 - 300.0 * step,
            77.7,
            1e-320,
        ];
        let steps = [0.3, 0.5, 0.75, 1.25, 1.5, 2.5].map(|steps| steps * step);
        let terms = steps.into_iter().chain([0.0, 0.1, 1.0 / 3.0, 3e-323]);
        for (sum, term) in terms.flat_map(|term| sums.map(|sum| (sum, term))) {
            for (sum, term) in [(sum, term), (sum, -term), (-sum, term)] {
                let mut looped = sum;
                for times in 0..1000 {
                    let jumped = add_repeatedly(sum, term, times);
                    assert_eq!(jumped.to_bits(), looped.to_bits(), "{sum} {term} {times}");
                    looped += term;
                }
            }
        }
    }

    #[test]
    fn the_zeros_of_a_sparse_column_cost_no_time() {
        let rows = 1 << 30;
        for row in 1..100 {
            let spread = Spread::of_sparse(&[(row << 23, 3.0)], rows, rows);
            let (mean, deviation) = spread.moments().unwrap();
            assert_eq!(mean, 3.0 / rows as f64);
            assert!((deviation * 32768.0 - 3.0).abs() < 1e-8);
        }
    }
}
