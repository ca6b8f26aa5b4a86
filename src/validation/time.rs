//! Splits that train on the past and test on what follows.

use std::ops::Range;

use ndarray::AsArray;

use super::strata::check_enough;
use super::structure::{Structure, read_times};
use super::{Split, limits};
use crate::base::{input, memory, order};
use crate::{Error, Result};

const WHAT: &str = "the splits";

/// Tests on one period after another, and trains each time on earlier rows only.
///
/// The latest rows are divided into periods of about equal size. Rows of equal time stay together,
/// so a boundary moves to the nearest change of time. Labels do not matter: a period can lack a
/// rare class.
///
/// Where the times count up by 1, this is scikit-learn's `TimeSeriesSplit`. That class needs sorted
/// rows, and counts its gap and window in rows.
///
/// ```
/// use counterweight::validation::TimeSplit;
///
/// let day = [6, 1, 2, 3, 4, 5, 5, 6];
/// let splits = TimeSplit::new().folds(2).gap(1).split(&day)?;
///
/// // The test on day 5 trains on days 1 to 3, and that on day 6 on days 1 to 4.
/// assert_eq!((splits[0].train(), splits[0].test()), (&[1, 2, 3][..], &[5, 6][..]));
/// assert_eq!((splits[1].train(), splits[1].test()), (&[1, 2, 3, 4][..], &[0, 7][..]));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct TimeSplit {
    folds: usize,
    gap: u64,
    window: Option<u64>,
    test_share: Option<f64>,
}

impl Default for TimeSplit {
    fn default() -> Self {
        Self::new()
    }
}

impl TimeSplit {
    /// Five test periods, each trained on all that came before it.
    pub fn new() -> Self {
        Self {
            folds: 5,
            gap: 0,
            window: None,
            test_share: None,
        }
    }

    /// The number of test periods, from 1 to 100,000. The default is 5.
    #[must_use]
    pub fn folds(mut self, folds: usize) -> Self {
        self.folds = folds;
        self
    }

    /// The units of time just before each test period that are not trained on, such as the days
    /// that a label takes to arrive. With a gap of 7, a test from day 30 trains up to day 22. The
    /// default is 0.
    #[must_use]
    pub fn gap(mut self, gap: u64) -> Self {
        self.gap = gap;
        self
    }

    /// Trains only on this many units of time before the gap: a sliding window. By default the
    /// window expands, from the earliest row.
    #[must_use]
    pub fn window(mut self, window: u64) -> Self {
        self.window = Some(window);
        self
    }

    /// The share of the rows in all test periods together, above 0 and below 1. By default, the
    /// rows before the first period are about as many as those in each.
    #[must_use]
    pub fn test_share(mut self, test_share: f64) -> Self {
        self.test_share = Some(test_share);
        self
    }

    /// The splits, earliest first. `times` holds an integer for each row, in any order and any
    /// unit, such as days or seconds since some date.
    ///
    /// # Errors
    ///
    /// If the folds are outside their limits, the window is 0 or `test_share` is not between 0 and
    /// 1; if there are no more distinct times than folds, or a time does not fit `i64`; if the gap
    /// and window leave a period nothing to train on; or if the splits are too large to hold.
    pub fn split<'a, T: Copy + TryInto<i64> + 'a>(
        &self,
        times: impl AsArray<'a, T>,
    ) -> Result<Vec<Split>> {
        self.split_times(&read_times(times.into())?)
    }

    fn split_times(&self, times: &[i64]) -> Result<Vec<Split>> {
        limits::folds(self.folds, 1)?;
        if self.window == Some(0) {
            return Err(Error::parameter("window", 0, "1 or more"));
        }
        input::non_empty("times", times.len())?;
        let keys = (0..times.len()).map(|row| (times[row].abs_diff(i64::MIN), row));
        let mut sorted = memory::collect(WHAT, keys)?;
        order::sort_keys(&mut sorted);
        let time = |&(_, row): &(u64, usize)| i128::from(times[row]);
        let first_from = |from: i128| sorted.partition_point(|row| time(row) < from);

        // Each split is two ranges of the sorted rows.
        let (boundaries, mut ranges, mut total) = (self.boundaries(&sorted)?, Vec::new(), 0_usize);
        for test in boundaries.windows(2).map(|ends| ends[0]..ends[1]) {
            let start = time(&sorted[test.start]);
            let until = start - i128::from(self.gap);
            let from = self.window.map_or(i128::MIN, |w| until - i128::from(w));
            let train = first_from(from)..first_from(until);
            if train.is_empty() {
                return Err(self.nothing_to_train_on(start));
            }
            total = total.saturating_add(train.len() + test.len());
            ranges.push((train, test));
        }
        memory::probe::<usize>(WHAT, total)?;
        let rows =
            |range: Range<usize>| memory::collect(WHAT, sorted[range].iter().map(|key| key.1));
        let structure = Structure::Times(times.into());
        let split = |(train, test)| Ok(Split::new(rows(train)?, rows(test)?)?.with(&structure));
        ranges.into_iter().map(split).collect()
    }

    /// Where each test period starts among the `sorted` rows, and last where they all end.
    fn boundaries(&self, sorted: &[(u64, usize)]) -> Result<Vec<usize>> {
        let rows = sorted.len();
        let mut changes = memory::with_capacity(WHAT, rows)?;
        changes.extend((1..rows).filter(|&at| sorted[at - 1].0 < sorted[at].0));
        check_enough("times", changes.len(), "distinct times", self.folds)?;
        let period = match self.test_share {
            Some(share) => input::unit_open("test_share", share)? * rows as f64 / self.folds as f64,
            None => (rows / (self.folds + 1)) as f64,
        };

        let mut free = 0;
        let start = |later: usize| {
            // Each later period needs a change of its own.
            let allowed = &changes[free..changes.len() - later];
            let wanted = rows as f64 - (later + 1) as f64 * period;
            let next = allowed.partition_point(|&at| (at as f64) < wanted);
            let (below, above) = (next.saturating_sub(1), next.min(allowed.len() - 1));
            let miss = |at: usize| (allowed[at] as f64 - wanted).abs();
            let nearest = if miss(below) < miss(above) {
                below
            } else {
                above
            };
            free += nearest + 1;
            allowed[nearest]
        };
        Ok((0..self.folds).rev().map(start).chain([rows]).collect())
    }

    fn nothing_to_train_on(&self, start: i128) -> Error {
        let leaves = format!("leaves rows to train on before the test from time {start}");
        match self.window {
            Some(window) => {
                let expected = format!("one that, with a gap of {}, {leaves}", self.gap);
                Error::parameter("window", window, expected)
            }
            None => Error::parameter("gap", self.gap, format!("one that {leaves}")),
        }
    }
}
