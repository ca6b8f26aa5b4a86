//! Undersampling, cleaning, clustering and the index samplers, against independent truth.

mod cases;
mod clustering;
mod definitions;
mod indices;
mod naive;
mod peer;

use counterweight::resampling::{Origin, Resample, Resampler};
use counterweight::{Label, Result};
use ndarray::{Array2, Axis};

const SEED: u64 = 7;

/// The input rows that a sampler keeps.
fn kept<L: Label>(sampler: impl Resampler<f64, L>, x: &Array2<f64>, y: &[L]) -> Result<Vec<usize>> {
    let out = sampler.resample(x, y, SEED)?;
    assert!(out.origins().all(|origin| matches!(origin, Origin::Row(_))));
    Ok(out.origins().map(|origin| origin.source()).collect())
}

fn column(values: &[f64]) -> Array2<f64> {
    ndarray::aview1(values).insert_axis(Axis(1)).to_owned()
}

/// Labels in runs of these sizes.
fn runs(sizes: &[usize]) -> Vec<usize> {
    let run = |(class, &size)| std::iter::repeat_n(class, size);
    sizes.iter().enumerate().flat_map(run).collect()
}
