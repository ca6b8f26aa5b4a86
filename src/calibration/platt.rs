//! Platt scaling.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{Array1, AsArray};

use super::labelled::BinaryLabels;
use super::limits::ClampRange;
use super::newton::Accuracy;
use super::sorted_scores::LabelledScores;
use super::tails::Tails;
use super::{line, map_rows};
use crate::base::float::{logit, sigmoid};
use crate::base::floats::{Allowed, Floats};
use crate::base::input::Empty;
use crate::base::probability::ProbabilityVector;
use crate::base::table;
use crate::data::Weighted;
use crate::{Float, Label, Result};

/// Raw scores get a negative slope if their AUC is this many standard errors below chance.
const FALLING: f64 = 3.0;

/// Platt scaling: a straight line from a score to the log odds of the positive class.
///
/// ```text
/// calibrated = 1 / (1 + exp(−(slope × s + intercept)))
/// ```
///
/// With [`fit`](Self::fit), s is the logit ln(p / (1 − p)) of a [clamped](super#exact-0-and-1)
/// probability, so calibrated input stays calibrated and any prior shift can be undone. With
/// [`fit_scores`](Self::fit_scores), s is the score itself. In both cases the [tails are
/// flattened](super#confident-mistakes) if they would distort the line.
///
/// The line minimises log loss against Platt's targets, which keep it finite on separable data:
/// (P + 1) / (P + 2) for each of P positive rows, and 1 / (N + 2) for each of N negative ones. With
/// [weights](super#weights), P and N are effective sample sizes.
///
/// The slope is at least a quarter of its standard error, so a few unlucky rows cannot reverse the
/// model. Only raw scores can get a slope below 0, when their AUC is below 0.45 and three standard
/// errors below chance.
///
/// Apart from the tails and that bound, [`fit_scores`](Self::fit_scores) is scikit-learn's
/// `method="sigmoid"`, whose `a_` and `b_` have the opposite signs. scikit-learn treats all weights
/// as counts, and fits probabilities without taking their logit, which distorts a model that was
/// calibrated already.
///
/// ```
/// use counterweight::calibration::Platt;
///
/// // The margins of a support vector machine on held-out rows.
/// let actual = [false, false, false, true, false, true];
/// let platt = Platt::fit_scores(&actual, &[-3.0, -2.0, -1.0, 0.0, 1.0, 2.0], &true)?;
///
/// let p = platt.apply(&[-3.0, 2.0])?;
/// assert!(p[0] < 0.15 && p[1] > 0.6);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Platt", try_from = "stored::Platt")
)]
pub struct Platt {
    slope: f64,
    intercept: f64,
    /// `None` if the input is raw scores.
    limits: Option<ClampRange>,
    tails: Tails,
}

impl Platt {
    /// Fits to the [probabilities](crate#probabilities) of the `positive` class. Every other class
    /// is negative.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, `probabilities` does not hold probabilities,
    /// there is no positive or no negative row, or they [rank backwards](super#backward-scores).
    pub fn fit<'a, 'p, L: Label + Borrow<Q> + 'a, F: Float, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F>,
        positive: &Q,
    ) -> Result<Self> {
        let (labels, p) =
            BinaryLabels::with_probabilities(actual.into(), probabilities.into(), positive)?;
        Self::on_probabilities(&labels, &p)
    }

    /// Fits to any finite scores, such as logits or margins.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a score is not finite, there is no positive or
    /// no negative row, or the scores lie so close together that the slope overflows.
    pub fn fit_scores<'a, 's, L: Label + Borrow<Q> + 'a, F: Float, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
    ) -> Result<Self> {
        let (labels, scores) =
            BinaryLabels::with_scores(actual.into(), (scores.into(), Allowed::FINITE), positive)?;
        Self::on_scores(&labels, &scores)
    }

    fn on_probabilities(
        labels: &BinaryLabels<'_>,
        probabilities: &ProbabilityVector<'_>,
    ) -> Result<Self> {
        let (sorted, limits) = labels.log_odds(probabilities)?;
        Self::rising(sorted, Some(limits))
    }

    fn on_scores(labels: &BinaryLabels<'_>, scores: &Floats<'_>) -> Result<Self> {
        let sorted = labels.sorted(scores)?;
        if !sorted.direction().falls_by(FALLING) {
            return Self::rising(sorted, None);
        }
        let mirrored = Self::rising(sorted.mirrored(), None)?;
        Ok(Self {
            slope: -mirrored.slope,
            tails: mirrored.tails.mirrored(),
            ..mirrored
        })
    }

    fn rising(sorted: LabelledScores, limits: Option<ClampRange>) -> Result<Self> {
        let natural = limits.map_or(f64::INFINITY, |_| 1.0);
        let tails = line::tails(&sorted, natural);
        let fit = line::rising(
            &sorted.map(|score| tails.flatten(score)),
            natural,
            None,
            Accuracy::FULL,
        )?;
        Ok(Self {
            slope: fit.slopes[0],
            intercept: fit.intercept,
            limits,
            tails,
        })
    }

    /// The calibrated log odds of one checked score, of the kind that it was fitted on.
    #[inline]
    pub(crate) fn log_odds(&self, score: f64) -> f64 {
        let s = self
            .limits
            .map_or(score, |limits| logit(limits.clamp(score)));
        self.slope * self.tails.flatten(s) + self.intercept
    }

    /// The calibrated probabilities of the positive class.
    ///
    /// `scores` are of the kind that it was fitted on: probabilities after [`fit`](Self::fit), and
    /// raw scores after [`fit_scores`](Self::fit_scores).
    ///
    /// # Errors
    ///
    /// If `scores` is not finite, or should hold probabilities and does not.
    pub fn apply<'a, F: Float>(&self, scores: impl AsArray<'a, F>) -> Result<Array1<F>> {
        if self.limits.is_some() {
            let p = ProbabilityVector::new("scores", scores.into(), Empty::Allow)?;
            map_rows(p.len(), |row| sigmoid(self.log_odds(p.get(row))))
        } else {
            let z = Floats::vector("scores", scores.into(), Allowed::FINITE, Empty::Allow)?;
            map_rows(z.len(), |row| sigmoid(self.log_odds(z.get(row))))
        }
    }

    /// The slope. On probabilities, below 1 means that the model was overconfident. Constant scores
    /// give 0.
    pub fn slope(&self) -> f64 {
        self.slope
    }

    /// The calibrated log odds of the line at a score of 0, or a probability of 0.5.
    pub fn intercept(&self) -> f64 {
        self.intercept
    }

    /// The ends of the range that probabilities are [clamped](super#exact-0-and-1) to, or `None`
    /// if it takes raw scores.
    pub fn limits(&self) -> Option<[f64; 2]> {
        self.limits.map(Into::into)
    }
}

impl fmt::Display for Platt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [slope, intercept] = [self.slope, self.intercept].map(|v| table::number(f, v));
        let input = self.limits.map_or("scores", |_| "probabilities");
        write!(
            f,
            "Platt scaling of {input}: slope {slope}, intercept {intercept}"
        )?;
        let scale = self.limits.map_or("scores", |_| "log odds");
        self.tails.describe(f, scale)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::{ClampRange, Tails};
    use crate::base::input;
    use crate::base::stored::{Exact, versioned};
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct Platt {
            input: Input,
            slope: Exact,
            intercept: Exact,
            #[versions(2..)]
            tails: Tails,
        }
    }

    /// Not an `Option`, which would load a missing field as scores.
    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(rename_all = "snake_case", deny_unknown_fields)]
    enum Input {
        Scores,
        Probabilities { limits: ClampRange },
    }

    impl From<super::Platt> for Platt {
        fn from(value: super::Platt) -> Self {
            Self {
                version: 2,
                input: value
                    .limits
                    .map_or(Input::Scores, |limits| Input::Probabilities { limits }),
                slope: Exact(value.slope),
                intercept: Exact(value.intercept),
                tails: Some(value.tails),
            }
        }
    }

    impl TryFrom<Platt> for super::Platt {
        type Error = Error;

        fn try_from(stored: Platt) -> Result<Self> {
            Ok(Self {
                slope: input::finite("slope", stored.slope.0)?,
                intercept: input::finite("intercept", stored.intercept.0)?,
                tails: stored.tails.unwrap_or(Tails::NONE),
                limits: match stored.input {
                    Input::Scores => None,
                    Input::Probabilities { limits } => Some(limits),
                },
            })
        }
    }
}
