//! The factors that put columns in units of their standard deviation.

use super::Rows;
use crate::base::parallel;
use crate::{Error, Result};

/// The reciprocal of each column's standard deviation, or 0 for a constant column.
pub(super) fn standardizing(x: Rows<'_>) -> Result<Vec<f64>> {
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
fn fold_offsets(
    x: Rows<'_>,
    term: impl Fn(usize, f64) -> f64 + Sync,
    combine: impl Fn(f64, f64) -> f64 + Sync,
) -> Vec<f64> {
    let size = parallel::rows_per_chunk(x.ncols()).max(64);
    let parts = parallel::map_ranges(x.nrows(), size, |rows| {
        let mut totals = vec![0.0; x.ncols()];
        let (mut first, mut values) = (totals.clone(), totals.clone());
        x.read(0, &mut first);
        for row in rows {
            x.read(row, &mut values);
            let cells = values.iter().zip(&first).enumerate();
            for (total, (column, (value, first))) in totals.iter_mut().zip(cells) {
                *total = combine(*total, term(column, value - first));
            }
        }
        totals
    });
    (0..x.ncols())
        .map(|column| parts.iter().map(|part| part[column]).fold(0.0, &combine))
        .collect()
}
