//! The calibration of a two-class policy, which chooses its own shape.

mod blend;
#[cfg(feature = "serde")]
mod stored;

use ndarray::aview1;

use super::labelled::Labelled;
use super::limits::Limits;
use super::sample::Sample;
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
/// How far past the [`Limits`] the log odds of exact 0 and 1 are read.
const PAST_LIMITS: f64 = 0.1;

/// A map from a model's probabilities to calibrated log odds.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Calibration", try_from = "stored::Calibration")
)]
pub(crate) enum Calibration {
    /// Strictly rising and finite.
    Curve(Curve),
    /// What version 1 of a saved policy holds. It may fall.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    Platt(Platt),
}

/// A rising line in the flattened log odds, plus a part of their isotonic regression's.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Curve {
    /// Both knees are finite.
    tails: Tails,
    slope: f64,
    intercept: f64,
    /// The regression, after the factor of its log odds.
    steps: Option<(f64, Isotonic)>,
}

impl Calibration {
    /// Fits to held-out rows, in any order.
    pub(crate) fn fit(is_positive: Weighted<'_, bool>, scores: &[f64]) -> Result<Self> {
        let (is_positive, weights) = is_positive.read("actual")?;
        let p = ProbabilityVector::new("scores", aview1(scores), Empty::Refuse)?;
        let labelled = Labelled::new(is_positive, ("scores", p.len()), &true, weights)?;
        // Exact 0 and 1 are infinite.
        let log_odds = memory::collect("a copy of the input", p.iter().map(logit))?;
        let sample = labelled.sample(&Floats::from_values(log_odds))?;
        sample.direction().check("the calibration")?;
        let tails = tails(&sample, Limits::fit(labelled.kept().map(|row| p.get(row))))?;
        Curve::fit(sample.map(|z| tails.flatten(z)), tails).map(Self::Curve)
    }

    /// The calibrated log odds of a checked probability.
    #[inline]
    pub(crate) fn log_odds(&self, score: f64) -> f64 {
        match self {
            Self::Curve(curve) => UNCERTAIN.flatten(curve.at(curve.tails.flatten(logit(score)))),
            Self::Platt(platt) => platt.log_odds(score),
        }
    }
}

impl Curve {
    /// `sample` has been flattened by `tails`.
    fn fit(sample: Sample, tails: Tails) -> Result<Self> {
        let line = line::shrunk(&sample.condensed(), None)?;
        let share = blend::isotonic_share(&sample, line)?;
        let mut curve = Self {
            tails,
            slope: (1.0 - share) * line.slopes[0],
            intercept: (1.0 - share) * line.intercept,
            steps: (share > 0.0).then(|| (share, Isotonic::of_sample(&sample))),
        };
        curve.intercept += line::correction(&sample.map(|z| curve.at(z)))?;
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

/// The tails that suit the line. Those that it leaves alone are flattened at the `limits`.
fn tails(sample: &Sample, limits: Limits) -> Result<Tails> {
    let limits = <[f64; 2]>::from(limits).map(logit);
    let clamped = sample.copy()?.map(|z| z.clamp(limits[0], limits[1]));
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

    /// The slope of the log odds, on scores that say nothing, with one positive row in `period`.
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
