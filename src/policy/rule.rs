//! The decision rules for two classes, and their thresholds.

use super::ColumnCosts;
use crate::base::floats::Floats;
use crate::base::sides::Sides;
use crate::calibration::{Calibration, Direction};
use crate::cost::BinaryCosts;
use crate::data::Weighted;
use crate::metrics::{GroupedRanking, Guarantee, GuaranteedRate, GuaranteedThreshold, Ranking};
use crate::validation::Structure;
use crate::{Error, Result};

/// The least relative distance between a guaranteed threshold and a held-out score.
const MARGIN: f64 = 1e-9;

/// A decision rule for two classes. Calls that take a `Rule` also take the contents of any variant
/// directly.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Rule {
    /// The least expected cost.
    Costs(BinaryCosts),
    /// A guarantee on recall, the false-positive rate or precision.
    Guarantee(Guarantee),
    /// The least expected cost, with costs that depend on a column. Only a pipeline takes this
    /// rule.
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

/// A rule with its threshold for one model.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename = "Cut", rename_all = "snake_case")
)]
pub(crate) enum FittedRule {
    /// Applies to the final probability.
    Costs(BinaryCosts),
    /// Applies to the model's raw score, so that no adjustment of the probabilities can void it.
    Guarantee(GuaranteedThreshold),
}

/// Held-out rows of two classes, and a model's score for the positive class.
#[derive(Debug)]
pub(crate) struct BinaryScores {
    pub(crate) is_positive: Vec<bool>,
    pub(crate) scores: Vec<f64>,
    /// All above 0.
    pub(crate) weights: Option<Vec<f64>>,
    /// Whether they are counts, and not sampling weights.
    pub(crate) weights_count: bool,
}

/// The group or the period of each held-out row.
#[derive(Debug)]
pub(crate) struct GroupIds {
    pub(crate) ids: Vec<u32>,
    pub(crate) are_periods: bool,
}

impl GroupIds {
    pub(crate) fn of(structure: &Structure, rows: &[usize]) -> Self {
        Self {
            ids: structure.units(rows),
            are_periods: matches!(structure, Structure::Times(_)),
        }
    }
}

impl BinaryScores {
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

    pub(crate) fn fit_rule(&self, rule: Rule, units: Option<&GroupIds>) -> Result<FittedRule> {
        match rule {
            Rule::Costs(costs) => Ok(FittedRule::Costs(costs)),
            Rule::Guarantee(guarantee) => {
                self.guaranteed(guarantee, units).map(FittedRule::Guarantee)
            }
            Rule::ColumnCosts(_) => {
                let found = format_args!("costs by a column");
                let expected = "one that needs only scores (give each row's costs to `RowCosts`)";
                Err(Error::parameter("rule", found, expected))
            }
        }
    }

    pub(crate) fn guaranteed(
        &self,
        guarantee: Guarantee,
        units: Option<&GroupIds>,
    ) -> Result<GuaranteedThreshold> {
        let rows = (0..self.scores.len()).map(|row| (self.is_positive[row], self.weight(row)));
        let is_exact = units.is_none() && (self.weights_count || guarantee.has_equal_weights(rows));
        let labels = match is_exact && !self.weights_count {
            true => (&self.is_positive).into(),
            false => self.labels(),
        };
        // A guarantee would also hold on the wrong class's scores, by flagging nearly all rows or
        // none. So check the direction.
        let check = |ranking: &Ranking| {
            let sizes = [ranking.negatives(), ranking.positives()];
            Direction {
                auc: ranking.roc_auc(),
                sizes,
            }
            .check("a guaranteed threshold")
        };
        let mut found = if is_exact {
            let ranking = Ranking::new(labels, &self.scores, &true)?;
            check(&ranking)?;
            ranking.guaranteed_threshold(guarantee)
        } else {
            let weights = labels.read("actual")?.1.for_fit();
            let (sides, ids) = (
                Sides::of_flags(self.is_positive.clone()),
                units.map(|units| &units.ids[..]),
            );
            sides.require_both(&true, &weights)?;
            let grouped = GroupedRanking::of_sides(
                &sides,
                &Floats::from_values(&self.scores[..]),
                weights,
                ids,
            )?;
            check(grouped.ranking())?;
            grouped.threshold(guarantee, units.is_some_and(|units| units.are_periods))
        };
        // A pipeline's caller counts all rows, so say which ones are too few.
        if let (Err(Error::TooFewRows { rows, .. }), true) = (&mut found, is_exact) {
            *rows = match guarantee.rate {
                GuaranteedRate::FalsePositiveRate => "held-out negative rows",
                GuaranteedRate::Recall | GuaranteedRate::Precision => "held-out positive rows",
            };
        }
        found.map(|cut| cut.moved_to(self.clear_of_scores(cut.threshold())))
    }

    /// A threshold that makes the same decisions on these rows as `threshold`, but is not right
    /// next to a score.
    ///
    /// A model's last digits can change when it is saved as text or runs on another processor,
    /// which could move many tied scores across the threshold. The threshold is only lowered for a
    /// floor on recall and only raised otherwise, so the guarantee still holds.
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
}
