//! The second derivatives of a loss, and the Newton step that they give.

use crate::base::solve::{Cholesky, dot};

/// The fractions added to the diagonal, tried in turn, to fix the directions that the data leave
/// free.
const RIDGES: [f64; 4] = [1e-11, 1e-7, 1e-3, 1.0];
/// Keeps a step finite where the loss has no curvature.
const LEAST_CURVATURE: f64 = 1e-100;
/// A squared residual this small is the rounding error of the gradient.
const ROUNDING: f64 = 1e-26;

/// Multiplies a vector by a matrix.
pub(super) type Multiply = Box<dyn Fn(&[f64]) -> Vec<f64>>;

/// A symmetric, positive semi-definite matrix.
pub(super) enum Hessian {
    /// Row-major. Only the lower triangle is read.
    Dense(Vec<f64>),
    /// Never formed, which saves time quadratic in the parameters for each row.
    Implicit {
        diagonal: Vec<f64>,
        multiply: Multiply,
    },
}

impl Hessian {
    /// The matrix without its first row and column.
    pub(super) fn without_first(self) -> Self {
        match self {
            Self::Dense(matrix) => {
                let rows = matrix.chunks_exact(matrix.len().isqrt()).skip(1);
                Self::Dense(rows.flat_map(|row| &row[1..]).copied().collect())
            }
            Self::Implicit { diagonal, multiply } => Self::Implicit {
                diagonal: diagonal[1..].to_vec(),
                multiply: Box::new(move |vector| multiply(&[&[0.0], vector].concat()).split_off(1)),
            },
        }
    }

    /// The step to the minimum of the quadratic with this Hessian and `gradient`.
    pub(super) fn newton_step(&self, gradient: &[f64]) -> Option<Vec<f64>> {
        let size = gradient.len();
        let downhill: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
        RIDGES.into_iter().find_map(|ridge| {
            let raised = |curvature: f64| (curvature * (1.0 + ridge)).max(LEAST_CURVATURE);
            match self {
                Self::Dense(matrix) => {
                    let mut matrix = matrix.clone();
                    (matrix.iter_mut().step_by(size + 1)).for_each(|x| *x = raised(*x));
                    Some(Cholesky::new(matrix, size)?.solve(&downhill))
                }
                Self::Implicit { diagonal, multiply } => {
                    let with_ridge = |vector: &[f64]| {
                        let terms = multiply(vector)
                            .into_iter()
                            .zip(diagonal.iter().zip(vector));
                        terms
                            .map(|(sum, (&d, v))| sum + (raised(d) - d) * v)
                            .collect()
                    };
                    let diagonal: Vec<f64> = diagonal.iter().copied().map(raised).collect();
                    conjugate_gradients(&with_ridge, &diagonal, downhill.clone())
                }
            }
        })
    }
}

/// Solves a linear system whose right-hand side is `residual`, preconditioned by its `diagonal`.
///
/// The tolerance tightens as the right-hand side shrinks, which keeps Newton's fast convergence.
/// `None` if rounding makes the matrix look indefinite.
fn conjugate_gradients(
    multiply: &dyn Fn(&[f64]) -> Vec<f64>,
    diagonal: &[f64],
    mut residual: Vec<f64>,
) -> Option<Vec<f64>> {
    let precondition =
        |residual: &[f64]| Vec::from_iter(residual.iter().zip(diagonal).map(|(r, d)| r / d));
    let mut solution = vec![0.0; residual.len()];
    let mut direction = precondition(&residual);
    let mut norm = dot(&residual, &direction);
    let tolerance = (norm * norm.clamp(1e-8, 1e-3)).max(ROUNDING);
    // In exact arithmetic, half as many iterations solve any system.
    for _ in 0..2 * residual.len() {
        if norm <= tolerance {
            break;
        }
        let product = multiply(&direction);
        let length =
            Some(norm / dot(&direction, &product)).filter(|x| x.is_finite() && *x > 0.0)?;
        (solution.iter_mut().zip(&direction)).for_each(|(x, d)| *x += length * d);
        (residual.iter_mut().zip(product)).for_each(|(r, p)| *r -= length * p);
        let next = precondition(&residual);
        let last_norm = std::mem::replace(&mut norm, dot(&residual, &next));
        (direction.iter_mut().zip(next)).for_each(|(d, z)| *d = z + norm / last_norm * *d);
    }
    Some(solution)
}
