//! The pipeline's own copy of the rows that one fit trains on.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::Training;
use crate::base::context::Context;
use crate::base::seed::Stream;
use crate::base::{memory, weights};
use crate::{Float, Label, Result};

/// Training rows that each step may change.
pub(super) struct Batch<F, L> {
    /// Row-major.
    pub(super) x: Array2<F>,
    pub(super) y: Array1<L>,
    /// With a mean of 1, since a learner weighs their total against its penalty.
    weights: Option<Vec<f64>>,
}

impl<F: Float, L: Label> Batch<F, L> {
    pub(super) fn new(x: Array2<F>, y: Array1<L>, weights: Option<Array1<f64>>) -> Self {
        Self {
            x,
            y,
            weights: weights.map(|weights| weights::with_mean_one(weights.to_vec())),
        }
    }

    /// A copy of these `rows`.
    pub(super) fn gather(
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        weights: Option<ArrayView1<'_, f64>>,
        rows: &[usize],
    ) -> Result<Self> {
        const WHAT: &str = "the training rows";
        let weights = weights.map(|all| memory::gather(WHAT, all, rows.iter().copied()));
        Ok(Self::new(
            memory::gather_features(WHAT, x, rows)?,
            memory::gather(WHAT, y, rows.iter().copied())?,
            weights.transpose()?,
        ))
    }

    pub(super) fn weights(&self) -> Option<ArrayView1<'_, f64>> {
        self.weights.as_ref().map(ArrayView1::from)
    }

    pub(super) fn shuffle(&mut self, seed: u64) {
        let (mut stream, columns) = (Stream::new(seed, &[]), self.x.ncols());
        let cells = self.x.as_slice_mut().expect("the rows are row-major");
        for row in (1..self.y.len()).rev() {
            let other = stream.below(row + 1);
            if other < row {
                let (before, from_row) = cells.split_at_mut(row * columns);
                before[other * columns..][..columns].swap_with_slice(&mut from_row[..columns]);
                self.y.swap(row, other);
                (self.weights.iter_mut()).for_each(|weights| weights.swap(row, other));
            }
        }
    }

    pub(super) fn training<'s>(&'s self, context: Context<'s>) -> Result<Training<'s, F, L>> {
        let training = Training::new(&self.x, &self.y)?.with_context(context);
        training.with_any_weights(self.weights())
    }
}
