//! Where a score stands among the scores of one class.

use std::hint::select_unpredictable;

use super::scale;
use super::scored::{Tie, to_key};
use crate::Result;
use crate::base::memory;

/// Searches that advance together. One binary search waits on memory at every step; these do not
/// depend on one another, so their waits overlap.
const LANES: usize = 8;

/// For any score, the weight of a class's rows that it beats, with a tie counting half.
///
/// Weights are in the class's own [`scale::unit`], so placements among whole rows are exact.
#[derive(Debug)]
pub(super) struct Placements {
    /// The distinct scores as ascending keys, then one key above them all.
    keys: Vec<i64>,
    /// For each key, the placement of a score just below it, and of one equal to it.
    placements: Vec<[f64; 2]>,
    total: f64,
}

impl Placements {
    /// Placements among `ties`, which are not empty. To beat a row is to be higher if `upward`,
    /// and else lower.
    pub(super) fn new(ties: &[Tie], upward: bool) -> Result<Self> {
        const WHAT: &str = "the sorted scores";
        let mut keys = memory::with_capacity(WHAT, ties.len() + 1)?;
        keys.extend(ties.iter().map(|tie| to_key(tie.score)));
        keys.push(i64::MAX);

        let unit = scale::unit(ties.iter().map(|tie| tie.mass).sum());
        let mut placements = memory::filled(WHAT, keys.len(), [0.0; 2])?;
        let mut total = 0.0;
        for step in 0..ties.len() {
            let at = if upward { step } else { ties.len() - 1 - step };
            let mass = ties[at].mass / unit;
            placements[at][1] = total + mass / 2.0;
            total += mass;
            placements[at + usize::from(upward)][0] = total;
        }
        Ok(Self {
            keys,
            placements,
            total,
        })
    }

    /// The placement of a score that beats every row.
    pub(super) fn total(&self) -> f64 {
        self.total
    }

    /// Calls `visit` with each of `rows`, in order, and the placement of its score.
    #[inline]
    pub(super) fn for_each(
        &self,
        rows: std::ops::Range<usize>,
        score: impl Fn(usize) -> f64,
        mut visit: impl FnMut(usize, f64),
    ) {
        for start in rows.clone().step_by(LANES) {
            let keys = std::array::from_fn(|lane| to_key(score((start + lane).min(rows.end - 1))));
            for (row, placement) in (start..rows.end).zip(self.search(keys)) {
                visit(row, placement);
            }
        }
    }

    #[inline]
    fn search(&self, sought: [i64; LANES]) -> [f64; LANES] {
        // Each lane's first key that is not below the sought one lies in `at..at + size`.
        let (mut at, mut size) = ([0; LANES], self.keys.len());
        while size > 1 {
            let half = size / 2;
            let probes = &self.keys[half - 1..];
            for (at, &sought) in at.iter_mut().zip(&sought) {
                *at = select_unpredictable(probes[*at] < sought, *at + half, *at);
            }
            size -= half;
        }
        std::array::from_fn(|lane| {
            let tied = self.keys[at[lane]] == sought[lane];
            self.placements[at[lane]][usize::from(tied)]
        })
    }
}
