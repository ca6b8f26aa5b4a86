//! One run over checked rows: training a pipeline on some of them, and scoring others.

use std::ops::ControlFlow;

use ndarray::{ArrayView1, ArrayView2};

use super::model::Trained;
use super::pooled::{HeldOut, Pooled};
use super::splits::{Part, Splitter};
use super::steps::{Learnt, Rows, weighted};
use super::{Classifier, FitOptions, Pipeline, Training, Transform};
use crate::base::context::Context;
use crate::base::memory;
use crate::base::progress::Meter;
use crate::validation::{Split, absent_classes, check_training_part, in_input_rows};
use crate::{Error, Float, Label, Result};

/// The input of a fit or comparison, checked.
pub(super) struct Run<'r, F: Float, L: Label> {
    all: Training<'r, F, L>,
    splits: Option<&'r [Split]>,
}

impl<'r, F: Float, L: Label> Run<'r, F, L> {
    pub(super) fn new<'o: 'r>(
        x: ArrayView2<'r, F>,
        y: ArrayView1<'r, L>,
        options: FitOptions<'o>,
    ) -> Result<Self> {
        let all = Training::new(x, y)?.with_context(options.context);
        Ok(Self {
            all: weighted(all, options.weights.map(ArrayView1::reborrow))?,
            splits: options.splits,
        })
    }

    pub(super) fn classes(&self) -> &[L] {
        self.all.classes()
    }

    pub(super) fn is_weighted(&self) -> bool {
        self.all.weights().is_some()
    }

    /// The total weight of each class.
    pub(super) fn masses(&self) -> Vec<f64> {
        self.all.masses()
    }

    pub(super) fn splitter(&self) -> Result<Splitter<'_>> {
        let (codes, weights) = (self.all.class_indices(), self.all.weights.values());
        Splitter::new(self.splits, codes, weights, self.all.context().seed())
    }

    /// Checks the parts before anything is trained on them.
    pub(super) fn check(&self, parts: &[Part]) -> Result<()> {
        for part in parts {
            check_training_part(&part.train, &self.all.labels)?;
        }
        let (mut tested, classes) = (parts.iter().flat_map(|part| &part.test), self.classes());
        let untested = absent_classes(&mut tested, self.all.class_indices(), classes.len());
        if classes.len() - untested.len() >= 2 {
            return Ok(());
        }
        let remedy = "some of its rows must be held out, so it needs at least two";
        Err(Error::missing_class(
            "splits",
            &classes[untested[0]],
            remedy,
        ))
    }

    /// Reports the start of `fits` fits.
    pub(super) fn start(&self, fits: usize) -> Result<Meter<'_>> {
        Meter::start(self.all.context().callback(), fits)
    }

    /// Trains on `rows`. Fits with the same `number` get the same seeds.
    pub(super) fn train<M: Send, T: Transform<F>>(
        &self,
        pipeline: &Pipeline<'_, F, L, M, T>,
        (number, rows): (usize, &[usize]),
        meter: &Meter<'_>,
    ) -> Result<Learnt<Trained<M, T>>> {
        // The steps count in units of their own, so their reports serve only to cancel.
        let seed = self.all.context().stage(2 + number).seed();
        let context = Context::new(seed).on_progress(|_| match meter.advance(0) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        });
        let part = Rows::of(&self.all, rows)?;
        let trained = pipeline.train(part.training(&context)?);
        // A learner may wrap the error that told it to stop.
        meter.check()?;
        let trained = trained.map_err(|error| in_input_rows(error, part.x.view(), rows))?;
        meter.advance(1).map(|()| trained)
    }

    /// What a model says about `rows`.
    pub(super) fn score<M: Classifier<F>, T: Transform<F>>(
        &self,
        learnt: &Learnt<Trained<M, T>>,
        rows: &[usize],
    ) -> Result<HeldOut> {
        let x = memory::gather_features("the held-out rows", self.all.x(), rows)?;
        let scores = learnt.model.scores(x.view(), self.classes().len());
        Ok(HeldOut {
            scores: scores.map_err(|error| in_input_rows(error, x.view(), rows))?,
            rows: rows.to_vec(),
            learnt: learnt.masses.clone(),
        })
    }

    /// Scores the test rows of each part by a model trained on its training rows.
    pub(super) fn cross_fit<M: Classifier<F> + Send, T: Transform<F>>(
        &self,
        pipeline: &Pipeline<'_, F, L, M, T>,
        parts: &[Part],
        meter: &Meter<'_>,
    ) -> Result<Vec<HeldOut>> {
        let hold_out = |(at, part): (usize, &Part)| {
            self.score(
                &self.train(pipeline, (1 + at, &part.train), meter)?,
                &part.test,
            )
        };
        parts.iter().enumerate().map(hold_out).collect()
    }

    pub(super) fn pool(&self, parts: &[HeldOut]) -> Pooled {
        Pooled::new(parts, self.all.class_indices(), self.all.weights.values())
    }
}
