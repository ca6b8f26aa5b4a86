//! The rows that vote on a row: its k nearest, and every row that ties with the k-th.
//!
//! A search for k + 1 rows shows whether there is such a tie. Only the rows that have one go on to
//! the wider searches in `tied`.

use super::{Distances, Near, TieOrder};
use crate::Result;
use crate::base::memory;
use crate::base::progress::Callback;

/// Rows of one class that vote on a row, and are all at one distance from it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Voters<'a> {
    pub(crate) squared: f64,
    pub(crate) rows: &'a [usize],
    /// The number of rows, not counting the row that is voted on.
    pub(crate) votes: usize,
    pub(super) are_duplicates: bool,
}

impl<'a> Voters<'a> {
    pub(crate) fn one((squared, row): &'a Near) -> Self {
        Self {
            squared: *squared,
            rows: std::slice::from_ref(row),
            votes: 1,
            are_duplicates: true,
        }
    }

    /// The rows, in parts that are duplicates of one another.
    pub(crate) fn duplicates(&self) -> std::slice::Chunks<'a, usize> {
        self.rows.chunks(if self.are_duplicates {
            self.rows.len()
        } else {
            1
        })
    }
}

/// Receives duplicate rows of one class, and their voters, nearest first.
pub(super) type Visit<'a> = &'a mut dyn FnMut(&[usize], &[Voters<'_>]);

/// A k-nearest-neighbour vote among some ascending candidates.
#[derive(Clone, Copy)]
pub(crate) struct Poll<'a> {
    pub(crate) distances: &'a Distances<'a>,
    /// The class of every row of the input.
    pub(crate) classes: &'a [u32],
    pub(crate) candidates: &'a [usize],
    pub(crate) k: usize,
    pub(crate) report: Callback<'a>,
}

/// Whether `list` goes on past its `k`-th row at the same distance.
pub(crate) fn is_tied(list: &[Near], k: usize) -> bool {
    list.get(k).is_some_and(|next| next.0 == list[k - 1].0)
}

impl Poll<'_> {
    /// Visits each of the ascending `queries` once, in no particular order. They are all
    /// candidates or none is, and each has `k` others among those. A candidate that is a duplicate of a
    /// query may be visited with it.
    pub(crate) fn run(&self, queries: &[usize], visit: Visit<'_>) -> Result<()> {
        const WHAT: &str = "the neighbour lists";
        if queries.is_empty() {
            return Ok(());
        }
        let is_within = self.is_candidate(queries[0]);
        let width = (self.k + 1).min(self.candidates.len() - usize::from(is_within));
        // A search of all rows against themselves computes each pair once, for both.
        let is_most = is_within && queries.len() > self.candidates.len() / 2;
        let searched = if is_most { self.candidates } else { queries };
        let mut entries = self.search(searched, self.candidates, width)?;
        let mut lists = memory::with_capacity(WHAT, queries.len() * width)?;
        let mut wanted = queries.iter().peekable();
        for row in searched {
            let list = entries.by_ref().take(width);
            match wanted.next_if_eq(&row) {
                Some(_) => lists.extend(list),
                None => list.for_each(drop),
            }
        }
        drop(entries);
        self.finish(queries, &lists, visit)
    }

    /// As [`run`](Self::run), given the `k + 1` nearest candidates of each query, or all there are.
    pub(crate) fn finish(&self, queries: &[usize], lists: &[Near], visit: Visit<'_>) -> Result<()> {
        if queries.is_empty() {
            return Ok(());
        }
        let (mut tied, mut voters) = (Vec::new(), Vec::new());
        for (&row, list) in queries
            .iter()
            .zip(lists.chunks(lists.len() / queries.len()))
        {
            if is_tied(list, self.k) {
                tied.push((list[self.k].0, row));
            } else {
                voters.clear();
                voters.extend(list[..self.k].iter().map(Voters::one));
                visit(&[row], &voters);
            }
        }
        self.visit_tied(&tied, visit)
    }

    pub(super) fn is_candidate(&self, row: usize) -> bool {
        self.candidates.binary_search(&row).is_ok()
    }

    pub(super) fn search(
        &self,
        queries: &[usize],
        among: &[usize],
        width: usize,
    ) -> Result<impl ExactSizeIterator<Item = Near> + use<>> {
        let found =
            (self.distances).nearest(queries, among, width, TieOrder::Shuffled, self.report)?;
        Ok(found.into_entries())
    }
}
