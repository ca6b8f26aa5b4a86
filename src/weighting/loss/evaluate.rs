//! Evaluates a loss on sigmoid or softmax logits.
//!
//! Both reduce to the margin: the log odds of a row's own class against all the others.

use std::borrow::Borrow;

use ndarray::{Array, ArrayView1, ArrayView2, AsArray, Dimension, Ix1, Ix2};

use super::{Loss, LossTerms};
use crate::base::input::{self, Matrix};
use crate::base::label::{self, Encoded};
use crate::base::weights::Weights;
use crate::base::{float, memory, parallel};
use crate::{Error, Float, Label, Result};

impl Loss {
    /// The loss of softmax `logits`, which have a column for each of `classes` in sorted order.
    /// A batch need not hold every class.
    ///
    /// # Errors
    ///
    /// If an option is out of range; there are fewer than two classes, or one is named twice;
    /// `actual` is empty or holds another class; the shapes do not match; a logit is not finite;
    /// or a result does not fit the type of the logits.
    pub fn evaluate<'a, 'z, L: Label + 'a, F: Float>(
        &self,
        actual: impl AsArray<'a, L>,
        logits: impl AsArray<'z, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
    ) -> Result<LossTerms<F, Ix2>> {
        let classes = label::sorted_copies("classes", classes)?;
        self.softmax(actual.into(), logits.into(), &classes, &Weights::UNIT)
    }

    /// As [`evaluate`](Self::evaluate), with each row's terms multiplied by its weight.
    ///
    /// # Errors
    ///
    /// As for [`evaluate`](Self::evaluate), and if the [weights](crate#sample-weights) are not
    /// valid.
    pub fn evaluate_weighted<'a, 'z, 'w, L: Label + 'a, F: Float, W: Float>(
        &self,
        actual: impl AsArray<'a, L>,
        logits: impl AsArray<'z, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        weights: impl AsArray<'w, W>,
    ) -> Result<LossTerms<F, Ix2>> {
        let (actual, classes) = (actual.into(), label::sorted_copies("classes", classes)?);
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?;
        self.softmax(actual, logits.into(), &classes, &weights)
    }

    /// The loss of `logits` that are the log odds of `positive`. Every other label is negative, and
    /// a batch need not hold both kinds.
    ///
    /// # Errors
    ///
    /// If an option is out of range, `actual` is empty, the lengths differ, a logit is not finite,
    /// or a result does not fit the type of the logits.
    pub fn evaluate_binary<'a, 'z, L, F: Float, Q: Ord + ?Sized>(
        &self,
        actual: impl AsArray<'a, L>,
        logits: impl AsArray<'z, F>,
        positive: &Q,
    ) -> Result<LossTerms<F, Ix1>>
    where
        L: Label + Borrow<Q> + 'a,
    {
        let positives = label::positives("actual", actual.into(), positive)?;
        self.sigmoid(&positives, logits.into(), &Weights::UNIT)
    }

    /// As [`evaluate_binary`](Self::evaluate_binary), with each row's terms multiplied by its
    /// weight.
    ///
    /// # Errors
    ///
    /// As for [`evaluate_binary`](Self::evaluate_binary), and if the
    /// [weights](crate#sample-weights) are not valid.
    pub fn evaluate_binary_weighted<'a, 'z, 'w, L, F: Float, Q: Ord + ?Sized, W: Float>(
        &self,
        actual: impl AsArray<'a, L>,
        logits: impl AsArray<'z, F>,
        positive: &Q,
        weights: impl AsArray<'w, W>,
    ) -> Result<LossTerms<F, Ix1>>
    where
        L: Label + Borrow<Q> + 'a,
    {
        let positives = label::positives("actual", actual.into(), positive)?;
        let weights = Weights::new(weights.into(), ("actual", positives.len()))?;
        self.sigmoid(&positives, logits.into(), &weights)
    }

    fn sigmoid<F: Float>(
        &self,
        positives: &[bool],
        logits: ArrayView1<'_, F>,
        weights: &Weights<'_>,
    ) -> Result<LossTerms<F, Ix1>> {
        input::same_length(("logits", logits.len()), ("actual", positives.len()))?;
        let (shape, logits) = (logits.raw_dim(), input::finite_vector("logits", logits)?);
        self.fill(shape, weights, |row, slopes, curvatures| {
            let sign = if positives[row] { 1.0 } else { -1.0 };
            let point = self.at_margin(sign * logits[row].to_f64());
            (slopes[0], curvatures[0]) = (sign * point.slope, point.curvature);
            point.loss
        })
    }

    fn softmax<L: Label, F: Float>(
        &self,
        actual: ArrayView1<'_, L>,
        logits: ArrayView2<'_, F>,
        classes: &[L],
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
        let codes = Encoded::with_classes("actual", actual, classes)?.codes;
        let (shape, logits) = (logits.raw_dim(), Matrix::finite("logits", logits)?);
        self.fill(shape, weights, |row, slopes, curvatures| {
            let own = codes[row] as usize;
            for (rival, logit) in slopes.iter_mut().zip(logits.row(row)) {
                *rival = logit.to_f64();
            }
            // Taking the largest rival out first keeps the margin exact under a common offset.
            let own_logit = std::mem::replace(&mut slopes[own], f64::NEG_INFINITY);
            let largest = float::max(slopes);
            slopes.iter_mut().for_each(|rival| *rival -= largest);
            let point = self.at_margin(own_logit - largest - float::softmax(slopes));
            // The margin falls with a rival's logit at the rate of its share among the rivals.
            for (slope, curvature) in slopes.iter_mut().zip(&mut *curvatures) {
                let share = *slope;
                *slope = -point.slope * share;
                *curvature = point.curvature * share * share + *slope * (1.0 - share);
            }
            (slopes[own], curvatures[own]) = (point.slope, point.curvature);
            point.loss
        })
    }

    /// Weighs and stores what `row_loss` gives: a row's loss, and its derivatives in two slices.
    fn fill<F: Float, D: Dimension>(
        &self,
        shape: D,
        weights: &Weights<'_>,
        row_loss: impl Fn(usize, &mut [f64], &mut [f64]) -> f64 + Sync,
    ) -> Result<LossTerms<F, D>> {
        self.check()?;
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
                let (loss, w) = (
                    row_loss(row, &mut slopes, &mut curvatures),
                    weights.get(row),
                );
                sum += w / unit * loss;
                *stored = narrow(w * loss);
                for (cell, (&slope, &curvature)) in
                    (at * columns..).zip(slopes.iter().zip(&curvatures))
                {
                    gradient[cell] = narrow(w * slope);
                    hessian[cell] = narrow(w * self.floored(curvature));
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
