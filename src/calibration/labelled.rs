//! The labels and weights that a calibrator of one class is fitted to.

use std::borrow::{Borrow, Cow};
use std::fmt::Debug;

use ndarray::{ArrayView1, aview1};

use crate::base::probability::Probabilities;
use crate::base::weights::Weights;
use crate::base::{input, label, memory};
use crate::{Error, Float, Label, Result};

/// Whether each row is positive, and its weight. Both outcomes have some weight.
#[derive(Debug)]
pub(super) struct Labelled<'a> {
    pub(super) is_positive: Cow<'a, [bool]>,
    pub(super) weights: Weights<'a>,
    /// The total weight of the negative and of the positive rows.
    pub(super) masses: [f64; 2],
    /// How many of each have a weight above 0.
    pub(super) counts: [usize; 2],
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
        let is_positive = label::positives("actual", actual, positive)?;
        Self::from_flags(is_positive.into(), weights, &positive)
    }

    /// `positive` names the class in an error.
    pub(super) fn from_flags(
        is_positive: Cow<'a, [bool]>,
        weights: Weights<'a>,
        positive: &dyn Debug,
    ) -> Result<Self> {
        let (mut masses, mut counts) = ([0.0; 2], [0; 2]);
        for (row, &outcome) in is_positive.iter().enumerate() {
            masses[usize::from(outcome)] += weights.get(row);
            counts[usize::from(outcome)] += usize::from(weights.get(row) > 0.0);
        }
        match counts {
            [_, 0] => Err(Error::missing_class(
                "actual",
                positive,
                "calibrate on rows that include it with a weight above 0, or check its spelling",
            )),
            [0, _] => Err(Error::ClassCount {
                argument: "actual",
                found: 1,
                expected: "2 or more with a weight above 0, so include negative rows",
            }),
            _ => Ok(Self {
                is_positive,
                weights,
                masses,
                counts,
            }),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.is_positive.len()
    }

    /// The rows whose weight is above 0.
    pub(super) fn kept(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(|&row| self.weights.get(row) > 0.0)
    }

    /// A row's part of the total weight.
    #[inline]
    pub(super) fn share(&self, row: usize) -> f64 {
        self.weights.get(row) / (self.masses[0] + self.masses[1])
    }
}

/// The argument `probabilities`, checked and within [0, 1].
pub(super) fn read_probabilities<F: Float>(view: ArrayView1<'_, F>) -> Result<Vec<f64>> {
    let checked = Probabilities::new("probabilities", view)?;
    memory::collect("a copy of the input", checked.iter())
}

/// Checks the weights, if any, of `rows` rows.
pub(super) fn read_weights(weights: Option<&[f64]>, rows: usize) -> Result<Weights<'_>> {
    let check = |weights| Weights::new(aview1(weights), ("actual", rows));
    weights.map_or(Ok(Weights::UNIT), check)
}
