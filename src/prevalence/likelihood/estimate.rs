//! The maximum-likelihood estimate, and its confidence interval.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{ArrayView1, AsArray, Ix2};

use super::newton::Optimum;
use super::objective::LogLikelihood;
use crate::base::label::{self, Encoded};
use crate::base::solve::dot;
use crate::data::Weighted;
use crate::prevalence::sample::{ProbabilityRows, ValidationSet};
use crate::prevalence::uncertainty::NewRows;
use crate::prevalence::{Prevalence, PriorShift, SoftAdjustedCount, floor};
use crate::{Error, Float, Interval, Label, Result};

/// Intervals use probabilities shifted to the estimate, where they are most informative about it.
/// The estimate is first blended with this much of a uniform prior, so that a few rows do not hold
/// all of a rare class's probability.
const EQUAL_PART: f64 = 0.1;

/// The weight of a labelled row in an interval. A flexible calibrator overfits its calibration set:
/// after isotonic regression, 95% intervals with a weight of 1 cover as little as 78% of the time.
const LABELLED_ROW: f64 = 0.5;

/// The prevalence that [`MaximumLikelihood`](super::MaximumLikelihood) found.
///
/// To keep it, store its [`prevalence`](Self::prevalence) or its [`shift`](Self::shift).
#[derive(Debug, Clone, PartialEq)]
pub struct LikelihoodEstimate<L: Label> {
    prevalence: Prevalence<L>,
    shift: PriorShift<L>,
    optimum: Optimum,
    /// See [`EQUAL_PART`].
    to_blend: PriorShift<L>,
    /// The mean probabilities of the new rows, after `to_blend`.
    mean: Vec<f64>,
    new_rows: NewRows,
}

impl<L: Label> LikelihoodEstimate<L> {
    pub(super) fn new(
        optimum: Optimum,
        calibrated_at: &Prevalence<L>,
        sample: &ProbabilityRows<'_>,
    ) -> Result<Self> {
        let equal = EQUAL_PART / sample.classes as f64;
        let blend = optimum
            .shares
            .iter()
            .map(|share| (1.0 - EQUAL_PART) * share + equal);
        let blend = Prevalence::from_masses(calibrated_at.classes().to_vec(), blend.collect());
        let excess = LogLikelihood::new(sample, calibrated_at.shares()).excess(blend.shares());
        let pairs = blend.shares().iter().zip(excess);
        let mean = Vec::from_iter(pairs.map(|(share, excess)| share * (1.0 + excess)));
        let to_blend = PriorShift::new(calibrated_at, &blend)?;
        let size = sample.size_for_mean(&mean, &|row| {
            let total = dot(row, to_blend.factors());
            let pairs = row.iter_mut().zip(to_blend.factors());
            pairs.for_each(|(p, factor)| *p *= factor / total);
        });
        let new_rows = NewRows::new(&sample.weights, size);
        let prevalence = floor::prevalence(blend.classes(), &optimum.shares, new_rows, |_| 0.0);
        Ok(Self {
            shift: PriorShift::new(calibrated_at, &prevalence)?,
            prevalence,
            optimum,
            to_blend,
            mean,
            new_rows,
        })
    }

    /// The estimated share of each class, which is never 0.
    ///
    /// A share is at least half a new row, or 0.2% of an equal share if that is less.
    pub fn prevalence(&self) -> &Prevalence<L> {
        &self.prevalence
    }

    /// The shift from the prior that the probabilities were calibrated at to the estimate.
    pub fn shift(&self) -> PriorShift<L> {
        self.shift.clone()
    }

    /// The optimality gap, a bound on how far the mean log likelihood is below its maximum:
    /// `max_k g_k − 1`.
    ///
    /// It measures the solver's convergence, before any share is raised from 0, and not the
    /// estimate's statistical error.
    pub fn gap(&self) -> f64 {
        self.optimum.gap
    }

    /// The number of Newton steps taken.
    pub fn iterations(&self) -> usize {
        self.optimum.iterations
    }

    /// An approximate confidence interval for a class's share, which holds however poor the
    /// calibration is.
    ///
    /// `actual` and `probabilities` are labelled rows that the model was not trained on, scored and
    /// calibrated as the new rows were. They may have any prevalence, and may be [`Weighted`]. They
    /// may also be the calibration set: to allow for that, each counts as half a row.
    ///
    /// Both sets of rows are shifted to a prior near the estimate. The interval is then that of a
    /// [soft adjusted count](crate::prevalence::CountEstimate::interval), with the noise of both
    /// and the same assumptions, widened if need be to hold the estimate. An estimate at one end of
    /// its interval is a sign of poor calibration.
    ///
    /// # Errors
    ///
    /// If `class` is unknown, `actual` does not have exactly the estimate's classes, or `level` is
    /// not between 0 and 1, and as for [`SoftAdjustedCount::fit`].
    pub fn interval<'a, 'p, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        class: &Q,
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F, Ix2>,
        level: f64,
    ) -> Result<Interval>
    where
        L: Borrow<Q> + 'a,
    {
        let at = label::require("class", self.prevalence.classes(), class)?;
        let actual = actual.into();
        self.check_classes(actual.values)?;
        let shifted = self.to_blend.apply(probabilities)?;
        let rows = ValidationSet::matrix(actual, "probabilities", shifted.view())?;
        self.interval_from(at, rows, level)
    }

    /// As [`interval`](Self::interval), for the `positive` one of two classes and from its
    /// probabilities.
    ///
    /// ```
    /// use counterweight::prevalence::{MaximumLikelihood, Prevalence};
    ///
    /// // A model that is right 9 times in 10, but predicts probabilities of 0.99.
    /// let actual = [vec!["fraud"; 1000], vec!["ok"; 1000]].concat();
    /// let held_out = [vec![0.99; 900], vec![0.01; 1000], vec![0.99; 100]].concat();
    /// let new = [vec![0.99; 1400], vec![0.01; 8600]].concat();
    ///
    /// let calibrated_at = Prevalence::from_labels(&actual)?;
    /// let estimate = MaximumLikelihood::new().estimate_binary(&new, &calibrated_at, &"fraud")?;
    /// let fraud = estimate.interval_binary(&"fraud", &actual, &held_out, 0.95)?;
    /// assert!(fraud.estimate() > 0.13 && fraud.contains(0.05));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`interval`](Self::interval), or if there are not two classes.
    pub fn interval_binary<'a, 'p, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        positive: &Q,
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F>,
        level: f64,
    ) -> Result<Interval>
    where
        L: Borrow<Q> + 'a,
    {
        let expected = "2 (for more, give a matrix with a column for each class)";
        let at = label::positive_of_two("self", self.prevalence.classes(), positive, expected)?;
        let actual = actual.into();
        self.check_classes(actual.values)?;
        let shifted = self.to_blend.apply_binary(probabilities, positive)?;
        let rows = ValidationSet::binary(actual, "probabilities", shifted.view(), positive)?;
        self.interval_from(at, rows, level)
    }

    fn check_classes(&self, actual: ArrayView1<'_, L>) -> Result<()> {
        let classes = self.prevalence.classes();
        let counts = Encoded::with_classes("actual", actual, classes)?.counts;
        match counts.iter().position(|&count| count == 0) {
            Some(at) => {
                let remedy = "give labelled rows of every class";
                Err(Error::missing_class("actual", &classes[at], remedy))
            }
            None => Ok(()),
        }
    }

    fn interval_from(&self, at: usize, rows: ValidationSet<'_, L>, level: f64) -> Result<Interval> {
        let count = SoftAdjustedCount::count_mean(rows, LABELLED_ROW, &self.mean, self.new_rows)?;
        count.interval_around(at, self.prevalence.shares()[at], level)
    }
}

impl<L: Label> fmt::Display for LikelihoodEstimate<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.prevalence, f)?;
        write!(
            f,
            "\nmean log likelihood within {:.1e} of its maximum",
            self.optimum.gap
        )
    }
}
