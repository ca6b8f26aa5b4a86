//! The calibrator of a two-class policy: a logistic line, blended with isotonic regression where
//! cross-validation favours that.

mod blend;
#[cfg(feature = "serde")]
mod stored;

use ndarray::aview1;

use super::labelled::BinaryLabels;
use super::limits::ClampRange;
use super::newton::Accuracy;
use super::sorted_scores::LabelledScores;
use super::tails::Tails;
use super::{Isotonic, Platt, line};
use crate::Result;
use crate::base::float::logit;
use crate::base::floats::Floats;
use crate::base::input::Empty;
use crate::base::memory;
use crate::base::probability::ProbabilityVector;
use crate::data::Weighted;

/// Keeps calibrated log odds within (−80, 16), where even an `f32` probability is neither 0 nor 1.
const UNCERTAIN: Tails = Tails {
    knees: [-60.0, 12.0],
    reaches: [20.0, 4.0],
};
/// How far past the [`ClampRange`] the log odds of exact 0 and 1 are read.
const PAST_LIMITS: f64 = 0.1;

/// A map from a model's probabilities to calibrated log odds.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Calibration", try_from = "stored::Calibration")
)]
pub(crate) enum Calibration {
    /// Strictly increasing and finite.
    Blended(BlendedLine),
    /// The calibrator of a policy saved in format version 1. It may be decreasing.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    Platt(Platt),
}

/// An increasing line in the flattened log odds, plus a share of the log odds from isotonic
/// regression.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct BlendedLine {
    /// Both knees are finite.
    tails: Tails,
    slope: f64,
    intercept: f64,
    /// The share of isotonic regression, and the regression itself.
    steps: Option<(f64, Isotonic)>,
}

impl Calibration {
    /// Fits to held-out rows, in any order.
    pub(crate) fn fit(is_positive: Weighted<'_, bool>, scores: &[f64]) -> Result<Self> {
        let (is_positive, weights) = is_positive.read("actual")?;
        let p = ProbabilityVector::new("scores", aview1(scores), Empty::Reject)?;
        let labels = BinaryLabels::new(is_positive, ("scores", p.len()), &true, weights)?;
        // Exact 0 and 1 are infinite.
        let log_odds = memory::collect("a copy of the input", p.iter().map(logit))?;
        let sorted = labels.sorted(&Floats::from_values(log_odds))?;
        sorted.direction().check("the calibration")?;
        let tails = tails(
            &sorted,
            ClampRange::fit(labels.kept().map(|row| p.get(row))),
        )?;
        BlendedLine::fit(sorted.map(|z| tails.flatten(z)), tails).map(Self::Blended)
    }

    /// The calibrated log odds of a checked probability.
    #[inline]
    pub(crate) fn log_odds(&self, score: f64) -> f64 {
        match self {
            Self::Blended(curve) => UNCERTAIN.flatten(curve.at(curve.tails.flatten(logit(score)))),
            Self::Platt(platt) => platt.log_odds(score),
        }
    }
}

impl BlendedLine {
    /// `sorted` has been flattened by `tails`.
    fn fit(sorted: LabelledScores, tails: Tails) -> Result<Self> {
        let line = line::shrunk(&sorted.condensed(), None, Accuracy::FULL)?;
        let share = blend::isotonic_share(&sorted, line)?;
        let mut curve = Self {
            tails,
            slope: (1.0 - share) * line.slopes[0],
            intercept: (1.0 - share) * line.intercept,
            steps: (share > 0.0).then(|| (share, Isotonic::of_sample(&sorted))),
        };
        curve.intercept += line::correction(&sorted.map(|z| curve.at(z)))?;
        Ok(curve)
    }

    #[inline]
    fn at(&self, flattened: f64) -> f64 {
        let steps = self.steps.as_ref();
        let steps = steps.map_or(0.0, |(share, isotonic)| {
            share * logit(isotonic.at(flattened))
        });
        self.slope * flattened + self.intercept + steps
    }
}

/// Chooses the tails for the line. A tail that needs no knee gets one at its end of `limits`.
fn tails(sorted: &LabelledScores, limits: ClampRange) -> Result<Tails> {
    let limits = <[f64; 2]>::from(limits).map(logit);
    let clamped = sorted.copy()?.map(|z| z.clamp(limits[0], limits[1]));
    let mut tails = line::tails(&clamped, 1.0);
    for (end, limit) in limits.into_iter().enumerate() {
        if tails.knees[end].is_infinite() {
            (tails.knees[end], tails.reaches[end]) = (limit, PAST_LIMITS);
        }
    }
    Ok(tails)
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;
    use crate::base::float::sigmoid;

    /// The slope of the log odds, on uninformative scores, with one positive row in `period`.
    fn slope(rows: usize, period: usize, weight: impl Fn(bool) -> f64) -> f64 {
        let y: Vec<bool> = (0..rows).map(|row| row % period == period / 2).collect();
        let score = |row: usize| sigmoid(4.0 * row as f64 / rows as f64 - 4.0);
        let scores: Vec<f64> = (0..rows).map(score).collect();
        let weights: Vec<f64> = y.iter().map(|&y| weight(y)).collect();
        let fitted = Calibration::fit(Weighted::sampled(&y, &weights), &scores).unwrap();
        fitted.log_odds(sigmoid(-1.5)) - fitted.log_odds(sigmoid(-2.5))
    }

    #[test]
    fn the_scale_of_the_weights_plays_no_part() {
        let expected = slope(210, 21, |_| 1.0);
        assert!((0.1..0.9).contains(&expected), "{expected}");
        for scale in [1.0 / 210.0, 1e-200, 1e6] {
            assert_abs_diff_eq!(slope(210, 21, |_| scale), expected, epsilon = 1e-9);
        }
    }

    #[test]
    fn rows_are_the_evidence_whatever_their_class_weighs() {
        for weight in [0.01, 20.0] {
            let of_class = |positive: bool| if positive { weight } else { 1.0 };
            assert!(slope(63, 21, of_class) > 0.99);
            assert!(slope(4200, 21, of_class) < 0.05);
        }
    }
}
