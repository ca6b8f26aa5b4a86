//! Log loss and focal loss, with their derivatives.

mod block;
mod evaluate;
mod terms;

pub use terms::LossTerms;

use crate::base::float;
use crate::{Error, Result};

/// Far above any useful value, and low enough that γ² cannot overflow a derivative.
const MAX_GAMMA: f64 = 100.0;

/// A training loss on logits, with the gradient and Hessian that a training loop or a booster's
/// custom objective needs.
///
/// Class weights, focal loss's α and per-row costs all enter through
/// [`Weighted`](crate::data::Weighted) labels. Each row's terms are multiplied by its weight as
/// given, of either kind, so that batches add up.
///
/// Values stay accurate where the probability itself would round to 0 or 1.
///
/// ```
/// use counterweight::data::Weighted;
/// use counterweight::ndarray::Array1;
/// use counterweight::weighting::{ClassWeights, Loss};
///
/// let y = [false, false, false, true];
/// let weights = ClassWeights::new([(false, 1.0), (true, 6.0)])?;
/// let per_row = weights.sample_weights(&y)?;
///
/// // Newton's method on one shared logit, as a booster fits a leaf.
/// let mut logit = 0.0_f64;
/// for _ in 0..6 {
///     let logits = Array1::from_elem(y.len(), logit);
///     let terms = Loss::log().evaluate_binary(Weighted::sampled(&y, &per_row), &logits, &true)?;
///     logit -= terms.gradient().sum() / terms.hessian().sum();
/// }
/// // The odds of 1 to 3 have been multiplied by 6.
/// assert!((logit.exp() - 2.0).abs() < 1e-12);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Loss {
    gamma: f64,
}

impl Loss {
    /// Log loss, or cross-entropy: `−ln p`, where `p` is the probability of the row's own class.
    pub fn log() -> Self {
        Self::focal(0.0)
    }

    /// Focal loss: `−(1 − p)^γ ln p`, which down-weights the rows that are already easy. `gamma`
    /// runs from 0, which is log loss, to 100; 2 is usual.
    ///
    /// It is not convex: on rows that the model gets wrong, the second derivative falls to 0 and
    /// below. So the [Hessian](LossTerms::hessian) has a floor, of the gradient's size times
    /// `(γ + p) / (γ + 1)`. A Newton step then always goes downhill, and moves a logit by at most
    /// `1 + 1/γ`. For γ = 2 the Hessian is exact where `p` is above 0.33.
    ///
    /// **It has no correction.** Focal loss draws probabilities towards the middle by an amount
    /// that depends on the probability, which no [`PriorShift`](crate::prevalence::PriorShift)
    /// undoes. Fit a [calibrator](crate::calibration) on held-out rows instead.
    ///
    /// From Lin, Goyal, Girshick, He and Dollár (2017), *Focal Loss for Dense Object Detection*.
    pub fn focal(gamma: f64) -> Self {
        Self { gamma }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if !(0.0..=MAX_GAMMA).contains(&self.gamma) {
            let expected = format!("a number from 0 to {MAX_GAMMA}");
            return Err(Error::parameter("gamma", self.gamma, expected));
        }
        Ok(())
    }

    /// A row's loss. `slope` holds its log odds on entry, and the first derivative on return.
    #[inline]
    fn at_log_odds(&self, is_positive: bool, slope: &mut f64, curvature: &mut f64) -> f64 {
        let sign = if is_positive { 1.0 } else { -1.0 };
        let point = self.at_margin(sign * *slope);
        (*slope, *curvature) = (sign * point.slope, point.curvature);
        point.loss
    }

    /// The loss of a row of the class `own`. `slopes` holds its softmax logits on entry, and the
    /// first derivatives on return.
    fn at_logits(&self, own: usize, slopes: &mut [f64], curvatures: &mut [f64]) -> f64 {
        // Taking the largest rival out first keeps the margin exact under a common offset.
        let own_logit = std::mem::replace(&mut slopes[own], f64::NEG_INFINITY);
        let largest = float::max(slopes);
        if largest == f64::NEG_INFINITY {
            slopes.fill(0.0);
            curvatures.fill(0.0);
            return 0.0;
        }
        slopes.iter_mut().for_each(|rival| *rival -= largest);
        let point = self.at_margin(own_logit - largest - float::softmax(slopes));
        // The margin falls with a rival's logit at the rate of its share among the rivals.
        for (slope, curvature) in slopes.iter_mut().zip(&mut *curvatures) {
            let share = *slope;
            *slope = -point.slope * share;
            *curvature = point.curvature * share * share + *slope * (1.0 - share);
        }
        (slopes[own], curvatures[own]) = (point.slope, point.curvature);
        point.loss
    }

    /// The loss of a row whose own class has log odds `margin`, and its derivatives in `margin`.
    #[inline]
    fn at_margin(&self, margin: f64) -> MarginTerms {
        // p, q = 1 − p and both their logarithms come from one exponential, with no cancellation.
        let small = (-margin.abs()).exp();
        let (likely, tail) = (1.0 / (1.0 + small), small.ln_1p());
        let (p, q) = if margin >= 0.0 {
            (likely, small * likely)
        } else {
            (small * likely, likely)
        };
        let (ln_p, ln_q) = (margin.min(0.0) - tail, -margin.max(0.0) - tail);
        let gamma = self.gamma;
        let fade = if gamma == 0.0 {
            1.0
        } else {
            (gamma * ln_q).exp()
        };
        let focus = gamma * (p * ln_p);
        let slope = fade * (focus - q);
        let exact = fade * (focus * (q - gamma * p) + p * q * (2.0 * gamma + 1.0));
        // A floor near 0 would give the step the right direction, but make it much too long. For
        // log loss this one is the second derivative itself.
        let floor = -slope * ((gamma + p) / (gamma + 1.0));
        MarginTerms {
            loss: fade * -ln_p,
            slope,
            curvature: exact.max(floor),
        }
    }
}

impl Default for Loss {
    /// Log loss.
    fn default() -> Self {
        Self::log()
    }
}

struct MarginTerms {
    loss: f64,
    slope: f64,
    curvature: f64,
}
