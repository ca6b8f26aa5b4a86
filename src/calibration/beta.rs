//! Beta calibration.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{Array1, AsArray};

use super::labelled::BinaryLabels;
use super::limits::ClampRange;
use super::logistic::{self, Feature, LogisticFit};
use super::newton::Accuracy;
use super::sorted_scores::LabelledScores;
use super::tails::Tails;
use super::{line, map_rows};
use crate::base::float::{logit, sigmoid, softplus};
use crate::base::input::Empty;
use crate::base::probability::ProbabilityVector;
use crate::base::table;
use crate::data::Weighted;
use crate::{Float, Label, Result};

const METHOD: &str = "beta calibration";

/// Beta calibration: like [`Platt`](super::Platt) on probabilities, with a slope for each end.
///
/// ```text
/// calibrated = 1 / (1 + exp(−(a ln p − b ln(1 − p) + c))),   a ≥ 0, b ≥ 0
/// ```
///
/// p is first [clamped](super#exact-0-and-1), and its [tails are
/// flattened](super#confident-mistakes) if they would distort the fit. a = b = 1 with c = 0 is the
/// identity. The map is exact when each class's probabilities follow a beta distribution, and it
/// never reverses the order of two rows.
///
/// It minimises log loss under the constraints, against the same smoothed targets as
/// [`Platt`](super::Platt), and treats [weights](super#weights) in the same way. The smoothing is
/// an addition to the method of Kull, Silva Filho and Flach, and keeps the coefficients finite on
/// separable data.
///
/// ```
/// use counterweight::calibration::Beta;
///
/// let actual = [0, 0, 0, 1, 0, 0, 1, 1];
/// let beta = Beta::fit(&actual, &[0.0, 0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0], &1)?;
///
/// let p = beta.apply(&[0.0, 0.5, 1.0])?;
/// assert!(0.0 < p[0] && p[0] < p[1] && p[1] < p[2] && p[2] < 1.0);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Beta", try_from = "stored::Beta")
)]
pub struct Beta {
    a: f64,
    b: f64,
    c: f64,
    limits: ClampRange,
    tails: Tails,
}

impl Beta {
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

    fn on_probabilities(labels: &BinaryLabels<'_>, p: &ProbabilityVector<'_>) -> Result<Self> {
        let (sorted, limits) = labels.log_odds(p)?;
        // With a slope for each end, this fit would bend towards outliers and hide them. So a
        // straight line chooses the tails, and they are kept only if they also improve the beta
        // fit.
        let mut tails = line::tails(&sorted, 1.0);
        if tails != Tails::NONE {
            let plain = rising_fit(&sorted.condensed()).map_or(f64::INFINITY, |fit| fit.log_loss);
            if plain <= rising_fit(&sorted.condensed().map(|z| tails.flatten(z)))?.log_loss {
                tails = Tails::NONE;
            }
        }
        let fit = rising_fit(&sorted.map(|z| tails.flatten(z)))?;
        Ok(Self {
            a: fit.slopes[0],
            b: fit.slopes[1],
            c: fit.intercept,
            limits,
            tails,
        })
    }

    /// The calibrated probabilities of the positive class.
    ///
    /// # Errors
    ///
    /// If `probabilities` does not hold probabilities.
    pub fn apply<'a, F: Float>(&self, probabilities: impl AsArray<'a, F>) -> Result<Array1<F>> {
        let p = ProbabilityVector::new("probabilities", probabilities.into(), Empty::Allow)?;
        map_rows(p.len(), |row| {
            let [low, high] = self.ends(self.limits.clamp(p.get(row)));
            sigmoid(self.a * low + self.b * high + self.c)
        })
    }

    /// ln p and −ln(1 − p), after flattening.
    fn ends(&self, p: f64) -> [f64; 2] {
        let log_odds = logit(p);
        match self.tails.flatten(log_odds) {
            same if same == log_odds => [p.ln(), -(-p).ln_1p()],
            flattened => [low_end(flattened), softplus(flattened)],
        }
    }

    /// The slope near 0: the coefficient of ln p.
    pub fn a(&self) -> f64 {
        self.a
    }

    /// The slope near 1: the coefficient of −ln(1 − p).
    pub fn b(&self) -> f64 {
        self.b
    }

    /// The intercept.
    pub fn c(&self) -> f64 {
        self.c
    }

    /// The ends of the range that probabilities are [clamped](super#exact-0-and-1) to.
    pub fn limits(&self) -> [f64; 2] {
        self.limits.into()
    }
}

/// ln p, from the log odds.
fn low_end(log_odds: f64) -> f64 {
    -softplus(-log_odds)
}

/// The best fit with no negative slope. The loss is convex, so if the unconstrained optimum has
/// one, the answer is the best valid optimum with one or both slopes fixed at 0.
fn rising_fit(sorted: &LabelledScores) -> Result<LogisticFit<2>> {
    let (low, high) = (
        &Feature::new(sorted, low_end)?,
        &Feature::new(sorted, softplus)?,
    );
    let free = logistic::fit(METHOD, sorted, [low, high], None, Accuracy::FULL)?;
    if free.slopes.iter().all(|&slope| slope >= 0.0) {
        return Ok(free);
    }
    let flat = logistic::fit(METHOD, sorted, [], None, Accuracy::FULL)?;
    let mut best = LogisticFit {
        slopes: [0.0; 2],
        intercept: flat.intercept,
        loss: flat.loss,
        log_loss: flat.log_loss,
    };
    for (at, feature) in [low, high].into_iter().enumerate() {
        let fit = logistic::fit(METHOD, sorted, [feature], None, Accuracy::FULL)?;
        if fit.slopes[0] > 0.0 && fit.loss < best.loss {
            (best.slopes, best.intercept) = ([0.0; 2], fit.intercept);
            (best.loss, best.log_loss) = (fit.loss, fit.log_loss);
            best.slopes[at] = fit.slopes[0];
        }
    }
    Ok(best)
}

impl fmt::Display for Beta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c] = [self.a, self.b, self.c].map(|v| table::number(f, v));
        write!(f, "beta calibration: a {a}, b {b}, c {c}")?;
        self.tails.describe(f, "log odds")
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
        pub(super) struct Beta {
            limits: ClampRange,
            a: Exact,
            b: Exact,
            c: Exact,
            #[versions(2..)]
            tails: Tails,
        }
    }

    impl From<super::Beta> for Beta {
        fn from(value: super::Beta) -> Self {
            Self {
                version: 2,
                limits: value.limits,
                a: Exact(value.a),
                b: Exact(value.b),
                c: Exact(value.c),
                tails: Some(value.tails),
            }
        }
    }

    impl TryFrom<Beta> for super::Beta {
        type Error = Error;

        fn try_from(stored: Beta) -> Result<Self> {
            Ok(Self {
                a: input::non_negative("a", stored.a.0)?,
                b: input::non_negative("b", stored.b.0)?,
                c: input::finite("c", stored.c.0)?,
                limits: stored.limits,
                tails: stored.tails.unwrap_or(Tails::NONE),
            })
        }
    }
}
