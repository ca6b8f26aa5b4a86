//! What decisions cost under [`BinaryCosts`].

use std::borrow::Borrow;

use ndarray::{ArrayView1, AsArray};

use super::BinaryCosts;
use crate::base::weights::Weights;
use crate::cost::stakes::{Pricing, Stakes};
use crate::cost::summary::{CostSummary, Ledger};
use crate::metrics::BinaryCounts;
use crate::{Float, Label, Result};

impl BinaryCosts {
    /// What `decisions` cost now that the labels are known. A decision of `true` flags the row.
    ///
    /// Every label other than `positive` is negative, and a batch need not hold both kinds.
    ///
    /// # Errors
    ///
    /// If `actual` is empty, the lengths differ, or the total does not fit `f64`.
    pub fn realized_cost<'a, 'd, L: Label + Borrow<Q> + 'a, Q: Ord + ?Sized>(
        &self,
        actual: impl AsArray<'a, L>,
        decisions: impl AsArray<'d, bool>,
        positive: &Q,
    ) -> Result<CostSummary> {
        self.pricing(decisions.into(), Weights::UNIT)
            .realized(actual.into(), positive)
    }

    /// As [`realized_cost`](Self::realized_cost), with a weight for each row.
    ///
    /// # Errors
    ///
    /// As for [`realized_cost`](Self::realized_cost), and if the [weights](crate#sample-weights)
    /// are not valid.
    pub fn realized_cost_weighted<'a, 'd, 'w, L, Q: Ord + ?Sized, W: Float>(
        &self,
        actual: impl AsArray<'a, L>,
        decisions: impl AsArray<'d, bool>,
        positive: &Q,
        weights: impl AsArray<'w, W>,
    ) -> Result<CostSummary>
    where
        L: Label + Borrow<Q> + 'a,
    {
        let actual = actual.into();
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?;
        self.pricing(decisions.into(), weights)
            .realized(actual, positive)
    }

    /// What `decisions` are expected to cost if the `probabilities` of being positive are true. It
    /// needs no labels. A realised cost far from it is a sign that they are not calibrated.
    ///
    /// # Errors
    ///
    /// If `probabilities` is empty or holds something that is not a
    /// [probability](crate#probabilities), the lengths differ, or the total does not fit `f64`.
    pub fn expected_cost<'a, 'd, F: Float>(
        &self,
        probabilities: impl AsArray<'a, F>,
        decisions: impl AsArray<'d, bool>,
    ) -> Result<CostSummary> {
        self.pricing(decisions.into(), Weights::UNIT)
            .expected(probabilities.into())
    }

    /// As [`expected_cost`](Self::expected_cost), with a weight for each row.
    ///
    /// # Errors
    ///
    /// As for [`expected_cost`](Self::expected_cost), and if the [weights](crate#sample-weights)
    /// are not valid.
    pub fn expected_cost_weighted<'a, 'd, 'w, F: Float, W: Float>(
        &self,
        probabilities: impl AsArray<'a, F>,
        decisions: impl AsArray<'d, bool>,
        weights: impl AsArray<'w, W>,
    ) -> Result<CostSummary> {
        let p = probabilities.into();
        let weights = Weights::new(weights.into(), ("probabilities", p.len()))?;
        self.pricing(decisions.into(), weights).expected(p)
    }

    /// What counted decisions cost: those merged over batches, say, or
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

    fn stakes(&self) -> Stakes {
        Stakes::of_errors(self.false_positive, self.false_negative)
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
