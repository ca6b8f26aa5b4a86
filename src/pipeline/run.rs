//! One run over checked rows: training a pipeline on some of them, and scoring others.

use std::ops::ControlFlow;

use super::batch::{self, TrainingBatch};
use super::model::Trained;
use super::notes::Notes;
use super::options::GroupsInTime;
use super::pooled::{HeldOut, Pooled};
use super::recipe::Settings;
use super::run_rows::{self, RunRows};
use super::steps::Learnt;
use super::{Classifier, FitOptions, Pipeline, Training, Transform};
use crate::base::context::Context;
use crate::base::memory;
use crate::base::progress::Meter;
use crate::data::{Features, Weighted};
use crate::learners::folds::{FoldRows, Part, Splitter};
use crate::learners::rows;
use crate::policy::GroupIds;
use crate::validation::{Split, Structure};
use crate::{Error, Float, Label, Result};

/// The input of a fit, a cross-validation or a comparison, checked.
pub(super) struct Run<'r, F: Float, L: Label> {
    pub(super) all: Training<'r, F, L>,
    pub(super) splits: Option<&'r [Split]>,
    pub(super) structure: Option<Structure>,
    groups_in_time: Option<GroupsInTime>,
    /// The rows whose weight is above 0.
    pub(super) rows: Vec<usize>,
    /// For each row, the first row that it is a duplicate of, or else itself.
    pub(super) originals: Vec<usize>,
}

impl<'r, F: Float, L: Label> Run<'r, F, L> {
    pub(super) fn new<'x: 'r, 'y: 'r, 'o: 'r>(
        x: Features<'x, F>,
        y: Weighted<'y, L>,
        options: FitOptions<'o>,
    ) -> Result<Self> {
        let all = Training::new(x, y)?.with_context(options.context.clone());
        let len = all.y().len();
        // Every fit copies the rows, and a broadcast view can be too large even to read through.
        memory::probe::<F>(
            "the rows",
            memory::area("the rows", len, all.features().width())?,
        )?;
        if let Some(splits) = options.splits {
            Split::check_all(splits, len)?;
        }
        let (structure, groups_in_time) = options.structure(len)?;
        let (rows, originals) = run_rows::rows_and_originals(
            &*rows::erased(all.features()),
            all.class_indices(),
            &all.weights,
        )?;
        Ok(Self {
            all,
            splits: options.splits,
            structure,
            groups_in_time,
            rows,
            originals,
        })
    }

    /// The run without its float and label types.
    pub(super) fn erased(&self) -> RunRows<'_> {
        RunRows {
            codes: self.all.class_indices(),
            classes: self.classes().len(),
            weights: &self.all.weights,
            splits: self.splits,
            structure: self.structure.as_ref(),
            groups_in_time: self.groups_in_time.as_ref(),
            rows: &self.rows,
            originals: &self.originals,
            seed: self.all.seed(),
        }
    }

    /// The weights, if they are counts.
    pub(super) fn counts(&self) -> Option<&[f64]> {
        run_rows::counts(&self.all.weights)
    }

    /// All the rows that take part.
    pub(super) fn whole(&self) -> FoldRows {
        self.erased().whole()
    }

    pub(super) fn classes(&self) -> &[L] {
        self.all.classes()
    }

    /// The total weight of each class.
    pub(super) fn masses(&self) -> Vec<f64> {
        self.all.masses()
    }

    pub(super) fn splitter(&self) -> Splitter<'_> {
        self.erased().splitter()
    }

    /// The groups or periods of these input `rows`, if the input has any.
    pub(super) fn units(&self, rows: &[usize]) -> Option<GroupIds> {
        self.structure
            .as_ref()
            .map(|structure| GroupIds::of(structure, rows))
    }

    /// Keeps the folds that have every class to train on, which an early period may not.
    pub(super) fn keep_trainable(&self, parts: &mut Vec<Part>) -> Result<Notes> {
        let missing =
            |class: usize, remedy| Error::missing_class("splits", &self.classes()[class], remedy);
        self.erased().keep_trainable(parts, &missing)
    }

    /// Reports the start of `steps` steps, such as fits.
    pub(super) fn start(&self, steps: usize) -> Result<Meter<'_>> {
        Meter::start(self.all.context().callback(), steps)
    }

    /// Trains on the rows of `side`. Fits with the same `number` get the same seeds.
    pub(super) fn train<M: Send, T: Transform<F>>(
        &self,
        pipeline: &Pipeline<'_, F, L, M, T>,
        side: (usize, &FoldRows),
        meter: &Meter<'_>,
    ) -> Result<Learnt<Trained<M, T>>> {
        let train = |batch, context: &Context<'_>| pipeline.train(batch, self.classes(), context);
        let trained = self.with_batch(&pipeline.settings, side, meter, train)?;
        meter.advance(1).map(|()| trained)
    }

    /// Runs `task` on a copy of the rows of `side`, in the context of the fit with this `number`.
    pub(super) fn with_batch<R>(
        &self,
        settings: &Settings<'_, F, L>,
        (number, side): (usize, &FoldRows),
        meter: &Meter<'_>,
        task: impl FnOnce(TrainingBatch<F, L>, &Context<'_>) -> Result<R>,
    ) -> Result<R> {
        let context = cancelling_context(self.all.context().stage(2 + number).seed(), meter);
        let result = task(self.batch(settings, side)?, &context);
        // A learner may wrap the error that told it to stop.
        meter.check()?;
        result.map_err(|error| self.erased().explain(error, side))
    }

    fn batch(&self, settings: &Settings<'_, F, L>, side: &FoldRows) -> Result<TrainingBatch<F, L>> {
        let (x, repeat) = (self.all.features(), settings.counts_rows());
        TrainingBatch::gather(
            x,
            self.all.y(),
            self.erased().provenance(side, repeat, x.width())?,
        )
    }

    /// A model's scores for these rows.
    pub(super) fn score<M: Classifier<F>, T: Transform<F>>(
        &self,
        learnt: &Learnt<Trained<M, T>>,
        FoldRows { rows, counts }: &FoldRows,
    ) -> Result<HeldOut> {
        let x = self.all.features().gather(rows)?;
        let scores = learnt.model.scores(&x.view(), self.classes().len());
        Ok(HeldOut {
            scores: scores.map_err(|error| batch::restate(error, rows))?,
            rows: rows.clone(),
            counts: counts.clone(),
            learnt: learnt.masses.clone(),
        })
    }

    pub(super) fn pool(&self, parts: &[HeldOut]) -> Pooled {
        let codes = self.all.class_indices();
        Pooled::new(parts, codes, &self.all.weights, &self.originals)
    }
}

/// The context of one fit. Its steps report progress in their own units, so their reports are only
/// used to cancel.
fn cancelling_context<'m>(seed: u64, meter: &'m Meter<'_>) -> Context<'m> {
    Context::new(seed).on_progress(|_| match meter.advance(0) {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    })
}
