//! Class weights fitted to the sizes of the classes.

use ndarray::ArrayView1;

use super::class_weights::{ClassWeights, TOO_FAR_APART};
use crate::base::label::Encoded;
use crate::base::weights::Weights;
use crate::base::{float, input};
use crate::data::Weighted;
use crate::{Error, Label, Result};

/// Weights from the sizes of the classes: `n` rows, `K` classes and `n_k` rows in class `k`.
///
/// All are scaled so that the rows have a mean weight of 1, which keeps the meaning of a model's
/// regularisation and minimum leaf weight. With [`Weighted`] labels, `n_k` is the class's total
/// weight, and it is an error if that is 0 (scikit-learn gives such a class an infinite weight). If
/// you have only counts or shares, pass each class once, with that as its weight.
///
/// ```
/// use counterweight::{data::Weighted, weighting::ClassWeights};
///
/// let weights = ClassWeights::balanced(Weighted::counts(&["ok", "fraud"], &[9_900.0, 100.0]))?;
/// assert_eq!(weights.get(&"fraud"), Some(50.0));
/// # Ok::<(), counterweight::Error>(())
/// ```
impl<L: Label> ClassWeights<L> {
    /// `w_k = n / (K n_k)`, which gives every class the same total weight. This is scikit-learn's
    /// `class_weight="balanced"`. It knows only the classes in `labels`: if the model has more, add
    /// them with [`with_classes`](Self::with_classes).
    ///
    /// # Errors
    ///
    /// If `labels` is empty.
    pub fn balanced<'a>(labels: impl Into<Weighted<'a, L>>) -> Result<Self>
    where
        L: 'a,
    {
        let (labels, weights) = labels.into().read("labels")?;
        ClassSizes::new(labels, &weights)?.balanced()
    }

    /// `w_k ∝ 1 / n_k^power`. A power of 0 gives equal weights and 1 gives balanced ones; 0.5 is
    /// the usual compromise when balancing would let a few rows dominate. For classes that `labels`
    /// lacks, see [`with_classes`](Self::with_classes).
    ///
    /// # Errors
    ///
    /// If `labels` is empty, or `power` is negative, not finite, or so large that the weights
    /// leave the range of `f64`.
    pub fn inverse_power<'a>(labels: impl Into<Weighted<'a, L>>, power: f64) -> Result<Self>
    where
        L: 'a,
    {
        let (labels, weights) = labels.into().read("labels")?;
        ClassSizes::new(labels, &weights)?.inverse_power(power)
    }

    /// `w_k ∝ (1 − β) / (1 − β^n_k)`, the reciprocal of the class's effective number of rows. For
    /// classes that `labels` lacks, see [`with_classes`](Self::with_classes).
    ///
    /// Rows count fully up to about `1 / (1 − β)` of them and add little after that, so classes
    /// well above that size get equal weights. A `beta` of 0 gives equal weights and 1 gives
    /// balanced ones; 0.99 to 0.9999 are usual.
    ///
    /// [Counts](Weighted::counts) are numbers of rows, so their scale matters.
    /// [Sampling weights](Weighted::sampled) are first scaled to a mean of 1.
    ///
    /// From Cui, Jia, Lin, Song and Belongie (2019), *Class-Balanced Loss Based on Effective Number
    /// of Samples*. The paper scales the weights to sum to `K`; their ratios are the same here.
    ///
    /// # Errors
    ///
    /// If `labels` is empty or `beta` is outside [0, 1].
    pub fn effective_number<'a>(labels: impl Into<Weighted<'a, L>>, beta: f64) -> Result<Self>
    where
        L: 'a,
    {
        let (labels, weights) = labels.into().read("labels")?;
        ClassSizes::new(labels, &weights.for_fit())?.effective_number(beta)
    }

    /// Scales `relative` weights so that rows in classes of these sizes have a mean weight of 1.
    pub(crate) fn with_mean_one(classes: Vec<L>, sizes: &[f64], relative: &[f64]) -> Result<Self> {
        Self::from_computed(classes, scaled_to_mean_one(sizes, relative))
    }

    fn from_computed(classes: Vec<L>, weights: Vec<f64>) -> Result<Self> {
        // The caller stated no weight, so one that is 0 or infinite can only be out of range.
        Self::from_sorted(classes, weights).map_err(|_| TOO_FAR_APART)
    }
}

fn scaled_to_mean_one(sizes: &[f64], relative: &[f64]) -> Vec<f64> {
    let (rows, largest) = (sizes.iter().sum::<f64>(), float::max(relative));
    let terms = sizes.iter().zip(relative);
    let mean: f64 = terms.map(|(size, w)| size / rows * (w / largest)).sum();
    relative.iter().map(|w| w / largest / mean).collect()
}

fn balanced_weights(sizes: &[f64]) -> Vec<f64> {
    let (rows, classes) = (sizes.iter().sum::<f64>(), sizes.len() as f64);
    sizes.iter().map(|size| rows / (classes * size)).collect()
}

/// The rows, or total weight, of each class; all above 0.
struct ClassSizes<L> {
    classes: Vec<L>,
    sizes: Vec<f64>,
}

impl<L: Label> ClassSizes<L> {
    fn new(labels: ArrayView1<'_, L>, weights: &Weights<'_>) -> Result<Self> {
        let encoded = Encoded::new("labels", labels)?;
        let (sizes, classes) = (encoded.masses(weights), encoded.classes);
        match sizes.iter().position(|&size| size == 0.0) {
            Some(at) => Err(Error::missing_class(
                "weights",
                &classes[at],
                "all its rows weigh 0, so drop them or give one a weight",
            )),
            None => Ok(Self { classes, sizes }),
        }
    }

    fn balanced(self) -> Result<ClassWeights<L>> {
        ClassWeights::from_computed(self.classes, balanced_weights(&self.sizes))
    }

    fn inverse_power(self, power: f64) -> Result<ClassWeights<L>> {
        input::non_negative("power", power)?;
        self.relative(|size, smallest| (smallest / size).powf(power))
    }

    fn effective_number(self, beta: f64) -> Result<ClassWeights<L>> {
        let rate = -input::unit_closed("beta", beta)?.ln();
        // 1 − β^n is n × rate to the last bit when that is small, and the product may underflow.
        if rate * float::max(&self.sizes) < f64::EPSILON {
            return self.balanced();
        }
        self.relative(|size, smallest| (-rate * smallest).exp_m1() / (-rate * size).exp_m1())
    }

    /// `weight` is given a class's size and the smallest size, to keep its result within (0, 1].
    fn relative(self, weight: impl Fn(f64, f64) -> f64) -> Result<ClassWeights<L>> {
        let smallest = self.sizes.iter().copied().fold(f64::INFINITY, f64::min);
        let relative: Vec<f64> = self.sizes.iter().map(|&n| weight(n, smallest)).collect();
        ClassWeights::with_mean_one(self.classes, &self.sizes, &relative)
    }
}
