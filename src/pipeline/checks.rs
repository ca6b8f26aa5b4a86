//! The checks of a pipeline that come before any training.

use super::recipe::{Rebalancing, Settings};
use super::run::Run;
use crate::{Error, Float, Label, Result};

impl<F: Float, L: Label> Settings<'_, F, L> {
    /// Checks that the steps go together, and suit the rows.
    pub(super) fn check(&self, run: &Run<'_, F, L>) -> Result<()> {
        if self.rebalancing.len() > 1 {
            let ways = self.rebalancing.len();
            let found = format_args!("one that rebalances in {ways} ways");
            let expected = "one sampler (or `Chain`), one set of class weights or one of bags";
            return Err(Error::parameter("pipeline", found, expected));
        }
        let weighs_classes = matches!(
            self.rebalancing(),
            Some(Rebalancing::BalancedWeights | Rebalancing::ClassWeights(_))
        );
        let is_repeated = run.counts().is_some() && self.counts_rows();
        let weighs_rows = run.all.weights().is_some() && !is_repeated;
        if (weighs_rows || weighs_classes) && !self.supports_weights {
            let found = format_args!("one that does not declare support for weights");
            let expected = "one that does, by `Learner::supports_weights` or \
                            `Pipeline::learner_supports_weights` (or use a sampler and no weights)";
            return Err(Error::parameter("learner", found, expected));
        }
        if run.all.features().sparse().is_some() && !self.supports_sparse {
            let found = format_args!("one that does not declare support for sparse rows");
            let expected =
                "one that does, by `Learner::supports_sparse`, such as `Logistic` or `Boosted`";
            return Err(Error::parameter("learner", found, expected));
        }
        Ok(())
    }
}
