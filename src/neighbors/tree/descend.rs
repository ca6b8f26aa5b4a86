//! The walk from the root, nearest child first.

use super::{FAN, MAX_LEVELS, Tree};
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::{self, Entry, Query};
use crate::neighbors::points::Points;

pub(super) struct Descend<'a, 'b> {
    pub(super) tree: &'a Tree,
    pub(super) points: Points<'a>,
    pub(super) queries: &'a mut [Query<'b>],
}

impl Kernel for Descend<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        // The queries are scattered in memory. A tight loop overlaps the waits for them.
        let columns = self.points.columns();
        let mut values = Vec::with_capacity(self.queries.len() * columns);
        for (row, _) in &*self.queries {
            values.extend(self.points.row(*row).iter().copied());
        }
        let k = self.queries[0].1.len();
        let mut list = vec![Entry::VACANT; k];
        let mut path = [Turns::new([0; FAN]); MAX_LEVELS];
        for ((row, result), values) in self.queries.iter_mut().zip(values.chunks(columns)) {
            let walk = Walk {
                lanes,
                tree: self.tree,
                row: *row,
                values,
                scales: self.points.scales,
                ranks: self.points.ranks,
            };
            list.fill(Entry::VACANT);
            walk.fill(&mut list, &mut path);
            result.copy_from_slice(&list);
        }
    }
}

/// Sixteen distances, to be taken in ascending order.
///
/// A key is a distance's leading bits and then its lane, so one integer minimum finds both. Losing
/// the other bits only lowers the distance.
#[derive(Clone, Copy)]
struct Turns {
    keys: [u32; FAN],
    /// Keys below this have had their turn.
    floor: u32,
}

impl Turns {
    #[inline(always)]
    fn new(keys: [u32; FAN]) -> Self {
        Self { keys, floor: 0 }
    }

    /// The next lane, unless it is too far away for `list`.
    #[inline(always)]
    fn next(&mut self, lanes: impl Lanes, list: &[Entry]) -> Option<usize> {
        let key = u64::from(lanes.least_above(&self.keys, self.floor)) + u64::from(self.floor);
        self.floor = key as u32 + 1;
        let last = (lists::limit(list).to_bits() >> 32) | (FAN as u64 - 1);
        (key <= last).then_some(key as usize % FAN)
    }
}

struct Walk<'a, L> {
    lanes: L,
    tree: &'a Tree,
    row: u32,
    values: &'a [f64],
    scales: &'a [f64],
    ranks: &'a [u32],
}

impl<L: Lanes> Walk<'_, L> {
    #[inline(always)]
    fn fill(&self, list: &mut [Entry], path: &mut [Turns; MAX_LEVELS]) {
        let root = self.tree.levels.len() - 1;
        let (mut level, mut node) = (root, 0);
        path[root] = self.children(root, 0);
        loop {
            match path[level].next(self.lanes, list) {
                Some(lane) if level == 0 => self.scan(node * FAN + lane, list),
                Some(lane) => {
                    (level, node) = (level - 1, node * FAN + lane);
                    path[level] = self.children(level, node);
                }
                None if level == root => return,
                None => (level, node) = (level + 1, node / FAN),
            }
        }
    }

    #[inline(always)]
    fn children(&self, level: usize, node: usize) -> Turns {
        let lanes = self.lanes;
        let extents = &self.tree.levels[level][node * self.values.len()..];
        let mut sums = [lanes.reals(&[0.0; 8]); 2];
        for ((&value, &scale), extents) in self.values.iter().zip(self.scales).zip(extents) {
            let ends = extents
                .low
                .as_chunks()
                .0
                .iter()
                .zip(extents.high.as_chunks().0);
            for (sum, (low, high)) in sums.iter_mut().zip(ends) {
                let outside = lanes.outside(lanes.reals(low), lanes.reals(high), value);
                *sum = lanes.add_square(*sum, outside, scale);
            }
        }
        Turns::new(lanes.keys(sums))
    }

    #[inline(always)]
    fn scan(&self, leaf: usize, list: &mut [Entry]) {
        let lanes = self.lanes;
        let columns = &self.tree.leaves[leaf * self.values.len()..];
        let mut sums = [lanes.reals(&[0.0; 8]); 2];
        for ((&value, &scale), column) in self.values.iter().zip(self.scales).zip(columns) {
            for (sum, part) in sums.iter_mut().zip(column.0.as_chunks().0) {
                *sum = lanes.add_square(*sum, lanes.offset(lanes.reals(part), value), scale);
            }
        }
        let distances = [lanes.to_array(sums[0]), lanes.to_array(sums[1])];
        let mut turns = Turns::new(lanes.keys(sums));
        while let Some(lane) = turns.next(lanes, list) {
            let row = self.tree.rows[leaf * FAN + lane];
            if row != self.row {
                lists::offer(
                    list,
                    Entry::new(
                        distances.as_flattened()[lane],
                        self.ranks[row as usize],
                        row,
                    ),
                );
            }
        }
    }
}
