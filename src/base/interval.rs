//! Confidence intervals.

use std::fmt;

use super::error::Result;
use super::special::{binomial, normal};
use super::{input, table};

/// An estimate with a two-sided confidence interval.
///
/// Each function that returns an interval documents its assumptions.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Interval", try_from = "stored::Interval")
)]
pub struct Interval {
    estimate: f64,
    lower: f64,
    upper: f64,
    level: f64,
}

impl Interval {
    pub(crate) fn new(estimate: f64, lower: f64, upper: f64, level: f64) -> Self {
        Self {
            estimate,
            lower,
            upper,
            level,
        }
    }

    /// Wilson's score interval for a rate seen in a sample of `size` above 0.
    pub(crate) fn wilson(rate: f64, size: f64, level: f64) -> Result<Self> {
        let z = critical_value(level)?;
        // The two ends are the roots of a quadratic. Taking the lower from their product, and
        // each end from the side where it is small, avoids all cancellation.
        let ends = |rate: f64| {
            let far =
                size * rate + z * z / 2.0 + z * (size * rate * (1.0 - rate) + z * z / 4.0).sqrt();
            (
                if far > 0.0 {
                    rate * (size * rate / far)
                } else {
                    0.0
                },
                far / (size + z * z),
            )
        };
        let (lower, upper) = if rate <= 0.5 {
            ends(rate)
        } else {
            (ends(rate).0, 1.0 - ends(1.0 - rate).0)
        };
        Ok(Self::new(
            rate,
            lower.min(rate),
            upper.clamp(rate, 1.0),
            level,
        ))
    }

    /// The score interval for a rate of weighted rows. `sizes` are two effective sample sizes,
    /// above 0: one as if every row were weighted like the rows that count towards the rate, and
    /// one as if like the other rows. With equal sizes it is Wilson's interval.
    pub(crate) fn weighted_wilson(rate: f64, sizes: [f64; 2], level: f64) -> Result<Self> {
        if sizes[0] == sizes[1] {
            return Self::wilson(rate, sizes[0], level);
        }
        let z = critical_value(level)?;
        let variance = |p: f64| p * (1.0 - p) * ((1.0 - p) / sizes[0] + p / sizes[1]);
        let [lower, upper] = [0.0, 1.0].map(|limit| score_end(rate, limit, z, &variance));
        Ok(Self::new(rate, lower, upper, level))
    }

    /// The exact interval of Clopper and Pearson for a rate, from counts that are not both 0.
    pub(crate) fn clopper_pearson(hits: usize, misses: usize, level: f64) -> Result<Self> {
        let level = input::unit_open("level", level)?;
        let (hits, misses) = (hits as f64, misses as f64);
        let rate = hits / (hits + misses);
        let odds = binomial::lowest_odds(hits, misses, level);
        let odds_against = binomial::lowest_odds(misses, hits, level);
        let (lower, upper) = (odds / (1.0 + odds), 1.0 / (1.0 + odds_against));
        Ok(Self::new(rate, lower.min(rate), upper.max(rate), level))
    }

    /// The point estimate.
    pub fn estimate(&self) -> f64 {
        self.estimate
    }

    /// The lower confidence limit.
    pub fn lower(&self) -> f64 {
        self.lower
    }

    /// The upper confidence limit.
    pub fn upper(&self) -> f64 {
        self.upper
    }

    /// The confidence level, such as 0.95.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// Whether `value` lies between the ends, inclusive.
    pub fn contains(&self, value: f64) -> bool {
        (self.lower..=self.upper).contains(&value)
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [estimate, lower, upper] =
            [self.estimate, self.lower, self.upper].map(|v| table::number(f, v));
        let percent = (self.level * 1e8).round() / 1e6;
        write!(f, "{estimate} ({percent}% interval {lower} to {upper})")
    }
}

/// Checks the argument `level` and gives the normal quantile of a two-sided interval.
pub(crate) fn critical_value(level: f64) -> Result<f64> {
    input::unit_open("level", level).map(normal::critical_value)
}

/// An end of a score interval: the value farthest towards `limit` that `estimate` is within `z`
/// standard deviations of, by the `variance` that holds at that value.
pub(crate) fn score_end(estimate: f64, limit: f64, z: f64, variance: &dyn Fn(f64) -> f64) -> f64 {
    let (mut inside, mut outside) = (estimate, limit);
    for _ in 0..100 {
        let middle = inside.midpoint(outside);
        if (middle - estimate).abs() <= z * variance(middle).sqrt() {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    outside
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::input;
    use crate::base::stored::{Extended, versioned};
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct Interval {
            estimate: Extended,
            lower: Extended,
            upper: Extended,
            level: f64,
        }
    }

    impl From<super::Interval> for Interval {
        fn from(value: super::Interval) -> Self {
            Self {
                version: 1,
                estimate: Extended(value.estimate),
                lower: Extended(value.lower),
                upper: Extended(value.upper),
                level: value.level,
            }
        }
    }

    impl TryFrom<Interval> for super::Interval {
        type Error = Error;

        /// The estimate may lie outside the ends, as that of a bootstrap can.
        fn try_from(stored: Interval) -> Result<Self> {
            let (lower, upper) = (stored.lower.0, stored.upper.0);
            if lower > upper {
                return Err(Error::parameter("lower", lower, "at most `upper`"));
            }
            let level = input::unit_open("level", stored.level)?;
            Ok(Self::new(stored.estimate.0, lower, upper, level))
        }
    }
}
