//! Small dense solvers.

mod cholesky;
mod inverse;
mod mixture;
mod simplex;

pub(crate) use cholesky::Cholesky;
pub(crate) use inverse::inverse;
pub(crate) use mixture::nearest_mixture;
pub(crate) use simplex::{Face, Quadratic};

/// The dot product, in eight fixed lanes so that it vectorises to the same bits everywhere.
#[inline]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    debug_assert_eq!(a.len(), b.len());
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let mut sum = lanes.iter().sum();
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum += a * b;
    }
    sum
}

/// The last float from `low` up to `high`, both +0 or more, at which `holds` is still true.
///
/// It halves the range of bit patterns, so it ends within 64 steps at any magnitude.
pub(crate) fn bisect(low: f64, high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let (mut low, mut high) = (low.abs().to_bits(), high.abs().to_bits());
    while low + 1 < high {
        let middle = low.midpoint(high);
        if holds(f64::from_bits(middle)) {
            low = middle;
        } else {
            high = middle;
        }
    }
    f64::from_bits(low)
}

/// A square matrix with each diagonal entry replaced by `change` of its position and value.
pub(crate) fn with_diagonal(matrix: &[f64], change: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    let mut changed = matrix.to_vec();
    let diagonal = changed.iter_mut().step_by(matrix.len().isqrt() + 1);
    diagonal.enumerate().for_each(|(at, x)| *x = change(at, *x));
    changed
}
