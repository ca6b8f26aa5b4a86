//! Puts the rows into leaves, and boxes the leaves and nodes.

use super::{Extents, FAN, LeafColumn, Tree};
use crate::Result;
use crate::base::{memory, parallel};
use crate::neighbors::cells;
use crate::neighbors::points::{Member, Points};

const WHAT: &str = "the search tree";
const ROWS_PER_TASK: usize = 2048;

impl Tree {
    pub(super) fn new(points: Points<'_>, members: &[Member]) -> Result<Self> {
        let candidates = members.iter().filter(|member| member.candidate);
        let rows = cells::order(points, candidates.map(|member| member.row));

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
