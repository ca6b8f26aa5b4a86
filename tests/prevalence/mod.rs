//! Tests of `prevalence`.

mod adjusted;
mod counts;
mod coverage;
mod likelihood;
mod mixture;
mod monitor;
mod peers;
mod rare;
mod real_data;
mod sampling;
mod serving;
mod shift;
mod stored;

use crate::common::posteriors as gaussian;

/// Asserts that two lists of numbers differ by at most `tolerance` in every place.
#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(close),
        "{found:?} is not within {tolerance:e} of {expected:?}"
    );
}

/// Weights of 0 to 3 for `rows` rows, and the rows repeated that many times.
fn repeats(rows: usize) -> (Vec<f64>, Vec<usize>) {
    let times = |row: usize| (row + row / 7) % 4;
    let repeated = (0..rows).flat_map(|row| vec![row; times(row)]);
    let weights = (0..rows).map(|row| times(row) as f64);
    (weights.collect(), repeated.collect())
}

fn ends(interval: counterweight::Interval) -> [f64; 3] {
    [interval.lower(), interval.estimate(), interval.upper()]
}
