//! The candidates that passed a query's gate, kept by gap until they must be measured.
//!
//! Most are pushed out by nearer ones, so a query measures little more than its `k` neighbours.

use std::ops::Range;

use super::grid::{Grid, OPEN, PANEL, Strip};
use crate::Result;
use crate::base::memory;
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::{self, Query};
use crate::neighbors::points::Points;

/// The room of the shortest shortlist, which one vector ranks.
const SHORT: usize = 16;

/// The floors of rows that want no neighbours.
pub(super) const SHUT: Strip = Strip([1; PANEL]);

/// The shortlists of one block's queries.
pub(super) struct Shortlists<'a> {
    points: Points<'a>,
    grid: Grid,
    k: usize,
    queries: Vec<Query<'a>>,
    /// Minus each query's gate, as the kernel needs it. No row with a gap above the gate is among
    /// the query's nearest.
    floors: Vec<Strip>,
    lens: Vec<u32>,
    room: usize,
    /// For each query, `room` gaps and then as many rows.
    slots: Vec<i32>,
    scratch: Vec<i32>,
}

impl<'a> Shortlists<'a> {
    pub(super) fn new(
        points: Points<'a>,
        grid: Grid,
        k: usize,
        queries: Vec<Query<'a>>,
    ) -> Result<Self> {
        const WHAT: &str = "the neighbour shortlists";
        let room = (2 * k + 4).next_multiple_of(SHORT);
        let mut floors = vec![SHUT; queries.len().div_ceil(PANEL)];
        for (at, (_, list)) in queries.iter().enumerate() {
            floors[at / PANEL].0[at % PANEL] = -grid.gate_at_limit(lists::limit(list));
        }
        Ok(Self {
            points,
            grid,
            k,
            floors,
            lens: vec![0; queries.len()],
            room,
            slots: memory::filled(WHAT, memory::area(WHAT, queries.len(), 2 * room)?, 0)?,
            scratch: Vec::new(),
            queries,
        })
    }

    #[inline(always)]
    pub(super) fn floors(&self) -> &[Strip] {
        &self.floors
    }

    #[inline(always)]
    fn gate(&self, query: usize) -> i32 {
        -self.floors[query / PANEL].0[query % PANEL]
    }

    #[inline(always)]
    fn narrow_to(&mut self, query: usize, gate: i32) {
        self.floors[query / PANEL].0[query % PANEL] = -gate.min(self.gate(query));
    }

    /// Whether [`narrow_open`](Self::narrow_open) has work among queries of one panel.
    #[inline(always)]
    pub(super) fn any_open(&self, queries: Range<usize>) -> bool {
        let floors = &self.floors[queries.start / PANEL].0[queries.start % PANEL..];
        self.k < SHORT && floors[..queries.len()].contains(&-OPEN)
    }

    /// Narrows a query's gate by the rows that are about to be offered, given minus their gaps.
    #[inline(always)]
    pub(super) fn narrow_open<'s>(&mut self, query: usize, sums: impl Iterator<Item = &'s Strip>) {
        let mut least = [i32::MAX; SHORT];
        for sums in sums.flat_map(|strip| strip.0.as_chunks::<SHORT>().0) {
            least = std::array::from_fn(|lane| least[lane].min(-sums[lane]));
        }
        // One of these rows may be the query itself.
        let gate = self.grid.gate_at_gap(ranked(&least, self.k + 1));
        self.narrow_to(query, gate);
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, query: usize, gap: i32, row: u32) {
        let len = self.lens[query] as usize;
        let passes = gap <= self.gate(query);
        // Writing a refused row to a slot that is in the cache is cheaper than a branch. A last slot
        // is free, since a shortlist that fills is narrowed at once.
        let at =
            std::hint::select_unpredictable(passes, query * 2 * self.room + len, self.room - 1);
        self.slots[at] = gap;
        self.slots[at + self.room] = row as i32;
        self.lens[query] += u32::from(passes);
        if len + usize::from(passes) == self.room {
            self.narrow(query);
            // Rows that the grid cannot tell apart would otherwise fill the list again at once.
            if self.lens[query] as usize > self.room - self.room / 4 {
                self.measure(query);
            }
        }
    }

    /// Narrows the gate to the `k`-th gap, and drops the rows that no longer pass.
    #[inline(always)]
    fn narrow(&mut self, query: usize) {
        let (len, mut gate) = (self.lens[query] as usize, self.gate(query));
        let slots = &mut self.slots[query * 2 * self.room..][..2 * self.room];
        let (gaps, rows) = slots.split_at_mut(self.room);
        if len >= self.k {
            let kth = if let Ok(gaps) = <&[i32; SHORT]>::try_from(&*gaps) {
                let held = std::array::from_fn(|at| if at < len { gaps[at] } else { i32::MAX });
                ranked(&held, self.k)
            } else {
                self.scratch.clear();
                self.scratch.extend(&gaps[..len]);
                *self.scratch.select_nth_unstable(self.k - 1).1
            };
            gate = gate.min(self.grid.gate_at_gap(kth));
        }
        let mut kept = 0;
        for at in 0..len {
            let gap = gaps[at];
            (gaps[kept], rows[kept]) = (gap, rows[at]);
            kept += usize::from(gap <= gate);
        }
        self.lens[query] = kept as u32;
        self.narrow_to(query, gate);
    }

    /// Empties the shortlist into the query's list, by the deciding distance.
    #[inline(never)]
    fn measure(&mut self, query: usize) {
        let len = std::mem::take(&mut self.lens[query]) as usize;
        let (row, list) = &mut self.queries[query];
        for others in self.slots[(2 * query + 1) * self.room..][..len].chunks(4) {
            let other = |at: usize| self.points.ranked(others[at.min(others.len() - 1)] as u32);
            let four = [other(0), other(1), other(2), other(3)];
            self.points.measure(*row, &four[..others.len()], list);
        }
        let gate = self.grid.gate_at_limit(lists::limit(list));
        self.narrow_to(query, gate);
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

/// The `rank`-th smallest gap, counting from 1, found without a branch.
#[inline(always)]
fn ranked(gaps: &[i32; SHORT], rank: usize) -> i32 {
    let mut smaller = [0_i32; SHORT];
    for other in gaps {
        for (count, gap) in smaller.iter_mut().zip(gaps) {
            *count += i32::from(other < gap);
        }
    }
    let within = |(&gap, count): (&i32, i32)| if count < rank as i32 { gap } else { 0 };
    gaps.iter().zip(smaller).map(within).fold(0, i32::max)
}
