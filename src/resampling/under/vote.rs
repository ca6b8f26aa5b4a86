//! How a row's neighbours decide whether it stays.

use super::remaining::Remaining;
use crate::Result;
use crate::neighbors::{Near, Voters, is_tied};

/// What a row needs from its neighbours in order to stay. It never votes for itself.
///
/// The voters are its k nearest rows and every row that ties with the k-th, one vote each. So the
/// order of the rows decides nothing.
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

    /// Whether `voters`, nearest first, vote `row` out.
    pub(super) fn rejects<'v>(
        &mut self,
        row: usize,
        voters: impl Iterator<Item = Voters<'v>> + Clone,
    ) -> bool {
        let class_of = |voters: Voters<'_>| self.codes[voters.rows[0]] as usize;
        let (own, mut classes) = (self.codes[row] as usize, voters.clone().map(class_of));
        if self.vote == Vote::Unanimous {
            return classes.any(|class| class != own);
        }
        let (mut most, mut rejected, mut reached) = (0, false, 0.0);
        for voters in voters {
            // Rows at one distance vote together.
            rejected |= self.every_prefix && voters.squared > reached && most > self.tally[own];
            reached = voters.squared;
            self.tally[class_of(voters)] += voters.votes;
            most = most.max(self.tally[class_of(voters)]);
        }
        rejected |= most > self.tally[own];
        classes.for_each(|class| self.tally[class] = 0);
        rejected
    }

    /// Whether `row` stays however many rows of its own class join its `k + 1` nearest so far.
    ///
    /// A friend that joins adds a vote for the row and can only take votes from its rivals, unless
    /// a tie hides more of those past the end of a vote.
    fn clears(&mut self, row: usize, list: &[Near], k: usize) -> bool {
        let fewest = if self.every_prefix { 1 } else { k };
        !(fewest..=k).any(|k| is_tied(list, k))
            && !self.rejects(row, list[..k].iter().map(Voters::one))
    }
}

impl Remaining<'_> {
    /// For each input row, whether it is among `queries` and its voters of `k` vote it out.
    ///
    /// `witness` is given each row that stays, and the `k` rows that prove it for as long as none
    /// of them is removed. It is given none if more have voted.
    pub(super) fn voted_out(
        &self,
        mut queries: Vec<usize>,
        k: usize,
        ballot: &mut Ballot<'_>,
        witness: &mut dyn FnMut(usize, Option<&[usize]>),
    ) -> Result<Vec<bool>> {
        self.check_voters(k)?;
        let (largest, rest) = self.largest_and_rest();
        let (mut doubtful, mut lists, mut proof) = (Vec::new(), Vec::new(), Vec::new());
        if self.kept.len() > k + 1 && self.sifting_pays(queries.len(), rest.len(), k)? {
            let is_rare = |row: &usize| self.differ(*row, largest[0]);
            let common;
            (queries, common) = queries.into_iter().partition(is_rare);
            (doubtful, lists) = self.sift(common, (&rest, &largest), k + 1, |row, list| {
                let is_cleared = ballot.clears(row, list, k);
                if is_cleared {
                    proof.clear();
                    proof.extend(list[..k].iter().map(|near| near.1));
                    witness(row, Some(&proof));
                }
                !is_cleared
            })?;
        }
        let mut rejected = self.flags();
        let mut judge = |rows: &[usize], voters: &[Voters<'_>]| {
            let is_rejected = ballot.rejects(rows[0], voters.iter().copied());
            proof.clear();
            proof.extend(voters.iter().flat_map(|voters| voters.rows).take(k + 1));
            for &row in rows {
                rejected[row] = is_rejected;
                witness(row, (proof.len() == k).then_some(&proof));
            }
        };
        let poll = self.poll(&self.kept, k);
        poll.finish(&doubtful, &lists, &mut judge)?;
        poll.run(&queries, &mut judge)?;
        Ok(rejected)
    }
}
