//! Evaluates a loss on sigmoid or softmax logits.
//!
//! Both reduce to the margin: the log odds of a row's own class against all the others.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array, ArrayView1, ArrayView2, AsArray, Dimension, Ix1, Ix2};

use super::{Loss, LossTerms};
use crate::base::floats::{Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::base::{float, memory, parallel};
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

/// Checked logits, with whether each row is positive, or the column of its class.
enum LogitBatch<'a> {
    Sigmoid(Floats<'a>, &'a [bool]),
    Softmax(Floats<'a>, &'a [u32]),
}

impl LogitBatch<'_> {
    /// Returns an error for a row that has weight and rules out its own class.
    fn check_possible(&self, weights: &Weights<'_>) -> Result<()> {
        let (Self::Sigmoid(logits, _) | Self::Softmax(logits, _)) = self;
        for row in (0..logits.nrows()).filter(|&row| weights.get(row) > 0.0) {
            let (column, is_own) = match self {
                Self::Sigmoid(_, positives) => (None, positives[row]),
                Self::Softmax(_, codes) => (Some(codes[row] as usize), true),
            };
            let value = logits.get(row * logits.ncols() + column.unwrap_or(0));
            if value.is_infinite() && (value < 0.0) == is_own {
                return Err(Error::InvalidValue {
                    argument: "logits",
                    row,
                    column,
                    value,
                    expected: "a logit that does not rule out the row's own class, or a weight of 0",
                });
            }
        }
        Ok(())
    }
}

impl Loss {
    /// The loss of softmax `logits`. `classes` names their columns, in the order given, and the
    /// derivatives keep that order.
    ///
    /// A batch need not hold every class, and a logit of −∞ masks its class. A row of weight 0 is
    /// padding: it may carry any label, and mask any class.
    ///
    /// # Errors
    ///
    /// If an option is out of range; there are fewer than two classes, or one is named twice;
    /// `actual` is empty or holds another class; the shapes do not match; a logit is NaN or +∞, or
    /// masks its row's own class; or a result does not fit the type of the logits.
    pub fn evaluate<'a, 'z, L: Label + 'a, F: Float>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        logits: impl AsArray<'z, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
    ) -> Result<LossTerms<F, Ix2>> {
        let (actual, weights) = actual.into().read("actual")?;
        let listed = classes.into_iter().map(|class| L::clone(class.borrow()));
        let (classes, columns) = label::sorted_pairs("classes", listed.zip(0_u32..))?;
        self.softmax(actual, logits.into(), (&classes, &columns), &weights)
    }

    /// The loss of `logits` that are the log odds of `positive`. Every other label is negative, and
    /// a batch need not hold both kinds.
    ///
    /// # Errors
    ///
    /// If an option is out of range, `actual` is empty, the lengths differ, a logit is NaN or rules
    /// out its row's own class, or a result does not fit the type of the logits. Also if `positive`
    /// does not occur and two other labels do, since it is then most likely misspelt.
    pub fn evaluate_binary<'a, 'z, L, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        logits: impl AsArray<'z, F>,
        positive: &Q,
    ) -> Result<LossTerms<F, Ix1>>
    where
        L: Label + Borrow<Q> + 'a,
    {
        let (actual, weights) = actual.into().read("actual")?;
        let positives =
            Sides::named("actual", actual, positive, &weights, Empty::Reject)?.is_positive;
        self.sigmoid(&positives, logits.into(), &weights)
    }

    fn sigmoid<F: Float>(
        &self,
        positives: &[bool],
        logits: ArrayView1<'_, F>,
        weights: &Weights<'_>,
    ) -> Result<LossTerms<F, Ix1>> {
        input::same_length(("logits", logits.len()), ("actual", positives.len()))?;
        let checked = Floats::vector("logits", logits, Allowed::SCORE, Empty::Reject)?;
        self.fill(
            logits.raw_dim(),
            &LogitBatch::Sigmoid(checked, positives),
            weights,
        )
    }

    fn softmax<L: Label, F: Float>(
        &self,
        actual: ArrayView1<'_, L>,
        logits: ArrayView2<'_, F>,
        (classes, columns): (&[L], &[u32]),
        weights: &Weights<'_>,
    ) -> Result<LossTerms<F, Ix2>> {
        if classes.len() < 2 {
            return Err(Error::ClassCount {
                argument: "classes",
                found: classes.len(),
                expected: "2 or more (for one logit a row, use `evaluate_binary`)",
            });
        }
        input::same_length(("logits", logits.nrows()), ("actual", actual.len()))?;
        input::column_per_class("logits", logits.ncols(), classes.len())?;
        let mut codes = Encoded::among("actual", actual, classes, weights, Empty::Reject)?.codes;
        (codes.iter_mut()).for_each(|code| *code = columns[*code as usize]);
        let checked = Floats::matrix("logits", logits, Allowed::LOGIT, Empty::Reject)?;
        self.fill(
            logits.raw_dim(),
            &LogitBatch::Softmax(checked, &codes),
            weights,
        )
    }

    /// A row's loss, with its derivatives written into the two slices.
    fn row_loss(
        &self,
        batch: &LogitBatch<'_>,
        row: usize,
        slopes: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        let (LogitBatch::Sigmoid(logits, _) | LogitBatch::Softmax(logits, _)) = batch;
        (slopes.iter_mut().zip(logits.row(row))).for_each(|(slope, logit)| *slope = logit);
        match batch {
            LogitBatch::Sigmoid(_, positives) => {
                self.at_log_odds(positives[row], &mut slopes[0], &mut curvatures[0])
            }
            LogitBatch::Softmax(_, codes) => {
                self.at_logits(codes[row] as usize, slopes, curvatures)
            }
        }
    }

    /// Weighs and stores the terms of every row.
    fn fill<F: Float, D: Dimension>(
        &self,
        shape: D,
        batch: &LogitBatch<'_>,
        weights: &Weights<'_>,
    ) -> Result<LossTerms<F, D>> {
        self.check()?;
        batch.check_possible(weights)?;
        let (rows, columns) = (shape[0], shape.size() / shape[0]);
        let zeros = |len| memory::filled("the result", len, F::default());
        let mut losses = zeros(rows)?;
        let (mut gradient, mut hessian) = (zeros(shape.size())?, zeros(shape.size())?);
        let weight = weights.total(rows);
        let unit = float::power_of_two_below(weight);

        // An exponential and a logarithm cost about eight cheap elements.
        let chunk = parallel::rows_per_chunk(8 * columns);
        let derivatives = gradient
            .chunks_mut(chunk * columns)
            .zip(hessian.chunks_mut(chunk * columns));
        let tasks = losses.chunks_mut(chunk).zip(derivatives).enumerate();
        let sums = parallel::map(tasks, |(task, (losses, (gradient, hessian)))| {
            let (mut slopes, mut curvatures) = (vec![0.0; columns], vec![0.0; columns]);
            let (mut sum, mut all_fit) = (0.0, true);
            let mut narrow = |value: f64| {
                let value = F::from_f64(value);
                all_fit &= value.to_f64().is_finite();
                value
            };
            for (at, stored) in losses.iter_mut().enumerate() {
                let row = task * chunk + at;
                let w = weights.get(row);
                if w == 0.0 {
                    continue;
                }
                let loss = self.row_loss(batch, row, &mut slopes, &mut curvatures);
                sum += w / unit * loss;
                *stored = narrow(w * loss);
                for (cell, (&slope, &curvature)) in
                    (at * columns..).zip(slopes.iter().zip(&curvatures))
                {
                    gradient[cell] = narrow(w * slope);
                    hessian[cell] = narrow(w * curvature);
                }
            }
            all_fit.then_some(sum)
        });

        let sum: Option<f64> = sums.into_iter().sum();
        let sum = sum.filter(|sum| (sum * unit).is_finite()).ok_or(OVERFLOW)?;
        let shaped = |values| Array::from_shape_vec(shape.clone(), values).map_err(|_| OVERFLOW);
        Ok(LossTerms {
            losses: losses.into(),
            gradient: shaped(gradient)?,
            hessian: shaped(hessian)?,
            total: sum * unit,
            mean: sum / (weight / unit),
            weight,
        })
    }
}

const OVERFLOW: Error = Error::OutOfRange {
    quantity: "the weighted loss",
    remedy: "scale the weights down, and check whether the model has diverged",
};
