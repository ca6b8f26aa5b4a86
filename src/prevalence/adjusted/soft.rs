//! The adjusted count of probabilities.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{AsArray, Ix2};

use super::caps::Caps;
use super::estimate::{CountEstimate, VoteVariance};
use super::response::Response;
use crate::base::float;
use crate::base::solve::dot;
use crate::data::Weighted;
use crate::prevalence::sample::{ProbabilityRows, ValidationRows, ValidationSet};
use crate::prevalence::uncertainty::NewRows;
use crate::{Float, Label, Result};

/// Estimates the prevalence among unlabelled rows from their mean probabilities, by comparing them
/// with each class's mean on validation rows. The probabilities need not be calibrated.
///
/// With `M_kj` the mean probability of class `j` over the validation rows of class `k`, and `t_j`
/// its mean over the new rows, it finds the shares `q`, each 0 or more with a sum of 1, that
/// minimise
///
/// ```text
/// Σ_j (t_j − Σ_k q_k M_kj)²
/// ```
///
/// The minimum is found exactly. The method is known as PACC, and as soft black-box shift
/// estimation. The validation rows may have any prevalence, but nothing that gave the probabilities
/// may have been fitted on them, so give the model's own and not a calibrator's.
///
/// With 100 or more validation rows, outlying probabilities are capped, in the validation rows and
/// the new rows alike, so that no single row dominates a mean. The cap is the top of the validation
/// rows' range plus its width, with one mistake at each end left out.
///
/// ```
/// use counterweight::prevalence::SoftAdjustedCount;
///
/// let actual = ["fraud", "fraud", "ok", "ok"];
/// let count = SoftAdjustedCount::fit_binary(&actual, &[0.9, 0.5, 0.3, 0.1], &"fraud")?;
///
/// // A mean of 0.25 lies a tenth of the way from 0.2 to 0.7.
/// let estimate = count.estimate_binary(&[0.1, 0.1, 0.2, 0.6], &"fraud")?;
/// let fraud = estimate.interval(&"fraud", 0.95)?;
/// assert!((fraud.estimate() - 0.1).abs() < 1e-12);
/// assert_eq!((fraud.lower(), fraud.upper()), (0.0, 1.0)); // Four rows prove nothing.
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(
        into = "stored::SoftAdjustedCount<L>",
        try_from = "stored::SoftAdjustedCount<L>"
    )
)]
pub struct SoftAdjustedCount<L: Label> {
    classes: Vec<L>,
    caps: Caps,
    response: Response,
    vote_variances: Vec<VoteVariance>,
}

impl<L: Label> SoftAdjustedCount<L> {
    /// Measures the model on validation rows, from [probabilities](crate#probabilities) with one
    /// column for each class of `actual`, which may be [`Weighted`].
    ///
    /// # Errors
    ///
    /// - If the inputs are empty or differ in length, `actual` has fewer than 2 or more than 2,000
    ///   classes, or `probabilities` has the wrong number of columns or does not hold probabilities.
    /// - If the weights are not valid, or leave a class with none.
    /// - [`Error::NotIdentifiable`](crate::Error::NotIdentifiable) if different class priors would
    ///   give the same mean probabilities, as when two classes have the same mean.
    pub fn fit<'a, 'p, F: Float>(
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F, Ix2>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        Self::measure(ValidationSet::matrix(
            actual.into(),
            "probabilities",
            probabilities.into(),
        )?)
    }

    /// As [`fit`](Self::fit), from the probabilities of the `positive` one of two classes.
    ///
    /// # Errors
    ///
    /// As for [`fit`](Self::fit), or if `actual` does not have two classes with `positive` among
    /// them.
    pub fn fit_binary<'a, 'p, F: Float, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F>,
        positive: &Q,
    ) -> Result<Self>
    where
        L: Borrow<Q> + 'a,
    {
        Self::measure(ValidationSet::binary(
            actual.into(),
            "probabilities",
            probabilities.into(),
            positive,
        )?)
    }

    /// The classes, sorted. Probability columns follow this order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// Estimates from the probabilities that the same model gives to new rows, which may be
    /// [`Weighted`].
    ///
    /// # Errors
    ///
    /// If `probabilities` is empty, has the wrong number of columns or does not hold probabilities,
    /// or the validation classes were so nearly alike that the least squares cannot be solved.
    pub fn estimate<'p, F: Float>(
        &self,
        probabilities: impl Into<Weighted<'p, F, Ix2>>,
    ) -> Result<CountEstimate<L>> {
        self.count(&ProbabilityRows::matrix(
            "probabilities",
            probabilities.into(),
            self.classes.len(),
        )?)
    }

    /// As [`estimate`](Self::estimate), from the probabilities of the `positive` one of two
    /// classes.
    ///
    /// # Errors
    ///
    /// As for [`estimate`](Self::estimate), or if there are not two classes with `positive` among
    /// them.
    pub fn estimate_binary<'p, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        probabilities: impl Into<Weighted<'p, F>>,
        positive: &Q,
    ) -> Result<CountEstimate<L>>
    where
        L: Borrow<Q>,
    {
        let classes = ("self", self.classes());
        self.count(&ProbabilityRows::binary(
            "probabilities",
            probabilities.into(),
            classes,
            positive,
        )?)
    }

    fn measure(validation: ValidationSet<'_, L>) -> Result<Self> {
        let caps = Caps::fit(&validation.rows);
        Self::with_caps(validation, caps)
    }

    fn with_caps(validation: ValidationSet<'_, L>, caps: Caps) -> Result<Self> {
        let (response, variances) = respond(&validation.rows, &caps)?;
        Ok(Self::from_parts(
            validation.classes,
            caps,
            response,
            &variances,
        ))
    }

    /// `variances` has a row for each actual class and a column for each class voted for.
    fn from_parts(classes: Vec<L>, caps: Caps, response: Response, variances: &[f64]) -> Self {
        let variance_of = |class: usize| {
            let variances: Vec<f64> = variances[class..]
                .iter()
                .step_by(classes.len())
                .copied()
                .collect();
            // The classes' mean votes are 1 apart.
            let mistake = 1.0 + float::max(&variances);
            VoteVariance { variances, mistake }
        };
        Self {
            vote_variances: (0..classes.len()).map(variance_of).collect(),
            classes,
            caps,
            response,
        }
    }

    fn count(&self, sample: &ProbabilityRows<'_>) -> Result<CountEstimate<L>> {
        let mean = sample.mean(|row| self.caps.apply(row));
        let size = sample.size_for_mean(&mean, &|row| self.caps.apply(row));
        self.explain(&mean, NewRows::new(&sample.weights, size))
    }

    /// The estimate for new rows of which only the `mean`, with nothing capped, is known. Each
    /// validation row counts as this `part` of one.
    pub(in crate::prevalence) fn count_mean(
        validation: ValidationSet<'_, L>,
        part: f64,
        mean: &[f64],
        new_rows: NewRows,
    ) -> Result<CountEstimate<L>> {
        let mut count = Self::with_caps(validation, Caps::none(mean.len()))?;
        (count.response.sizes.iter_mut()).for_each(|size| *size *= part);
        count.explain(mean, new_rows)
    }

    fn explain(&self, mean: &[f64], new_rows: NewRows) -> Result<CountEstimate<L>> {
        CountEstimate::new(
            &self.classes,
            &self.response,
            &self.vote_variances,
            mean,
            new_rows,
        )
    }
}

/// The mean output for each actual class, and the variance of each vote within it.
fn respond(rows: &ValidationRows<'_>, caps: &Caps) -> Result<(Response, Vec<f64>)> {
    let means = rows.class_means(|_, output, into| {
        caps.apply(output);
        into.copy_from_slice(output);
    });
    let sizes = rows.sizes_for_means(&means, &|row| caps.apply(row));
    let response = Response::new(sizes, means)?;
    let variances = rows.class_means(|actual, output, into| {
        caps.apply(output);
        for (class, (square, votes)) in into.iter_mut().zip(response.votes()).enumerate() {
            *square = (dot(votes, output) - f64::from(class == actual)).powi(2);
        }
    });
    Ok((response, variances))
}

#[cfg(feature = "serde")]
mod stored {
    use super::super::response::stored::{matrix, response, rows};
    use super::Caps;
    use crate::base::input;
    use crate::base::stored::versioned;
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct SoftAdjustedCount<L> {
            classes: Vec<L>,
            sizes: Vec<f64>,
            /// For each actual class, the mean probabilities.
            means: Vec<Vec<f64>>,
            /// For each actual class, the variances of the probabilities times the inverse of `means`.
            variances: Vec<Vec<f64>>,
            #[versions(2..)]
            caps: Vec<f64>,
        }
    }

    impl<L: Label> From<super::SoftAdjustedCount<L>> for SoftAdjustedCount<L> {
        fn from(value: super::SoftAdjustedCount<L>) -> Self {
            let within = |actual: usize| {
                value
                    .vote_variances
                    .iter()
                    .map(|s| s.variances[actual])
                    .collect()
            };
            Self {
                version: 2,
                variances: (0..value.classes.len()).map(within).collect(),
                means: rows(&value.response.means),
                classes: value.classes,
                sizes: value.response.sizes,
                caps: Some(value.caps.0),
            }
        }
    }

    impl<L: Label> TryFrom<SoftAdjustedCount<L>> for super::SoftAdjustedCount<L> {
        type Error = Error;

        fn try_from(stored: SoftAdjustedCount<L>) -> Result<Self> {
            let response = response(&stored.classes, stored.sizes, ("means", &stored.means))?;
            let variances = matrix("variances", &stored.variances, stored.classes.len())?;
            let caps = stored.caps.map_or(Caps::none(stored.classes.len()), Caps);
            input::same_length(("caps", caps.0.len()), ("classes", stored.classes.len()))?;
            let expected = "a probability above 0";
            input::check_each("caps", &caps.0, None, expected, |cap| {
                cap > 0.0 && cap <= 1.0
            })?;
            Ok(Self::from_parts(stored.classes, caps, response, &variances))
        }
    }
}
