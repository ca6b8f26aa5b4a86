//! A k-d tree with sixteen children to a node and rows to a leaf, all measured side by side.
//!
//! The distance to a box is the deciding formula applied to the box's nearest point. Rounding is
//! monotone, so it never exceeds the deciding distance to a row inside: no error bound is needed.

mod build;
mod descend;

use super::lists::{Lists, Query};
use super::points::{Member, Points};
use crate::Result;
use crate::base::parallel;
use crate::base::progress::Meter;

const FAN: usize = 16;
/// Enough levels for 2³² rows.
const MAX_LEVELS: usize = 7;
const QUERIES_PER_TASK: usize = 512;

/// The extent in one column of each of a node's children.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Extents {
    low: [f64; FAN],
    high: [f64; FAN],
}

/// One column of a leaf's rows.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct LeafColumn([f64; FAN]);

/// Node `i` of a level has the children `16i..16i + 16` in the level below, or among the leaves.
/// Missing rows and children lie at infinity.
#[derive(Debug)]
struct Tree {
    /// The candidates, leaf by leaf.
    rows: Vec<u32>,
    leaves: Vec<LeafColumn>,
    /// From the leaves' parents up to the root; in each, node by node and then column by column.
    levels: Vec<Vec<Extents>>,
}

pub(super) fn search(
    points: Points<'_>,
    members: &[Member],
    lists: &mut Lists,
    meter: &Meter<'_>,
) -> Result<()> {
    let tree = Tree::new(points, members)?;
    // In the tree's order, each query finds the nodes of the last one still in the cache.
    let mut by_row = lists.by_row(members, points.x.nrows());
    let outsiders = members.iter().filter(|m| !m.candidate).map(|m| &m.row);
    let mut queries: Vec<Query<'_>> = (tree.rows.iter().chain(outsiders))
        .filter_map(|&row| Some((row, by_row[row as usize].take()?)))
        .collect();
    let done = parallel::map(queries.chunks_mut(QUERIES_PER_TASK), |queries| {
        meter.check()?;
        let pairs = queries.len() as u64 * tree.rows.len() as u64;
        points.level.run(descend::Descend {
            tree: &tree,
            points,
            queries,
        });
        meter.advance(pairs)
    });
    done.into_iter().collect()
}
