//! Orders the rows so that every aligned run of 16 × 2ʲ is a cell of a k-d tree, and boxes the cells.

use super::{Extents, FAN, LeafColumn, Tree};
use crate::Result;
use crate::base::{memory, parallel};
use crate::neighbors::points::{Member, Points};

const WHAT: &str = "the search tree";
/// Rows that are looked at to choose the column to split.
const SAMPLE: usize = 16;
const ROWS_PER_TASK: usize = 2048;

impl Tree {
    pub(super) fn new(points: Points<'_>, members: &[Member]) -> Result<Self> {
        let candidates = members.iter().filter(|member| member.candidate);
        let mut keys: Vec<u64> = candidates.map(|member| member.row.into()).collect();
        split(points, &mut keys);
        let rows: Vec<u32> = keys.into_iter().map(row).collect();

        let columns = points.columns();
        let len = memory::area(WHAT, rows.len().div_ceil(FAN), columns)?;
        let mut leaves = memory::filled(WHAT, len, LeafColumn([f64::INFINITY; FAN]))?;
        let size = ROWS_PER_TASK / FAN * columns;
        parallel::map_chunks_mut(&mut leaves, size, |start, leaves| {
            let rows = rows[start / columns * FAN..].chunks(FAN);
            for (leaf, rows) in leaves.chunks_mut(columns).zip(rows) {
                for (lane, &row) in rows.iter().enumerate() {
                    for (column, &value) in leaf.iter_mut().zip(points.row(row)) {
                        column.0[lane] = value;
                    }
                }
            }
        });

        let mut levels = vec![parents(&leaves, columns, |leaf| (&leaf.0, &leaf.0))?];
        while let Some(top) = levels.last().filter(|top| top.len() > columns) {
            levels.push(parents(top, columns, |node| (&node.low, &node.high))?);
        }
        Ok(Self {
            rows,
            leaves,
            levels,
        })
    }
}

/// A key holds a row in its low half, and in its high half what the row is being ordered by.
fn row(key: u64) -> u32 {
    key as u32
}

fn split(points: Points<'_>, keys: &mut [u64]) {
    if keys.len() <= FAN {
        return;
    }
    let column = widest(points, keys);
    // Half of a float's bits order an offset well enough: the boxes are tight whatever the split.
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

/// The level above `children`, whose `bounds` are the low and the high ends of their own parts.
fn parents<T>(
    children: &[T],
    columns: usize,
    bounds: impl Fn(&T) -> (&[f64], &[f64]),
) -> Result<Vec<Extents>> {
    let missing = Extents {
        low: [f64::INFINITY; FAN],
        high: [f64::INFINITY; FAN],
    };
    let len = (children.len() / columns).div_ceil(FAN) * columns;
    let mut nodes = memory::filled(WHAT, len, missing)?;
    for (child, parts) in children.chunks(columns).enumerate() {
        for (extents, part) in nodes[child / FAN * columns..].iter_mut().zip(parts) {
            let (low, high) = bounds(part);
            let present = high.iter().copied().filter(|&end| end < f64::INFINITY);
            extents.low[child % FAN] = low.iter().copied().fold(f64::INFINITY, f64::min);
            extents.high[child % FAN] = present.fold(f64::MIN, f64::max);
        }
    }
    Ok(nodes)
}
