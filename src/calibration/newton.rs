//! Minimises a convex mean log loss by damped Newton steps.

use crate::base::solve::Cholesky;
use crate::{Error, Result};

const MAX_STEPS: usize = 200;
const MAX_HALVINGS: usize = 60;

/// A loss with its first two derivatives at one point.
#[derive(Debug, Clone)]
pub(super) struct Expansion {
    pub(super) loss: f64,
    pub(super) gradient: Vec<f64>,
    /// Row-major. Only the lower triangle is read.
    pub(super) hessian: Vec<f64>,
}

impl Expansion {
    pub(super) fn zero(size: usize) -> Self {
        Self {
            loss: 0.0,
            gradient: vec![0.0; size],
            hessian: vec![0.0; size * size],
        }
    }

    /// The total over parts of the rows, added in order.
    pub(super) fn sum(size: usize, parts: Vec<Self>) -> Self {
        let mut total = Self::zero(size);
        for part in parts {
            total.loss += part.loss;
            let sums = total.gradient.iter_mut().chain(&mut total.hessian);
            sums.zip(part.gradient.iter().chain(&part.hessian))
                .for_each(|(sum, term)| *sum += term);
        }
        total
    }

    /// The same loss as a function of the other parameters, with the first held still.
    pub(super) fn without_first(mut self) -> Self {
        let lines = self.hessian.chunks_exact(self.gradient.len()).skip(1);
        self.hessian = lines.flat_map(|line| &line[1..]).copied().collect();
        self.gradient.remove(0);
        self
    }

    /// The Newton step. A slight ridge settles the directions that the data leave free.
    fn step(&self) -> Option<Vec<f64>> {
        let size = self.gradient.len();
        let downhill: Vec<f64> = self.gradient.iter().map(|slope| -slope).collect();
        [1e-11, 1e-7, 1e-3, 1.0].into_iter().find_map(|ridge| {
            let mut matrix = self.hessian.clone();
            for diagonal in matrix.iter_mut().step_by(size + 1) {
                *diagonal = (*diagonal * (1.0 + ridge)).max(1e-100);
            }
            Some(Cholesky::new(matrix, size)?.solve(&downhill))
        })
    }

    pub(super) fn slope_along(&self, step: &[f64]) -> f64 {
        self.gradient.iter().zip(step).map(|(g, s)| g * s).sum()
    }
}

/// The minimum and its loss, or the first point on the way whose loss is below `low_enough`.
///
/// The parameters should multiply values of size 1 at most.
pub(super) fn minimize(
    method: &'static str,
    point: Vec<f64>,
    low_enough: f64,
    expand: impl Fn(&[f64]) -> Expansion,
) -> Result<(Vec<f64>, f64)> {
    descend(method, (expand(&point), point), low_enough, expand)
}

/// As [`minimize`], from a point that has been expanded.
pub(super) fn descend(
    method: &'static str,
    (mut here, mut point): (Expansion, Vec<f64>),
    low_enough: f64,
    expand: impl Fn(&[f64]) -> Expansion,
) -> Result<(Vec<f64>, f64)> {
    let (mut iterations, mut gap, mut tolerance) = (0, f64::INFINITY, 0.0);
    while iterations < MAX_STEPS {
        if here.loss < low_enough {
            return Ok((point, here.loss));
        }
        let Some(step) = here.step() else { break };
        // Half of this, the Newton decrement, estimates how far the loss is above its minimum.
        gap = -here.slope_along(&step);
        tolerance = 1e-12 * here.loss + 1e-16;
        let moved = |length: f64| -> Vec<f64> {
            let pairs = point.iter().zip(&step);
            pairs.map(|(at, step)| at + length * step).collect()
        };
        // Where the loss is nearly straight, a full step would overshoot by any amount.
        let longest = (10.0 * (1.0 + largest(&point)) / largest(&step)).min(1.0);
        if gap <= tolerance {
            // One more step doubles the digits, unless it only follows rounding noise.
            let last = moved(longest);
            let loss = expand(&last).loss;
            let helps = loss <= here.loss + tolerance;
            return Ok(if helps {
                (last, loss)
            } else {
                (point, here.loss)
            });
        }
        let accepted = (0..MAX_HALVINGS).find_map(|halvings| {
            let length = longest / (1_u64 << halvings) as f64;
            let next = moved(length);
            let there = expand(&next);
            // A convex loss that is still falling has fallen, even if rounding hides it.
            let fell = there.loss <= here.loss - 0.1 * length * gap;
            (fell || there.slope_along(&step) <= 0.0).then_some((next, there))
        });
        let Some(accepted) = accepted else { break };
        (point, here) = accepted;
        iterations += 1;
    }
    Err(Error::NotConverged {
        method,
        iterations,
        gap,
        tolerance,
        remedy: "look for scores or weights that are many orders of magnitude from the rest",
    })
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, value| value.abs().max(most))
}

/// Checks the derivatives against central differences. A wrong loss or Hessian seldom shows in a
/// fit, since the steps still end where the gradient is 0.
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
        for j in 0..=i {
            let curvature = (above.gradient[j] - below.gradient[j]) / (2.0 * STEP);
            assert_abs_diff_eq!(here.hessian[i * point.len() + j], curvature, epsilon = 1e-8);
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
            hessian: vec![curvature],
        }
    }

    /// On √(1 + x²) a full step goes from x to −x³.
    #[test]
    fn converges_where_full_steps_diverge() {
        for start in [1.0, -1.5, 3.0, 1e3, 1e30] {
            let (point, loss) = minimize("test", vec![start], 0.0, |x| {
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
        match minimize("test", vec![0.0], f64::NEG_INFINITY, falling) {
            Err(Error::NotConverged { iterations, .. }) => assert_eq!(iterations, MAX_STEPS),
            other => panic!("{other:?}"),
        }
    }
}
