//! Least squares on the simplex.

use super::{Quadratic, dot, with_diagonal};

/// The shares whose mixture of the rows of `components` is nearest to `observed` by least squares.
///
/// With a `ridge` of 0 the result is `None` unless it is unique. A small ridge picks, among equally
/// good results, the one nearest to the shares `origin`.
pub(crate) fn nearest_mixture(
    components: &[f64],
    observed: &[f64],
    origin: &[f64],
    ridge: f64,
) -> Option<Vec<f64>> {
    let components = || components.chunks_exact(observed.len());
    // What the components have in common would otherwise swamp their differences when squared.
    let mut center = vec![0.0; observed.len()];
    for (row, share) in components().zip(origin) {
        center
            .iter_mut()
            .zip(row)
            .for_each(|(c, x)| *c += share * x);
    }
    let centered =
        |row: &[f64]| -> Vec<f64> { row.iter().zip(&center).map(|(x, c)| x - c).collect() };
    let rows: Vec<Vec<f64>> = components().map(centered).collect();
    let gram: Vec<f64> = rows
        .iter()
        .flat_map(|a| rows.iter().map(move |b| dot(a, b)))
        .collect();
    let hessian = with_diagonal(&gram, |_, x| x + ridge * (1.0 + x));
    let residual = centered(observed);
    let pull: Vec<f64> = rows.iter().map(|row| dot(row, &residual)).collect();
    Quadratic {
        hessian: &hessian,
        pull: &pull,
        origin,
    }
    .minimize_on_simplex()
}
