//! Sifting: a neighbour search that drops each query as soon as its verdict is known.
//!
//! A query's *friends* are the rows of its own class, and its *enemies* are the other rows. Most
//! majority rows are safe: among all enemies and a small sample of friends their neighbours are
//! friends already, and more friends can only confirm that. So the friends are searched in
//! samples that double in size, each only by the queries that are still undecided.

use super::remaining::Remaining;
use crate::Result;
use crate::base::memory;
use crate::neighbors::{Near, TieOrder};

/// The fewest candidates that repay the cost of starting a search.
const SMALLEST_SAMPLE: usize = 128;
/// Sifting pays only while at most one row in this many is an enemy.
const ROWS_PER_ENEMY: usize = 8;
/// Sifting costs a query about as much as brute force among this many rows for each enemy.
const COST_PER_ENEMY: usize = 4;

impl Remaining<'_> {
    /// Whether sifting this many `queries` is faster than one search among all kept rows. It is not
    /// where a tree answers a query for less.
    pub(super) fn sifting_pays(&self, queries: usize, enemies: usize, k: usize) -> Result<bool> {
        if enemies > self.kept.len() / ROWS_PER_ENEMY {
            return Ok(false);
        }
        let size = COST_PER_ENEMY * enemies;
        if queries <= self.kept.len() / 2 || size <= k.max(SMALLEST_SAMPLE) {
            return Ok(true);
        }
        let sample = self.kept.iter().step_by(self.kept.len() / size);
        Ok(!(self.distances).span_few_dimensions(&Vec::from_iter(sample.copied()), k)?)
    }

    /// Finds the `k` nearest rows to each of `queries` among `enemies` and `friends`, for as long
    /// as the query `is_undecided`. The two lists are disjoint, and together have more than `k`
    /// rows.
    ///
    /// `is_undecided` is given a query and its nearest rows so far, nearest first. Every round
    /// covers all enemies, so it may return false only if more friends cannot change the verdict.
    /// Returns the queries that are still undecided after the last round, and their nearest rows.
    pub(super) fn sift(
        &self,
        mut queries: Vec<usize>,
        (enemies, friends): (&[usize], &[usize]),
        k: usize,
        mut is_undecided: impl FnMut(usize, &[Near]) -> bool,
    ) -> Result<(Vec<usize>, Vec<Near>)> {
        let least = enemies.len().max(k + 1).max(SMALLEST_SAMPLE);
        let mut stride = 1 << (friends.len() / least).max(1).ilog2();
        let mut sample: Vec<usize> = friends.iter().copied().step_by(stride).collect();
        sample.extend(enemies);
        // A stable sort merges the two ascending runs.
        sample.sort();

        // `k` entries for each query, once there has been a search.
        let mut lists: Vec<Near> = Vec::new();
        let (mut fresh, mut merged) = (Vec::new(), Vec::<Near>::new());
        // The queries whose lists more friends could still change.
        let mut open = queries.clone();
        while !open.is_empty() {
            let report = self.input.report();
            let found = (self.distances).nearest(&open, &sample, k, TieOrder::Shuffled, report)?;
            let mut found = found.into_entries();
            let mut earlier = lists.chunks_exact(k);
            let mut next = memory::with_capacity("the neighbour lists", queries.len() * k)?;
            open.clear();
            queries.retain(|&query| {
                let mut old = earlier.next().unwrap_or_default();
                if is_final(old) {
                    next.extend(old);
                    return true;
                }
                fresh.clear();
                fresh.extend(found.by_ref().take(k));
                let mut new = &fresh[..];
                merged.clear();
                for _ in 0..k {
                    let is_old = old.first().is_some_and(|old| old.0 <= new[0].0);
                    merged.extend(if is_old { &mut old } else { &mut new }.split_off_first());
                }
                let stays = is_undecided(query, &merged);
                if stays {
                    next.extend(&merged);
                    open.extend((!is_final(&merged)).then_some(query));
                }
                stays
            });
            lists = next;
            if stride == 1 {
                break;
            }
            sample = Vec::from_iter(friends[stride / 2..].iter().copied().step_by(stride));
            stride /= 2;
        }
        Ok((queries, lists))
    }
}

/// Whether no row can be nearer than those in `list`, as for a row with many duplicates.
fn is_final(list: &[Near]) -> bool {
    list.last().is_some_and(|last| last.0 == 0.0)
}
