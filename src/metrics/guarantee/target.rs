//! The rate that is guaranteed, its limit, and the confidence.

use std::fmt;

use super::binomial;
use crate::base::input;
use crate::{Error, Result};

/// A floor on recall or precision, or a ceiling on the false positive rate, that must hold on the
/// population and not only on the rows at hand.
///
/// A threshold that just reaches 90% recall on a sample falls short on new rows about half the
/// time. [`Ranking::guaranteed_threshold`](crate::metrics::Ranking::guaranteed_threshold) leaves
/// the margin that the sample's size calls for. The confidence is the share of samples whose
/// threshold meets the guarantee, 95% unless you [set it](Self::confidence).
///
/// ```
/// use counterweight::metrics::Guarantee;
///
/// let guarantee = Guarantee::recall(0.9).confidence(0.95);
/// assert_eq!(guarantee.to_string(), "recall at least 90% with 95% confidence");
/// assert_eq!(guarantee.rows_needed()?, 29);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Guarantee", try_from = "stored::Guarantee")
)]
pub struct Guarantee {
    pub(crate) rate: GuaranteedRate,
    limit: f64,
    confidence: f64,
}

/// The rate that a guarantee limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(crate) enum GuaranteedRate {
    Recall,
    FalsePositiveRate,
    Precision,
}

impl Guarantee {
    /// At least this share of the positive cases is flagged, at any prevalence.
    pub fn recall(floor: f64) -> Self {
        Self::new(GuaranteedRate::Recall, floor)
    }

    /// At most this share of the negative cases is flagged, at any prevalence.
    pub fn false_positive_rate(ceiling: f64) -> Self {
        Self::new(GuaranteedRate::FalsePositiveRate, ceiling)
    }

    /// At least this share of the flagged cases is positive, at the prevalence of the population
    /// that the rows were drawn from. So those rows must not have been chosen by their class.
    pub fn precision(floor: f64) -> Self {
        Self::new(GuaranteedRate::Precision, floor)
    }

    fn new(rate: GuaranteedRate, limit: f64) -> Self {
        Self {
            rate,
            limit,
            confidence: 0.95,
        }
    }

    /// Sets the confidence, from 0.5 up to but not including 1.
    #[must_use]
    pub fn confidence(mut self, confidence: f64) -> Self {
        self.confidence = confidence;
        self
    }

    /// The fewest held-out rows that can prove the guarantee: negative rows for a false positive
    /// rate, and positive rows otherwise. With only that many, the threshold is very cautious. A
    /// floor on precision needs somewhat more in a large sample.
    ///
    /// # Errors
    ///
    /// If the floor or ceiling is outside (0, 1), or the confidence outside [0.5, 1).
    pub fn rows_needed(&self) -> Result<usize> {
        self.check()?;
        Ok(binomial::rows_needed(self.error_rate(), self.risk()) as usize)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let argument = match self.rate {
            GuaranteedRate::FalsePositiveRate => "ceiling",
            _ => "floor",
        };
        input::unit_open(argument, self.limit)?;
        if (0.5..1.0).contains(&self.confidence) {
            return Ok(());
        }
        let expected = "a number from 0.5 up to but not including 1, such as 0.95";
        Err(Error::parameter("confidence", self.confidence, expected))
    }

    /// Whether the guaranteed rate depends on rows of this class.
    pub(crate) fn is_about(&self, is_positive: bool) -> bool {
        match self.rate {
            GuaranteedRate::Recall => is_positive,
            GuaranteedRate::FalsePositiveRate => !is_positive,
            GuaranteedRate::Precision => true,
        }
    }

    /// Whether the rows that it [is about](Self::is_about) all have the same weight. Each of `rows`
    /// is whether it is positive, and its weight. Rows of weight 0 are ignored.
    pub(crate) fn has_equal_weights(&self, rows: impl Iterator<Item = (bool, f64)>) -> bool {
        let rows = rows.filter(|&(is_positive, weight)| self.is_about(is_positive) && weight > 0.0);
        let mut weights = rows.map(|(_, weight)| weight);
        let first = weights.next();
        weights.all(|weight| Some(weight) == first)
    }

    /// The chance that a threshold whose true error rate is `actual` is proven on `rows` held-out
    /// rows, and the derivative of that chance by `actual`.
    pub(crate) fn chance_of_proof(&self, rows: f64, actual: f64) -> (f64, f64) {
        binomial::chance_of_proof(rows, actual, self.error_rate(), self.risk())
    }

    /// The highest rate of false negatives, false positives or false discoveries that meets the
    /// guarantee.
    pub(crate) fn error_rate(&self) -> f64 {
        match self.rate {
            GuaranteedRate::FalsePositiveRate => self.limit,
            _ => (1.0 - self.limit).min(1_f64.next_down()),
        }
    }

    /// The chance that the guarantee fails: 1 − confidence.
    pub(crate) fn risk(&self) -> f64 {
        1.0 - self.confidence
    }

    /// The guarantee in words, without its confidence.
    pub(crate) fn target(&self) -> String {
        let rate = match self.rate {
            GuaranteedRate::Recall => "recall at least",
            GuaranteedRate::FalsePositiveRate => "false-positive rate at most",
            GuaranteedRate::Precision => "precision at least",
        };
        format!("{rate} {}%", percent(self.limit))
    }
}

impl fmt::Display for Guarantee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} with {}% confidence",
            self.target(),
            percent(self.confidence)
        )
    }
}

/// A share as a percentage, without the noise that multiplying adds.
pub(super) fn percent(share: f64) -> f64 {
    (share * 1e14).round() / 1e12
}

#[cfg(feature = "serde")]
mod stored {
    use super::GuaranteedRate;
    use crate::base::stored::versioned;
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct Guarantee {
            rate: GuaranteedRate,
            limit: f64,
            confidence: f64,
        }
    }

    impl From<super::Guarantee> for Guarantee {
        fn from(value: super::Guarantee) -> Self {
            Self {
                version: 1,
                rate: value.rate,
                limit: value.limit,
                confidence: value.confidence,
            }
        }
    }

    impl TryFrom<Guarantee> for super::Guarantee {
        type Error = Error;

        fn try_from(stored: Guarantee) -> Result<Self> {
            let guarantee = Self::new(stored.rate, stored.limit).confidence(stored.confidence);
            guarantee.check().map(|()| guarantee)
        }
    }
}
