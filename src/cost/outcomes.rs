//! Prices yes-or-no decisions, for costs that are fixed or that differ from row to row.

use std::borrow::Borrow;

use ndarray::ArrayView1;

use super::summary::{CostSummary, Tally};
use crate::base::probability::Probabilities;
use crate::base::weights::Weights;
use crate::base::{input, label, parallel};
use crate::{Float, Label, Result};

/// What a case costs if it is left, and if it is flagged, for each class that it may have.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Stakes {
    pub(super) negative: [f64; 2],
    pub(super) positive: [f64; 2],
}

impl Stakes {
    /// Right decisions cost nothing.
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
pub(super) struct Outcomes<'a, 'w, S> {
    pub(super) stakes: S,
    pub(super) decisions: ArrayView1<'a, bool>,
    pub(super) weights: Weights<'w>,
}

impl<S: Fn(usize) -> Stakes + Sync> Outcomes<'_, '_, S> {
    pub(super) fn realized<L: Label + Borrow<Q>, Q: Ord + ?Sized>(
        &self,
        actual: ArrayView1<'_, L>,
        positive: &Q,
    ) -> Result<CostSummary> {
        input::same_length(
            ("decisions", self.decisions.len()),
            ("actual", actual.len()),
        )?;
        let positives = label::positives("actual", actual, positive)?;
        self.price(|row| f64::from(positives[row]))
    }

    pub(super) fn expected<F: Float>(&self, p: ArrayView1<'_, F>) -> Result<CostSummary> {
        let rows = ("probabilities", p.len());
        input::same_length(("decisions", self.decisions.len()), rows)?;
        let p = Probabilities::new("probabilities", p)?;
        self.price(|row| p.get(row))
    }

    /// A label is a probability of 0 or 1, so realised and expected costs are the same sum.
    fn price(&self, probability: impl Fn(usize) -> f64 + Sync) -> Result<CostSummary> {
        let flagged = input::vector("decisions", self.decisions)?;
        let empty = Tally::new(2, self.weights.total(flagged.len()));
        let parts = parallel::map_ranges(flagged.len(), parallel::CHUNK, |rows| {
            let mut tally = empty.clone();
            for row in rows {
                let (stakes, p) = ((self.stakes)(row), probability(row));
                let weight = tally.mass(self.weights.get(row));
                tally.add_binary(weight * (1.0 - p), stakes.negative, flagged[row]);
                tally.add_binary(weight * p, stakes.positive, flagged[row]);
            }
            tally
        });
        parts.iter().fold(empty, Tally::merge).finish()
    }
}
