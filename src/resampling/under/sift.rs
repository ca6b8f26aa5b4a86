//! A search that drops each query as soon as its verdict is known.
//!
//! Most rows of a large class are plainly safe: a small sample of their own class already gives
//! them friendly neighbours, and the rest of it can only give them more. So the class is searched
//! in samples that double in size, each only by the rows still in doubt.

use super::remaining::Remaining;
use crate::Result;
use crate::base::memory;
use crate::neighbors::{Near, Ties};

/// The fewest candidates that repay the cost of starting a search.
const SMALLEST_SAMPLE: usize = 128;
/// Sifting pays only while the other classes are at most one row in this many.
const RIVAL_SHARE: usize = 8;
/// It costs a query about what brute force does among this many rows for each rival.
const ROWS_PER_RIVAL: usize = 4;

impl Remaining<'_> {
    /// Whether sifting that many `queries` beats one search among all kept rows. It does not where
    /// a tree answers a query for less.
    pub(super) fn sifting_pays(&self, queries: usize, rivals: usize, k: usize) -> Result<bool> {
        if rivals > self.kept.len() / RIVAL_SHARE {
            return Ok(false);
        }
        let size = ROWS_PER_RIVAL * rivals;
        if queries <= self.kept.len() / 2 || size <= k.max(SMALLEST_SAMPLE) {
            return Ok(true);
        }
        let sample = self.kept.iter().step_by(self.kept.len() / size);
        let sample: Vec<usize> = sample.copied().collect();
        Ok(!self.distances.suits_tree(&sample, k)?)
    }

    /// Finds the `k` nearest rows to each of `queries` among `rivals` and `friends`, for as long as
    /// `in_doubt` holds of its list. The two are disjoint, and together have more than `k` rows.
    ///
    /// `in_doubt` is called on each list so far, nearest first. Every list covers all rivals, so a
    /// row that it clears must be one that more friends could not bring back into doubt. The rows
    /// still in doubt on their complete lists are returned, with those lists.
    pub(super) fn sift(
        &self,
        mut queries: Vec<usize>,
        (rivals, friends): (&[usize], &[usize]),
        k: usize,
        mut in_doubt: impl FnMut(usize, &[Near]) -> bool,
    ) -> Result<(Vec<usize>, Vec<Near>)> {
        let least = rivals.len().max(k + 1).max(SMALLEST_SAMPLE);
        let mut stride = 1 << (friends.len() / least).max(1).ilog2();
        let mut sample: Vec<usize> = friends.iter().copied().step_by(stride).collect();
        sample.extend(rivals);
        // A stable sort merges the two ascending runs.
        sample.sort();

        // `k` entries for each query, once there has been a search.
        let mut lists: Vec<Near> = Vec::new();
        let (mut fresh, mut merged) = (Vec::new(), Vec::<Near>::new());
        while !queries.is_empty() {
            let report = self.input.report();
            let found = (self.distances).nearest(&queries, &sample, k, Ties::Shuffled, report)?;
            let mut found = found.into_entries();
            let mut earlier = lists.chunks_exact(k);
            let mut next = memory::with_capacity("the neighbour lists", queries.len() * k)?;
            queries.retain(|&query| {
                fresh.clear();
                fresh.extend(found.by_ref().take(k));
                let (mut new, mut old) = (&fresh[..], earlier.next().unwrap_or_default());
                merged.clear();
                for _ in 0..k {
                    let is_old = old.first().is_some_and(|old| old.0 <= new[0].0);
                    merged.extend(if is_old { &mut old } else { &mut new }.split_off_first());
                }
                let stays = in_doubt(query, &merged);
                if stays {
                    next.extend(&merged);
                }
                stays
            });
            lists = next;
            if stride == 1 {
                break;
            }
            let midpoints = friends.iter().skip(stride / 2).step_by(stride);
            sample = midpoints.copied().collect();
            stride /= 2;
        }
        Ok((queries, lists))
    }
}
