//! Exact nearest rows under a metric that is not Euclidean.

use std::collections::BinaryHeap;

use crate::Result;
use crate::base::progress::{Callback, Meter};
use crate::base::{memory, parallel};
use crate::neighbors::Neighbors;

/// Candidates measured at a time, and the queries that share them while they are in the cache.
const STRETCH: usize = 256;
const QUERIES: usize = 16;

/// For each of `bases`, its `k` nearest other `members`, by distance and then by row.
///
/// Both lists are ascending, and `k` is from 1 to the number of other members. `from(query)` gives
/// a function that adds to `sums` the distances from that member to the members from `start` on.
/// It takes positions among the members, and no distance is negative or NaN.
pub(super) fn nearest<Add: Fn(usize, &mut [f64])>(
    bases: &[usize],
    members: &[usize],
    k: usize,
    from: impl Fn(usize) -> Add + Sync,
    report: Callback<'_>,
) -> Result<Neighbors> {
    const WHAT: &str = "the neighbours";
    let mut found = memory::filled(WHAT, memory::area(WHAT, bases.len(), k)?, (0, 0.0))?;
    let meter = Meter::start(report, bases.len())?;
    let done = parallel::map_chunks_mut(&mut found, QUERIES * k, |first, found| {
        // Stops at once if another task has been cancelled.
        meter.advance(0)?;
        let query = |base: &usize| {
            let at = members.partition_point(|row| row < base);
            (from(at), Best::new(at, k))
        };
        let mut queries: Vec<_> = bases[first / k..][..found.len() / k]
            .iter()
            .map(query)
            .collect();
        let mut buffer = [0.0; STRETCH];
        for start in (0..members.len()).step_by(STRETCH) {
            let sums = &mut buffer[..STRETCH.min(members.len() - start)];
            // Nothing later can displace k rows at distance 0.
            for (add, best) in queries.iter_mut().filter(|query| query.1.bound > 0) {
                sums.fill(0.0);
                add(start, sums);
                best.offer(start, sums);
            }
        }
        let ranked = queries
            .into_iter()
            .flat_map(|(_, best)| best.heap.into_sorted_vec());
        for (slot, (bits, at)) in found.iter_mut().zip(ranked) {
            *slot = (members[at], f64::from_bits(bits));
        }
        meter.advance(found.len() / k)
    });
    done.into_iter().collect::<Result<()>>()?;
    let (indices, squared) = found.into_iter().unzip();
    Neighbors::new(k, indices, squared)
}

/// The nearest candidates so far. Distances are kept as bits, whose order is theirs.
struct Best {
    query: usize,
    k: usize,
    heap: BinaryHeap<(u64, usize)>,
    /// What a later candidate must be below.
    bound: u64,
}

impl Best {
    fn new(query: usize, k: usize) -> Self {
        Self {
            query,
            k,
            heap: BinaryHeap::with_capacity(k + 1),
            bound: u64::MAX,
        }
    }

    fn offer(&mut self, start: usize, distances: &[f64]) {
        for (at, distance) in (start..).zip(distances) {
            if distance.to_bits() < self.bound && at != self.query {
                self.heap.push((distance.to_bits(), at));
                if self.heap.len() > self.k {
                    self.heap.pop();
                }
                if let Some(worst) = self.heap.peek().filter(|_| self.heap.len() == self.k) {
                    self.bound = worst.0;
                }
            }
        }
    }
}
