//! The candidates that passed a query's gate, kept by gap until they must be measured.
//!
//! Most are pushed out by nearer ones, so a query measures little more than its `k` neighbours.

use super::grid::{Grid, OPEN, PANEL, Strip};
use crate::Result;
use crate::base::memory;
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::{self, Entry, Query};
use crate::neighbors::points::Points;

/// The room of the shortest shortlist, which one vector ranks.
const SHORT: usize = 16;

/// The shortlists of one block's queries.
pub(super) struct Shortlists<'a> {
    points: Points<'a>,
    grid: Grid,
    k: usize,
    queries: Vec<Query<'a>>,
    /// No row with a larger gap is among the query's nearest.
    gates: Vec<Strip>,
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
        let mut gates = vec![Strip([-1; PANEL]); queries.len().div_ceil(PANEL)];
        for (at, (_, list)) in queries.iter().enumerate() {
            gates[at / PANEL].0[at % PANEL] = grid.gate_at_limit(lists::limit(list));
        }
        Ok(Self {
            points,
            grid,
            k,
            gates,
            lens: vec![0; queries.len()],
            room,
            slots: memory::filled(WHAT, memory::area(WHAT, queries.len(), 2 * room)?, 0)?,
            scratch: Vec::new(),
            queries,
        })
    }

    #[inline(always)]
    pub(super) fn gates(&self) -> &[Strip] {
        &self.gates
    }

    #[inline(always)]
    fn gate(&mut self, query: usize) -> &mut i32 {
        &mut self.gates[query / PANEL].0[query % PANEL]
    }

    /// The query's gate. One that is still open is first narrowed by the `gaps` about to be offered.
    #[inline(always)]
    pub(super) fn gate_for(&mut self, query: usize, gaps: &[Strip]) -> i32 {
        if *self.gate(query) == OPEN && self.k < SHORT {
            let mut least = [i32::MAX; SHORT];
            for gaps in gaps.iter().flat_map(|strip| strip.0.as_chunks::<SHORT>().0) {
                least = std::array::from_fn(|lane| least[lane].min(gaps[lane]));
            }
            // One of these rows may be the query itself.
            *self.gate(query) = self.grid.gate_at_gap(ranked(&least, self.k + 1));
        }
        *self.gate(query)
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, query: usize, gap: i32, row: u32) {
        let len = self.lens[query] as usize;
        let passes = gap <= *self.gate(query);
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
        let (len, mut gate) = (self.lens[query] as usize, *self.gate(query));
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
        *self.gate(query) = gate;
    }

    /// Empties the shortlist into the query's list, by the deciding distance.
    #[inline(never)]
    fn measure(&mut self, query: usize) {
        let len = std::mem::take(&mut self.lens[query]) as usize;
        let (row, list) = &mut self.queries[query];
        for others in self.slots[(2 * query + 1) * self.room..][..len].chunks(4) {
            let four = std::array::from_fn(|at| others[at.min(others.len() - 1)] as u32);
            let distances = self.points.deciding_four(*row, four);
            for (squared, other) in distances.into_iter().zip(four).take(others.len()) {
                lists::offer(list, Entry::new(squared, other));
            }
        }
        let gate = self.grid.gate_at_limit(lists::limit(list));
        *self.gate(query) = gate.min(*self.gate(query));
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
