//! The pipeline's own copy of the rows that one fit trains on.

use ndarray::{Array1, ArrayView1, Ix2};

use super::{Training, Transform, model};
use crate::base::context::Context;
use crate::base::float::FloatView;
use crate::base::memory;
use crate::base::seed::Stream;
use crate::base::weights::{self, WeightKind};
use crate::data::{Features, OwnedFeatures, Schema, Weighted};
use crate::{Error, Float, Label, Result};

/// Training rows that each step may change.
pub(super) struct TrainingBatch<F: Float, L> {
    pub(super) x: OwnedFeatures<F>,
    pub(super) y: Array1<L>,
    provenance: Provenance,
}

/// Where each row of a [`TrainingBatch`] comes from, and its weight. It is not generic, so it is compiled once.
pub(super) struct Provenance {
    /// For each row, the input row that it is or was made from.
    sources: Vec<usize>,
    /// An id that each row shares with its group or its duplicates, and with rows synthesised from
    /// them.
    units: Vec<usize>,
    /// A learner balances the total weight against its penalty, so weights have a mean of 1 unless
    /// they are counts.
    weights: Option<Vec<f64>>,
    /// Whether the weights are counts.
    weights_count: bool,
}

impl Provenance {
    pub(super) fn new(
        sources: Vec<usize>,
        units: Vec<usize>,
        weights: Option<Vec<f64>>,
        weights_count: bool,
    ) -> Self {
        let weights = match weights_count {
            true => weights,
            false => weights.map(weights::with_mean_one),
        };
        Self {
            sources,
            units,
            weights,
            weights_count,
        }
    }

    fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| all[row]).collect()
        }
        let weights = self.weights.as_ref().map(|all| pick(all, rows));
        Self::new(
            pick(&self.sources, rows),
            pick(&self.units, rows),
            weights,
            self.weights_count,
        )
    }

    fn reweigh(&mut self, weights: ArrayView1<'_, f64>) {
        let mean =
            (self.weights.as_ref()).map_or(1.0, |old| old.iter().sum::<f64>() / old.len() as f64);
        let mut weights = weights::with_mean_one(weights.to_vec());
        weights.iter_mut().for_each(|weight| *weight *= mean);
        self.weights = Some(weights);
    }

    /// Shuffles in place, and calls `swap` with each pair of rows exchanged, the lower first. The
    /// result is that of [`Stream::shuffle`].
    fn shuffle(&mut self, seed: u64, swap: &mut dyn FnMut(usize, usize)) {
        let (mut stream, rows) = (Stream::new(seed, &[]), self.sources.len());
        for row in 0..rows {
            let other = row + stream.below(rows - row);
            if other > row {
                swap(row, other);
                self.sources.swap(row, other);
                self.units.swap(row, other);
                (self.weights.iter_mut()).for_each(|weights| weights.swap(row, other));
            }
        }
    }
}

impl<F: Float, L: Label> TrainingBatch<F, L> {
    /// A copy of the input rows that `provenance` names.
    pub(super) fn gather(
        x: &Features<'_, F>,
        y: ArrayView1<'_, L>,
        provenance: Provenance,
    ) -> Result<Self> {
        Ok(Self {
            x: x.gather(&provenance.sources)?,
            y: gather_labels(y, &provenance.sources)?,
            provenance,
        })
    }

    /// A batch of the new rows `x` and `y`. For each, `rows` has the row of this batch that it was
    /// made from.
    pub(super) fn replaced(&self, x: OwnedFeatures<F>, y: Array1<L>, rows: &[usize]) -> Self {
        let provenance = self.provenance.select(rows);
        Self { x, y, provenance }
    }

    pub(super) fn select(&self, rows: &[usize]) -> Result<Self> {
        let y = gather_labels(self.y.view(), rows)?;
        Ok(self.replaced(self.x.view().gather(rows)?, y, rows))
    }

    /// The result of a step on these rows, with any error naming the input's row.
    pub(super) fn in_input_terms<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| restate(error, &self.provenance.sources))
    }

    pub(super) fn labels(&self) -> Weighted<'_, L> {
        match &self.provenance.weights {
            Some(weights) => Weighted::counts(&self.y, weights),
            None => (&self.y).into(),
        }
    }

    /// Replaces the weights, and keeps their total.
    pub(super) fn reweigh(&mut self, weights: ArrayView1<'_, f64>) {
        self.provenance.reweigh(weights);
    }

    /// Applies a preparation. A categorical column stays categorical if the step copies it
    /// unchanged.
    pub(super) fn prepare(&mut self, step: &impl Transform<F>) -> Result<()> {
        let before = self.x.view();
        let cells = model::to_prepare(&before)?;
        let prepared = self.in_input_terms(model::prepare(step, cells))?;
        let schema = before.schema();
        let schema = schema.derived(&repeated_columns(
            F::erase(cells),
            schema,
            F::erase(prepared.view()),
        ))?;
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
        let OwnedFeatures::Dense(x, _) = &mut self.x else {
            *self = self.select(&random_order(self.y.len(), seed))?;
            return Ok(());
        };
        // In place, as dense rows may fill much of the memory.
        let columns = x.ncols();
        let cells = x.as_slice_mut().expect("the rows are row-major");
        let y = &mut self.y;
        self.provenance.shuffle(seed, &mut |row, other| {
            let (before, from_other) = cells.split_at_mut(other * columns);
            before[row * columns..][..columns].swap_with_slice(&mut from_other[..columns]);
            y.swap(row, other);
        });
        Ok(())
    }

    pub(super) fn training<'s>(&'s self, context: Context<'s>) -> Result<Training<'s, F, L>> {
        let mut training = Training::new(self.x.view(), self.labels())?.with_context(context);
        if !self.provenance.weights_count && self.provenance.weights.is_some() {
            training.weights = training.weights.of_kind(WeightKind::Sampled);
        }
        training.units = Some(&self.provenance.units);
        Ok(training)
    }
}

fn gather_labels<L: Label>(y: ArrayView1<'_, L>, rows: &[usize]) -> Result<Array1<L>> {
    const WHAT: &str = "the training rows";
    let mut labels = memory::with_capacity(WHAT, rows.len())?;
    memory::extend_cloned(WHAT, &mut labels, rows.iter().map(|&row| &y[row]))?;
    Ok(labels.into())
}

fn random_order(len: usize, seed: u64) -> Vec<usize> {
    let mut rows = Vec::from_iter(0..len);
    Stream::new(seed, &[]).shuffle(&mut rows);
    rows
}

/// Rewrites an error about a copy of these input `rows`, so that it names the input row.
pub(super) fn restate(error: Error, rows: &[usize]) -> Error {
    error.with_rows(&|row| rows.get(row).copied())
}

/// For each column of `prepared`, the category or integer column of `x` that it repeats, if any.
/// Missing values may have been filled in.
fn repeated_columns(
    x: FloatView<'_, Ix2>,
    schema: &Schema,
    prepared: FloatView<'_, Ix2>,
) -> Vec<Option<usize>> {
    let columns = &[schema.categorical_columns(), &schema.integer_columns()].concat();
    let repeats = |after: usize, before: usize| {
        let is_category = schema.categorical_columns().contains(&before);
        let pairs = || (0..x.shape()[0]).map(|row| (x.get(row, before), prepared.get(row, after)));
        let is_kept = |(before, after): (f64, f64)| match before.is_nan() {
            true => is_category || after.is_nan() || after.fract() == 0.0,
            false => before == after,
        };
        // A column with no values would otherwise match any.
        pairs().all(is_kept)
            && (!pairs().all(|pair| pair.0.is_nan()) || pairs().all(|pair| pair.1.is_nan()))
    };
    let source = |after: usize| {
        let in_place = columns.iter().filter(|&&before| before == after);
        in_place
            .chain(columns)
            .copied()
            .find(|&before| repeats(after, before))
    };
    (0..prepared.shape()[1]).map(source).collect()
}
