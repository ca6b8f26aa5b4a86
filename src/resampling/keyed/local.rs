//! Local case-control sampling.

use super::draw::Draws;
use crate::base::probability;
use crate::{Error, Result};

/// The least chance that the pilot is taken to give either class. Where a pilot is sure and wrong,
/// enough rows of the other class must still be seen to stand for the rest.
const LEAST_DOUBT: f64 = 1e-3;
const LEAST_SCALE: f64 = 1e-6;

/// Keeps the rows that a pilot model finds hard, in one pass (Fithian and Hastie, 2014).
///
/// A row is kept with the chance |y − p|, for its outcome y and the pilot's probability p. So the
/// easy rows of both classes go, and a kept row teaches more than one drawn by its class alone. As
/// with a [`KeyedSampler`](super::KeyedSampler), the draw comes from the row's id and the seed.
///
/// No single shift undoes this, since each row had chances of its own. Train in one of two ways,
/// with a pilot that has not seen these rows' labels:
///
/// | Train with | It estimates the model that all rows would give |
/// |---|---|
/// | each kept row's [`weight`](Self::weight) | for any learner and any pilot |
/// | the offsets that [`keep`](Self::keep) hands back | with less noise, but only if the model's form is right, or the pilot is close to the best model of that form |
///
/// ```
/// use counterweight::data::Weighted;
/// use counterweight::ndarray::{Array2, Axis};
/// use counterweight::pipeline::{Classifier, Learner, Logistic, Training};
/// use counterweight::resampling::LocalCaseControl;
///
/// // The positive share is 2% or 20%, and the pilot has it roughly right.
/// let x = Array2::from_shape_fn((20_000, 1), |(row, _)| (row / 10_000) as f64);
/// let is_positive = |row: usize| row % (if row < 10_000 { 50 } else { 5 }) == 0;
/// let pilot = |row: usize| if row < 10_000 { 0.03 } else { 0.1 };
///
/// let sampler = LocalCaseControl::new(42);
/// let (mut kept, mut y, mut weights) = (Vec::new(), Vec::new(), Vec::new());
/// for row in 0..x.nrows() {
///     if sampler.keep(is_positive(row), pilot(row), row as u64)?.is_some() {
///         kept.push(row);
///         y.push(is_positive(row));
///         weights.push(sampler.weight(is_positive(row), pilot(row))?);
///     }
/// }
///
/// let sample = x.select(Axis(0), &kept);
/// let model = Logistic::new().fit(&Training::new(&sample, Weighted::sampled(&y, &weights))?)?;
/// let p = model.probabilities(x.view())?;
/// assert!(kept.len() < 3500);
/// assert!((p[[0, 1]] - 0.02).abs() < 0.003 && (p[[10_000, 1]] - 0.2).abs() < 0.02);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// A pilot's probability is read as no nearer than 0.001 to 0 or 1, so both classes are sampled
/// everywhere, and at a scale of 1 no weight is above 1,000.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LocalCaseControl {
    scale: f64,
    draws: Draws,
}

impl LocalCaseControl {
    /// Keeps a row with the chance |y − p|. With a calibrated pilot that is at most twice as many
    /// rows as the rarer class has on average, and up to one in 1,000 of the rest.
    pub fn new(seed: u64) -> Self {
        Self {
            scale: 1.0,
            draws: Draws::new(seed, 1),
        }
    }

    /// Multiplies every chance by `scale`, up to a chance of 1, to keep more rows or fewer. A lower
    /// scale keeps a subset of what a higher one keeps.
    #[must_use]
    pub fn scale(mut self, scale: f64) -> Self {
        self.scale = scale;
        self
    }

    /// The row's offset if it is kept, given the `pilot`'s probability that it is positive.
    ///
    /// The offset is what sampling added to the row's log odds: ln(a₁ / a₀), for its chances of
    /// being kept were it positive and were it not. Up to a scale of 1 that is −logit(`pilot`).
    /// [`Logistic::fit_with_offsets`](crate::pipeline::Logistic::fit_with_offsets) takes it as it is.
    ///
    /// # Errors
    ///
    /// If `pilot` is no probability, or the scale is not finite and at least 1e-6.
    #[inline]
    pub fn keep(&self, is_positive: bool, pilot: f64, id: u64) -> Result<Option<f64>> {
        let [negative, positive] = self.chances(pilot)?;
        let chance = if is_positive { positive } else { negative };
        let is_kept = self.draws.is_within(id, chance);
        Ok(is_kept.then(|| libm::log(positive / negative)))
    }

    /// How many rows a kept row stands for: 1 over the chance that it had.
    ///
    /// It is a sampling weight: pass it in [`Weighted::sampled`](crate::data::Weighted::sampled).
    /// Sums with these weights are unbiased for those over all rows, whatever the pilot. A model
    /// that is trained with them needs no offsets.
    ///
    /// # Errors
    ///
    /// As [`keep`](Self::keep).
    pub fn weight(&self, is_positive: bool, pilot: f64) -> Result<f64> {
        Ok(self.chances(pilot)?[usize::from(is_positive)].recip())
    }

    /// The chances of keeping a negative and a positive row.
    #[inline]
    fn chances(&self, pilot: f64) -> Result<[f64; 2]> {
        if !(LEAST_SCALE..f64::INFINITY).contains(&self.scale) {
            let expected = "a finite number, 1e-6 or more";
            return Err(Error::parameter("scale", self.scale, expected));
        }
        let pilot = probability::one("pilot", pilot)?;
        Ok([pilot, 1.0 - pilot].map(|doubt| (self.scale * doubt.max(LEAST_DOUBT)).min(1.0)))
    }
}
