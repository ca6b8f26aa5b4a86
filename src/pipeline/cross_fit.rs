//! Trains a pipeline on folds, which also choose the number of trees for a learner that stops early.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::batch::{self, TrainingBatch};
use super::model::{self, Trained};
use super::pooled::{HeldOut, Pooled};
use super::recipe::Rebalancing;
use super::run::Run;
use super::steps::{LEARN, Learnt};
use super::{Boosted, BoostedModel, Classifier, Pipeline, Transform, alignment};
use crate::base::context::Context;
use crate::base::progress::Meter;
use crate::data::{OwnedFeatures, Schema};
use crate::learners::Fold;
use crate::learners::folds::{self, FoldRows, Part};
use crate::{Float, Label, Result};

/// The learner with its chosen number of trees, and each fold's model with that many.
type Chosen<M, T> = (Boosted, Vec<Learnt<Trained<M, T>>>);

/// The result of cross-fitting.
pub(super) struct CrossFitted<'p, F: Float, L: Label, M, T> {
    /// The held-out scores of each fold.
    pub(super) held_out: Vec<HeldOut>,
    /// The last fold's model.
    pub(super) last: Trained<M, T>,
    /// The pipeline to refit, with the number of trees that the folds chose.
    pub(super) tuned: Pipeline<'p, F, L, M, T>,
}

impl<F: Float, L: Label> Run<'_, F, L> {
    /// Scores the test rows of each part by a model trained on its training rows. The parts are
    /// numbered from `first`, for their seeds. There is at least one.
    pub(super) fn cross_fit<'p, M: Classifier<F> + Send, T: Transform<F>>(
        &self,
        pipeline: &'p Pipeline<'_, F, L, M, T>,
        (first, parts): (usize, &[Part]),
        meter: &Meter<'_>,
    ) -> Result<CrossFitted<'p, F, L, M, T>> {
        let mut tuned: Pipeline<'p, F, L, M, T> = pipeline.clone();
        let mut trained = Vec::new().into_iter();
        if pipeline.stopping.is_some() {
            let has_bags = matches!(pipeline.settings.rebalancing(), Some(Rebalancing::Bags(_)));
            let steps = if has_bags { 0 } else { parts.len() };
            let (chosen, models) = self.choose_trees(pipeline, (first, parts), (meter, steps))?;
            tuned = pipeline.with_trees(chosen);
            // With bags, only the first bag has been trained.
            if !has_bags {
                trained = models.into_iter();
            }
        }
        let (mut held_out, mut last) = (Vec::new(), None);
        for (part, number) in parts.iter().zip(1 + first..) {
            drop(last.take());
            let learnt = trained
                .next()
                .map_or_else(|| self.train(&tuned, (number, &part.train), meter), Ok)?;
            held_out.push(self.score(&learnt, &part.test)?);
            last = Some(learnt.model);
        }
        Ok(CrossFitted {
            held_out,
            last: last.expect("there is a part"),
            tuned,
        })
    }

    /// The [cross-fitted](Self::cross_fit) scores on one scale: ready to be calibrated, or else
    /// corrected.
    pub(super) fn out_of_fold<M: Classifier<F> + Send, T: Transform<F>>(
        &self,
        pipeline: &Pipeline<'_, F, L, M, T>,
        parts: (usize, &[Part]),
        meter: &Meter<'_>,
    ) -> Result<Pooled> {
        let held_out = self.cross_fit(pipeline, parts, meter)?.held_out;
        let learnt = alignment::mean_prior(&held_out);
        let mut held_out = alignment::to_prior(held_out, &learnt)?;
        if !pipeline.settings.calibrate {
            held_out = alignment::corrected(&held_out, &self.masses())?;
        }
        Ok(self.pool(&held_out))
    }

    /// Trains the model to serve on the rows of `side`. Any early stopping uses folds of those
    /// rows.
    pub(super) fn train_alone<M: Classifier<F> + Send, T: Transform<F>>(
        &self,
        pipeline: &Pipeline<'_, F, L, M, T>,
        side: &FoldRows,
        meter: &Meter<'_>,
    ) -> Result<Learnt<Trained<M, T>>> {
        let Some((boosted, _)) = &pipeline.stopping else {
            return self.train(pipeline, (0, side), meter);
        };
        let chosen = match self.erased().stopping_parts(side) {
            None => boosted.without_folds(),
            Some(parts) => self.choose_trees(pipeline, (0, &parts), (meter, 0))?.0,
        };
        self.train(&pipeline.with_trees(chosen), (0, side), meter)
    }

    /// Stops early on the folds' test rows, which no sampler sees. That takes `steps` of the meter.
    fn choose_trees<M: Send, T: Transform<F>>(
        &self,
        pipeline: &Pipeline<'_, F, L, M, T>,
        (first, parts): (usize, &[Part]),
        (meter, steps): (&Meter<'_>, usize),
    ) -> Result<Chosen<M, T>> {
        let (boosted, wrap) = pipeline.stopping.as_ref().expect("the learner stops early");
        let (mut folds, mut all) = (Vec::new(), Vec::new());
        for (part, number) in parts.iter().zip(1 + first..) {
            let start = |mut rows: TrainingBatch<F, L>, context: &Context<'_>| {
                let preparation = pipeline.fit_preparation(&mut rows, context)?;
                let rows = pipeline.rebalanced(rows, self.classes(), context)?;
                let training = rows.training(context.stage(LEARN))?;
                let masses = training.masses();
                let x = self.prepared(preparation.as_ref(), &part.test.rows)?;
                let (codes, weights) = self.erased().as_learnt(part, &masses);
                let fold = boosted.fold(&training, (&x.view(), &codes, weights))?;
                let members = Vec::new();
                let model = Trained {
                    preparation,
                    members,
                };
                Ok((fold, Learnt { model, masses }))
            };
            let (fold, learnt) =
                self.with_batch(&pipeline.settings, (number, &part.train), meter, start)?;
            folds.push(fold);
            all.push(learnt);
        }
        let rare = folds::rare_cases(parts, self.all.class_indices());
        let (chosen, models) = choose_metered(boosted, folds, rare, (meter, steps))?;
        let mut models = models.into_iter();
        for learnt in &mut all {
            learnt
                .model
                .members
                .push(wrap(models.next().expect("each fold has a model")));
        }
        Ok((chosen, all))
    }

    /// A copy of these input `rows`, after any preparation.
    fn prepared(
        &self,
        preparation: Option<&impl Transform<F>>,
        rows: &[usize],
    ) -> Result<OwnedFeatures<F>> {
        let x = self.all.features().gather(rows)?;
        let Some(step) = preparation else {
            return Ok(x);
        };
        let cells = model::prepare(step, model::to_prepare(&x.view())?);
        let cells = cells.map_err(|error| batch::restate(error, rows))?;
        let schema = Schema::unnamed(cells.ncols());
        Ok(OwnedFeatures::Dense(cells, schema))
    }
}

/// [`Boosted::choose`], with its progress reported as `steps` of the meter.
fn choose_metered(
    boosted: &Boosted,
    folds: Vec<Fold>,
    rare: f64,
    (meter, steps): (&Meter<'_>, usize),
) -> Result<(Boosted, Vec<BoostedModel>)> {
    let reported = AtomicUsize::new(0);
    let context = Context::new(0).on_progress(|progress| {
        let done = (progress.fraction() * steps as f64) as usize;
        match meter.advance(done.saturating_sub(reported.fetch_max(done, Ordering::Relaxed))) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    });
    boosted.choose(folds, rare, &context)
}
