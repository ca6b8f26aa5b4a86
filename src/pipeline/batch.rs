//! The pipeline's own copy of the rows that one fit trains on.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::{Training, Transform, model};
use crate::base::context::Context;
use crate::base::seed::Stream;
use crate::base::{memory, weights};
use crate::data::{Features, OwnedFeatures, Schema, Weighted};
use crate::{Error, Float, Label, Result};

/// Training rows that each step may change.
pub(super) struct Batch<F: Float, L> {
    pub(super) x: OwnedFeatures<F>,
    pub(super) y: Array1<L>,
    /// A learner sets their total against its penalty. So they have a mean of 1, unless they count.
    weights: Option<Vec<f64>>,
    /// Whether they are numbers of rows.
    weights_count: bool,
}

impl<F: Float, L: Label> Batch<F, L> {
    /// A copy of these `rows`, with one weight each if any.
    pub(super) fn gather(
        (x, y): (&Features<'_, F>, ArrayView1<'_, L>),
        rows: &[usize],
        weights: Option<Vec<f64>>,
        weights_count: bool,
    ) -> Result<Self> {
        let y = memory::gather("the training rows", y, rows.iter().copied())?;
        Ok(Self::new(x.gather(rows)?, y, weights, weights_count))
    }

    fn new(
        x: OwnedFeatures<F>,
        y: Array1<L>,
        mut weights: Option<Vec<f64>>,
        weights_count: bool,
    ) -> Self {
        if !weights_count {
            weights = weights.map(weights::with_mean_one);
        }
        Self {
            x,
            y,
            weights,
            weights_count,
        }
    }

    /// Other rows, with weights of the same kind.
    pub(super) fn replaced(
        &self,
        x: OwnedFeatures<F>,
        y: Array1<L>,
        weights: Option<Vec<f64>>,
    ) -> Self {
        Self::new(x, y, weights, self.weights_count)
    }

    pub(super) fn select(&self, rows: &[usize]) -> Result<Self> {
        let weights = self
            .weights()
            .map(|all| rows.iter().map(|&row| all[row]).collect());
        Self::gather(
            (&self.x.view(), self.y.view()),
            rows,
            weights,
            self.weights_count,
        )
    }

    pub(super) fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    pub(super) fn labels(&self) -> Weighted<'_, L> {
        match self.weights() {
            Some(weights) => Weighted::counts(&self.y, weights),
            None => (&self.y).into(),
        }
    }

    /// Replaces the weights, and keeps their total.
    pub(super) fn reweigh(&mut self, weights: Vec<f64>) {
        let mean = self
            .weights()
            .map_or(1.0, |old| old.iter().sum::<f64>() / old.len() as f64);
        let scaled = weights::with_mean_one(weights)
            .into_iter()
            .map(|weight| weight * mean);
        self.weights = Some(scaled.collect());
    }

    /// Applies a preparation. A category stays one wherever the step puts it unchanged.
    pub(super) fn prepare(&mut self, step: &impl Transform<F>) -> Result<()> {
        let before = self.x.view();
        let cells = model::to_prepare(&before)?;
        let prepared = model::prepare(step, cells)?;
        let categories = before.schema().categorical_columns();
        let kept = unchanged(cells, categories, &prepared);
        let schema = match prepared.ncols() == cells.ncols() && kept == categories {
            true => before.schema().clone(),
            false => Schema::unnamed(prepared.ncols()).with_categories(&kept)?,
        };
        self.x = OwnedFeatures::Dense(prepared, schema);
        Ok(())
    }

    /// Adds the categories that a step declares, so that every step knows them.
    pub(super) fn declare(&mut self, categories: &[usize]) -> Result<()> {
        match &mut self.x {
            OwnedFeatures::Dense(_, schema) => {
                *schema = schema.clone().with_categories(categories)?
            }
            OwnedFeatures::Sparse(_) if categories.is_empty() => {}
            OwnedFeatures::Sparse(_) => {
                let expected = "none for sparse rows, which give each level a column of its own";
                return Err(Error::parameter(
                    "categorical_columns",
                    categories,
                    expected,
                ));
            }
        }
        Ok(())
    }

    pub(super) fn shuffle(&mut self, seed: u64) -> Result<()> {
        let mut stream = Stream::new(seed, &[]);
        let OwnedFeatures::Dense(x, _) = &mut self.x else {
            let mut rows = Vec::from_iter(0..self.y.len());
            stream.shuffle(&mut rows);
            *self = self.select(&rows)?;
            return Ok(());
        };
        // In place, as dense rows may fill much of the memory. The swaps are those of `shuffle`.
        let (rows, columns) = x.dim();
        let cells = x.as_slice_mut().expect("the rows are row-major");
        for row in 0..rows {
            let other = row + stream.below(rows - row);
            if other > row {
                let (before, from_other) = cells.split_at_mut(other * columns);
                before[row * columns..][..columns].swap_with_slice(&mut from_other[..columns]);
                self.y.swap(row, other);
                (self.weights.iter_mut()).for_each(|weights| weights.swap(row, other));
            }
        }
        Ok(())
    }

    pub(super) fn training<'s>(&'s self, context: Context<'s>) -> Result<Training<'s, F, L>> {
        Ok(Training::new(self.x.view(), self.labels())?.with_context(context))
    }
}

/// The columns of `prepared` that equal one of these `columns` of `x`.
fn unchanged<F: Float>(
    x: ArrayView2<'_, F>,
    columns: &[usize],
    prepared: &Array2<F>,
) -> Vec<usize> {
    // Filling in a missing level leaves a category.
    let is_same = |(before, after): (&F, &F)| before == after || before.to_f64().is_nan();
    let is_kept = |&after: &usize| {
        let equals = |&before: &usize| {
            x.column(before)
                .iter()
                .zip(prepared.column(after))
                .all(is_same)
        };
        columns.iter().any(equals)
    };
    (0..prepared.ncols()).filter(is_kept).collect()
}
