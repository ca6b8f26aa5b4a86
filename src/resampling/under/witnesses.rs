//! The voters that kept each row, so that a repeated vote can skip the rows that lost none of them.

use std::ops::Range;

use crate::Result;
use crate::base::memory;

const WHAT: &str = "the neighbour lists";
/// At most this many times k + 1 witnesses are stored for a row, so memory stays linear in the
/// rows.
const MAX_RATIO: usize = 16;

/// A *witness* is the first row of a group of identical voters. Identical rows of a class always
/// get the same verdict, so the group is removed if and only if its witness is.
pub(super) struct Witnesses {
    /// For each row, where its witnesses are in `stored`. The range is empty if it has too many.
    ranges: Vec<Range<usize>>,
    stored: Vec<u32>,
    most: usize,
}

impl Witnesses {
    pub(super) fn new(rows: usize, k: usize) -> Result<Self> {
        Ok(Self {
            ranges: memory::filled(WHAT, rows, 0..0)?,
            stored: memory::with_capacity(WHAT, memory::area(WHAT, rows, k)?)?,
            most: Self::most(k),
        })
    }

    /// The most witnesses that are stored for one row.
    pub(super) fn most(k: usize) -> usize {
        MAX_RATIO * (k + 1)
    }

    /// Records the `witnesses` of some identical `rows`.
    pub(super) fn record(&mut self, rows: &[usize], witnesses: &[usize]) {
        let start = self.stored.len();
        // A row without witnesses is simply voted on again, so running out of memory is no error.
        if witnesses.len() <= self.most && self.stored.try_reserve(witnesses.len()).is_ok() {
            // The search accepts no more rows than `u32` can number.
            (self.stored).extend(witnesses.iter().map(|&row| row as u32));
        }
        for &row in rows {
            self.ranges[row] = start..self.stored.len();
        }
    }

    /// Whether the verdict on `row` can differ now that the `removed` rows are gone.
    pub(super) fn may_change(&self, row: usize, removed: &[bool]) -> bool {
        let witnesses = &self.stored[self.ranges[row].clone()];
        witnesses.is_empty() || witnesses.iter().any(|&other| removed[other as usize])
    }
}
