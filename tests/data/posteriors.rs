//! Gaussian classes whose posteriors are known.

use ndarray::{Array1, Array2};
use rand::RngExt;

use super::{gaussian, rng};

/// The separation at which any two classes have an AUC of 0.85.
pub const USUAL: f64 = 1.036;

/// The true posteriors at equal priors, when class k lies `separation` out along axis k.
pub fn posteriors(actual: &[usize], classes: usize, separation: f64, seed: u64) -> Array2<f64> {
    let mut p = gaussian(actual.len(), classes, seed);
    for (mut row, &class) in p.rows_mut().into_iter().zip(actual) {
        row[class] += separation;
        row.mapv_inplace(|x| (separation * x).exp());
        row /= row.sum();
    }
    p
}

/// Labels drawn independently with these shares.
pub fn draw(shares: &[f64], rows: usize, seed: u64) -> Vec<usize> {
    let mut rng = rng(!seed);
    let class = |_| {
        let mut left: f64 = rng.random();
        let reached = |share: &f64| {
            left -= share;
            left < 0.0
        };
        shares.iter().position(reached).unwrap()
    };
    (0..rows).map(class).collect()
}

/// The posteriors of rows drawn with these shares.
pub fn new_rows(shares: &[f64], rows: usize, separation: f64, seed: u64) -> Array2<f64> {
    posteriors(&draw(shares, rows, seed), shares.len(), separation, seed)
}

/// Balanced labels and their posteriors, independent of [`new_rows`] with the same seed.
pub fn validation(
    classes: usize,
    rows: usize,
    separation: f64,
    seed: u64,
) -> (Vec<usize>, Array2<f64>) {
    let actual: Vec<usize> = (0..rows).map(|row| row % classes).collect();
    let p = posteriors(&actual, classes, separation, seed + (1 << 32));
    (actual, p)
}

/// `share` for class 0, and the rest in equal parts.
pub fn one_rare(classes: usize, share: f64) -> Vec<f64> {
    let mut shares = vec![(1.0 - share) / (classes - 1) as f64; classes];
    shares[0] = share;
    shares
}

pub fn most_probable(p: &Array2<f64>) -> Array1<usize> {
    p.map_axis(ndarray::Axis(1), |row| {
        (1..row.len()).fold(0, |best, k| if row[k] > row[best] { k } else { best })
    })
}
