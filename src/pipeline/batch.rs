//! The pipeline's own copy of the rows that one fit trains on.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::{Training, Transform, model};
use crate::base::context::Context;
use crate::base::memory;
use crate::base::seed::Stream;
use crate::base::weights::{self, WeightKind};
use crate::data::{Features, OwnedFeatures, Schema, Weighted};
use crate::{Error, Float, Label, Result};

/// Training rows that each step may change.
pub(super) struct Batch<F: Float, L> {
    pub(super) x: OwnedFeatures<F>,
    pub(super) y: Array1<L>,
    /// The input row that each one is, or was made from.
    sources: Vec<usize>,
    /// A number that each shares with its group or its copies, and with the rows that are made from them.
    pub(super) units: Vec<usize>,
    /// A learner sets their total against its penalty. So they have a mean of 1, unless they count.
    weights: Option<Vec<f64>>,
    /// Whether they are numbers of rows.
    weights_count: bool,
}

impl<F: Float, L: Label> Batch<F, L> {
    /// A copy of these input `rows`, with one weight each if any.
    pub(super) fn gather(
        (x, y): (&Features<'_, F>, ArrayView1<'_, L>),
        rows: &[usize],
        weights: Option<Vec<f64>>,
        weights_count: bool,
    ) -> Result<Self> {
        let batch = Self {
            x: x.gather(rows)?,
            y: memory::gather("the training rows", y, rows.iter().copied())?,
            sources: rows.to_vec(),
            units: (0..rows.len()).collect(),
            weights,
            weights_count,
        };
        Ok(batch.rescaled())
    }

    fn rescaled(mut self) -> Self {
        if !self.weights_count {
            self.weights = self.weights.map(weights::with_mean_one);
        }
        self
    }

    /// Other rows, each made from the one of these that `rows` names.
    pub(super) fn replaced(&self, x: OwnedFeatures<F>, y: Array1<L>, rows: &[usize]) -> Self {
        let batch = Self {
            x,
            y,
            sources: rows.iter().map(|&row| self.sources[row]).collect(),
            units: rows.iter().map(|&row| self.units[row]).collect(),
            weights: (self.weights()).map(|all| rows.iter().map(|&row| all[row]).collect()),
            weights_count: self.weights_count,
        };
        batch.rescaled()
    }

    pub(super) fn select(&self, rows: &[usize]) -> Result<Self> {
        let y = memory::gather("the training rows", self.y.view(), rows.iter().copied())?;
        Ok(self.replaced(self.x.view().gather(rows)?, y, rows))
    }

    /// The result of a step on these rows, with any error naming the input's row.
    pub(super) fn in_input_terms<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| restate(error, &self.sources))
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
        let prepared = self.in_input_terms(model::prepare(step, cells))?;
        let schema = before.schema();
        let schema = schema.derived(&repeated_columns(cells, schema, &prepared))?;
        self.x = OwnedFeatures::Dense(prepared, schema);
        Ok(())
    }

    /// Adds the categories that a step declares, so that every step knows them.
    pub(super) fn declare(&mut self, categories: &[usize]) -> Result<()> {
        self.x.view().check_categories(categories)?;
        if let OwnedFeatures::Dense(_, schema) = &mut self.x {
            *schema = schema.clone().with_categories(categories)?;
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
                self.sources.swap(row, other);
                self.units.swap(row, other);
                (self.weights.iter_mut()).for_each(|weights| weights.swap(row, other));
            }
        }
        Ok(())
    }

    pub(super) fn training<'s>(&'s self, context: Context<'s>) -> Result<Training<'s, F, L>> {
        let mut training = Training::new(self.x.view(), self.labels())?.with_context(context);
        if !self.weights_count && self.weights.is_some() {
            training.weights = training.weights.of_kind(WeightKind::Sampled);
        }
        let mut firsts = vec![usize::MAX; self.units.iter().max().map_or(0, |unit| unit + 1)];
        let first = |(row, &unit): (usize, &usize)| {
            firsts[unit] = firsts[unit].min(row);
            firsts[unit]
        };
        training.units = Some(self.units.iter().enumerate().map(first).collect());
        Ok(training)
    }
}

/// Restates an error about a copy of these input `rows`.
pub(super) fn restate(mut error: Error, rows: &[usize]) -> Error {
    let restate = |row: &mut usize| *row = rows.get(*row).copied().unwrap_or(*row);
    match &mut error {
        Error::InvalidValue {
            argument: "x", row, ..
        } => restate(row),
        Error::DistanceOutOfRange { row, other } => {
            restate(row);
            restate(other);
        }
        _ => {}
    }
    error
}

/// For each column of `prepared`, the category or integer column of `x` that it repeats, if any.
/// Missing values may have been filled in.
fn repeated_columns<F: Float>(
    x: ArrayView2<'_, F>,
    schema: &Schema,
    prepared: &Array2<F>,
) -> Vec<Option<usize>> {
    let columns = &[schema.categorical_columns(), &schema.integer_columns()].concat();
    let is_missing = |cell: &F| cell.to_f64().is_nan();
    let repeats = |after: usize, before: usize| {
        let is_category = schema.categorical_columns().contains(&before);
        let (before, after) = (x.column(before), prepared.column(after));
        let is_kept = |(before, after): (&F, &F)| match is_missing(before) {
            true => is_category || is_missing(after) || after.to_f64().fract() == 0.0,
            false => before == after,
        };
        // A column with no values would otherwise match any.
        before.iter().zip(after).all(is_kept)
            && (!before.iter().all(is_missing) || after.iter().all(is_missing))
    };
    let source = |after: usize| {
        let in_place = columns.iter().filter(|&&before| before == after);
        in_place
            .chain(columns)
            .copied()
            .find(|&before| repeats(after, before))
    };
    (0..prepared.ncols()).map(source).collect()
}
