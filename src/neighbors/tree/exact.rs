//! The walk in `f64`, by the formula of the exact distance.
//!
//! The distance to a box is that formula applied to the box's nearest point. Rounding is monotone,
//! so it never exceeds the exact distance to a row inside: no error bound is needed.

use super::cells::FAN;
use super::nodes::{LaneColumn, Node, Queue, Walker, Work};
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::{self, Entry, Query, Ranked};
use crate::neighbors::points::Points;

/// What sums start from, read from `FAN − len` on: lanes beyond `len` lie at infinity.
static STARTS: [[f64; FAN]; 2] = [[0.0; FAN], [f64::INFINITY; FAN]];

pub(super) struct ExactWalk<'a, 'b> {
    pub(super) root: &'a Node<f64>,
    pub(super) rows: &'a [Ranked],
    pub(super) points: Points<'a>,
    pub(super) queries: &'a mut [Query<'b>],
}

impl Kernel for ExactWalk<'_, '_> {
    type Output = Work;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Work {
        let points = self.points;
        points.touch(self.queries.iter().map(|query| query.0));
        let mut list = vec![Entry::VACANT; self.queries[0].1.len()];
        let (mut path, mut work) = (Vec::new(), Work::default());
        for (row, result) in self.queries {
            // Only after an earlier pass can a list hold rows already.
            match points.mismatches.is_empty() {
                true => list.fill(Entry::VACANT),
                false => list.copy_from_slice(result),
            }
            let mut walker = ExactWalker {
                lanes,
                points,
                row: *row,
                values: points.row(*row),
                list: &mut list,
                keys: [0; 2],
            };
            walker.update_keys();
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
    /// The keys of the least and the greatest sum that may tie with the last row of the list.
    keys: [u32; 2],
}

impl<L: Lanes> ExactWalker<'_, L> {
    #[inline(always)]
    fn update_keys(&mut self) {
        let [least, greatest] = self.points.sums_at(lists::limit(self.list));
        self.keys = [
            (least.to_bits() >> 32) as u32,
            (greatest.to_bits() >> 32) as u32,
        ];
    }

    /// The exact sums to `len` boxes, whose ends in each column are the first and last of `N`.
    #[inline(always)]
    fn sums<const N: usize>(&self, columns: &[LaneColumn<f64>], len: usize) -> [L::Reals; 2] {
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
    ends: &[LaneColumn<f64>; N],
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
    fn boxes(&self, ends: &[LaneColumn<f64>], len: usize) -> [u32; FAN] {
        self.lanes.keys(self.sums::<2>(ends, len))
    }

    #[inline(always)]
    fn last_key(&self) -> u32 {
        self.keys[1]
    }

    /// Very many rows can tie, and a key cannot tell which of them lose by their ranks.
    #[inline(always)]
    fn outranks(&self, ends: &[LaneColumn<f64>], key: u32, least_rank: u32) -> bool {
        if key | (FAN as u32 - 1) < self.keys[0] {
            return false;
        }
        let ([left, right], lane) = (self.sums::<2>(ends, FAN), Queue::lane(key));
        let squared = [self.lanes.to_array(left), self.lanes.to_array(right)][lane / 8][lane % 8];
        self.list[0] < Entry::new(self.points.finish(squared), least_rank, 0)
    }

    #[inline(always)]
    fn leaf(&mut self, columns: &[LaneColumn<f64>], rows: &[Ranked]) -> bool {
        let (lanes, sums) = (self.lanes, self.sums::<1>(columns, rows.len()));
        let distances = [lanes.to_array(sums[0]), lanes.to_array(sums[1])];
        let mut queue = Queue::new(lanes.keys(sums));
        while let Some(key) = queue.next(lanes, self.last_key()) {
            let (lane, points) = (Queue::lane(key), self.points);
            let other = rows[lane];
            if other.row != self.row && points.mismatches.hold(self.row, other.row) {
                lists::offer(
                    self.list,
                    other.at(points.finish(distances.as_flattened()[lane])),
                );
                self.update_keys();
            }
        }
        true
    }
}
