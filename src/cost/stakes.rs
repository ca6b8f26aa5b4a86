//! Prices yes-or-no decisions, for costs that are fixed or that differ from row to row.

use std::borrow::{Borrow, Cow};
use std::fmt::Debug;

use ndarray::ArrayView1;

use super::summary::{CostSummary, Ledger};
use crate::base::input::{self, Empty};
use crate::base::parallel;
use crate::base::probability::ProbabilityVector;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::{Float, Label, Result};

/// The cost of leaving and of flagging a case, for each class that it may have.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct CaseCosts {
    pub(super) negative: [f64; 2],
    pub(super) positive: [f64; 2],
}

impl CaseCosts {
    /// Correct decisions cost nothing.
    pub(super) fn of_errors(false_positive: f64, false_negative: f64) -> Self {
        Self {
            negative: [0.0, false_positive],
            positive: [false_negative, 0.0],
        }
    }

    /// What flagging saves on a case of known class; negative if it costs more.
    #[inline]
    pub(super) fn gain(&self, positive: bool) -> f64 {
        let [left, flagged] = if positive {
            self.positive
        } else {
            self.negative
        };
        left - flagged
    }
}

/// Decisions to be priced.
pub(super) struct Pricing<'s, 'd, 'w> {
    /// One for all rows, or one for each.
    pub(super) stakes: Cow<'s, [CaseCosts]>,
    pub(super) decisions: ArrayView1<'d, bool>,
    pub(super) weights: Weights<'w>,
}

impl Pricing<'_, '_, '_> {
    pub(super) fn realized<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        &self,
        actual: ArrayView1<'_, L>,
        positive: &Q,
    ) -> Result<CostSummary> {
        input::same_length(
            ("decisions", self.decisions.len()),
            ("actual", actual.len()),
        )?;
        self.of_sides(&Sides::named(
            "actual",
            actual,
            positive,
            &self.weights,
            Empty::Reject,
        )?)
    }

    pub(super) fn of_sides(&self, sides: &Sides) -> Result<CostSummary> {
        self.price(|row| f64::from(sides.is_positive[row]))
    }

    pub(super) fn expected<F: Float>(&self, p: ArrayView1<'_, F>) -> Result<CostSummary> {
        let rows = ("probabilities", p.len());
        input::same_length(("decisions", self.decisions.len()), rows)?;
        self.of_probabilities(&ProbabilityVector::new("probabilities", p, Empty::Reject)?)
    }

    fn of_probabilities(&self, p: &ProbabilityVector<'_>) -> Result<CostSummary> {
        self.price(|row| p.get(row))
    }

    /// A label is a probability of 0 or 1, so realised and expected costs are the same sum.
    fn price(&self, probability: impl Fn(usize) -> f64 + Sync) -> Result<CostSummary> {
        let flagged = input::vector("decisions", self.decisions)?;
        let empty = Ledger::new(2, self.weights.total(flagged.len()));
        let parts = parallel::map_ranges(flagged.len(), parallel::CHUNK, |rows| {
            let mut ledger = empty.clone();
            for row in rows {
                let (stakes, p) = (
                    self.stakes[row.min(self.stakes.len() - 1)],
                    probability(row),
                );
                let weight = ledger.mass(self.weights.get(row));
                ledger.add_binary(weight * (1.0 - p), stakes.negative, flagged[row]);
                ledger.add_binary(weight * p, stakes.positive, flagged[row]);
            }
            ledger
        });
        parts.iter().fold(empty, Ledger::merge).finish()
    }
}
