//! One cost for each of the two errors.

mod evaluate;
mod threshold;
mod training;

use std::fmt;

use ndarray::{Array1, AsArray};

use super::decisions::{MAX_COST, break_even, for_each_row, ration};
use crate::base::input::Empty;
use crate::base::probability::ProbabilityVector;
use crate::base::table;
use crate::{Error, Float, Result};

/// The cost of flagging a negative case. It is a type so that the two costs cannot be swapped.
///
/// It holds a number for [`BinaryCosts`], and an array for [`RowCosts`](super::RowCosts).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FalsePositive<T = f64>(pub T);

/// The cost of missing a positive case. It is a type so that the two costs cannot be swapped.
///
/// It holds a number for [`BinaryCosts`], and an array for [`RowCosts`](super::RowCosts).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FalseNegative<T = f64>(pub T);

/// The costs of a false positive and a false negative. Correct decisions cost nothing.
///
/// Flagging a case with probability `p` is expected to cost `(1 − p) c_FP`, and leaving it
/// `p c_FN`. So flag it when
///
/// ```text
/// p ≥ c_FP / (c_FP + c_FN)
/// ```
///
/// Given calibrated probabilities and no limit on how many are flagged, no rule has a lower
/// expected cost. If correct decisions cost or earn something too, state each error as its excess
/// over the correct decision, which gives the same threshold, or use a
/// [`CostMatrix`](super::CostMatrix).
///
/// ```
/// use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
///
/// let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(3.0))?;
/// let p = [0.125, 0.25, 0.75];
/// let flagged = costs.decide(&p)?;
/// assert_eq!(flagged.to_vec(), [false, true, true]);
///
/// // Before any label is known: 0.125 × 3 + 0.75 × 1 + 0.25 × 1.
/// assert_eq!(costs.expected_cost(&p, &flagged)?.total(), 1.375);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::BinaryCosts", try_from = "stored::BinaryCosts")
)]
pub struct BinaryCosts {
    false_positive: f64,
    false_negative: f64,
}

impl BinaryCosts {
    /// Takes the two costs, in any unit.
    ///
    /// # Errors
    ///
    /// If a cost is not from 0 to 1e300, or both are 0.
    pub fn new(false_positive: FalsePositive, false_negative: FalseNegative) -> Result<Self> {
        let checked = |argument, cost: f64| {
            if (0.0..=MAX_COST).contains(&cost) {
                return Ok(cost.abs());
            }
            let expected = "a cost from 0 to 1e300 (for benefits, use `CostMatrix`)";
            Err(Error::parameter(argument, cost, expected))
        };
        let costs = Self {
            false_positive: checked("false_positive", false_positive.0)?,
            false_negative: checked("false_negative", false_negative.0)?,
        };
        if costs.false_positive + costs.false_negative == 0.0 {
            let expected = "a cost above 0, since `false_positive` is 0 too";
            return Err(Error::parameter("false_negative", 0.0, expected));
        }
        Ok(costs)
    }

    /// The cost of flagging a negative case.
    pub fn false_positive(&self) -> f64 {
        self.false_positive
    }

    /// The cost of missing a positive case.
    pub fn false_negative(&self) -> f64 {
        self.false_negative
    }

    /// `c_FP / (c_FP + c_FN)`: the lowest probability that is worth flagging.
    pub fn threshold(&self) -> f64 {
        break_even(self.false_positive, self.false_negative)
    }

    /// `ln(c_FP / c_FN)`: the [`threshold`](Self::threshold) for log odds. It is infinite if an
    /// error costs nothing.
    pub fn logit_threshold(&self) -> f64 {
        self.false_positive.ln() - self.false_negative.ln()
    }

    /// Whether to flag each row: `true` where its probability of being positive is at or above the
    /// [`threshold`](Self::threshold), which for `f32` is
    /// [rounded](crate::metrics#scores-and-thresholds) to that type.
    ///
    /// # Errors
    ///
    /// If `probabilities` holds something that is not a [probability](crate#probabilities).
    pub fn decide<'a, F: Float>(&self, probabilities: impl AsArray<'a, F>) -> Result<Array1<bool>> {
        self.select(probabilities, usize::MAX)
    }

    /// The best decisions when at most `limit` rows can be flagged: of those that
    /// [`decide`](Self::decide) flags, the most probable, and the earliest on a tie.
    ///
    /// No row below the threshold is flagged, even if the limit is not reached.
    ///
    /// ```
    /// use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
    ///
    /// let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
    /// let flagged = costs.select(&[0.2, 0.01, 0.9, 0.4], 2)?;
    /// assert_eq!(flagged.to_vec(), [false, false, true, true]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`decide`](Self::decide).
    pub fn select<'a, F: Float>(
        &self,
        probabilities: impl AsArray<'a, F>,
        limit: usize,
    ) -> Result<Array1<bool>> {
        let p = ProbabilityVector::new("probabilities", probabilities.into(), Empty::Allow)?;
        self.flag(&p, limit)
    }

    fn flag(&self, p: &ProbabilityVector<'_>, limit: usize) -> Result<Array1<bool>> {
        let threshold = p.given().precision().cut(self.threshold());
        let mut flagged = for_each_row(p.len(), 1, |row| p.get(row) >= threshold)?;
        ration(&mut flagged, limit, &|row| p.get(row))?;
        Ok(flagged.into())
    }
}

impl fmt::Display for BinaryCosts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = [
            ("false positive", self.false_positive),
            ("false negative", self.false_negative),
            ("threshold", self.threshold()),
        ];
        let rows = rows.map(|(name, value)| vec![name.into(), table::number(f, value)]);
        table::write(f, &rows)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::{FalseNegative, FalsePositive};
    use crate::base::stored::{Exact, versioned};
    use crate::{Error, Result};

    versioned! {
        /// Version 1 wrote plain numbers.
        #[versions(1..=2)]
        pub(super) struct BinaryCosts {
            false_positive: Exact,
            false_negative: Exact,
        }
    }

    impl From<super::BinaryCosts> for BinaryCosts {
        fn from(value: super::BinaryCosts) -> Self {
            Self {
                version: 2,
                false_positive: Exact(value.false_positive),
                false_negative: Exact(value.false_negative),
            }
        }
    }

    impl TryFrom<BinaryCosts> for super::BinaryCosts {
        type Error = Error;

        fn try_from(stored: BinaryCosts) -> Result<Self> {
            Self::new(
                FalsePositive(stored.false_positive.0),
                FalseNegative(stored.false_negative.0),
            )
        }
    }
}
