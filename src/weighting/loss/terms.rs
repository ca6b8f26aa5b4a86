//! A loss evaluated on a batch.

use ndarray::{Array, Array1, ArrayView, ArrayView1, Dimension};

use crate::Float;

/// Each row's weighted [`Loss`](super::Loss), with its derivatives in that row's logits.
///
/// The gradient and the Hessian have the shape and the type of the logits. They belong to the
/// [`total`](Self::total), as boosters expect; for the [`mean`](Self::mean), divide them by
/// [`weight`](Self::weight).
///
/// ```
/// use counterweight::{ndarray::array, weighting::Loss};
///
/// let terms = Loss::log().evaluate_binary(&["fraud", "ok"], &[0.0_f32, 0.0], &"fraud")?;
/// assert_eq!(terms.mean(), std::f64::consts::LN_2);
///
/// let (gradient, hessian) = terms.into_derivatives();
/// assert_eq!(gradient, array![-0.5, 0.5]);
/// assert_eq!(hessian, array![0.25, 0.25]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct LossTerms<F: Float, D: Dimension> {
    pub(super) losses: Array1<F>,
    pub(super) gradient: Array<F, D>,
    pub(super) hessian: Array<F, D>,
    pub(super) total: f64,
    pub(super) mean: f64,
    pub(super) weight: f64,
}

impl<F: Float, D: Dimension> LossTerms<F, D> {
    /// The sum of the rows' weighted losses.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// The weighted mean loss: [`total`](Self::total) over [`weight`](Self::weight).
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The sum of the sample weights, or the number of rows if there were none.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// Each row's loss, times its weight.
    pub fn losses(&self) -> ArrayView1<'_, F> {
        self.losses.view()
    }

    /// The first derivative of the total in each logit.
    pub fn gradient(&self) -> ArrayView<'_, F, D> {
        self.gradient.view()
    }

    /// The second derivative of the total in each logit. For softmax logits this is the diagonal of
    /// each row's Hessian, with no extra factor. It is never negative: that of
    /// [focal loss](super::Loss::focal) has a floor.
    pub fn hessian(&self) -> ArrayView<'_, F, D> {
        self.hessian.view()
    }

    /// The gradient and the Hessian, without a copy.
    pub fn into_derivatives(self) -> (Array<F, D>, Array<F, D>) {
        (self.gradient, self.hessian)
    }
}
