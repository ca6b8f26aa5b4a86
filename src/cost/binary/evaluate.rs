//! What decisions cost under [`BinaryCosts`].

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{ArrayView1, AsArray};

use super::BinaryCosts;
use crate::base::weights::Weights;
use crate::cost::stakes::{CaseCosts, Pricing};
use crate::cost::summary::{CostSummary, Ledger};
use crate::data::Weighted;
use crate::metrics::BinaryCounts;
use crate::{Float, Interval, Label, Result};

impl BinaryCosts {
    /// The realised cost of `decisions`, given the labels. A decision of `true` flags the row.
    ///
    /// Every label other than `positive` is negative, and a batch need not hold both kinds.
    ///
    /// # Errors
    ///
    /// If `actual` is empty, the lengths differ, the total does not fit `f64`, or `positive` does not
    /// occur while two other labels do, as when it is misspelt.
    pub fn realized_cost<'a, 'd, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        decisions: impl AsArray<'d, bool>,
        positive: &Q,
    ) -> Result<CostSummary> {
        let (actual, weights) = actual.into().read("actual")?;
        self.pricing(decisions.into(), weights)
            .realized(actual, positive)
    }

    /// The expected cost of `decisions`, given calibrated `probabilities` of being positive. It
    /// needs no labels. A realised cost far from it is a sign that they are not calibrated.
    ///
    /// # Errors
    ///
    /// If `probabilities` is empty or holds something that is not a
    /// [probability](crate#probabilities), the lengths differ, or the total does not fit `f64`.
    pub fn expected_cost<'a, 'd, F: Float>(
        &self,
        probabilities: impl Into<Weighted<'a, F>>,
        decisions: impl AsArray<'d, bool>,
    ) -> Result<CostSummary> {
        let (probabilities, weights) = probabilities.into().read("probabilities")?;
        self.pricing(decisions.into(), weights)
            .expected(probabilities)
    }

    /// The cost of counted decisions, such as counts merged over batches or
    /// [restated](BinaryCounts::at_prevalence) at the prevalence of deployment.
    ///
    /// # Errors
    ///
    /// If the total does not fit `f64`.
    pub fn cost_of(&self, counts: &BinaryCounts) -> Result<CostSummary> {
        let (stakes, mut ledger) = (self.stakes(), Ledger::new(2, counts.total()));
        for (count, costs, flagged) in [
            (counts.true_positives(), stakes.positive, true),
            (counts.false_negatives(), stakes.positive, false),
            (counts.false_positives(), stakes.negative, true),
            (counts.true_negatives(), stakes.negative, false),
        ] {
            ledger.add_binary(ledger.mass(count), costs, flagged);
        }
        ledger.finish()
    }

    /// A confidence interval for the [mean cost](CostSummary::mean) of counted decisions, such as
    /// those of an [`Audit`](crate::metrics::Audit). It combines the
    /// [intervals](BinaryCounts::interval) of the false positives and the false negatives, adding
    /// their margins in quadrature. So it allows for a kind of error that was never seen.
    ///
    /// # Errors
    ///
    /// As for [`BinaryCounts::interval`].
    pub fn mean_cost_interval(&self, counts: &BinaryCounts, level: f64) -> Result<Interval> {
        let (false_positives, false_negatives) = (
            counts.error_interval(true, level)?,
            counts.error_interval(false, level)?,
        );
        let parts = [
            (self.false_positive, false_positives),
            (self.false_negative, false_negatives),
        ];
        let mean = parts
            .iter()
            .map(|(cost, share)| cost * share.estimate())
            .sum::<f64>();
        let [below, above] = [Interval::lower, Interval::upper].map(|end| {
            let [a, b] = parts.map(|(cost, share)| cost * (end(&share) - share.estimate()));
            a.hypot(b)
        });
        Ok(Interval::new(
            mean,
            (mean - below).max(0.0),
            mean + above,
            level,
        ))
    }

    fn stakes(&self) -> CaseCosts {
        CaseCosts::of_errors(self.false_positive, self.false_negative)
    }

    fn pricing<'d, 'w>(
        &self,
        decisions: ArrayView1<'d, bool>,
        weights: Weights<'w>,
    ) -> Pricing<'static, 'd, 'w> {
        Pricing {
            stakes: vec![self.stakes()].into(),
            decisions,
            weights,
        }
    }
}
