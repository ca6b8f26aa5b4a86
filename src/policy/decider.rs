//! How a policy for two classes turns a score into a probability and a decision.

use std::fmt;

use ndarray::Array1;

use super::FittedRule;
use crate::Result;
use crate::base::float::{logit, sigmoid};
use crate::base::probability::ProbabilityVector;
use crate::base::solve::bisect;
use crate::base::{memory, table};
use crate::calibration::Calibration;
use crate::metrics::{Evidence, GuaranteedRate};

/// The part of a policy that does not depend on the label type.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Decider {
    pub(super) calibration: Option<Calibration>,
    /// The log odds that the move from `source` to `prevalence` adds.
    pub(super) shift: f64,
    pub(super) rule: FittedRule,
    /// The lowest score that is flagged, unless the calibration is decreasing.
    pub(super) lowest_flagged: Option<f64>,
}

impl Decider {
    pub(super) fn new(calibration: Option<Calibration>, shift: f64, rule: FittedRule) -> Self {
        let mut decider = Self {
            calibration,
            shift,
            rule,
            lowest_flagged: None,
        };
        decider.lowest_flagged = decider.find_lowest_flagged();
        decider
    }

    #[inline]
    pub(super) fn probability(&self, score: f64) -> f64 {
        let log_odds = match &self.calibration {
            Some(calibration) => calibration.log_odds(score),
            None if self.shift == 0.0 => return score,
            None => logit(score),
        };
        sigmoid(log_odds + self.shift)
    }

    #[inline]
    pub(super) fn flags(&self, score: f64) -> bool {
        (self.lowest_flagged).map_or_else(|| self.meets_rule(score), |lowest| score >= lowest)
    }

    fn meets_rule(&self, score: f64) -> bool {
        match self.rule {
            FittedRule::Costs(costs) => self.probability(score) >= costs.threshold(),
            FittedRule::Guarantee(cut) => score >= cut.threshold(),
        }
    }

    fn find_lowest_flagged(&self) -> Option<f64> {
        match (self.meets_rule(0.0), self.meets_rule(1.0)) {
            (true, true) => Some(0.0),
            (true, false) => None,
            (false, true) => Some(bisect(0.0, 1.0, |score| !self.meets_rule(score)).next_up()),
            (false, false) => Some(f64::INFINITY),
        }
    }

    pub(super) fn decide(&self, scores: &ProbabilityVector<'_>) -> Result<Array1<bool>> {
        let flags = scores.iter().map(|score| self.flags(score));
        memory::collect("the decisions", flags).map(Array1::from)
    }

    /// `prevalences` has the positive class's prior as the scores assume it, and in production.
    pub(super) fn describe(
        &self,
        f: &mut fmt::Formatter<'_>,
        [positive, negative]: [&str; 2],
        prevalences: [f64; 2],
    ) -> fmt::Result {
        write!(f, "flags {positive} against {negative} from a ")?;
        match self.rule {
            FittedRule::Costs(costs) => {
                let [fp, fn_] = [costs.false_positive(), costs.false_negative()]
                    .map(|cost| table::number(f, cost));
                writeln!(f, "probability of {}", table::number(f, costs.threshold()))?;
                writeln!(
                    f,
                    "aims at the least cost: {fp} a false positive, {fn_} a false negative, if new rows are like the labelled ones"
                )?;
            }
            FittedRule::Guarantee(cut) => {
                let scope = match cut.guarantee().rate {
                    GuaranteedRate::Precision => "this prevalence only",
                    _ => "any prevalence",
                };
                writeln!(f, "score of {}", table::number(f, cut.threshold()))?;
                match cut.evidence {
                    Evidence::Periods(_) => writeln!(f, "kept {}", cut.description())?,
                    _ => writeln!(f, "guarantees {}, at {scope}", cut.description())?,
                }
                writeln!(f, "  {}", cut.evidence)?;
                let counts = cut.counts();
                let hits = format!(
                    "{:.0} of {:.0}",
                    counts.true_positives(),
                    counts.positives()
                );
                let alarms = format!(
                    "{:.0} of {:.0}",
                    counts.false_positives(),
                    counts.negatives()
                );
                writeln!(
                    f,
                    "flagged {hits} positives and {alarms} negatives when held out"
                )?;
            }
        }
        let [from, to] = prevalences.map(|share| table::number(f, share));
        write!(f, "gives probabilities for a prevalence of {to}, ")?;
        match (&self.calibration, self.shift == 0.0) {
            (Some(_), true) => write!(f, "calibrated there"),
            (Some(_), false) => write!(f, "calibrated at {from}"),
            (None, true) => write!(f, "as the model does"),
            (None, false) => write!(f, "corrected from {from}"),
        }
    }
}
