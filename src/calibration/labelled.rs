//! The labels and weights that a calibrator of one class is fitted to.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::ArrayView1;

use super::evidence;
use super::limits::ClampRange;
use super::sorted_scores::{self, LabelledScores};
use crate::base::float::logit;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::Empty;
use crate::base::probability::ProbabilityVector;
use crate::base::sides::Sides;
use crate::base::ties::Tie;
use crate::base::weights::{WeightKind, Weights};
use crate::base::{input, memory};
use crate::data::Weighted;
use crate::{Float, Label, Result};

/// Whether each row is positive, and its weight. Both classes have weight above 0.
#[derive(Debug)]
pub(super) struct BinaryLabels<'a> {
    pub(super) sides: Sides,
    pub(super) weights: Weights<'a>,
}

impl<'a> BinaryLabels<'a> {
    /// Checks the input of a calibrator of probabilities.
    pub(super) fn with_probabilities<
        'p,
        L: Label + Borrow<Q>,
        F: Float,
        Q: Ord + Debug + ?Sized,
    >(
        actual: Weighted<'a, L>,
        probabilities: ArrayView1<'p, F>,
        positive: &Q,
    ) -> Result<(Self, ProbabilityVector<'p>)> {
        let (actual, weights) = actual.read("actual")?;
        let p = ProbabilityVector::new("probabilities", probabilities, Empty::Reject)?;
        Ok((
            Self::new(actual, ("probabilities", p.len()), positive, weights)?,
            p,
        ))
    }

    /// Checks the input of a calibrator of scores.
    pub(super) fn with_scores<'s, L: Label + Borrow<Q>, F: Float, Q: Ord + Debug + ?Sized>(
        actual: Weighted<'a, L>,
        (scores, allowed): (ArrayView1<'s, F>, Allowed),
        positive: &Q,
    ) -> Result<(Self, Floats<'s>)> {
        let (actual, weights) = actual.read("actual")?;
        let scores = Floats::vector("scores", scores, allowed, Empty::Reject)?;
        Ok((
            Self::new(actual, ("scores", scores.len()), positive, weights)?,
            scores,
        ))
    }

    /// `scores` is the name and length of the argument that is to be calibrated.
    pub(super) fn new<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        actual: ArrayView1<'_, L>,
        scores: (&'static str, usize),
        positive: &Q,
        weights: Weights<'a>,
    ) -> Result<Self> {
        input::same_length(scores, ("actual", actual.len()))?;
        let weights = evidence::for_fit(weights);
        let sides = Sides::both(actual, positive, &weights)?;
        Ok(Self { sides, weights })
    }

    pub(super) fn len(&self) -> usize {
        self.sides.len()
    }

    /// The rows whose weight is above 0.
    pub(super) fn kept(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(|&row| self.weights.get(row) > 0.0)
    }

    /// The positive, or the negative, rows whose weight is above 0.
    fn kept_of(&self, positive: bool) -> impl Iterator<Item = usize> + Clone {
        let rows = self.sides.side(positive);
        rows.filter(|&row| self.weights.get(row) > 0.0)
    }

    /// The rows sorted by their `scores`.
    pub(super) fn sorted(&self, scores: &Floats<'_>) -> Result<LabelledScores> {
        match self.weights.kind() {
            WeightKind::Counts => self.counted(scores),
            WeightKind::Sampled => self.sampled(scores),
        }
    }

    fn sampled(&self, scores: &Floats<'_>) -> Result<LabelledScores> {
        let tie = |row| Tie {
            score: scores.get(row),
            mass: self.weights.get(row),
        };
        let mut ties = memory::with_capacity(sorted_scores::WHAT, self.len())?;
        ties.extend(self.kept_of(false).map(tie));
        let negatives = ties.len();
        ties.extend(self.kept_of(true).map(tie));
        Ok(LabelledScores::of_rows(ties, negatives))
    }

    fn counted(&self, scores: &Floats<'_>) -> Result<LabelledScores> {
        let [positives, negatives] = self.sides.both_sorted(scores, &self.weights)?;
        let most = positives.ties().most() + negatives.ties().most();
        let mut ties = memory::with_capacity(sorted_scores::WHAT, most)?;
        ties.extend(negatives.ties());
        let first_positive = ties.len();
        ties.extend(positives.ties());

        let totals = |positive| {
            (
                self.sides.mass(positive, &self.weights),
                self.kept_of(positive).count() as f64,
            )
        };
        let one_row = evidence::one_row(&[false, true].map(totals));
        Ok(LabelledScores::of_counts(ties, first_positive, one_row))
    }

    /// The rows sorted by the log odds of their clamped probabilities. Returns an error if they
    /// rank backwards.
    pub(super) fn log_odds(
        &self,
        p: &ProbabilityVector<'_>,
    ) -> Result<(LabelledScores, ClampRange)> {
        let limits = ClampRange::fit(self.kept().map(|row| p.get(row)));
        let log_odds = p.iter().map(|p| logit(limits.clamp(p)));
        let log_odds = memory::collect("a copy of the input", log_odds)?;
        let sorted = self.sorted(&Floats::from_values(log_odds))?;
        sorted.direction().check("the calibration")?;
        Ok((sorted, limits))
    }
}
