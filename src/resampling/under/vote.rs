//! How a row's neighbours decide whether it stays.

use super::remaining::Remaining;
use super::witnesses::Witnesses;
use crate::Result;
use crate::neighbors::{Near, Voters, is_tied};
use crate::resampling::votes::VoteWeights;

/// What a row needs from its neighbours in order to stay. A row never votes for itself.
///
/// Its k nearest rows have one vote each. If more rows tie at the k-th distance than there are votes
/// left, all of them share those votes equally, so the order of the rows decides nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vote {
    /// The row is removed only if another class has strictly more votes than its own. A tied vote
    /// keeps it, so the names of the classes never matter. imbalanced-learn's `kind_sel="mode"`
    /// gives a tied vote to the class that sorts first.
    #[default]
    Majority,
    /// The row is removed if any neighbour is of another class. This removes far more rows, and is
    /// imbalanced-learn's `kind_sel="all"`.
    ///
    /// Where tied rows share votes, the other classes need half a vote in all. So a few minority
    /// rows among thousands of identical majority rows do not remove them.
    Unanimous,
}

/// Counts votes in time linear in the neighbours, however many classes there are.
pub(super) struct Ballot<'a> {
    codes: &'a [u32],
    vote: Vote,
    /// The number of votes on each row.
    k: usize,
    /// Whether the row must also survive the vote of its nearest 1, 2, … neighbours.
    every_prefix: bool,
    /// For each class, the weight of its votes. All are 0 between rows.
    tally: Vec<u64>,
}

impl<'a> Ballot<'a> {
    pub(super) fn new(remaining: &Remaining<'a>, vote: Vote, k: usize, every_prefix: bool) -> Self {
        Self {
            codes: &remaining.labels.codes,
            vote,
            k,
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
        let class_of = |voters: &Voters<'_>| self.codes[voters.rows[0]] as usize;
        let own = self.codes[row] as usize;
        let weights = VoteWeights::new(voters.clone(), self.k);
        if self.vote == Vote::Unanimous {
            let enemies = voters.filter(|voters| class_of(voters) != own);
            return 2 * enemies.map(|voters| weights.of(&voters)).sum::<u64>()
                >= weights.one_vote();
        }
        let (mut most, mut rejected, mut reached) = (0, false, 0.0);
        for voters in voters.clone() {
            // A prefix that ends inside a tie is an average of the prefixes on either side of the
            // tie, so it rejects the row only if one of those does.
            rejected |= self.every_prefix && voters.squared > reached && most > self.tally[own];
            reached = voters.squared;
            self.tally[class_of(&voters)] += weights.of(&voters);
            most = most.max(self.tally[class_of(&voters)]);
        }
        rejected |= most > self.tally[own];
        voters.for_each(|voters| self.tally[class_of(&voters)] = 0);
        rejected
    }

    /// Whether `row` stays however many friends join `list`, its k + 1 nearest rows so far.
    ///
    /// A friend that joins adds a vote for the row and can only take votes from its enemies. But a
    /// tie at the k-th distance may hide more enemies past the end of the list.
    fn clears(&mut self, row: usize, list: &[Near]) -> bool {
        !is_tied(list, self.k) && !self.rejects(row, list[..self.k].iter().map(Voters::one))
    }
}

impl Remaining<'_> {
    /// For each input row, whether it is among `queries` and its neighbours vote it out.
    ///
    /// `record` is given identical rows and their [witnesses](super::witnesses): the verdict holds
    /// for as long as no witness is removed.
    pub(super) fn voted_out(
        &self,
        mut queries: Vec<usize>,
        ballot: &mut Ballot<'_>,
        record: &mut dyn FnMut(&[usize], &[usize]),
    ) -> Result<Vec<bool>> {
        let k = ballot.k;
        self.check_voters(k)?;
        let (largest, rest) = self.largest_and_rest();
        let (mut undecided, mut lists) = (Vec::new(), Vec::new());
        if self.kept.len() > k + 1 && self.sifting_pays(queries.len(), rest.len(), k)? {
            let is_minority = |row: &usize| self.differ(*row, largest[0]);
            let majority;
            (queries, majority) = queries.into_iter().partition(is_minority);
            let mut voters = Vec::new();
            (undecided, lists) = self.sift(majority, (&rest, &largest), k + 1, |row, list| {
                let is_cleared = ballot.clears(row, list);
                if is_cleared {
                    voters.clear();
                    voters.extend(list[..k].iter().map(|near| near.1));
                    record(&[row], &voters);
                }
                !is_cleared
            })?;
        }
        let mut rejected = self.flags();
        let mut firsts = Vec::new();
        let mut judge = |rows: &[usize], voters: &[Voters<'_>]| {
            let is_rejected = ballot.rejects(rows[0], voters.iter().copied());
            rows.iter().for_each(|&row| rejected[row] = is_rejected);
            firsts.clear();
            let groups = voters.iter().flat_map(Voters::duplicates);
            firsts.extend(groups.map(|rows| rows[0]).take(Witnesses::most(k) + 1));
            record(rows, &firsts);
        };
        let poll = self.poll(&self.kept, k);
        poll.finish(&undecided, &lists, &mut judge)?;
        poll.run(&queries, &mut judge)?;
        Ok(rejected)
    }
}
