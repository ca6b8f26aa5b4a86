//! Gaussian scores whose true probabilities are known, and what a calibration of them costs.

use ndarray::{Array1, Array2, Axis, stack};

use crate::common;

pub fn sigmoid(z: f64) -> f64 {
    1.0 / (1.0 + (-z).exp())
}

pub fn logit(p: f64) -> f64 {
    (p / (1.0 - p)).ln()
}

/// The probabilities of the negative and of the positive class.
pub fn columns(p: &Array1<f64>) -> Array2<f64> {
    stack![Axis(1), 1.0 - p, *p]
}

/// Labels, the positive ones first, and their true log odds. The classes lie `shift` standard
/// deviations apart.
pub fn draw(rows: usize, positives: usize, shift: f64, seed: u64) -> (Vec<bool>, Array1<f64>) {
    let y: Vec<bool> = (0..rows).map(|row| row < positives).collect();
    let (noise, prior) = (
        common::gaussian(rows, 1, seed),
        logit(positives as f64 / rows as f64),
    );
    let log_odds = Array1::from_shape_fn(rows, |row| {
        prior + shift * (noise[[row, 0]] + shift * (f64::from(y[row]) - 0.5))
    });
    (y, log_odds)
}

/// The mean cost of the cheapest decisions by `p`, where a false alarm costs 1 and a miss 19.
pub fn cost(y: &[bool], p: &Array1<f64>) -> f64 {
    let each = y.iter().zip(p).map(|(&y, &p)| match (y, p >= 0.05) {
        (true, false) => 19.0,
        (false, true) => 1.0,
        _ => 0.0,
    });
    each.sum::<f64>() / y.len() as f64
}

pub fn log_loss(y: &[bool], p: &Array1<f64>) -> f64 {
    let own = y.iter().zip(p).map(|(&y, &p)| if y { p } else { 1.0 - p });
    -own.map(f64::ln).sum::<f64>() / y.len() as f64
}

/// Log odds like those of [`draw`] on a grid, for means that have no sampling error.
pub struct Population {
    pub log_odds: Array1<f64>,
    /// The share of all rows at each point.
    shares: Array1<f64>,
}

impl Population {
    pub fn new(prevalence: f64, shift: f64) -> Self {
        let x = Array1::linspace(-5.0, 5.0 + shift, 500);
        let density = |x: f64| (-x * x / 2.0).exp();
        let mixed = x.mapv(|x| (1.0 - prevalence) * density(x) + prevalence * density(x - shift));
        Self {
            log_odds: logit(prevalence) + shift * (x - shift / 2.0),
            shares: &mixed / mixed.sum(),
        }
    }

    /// The mean [`cost`] and [`log_loss`] of giving each point these probabilities.
    pub fn losses(&self, p: &Array1<f64>) -> Array1<f64> {
        let mut losses = Array1::zeros(2);
        for ((&z, share), &p) in self.log_odds.iter().zip(&self.shares).zip(p) {
            let truth = sigmoid(z);
            losses[0] += share * if p >= 0.05 { 1.0 - truth } else { 19.0 * truth };
            losses[1] -= share * (truth * p.ln() + (1.0 - truth) * (-p).ln_1p());
        }
        losses
    }
}
