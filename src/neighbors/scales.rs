//! The factors that put columns in units of their standard deviation.

use crate::base::input::Matrix;
use crate::base::parallel;
use crate::{Error, Float, Result};

/// The reciprocal of each column's standard deviation, or 0 for a constant column.
pub(super) fn standardizing<F: Float>(x: &Matrix<'_, F>) -> Result<Vec<f64>> {
    // Offsets from the first row, as shares of the largest, neither cancel nor leave the range of
    // `f64` when they are squared.
    let n = x.nrows() as f64;
    let extents = fold_offsets(x, |_, offset| offset.abs(), f64::max);
    let share = |column: usize, offset: f64| offset / extents[column];
    let sums = fold_offsets(x, share, |a, b| a + b);
    let deviation = |column: usize, offset: f64| share(column, offset) - sums[column] / n;
    let square = |column, offset| deviation(column, offset) * deviation(column, offset);
    let squares = fold_offsets(x, square, |a, b| a + b);
    let scale = |(&extent, squares): (&f64, f64)| match (n / squares).sqrt() / extent {
        _ if extent == 0.0 => Ok(0.0),
        scale if scale.is_finite() && scale > 0.0 => Ok(scale),
        _ => Err(Error::OutOfRange {
            quantity: "the spread of a column",
            remedy: "rescale the columns",
        }),
    };
    extents.iter().zip(squares).map(scale).collect()
}

/// For each column, `term` of every row's offset from the first row, combined from 0.
fn fold_offsets<F: Float>(
    x: &Matrix<'_, F>,
    term: impl Fn(usize, f64) -> f64 + Sync,
    combine: impl Fn(f64, f64) -> f64 + Sync,
) -> Vec<f64> {
    let size = parallel::rows_per_chunk(x.ncols()).max(64);
    let parts = parallel::map_ranges(x.nrows(), size, |rows| {
        let mut totals = vec![0.0; x.ncols()];
        for row in rows {
            let cells = x.row(row).iter().zip(x.row(0)).enumerate();
            for (total, (column, (value, first))) in totals.iter_mut().zip(cells) {
                *total = combine(*total, term(column, value.to_f64() - first.to_f64()));
            }
        }
        totals
    });
    (0..x.ncols())
        .map(|column| parts.iter().map(|part| part[column]).fold(0.0, &combine))
        .collect()
}
