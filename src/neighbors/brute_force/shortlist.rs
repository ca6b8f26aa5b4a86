//! The candidates that passed a query's cutoff, kept with their bounds until they must be measured.
//!
//! Nearer candidates push most of them out, so a query measures little more than its `k` neighbours.

use std::ops::Range;

use super::quantized::{Block, OPEN, PANEL, Quantizer, Strip};
use crate::Result;
use crate::base::memory;
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::{self, Query};
use crate::neighbors::points::Points;

/// The smallest capacity of a shortlist. One vector can rank this many bounds.
const SHORT: usize = 16;

/// The cutoffs of rows that want no neighbours.
pub(super) const CLOSED: Strip = Strip([i32::MIN; PANEL]);

/// The shortlists of one block's queries.
pub(super) struct Shortlists<'a> {
    points: Points<'a>,
    quantizer: Quantizer,
    k: usize,
    queries: Vec<Query<'a>>,
    halves: Vec<f32>,
    /// No row with a lower bound above a query's cutoff is among its nearest.
    cutoffs: Vec<Strip>,
    lens: Vec<u32>,
    capacity: usize,
    /// For each query, `capacity` lower bounds, as many upper bounds, and as many rows.
    slots: Vec<i32>,
    scratch: Vec<i32>,
}

impl<'a> Shortlists<'a> {
    pub(super) fn new(
        points: Points<'a>,
        quantizer: Quantizer,
        k: usize,
        (block, queries): (&Block, Vec<Query<'a>>),
    ) -> Result<Self> {
        const WHAT: &str = "the neighbour shortlists";
        let capacity = (2 * k + 4).next_multiple_of(SHORT);
        let mut cutoffs = vec![CLOSED; queries.len().div_ceil(PANEL)];
        for (at, (_, list)) in queries.iter().enumerate() {
            cutoffs[at / PANEL].0[at % PANEL] = quantizer.cutoff_at_limit(lists::limit(list));
        }
        Ok(Self {
            points,
            quantizer,
            k,
            halves: block.halves(),
            cutoffs,
            lens: vec![0; queries.len()],
            capacity,
            slots: memory::filled(WHAT, memory::area(WHAT, queries.len(), 3 * capacity)?, 0)?,
            scratch: Vec::new(),
            queries,
        })
    }

    #[inline(always)]
    pub(super) fn cutoffs(&self) -> &[Strip] {
        &self.cutoffs
    }

    #[inline(always)]
    fn cutoff(&self, query: usize) -> i32 {
        self.cutoffs[query / PANEL].0[query % PANEL]
    }

    #[inline(always)]
    fn narrow_to(&mut self, query: usize, cutoff: i32) {
        self.cutoffs[query / PANEL].0[query % PANEL] = cutoff.min(self.cutoff(query));
    }

    /// Whether [`narrow_open`](Self::narrow_open) has work among some queries of one panel.
    #[inline(always)]
    pub(super) fn any_open(&self, queries: Range<usize>) -> bool {
        let cutoffs = &self.cutoffs[queries.start / PANEL].0[queries.start % PANEL..];
        self.k < SHORT && cutoffs[..queries.len()].contains(&OPEN)
    }

    /// Narrows a query's cutoff by the rows that are about to be offered. `panels` has their lower
    /// bounds and their steps, and `step` is the query's.
    #[inline(always)]
    pub(super) fn narrow_open<'s>(
        &mut self,
        query: usize,
        step: i32,
        panels: impl Iterator<Item = (&'s Strip, &'s Strip)>,
    ) {
        let (mut least, quantizer) = ([OPEN; SHORT], self.quantizer);
        for (lower, steps) in panels {
            let steps = steps.0.as_chunks::<SHORT>().0;
            for (lower, steps) in lower.0.as_chunks::<SHORT>().0.iter().zip(steps) {
                for lane in 0..SHORT {
                    let upper = quantizer.upper(lower[lane], [step, steps[lane]]);
                    least[lane] = least[lane].min(upper);
                }
            }
        }
        // One of these rows may be the query itself.
        let upper = ranked(&least, self.k + 1);
        self.narrow_to(
            query,
            self.quantizer.cutoff_at_upper(upper, self.halves[query]),
        );
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, query: usize, [lower, upper]: [i32; 2], row: u32) {
        let (len, capacity) = (self.lens[query] as usize, self.capacity);
        let passes = lower <= self.cutoff(query);
        // Writing a rejected row to a slot that is in the cache is cheaper than a branch. A last
        // slot is free, since a shortlist that fills is narrowed at once.
        let at = std::hint::select_unpredictable(passes, query * 3 * capacity + len, capacity - 1);
        self.slots[at + 2 * capacity] = row as i32;
        self.slots[at + capacity] = upper;
        self.slots[at] = lower;
        self.lens[query] += u32::from(passes);
        if len + usize::from(passes) == capacity {
            self.narrow(query);
            // Rows that the bounds cannot tell apart would otherwise fill the list again at once.
            if self.lens[query] as usize > capacity - capacity / 4 {
                self.measure(query);
            }
        }
    }

    /// Narrows the cutoff to the `k`-th upper bound, and drops the rows that no longer pass.
    #[inline(always)]
    fn narrow(&mut self, query: usize) {
        let (len, mut cutoff) = (self.lens[query] as usize, self.cutoff(query));
        let slots = &mut self.slots[query * 3 * self.capacity..][..3 * self.capacity];
        let (lower, rest) = slots.split_at_mut(self.capacity);
        let (upper, rows) = rest.split_at_mut(self.capacity);
        if len >= self.k {
            let kth = if let Ok(upper) = <&[i32; SHORT]>::try_from(&*upper) {
                let held = std::array::from_fn(|at| if at < len { upper[at] } else { i32::MAX });
                ranked(&held, self.k)
            } else {
                self.scratch.clear();
                self.scratch.extend(&upper[..len]);
                *self.scratch.select_nth_unstable(self.k - 1).1
            };
            cutoff = cutoff.min(self.quantizer.cutoff_at_upper(kth, self.halves[query]));
        }
        let mut kept = 0;
        for at in 0..len {
            let bound = lower[at];
            (lower[kept], upper[kept], rows[kept]) = (bound, upper[at], rows[at]);
            kept += usize::from(bound <= cutoff);
        }
        self.lens[query] = kept as u32;
        self.narrow_to(query, cutoff);
    }

    /// Empties the shortlist into the query's list, by the exact distance.
    #[inline(never)]
    fn measure(&mut self, query: usize) {
        let len = std::mem::take(&mut self.lens[query]) as usize;
        let (row, list) = &mut self.queries[query];
        for others in self.slots[(3 * query + 2) * self.capacity..][..len].chunks(4) {
            let other = |at: usize| self.points.ranked(others[at.min(others.len() - 1)] as u32);
            let four = [other(0), other(1), other(2), other(3)];
            self.points.measure(*row, &four[..others.len()], list);
        }
        let cutoff = self.quantizer.cutoff_at_limit(lists::limit(list));
        self.narrow_to(query, cutoff);
    }
}

/// Measures what is left on every shortlist.
pub(super) struct Finish<'a>(pub(super) Shortlists<'a>);

impl Kernel for Finish<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, _: L) {
        for query in 0..self.0.queries.len() {
            self.0.narrow(query);
            self.0.measure(query);
        }
    }
}

/// The `rank`-th smallest bound, counting from 1, or 0 if that is more. It has no branch.
#[inline(always)]
fn ranked(bounds: &[i32; SHORT], rank: usize) -> i32 {
    let mut smaller = [0_i32; SHORT];
    for other in bounds {
        for (count, bound) in smaller.iter_mut().zip(bounds) {
            *count += i32::from(other < bound);
        }
    }
    let within = |(&bound, count): (&i32, i32)| if count < rank as i32 { bound } else { 0 };
    bounds.iter().zip(smaller).map(within).fold(0, i32::max)
}
