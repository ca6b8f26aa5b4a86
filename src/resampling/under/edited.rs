//! Edited nearest neighbours: once, repeated, and AllKNN.

use super::remaining::{self, Remaining};
use super::vote::Ballot;
use super::{Clean, Vote};
use crate::base::memory;
use crate::neighbors::Search;
use crate::resampling::input::{Input, Sampler};
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::{Label, Result};

/// How often [`EditedNeighbors`] puts rows to the vote.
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
/// All rows are judged before any is removed. The default is Wilson's majority vote of 3, where
/// imbalanced-learn's `EditedNearestNeighbours` asks for [unanimity](Vote::Unanimous). The seed is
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
/// Resampling fails if the search refuses a value, `y` has one class, a pass starts with no more
/// rows than `neighbors`, or a class would lose every row.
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
    /// One majority vote of 3 neighbours, on the [common classes](Clean::Common).
    pub fn new() -> Self {
        Self {
            neighbors: 3,
            vote: Vote::Majority,
            editing: Editing::Once,
            clean: Clean::default(),
            search: Search::new(),
        }
    }

    /// Sets how many neighbours vote, at most 10,000. Rows that tie with the last vote too.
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

    /// Sets how often rows are put to the vote.
    #[must_use]
    pub fn editing(mut self, editing: Editing) -> Self {
        self.editing = editing;
        self
    }

    /// Sets the classes that may lose rows.
    #[must_use]
    pub fn clean(mut self, clean: Clean<L>) -> Self {
        self.clean = clean;
        self
    }

    /// Sets how distance is measured.
    #[must_use]
    pub fn search(mut self, search: Search) -> Self {
        self.search = search;
        self
    }
}

impl<L: Label> Default for EditedNeighbors<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for EditedNeighbors<L> {
    fn plan(&self, classes: &[L], input: &Input<'_>) -> Result<Plan> {
        let cleaned = self.clean.resolve(classes, input.counts())?;
        remaining::after(input, cleaned, &|remaining| {
            edit(remaining, self.neighbors, self.vote, self.editing)
        })
    }

    fn stated_search(&self) -> Search {
        self.search.clone()
    }
}

resampler!(EditedNeighbors);

pub(super) const OUTVOTED: &str =
    "its neighbours vote out every row, so protect the class with `clean` or use a milder vote";

fn edit(remaining: &mut Remaining<'_>, k: usize, vote: Vote, editing: Editing) -> Result<()> {
    const WHAT: &str = "the neighbour lists";
    remaining.check_voters(k)?;
    let repeats = editing == Editing::Repeated;
    let width = if repeats { k } else { 0 };
    let cells = memory::area(WHAT, remaining.labels.nrows(), width)?;
    let mut witnesses = memory::filled(WHAT, cells, 0)?;

    let mut ballot = Ballot::new(remaining, vote, editing == Editing::AllKnn);
    // Rows with more voters than there is room for, which are put to every vote.
    let mut crowded = remaining.flags();
    let mut queries = remaining.kept_where(|row| remaining.is_cleaned(row));
    while !queries.is_empty() {
        let removed = remaining.voted_out(queries, k, &mut ballot, &mut |row, proof| {
            crowded[row] = proof.is_none();
            if let Some(proof) = proof {
                witnesses[row * width..][..width].copy_from_slice(&proof[..width]);
            }
        })?;
        remaining.remove(|row| removed[row], OUTVOTED)?;
        if !repeats || !removed.contains(&true) {
            break;
        }
        // Only a row that lost one of its voters can get another verdict.
        queries = remaining.kept_where(|row| {
            let voters = &witnesses[row * width..][..width];
            remaining.is_cleaned(row) && (crowded[row] || voters.iter().any(|&v| removed[v]))
        });
    }
    Ok(())
}
