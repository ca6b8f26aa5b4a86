//! The walk in `f64`, by the deciding formula itself.
//!
//! The distance to a box is that formula applied to the box's nearest point. Rounding is monotone,
//! so it never exceeds the deciding distance to a row inside: no error bound is needed.

use super::nodes::{Column, Node, Queue, Walker};
use super::{FAN, Work};
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::{self, Entry, Query};
use crate::neighbors::points::Points;

/// What sums start from, read from `FAN − len` on: lanes beyond `len` lie at infinity.
static STARTS: [[f64; FAN]; 2] = [[0.0; FAN], [f64::INFINITY; FAN]];

pub(super) struct Exact<'a, 'b> {
    pub(super) root: &'a Node<f64>,
    pub(super) rows: &'a [u32],
    pub(super) points: Points<'a>,
    pub(super) queries: &'a mut [Query<'b>],
}

impl Kernel for Exact<'_, '_> {
    type Output = Work;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Work {
        let points = self.points;
        let values = points.gather(self.queries);
        let mut list = vec![Entry::VACANT; self.queries[0].1.len()];
        let (mut path, mut work) = (Vec::new(), Work::default());
        for ((row, result), values) in self.queries.iter_mut().zip(values.chunks(points.columns()))
        {
            list.fill(Entry::VACANT);
            let mut walker = ExactWalker {
                lanes,
                points,
                row: *row,
                values,
                list: &mut list,
            };
            self.root
                .walk(lanes, self.rows, &mut walker, &mut path, &mut work);
            result.copy_from_slice(&list);
        }
        work
    }
}

struct ExactWalker<'a, L> {
    lanes: L,
    points: Points<'a>,
    row: u32,
    values: &'a [f64],
    list: &'a mut [Entry],
}

impl<L: Lanes> ExactWalker<'_, L> {
    /// The deciding sums to `len` boxes, whose ends in each column are the first and last of `N`.
    #[inline(always)]
    fn sums<const N: usize>(&self, columns: &[Column<f64>], len: usize) -> [L::Reals; 2] {
        let lanes = self.lanes;
        let starts = STARTS.as_flattened()[FAN - len..].as_chunks().0;
        let mut sums = [lanes.reals(&starts[0]), lanes.reals(&starts[1])];
        let columns = self
            .values
            .iter()
            .zip(self.points.scales)
            .zip(columns.as_chunks::<N>().0);
        for (column, ((&value, &scale), ends)) in columns.enumerate() {
            for (half, sum) in sums.iter_mut().enumerate() {
                let low = lanes.reals(&ends[0].0.as_chunks().0[half]);
                let high = lanes.reals(&ends[N - 1].0.as_chunks().0[half]);
                let mut difference = match N {
                    1 => lanes.offset(low, value),
                    _ => lanes.outside(low, high, value),
                };
                if column >= self.points.numeric {
                    difference = lanes.at_most_one(difference);
                }
                *sum = lanes.add_square(*sum, difference, scale);
            }
        }
        sums
    }
}

impl<L: Lanes> Walker<f64> for ExactWalker<'_, L> {
    #[inline(always)]
    fn width(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    fn boxes(&self, ends: &[Column<f64>], len: usize) -> [u32; FAN] {
        self.lanes.keys(self.sums::<2>(ends, len))
    }

    #[inline(always)]
    fn last_key(&self) -> u32 {
        (lists::limit(self.list).to_bits() >> 32) as u32
    }

    /// Distances that underflow come in masses that a key cannot tell apart.
    #[inline(always)]
    fn outranks(&self, ends: &[Column<f64>], lane: usize, least_rank: u32) -> bool {
        if lists::limit(self.list) >= f64::MIN_POSITIVE {
            return false;
        }
        let squared = self.lanes.to_array(self.sums::<2>(ends, FAN)[lane / 8])[lane % 8];
        self.list[0] < Entry::new(squared, least_rank, 0)
    }

    #[inline(always)]
    fn leaf(&mut self, columns: &[Column<f64>], rows: &[u32]) -> bool {
        let (lanes, sums) = (self.lanes, self.sums::<1>(columns, rows.len()));
        let distances = [lanes.to_array(sums[0]), lanes.to_array(sums[1])];
        let mut queue = Queue::new(lanes.keys(sums));
        while let Some(lane) = queue.next(lanes, self.last_key()) {
            if rows[lane] != self.row {
                let squared = distances.as_flattened()[lane];
                lists::offer(self.list, self.points.entry(squared, rows[lane]));
            }
        }
        true
    }
}
