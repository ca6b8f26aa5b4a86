//! Edited nearest neighbours: once, repeated, and AllKNN.

use super::cleaner::cleaner;
use super::remaining::Remaining;
use super::vote::Ballot;
use super::witnesses::Witnesses;
use super::{Clean, Vote};
use crate::neighbors::Search;
use crate::resampling::builder::setter;
use crate::{Label, Result};

/// How many times [`EditedNeighbors`] votes on each row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Editing {
    /// One vote.
    #[default]
    Once,
    /// Votes again among the rows left, until a vote removes none (Tomek, 1976).
    ///
    /// imbalanced-learn also stops after 100 passes, or when a class falls below the smallest.
    Repeated,
    /// A row must survive the votes of its nearest 1, 2, … k neighbours (Tomek, 1976).
    ///
    /// Every vote is taken on the whole input, as in the paper. imbalanced-learn's `AllKNN`
    /// removes rows between one vote and the next.
    AllKnn,
}

/// Removes the rows that their nearest neighbours vote against (Wilson, 1972).
///
/// All votes are taken before any is removed. The default is Wilson's majority vote of 3, where
/// imbalanced-learn's `EditedNearestNeighbours` requires [unanimity](Vote::Unanimous). The seed is
/// not used. [`Chain`](crate::resampling::Chain) has the recipe for imbalanced-learn's `SMOTEENN`.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{EditedNeighbors, Resample};
///
/// // One "ok" row lies among the frauds.
/// let x = array![[0.0], [1.0], [2.0], [3.0], [8.0], [8.5], [9.0], [10.0]];
/// let y = ["ok", "ok", "ok", "ok", "fraud", "ok", "fraud", "fraud"];
/// let out = EditedNeighbors::new().resample(&x, &y, 0)?;
/// assert_eq!(out.x().column(0), array![0.0, 1.0, 2.0, 3.0, 8.0, 9.0, 10.0]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error if the search does not allow a value, `y` has one class, a pass
/// starts with no more rows than `neighbors`, or a class would lose every row.
#[doc(alias(
    "ENN",
    "EditedNearestNeighbours",
    "RepeatedEditedNearestNeighbours",
    "AllKNN"
))]
#[derive(Debug, Clone, PartialEq)]
pub struct EditedNeighbors<L: Label> {
    neighbors: usize,
    vote: Vote,
    editing: Editing,
    clean: Clean<L>,
    search: Search,
}

impl<L: Label> EditedNeighbors<L> {
    /// One majority vote of 3 neighbours, on the [majority classes](Clean::Common).
    pub fn new() -> Self {
        Self {
            neighbors: 3,
            vote: Vote::Majority,
            editing: Editing::Once,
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

    /// Sets what a row needs from the vote in order to stay.
    #[must_use]
    pub fn vote(mut self, vote: Vote) -> Self {
        self.vote = vote;
        self
    }

    /// Sets how many times each row is voted on.
    #[must_use]
    pub fn editing(mut self, editing: Editing) -> Self {
        self.editing = editing;
        self
    }

    setter!(clean);
    setter!(search);

    fn remove_rows(&self, remaining: &mut Remaining<'_>) -> Result<()> {
        edit(remaining, self.neighbors, self.vote, self.editing)
    }
}

cleaner!(EditedNeighbors);

pub(super) const OUTVOTED: &str = "every row of it is outvoted by its neighbours, so protect the class with `clean` or use `Vote::Majority`";

fn edit(remaining: &mut Remaining<'_>, k: usize, vote: Vote, editing: Editing) -> Result<()> {
    remaining.check_voters(k)?;
    let mut ballot = Ballot::new(remaining, vote, k, editing == Editing::AllKnn);
    let mut queries = remaining.kept_where(|row| remaining.is_cleaned(row));
    if editing != Editing::Repeated {
        let removed = remaining.voted_out(queries, &mut ballot, &mut |_, _| {})?;
        return remaining.remove(|row| removed[row], OUTVOTED);
    }
    let mut witnesses = Witnesses::new(remaining.labels.nrows(), k)?;
    while !queries.is_empty() {
        let record = &mut |rows: &[usize], found: &[usize]| witnesses.record(rows, found);
        let removed = remaining.voted_out(queries, &mut ballot, record)?;
        if !removed.contains(&true) {
            break;
        }
        remaining.remove(|row| removed[row], OUTVOTED)?;
        queries = remaining
            .kept_where(|row| remaining.is_cleaned(row) && witnesses.may_change(row, &removed));
    }
    Ok(())
}
