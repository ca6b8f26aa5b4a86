//! How much each row of a growing class is surrounded by other classes.

use crate::Result;
use crate::neighbors::{Distances, Voters};
use crate::resampling::input::SamplerInput;
use crate::resampling::votes::VoteWeights;

/// The vote of the k nearest rows of any class around one row.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct NeighborVote {
    /// The weight of all k votes.
    pub(super) total: u64,
    /// The weight of the votes of other classes.
    pub(super) enemies: u64,
    pub(super) nearest_enemy: Option<usize>,
}

/// The vote around each row of the growing classes.
#[derive(Debug)]
pub(super) struct Surroundings {
    /// The rows of the growing classes, ascending.
    rows: Vec<usize>,
    votes: Vec<NeighborVote>,
}

impl Surroundings {
    /// Looks at the `k` nearest rows of any class, in one search for all classes.
    pub(super) fn new(
        distances: &Distances<'_>,
        input: &SamplerInput<'_>,
        needs: &[(usize, usize)],
        k: usize,
    ) -> Result<Self> {
        let labels = input.labels;
        let members = needs.iter().flat_map(|&(class, _)| &labels.rows[class]);
        let mut rows: Vec<usize> = members.copied().collect();
        rows.sort();
        let mut votes = vec![NeighborVote::default(); rows.len()];
        if k > 0 {
            let all: Vec<usize> = (0..labels.nrows()).collect();
            let poll = input.poll(distances, &all, k);
            poll.run(&rows, &mut |duplicates, voters| {
                let is_enemy =
                    |v: &&Voters<'_>| labels.codes[v.rows[0]] != labels.codes[duplicates[0]];
                let enemies = || voters.iter().filter(is_enemy);
                let weights = VoteWeights::new(voters.iter().copied(), k);
                let found = NeighborVote {
                    total: k as u64 * weights.one_vote(),
                    enemies: enemies().map(|v| weights.of(v)).sum(),
                    nearest_enemy: enemies().next().map(|v| v.rows[0]),
                };
                (duplicates.iter()).for_each(|&row| votes[position(&rows, row)] = found);
            })?;
        }
        Ok(Self { rows, votes })
    }

    pub(super) fn of(&self, row: usize) -> NeighborVote {
        self.votes[position(&self.rows, row)]
    }
}

fn position(rows: &[usize], row: usize) -> usize {
    rows.partition_point(|&other| other < row)
}
