//! Guarantees in service: groups, time, late labels, audits, and floors on several classes.

mod adaptive;
mod audit;
mod flights;
mod floors;
mod groups;
mod jobs;
mod monitor;

use counterweight::metrics::BinaryCounts;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

fn normal(rng: &mut impl Rng) -> f64 {
    rng.sample(StandardNormal)
}

fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// Labels at this prevalence, and scores whose logits are `lift` higher for the positives.
fn scored(
    rows: usize,
    (prevalence, lift): (f64, f64),
    rng: &mut impl Rng,
) -> (Vec<bool>, Vec<f64>) {
    let row = |_| {
        let label = rng.random_bool(prevalence);
        (label, sigmoid(normal(rng) + lift * f64::from(label) - 3.0))
    };
    (0..rows).map(row).unzip()
}

fn outcome(y: &[bool], scores: &[f64], threshold: f64) -> BinaryCounts {
    BinaryCounts::from_decisions(
        y,
        &Vec::from_iter(scores.iter().map(|&score| score >= threshold)),
        &true,
    )
    .unwrap()
}

fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row]).collect()
}
