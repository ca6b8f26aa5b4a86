//! The neighbourhood cleaning rule.

use super::cleaner::cleaner;
use super::edited::OUTVOTED;
use super::remaining::Remaining;
use super::vote::Ballot;
use super::{Clean, Vote};
use crate::base::input;
use crate::neighbors::Search;
use crate::resampling::builder::setter;
use crate::{Label, Result};

/// The neighbourhood cleaning rule (Laurikkala, 2001): edited nearest neighbours that also removes
/// the majority rows around misclassified minority rows.
///
/// Each row's neighbours in the whole input take a [majority vote](Vote::Majority) on it. A row of
/// a cleaned class that loses is removed. A protected row that loses stays, and its neighbours of
/// the cleaned classes are removed instead. With no class protected it is the same as
/// [`EditedNeighbors`](super::EditedNeighbors). The seed is not used.
///
/// Rows tied at the k-th distance share the remaining votes, but a protected row removes only rows
/// that are among its k nearest however the tie is broken. So one minority row cannot remove a
/// large group of duplicate rows.
///
/// imbalanced-learn's `NeighbourhoodCleaningRule` lets a protected row vote for itself, and so
/// removes fewer rows.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{NeighborhoodCleaning, Resample};
///
/// // The fraud at 2.4 is outvoted, so the three rows around it are removed.
/// let x = array![[0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [2.4], [20.0], [21.0], [22.0]];
/// let y = ["ok", "ok", "ok", "ok", "ok", "ok", "fraud", "fraud", "fraud", "fraud"];
/// let out = NeighborhoodCleaning::new().resample(&x, &y, 0)?;
/// assert_eq!(out.x().column(0), array![0.0, 4.0, 5.0, 2.4, 20.0, 21.0, 22.0]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error if the search does not allow a value, `x` has no more rows than
/// `neighbors`, `y` has one class, `min_size_ratio` is negative or not finite, or a class would
/// lose every row.
#[doc(alias("NCR", "NeighbourhoodCleaningRule"))]
#[derive(Debug, Clone, PartialEq)]
pub struct NeighborhoodCleaning<L: Label> {
    neighbors: usize,
    min_size_ratio: f64,
    clean: Clean<L>,
    search: Search,
}

impl<L: Label> NeighborhoodCleaning<L> {
    /// Votes of 3 neighbours, with all but the [majority classes](Clean::Common) protected.
    pub fn new() -> Self {
        Self {
            neighbors: 3,
            min_size_ratio: 0.5,
            clean: Clean::default(),
            search: Search::new(),
        }
    }

    /// Sets how many neighbours vote, at most 10,000. Rows tied at the last distance share the
    /// remaining votes.
    #[must_use]
    pub fn neighbors(mut self, neighbors: usize) -> Self {
        self.neighbors = neighbors;
        self
    }

    /// Spares small classes: an outvoted protected row removes a neighbour only if the neighbour's
    /// class is at least this many times the size of its own. The default is the paper's 0.5.
    #[must_use]
    pub fn min_size_ratio(mut self, min_size_ratio: f64) -> Self {
        self.min_size_ratio = min_size_ratio;
        self
    }

    setter!(clean);
    setter!(search);

    fn remove_rows(&self, remaining: &mut Remaining<'_>) -> Result<()> {
        apply_rule(remaining, self.neighbors, self.min_size_ratio)
    }
}

cleaner!(NeighborhoodCleaning);

fn apply_rule(remaining: &mut Remaining<'_>, k: usize, ratio: f64) -> Result<()> {
    input::non_negative("min_size_ratio", ratio)?;
    let labels = remaining.labels;
    let size = |row| labels.counts[labels.class_of(row)] as f64;
    let mut ballot = Ballot::new(remaining, Vote::Majority, k, false);

    let cleaned = remaining.kept_where(|row| remaining.is_cleaned(row));
    let mut marked = remaining.voted_out(cleaned, &mut ballot, &mut |_, _| {})?;
    let protected = remaining.kept_where(|row| !remaining.is_cleaned(row));
    let poll = remaining.poll(&remaining.kept, k);
    poll.run(&protected, &mut |rows, voters| {
        if !ballot.rejects(rows[0], voters.iter().copied()) {
            return;
        }
        let is_crowded = voters.iter().map(|voters| voters.votes).sum::<usize>() > k;
        let last = voters[voters.len() - 1].squared;
        let nearest = voters.iter().filter(|v| !is_crowded || v.squared < last);
        for &other in nearest.flat_map(|voters| voters.rows) {
            marked[other] |= size(other) / size(rows[0]) >= ratio;
        }
    })?;
    remaining.remove(|row| marked[row], OUTVOTED)
}
