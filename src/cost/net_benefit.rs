//! Decision curve analysis.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{ArrayView1, AsArray};

use crate::base::floats::{Allowed, Floats};
use crate::base::input::Empty;
use crate::base::probability::ProbabilityVector;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::base::{float, input, memory, table};
use crate::data::Weighted;
use crate::metrics::{BinaryCounts, Ranking};
use crate::{Float, Label, Result};

/// A decision curve: the net benefit of acting on probabilities, at each of several thresholds.
///
/// Someone who acts from a probability of `t` values a false positive at `t / (1 − t)` of a true
/// positive. In true positives per case, the model is then worth
///
/// ```text
/// (TP − FP t / (1 − t)) / n
/// ```
///
/// It is of use where that is above both flagging no case, which is worth 0, and [flagging
/// all](NetBenefit::flag_all). Unlike a [`CostCurve`](super::CostCurve), this uses the values of
/// the probabilities and not only their order, so poor calibration lowers it.
///
/// From Vickers and Elkin (2006), *Decision Curve Analysis: A Novel Method for Evaluating
/// Prediction Models*.
///
/// ```
/// use counterweight::cost::NetBenefitCurve;
///
/// let y = ["well", "well", "well", "ill"];
/// let curve = NetBenefitCurve::new(&y, &[0.1, 0.1, 0.3, 0.8], &"ill", &[0.2, 0.5])?;
///
/// let at_a_fifth = curve.values()[0];
/// assert_eq!((at_a_fifth.model(), at_a_fifth.flag_all()), (0.1875, 0.0625));
/// // As good as sparing half the people a needless treatment, and missing nobody.
/// assert_eq!(at_a_fifth.avoided(), Some(0.5));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias = "DecisionCurve", alias = "dca")]
#[derive(Debug, Clone, PartialEq)]
pub struct NetBenefitCurve {
    values: Vec<NetBenefit>,
}

impl NetBenefitCurve {
    /// The net benefit at each of `thresholds` of flagging the rows whose probability of being
    /// `positive` is at or above it. Every other label is negative. [`Weighted`] labels restate a
    /// case-control sample at the prevalence of its population.
    ///
    /// # Errors
    ///
    /// If an input is empty, the lengths differ, `actual` lacks `positive` or holds nothing else, a
    /// value is not a [probability](crate#probabilities), or a threshold is outside [0, 1).
    pub fn new<'a, 'p, 't, L, F: Float, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F>,
        positive: &Q,
        thresholds: impl AsArray<'t, f64>,
    ) -> Result<Self>
    where
        L: Label + Borrow<Q> + 'a,
    {
        let (actual, weights) = actual.into().read("actual")?;
        let p = probabilities.into();
        Self::of_rows(actual, p, positive, thresholds.into(), &weights)
    }

    /// The net benefit at each threshold, in the order given.
    pub fn values(&self) -> &[NetBenefit] {
        &self.values
    }

    /// The model's curve as (threshold, net benefit).
    pub fn points(
        &self,
    ) -> impl ExactSizeIterator<Item = (f64, f64)> + DoubleEndedIterator + Clone {
        self.values.iter().map(|at| (at.threshold, at.model()))
    }

    fn of_rows<L: Label + Borrow<Q>, F: Float, Q: Ord + Debug + ?Sized>(
        actual: ArrayView1<'_, L>,
        p: ArrayView1<'_, F>,
        positive: &Q,
        thresholds: ArrayView1<'_, f64>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        input::same_length(("probabilities", p.len()), ("actual", actual.len()))?;
        let p = ProbabilityVector::new("probabilities", p, Empty::Reject)?;
        Self::of_sides(
            &Sides::both(actual, positive, weights)?,
            &p,
            thresholds,
            weights,
        )
    }

    fn of_sides(
        sides: &Sides,
        p: &ProbabilityVector<'_>,
        thresholds: ArrayView1<'_, f64>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let allowed = Allowed {
            lowest: 0.0,
            highest: 1.0_f64.next_down(),
            expected: "a probability from 0 up to, but not including, 1",
        };
        let thresholds = Floats::vector("thresholds", thresholds, allowed, Empty::Reject)?;
        let scores = Floats::from_values(memory::collect("the ranking", p.iter())?);
        let ranking = Ranking::of_sides(sides, &scores, weights)?;
        // The first step is at +∞, so every threshold has one at or above it.
        let steps = memory::collect("the ranking", ranking.thresholds())?;
        let values = thresholds.iter().map(|threshold| {
            let cut = p.given().precision().cut(threshold);
            let counts = steps[steps.partition_point(|step| step.0 >= cut) - 1].1;
            NetBenefit { threshold, counts }
        });
        memory::collect("the curve", values).map(|values| Self { values })
    }
}

impl fmt::Display for NetBenefitCurve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![["threshold", "model", "flag all"].map(String::from).into()];
        for at in &self.values {
            let values = [at.threshold, at.model(), at.flag_all()];
            rows.push(values.map(|value| table::number(f, value)).into());
        }
        table::write(f, &rows)
    }
}

/// One point of a [`NetBenefitCurve`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NetBenefit {
    threshold: f64,
    counts: BinaryCounts,
}

impl NetBenefit {
    /// The probability `t` from which a row is flagged.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// The outcome at the threshold.
    pub fn counts(&self) -> BinaryCounts {
        self.counts
    }

    /// The net benefit of the model, in true positives per case.
    pub fn model(&self) -> f64 {
        self.net(self.counts.true_positives(), self.counts.false_positives())
    }

    /// The net benefit of flagging every case, which is 0 where `t` is the prevalence.
    #[doc(alias = "treat_all")]
    pub fn flag_all(&self) -> f64 {
        self.net(self.counts.positives(), self.counts.negatives())
    }

    /// The model's net benefit over the prevalence, so that a perfect model has 1.
    pub fn standardized(&self) -> f64 {
        let counts = &self.counts;
        let harm = self.odds() * counts.false_positives() / counts.positives();
        counts.true_positives() / counts.positives() - harm
    }

    /// The model's gain over flagging all, in false positives avoided per case:
    /// `(TN − FN (1 − t) / t) / n`. It is `None` at a threshold of 0.
    pub fn avoided(&self) -> Option<f64> {
        let share = |count| count / self.counts.total();
        let harm = float::ratio(share(self.counts.false_negatives()), self.odds())?;
        Some(share(self.counts.true_negatives()) - harm)
    }

    fn odds(&self) -> f64 {
        self.threshold / (1.0 - self.threshold)
    }

    fn net(&self, true_positives: f64, false_positives: f64) -> f64 {
        let total = self.counts.total();
        true_positives / total - false_positives / total * self.odds()
    }
}
