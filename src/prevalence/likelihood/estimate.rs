//! What maximum likelihood found.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use super::newton::Optimum;
use crate::base::label;
use crate::base::solve::{Face, with_diagonal};
use crate::prevalence::uncertainty::{self, NewRows};
use crate::prevalence::{ClassCounts, Prevalence, PriorShift};
use crate::{Error, Interval, Label, Result};

/// The prevalence that [`MaximumLikelihood`](super::MaximumLikelihood) found.
///
/// To keep it, store its [`prevalence`](Self::prevalence) or its [`shift`](Self::shift).
#[derive(Debug, Clone, PartialEq)]
pub struct LikelihoodEstimate<L: Label> {
    prevalence: Prevalence<L>,
    shift: PriorShift<L>,
    gap: f64,
    iterations: usize,
    excess: Vec<f64>,
    information: Vec<f64>,
    new_rows: NewRows,
}

impl<L: Label> LikelihoodEstimate<L> {
    pub(super) fn new(
        optimum: Optimum,
        calibrated_at: &Prevalence<L>,
        new_rows: NewRows,
    ) -> Result<Self> {
        let prevalence = Prevalence::from_masses(calibrated_at.classes().to_vec(), optimum.shares);
        Ok(Self {
            shift: PriorShift::new(calibrated_at, &prevalence)?,
            prevalence,
            gap: optimum.gap,
            iterations: optimum.iterations,
            excess: optimum.derivatives.excess,
            information: optimum.derivatives.information,
            new_rows,
        })
    }

    /// The estimated share of each class. A share can be exactly 0.
    pub fn prevalence(&self) -> &Prevalence<L> {
        &self.prevalence
    }

    /// The shift from the prior that the probabilities were calibrated at to the estimate.
    ///
    /// It rules out any class whose estimate is 0. Where that is too strong, build a
    /// [`PriorShift`] to a small share from within the class's [`interval`](Self::interval).
    pub fn shift(&self) -> PriorShift<L> {
        self.shift.clone()
    }

    /// A bound on how far the mean log likelihood is below its maximum: `max_k g_k − 1`.
    ///
    /// It measures the solver's work, not the estimate's statistical error.
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// The number of Newton steps taken.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// Declares that the new rows' weights were sampling weights, such as the reciprocals of the
    /// rates at which rows were kept. [Intervals](Self::interval) then count those rows by their
    /// effective size, (Σw)² / Σw².
    #[must_use]
    pub fn sampling_weights(mut self) -> Self {
        self.new_rows = self.new_rows.sampled();
        self
    }

    /// An approximate interval for a class's share, with the noise of the calibration as well as
    /// that of the new rows. `calibrated_on` counts the labelled rows that the calibrator, or
    /// without one the model, was fitted on. A weight counts as that many rows, unless declared with
    /// [`sampling_weights`](Self::sampling_weights).
    ///
    /// With `m` new rows, `n_k` calibration rows in class `k`, and `V` the class's variance in one
    /// row by the inverse of the observed information, the variance is taken to be
    ///
    /// ```text
    /// q (1 − q) / m + (V − q (1 − q)) (1 / m + max_k q_k / n_k)
    /// ```
    ///
    /// The term in `n_k` bounds, in large samples, the noise of a calibrator of any shape, so after
    /// one with few parameters the interval is wider than it need be.
    ///
    /// It assumes independent rows, classes that look the same in both populations, and
    /// probabilities that are calibrated but for that noise. It does not cover a calibrator of the
    /// wrong shape; [`SoftAdjustedCount`](crate::prevalence::SoftAdjustedCount)'s interval needs no
    /// calibration at all.
    ///
    /// # Errors
    ///
    /// If `class` is unknown, `calibrated_on` has no rows of some class, or `level` is not between
    /// 0 and 1.
    pub fn interval<Q: Ord + Debug + ?Sized>(
        &self,
        class: &Q,
        calibrated_on: &ClassCounts<L>,
        level: f64,
    ) -> Result<Interval>
    where
        L: Borrow<Q>,
    {
        let at = label::require("class", self.prevalence.classes(), class)?;
        let mut calibration = 0.0;
        for (class, share) in self.prevalence.iter() {
            let rows = calibrated_on.get::<L>(class);
            if rows == 0 {
                let remedy = "count the labelled rows that the probabilities were calibrated on";
                return Err(Error::missing_class("calibrated_on", class, remedy));
            }
            calibration = f64::max(calibration, share / rows as f64);
        }
        let noise = self.new_rows.size.recip() + calibration;
        let share = self.prevalence.shares()[at];
        let overlap = (self.variance_in_one_row(at, noise) - share * (1.0 - share)).max(0.0);
        uncertainty::interval(share, share, level, |t, _| {
            t * (1.0 - t) / self.new_rows.size + overlap * noise
        })
    }

    /// `noise` is the reciprocal of the effective number of rows.
    fn variance_in_one_row(&self, class: usize, noise: f64) -> f64 {
        // A share at 0 is held there by the slope s of the likelihood, to within about noise / s.
        // A curvature of s² / noise holds it as tightly.
        let information = with_diagonal(&self.information, |at, curvature| {
            curvature + self.excess[at].powi(2) / noise
        });
        let mut pull = vec![0.0; self.excess.len()];
        pull[class] = 1.0;
        Face::new(&information, &vec![true; pull.len()])
            .map_or(f64::INFINITY, |face| face.step(&pull)[class])
    }
}

impl<L: Label> fmt::Display for LikelihoodEstimate<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.prevalence, f)?;
        write!(
            f,
            "\nmean log likelihood within {:.1e} of its maximum",
            self.gap
        )
    }
}
