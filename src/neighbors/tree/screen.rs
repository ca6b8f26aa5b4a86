//! The walk in `f32`, which filters the rows. Little more than a query's neighbours is then measured.
//!
//! `frame` derives the *cutoff*, the largest sum at which a row may still be a neighbour.
//! Boxes are those of the rounded rows and go through the same
//! monotone operations, so a box's sum never exceeds that of a row inside.

use super::cells::FAN;
use super::frame::{Frame, TRUSTED, holds_codes};
use super::nodes::{LaneColumn, Node, Walker, Work};
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::{self, Entry, Query, Ranked};
use crate::neighbors::points::Points;

/// What sums start from, read from `FAN − len` on: lanes beyond `len` lie at infinity.
static STARTS: [[f32; FAN]; 2] = [[0.0; FAN], [f32::INFINITY; FAN]];
/// The rows beyond 2k that may pass a query's cutoff before `f32` counts as too coarse for it.
const SPARE: usize = 48;
/// A task stops trying once this many more queries have failed than succeeded.
const PATIENCE: usize = 4;

pub(super) struct ScreenWalk<'a, 'b> {
    pub(super) root: &'a Node<f32>,
    pub(super) frame: &'a Frame,
    pub(super) rows: &'a [Ranked],
    pub(super) points: Points<'a>,
    pub(super) queries: &'a mut [Query<'b>],
}

impl<'b> Kernel for ScreenWalk<'_, 'b> {
    /// Also the queries that are left to the exact walk.
    type Output = (Work, Vec<Query<'b>>);

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Self::Output {
        let (points, frame, k) = (self.points, self.frame, self.queries[0].1.len());
        points.touch(self.queries.iter().map(|query| query.0));
        let mut query = vec![0.0; points.columns()];
        let mut passed = vec![(0, Ranked::default()); 2 * k + SPARE + 2 * FAN];
        let (mut survivors, mut answered) = (Vec::new(), Vec::new());
        let (mut path, mut work, mut left) = (Vec::new(), Work::default(), Vec::new());
        // Only after an earlier pass can a list hold rows already.
        let resumes = !points.mismatches.is_empty();
        let resumed = self.queries.iter().filter(|_| resumes);
        let limits: Vec<f64> = resumed.map(|query| lists::limit(query.1)).collect();
        for (at, (row, list)) in self.queries.iter_mut().enumerate() {
            frame.convert(points.row(*row), &mut query);
            let mut walker = ScreenWalker {
                lanes,
                frame,
                row: *row,
                query: &query,
                k,
                intercept: frame.intercept(&query),
                cutoff: f32::MAX,
                least: lanes.singles(&[f32::INFINITY; FAN]),
                passed: &mut passed,
                len: 0,
                narrow_at: if k <= FAN { 2 * k + SPARE + FAN } else { k },
            };
            if let Some(&limit) = limits.get(at) {
                walker.narrow_to(frame.convert_sum(points.sums_at(limit)[1]));
            }
            let is_worth_trying = 2 * left.len() < at + PATIENCE
                && walker.intercept < TRUSTED
                && holds_codes(points, *row);
            if is_worth_trying
                && self
                    .root
                    .walk(lanes, self.rows, &mut walker, &mut path, &mut work)
                && walker.narrow()
                && walker.cutoff < TRUSTED
            {
                let passed = walker.passed[..walker.len].iter().map(|passed| passed.1);
                survivors.extend(passed.filter(|other| points.mismatches.hold(*row, other.row)));
                answered.push((*row, list, survivors.len()));
            } else {
                left.push((*row, std::mem::take(list)));
            }
        }

        points.touch(survivors.iter().map(|other| other.row));
        // A list is filled here, as the query's own is seldom in the cache.
        let (mut found, mut start) = (vec![Entry::VACANT; k], 0);
        for (row, list, end) in answered {
            match resumes {
                true => found.copy_from_slice(list),
                false => found.fill(Entry::VACANT),
            }
            points.measure(row, &survivors[start..end], &mut found);
            list.copy_from_slice(&found);
            start = end;
        }
        (work, left)
    }
}

struct ScreenWalker<'a, L: Lanes> {
    lanes: L,
    frame: &'a Frame,
    row: u32,
    query: &'a [f32],
    k: usize,
    intercept: f32,
    /// No row with a larger sum is among the nearest.
    cutoff: f32,
    /// The least sums so far, ascending.
    least: L::Singles,
    /// The first `len` passed the cutoff when they were met. Each is a sum's bits and a row.
    passed: &'a mut [(u32, Ranked)],
    len: usize,
    narrow_at: usize,
}

impl<L: Lanes> ScreenWalker<'_, L> {
    /// The sums to `len` boxes, whose ends in each column are the first and last of `N`.
    #[inline(always)]
    fn sums<const N: usize>(&self, columns: &[LaneColumn<f32>], len: usize) -> L::Singles {
        let lanes = self.lanes;
        let weights = &self.frame.weights;
        let (numbers, codes) = self.query.split_at(self.query.len() - weights.len());
        let (ends, code_ends) = columns.as_chunks::<N>().0.split_at(numbers.len());
        // Two sums, so that an addition need not wait for the last.
        let mut even = lanes.singles(&STARTS.as_flattened()[FAN - len..].as_chunks().0[0]);
        let mut odd = lanes.singles(&[0.0; FAN]);
        let ((pairs, last), (pair_ends, last_ends)) =
            (numbers.as_chunks::<2>(), ends.as_chunks::<2>());
        for (values, ends) in pairs.iter().zip(pair_ends) {
            even = lanes.add_square_single(even, difference(lanes, &ends[0], values[0]));
            odd = lanes.add_square_single(odd, difference(lanes, &ends[1], values[1]));
        }
        if let ([value], [ends]) = (last, last_ends) {
            even = lanes.add_square_single(even, difference(lanes, ends, *value));
        }
        for ((&code, ends), &weight) in codes.iter().zip(code_ends).zip(weights) {
            odd = lanes.add_square_single(
                odd,
                lanes.weigh_mismatch(difference(lanes, ends, code), weight),
            );
        }
        lanes.add_singles(even, odd)
    }

    #[inline(always)]
    fn narrow_to(&mut self, sum: f32) {
        let cutoff = self.frame.slope * sum + self.intercept;
        self.cutoff = if cutoff < self.cutoff {
            cutoff
        } else {
            self.cutoff
        };
    }

    /// Drops the rows that no longer pass. Returns whether few enough are left.
    #[inline(always)]
    fn narrow(&mut self) -> bool {
        let most = 2 * self.k + SPARE;
        if self.k > FAN && self.len >= self.k {
            let kth = kth_sum(&mut self.passed[..self.len], self.k);
            self.narrow_to(f32::from_bits(kth));
        }
        let (mut kept, last) = (0, self.cutoff.to_bits());
        for at in 0..self.len {
            let passed = self.passed[at];
            self.passed[kept] = passed;
            kept += usize::from(passed.0 <= last);
        }
        self.len = kept;
        if self.k > FAN {
            self.narrow_at = (kept + self.k / 2).min(most + FAN);
        }
        kept <= most
    }
}

/// Separate from the walker, so that it is not compiled for each instruction set.
fn kth_sum(passed: &mut [(u32, Ranked)], k: usize) -> u32 {
    passed
        .select_nth_unstable_by_key(k - 1, |passed| passed.0)
        .1
        .0
}

#[inline(always)]
fn difference<L: Lanes, const N: usize>(
    lanes: L,
    ends: &[LaneColumn<f32>; N],
    value: f32,
) -> L::Singles {
    match N {
        1 => lanes.offset_single(lanes.singles(&ends[0].0), value),
        _ => lanes.outside_single(
            lanes.singles(&ends[0].0),
            lanes.singles(&ends[N - 1].0),
            value,
        ),
    }
}

impl<L: Lanes> Walker<f32> for ScreenWalker<'_, L> {
    #[inline(always)]
    fn width(&self) -> usize {
        self.query.len()
    }

    #[inline(always)]
    fn boxes(&self, ends: &[LaneColumn<f32>], len: usize) -> [u32; FAN] {
        self.lanes.single_keys(self.sums::<2>(ends, len))
    }

    #[inline(always)]
    fn last_key(&self) -> u32 {
        self.cutoff.to_bits()
    }

    #[inline(always)]
    fn outranks(&self, _: &[LaneColumn<f32>], _: u32, _: u32) -> bool {
        false
    }

    #[inline(always)]
    fn leaf(&mut self, columns: &[LaneColumn<f32>], rows: &[Ranked]) -> bool {
        let (lanes, sums) = (self.lanes, self.sums::<1>(columns, rows.len()));
        let mut passing = lanes.at_most(sums, self.cutoff);
        if passing == 0 {
            return true;
        }
        let sums = lanes.single_array(sums);
        while passing != 0 {
            let lane = passing.trailing_zeros() as usize % FAN;
            passing &= passing - 1;
            // The query itself is put at infinity, which needs no branch.
            let is_other = rows[lane].row != self.row;
            let bits = std::hint::select_unpredictable(
                is_other,
                sums[lane].to_bits(),
                f32::INFINITY.to_bits(),
            );
            self.least = lanes.insert(self.least, f32::from_bits(bits));
            self.passed[self.len] = (bits, rows[lane]);
            self.len += usize::from(is_other);
        }
        if let Some(&kth) = lanes.single_array(self.least).get(self.k - 1) {
            self.narrow_to(kth);
        }
        self.len < self.narrow_at || self.narrow()
    }
}
