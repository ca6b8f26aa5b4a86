//! What decisions cost under [`RowCosts`].

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{ArrayView1, AsArray};

use super::RowCosts;
use crate::base::weights::Weights;
use crate::cost::CostSummary;
use crate::cost::stakes::Pricing;
use crate::data::Weighted;
use crate::{Float, Label, Result};

impl RowCosts {
    /// The realised cost of `decisions`, given the labels. A decision of `true` flags the row.
    ///
    /// Every label other than `positive` is negative, and a batch need not hold both kinds.
    ///
    /// # Errors
    ///
    /// If there are no rows, there is not one label and one decision for each, the total does not
    /// fit `f64`, or `positive` does not occur while two other labels do, as when it is misspelt.
    pub fn realized_cost<'a, 'd, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        decisions: impl AsArray<'d, bool>,
        positive: &Q,
    ) -> Result<CostSummary> {
        let (actual, weights) = actual.into().read("actual")?;
        self.pricing(decisions.into(), weights)?
            .realized(actual, positive)
    }

    /// The expected cost of `decisions`, given calibrated `probabilities` of being positive.
    ///
    /// # Errors
    ///
    /// If there are no rows, there is not one [probability](crate#probabilities) and one decision
    /// for each, or the total does not fit `f64`.
    pub fn expected_cost<'a, 'd, F: Float>(
        &self,
        probabilities: impl Into<Weighted<'a, F>>,
        decisions: impl AsArray<'d, bool>,
    ) -> Result<CostSummary> {
        let (probabilities, weights) = probabilities.into().read("probabilities")?;
        self.pricing(decisions.into(), weights)?
            .expected(probabilities)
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
