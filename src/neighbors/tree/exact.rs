//! The walk in `f64`, by the deciding formula itself.
//!
//! The distance to a box is that formula applied to the box's nearest point. Rounding is monotone,
//! so it never exceeds the deciding distance to a row inside: no error bound is needed.

use super::cells::FAN;
use super::nodes::{Column, Node, Queue, Walker, Work};
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::{self, Entry, Query, Ranked};
use crate::neighbors::points::Points;

/// What sums start from, read from `FAN − len` on: lanes beyond `len` lie at infinity.
static STARTS: [[f64; FAN]; 2] = [[0.0; FAN], [f64::INFINITY; FAN]];

pub(super) struct Exact<'a, 'b> {
    pub(super) root: &'a Node<f64>,
    pub(super) rows: &'a [Ranked],
    pub(super) points: Points<'a>,
    pub(super) queries: &'a mut [Query<'b>],
}

impl Kernel for Exact<'_, '_> {
    type Output = Work;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Work {
        let points = self.points;
        points.touch(self.queries.iter().map(|query| query.0));
        let mut list = vec![Entry::VACANT; self.queries[0].1.len()];
        let (mut path, mut work) = (Vec::new(), Work::default());
        for (row, result) in self.queries {
            list.fill(Entry::VACANT);
            let mut walker = ExactWalker {
                lanes,
                points,
                row: *row,
                values: points.row(*row),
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
        let (mut left, mut right) = (lanes.reals(&starts[0]), lanes.reals(&starts[1]));
        let (numeric, scales, ends) = (
            self.points.numeric,
            self.points.scales,
            columns.as_chunks::<N>().0,
        );
        for ((&value, &scale), ends) in self.values[..numeric].iter().zip(scales).zip(ends) {
            left = lanes.add_square(left, difference(lanes, ends, 0, value), scale);
            right = lanes.add_square(right, difference(lanes, ends, 1, value), scale);
        }
        for column in numeric..scales.len() {
            let (ends, code, scale) = (&ends[column], self.values[column], scales[column]);
            left = lanes.add_square(
                left,
                lanes.at_most_one(difference(lanes, ends, 0, code)),
                scale,
            );
            right = lanes.add_square(
                right,
                lanes.at_most_one(difference(lanes, ends, 1, code)),
                scale,
            );
        }
        [left, right]
    }
}

#[inline(always)]
fn difference<L: Lanes, const N: usize>(
    lanes: L,
    ends: &[Column<f64>; N],
    half: usize,
    value: f64,
) -> L::Reals {
    let low = lanes.reals(&ends[0].0.as_chunks().0[half]);
    match N {
        1 => lanes.offset(low, value),
        _ => lanes.outside(low, lanes.reals(&ends[N - 1].0.as_chunks().0[half]), value),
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
        let [left, right] = self.sums::<2>(ends, FAN);
        let squared = [self.lanes.to_array(left), self.lanes.to_array(right)][lane / 8][lane % 8];
        self.list[0] < Entry::new(squared, least_rank, 0)
    }

    #[inline(always)]
    fn leaf(&mut self, columns: &[Column<f64>], rows: &[Ranked]) -> bool {
        let (lanes, sums) = (self.lanes, self.sums::<1>(columns, rows.len()));
        let distances = [lanes.to_array(sums[0]), lanes.to_array(sums[1])];
        let mut queue = Queue::new(lanes.keys(sums));
        while let Some(lane) = queue.next(lanes, self.last_key()) {
            if rows[lane].row != self.row {
                let squared = distances.as_flattened()[lane];
                lists::offer(self.list, rows[lane].at(squared));
            }
        }
        true
    }
}
