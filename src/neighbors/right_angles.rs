//! The voters of a row that is at a right angle to all but a few rows.
//!
//! A short text may share a word with fewer than k others. Its k-th distance is then a right angle,
//! and if no value is negative every remaining row ties there. Those rows are listed as a few runs
//! for each class, so the vote takes no time in proportion to their number.

use super::poll::Voters;
use crate::base::order;

/// The squared distance between rows of length 1 at a right angle.
pub(super) const RIGHT_ANGLE: f64 = 2.0;

/// The candidates of a vote, sorted by class and then by row.
pub(super) struct RowsByClass<'a> {
    classes: &'a [u32],
    rows: Vec<usize>,
    /// Where each class ends among the rows.
    ends: Vec<usize>,
}

impl<'a> RowsByClass<'a> {
    /// The `candidates` are ascending, and `classes` has the class of every input row.
    pub(super) fn new(candidates: &[usize], classes: &'a [u32]) -> Self {
        let mut rows = candidates.to_vec();
        order::by_key(&mut rows, |&row| classes[row].into());
        let is_end = |&at: &usize| {
            rows.get(at)
                .is_none_or(|&row| classes[row] != classes[rows[at - 1]])
        };
        let ends = (1..=rows.len()).filter(is_end).collect();
        Self {
            classes,
            rows,
            ends,
        }
    }

    /// All rows but the `nearer` ones, as voters at a right angle.
    pub(super) fn all_but(&self, nearer: impl Iterator<Item = usize>) -> Vec<Voters<'_>> {
        let key = |row: usize| (self.classes[row], row);
        let position = |row| {
            self.rows
                .binary_search_by_key(&key(row), |&other| key(other))
                .ok()
        };
        // Each run ends at a position, and the next starts there or one row later.
        let skipped = nearer.filter_map(position).map(|at| (at, at + 1));
        let mut breaks: Vec<_> = skipped
            .chain(self.ends.iter().map(|&end| (end, end)))
            .collect();
        breaks.sort_unstable();
        let (mut voters, mut start) = (Vec::new(), 0);
        for (end, next) in breaks {
            if start < end {
                voters.push(Voters {
                    squared: RIGHT_ANGLE,
                    rows: &self.rows[start..end],
                    votes: end - start,
                    are_duplicates: false,
                });
            }
            start = next;
        }
        voters
    }
}
