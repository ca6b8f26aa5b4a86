//! The maximum-likelihood prevalence.

mod estimate;
mod newton;
mod objective;

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::Ix2;

pub use self::estimate::LikelihoodEstimate;
use super::Prevalence;
use super::sample::{self, ProbabilityRows};
use crate::base::input;
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

/// Estimates the prevalence among unlabelled rows from their calibrated probabilities.
///
/// With `L_ik = p_ik / prior_k`, it finds the shares `q` that maximise the mean log likelihood
///
/// ```text
/// mean_i ln(L_i · q),   whose gradient is   g_k = mean_i L_ik / (L_i · q)
/// ```
///
/// The EM algorithm of Saerens, Latinne and Decaestecker converges to the same point. The function
/// is concave, so `max_k g_k − 1` bounds how far it is below its maximum. The search takes Newton
/// steps until that bound is met and [reports it](LikelihoodEstimate::gap). QuaPy's `EMQ` stops at
/// a small step instead, but when a class is rare EM's steps are small long before it converges.
///
/// `calibrated_at` is the prior that the probabilities are calibrated at. After resampling or class
/// weights that is not the prevalence of the training labels, and after a calibrator it is the
/// prevalence of the calibrator's rows. Miscalibration biases the estimate, most of all for a rare
/// class, and unlabelled rows cannot show it. So the [interval](LikelihoodEstimate::interval) takes
/// labelled rows, and [`SoftAdjustedCount`](super::SoftAdjustedCount) needs no calibration at all.
///
/// The time grows with rows × classes², plus classes³: checking that the maximum is unique compares
/// every pair of classes.
///
/// ```
/// use counterweight::prevalence::{MaximumLikelihood, Prevalence};
///
/// // A model that was calibrated on balanced rows, and is right 9 times in 10.
/// let calibrated_at = Prevalence::uniform(["fraud", "ok"])?;
/// let p = [vec![0.9; 14], vec![0.1; 86]].concat();
///
/// let estimate = MaximumLikelihood::new().estimate_binary(&p, &calibrated_at, &"fraud")?;
/// assert!((estimate.prevalence().shares()[0] - 0.05).abs() < 1e-9);
/// let corrected = estimate.shift().apply_binary(&p, &"fraud")?;
/// assert!(corrected[0] < 0.5);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct MaximumLikelihood {
    tolerance: f64,
    max_iterations: usize,
}

impl Default for MaximumLikelihood {
    fn default() -> Self {
        Self {
            tolerance: 1e-10,
            max_iterations: 100,
        }
    }
}

impl MaximumLikelihood {
    /// The estimator with its default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The [optimality gap](LikelihoodEstimate::gap) to reach, from 1e-14 to 0.01. The default is
    /// 1e-10.
    #[must_use]
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = tolerance;
        self
    }

    /// The most Newton steps to take, from 1 to 10,000. The default is 100.
    #[must_use]
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.max_iterations = max_iterations;
        self
    }

    /// Estimates from [probabilities](crate#probabilities) with one column for each class of
    /// `calibrated_at`. They may be [`Weighted`].
    ///
    /// # Errors
    ///
    /// - If an option is out of range, or `probabilities` is empty, has the wrong number of columns
    ///   or does not hold probabilities.
    /// - If `calibrated_at` has fewer than 2 or more than 2,000 classes, or a share below 1e-100.
    /// - [`Error::NotIdentifiable`] if the likelihood is flat at its maximum, as when every row
    ///   repeats the prior or two classes get proportional probabilities.
    /// - [`Error::NotConverged`] if the tolerance is not reached.
    pub fn estimate<'a, F: Float, L: Label>(
        &self,
        probabilities: impl Into<Weighted<'a, F, Ix2>>,
        calibrated_at: &Prevalence<L>,
    ) -> Result<LikelihoodEstimate<L>> {
        let classes = calibrated_at.classes().len();
        let sample = ProbabilityRows::matrix("probabilities", probabilities.into(), classes)?;
        self.solve(&sample, calibrated_at)
    }

    /// As [`estimate`](Self::estimate), from the probabilities of the `positive` one of two
    /// classes.
    ///
    /// # Errors
    ///
    /// As for [`estimate`](Self::estimate), or if `calibrated_at` does not have two classes with
    /// `positive` among them.
    pub fn estimate_binary<'a, F: Float, L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        &self,
        probabilities: impl Into<Weighted<'a, F>>,
        calibrated_at: &Prevalence<L>,
        positive: &Q,
    ) -> Result<LikelihoodEstimate<L>> {
        let classes = ("calibrated_at", calibrated_at.classes());
        let sample =
            ProbabilityRows::binary("probabilities", probabilities.into(), classes, positive)?;
        self.solve(&sample, calibrated_at)
    }

    fn solve<L: Label>(
        &self,
        sample: &ProbabilityRows<'_>,
        calibrated_at: &Prevalence<L>,
    ) -> Result<LikelihoodEstimate<L>> {
        // Rounding can keep the gap above a smaller tolerance for ever.
        if !(1e-14..=0.01).contains(&self.tolerance) {
            let expected = "a number from 1e-14 to 0.01";
            return Err(Error::parameter("tolerance", self.tolerance, expected));
        }
        if input::at_least("max_iterations", self.max_iterations, 1)? > 10_000 {
            let expected = "10,000 or less";
            return Err(Error::parameter(
                "max_iterations",
                self.max_iterations,
                expected,
            ));
        }
        sample::check_class_count("calibrated_at", sample.classes)?;
        if let Some((class, share)) = calibrated_at.iter().find(|&(_, share)| share < 1e-100) {
            let expected = "a share of 1e-100 or more, since probabilities that rule a class out \
                            say nothing about it";
            return Err(Error::class_parameter(
                "calibrated_at",
                class,
                share,
                expected,
            ));
        }
        let optimum = newton::maximize(
            sample,
            calibrated_at.shares(),
            self.tolerance,
            self.max_iterations,
        )?;
        LikelihoodEstimate::new(optimum, calibrated_at, sample)
    }
}
