//! An order of rows in which near ones are mostly together.

use super::points::Points;
use crate::base::parallel;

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

/// A key holds a row in its low half, and in its high half what the row is being ordered by.
fn row(key: u64) -> u32 {
    key as u32
}

fn split(points: Points<'_>, keys: &mut [u64]) {
    if keys.len() <= SMALLEST {
        return;
    }
    let column = widest(points, keys);
    // Half of a float's bits order an offset well enough, as only speed depends on the order.
    let origin = points.row(row(keys[keys.len() / 2]))[column];
    for key in keys.iter_mut() {
        let bits = (points.row(row(*key))[column] - origin).to_bits();
        let ordered = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
        *key = ordered >> 32 << 32 | u64::from(row(*key));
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
    let spread = |column: usize| {
        let offsets = rows.map(|row| (row[column] - rows[0][column]) * points.scales[column]);
        let mean = offsets.iter().sum::<f64>() / SAMPLE as f64;
        offsets.iter().map(|v| (v - mean).abs()).sum::<f64>()
    };
    let spreads = (0..points.columns()).map(|column| (spread(column), column));
    (spreads.max_by(|a, b| a.0.total_cmp(&b.0))).map_or(0, |(_, column)| column)
}
