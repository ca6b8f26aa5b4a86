//! How the k votes on a row are divided when rows tie at the k-th distance.
//!
//! A row nearer than the k-th distance has one vote, and the rows at that distance share the
//! remaining votes equally. A class then has as many votes as it would have on average if the tie
//! were broken at random. So the order of the rows decides nothing, and a large group of duplicate
//! rows cannot outweigh the rows that are nearer.

use crate::neighbors::Voters;

/// The weights of one row's voters. They are scaled to whole numbers, so comparisons are exact.
#[derive(Clone, Copy)]
pub(super) struct VoteWeights {
    kth_squared: f64,
    /// The number of rows at the k-th distance.
    tied: u64,
    /// The number of votes that the tied rows share.
    shared: u64,
}

impl VoteWeights {
    /// `voters` are the `k` nearest rows and all that tie with the k-th, nearest first.
    pub(super) fn new<'v>(voters: impl Iterator<Item = Voters<'v>>, k: usize) -> Self {
        let (mut kth_squared, mut nearer, mut tied) = (0.0, 0, 0);
        for voters in voters {
            if voters.squared > kth_squared {
                (kth_squared, nearer, tied) = (voters.squared, nearer + tied, 0);
            }
            tied += voters.votes;
        }
        Self {
            kth_squared,
            tied: tied as u64,
            shared: (k - nearer) as u64,
        }
    }

    /// The weight of one whole vote.
    pub(super) fn one_vote(self) -> u64 {
        self.tied
    }

    /// The total weight of a group of voters.
    pub(super) fn of(self, voters: &Voters<'_>) -> u64 {
        let is_nearer = voters.squared < self.kth_squared;
        voters.votes as u64 * if is_nearer { self.tied } else { self.shared }
    }
}
