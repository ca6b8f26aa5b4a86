//! Minimises a convex mean log loss by damped Newton steps.

use super::hessian::Hessian;
use crate::base::solve::dot;
use crate::{Error, Result};

const MAX_STEPS: usize = 200;
const MAX_HALVINGS: usize = 60;

/// A loss with its first two derivatives at one point.
pub(super) struct Expansion {
    pub(super) loss: f64,
    pub(super) gradient: Vec<f64>,
    pub(super) hessian: Hessian,
}

impl Expansion {
    /// Adds up, in order, the loss, gradient and dense Hessian of each range of rows.
    pub(super) fn sum(size: usize, parts: Vec<DenseTerms>) -> Self {
        let mut total = DenseTerms::zero(size);
        for part in parts {
            total.loss += part.loss;
            let sums = total.gradient.iter_mut().chain(&mut total.hessian);
            sums.zip(part.gradient.iter().chain(&part.hessian))
                .for_each(|(sum, term)| *sum += term);
        }
        Self {
            loss: total.loss,
            gradient: total.gradient,
            hessian: Hessian::Dense(total.hessian),
        }
    }

    /// The same loss as a function of the other parameters, with the first held fixed.
    pub(super) fn without_first(mut self) -> Self {
        self.hessian = self.hessian.without_first();
        self.gradient.remove(0);
        self
    }

    pub(super) fn slope_along(&self, step: &[f64]) -> f64 {
        dot(&self.gradient, step)
    }
}

/// What some rows add to an [`Expansion`] whose Hessian is dense.
pub(super) struct DenseTerms {
    pub(super) loss: f64,
    pub(super) gradient: Vec<f64>,
    pub(super) hessian: Vec<f64>,
}

impl DenseTerms {
    pub(super) fn zero(size: usize) -> Self {
        Self {
            loss: 0.0,
            gradient: vec![0.0; size],
            hessian: vec![0.0; size * size],
        }
    }
}

/// How closely to find a minimum: the length of a Newton step that is taken unchecked, as the last.
///
/// The parameters multiply values of size 1 at most, so a step of length h moves a logit by about
/// h. It leaves an error of about h² in the parameters, and h³ in the predicted loss.
#[derive(Debug, Clone, Copy)]
pub(super) struct Accuracy(f64);

impl Accuracy {
    pub(super) const FULL: Self = Self(1e-6);

    /// Enough to compare trial fits: about 0.001 in the log likelihood of this many rows.
    pub(super) fn trial(rows: f64) -> Self {
        Self((1e-3 / rows.max(1.0)).cbrt().clamp(Self::FULL.0, 0.02))
    }
}

/// The minimum and its loss, or the first point on the way whose loss is below `low_enough`.
pub(super) fn minimize(
    method: &'static str,
    point: Vec<f64>,
    low_enough: f64,
    accuracy: Accuracy,
    expand: &dyn Fn(&[f64]) -> Expansion,
) -> Result<(Vec<f64>, f64)> {
    descend(
        method,
        (expand(&point), point),
        low_enough,
        accuracy,
        expand,
    )
}

/// As [`minimize`], from a point that has been expanded.
pub(super) fn descend(
    method: &'static str,
    (mut here, mut point): (Expansion, Vec<f64>),
    low_enough: f64,
    accuracy: Accuracy,
    expand: &dyn Fn(&[f64]) -> Expansion,
) -> Result<(Vec<f64>, f64)> {
    let (mut iterations, mut decrement, mut tolerance) = (0, f64::INFINITY, 0.0);
    while iterations < MAX_STEPS {
        let loss = here.loss;
        if loss < low_enough {
            return Ok((point, loss));
        }
        let Some(step) = here.hessian.newton_step(&here.gradient) else {
            break;
        };
        // Half the Newton decrement estimates how far the loss is above its minimum.
        decrement = -here.slope_along(&step);
        tolerance = 1e-12 * loss + 1e-16;
        // An implicit Hessian is about as large as the input, so only one is held at a time.
        drop(here);
        let moved = |length: f64| -> Vec<f64> {
            let pairs = point.iter().zip(&step);
            pairs.map(|(at, step)| at + length * step).collect()
        };
        if step.iter().all(|length| length.abs() <= accuracy.0) {
            return Ok((moved(1.0), loss - decrement / 2.0));
        }
        // Where the loss is nearly linear, a full step would overshoot by any amount.
        let longest = (10.0 * (1.0 + largest(&point)) / largest(&step)).min(1.0);
        if decrement <= tolerance {
            // One more step doubles the digits, unless it only follows rounding noise.
            let last = moved(longest);
            let last_loss = expand(&last).loss;
            return Ok(if last_loss <= loss + tolerance {
                (last, last_loss)
            } else {
                (point, loss)
            });
        }
        let accepted = (0..MAX_HALVINGS).find_map(|halvings| {
            let length = longest / (1_u64 << halvings) as f64;
            let next = moved(length);
            let there = expand(&next);
            // A convex loss that is still falling has fallen, even if rounding hides it.
            let fell = there.loss <= loss - 0.1 * length * decrement;
            (fell || there.slope_along(&step) <= 0.0).then_some((next, there))
        });
        let Some(accepted) = accepted else { break };
        (point, here) = accepted;
        iterations += 1;
    }
    Err(Error::NotConverged {
        method,
        iterations,
        gap: decrement,
        tolerance,
        remedy: "look for scores or weights that are many orders of magnitude from the rest",
    })
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, value| value.abs().max(most))
}

/// Checks the derivatives against central differences. A wrong loss or Hessian seldom shows in a
/// fit, since the search still ends where the gradient is 0.
#[cfg(test)]
pub(super) fn assert_derivatives(point: &[f64], expand: impl Fn(&[f64]) -> Expansion) {
    use approx::assert_abs_diff_eq;

    const STEP: f64 = 1e-5;
    let here = expand(point);
    for i in 0..point.len() {
        let [below, above] = [-STEP, STEP].map(|step| {
            let mut moved = point.to_vec();
            moved[i] += step;
            expand(&moved)
        });
        let slope = (above.loss - below.loss) / (2.0 * STEP);
        assert_abs_diff_eq!(here.gradient[i], slope, epsilon = 1e-8);
        let unit = Vec::from_iter((0..point.len()).map(|j| f64::from(i == j)));
        let (column, epsilon) = match &here.hessian {
            Hessian::Dense(matrix) => (matrix[i * point.len()..].to_vec(), 1e-8),
            // Its probabilities are rounded to `f32`.
            Hessian::Implicit { diagonal, multiply } => {
                assert_abs_diff_eq!(diagonal[i], multiply(&unit)[i], epsilon = 3e-8);
                (multiply(&unit), 3e-8)
            }
        };
        for (j, &found) in column[..=i].iter().enumerate() {
            let curvature = (above.gradient[j] - below.gradient[j]) / (2.0 * STEP);
            assert_abs_diff_eq!(found, curvature, epsilon = epsilon);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expansion(loss: f64, slope: f64, curvature: f64) -> Expansion {
        Expansion {
            loss,
            gradient: vec![slope],
            hessian: Hessian::Dense(vec![curvature]),
        }
    }

    /// On √(1 + x²) a full step goes from x to −x³.
    #[test]
    fn converges_where_full_steps_diverge() {
        for start in [1.0, -1.5, 3.0, 1e3, 1e30] {
            let (point, loss) = minimize("test", vec![start], 0.0, Accuracy::FULL, &|x| {
                let root = x[0].hypot(1.0);
                expansion(root, x[0] / root, root.powi(-3))
            })
            .unwrap();
            assert!(point[0].abs() < 1e-12 && loss < 1.0 + 1e-11, "{start}");
        }
    }

    #[test]
    fn gives_up_on_a_loss_with_no_minimum() {
        let falling = |x: &[f64]| expansion(-x[0], -1.0, 0.0);
        match minimize(
            "test",
            vec![0.0],
            f64::NEG_INFINITY,
            Accuracy::FULL,
            &falling,
        ) {
            Err(Error::NotConverged { iterations, .. }) => assert_eq!(iterations, MAX_STEPS),
            other => panic!("{other:?}"),
        }
    }
}
