//! The estimate of an adjusted count, and its confidence interval.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use super::response::Response;
use crate::base::label;
use crate::prevalence::uncertainty::{self, NewRows};
use crate::prevalence::{Prevalence, PriorShift, floor};
use crate::{Interval, Label, Result};

/// Shares that add up to less than this are 0 but for rounding.
const ROUNDING: f64 = 1e-12;

/// The variance of the validation rows' [votes](Response) for one class.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct VoteVariance {
    /// The variance within each actual class.
    pub(super) variances: Vec<f64>,
    /// The squared error in the vote of a row that is mistaken for another class.
    pub(super) mistake: f64,
}

/// The prevalence that an [`AdjustedCount`](super::AdjustedCount) or a
/// [`SoftAdjustedCount`](super::SoftAdjustedCount) found.
///
/// To keep it, store its [`prevalence`](Self::prevalence) or its [`shift`](Self::shift).
#[derive(Debug, Clone, PartialEq)]
pub struct CountEstimate<L: Label> {
    prevalence: Prevalence<L>,
    /// The constrained least-squares solution, in which a share can be 0.
    optimum: Vec<f64>,
    unconstrained: Vec<f64>,
    vote_variances: Vec<VoteVariance>,
    validation_sizes: Vec<f64>,
    new_rows: NewRows,
}

impl<L: Label> CountEstimate<L> {
    /// `observed` is the mean output for the new rows.
    pub(super) fn new(
        classes: &[L],
        response: &Response,
        vote_variances: &[VoteVariance],
        observed: &[f64],
        new_rows: NewRows,
    ) -> Result<Self> {
        let unconstrained = response.invert(observed);
        let optimum = response.constrain(observed, &unconstrained)?;
        let estimate = Self {
            prevalence: Prevalence::from_masses(classes.to_vec(), optimum.clone()),
            optimum,
            unconstrained,
            vote_variances: vote_variances.to_vec(),
            validation_sizes: response.sizes.clone(),
            new_rows,
        };
        Ok(estimate.floored())
    }

    fn floored(mut self) -> Self {
        let error_at_zero = |class: usize| {
            let others = self.shares_of_others(class);
            let parts = others.iter().zip(&self.vote_variances[class].variances);
            let parts = parts.zip(&self.validation_sizes).enumerate();
            let parts = parts.filter(|&(k, _)| k != class);
            let variance =
                parts.map(|(_, ((share, variance), rows))| share * share * variance / rows);
            variance.sum::<f64>().sqrt()
        };
        let classes = self.prevalence.classes();
        self.prevalence = floor::prevalence(classes, &self.optimum, self.new_rows, error_at_zero);
        self
    }

    /// The estimated share of each class, which is never 0.
    ///
    /// Each share has a floor: half a new row, or a tenth of the standard error due to the
    /// validation rows if that is more. The floor is never above 0.2% of an equal share.
    pub fn prevalence(&self) -> &Prevalence<L> {
        &self.prevalence
    }

    /// The shift to the estimate from the prior that a model's probabilities are calibrated at.
    ///
    /// # Errors
    ///
    /// As for [`PriorShift::new`].
    pub fn shift(&self, calibrated_at: &Prevalence<L>) -> Result<PriorShift<L>> {
        PriorShift::new(calibrated_at, &self.prevalence)
    }

    /// An approximate confidence interval for a class's share, with the noise of the validation
    /// rows as well as that of the new rows. Counts are that many rows, and
    /// [sampled](crate::data::Weighted) rows have their [effective sample
    /// size](crate::manual::estimation#weighted-rows).
    ///
    /// Before it is confined to the simplex, the estimate is the mean of a linear function of the
    /// model's output. With `m` new rows, `n_k` validation rows in class `k`, and `v_k` that
    /// function's variance over them, the delta method gives the estimate a variance of
    ///
    /// ```text
    /// (q (1 − q) + Σ_k q_k v_k) / m  +  Σ_k q_k² v_k / n_k
    /// ```
    ///
    /// The interval holds each share `q` that a z-test with this variance would not reject, as
    /// Fieller's does, so it widens to all of [0, 1] when the model tells the classes apart no
    /// better than chance might. Each `v_k` allows for `z² / 2` mistakes more than were seen (about
    /// 2 at 95%), so a validation set without mistakes is not taken for a perfect model.
    ///
    /// It assumes independent rows, validation rows that played no part in choosing the model or
    /// its threshold, and classes that look the same in both populations. It needs no calibration.
    /// The interval is for one class at a time, and for the population that the new rows were drawn
    /// from.
    ///
    /// # Errors
    ///
    /// If `class` is unknown or `level` is not between 0 and 1.
    pub fn interval<Q: Ord + Debug + ?Sized>(&self, class: &Q, level: f64) -> Result<Interval>
    where
        L: Borrow<Q>,
    {
        let at = label::require("class", self.prevalence.classes(), class)?;
        self.interval_around(at, self.prevalence.shares()[at], level)
    }

    /// The interval for the class at position `at`, widened if need be to hold `estimate`.
    pub(in crate::prevalence) fn interval_around(
        &self,
        at: usize,
        estimate: f64,
        level: f64,
    ) -> Result<Interval> {
        let others = self.shares_of_others(at);
        let VoteVariance { variances, mistake } = &self.vote_variances[at];
        uncertainty::interval(estimate, self.unconstrained[at], level, |t, z| {
            let within = self.validation_sizes.iter().enumerate().map(|(k, rows)| {
                let share = if k == at { t } else { (1.0 - t) * others[k] };
                let variance = variances[k] + z * z / 2.0 * mistake / rows;
                share * variance * (1.0 / self.new_rows.size + share / rows)
            });
            t * (1.0 - t) / self.new_rows.size + within.sum::<f64>()
        })
    }

    /// The shares among the rows of all classes but one; equal, if there seem to be no such rows.
    fn shares_of_others(&self, class: usize) -> Vec<f64> {
        let mut shares = self.optimum.clone();
        shares[class] = 0.0;
        let (total, others) = (shares.iter().sum::<f64>(), (shares.len() - 1) as f64);
        for share in &mut shares {
            *share = if total > ROUNDING {
                *share / total
            } else {
                1.0 / others
            };
        }
        shares
    }
}

impl<L: Label> fmt::Display for CountEstimate<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.prevalence, f)
    }
}
