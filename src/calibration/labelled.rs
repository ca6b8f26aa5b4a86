//! The labels and weights that a calibrator of one class is fitted to.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{ArrayView1, aview1};

use crate::base::input;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::{Label, Result};

/// Whether each row is positive, and its weight. Both sides have some weight.
#[derive(Debug)]
pub(super) struct Labelled<'a> {
    pub(super) sides: Sides,
    pub(super) weights: Weights<'a>,
    /// The total weight of the negative and of the positive rows.
    pub(super) masses: [f64; 2],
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
        let sides = Sides::both(actual, positive, &weights)?;
        Ok(Self {
            masses: [false, true].map(|side| sides.mass(side, &weights)),
            sides,
            weights,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.sides.len()
    }

    /// The rows whose weight is above 0.
    pub(super) fn kept(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(|&row| self.weights.get(row) > 0.0)
    }

    /// Those of them that are positive, or that are negative.
    pub(super) fn kept_of(&self, positive: bool) -> impl Iterator<Item = usize> {
        let rows = self.sides.side(positive);
        rows.filter(|&row| self.weights.get(row) > 0.0)
    }

    /// A row's part of the total weight.
    #[inline]
    pub(super) fn share(&self, row: usize) -> f64 {
        self.weights.get(row) / (self.masses[0] + self.masses[1])
    }
}

/// Checks the weights, if any, of `rows` rows.
pub(super) fn read_weights(weights: Option<&[f64]>, rows: usize) -> Result<Weights<'_>> {
    let check = |weights| Weights::new(aview1(weights), ("actual", rows));
    weights.map_or(Ok(Weights::UNIT), check)
}
