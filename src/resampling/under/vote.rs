//! How a row's neighbours decide whether it stays.

use super::remaining::Remaining;
use crate::Result;

/// What a row needs from its neighbours in order to stay. It never votes for itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vote {
    /// The row goes only if another class has strictly more votes than its own. A tie keeps it,
    /// so the names of the classes never matter. imbalanced-learn's `kind_sel="mode"` gives a tie
    /// to the class that sorts first.
    #[default]
    Majority,
    /// The row goes if any neighbour is of another class. This removes far more, and is
    /// imbalanced-learn's `kind_sel="all"`.
    Unanimous,
}

/// Counts votes in time linear in the neighbours, however many classes there are.
pub(super) struct Ballot<'a> {
    codes: &'a [u32],
    vote: Vote,
    /// Whether the row must also survive the vote of its nearest 1, 2, … neighbours.
    every_prefix: bool,
    /// For each class, its votes. All 0 between rows.
    tally: Vec<usize>,
}

impl<'a> Ballot<'a> {
    pub(super) fn new(remaining: &Remaining<'a>, vote: Vote, every_prefix: bool) -> Self {
        Self {
            codes: &remaining.labels.codes,
            vote,
            every_prefix,
            tally: vec![0; remaining.labels.counts.len()],
        }
    }

    /// Whether `neighbors`, nearest first, vote `row` out.
    pub(super) fn rejects(&mut self, row: usize, neighbors: &[usize]) -> bool {
        let classes = || neighbors.iter().map(|&other| self.codes[other] as usize);
        let own = self.codes[row] as usize;
        if self.vote == Vote::Unanimous {
            return classes().any(|class| class != own);
        }
        let (mut most, mut rejected) = (0, false);
        for class in classes() {
            self.tally[class] += 1;
            most = most.max(self.tally[class]);
            rejected = (rejected && self.every_prefix) || most > self.tally[own];
        }
        classes().for_each(|class| self.tally[class] = 0);
        rejected
    }
}

impl Remaining<'_> {
    /// Those of `queries` that their `k` nearest kept rows vote out, in no particular order.
    ///
    /// `witness` is given lists of `k` rows. The last for a row that stays proves that it does,
    /// and goes on proving it for as long as none of those rows is removed.
    pub(super) fn voted_out(
        &self,
        mut queries: Vec<usize>,
        k: usize,
        ballot: &mut Ballot<'_>,
        mut witness: impl FnMut(usize, &[usize]),
    ) -> Result<Vec<usize>> {
        self.check_voters(k)?;
        let mut rejects = |row, list: &[usize]| {
            witness(row, list);
            ballot.rejects(row, list)
        };
        let (largest, rest) = self.largest_and_rest();
        let mut rejected = Vec::new();
        if self.sifting_pays(queries.len(), rest.len(), k)? {
            let is_rare = |row: &usize| self.differ(*row, largest[0]);
            let common;
            (queries, common) = queries.into_iter().partition(is_rare);
            // A friend that joins a list takes a vote from the farthest row and adds one to the
            // row's own class, so it never turns a vote against the row.
            rejected = self.sift(common, (&rest, &largest), k, &mut rejects)?;
        }
        self.for_each_list(&queries, k, |row, list| {
            if rejects(row, list) {
                rejected.push(row);
            }
        })?;
        Ok(rejected)
    }
}
