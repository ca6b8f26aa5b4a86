//! The adjusted count of predicted labels.

use ndarray::{ArrayView1, AsArray};

use super::estimate::{CountEstimate, VoteVariance};
use super::response::Response;
use crate::base::float;
use crate::base::input::{self, Empty};
use crate::base::label::Encoded;
use crate::base::weights::Weights;
use crate::data::Weighted;
use crate::prevalence::effective::SamplingDesign;
use crate::prevalence::sample;
use crate::prevalence::uncertainty::NewRows;
use crate::{Label, Result};

/// Estimates the prevalence among unlabelled rows from their predicted labels, by correcting for
/// the model's error rates on validation rows.
///
/// With `M_kj` the rate at which class `k` is predicted as `j`, and `t_j` the share of new rows
/// predicted as `j`, it finds the shares `q`, each 0 or more with a sum of 1, that minimise
///
/// ```text
/// Σ_j (t_j − Σ_k q_k M_kj)²
/// ```
///
/// For two classes that is `(t − FPR) / (TPR − FPR)`, kept within [0, 1]. For more, the minimum is
/// found exactly, which inverting `M` and clipping the result does not do. The method is known as
/// ACC, as black-box shift estimation, and as the Rogan-Gladen estimator.
///
/// The validation rows may have any prevalence, but the model must not have been fitted on them,
/// and each class must be predicted sometimes: for a rare class, lower the threshold. Where the
/// model gives probabilities, [`SoftAdjustedCount`](super::SoftAdjustedCount) is usually more
/// precise.
///
/// ```
/// use counterweight::prevalence::AdjustedCount;
///
/// // The model catches 80% of the fraud, and flags 10% of the rest.
/// let actual = [vec!["fraud"; 500], vec!["ok"; 500]].concat();
/// let predicted = [vec!["fraud"; 400], vec!["ok"; 550], vec!["fraud"; 50]].concat();
/// let count = AdjustedCount::fit(&actual, &predicted)?;
///
/// // It flags 17% of the new rows.
/// let estimate = count.estimate(&[vec!["fraud"; 1700], vec!["ok"; 8300]].concat())?;
/// let fraud = estimate.interval(&"fraud", 0.95)?;
/// assert_eq!(format!("{fraud:.2}"), "0.10 (95% interval 0.06 to 0.14)");
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(
        into = "stored::AdjustedCount<L>",
        try_from = "stored::AdjustedCount<L>"
    )
)]
pub struct AdjustedCount<L: Label> {
    classes: Vec<L>,
    response: Response,
    vote_variances: Vec<VoteVariance>,
}

impl<L: Label> AdjustedCount<L> {
    /// Measures the model's mistakes on validation rows, which may be [`Weighted`].
    ///
    /// # Errors
    ///
    /// - If the labels are empty or differ in length, `actual` has fewer than 2 or more than 2,000
    ///   classes, or `predicted` has a class that `actual` lacks.
    /// - If the weights are not valid, or leave a class with none.
    /// - [`Error::NotIdentifiable`](crate::Error::NotIdentifiable) if different class priors would
    ///   give the same predictions, as when TPR equals FPR or a class is never predicted.
    pub fn fit<'a, 'p>(
        actual: impl Into<Weighted<'a, L>>,
        predicted: impl AsArray<'p, L>,
    ) -> Result<Self>
    where
        L: 'a + 'p,
    {
        let (actual, weights) = actual.into().read("actual")?;
        Self::measure(actual, predicted.into(), &weights)
    }

    /// The classes, sorted.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// Estimates from the labels that the same model, at the same threshold, gives to new rows.
    ///
    /// For a tally, give each class once in [`Weighted::counts`].
    ///
    /// # Errors
    ///
    /// If `predicted` is empty or has a class that the validation rows lacked, or the validation
    /// classes were so nearly alike that the least squares cannot be solved.
    pub fn estimate<'p>(&self, predicted: impl Into<Weighted<'p, L>>) -> Result<CountEstimate<L>>
    where
        L: 'p,
    {
        let (predicted, weights) = predicted.into().read("predicted")?;
        self.count(predicted, &weights)
    }

    fn measure(
        actual: ArrayView1<'_, L>,
        predicted: ArrayView1<'_, L>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        input::same_length(("predicted", predicted.len()), ("actual", actual.len()))?;
        let actual = Encoded::new("actual", actual)?;
        let classes = actual.classes.len();
        sample::check_class_count("actual", classes)?;
        let predicted = Encoded::among(
            "predicted",
            predicted,
            &actual.classes,
            weights,
            Empty::Reject,
        )?;
        let sizes = sample::class_sizes(&actual.classes, &actual.codes, weights)?;
        let mut rates = vec![0.0; classes * classes];
        for (row, (&actual, &predicted)) in actual.codes.iter().zip(&predicted.codes).enumerate() {
            rates[actual as usize * classes + predicted as usize] += weights.get(row);
        }
        for (rates, size) in rates.chunks_exact_mut(classes).zip(&sizes) {
            rates.iter_mut().for_each(|rate| *rate /= size);
        }
        let design = SamplingDesign {
            weights,
            class_of: &|row| actual.codes[row] as usize,
            totals: &sizes,
        };
        let sizes = sizes_for_counts(&design, &predicted);
        Ok(Self::from_response(
            actual.classes,
            Response::new(sizes, rates)?,
        ))
    }

    fn from_response(classes: Vec<L>, response: Response) -> Self {
        let variance_of = |(class, votes): (usize, &[f64])| {
            let variances = response.means().enumerate().map(|(actual, rates)| {
                let mean = f64::from(actual == class);
                let squares = votes.iter().map(|vote| (vote - mean).powi(2));
                squares.zip(rates).map(|(square, rate)| square * rate).sum()
            });
            let least = votes.iter().copied().fold(f64::INFINITY, f64::min);
            VoteVariance {
                variances: variances.collect(),
                mistake: (float::max(votes) - least).powi(2),
            }
        };
        let vote_variances = response.votes().enumerate().map(variance_of).collect();
        Self {
            classes,
            response,
            vote_variances,
        }
    }

    fn count(
        &self,
        predicted: ArrayView1<'_, L>,
        weights: &Weights<'_>,
    ) -> Result<CountEstimate<L>> {
        let predicted = Encoded::among(
            "predicted",
            predicted,
            &self.classes,
            weights,
            Empty::Reject,
        )?;
        let mut shares = predicted.masses(weights);
        let size: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= size);
        let design = SamplingDesign {
            weights,
            class_of: &|_| 0,
            totals: &[size],
        };
        let new_rows = NewRows::new(weights, sizes_for_counts(&design, &predicted)[0]);
        CountEstimate::new(
            &self.classes,
            &self.response,
            &self.vote_variances,
            &shares,
            new_rows,
        )
    }
}

fn sizes_for_counts<L>(design: &SamplingDesign<'_>, predicted: &Encoded<L>) -> Vec<f64> {
    design.sizes(predicted.classes.len(), &mut |add| {
        for (row, &code) in predicted.codes.iter().enumerate() {
            add(row, code as usize, 1.0);
        }
    })
}

#[cfg(feature = "serde")]
mod stored {
    use super::super::response::stored::{response, rows};
    use crate::base::stored::versioned;
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct AdjustedCount<L> {
            classes: Vec<L>,
            sizes: Vec<f64>,
            /// For each actual class, the rate at which each class is predicted.
            rates: Vec<Vec<f64>>,
        }
    }

    impl<L: Label> From<super::AdjustedCount<L>> for AdjustedCount<L> {
        fn from(value: super::AdjustedCount<L>) -> Self {
            Self {
                version: 1,
                classes: value.classes,
                rates: rows(&value.response.means),
                sizes: value.response.sizes,
            }
        }
    }

    impl<L: Label> TryFrom<AdjustedCount<L>> for super::AdjustedCount<L> {
        type Error = Error;

        fn try_from(stored: AdjustedCount<L>) -> Result<Self> {
            let response = response(&stored.classes, stored.sizes, ("rates", &stored.rates))?;
            Ok(Self::from_response(stored.classes, response))
        }
    }
}
