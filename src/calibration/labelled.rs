//! The labels and weights that a calibrator of one class is fitted to.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::ArrayView1;

use super::evidence;
use super::limits::Limits;
use super::sample::{self, Sample};
use crate::base::float::logit;
use crate::base::floats::Floats;
use crate::base::probability::ProbabilityVector;
use crate::base::sides::Sides;
use crate::base::ties::Tie;
use crate::base::weights::{WeightKind, Weights};
use crate::base::{input, memory};
use crate::{Label, Result};

/// Whether each row is positive, and its weight. Both sides have some weight.
#[derive(Debug)]
pub(super) struct Labelled<'a> {
    pub(super) sides: Sides,
    pub(super) weights: Weights<'a>,
}

impl<'a> Labelled<'a> {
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

    /// Those of them that are positive, or that are negative.
    fn kept_of(&self, positive: bool) -> impl Iterator<Item = usize> + Clone {
        let rows = self.sides.side(positive);
        rows.filter(|&row| self.weights.get(row) > 0.0)
    }

    /// The rows by their `scores`.
    pub(super) fn sample(&self, scores: &Floats<'_>) -> Result<Sample> {
        match self.weights.kind() {
            WeightKind::Counts => self.counted(scores),
            WeightKind::Sampled => self.sampled(scores),
        }
    }

    fn sampled(&self, scores: &Floats<'_>) -> Result<Sample> {
        let tie = |row| Tie {
            score: scores.get(row),
            mass: self.weights.get(row),
        };
        let mut ties = memory::with_capacity(sample::WHAT, self.len())?;
        ties.extend(self.kept_of(false).map(tie));
        let negatives = ties.len();
        ties.extend(self.kept_of(true).map(tie));
        Ok(Sample::of_rows(ties, negatives))
    }

    fn counted(&self, scores: &Floats<'_>) -> Result<Sample> {
        let [positives, negatives] = self.sides.both_sorted(scores, &self.weights)?;
        let most = positives.ties().most() + negatives.ties().most();
        let mut ties = memory::with_capacity(sample::WHAT, most)?;
        ties.extend(negatives.ties());
        let first_positive = ties.len();
        ties.extend(positives.ties());

        let totals = |side| {
            (
                self.sides.mass(side, &self.weights),
                self.kept_of(side).count() as f64,
            )
        };
        let one_row = evidence::one_row(&[false, true].map(totals));
        Ok(Sample::of_counts(ties, first_positive, one_row))
    }

    /// The rows by the log odds of their clamped probabilities, which must not rank backwards.
    pub(super) fn log_odds(&self, p: &ProbabilityVector<'_>) -> Result<(Sample, Limits)> {
        let limits = Limits::fit(self.kept().map(|row| p.get(row)));
        let log_odds = p.iter().map(|p| logit(limits.clamp(p)));
        let log_odds = memory::collect("a copy of the input", log_odds)?;
        let sample = self.sample(&Floats::from_values(log_odds))?;
        sample.direction().check("the calibration")?;
        Ok((sample, limits))
    }
}
