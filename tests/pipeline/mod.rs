//! Policies, pipelines and the built-in learners.

mod boosted;
mod categories;
mod choice;
mod compare;
mod copies;
mod counts;
mod cross_validate;
mod fit;
pub mod learners;
mod logistic;
mod policy;
mod sparse;
mod steps;

use counterweight::Result;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::pipeline::{Classifier, Learner, Training};
use counterweight::resampling::SparseRows;
use ndarray::{Array2, ArrayView2};
use rand::RngExt;

use crate::common;

pub fn costs() -> BinaryCosts {
    BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0)).unwrap()
}

/// The true probability of [`sample`]'s rare class, from the first column.
fn truth(first: f64) -> f64 {
    1.0 / (1.0 + (3.0 - 1.5 * first).exp())
}

/// About 9% are positive. The second column is noise, and the third the row's number.
fn sample(rows: usize, seed: u64) -> (Array2<f64>, Vec<bool>) {
    let (mut x, mut rng) = (common::gaussian(rows, 3, seed), common::rng(!seed));
    x.column_mut(2)
        .indexed_iter_mut()
        .for_each(|(row, cell)| *cell = row as f64);
    let y = x
        .column(0)
        .iter()
        .map(|&first| rng.random_bool(truth(first)))
        .collect();
    (x, y)
}

pub fn two_columns(p: impl Iterator<Item = f64>) -> Result<Array2<f64>> {
    Ok(p.map(|p| [1.0 - p, p]).collect::<Vec<_>>().into())
}

/// The cells of `x` that are not 0.
pub fn sparse_rows(x: &Array2<f64>) -> Result<SparseRows<'static, f64>> {
    let rows = x
        .rows()
        .into_iter()
        .map(|row| row.into_iter().copied().enumerate());
    SparseRows::from_rows(
        x.ncols(),
        rows.map(|pairs| pairs.filter(|pair| pair.1 != 0.0)),
    )
}

/// What [`Memoriser`] says about a row that it has not seen.
#[derive(Debug, Clone, Copy)]
enum Otherwise {
    Truth,
    Half,
    TrainingMix,
}

/// Repeats the label of any row that it was trained on.
#[derive(Debug, Clone, Copy)]
struct Memoriser(Otherwise);

struct Memory {
    /// Sorted by the first column.
    rows: Vec<(f64, bool)>,
    share: f64,
    otherwise: Otherwise,
}

impl Learner<f64, bool> for Memoriser {
    type Model = Memory;

    fn fit(&self, rows: &Training<'_, f64, bool>) -> Result<Memory> {
        let weights = rows
            .weights()
            .map_or(rows.y().map(|_| 1.0), |weights| weights.to_owned());
        let mut seen: Vec<_> = rows
            .x()
            .column(0)
            .into_iter()
            .zip(rows.y())
            .map(|(&x, &y)| (x, y))
            .collect();
        seen.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Memory {
            rows: seen,
            share: weights.dot(&rows.y().mapv(f64::from)) / weights.sum(),
            otherwise: self.0,
        })
    }

    fn supports_weights(&self) -> bool {
        true
    }
}

impl Classifier<f64> for Memory {
    fn probabilities(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        two_columns(x.column(0).iter().map(|&first| {
            match (
                self.rows.binary_search_by(|row| row.0.total_cmp(&first)),
                self.otherwise,
            ) {
                (Ok(at), _) => f64::from(self.rows[at].1),
                (_, Otherwise::Truth) => truth(first),
                (_, Otherwise::Half) => 0.5,
                (_, Otherwise::TrainingMix) => self.share,
            }
        }))
    }
}
