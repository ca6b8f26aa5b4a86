//! The walk from the root, nearest child first.

use super::{FAN, LEAF, MAX_LEVELS, Tree};
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::{self, Entry};
use crate::neighbors::points::Points;

/// A distance's lowest bits give way to its lane, so one integer minimum finds both. Clearing them
/// only lowers the distance.
const LANE: u64 = LEAF as u64 - 1;

pub(super) struct Descend<'a, 'b> {
    pub(super) tree: &'a Tree,
    pub(super) points: Points<'a>,
    pub(super) queries: &'a mut [(u32, &'b mut [Entry])],
}

impl Kernel for Descend<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let root = self.tree.levels.len() - 1;
        // For each level on the current path, the children not yet visited.
        let mut waiting = [[u64::MAX; FAN]; MAX_LEVELS];
        for (row, list) in self.queries {
            let query = Query {
                lanes,
                tree: self.tree,
                row: *row,
                values: self.points.row(*row),
                scales: self.points.scales,
            };
            let (mut level, mut node) = (root, 0);
            waiting[root] = query.children(root, 0);
            loop {
                let nearest = waiting[level].iter().fold(u64::MAX, |a, &b| a.min(b));
                if nearest & !LANE > lists::limit(list).to_bits() {
                    if level == root {
                        break;
                    }
                    (level, node) = (level + 1, node / FAN);
                    continue;
                }
                for key in &mut waiting[level] {
                    *key = if *key == nearest { u64::MAX } else { *key };
                }
                let child = node * FAN + (nearest & LANE) as usize;
                if level == 0 {
                    query.scan(child, list);
                } else {
                    (level, node) = (level - 1, child);
                    waiting[level] = query.children(level, node);
                }
            }
        }
    }
}

struct Query<'a, L> {
    lanes: L,
    tree: &'a Tree,
    row: u32,
    values: &'a [f64],
    scales: &'a [f64],
}

impl<L: Lanes> Query<'_, L> {
    /// The distance to each child of a node, with its lane.
    #[inline(always)]
    fn children(&self, level: usize, node: usize) -> [u64; FAN] {
        let lanes = self.lanes;
        let extents = &self.tree.levels[level][node * self.values.len()..];
        let mut sum = lanes.reals(&[0.0; FAN]);
        for ((&value, &scale), extents) in self.values.iter().zip(self.scales).zip(extents) {
            let (low, high) = (lanes.reals(&extents.low), lanes.reals(&extents.high));
            sum = lanes.add_square(sum, lanes.outside(low, high, value), scale);
        }
        let distances = lanes.to_array(sum);
        std::array::from_fn(|lane| distances[lane].to_bits() & !LANE | lane as u64)
    }

    #[inline(always)]
    fn scan(&self, leaf: usize, list: &mut [Entry]) {
        let lanes = self.lanes;
        let columns = &self.tree.leaves[leaf * self.values.len()..];
        let mut sums = [lanes.reals(&[0.0; 8]); LEAF / 8];
        for ((&value, &scale), column) in self.values.iter().zip(self.scales).zip(columns) {
            for (sum, part) in sums.iter_mut().zip(column.0.as_chunks().0) {
                *sum = lanes.add_square(*sum, lanes.offset(lanes.reals(part), value), scale);
            }
        }
        let limit = lists::limit(list);
        let mut near = lanes.within(sums[0], limit) | lanes.within(sums[1], limit) << 8;
        let distances = [lanes.to_array(sums[0]), lanes.to_array(sums[1])];
        while near != 0 {
            let lane = near.trailing_zeros() as usize;
            near &= near - 1;
            let row = self.tree.members[leaf * LEAF + lane].row;
            if row != self.row {
                lists::offer(list, Entry::new(distances.as_flattened()[lane], row));
            }
        }
    }
}
