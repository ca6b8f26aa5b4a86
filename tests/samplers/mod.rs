//! One table of properties, run over every sampler.

mod determinism;
mod keyed;
mod mixed;
mod pinned;
mod progress;
mod promises;
mod raw_data;
mod real_data;
mod schema;
mod sparse;
pub mod table;
mod ties;
mod units;

use counterweight::resampling::{Origin, Resampled};
use counterweight::{Float, Label};
use ndarray::{Array2, ArrayView1};
use rand::RngExt;
use rand::seq::SliceRandom;

/// The column of [`data`] that holds category codes.
const CATEGORY: usize = 1;

/// Shuffled, overlapping classes, the same on every platform. Some values are −0.
fn data(sizes: &[usize], columns: usize, seed: u64) -> (Array2<f64>, Vec<u8>) {
    let mut rng = crate::common::rng(seed);
    let runs = (0..).zip(sizes).map(|(class, &size)| vec![class; size]);
    let mut y: Vec<u8> = runs.flatten().collect();
    y.shuffle(&mut rng);
    let x = Array2::from_shape_fn((y.len(), columns), |(row, column)| {
        let bell = (0..3).map(|_| rng.random_range(-999..1000)).sum::<i32>();
        let value = f64::from(bell) / 1000.0;
        match column {
            CATEGORY => value.round() + 3.0,
            _ if (row + column) % 61 == 0 => -0.0,
            _ if column == [0, 2, 3][usize::from(y[row])] => value + 1.5,
            _ => value,
        }
    });
    (x, y)
}

fn bits<F: Float>(row: ArrayView1<'_, F>) -> Vec<u64> {
    row.iter().map(|value| value.to_f64().to_bits()).collect()
}

/// All that a result says about its rows, but for their labels.
fn contents<F: Float, L: Label>(out: &Resampled<F, L>) -> Vec<(Vec<u64>, Origin)> {
    let x = out.x();
    x.rows().into_iter().map(bits).zip(out.origins()).collect()
}
