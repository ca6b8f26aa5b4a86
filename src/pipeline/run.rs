//! One run over checked rows: training a pipeline on some of them, and scoring others.

use std::ops::ControlFlow;

use ndarray::{ArrayView1, ArrayView2};

use super::batch::Batch;
use super::model::Trained;
use super::notes::Notes;
use super::pooled::{HeldOut, Pooled};
use super::splits::{Part, Splitter};
use super::steps::Learnt;
use super::{Classifier, FitOptions, Pipeline, Training, Transform, copies};
use crate::base::context::Context;
use crate::base::memory;
use crate::base::progress::Meter;
use crate::validation::{Split, absent_classes, in_input_rows};
use crate::{Error, Float, Label, Result};

/// The input of a fit or comparison, checked.
pub(super) struct Run<'r, F: Float, L: Label> {
    all: Training<'r, F, L>,
    splits: Option<&'r [Split]>,
    /// The rows that take part: not those of weight 0.
    pub(super) rows: Vec<usize>,
    /// For each row, the first row that it is a copy of, or else itself.
    originals: Vec<usize>,
}

impl<'r, F: Float, L: Label> Run<'r, F, L> {
    pub(super) fn new<'o: 'r>(
        x: ArrayView2<'r, F>,
        y: ArrayView1<'r, L>,
        options: FitOptions<'o>,
    ) -> Result<Self> {
        let all = Training::new(x, y)?
            .with_context(options.context)
            .with_any_weights(options.weights.map(ArrayView1::reborrow))?;
        if let Some(splits) = options.splits {
            Split::check_all(splits, y.len())?;
        }
        let rows: Vec<usize> = (0..y.len())
            .filter(|&row| all.weights.get(row) > 0.0)
            .collect();
        Ok(Self {
            originals: copies::originals(&F::erase(x), all.class_indices(), &rows),
            splits: options.splits,
            all,
            rows,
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

    /// How many of `rows` have the class with this code.
    pub(super) fn count(&self, rows: &[usize], class: usize) -> f64 {
        let codes = self.all.class_indices();
        rows.iter()
            .filter(|&&row| codes[row] as usize == class)
            .count() as f64
    }

    pub(super) fn splitter(&self) -> Splitter<'_> {
        let (codes, seed) = (self.all.class_indices(), self.all.context().seed());
        Splitter::new(self.splits, codes, &self.originals, self.rows.clone(), seed)
    }

    /// Keeps the parts that have every class to train on, as an early period may not.
    pub(super) fn keep_trainable(&self, parts: &mut Vec<Part>) -> Result<Notes> {
        if parts.iter().all(|part| part.test.is_empty()) {
            let found = format_args!("a list with no rows to test on");
            let expected = "test rows that have weight and are no copies of training rows (and, to \
                            compare for a guarantee, a split before the last)";
            return Err(Error::parameter("splits", found, expected));
        }
        let (codes, classes) = (self.all.class_indices(), self.classes());
        let untrained = |part: &Part| absent_classes(&mut part.train.iter(), codes, classes.len());
        let (splits, absent_from_last) = (parts.len(), untrained(&parts[parts.len() - 1]));
        parts.retain(|part| untrained(part).is_empty());
        if parts.is_empty() {
            let remedy = "the last split's training rows lack it, and no split in use has every \
                          class to train on";
            let class = &classes[absent_from_last[0]];
            return Err(Error::missing_class("splits", class, remedy));
        }
        let mut tested = parts.iter().flat_map(|part| &part.test);
        let untested = absent_classes(&mut tested, codes, classes.len());
        if classes.len() - untested.len() < 2 {
            let remedy = "some of its rows must be held out, so it needs at least two that differ";
            let class = &classes[untested[0]];
            return Err(Error::missing_class("splits", class, remedy));
        }
        let is_copy = |&(row, &original): &(usize, &usize)| row != original;
        Ok(Notes {
            copies: self.originals.iter().enumerate().filter(is_copy).count(),
            splits,
            skipped_splits: splits - parts.len(),
        })
    }

    /// Reports the start of `steps` steps, such as fits.
    pub(super) fn start(&self, steps: usize) -> Result<Meter<'_>> {
        Meter::start(self.all.context().callback(), steps)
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
        let batch = Batch::gather(self.all.x(), self.all.y(), self.all.weights(), rows)?;
        let trained = pipeline.train(batch, self.classes(), &context);
        // A learner may wrap the error that told it to stop.
        meter.check()?;
        let trained = trained.map_err(|error| self.explain(error, rows))?;
        meter.advance(1).map(|()| trained)
    }

    /// Restates an error about these `rows` for a caller who knows only the whole input.
    fn explain(&self, mut error: Error, rows: &[usize]) -> Error {
        let is_part = rows.len() < self.rows.len();
        match &mut error {
            Error::ClassTooSmall { remedy, .. } if is_part => {
                *remedy = "that counts one training fold, without the rows held out from it, so \
                           lower that option or label more rows";
            }
            Error::UnreachableTarget { remedy, .. } if is_part => {
                *remedy = "that counts one training fold, without the rows held out from it, so \
                           give a target that the sampler can reach from there, such as a ratio";
            }
            _ => {}
        }
        match memory::gather_features("the rows", self.all.x(), rows) {
            Ok(part) => in_input_rows(error, part.view(), rows),
            Err(_) => error,
        }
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
        let codes = self.all.class_indices();
        Pooled::new(parts, codes, &self.all.weights, &self.originals)
    }
}
