//! Local case-control sampling.

use super::draw::Draws;
use crate::base::probability;
use crate::{Error, Result};

/// The pilot's probability for either class is raised to at least this. Where a pilot is confident
/// and wrong, enough rows of the other class must still be kept to represent the rest.
const MIN_PROBABILITY: f64 = 1e-3;
const MIN_SCALE: f64 = 1e-6;

/// Keeps the rows that a pilot model finds hard, in one pass (Fithian and Hastie, 2014).
///
/// A row is kept with probability |y − p|, for its outcome y and the pilot's probability p. So the
/// easy rows of both classes are dropped, and a kept row is more informative than one drawn by its
/// class alone. As with a [`KeyedSampler`](super::KeyedSampler), the draw comes from the row's id
/// and the seed.
///
/// No single prior shift undoes this, because each row had its own sampling probability. Train in
/// one of two ways, with a pilot that has not seen these rows' labels:
///
/// | Train with | It estimates the model that all rows would give |
/// |---|---|
/// | each kept row's [`weight`](Self::weight) | for any learner and any pilot |
/// | the offsets that [`keep`](Self::keep) returns | with less noise, but only if the model is correctly specified, or the pilot is close to the best model of that form |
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
/// A pilot's probability is clipped to at least 0.001 for each class, so both classes are sampled
/// everywhere, and at a scale of 1 no weight is above 1,000.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LocalCaseControl {
    scale: f64,
    draws: Draws,
}

impl LocalCaseControl {
    /// Keeps a row with probability |y − p|. With a calibrated pilot that is at most twice as many
    /// rows as the minority class has on average, and up to one in 1,000 of the rest.
    pub fn new(seed: u64) -> Self {
        Self {
            scale: 1.0,
            draws: Draws::new(seed, 1),
        }
    }

    /// Multiplies every sampling probability by `scale`, up to 1, to keep more rows or fewer. A
    /// lower scale keeps a subset of what a higher one keeps.
    #[must_use]
    pub fn scale(mut self, scale: f64) -> Self {
        self.scale = scale;
        self
    }

    /// Returns the row's offset if it is kept, given the `pilot`'s probability that it is positive.
    ///
    /// The offset is what sampling added to the row's log odds: ln(a₁ / a₀), where a₁ and a₀ are
    /// its probabilities of being kept as a positive and as a negative row. Up to a scale of 1 that
    /// is −logit(`pilot`).
    /// [`Logistic::fit_with_offsets`](crate::pipeline::Logistic::fit_with_offsets) takes it as it
    /// is.
    ///
    /// # Errors
    ///
    /// If `pilot` is not a probability, or the scale is not finite and at least 1e-6.
    #[inline]
    pub fn keep(&self, is_positive: bool, pilot: f64, id: u64) -> Result<Option<f64>> {
        let [negative, positive] = self.probabilities(pilot)?;
        let probability = if is_positive { positive } else { negative };
        let is_kept = self.draws.is_within(id, probability);
        Ok(is_kept.then(|| libm::log(positive / negative)))
    }

    /// How many rows a kept row stands for: 1 over its probability of being kept.
    ///
    /// It is a sampling weight: pass it in [`Weighted::sampled`](crate::data::Weighted::sampled).
    /// Sums with these weights are unbiased estimates of the sums over all rows, whatever the
    /// pilot. A model that is trained with them needs no offsets.
    ///
    /// # Errors
    ///
    /// As [`keep`](Self::keep).
    pub fn weight(&self, is_positive: bool, pilot: f64) -> Result<f64> {
        Ok(self.probabilities(pilot)?[usize::from(is_positive)].recip())
    }

    /// The probabilities of keeping a negative and a positive row.
    #[inline]
    fn probabilities(&self, pilot: f64) -> Result<[f64; 2]> {
        if !(MIN_SCALE..f64::INFINITY).contains(&self.scale) {
            let expected = "a finite number, 1e-6 or more";
            return Err(Error::parameter("scale", self.scale, expected));
        }
        let pilot = probability::one("pilot", pilot)?;
        Ok([pilot, 1.0 - pilot].map(|p| (self.scale * p.max(MIN_PROBABILITY)).min(1.0)))
    }
}
