//! The tests behind a floor on precision.
//!
//! Precision need not fall as the threshold does, so each candidate is a hypothesis of its own, and
//! the *risk*, 1 − confidence, must cover them all. The candidates are the ranks, which do not
//! depend on the labels. Given a score, the rows strictly above it are a random sample of the
//! population above it, so their errors are binomial.
//!
//! The risk is divided among *starts*: ranks that each double the one before. Going down from the
//! top, a candidate is tested at the summed risk of all the starts since the last failed test. A
//! ranking with no early errors thus gathers most of the risk for the test that matters, and a few
//! errors at the very top lose only a part of it.
//!
//! The thresholds that can be proved may all lie between two doublings. So a part of the risk goes
//! to further starts, whose spacing is smaller than the sampling noise in a count of errors.

use super::binomial::{errors_allowed, rows_needed};
use crate::base::order;

/// The share of its risk that each doubling, except the first, gives to the starts in between.
const BETWEEN: f64 = 0.3;

/// The sequence of tests on one ranking.
pub(super) struct PrecisionTests {
    error_rate: f64,
    /// The rank and the share of the risk of each start not yet reached, the next one last.
    starts: Vec<(f64, f64)>,
    gathered: f64,
    /// The number of errors that has passed a test since the last failure. With more rows and risk,
    /// they would pass again.
    allowed: Option<f64>,
}

impl PrecisionTests {
    /// Plans the tests for a ranking of `rows` rows.
    pub(super) fn new(rows: f64, error_rate: f64, risk: f64) -> Self {
        // The first start is the least rank that can pass on its own share, which shrinks as the
        // rows leave room for more starts.
        let plan = |count: u32| {
            let total = f64::from(count) / f64::from(count + 2);
            let share = move |at: u32| risk * 2.0 / f64::from((at + 2) * (at + 3)) / total;
            let first = rows_needed(error_rate, share(0));
            (0..count).map(move |at| (first * (1_u64 << at) as f64, share(at)))
        };
        let fits = |&count: &u32| plan(count).all(|(rank, _)| rank <= rows);
        let count = (2..64).take_while(fits).last().unwrap_or(1);
        let mut starts: Vec<(f64, f64)> = plan(count).collect();
        let mut spare = 0.0;
        for (_, share) in &mut starts[1..] {
            spare += BETWEEN * *share;
            *share *= 1.0 - BETWEEN;
        }
        if count > 1 {
            starts.extend(close_starts(starts[0].0, rows, spare));
        }
        order::by_key(&mut starts, |start| !order::float_key(start.0));
        Self {
            error_rate,
            starts,
            gathered: 0.0,
            allowed: None,
        }
    }

    /// The fewest positive rows with which any test can pass. Call this before the first test.
    pub(super) fn positives_needed(&self) -> f64 {
        self.starts.last().map_or(0.0, |start| start.0)
    }

    /// Tests the next candidate, which flags `rows` rows with `errors` among them and stands for
    /// every rank below `next_rows`.
    pub(super) fn passes(&mut self, rows: f64, errors: f64, next_rows: f64) -> bool {
        while let Some((_, share)) = self.starts.pop_if(|start| start.0 < next_rows) {
            self.gathered += share;
        }
        if rows == 0.0 || self.gathered == 0.0 {
            return false;
        }
        // No risk is large enough to allow more errors than the mean, rounded up.
        if self.allowed < Some(errors) && errors <= (rows * self.error_rate).ceil() {
            self.allowed = errors_allowed(rows, self.error_rate, self.gathered.min(0.5));
        }
        if self.allowed < Some(errors) {
            (self.gathered, self.allowed) = (0.0, None);
        }
        self.allowed.is_some()
    }
}

/// Starts above rank `first` and up to `last`, √rank / 2 apart, that share `risk` evenly over the
/// logarithm of the rank.
fn close_starts(first: f64, last: f64, risk: f64) -> impl Iterator<Item = (f64, f64)> {
    let per_log = risk / libm::log(last / first);
    let mut rank = first;
    std::iter::from_fn(move || {
        let previous = rank;
        // The floor on the step bounds the work for a tally of billions of rows.
        let step = (rank.sqrt() / 2.0).max(rank / 256.0);
        rank = (rank + step.ceil()).min(last);
        (previous < last).then(|| (rank, per_log * libm::log(rank / previous)))
    })
}
