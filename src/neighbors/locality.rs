//! An order of rows in which near rows are mostly adjacent.

use super::points::Points;
use crate::base::{order, parallel};

const SMALLEST: usize = 16;
/// Rows that are looked at to choose the column to split.
const SAMPLE: usize = 16;
const ROWS_PER_TASK: usize = 2048;

/// Orders `rows` so that every aligned run of 16 × 2ʲ is a cell of a k-d tree.
pub(super) fn order(points: Points<'_>, rows: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut keys: Vec<u64> = rows.map(u64::from).collect();
    split(points, &mut keys);
    keys.into_iter().map(row).collect()
}

/// A key that holds `row` in its low half, and sorts roughly by `offset`. Half of a float's bits are
/// enough, as only speed depends on the order.
#[inline]
pub(super) fn keyed(offset: f64, row: u32) -> u64 {
    order::float_key(offset) >> 32 << 32 | u64::from(row)
}

fn row(key: u64) -> u32 {
    key as u32
}

fn split(points: Points<'_>, keys: &mut [u64]) {
    if keys.len() <= SMALLEST {
        return;
    }
    let column = widest(points, keys);
    let origin = points.row(row(keys[keys.len() / 2]))[column];
    for key in keys.iter_mut() {
        *key = keyed(points.row(row(*key))[column] - origin, row(*key));
    }
    let middle = keys.len().next_power_of_two() / 2;
    keys.select_nth_unstable(middle);
    let (left, right) = keys.split_at_mut(middle);
    if middle >= ROWS_PER_TASK {
        parallel::join(|| split(points, left), || split(points, right));
    } else {
        split(points, left);
        split(points, right);
    }
}

/// The column in which a sample of the rows, more than [`SAMPLE`] of them, varies most.
fn widest(points: Points<'_>, keys: &[u64]) -> usize {
    let rows: [&[f64]; SAMPLE] =
        std::array::from_fn(|i| points.row(row(keys[i * (keys.len() - 1) / (SAMPLE - 1)])));
    let deviation = |column: usize| {
        let offsets = rows.map(|row| (row[column] - rows[0][column]) * points.scales[column]);
        let mean = offsets.iter().sum::<f64>() / SAMPLE as f64;
        offsets.iter().map(|v| (v - mean).abs()).sum::<f64>()
    };
    let deviations = (0..points.columns()).map(|column| (deviation(column), column));
    (deviations.max_by(|a, b| a.0.total_cmp(&b.0))).map_or(0, |(_, column)| column)
}
