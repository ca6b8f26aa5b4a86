//! Seeded data and timing for the benchmarks.

use std::hint::black_box;
use std::time::Instant;

use ndarray::{Array1, Array2};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

use super::{gaussian, rng};

pub const K: usize = 5;
/// Two unit Gaussians this far apart have an AUC of 0.85.
const SEPARATION: f64 = 1.466;

/// The least time in seconds over 7 runs, or as many as start within 3 seconds, and the answer.
/// The variable `RUNS` sets another number.
pub fn time<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (first, mut least) = (Instant::now(), f64::INFINITY);
    let most = std::env::var("RUNS").map_or(7, |runs| runs.parse().expect("RUNS is a number"));
    let mut runs = 0;
    loop {
        let start = Instant::now();
        let answer = black_box(work());
        least = least.min(start.elapsed().as_secs_f64());
        runs += 1;
        if runs >= most || first.elapsed().as_secs() >= 3 {
            return (least, answer);
        }
    }
}

/// A time to three digits or so.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.2} ms", 1e3 * seconds),
        ..0.1 => format!("{:.1} ms", 1e3 * seconds),
        ..1.0 => format!("{:.0} ms", 1e3 * seconds),
        _ => format!("{seconds:.2} s"),
    }
}

/// A count with its thousands marked.
pub fn grouped(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

pub fn shape(rows: usize, columns: usize) -> String {
    format!("{} × {columns}", grouped(rows))
}

/// Prints the head of a Markdown table.
pub fn head(columns: &[&str]) {
    println!(
        "\n| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}

/// Gaussian rows, `rare` of them in class 1 and shifted in the first column.
pub fn imbalanced(rows: usize, columns: usize, rare: usize) -> (Array2<f64>, Array1<i64>) {
    let mut y: Vec<i64> = (0..rows).map(|row| i64::from(row < rare)).collect();
    y.shuffle(&mut rng(2));
    let mut x = gaussian(rows, columns, 1);
    for (value, &class) in x.column_mut(0).iter_mut().zip(&y) {
        *value += SEPARATION * class as f64;
    }
    (x, y.into())
}

/// Labels that are 1% positive, and their scores.
pub fn scored(rows: usize) -> (Array1<i64>, Array1<f64>) {
    let (x, y) = imbalanced(rows, 1, rows / 100);
    (y, x.into_flat())
}

/// Actual labels of 10 classes, and predictions of which about 70% are right.
pub fn predicted(rows: usize) -> (Array1<i64>, Array1<i64>) {
    let mut rng = rng(3);
    let actual = Array1::from_shape_simple_fn(rows, || rng.random_range(0..10));
    let guess = |class| {
        if rng.random_bool(2.0 / 3.0) {
            class
        } else {
            rng.random_range(0..10)
        }
    };
    let predicted = actual.mapv(guess);
    (actual, predicted)
}

/// True posteriors at a uniform prior, for rows of which 1% are in the last class and the rest
/// spread evenly. Any two classes are told apart with an AUC of 0.85.
pub fn posteriors(rows: usize, classes: usize) -> Array2<f64> {
    let mut rng = rng(4);
    let shift = SEPARATION / 2_f64.sqrt();
    let mut proba = Array2::zeros((rows, classes));
    for mut row in proba.rows_mut() {
        let last = classes - 1;
        let actual = if rng.random_bool(0.01) {
            last
        } else {
            rng.random_range(0..last)
        };
        for (class, cell) in row.iter_mut().enumerate() {
            let feature = rng.sample::<f64, _>(StandardNormal) + shift * f64::from(class == actual);
            *cell = (shift * feature).exp();
        }
        row /= row.sum();
    }
    proba
}
