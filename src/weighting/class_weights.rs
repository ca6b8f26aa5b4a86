//! One weight for each class, and what follows from it.

use std::borrow::Borrow;
use std::fmt;

use ndarray::{Array1, ArrayView1, AsArray};

use crate::base::floats::{Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::per_class::PerClass;
use crate::base::weights::Weights;
use crate::base::{float, memory};
use crate::data::Weighted;
use crate::prevalence::{PriorShift, extend_to_classes};
use crate::{Error, Float, Label, Result};

/// A training weight for each class, finite and above 0. If the model has classes that the rows
/// lack, declare them with [`with_classes`](Self::with_classes).
///
/// Weights change the odds that a model learns. Where the true probability of class `k` is `p_k`,
/// the model that minimises weighted log loss predicts
///
/// ```text
/// q_k = w_k p_k / Σ_i w_i p_i
/// ```
///
/// and [`correction`](Self::correction) turns `q` back into `p`.
///
/// ```
/// use counterweight::weighting::ClassWeights;
///
/// let y = ["ok", "ok", "ok", "fraud"];
/// let weights = ClassWeights::balanced(&y)?;
/// assert_eq!(weights.get(&"fraud"), Some(2.0));
///
/// // The one fraud counts as much as the three other rows together.
/// assert_eq!(weights.risk(&y, &[0.0, 0.0, 0.0, 1.0])?, 0.5);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::ClassWeights<L>", try_from = "stored::ClassWeights<L>")
)]
pub struct ClassWeights<L: Label> {
    weights: PerClass<L, f64>,
    /// Built with the weights, so that asking for it cannot fail.
    correction: PriorShift<L>,
}

impl<L: Label> ClassWeights<L> {
    /// Takes each class with its weight, in any order. They are kept as given.
    ///
    /// Unlike a `class_weight` dictionary in scikit-learn, this must name every class: a label
    /// that it lacks is an error on use, not a weight of 1.
    ///
    /// # Errors
    ///
    /// If there is no class, one is named twice, a weight is not finite and above 0, or two are
    /// more than about 1e307 times apart.
    pub fn new(weights: impl IntoIterator<Item = (L, f64)>) -> Result<Self> {
        let (classes, weights) = label::sorted_pairs("weights", weights)?;
        Self::from_sorted(classes, weights)
    }

    /// Checks the weights of classes that are already sorted and distinct.
    pub(super) fn from_sorted(classes: Vec<L>, weights: Vec<f64>) -> Result<Self> {
        if let Some(at) = first_invalid(&weights) {
            return Err(Error::class_parameter(
                "weights",
                &classes[at],
                weights[at],
                "a finite number above 0",
            ));
        }
        let factors = correction_factors(&weights)?;
        Ok(Self {
            weights: PerClass::from_sorted(classes.clone(), weights),
            correction: PriorShift::from_sorted(classes, factors)?,
        })
    }

    /// The same weights over all of a model's `classes`, for when the rows lack some. Each added
    /// class gets the largest weight, and the [correction](Self::correction) a column.
    ///
    /// ```
    /// use counterweight::{ndarray::array, weighting::ClassWeights};
    ///
    /// let weights = ClassWeights::balanced(&[0, 0, 0, 0, 1, 3])?.with_classes(0..4)?;
    /// assert_eq!(weights.weights(), [0.5, 2.0, 2.0, 2.0]);
    /// let p = weights.correction().apply(&array![[0.5, 0.25, 0.0, 0.25]])?;
    /// assert_eq!(p, array![[0.8, 0.1, 0.0, 0.1]]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `classes` names one twice, or lacks one that has a weight.
    pub fn with_classes(&self, classes: impl IntoIterator<Item: Borrow<L>>) -> Result<Self> {
        let (classes, weights) =
            extend_to_classes(&self.weights, classes, float::max(self.weights()))?;
        Self::from_sorted(classes, weights)
    }

    /// The classes, sorted.
    pub fn classes(&self) -> &[L] {
        self.weights.classes()
    }

    /// The weights, in the order of [`classes`](Self::classes).
    pub fn weights(&self) -> &[f64] {
        self.weights.values()
    }

    /// Each class with its weight, in class order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&L, f64)> + DoubleEndedIterator + Clone {
        self.weights.iter()
    }

    /// The weight of a class, or `None` if it is not listed.
    pub fn get<Q: Ord + ?Sized>(&self, class: &Q) -> Option<f64>
    where
        L: Borrow<Q>,
    {
        self.weights.get(class)
    }

    /// The shift that takes the probabilities of a model trained with these weights back to those
    /// of the unweighted training rows. It divides each class's probability by the class's weight.
    ///
    /// It is exact for a model that reaches the minimum of weighted log loss, or of another proper
    /// scoring rule. A model that is strongly regularised, or that fits its training rows
    /// perfectly, moves less than the weights ask: [calibrate](crate::calibration) such a model.
    pub fn correction(&self) -> PriorShift<L> {
        self.correction.clone()
    }

    /// The weight of each row's class, for a model that takes sample weights.
    ///
    /// For [`Weighted`] labels of either kind it is multiplied by the row's own weight, as given. A
    /// row of weight 0 may carry any label, as padding does, and all rows may be such.
    ///
    /// # Errors
    ///
    /// If `labels` holds a class that has no weight, or a product does not fit `f64`.
    pub fn sample_weights<'a>(&self, labels: impl Into<Weighted<'a, L>>) -> Result<Array1<f64>>
    where
        L: 'a,
    {
        let (labels, weights) = labels.into().read_batch("labels")?;
        row_weights(&self.codes(labels, &weights)?, self.weights(), &weights)
    }

    /// As [`sample_weights`](Self::sample_weights), in the `f32` that linfa and most tensor
    /// libraries take.
    ///
    /// # Errors
    ///
    /// As for [`sample_weights`](Self::sample_weights), and if a weight does not fit `f32`.
    pub fn sample_weights_f32<'a>(&self, labels: impl Into<Weighted<'a, L>>) -> Result<Array1<f32>>
    where
        L: 'a,
    {
        let (labels, weights) = labels.into().read_batch("labels")?;
        row_weights_f32(&self.codes(labels, &weights)?, self.weights(), &weights)
    }

    fn codes(&self, labels: ArrayView1<'_, L>, weights: &Weights<'_>) -> Result<Vec<u32>> {
        Ok(Encoded::among("labels", labels, self.classes(), weights, Empty::Allow)?.codes)
    }

    /// The weighted empirical risk: the mean of one loss for each row, weighted by its class.
    ///
    /// ```text
    /// Σ_i w(y_i) loss_i / Σ_i w(y_i)
    /// ```
    ///
    /// Equal weights give the plain mean, and balanced ones the mean of the classes' mean losses.
    /// With [`Weighted`] labels, `w(y_i)` is multiplied by the row's own weight.
    ///
    /// # Errors
    ///
    /// If `labels` is empty or holds a class that has no weight, the lengths differ, or a loss is
    /// not finite.
    pub fn risk<'a, 'l, F: Float>(
        &self,
        labels: impl Into<Weighted<'a, L>>,
        losses: impl AsArray<'l, F>,
    ) -> Result<f64>
    where
        L: 'a,
    {
        let (labels, weights) = labels.into().read("labels")?;
        self.mean_loss(labels, losses.into(), &weights)
    }

    fn mean_loss<F: Float>(
        &self,
        labels: ArrayView1<'_, L>,
        losses: ArrayView1<'_, F>,
        weights: &Weights<'_>,
    ) -> Result<f64> {
        input::same_length(("losses", losses.len()), ("labels", labels.len()))?;
        let encoded = Encoded::among("labels", labels, self.classes(), weights, Empty::Reject)?;
        let losses = Floats::vector("losses", losses, Allowed::FINITE, Empty::Reject)?;

        // Each class's mean is taken first, and every weight is brought near 1 before it is used,
        // so that no product leaves the range of f64 whatever their scale.
        let masses = encoded.masses(weights);
        let mut sums = vec![0.0; masses.len()];
        for (row, (&code, loss)) in encoded.codes.iter().zip(losses.iter()).enumerate() {
            let unit = float::power_of_two_below(masses[code as usize]);
            sums[code as usize] += weights.get(row) / unit * loss;
        }
        let mean = |k: usize| sums[k] / (masses[k] / float::power_of_two_below(masses[k]));
        let (all_rows, largest) = (masses.iter().sum::<f64>(), float::max(self.weights()));
        let share = |k: usize| self.weights()[k] / largest * (masses[k] / all_rows);
        let present = (0..masses.len()).filter(|&k| masses[k] > 0.0);
        let total: f64 = present.clone().map(share).sum();
        let risk: f64 = present.map(|k| share(k) / total * mean(k)).sum();
        if risk.is_finite() {
            Ok(risk)
        } else {
            Err(Error::OutOfRange {
                quantity: "the weighted sum of the losses",
                remedy: "scale the losses down",
            })
        }
    }
}

// These do not depend on the label type, so dependents do not compile them again.

fn first_invalid(weights: &[f64]) -> Option<usize> {
    weights.iter().position(|&w| !(w > 0.0 && w.is_finite()))
}

fn correction_factors(weights: &[f64]) -> Result<Vec<f64>> {
    let smallest = weights.iter().copied().fold(f64::INFINITY, f64::min);
    let factors: Vec<f64> = weights.iter().map(|weight| smallest / weight).collect();
    match factors.iter().all(|factor| factor.is_normal()) {
        true => Ok(factors),
        false => Err(TOO_FAR_APART),
    }
}

fn row_weights(codes: &[u32], of_class: &[f64], own: &Weights<'_>) -> Result<Array1<f64>> {
    products(codes, of_class, own)
}

fn row_weights_f32(codes: &[u32], of_class: &[f64], own: &Weights<'_>) -> Result<Array1<f32>> {
    products(codes, of_class, own)
}

/// Each row's `own` weight times that of its class.
fn products<W: Float>(codes: &[u32], of_class: &[f64], own: &Weights<'_>) -> Result<Array1<W>> {
    let mut all_fit = true;
    let products = codes.iter().enumerate().map(|(row, &code)| {
        let existing = own.get(row);
        let product = W::from_f64(existing * of_class[code as usize]);
        all_fit &= product.to_f64().is_finite() & (product.to_f64() > 0.0 || existing == 0.0);
        product
    });
    let products = memory::collect("the result", products)?;
    if all_fit {
        Ok(products.into())
    } else {
        Err(Error::OutOfRange {
            quantity: "a row's weight",
            remedy: "scale the weights to be nearer 1",
        })
    }
}

pub(super) const TOO_FAR_APART: Error = Error::OutOfRange {
    quantity: "the ratio between two classes' weights",
    remedy: "choose weights that are less than 1e300 times apart",
};

impl<L: Label> fmt::Display for ClassWeights<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.weights.write(f, "weight")
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::stored::{check_per_class, versioned};
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct ClassWeights<L: Label> {
            classes: Vec<L>,
            weights: Vec<f64>,
        }
    }

    impl<L: Label> From<super::ClassWeights<L>> for ClassWeights<L> {
        fn from(value: super::ClassWeights<L>) -> Self {
            Self {
                version: 1,
                classes: value.classes().to_vec(),
                weights: value.weights().to_vec(),
            }
        }
    }

    impl<L: Label> TryFrom<ClassWeights<L>> for super::ClassWeights<L> {
        type Error = Error;

        fn try_from(stored: ClassWeights<L>) -> Result<Self> {
            check_per_class(&stored.classes, ("weights", stored.weights.len()))?;
            Self::from_sorted(stored.classes, stored.weights)
        }
    }
}
