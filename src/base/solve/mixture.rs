//! Least squares on the simplex.

use super::{Quadratic, dot, with_diagonal};

/// The shares whose mixture of the rows of `components` is nearest to `observed` by least squares.
///
/// With a `ridge` of 0 the result is `None` unless it is unique. A small one picks among equals.
pub(crate) fn nearest_mixture(
    components: &[f64],
    observed: &[f64],
    ridge: f64,
) -> Option<Vec<f64>> {
    let width = observed.len();
    let count = components.len() / width;
    let origin = vec![1.0 / count as f64; count];
    // What the components have in common would otherwise swamp their differences when squared.
    let center: Vec<f64> = (0..width)
        .map(|at| components[at..].iter().step_by(width).sum::<f64>() / count as f64)
        .collect();
    let centered =
        |row: &[f64]| -> Vec<f64> { row.iter().zip(&center).map(|(x, c)| x - c).collect() };
    let rows: Vec<Vec<f64>> = components.chunks_exact(width).map(centered).collect();
    let gram: Vec<f64> = rows
        .iter()
        .flat_map(|a| rows.iter().map(move |b| dot(a, b)))
        .collect();
    let largest = gram.iter().copied().fold(1e-100, f64::max);
    let hessian = with_diagonal(&gram, |_, x| x + ridge * largest);
    let residual = centered(observed);
    let pull: Vec<f64> = rows.iter().map(|row| dot(row, &residual)).collect();
    Quadratic {
        hessian: &hessian,
        pull: &pull,
        origin: &origin,
    }
    .minimize_on_simplex()
}
