//! Confidence intervals.

use std::fmt;

use super::error::Result;
use super::special::{binomial, normal};
use super::{input, table};

/// An estimate with a two-sided confidence interval.
///
/// Whatever returns one says what the interval assumes.
#[derive(Debug, Clone, Copy, PartialEq)]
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

    /// The lower end.
    pub fn lower(&self) -> f64 {
        self.lower
    }

    /// The upper end.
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
