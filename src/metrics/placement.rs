//! Where a score stands among the scores of one class.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::Result;
use crate::base::float::power_of_two_below;
use crate::base::memory;
use crate::base::ties::{self, SortedScores};

/// Searches that advance together. One binary search waits on memory at every step; these do not
/// depend on one another, so their waits overlap.
const LANES: usize = 64;

const WHAT: &str = "the sorted scores";

/// For any score, the weight of a class's rows that it beats, with a tie counting half.
///
/// Weights are in the class's own power of two, so placements among whole rows are exact.
#[derive(Debug)]
pub(super) struct Placements {
    /// The distinct scores, ascending, and then +∞.
    scores: Vec<f64>,
    buckets: Buckets,
    /// For each of the scores, the placement of a score just below it.
    placements: Vec<f64>,
    total: f64,
}

impl Placements {
    /// Placements among `sorted`, which are not empty. To beat a row is to be higher if `upward`,
    /// and else lower.
    pub(super) fn new(sorted: &SortedScores, upward: bool) -> Result<Self> {
        let mut ties = memory::with_capacity(WHAT, sorted.ties().most())?;
        ties.extend(sorted.ties());
        let mut scores = memory::with_capacity(WHAT, ties.len() + 1)?;
        scores.extend(ties.iter().map(|tie| tie.score));
        let buckets = Buckets::new(&scores)?;
        scores.push(f64::INFINITY);

        let unit = power_of_two_below(ties.iter().map(|tie| tie.mass).sum());
        let mut placements = memory::filled(WHAT, scores.len(), 0.0)?;
        let mut total = 0.0;
        for step in 0..ties.len() {
            let at = if upward { step } else { ties.len() - 1 - step };
            total += ties[at].mass / unit;
            placements[at + usize::from(upward)] = total;
        }
        Ok(Self {
            scores,
            buckets,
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
        rows: Range<usize>,
        score: impl Fn(usize) -> f64,
        mut visit: impl FnMut(usize, f64),
    ) {
        let (mut values, mut at) = ([0.0; LANES], [0; LANES]);
        for start in rows.clone().step_by(LANES) {
            let values = &mut values[..LANES.min(rows.end - start)];
            for (value, row) in values.iter_mut().zip(start..) {
                *value = ties::rank(score(row));
            }
            self.search(values, &mut at[..values.len()]);
            for (value, &at) in values.iter_mut().zip(&at) {
                let past_tie = at + usize::from(self.scores[at] == *value);
                *value = (self.placements[at] + self.placements[past_tie]) / 2.0;
            }
            for (&placement, row) in values.iter().zip(start..) {
                visit(row, placement);
            }
        }
    }

    /// Finds the first score that is not below each sought one.
    fn search(&self, sought: &[f64], at: &mut [usize]) {
        // Each answer lies in `at..at + size`.
        let mut size = 1;
        for (at, &sought) in at.iter_mut().zip(sought) {
            let bucket = self.buckets.around(sought);
            (*at, size) = (bucket.start, size.max(bucket.end - bucket.start + 1));
        }
        for at in at.iter_mut() {
            *at = (*at).min(self.scores.len() - size);
        }
        while size > 1 {
            let half = size / 2;
            let probes = &self.scores[half - 1..];
            for (at, &sought) in at.iter_mut().zip(sought) {
                *at = select_unpredictable(probes[*at] < sought, *at + half, *at);
            }
            size -= half;
        }
    }
}

/// Buckets of equal width over sorted scores, which spare a search its first steps.
///
/// However the arithmetic rounds or overflows, a higher score never gets a lower bucket, and that
/// is all that the search relies on. Where scores crowd into one bucket it is a plain binary
/// search.
#[derive(Debug)]
struct Buckets {
    lowest: f64,
    per_width: f64,
    last: f64,
    /// For each bucket and one more, how many scores lie in the buckets before it.
    starts: Vec<usize>,
}

impl Buckets {
    fn new(sorted: &[f64]) -> Result<Self> {
        // More would no longer stay in the cache.
        let count = sorted.len().min(1 << 15);
        // An infinite score would leave the buckets no width, so it shares that of its neighbour.
        let mut inner = sorted
            .iter()
            .copied()
            .filter(|score| score.abs() < f64::MAX);
        let lowest = inner.next().unwrap_or(0.0);
        let mut buckets = Self {
            lowest,
            per_width: count as f64 / (inner.next_back().unwrap_or(lowest) - lowest),
            last: (count - 1) as f64,
            starts: memory::filled(WHAT, count + 1, 0)?,
        };
        for &score in sorted {
            let bucket = buckets.index(score);
            buckets.starts[bucket + 1] += 1;
        }
        for bucket in 0..count {
            buckets.starts[bucket + 1] += buckets.starts[bucket];
        }
        Ok(buckets)
    }

    #[inline]
    fn index(&self, score: f64) -> usize {
        // The cast takes a negative number, and the NaN of 0 × ∞, to 0.
        let index = (score - self.lowest) * self.per_width;
        (if index > self.last { self.last } else { index }) as u16 as usize
    }

    /// The positions of the scores in the same bucket as `score`.
    #[inline]
    fn around(&self, score: f64) -> Range<usize> {
        let bucket = self.index(score);
        self.starts[bucket]..self.starts[bucket + 1]
    }
}
