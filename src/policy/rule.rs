//! What a two-class decision aims at, and the cut that achieves it.

use super::ColumnCosts;
use crate::calibration::{Calibration, Direction};
use crate::cost::BinaryCosts;
use crate::data::Weighted;
use crate::metrics::{Guarantee, GuaranteedThreshold, Promised, Ranking};
use crate::{Error, Result};

/// The share of a score by which a guaranteed threshold keeps clear of it.
const MARGIN: f64 = 1e-9;

/// What a two-class decision aims at. Calls that take one also take each kind as it is.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Rule {
    /// The least expected cost.
    Costs(BinaryCosts),
    /// A promise about recall, false positives or precision.
    Guarantee(Guarantee),
    /// The least expected cost, where that depends on a column. Only a pipeline takes it.
    ColumnCosts(ColumnCosts),
}

impl From<ColumnCosts> for Rule {
    fn from(costs: ColumnCosts) -> Self {
        Self::ColumnCosts(costs)
    }
}

impl From<BinaryCosts> for Rule {
    fn from(costs: BinaryCosts) -> Self {
        Self::Costs(costs)
    }
}

impl From<Guarantee> for Rule {
    fn from(guarantee: Guarantee) -> Self {
        Self::Guarantee(guarantee)
    }
}

/// A rule made ready for one model.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(crate) enum Cut {
    /// Applies to the final probability.
    Costs(BinaryCosts),
    /// Applies to the model's own score, so that nothing done to probabilities can void it.
    Guarantee(GuaranteedThreshold),
}

/// Held-out rows of two classes, and the probability that a model gave the positive one.
#[derive(Debug)]
pub(crate) struct Scored {
    pub(crate) is_positive: Vec<bool>,
    pub(crate) scores: Vec<f64>,
    /// All above 0.
    pub(crate) weights: Option<Vec<f64>>,
    /// Whether they are counts, and not sampling weights.
    pub(crate) weights_count: bool,
}

impl Scored {
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Whether each row is positive, with its weight.
    pub(crate) fn labels(&self) -> Weighted<'_, bool> {
        match &self.weights {
            Some(weights) if self.weights_count => Weighted::counts(&self.is_positive, weights),
            Some(weights) => Weighted::sampled(&self.is_positive, weights),
            None => (&self.is_positive).into(),
        }
    }

    pub(crate) fn calibrate(&self) -> Result<Calibration> {
        Calibration::fit(self.labels(), &self.scores)
    }

    pub(crate) fn cut(&self, rule: Rule) -> Result<Cut> {
        let guarantee = match rule {
            Rule::Costs(costs) => return Ok(Cut::Costs(costs)),
            Rule::Guarantee(guarantee) => guarantee,
            Rule::ColumnCosts(_) => {
                let found = format_args!("costs by a column");
                let expected = "one that needs only scores (give each row's costs to `RowCosts`)";
                return Err(Error::parameter("rule", found, expected));
            }
        };
        let labels = match self.weights_count {
            true => self.labels(),
            false => (self.check_weights(guarantee)).map(|()| (&self.is_positive).into())?,
        };
        let ranking = Ranking::new(labels, &self.scores, &true)?;
        // A promise would hold on the other class's probabilities too, by flagging nearly all or
        // none.
        let (auc, sizes) = (
            ranking.roc_auc(),
            [ranking.negatives(), ranking.positives()],
        );
        Direction { auc, sizes }.check("a guaranteed threshold")?;
        let mut found = ranking.guaranteed_threshold(guarantee);
        // A pipeline's caller counts all rows, so say which ones are too few.
        if let Err(Error::TooFewRows { rows, .. }) = &mut found {
            *rows = match guarantee.promised {
                Promised::FalsePositiveRate => "held-out negative rows",
                Promised::Recall | Promised::Precision => "held-out positive rows",
            };
        }
        found.map(|cut| Cut::Guarantee(cut.moved_to(self.clear_of_scores(cut.threshold()))))
    }

    /// A threshold that cuts these rows as `threshold` does, but not at the very edge of a score.
    ///
    /// A model that was saved as text or runs on another processor changes in its last digits, and
    /// that would carry a whole mass of tied scores across. A floor on recall is thus only lowered,
    /// and the others only raised, so each promise stands.
    fn clear_of_scores(&self, threshold: f64) -> f64 {
        let (mut below, mut above) = (f64::NEG_INFINITY, f64::INFINITY);
        for &score in &self.scores {
            match score < threshold {
                true => below = below.max(score),
                false => above = above.min(score),
            }
        }
        let (least, most) = (below * (1.0 + MARGIN), above * (1.0 - MARGIN));
        if least <= most {
            threshold.clamp(least, most)
        } else {
            below.midpoint(above).max(below.next_up())
        }
    }

    /// Sampling weights that are equal on all the rows that a promise is about leave its rate as it is.
    fn check_weights(&self, guarantee: Guarantee) -> Result<()> {
        let matters = |row: &usize| match guarantee.promised {
            Promised::Recall => self.is_positive[*row],
            Promised::FalsePositiveRate => !self.is_positive[*row],
            Promised::Precision => true,
        };
        let mut weights = (0..self.scores.len())
            .filter(matters)
            .map(|row| self.weight(row));
        let first = weights.next();
        if weights.all(|weight| Some(weight) == first) {
            return Ok(());
        }
        Err(Error::parameter(
            "weights",
            format_args!("unequal among the rows that the guarantee is about"),
            "rows that all had the same chance of being drawn, as a promise rests on numbers of \
             rows. Dropping or levelling the weights would void it, so label a uniform sample of \
             those rows, or decide by costs",
        ))
    }
}
