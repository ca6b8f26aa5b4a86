//! Where a score stands among the scores of one class.
//!
//! The *placement* of a score is the weight of the class's rows that it beats, and the mean
//! placement of the other class is the ROC AUC. A lookup finds the score's *bucket*, one of many
//! ranges of equal width, and then does a binary search of the few scores in that bucket.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::base::float::power_of_two_below;
use crate::base::memory;
use crate::base::ties::{self, SortedScores};
use crate::{Error, Result};

/// Searches that advance together. One binary search waits on memory at every step; these do not
/// depend on one another, so their waits overlap.
const LANES: usize = 64;

/// The most ranges that [`Placements::region`] divides the buckets into.
pub(super) const REGIONS: usize = 64;

const MAX_BUCKETS: usize = 1 << 20;

const WHAT: &str = "the sorted scores";

/// For any score, the weight of a class's rows that it beats, with a tie counting half.
///
/// Weights are scaled by a power of two, so placements among unweighted rows are exact.
#[derive(Debug)]
pub(super) struct Placements {
    /// The distinct scores, ascending, and then +∞.
    scores: Vec<f64>,
    buckets: ScoreBuckets,
    steps: Steps,
    total: f64,
}

/// For each of the sorted scores, the placement of a score just below it.
#[derive(Debug)]
enum Steps {
    /// Every score has the same weight, so a lookup need not load a second table.
    Even {
        first: f64,
        step: f64,
    },
    Listed(Vec<f64>),
}

impl Placements {
    /// Placements among `sorted`, which must not be empty. A score beats the rows below it if
    /// `upward`, and otherwise those above it.
    pub(super) fn new(sorted: &SortedScores, upward: bool) -> Result<Self> {
        let mut scores = memory::with_capacity(WHAT, sorted.ties().most() + 1)?;
        let (mut mass, mut is_even) = (0.0, true);
        for tie in sorted.ties() {
            scores.push(tie.score);
            mass += tie.mass;
            is_even &= tie.mass == 1.0;
        }
        let (buckets, unit) = (ScoreBuckets::new(&scores)?, power_of_two_below(mass));
        scores.push(f64::INFINITY);

        let (steps, total) = if is_even {
            let (total, step) = (mass / unit, unit.recip());
            let (first, step) = if upward { (0.0, step) } else { (total, -step) };
            (Steps::Even { first, step }, total)
        } else {
            let (mut listed, mut total) = (memory::with_capacity(WHAT, scores.len())?, 0.0);
            let mut ties = sorted.ties();
            listed.push(total);
            while let Some(tie) = if upward {
                ties.next()
            } else {
                ties.next_back()
            } {
                total += tie.mass / unit;
                listed.push(total);
            }
            if !upward {
                listed.reverse();
            }
            (Steps::Listed(listed), total)
        };
        Ok(Self {
            scores,
            buckets,
            steps,
            total,
        })
    }

    /// The number of distinct scores.
    pub(super) fn len(&self) -> usize {
        self.scores.len() - 1
    }

    /// Which of [`REGIONS`] ranges of buckets a score falls in. The lookups in one region touch
    /// only that part of the tables.
    #[inline]
    pub(super) fn region(&self, score: f64) -> usize {
        self.buckets.index(score) >> self.buckets.region_shift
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
                *value = match &self.steps {
                    Steps::Even { first, step } => {
                        first + (at + past_tie) as i64 as f64 * step / 2.0
                    }
                    Steps::Listed(listed) => (listed[at] + listed[past_tie]) / 2.0,
                };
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
struct ScoreBuckets {
    lowest: f64,
    per_width: f64,
    last: f64,
    /// For each bucket and one more, how many scores lie in the buckets before it.
    starts: Vec<u32>,
    /// The bits to drop from a bucket to get its region.
    region_shift: u32,
}

impl ScoreBuckets {
    fn new(sorted: &[f64]) -> Result<Self> {
        if u32::try_from(sorted.len()).is_err() {
            let (what, elements) = (WHAT, sorted.len());
            return Err(Error::TooLarge { what, elements });
        }
        let count = sorted.len().min(MAX_BUCKETS);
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
            region_shift: count.div_ceil(REGIONS).next_power_of_two().ilog2(),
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
        (if index > self.last { self.last } else { index }) as u32 as usize
    }

    /// The positions of the scores in the same bucket as `score`.
    #[inline]
    fn around(&self, score: f64) -> Range<usize> {
        let bucket = self.index(score);
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }
}
