//! What decisions cost under [`RowCosts`].

use std::borrow::Borrow;

use ndarray::{ArrayView1, AsArray};

use super::RowCosts;
use crate::base::weights::Weights;
use crate::cost::CostSummary;
use crate::cost::stakes::Pricing;
use crate::{Float, Label, Result};

impl RowCosts {
    /// What `decisions` cost now that the labels are known. A decision of `true` flags the row.
    ///
    /// Every label other than `positive` is negative, and a batch need not hold both kinds.
    ///
    /// # Errors
    ///
    /// If there are no rows, there is not one label and one decision for each, or the total does
    /// not fit `f64`.
    pub fn realized_cost<'a, 'd, L: Label + Borrow<Q> + 'a, Q: Ord + ?Sized>(
        &self,
        actual: impl AsArray<'a, L>,
        decisions: impl AsArray<'d, bool>,
        positive: &Q,
    ) -> Result<CostSummary> {
        self.pricing(decisions.into(), Weights::UNIT)?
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
        self.pricing(decisions.into(), weights)?
            .realized(actual, positive)
    }

    /// What `decisions` are expected to cost if the `probabilities` of being positive are true.
    ///
    /// # Errors
    ///
    /// If there are no rows, there is not one [probability](crate#probabilities) and one decision
    /// for each, or the total does not fit `f64`.
    pub fn expected_cost<'a, 'd, F: Float>(
        &self,
        probabilities: impl AsArray<'a, F>,
        decisions: impl AsArray<'d, bool>,
    ) -> Result<CostSummary> {
        self.pricing(decisions.into(), Weights::UNIT)?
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
        self.pricing(decisions.into(), weights)?.expected(p)
    }

    pub(super) fn pricing<'d, 'w>(
        &self,
        decisions: ArrayView1<'d, bool>,
        weights: Weights<'w>,
    ) -> Result<Pricing<'_, 'd, 'w>> {
        self.check_rows("decisions", decisions.len())?;
        Ok(Pricing {
            stakes: self.stakes.as_slice().into(),
            decisions,
            weights,
        })
    }
}
