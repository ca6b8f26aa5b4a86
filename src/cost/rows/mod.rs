//! Costs that differ from row to row.

mod evaluate;
mod threshold;
mod training;

pub use training::TrainingWeights;

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array1, ArrayView1, AsArray};

use super::decisions::{ANY_COST, MAX_COST, break_even, for_each_row, ration};
use super::stakes::CaseCosts;
use super::{FalseNegative, FalsePositive};
use crate::base::float::Precision;
use crate::base::floats::Floats;
use crate::base::input::{self, Empty};
use crate::base::memory;
use crate::base::probability::ProbabilityVector;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::{Error, Float, Label, Result};

/// Example-dependent costs: the cost of each decision on each row of one batch, as when a missed
/// fraud costs its amount.
///
/// A row with probability `p` is flagged when that is expected to cost no more than leaving it:
///
/// ```text
/// p (c_FN − c_TP) ≥ (1 − p) (c_FP − c_TN)
/// ```
///
/// So every row has a threshold of its own. With the same costs on every row, the decisions are
/// exactly those of [`BinaryCosts`](super::BinaryCosts). A negative cost is a benefit. The costs
/// must be known when the decision is made, and must not depend on the row's label.
///
/// ```
/// use counterweight::cost::RowCosts;
///
/// // Checking a payment costs 10, and a fraud that is not checked costs its amount.
/// let costs = RowCosts::from_fee(10.0, &[5_000.0, 15.0, 400.0])?;
///
/// // The least likely fraud is worth a check, and the most likely is not.
/// let flagged = costs.decide(&[0.01, 0.6, 0.2])?;
/// assert_eq!(flagged.to_vec(), [true, false, true]);
///
/// let cost = costs.realized_cost(&["ok", "ok", "fraud"], &flagged, &"fraud")?;
/// assert_eq!((cost.total(), cost.baseline()), (20.0, 30.0));
/// assert_eq!(cost.savings(), Some(1.0 / 3.0));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct RowCosts {
    stakes: Vec<CaseCosts>,
}

impl RowCosts {
    /// Takes the cost of each error on each row. Correct decisions cost nothing, unless set with
    /// [`with_true_positive`](Self::with_true_positive) and
    /// [`with_true_negative`](Self::with_true_negative).
    ///
    /// ```
    /// use counterweight::cost::{FalseNegative, FalsePositive, RowCosts};
    ///
    /// // Refusing a good loan loses its interest, and granting a bad one its principal.
    /// let (interest, principal) = ([100.0, 900.0], [2_000.0, 3_000.0]);
    /// let costs = RowCosts::new(FalsePositive(&interest), FalseNegative(&principal))?;
    /// assert_eq!(costs.decide(&[0.1, 0.1])?.to_vec(), [true, false]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the lengths differ, or a cost is not from −1e300 to 1e300.
    pub fn new<'a, 'b, F: Float, G: Float>(
        false_positive: FalsePositive<impl AsArray<'a, F>>,
        false_negative: FalseNegative<impl AsArray<'b, G>>,
    ) -> Result<Self> {
        let (false_positives, false_negatives) = (false_positive.0.into(), false_negative.0.into());
        let rows = ("false_positive", false_positives.len());
        input::same_length(("false_negative", false_negatives.len()), rows)?;
        let false_positives = checked("false_positive", false_positives)?;
        let false_negatives = checked("false_negative", false_negatives)?;
        let pairs = false_positives.iter().zip(false_negatives.iter());
        Self::collect(pairs.map(|(false_positive, false_negative)| {
            CaseCosts::of_errors(false_positive, false_negative)
        }))
    }

    /// Flagging a row costs `fee` whatever its class, and a positive row that is not flagged costs
    /// its amount. A row is flagged when `p × amount ≥ fee`.
    ///
    /// # Errors
    ///
    /// If `fee` is not from 0 to 1e300, or an amount is not from −1e300 to 1e300.
    pub fn from_fee<'a, F: Float>(fee: f64, amounts: impl AsArray<'a, F>) -> Result<Self> {
        if !(0.0..=MAX_COST).contains(&fee) {
            return Err(Error::parameter("fee", fee, "a cost from 0 to 1e300"));
        }
        let amounts = checked("amounts", amounts.into())?;
        Self::collect(amounts.iter().map(|amount| CaseCosts {
            negative: [0.0, fee],
            positive: [amount, fee],
        }))
    }

    /// Sets each row's cost of a true positive.
    ///
    /// # Errors
    ///
    /// If there is not one cost for each row, or one is not from −1e300 to 1e300.
    pub fn with_true_positive<'a, F: Float>(self, costs: impl AsArray<'a, F>) -> Result<Self> {
        self.set(costs.into(), |stakes| &mut stakes.positive[1])
    }

    /// Sets each row's cost of a true negative.
    ///
    /// # Errors
    ///
    /// If there is not one cost for each row, or one is not from −1e300 to 1e300.
    pub fn with_true_negative<'a, F: Float>(self, costs: impl AsArray<'a, F>) -> Result<Self> {
        self.set(costs.into(), |stakes| &mut stakes.negative[0])
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.stakes.len()
    }

    /// Whether to flag each row, given its probability of being positive. A tie is flagged.
    ///
    /// # Errors
    ///
    /// If there is not one [probability](crate#probabilities) for each row.
    pub fn decide<'a, F: Float>(&self, probabilities: impl AsArray<'a, F>) -> Result<Array1<bool>> {
        self.select(probabilities, usize::MAX)
    }

    /// The best decisions when at most `limit` rows can be flagged: of those that
    /// [`decide`](Self::decide) flags, the ones with the largest [`gains`](Self::gains), and the
    /// earliest on a tie. These need not be the most probable.
    ///
    /// # Errors
    ///
    /// As for [`decide`](Self::decide).
    pub fn select<'a, F: Float>(
        &self,
        probabilities: impl AsArray<'a, F>,
        limit: usize,
    ) -> Result<Array1<bool>> {
        self.flag(&self.probabilities(probabilities.into())?, limit)
    }

    /// Whether [`decide`](Self::decide) flags one row, given the costs of its two errors.
    pub(crate) fn flags([false_positive, false_negative]: [f64; 2], probability: f64) -> bool {
        let stakes = CaseCosts::of_errors(false_positive, false_negative);
        is_worth_flagging(&stakes, probability, Precision::Double)
    }

    fn flag(&self, p: &ProbabilityVector<'_>, limit: usize) -> Result<Array1<bool>> {
        let precision = p.given().precision();
        let worthwhile = |row| is_worth_flagging(&self.stakes[row], p.get(row), precision);
        let mut flagged = for_each_row(p.len(), 4, worthwhile)?;
        let gain = |row| expected_gain(&self.stakes[row], p.get(row));
        ration(&mut flagged, limit, &gain)?;
        Ok(flagged.into())
    }

    /// The expected saving from flagging each row, in the unit of the costs. Sort by it to order a
    /// queue.
    ///
    /// # Errors
    ///
    /// As for [`decide`](Self::decide).
    pub fn gains<'a, F: Float>(&self, probabilities: impl AsArray<'a, F>) -> Result<Array1<f64>> {
        self.expected_gains(&self.probabilities(probabilities.into())?)
    }

    fn expected_gains(&self, p: &ProbabilityVector<'_>) -> Result<Array1<f64>> {
        let gain = |row| expected_gain(&self.stakes[row], p.get(row));
        for_each_row(p.len(), 4, gain).map(Array1::from)
    }

    fn collect(stakes: impl ExactSizeIterator<Item = CaseCosts>) -> Result<Self> {
        memory::collect("the costs", stakes).map(|stakes| Self { stakes })
    }

    fn set<F: Float>(
        mut self,
        costs: ArrayView1<'_, F>,
        cell: impl Fn(&mut CaseCosts) -> &mut f64,
    ) -> Result<Self> {
        self.check_rows("costs", costs.len())?;
        for (stakes, cost) in self.stakes.iter_mut().zip(checked("costs", costs)?.iter()) {
            *cell(stakes) = cost;
        }
        Ok(self)
    }

    fn check_rows(&self, argument: &'static str, rows: usize) -> Result<()> {
        input::same_length((argument, rows), ("RowCosts", self.nrows()))
    }

    /// Which rows are positive, for fitting. Returns an error if none is, since the class may be
    /// misspelt.
    fn sides<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        &self,
        argument: &'static str,
        labels: ArrayView1<'_, L>,
        positive: &Q,
    ) -> Result<Sides> {
        self.check_rows(argument, labels.len())?;
        let sides = Sides::named(argument, labels, positive, &Weights::UNIT, Empty::Reject)?;
        if sides.size(true) > 0 {
            return Ok(sides);
        }
        let remedy = "check the name of the positive class, and include rows of it";
        Err(Error::missing_class(argument, positive, remedy))
    }

    fn probabilities<'a, F: Float>(&self, p: ArrayView1<'a, F>) -> Result<ProbabilityVector<'a>> {
        self.check_rows("probabilities", p.len())?;
        ProbabilityVector::new("probabilities", p, Empty::Allow)
    }
}

fn checked<'a, F: Float>(argument: &'static str, costs: ArrayView1<'a, F>) -> Result<Floats<'a>> {
    Floats::vector(argument, costs, ANY_COST, Empty::Allow)
}

#[inline]
fn expected_gain(stakes: &CaseCosts, p: f64) -> f64 {
    p * stakes.gain(true) + (1.0 - p) * stakes.gain(false)
}

#[inline]
fn is_worth_flagging(stakes: &CaseCosts, p: f64, precision: Precision) -> bool {
    let (false_positive, false_negative) = (-stakes.gain(false), stakes.gain(true));
    // The threshold is used where there is one, so as to round exactly as `BinaryCosts` does.
    if false_positive > 0.0 && false_negative > 0.0 {
        p >= precision.cut(break_even(false_positive, false_negative))
    } else if false_positive < 0.0 && false_negative < 0.0 {
        p <= precision.cut(break_even(-false_positive, -false_negative))
    } else {
        expected_gain(stakes, p) >= 0.0
    }
}
