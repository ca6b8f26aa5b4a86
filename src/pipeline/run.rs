//! One run over checked rows: training a pipeline on some of them, and scoring others.

use std::ops::{ControlFlow, Range};

use super::batch::{self, Batch};
use super::model::Trained;
use super::notes::Notes;
use super::pooled::{HeldOut, Pooled};
use super::recipe::Settings;
use super::steps::Learnt;
use super::{Classifier, FitOptions, Pipeline, Training, Transform};
use crate::base::context::Context;
use crate::base::progress::Meter;
use crate::base::weights::WeightKind;
use crate::base::{input, memory};
use crate::data::{Features, Weighted};
use crate::learners::folds::{self, MOST_CASES, Part, Side, Splitter};
use crate::learners::rows;
use crate::policy::Units;
use crate::validation::{Split, Structure};
use crate::{Error, Float, Label, Result};

/// The input of a fit, a cross-validation or a comparison, checked.
pub(super) struct Run<'r, F: Float, L: Label> {
    pub(super) all: Training<'r, F, L>,
    pub(super) splits: Option<&'r [Split]>,
    pub(super) structure: Option<Structure>,
    /// The rows that take part: not those of weight 0.
    pub(super) rows: Vec<usize>,
    /// For each row, the first row that it is a copy of, or else itself.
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
        let mut run = Self {
            rows: (0..len).filter(|&row| all.weights.get(row) > 0.0).collect(),
            originals: (0..len).collect(),
            splits: options.splits,
            structure: options.structure(len)?,
            all,
        };
        match run.counts() {
            // Counts say themselves that equal rows are separate cases.
            Some(counts) => {
                let expected = "a whole number of rows (other weights are `Weighted::sampled`)";
                input::check_each("weights", counts, None, expected, |count: f64| {
                    count.fract() == 0.0
                })?;
                let total = run.all.weights.total(len);
                if total > MOST_CASES {
                    let found = format_args!("counts of {total:e} rows");
                    let expected = "at most 1e15 (other weights are `Weighted::sampled`)";
                    return Err(Error::parameter("weights", found, expected));
                }
            }
            None => {
                run.originals = folds::originals(
                    rows::erased(run.all.features()),
                    run.all.class_indices(),
                    &run.rows,
                )
            }
        }
        Ok(run)
    }

    /// The weights, if they are counts.
    pub(super) fn counts(&self) -> Option<&[f64]> {
        let weights = &self.all.weights;
        weights
            .values()
            .filter(|_| weights.kind() == WeightKind::Counts)
    }

    /// All the rows that take part.
    pub(super) fn whole(&self) -> Side {
        Side::whole(self.rows.clone(), self.counts())
    }

    pub(super) fn classes(&self) -> &[L] {
        self.all.classes()
    }

    /// The total weight of each class.
    pub(super) fn masses(&self) -> Vec<f64> {
        self.all.masses()
    }

    pub(super) fn splitter(&self) -> Splitter<'_> {
        let (codes, seed) = (self.all.class_indices(), self.all.context().seed());
        let cases = (self.rows.clone(), self.counts().map(<[f64]>::to_vec));
        Splitter::new(
            (self.splits, self.structure.as_ref()),
            codes,
            &self.originals,
            cases,
            seed,
        )
    }

    /// The groups or periods of these input `rows`, if the input has any.
    pub(super) fn units(&self, rows: &[usize]) -> Option<Units> {
        self.structure
            .as_ref()
            .map(|structure| Units::of(structure, rows))
    }

    /// The positions of the parts of each repeat. One ends where a row would be tested again.
    pub(super) fn repeats(&self, parts: &[Part]) -> Vec<Range<usize>> {
        let (mut starts, mut last_tested) = (vec![0], vec![None; self.originals.len()]);
        for (at, part) in parts.iter().enumerate().filter(|_| self.splits.is_some()) {
            if (part.test.rows.iter()).any(|&row| last_tested[row] >= starts.last().copied()) {
                starts.push(at);
            }
            (part.test.rows.iter()).for_each(|&row| last_tested[row] = Some(at));
        }
        starts.push(parts.len());
        starts.windows(2).map(|ends| ends[0]..ends[1]).collect()
    }

    /// Keeps the parts that have every class to train on, as an early period may not.
    pub(super) fn keep_trainable(&self, parts: &mut Vec<Part>) -> Result<Notes> {
        if parts.iter().all(|part| part.test.rows.is_empty()) {
            let found = format_args!("a list with no rows to test on");
            let expected = "test rows that have weight and are no copies of training rows (and, to \
                            compare for a guarantee, a split before the last)";
            return Err(Error::parameter("splits", found, expected));
        }
        let (codes, classes) = (self.all.class_indices(), self.classes());
        let untrained =
            |part: &Part| absent_classes(&mut part.train.rows.iter(), codes, classes.len());
        let (splits, absent_from_last) = (parts.len(), untrained(&parts[parts.len() - 1]));
        parts.retain(|part| untrained(part).is_empty());
        if parts.is_empty() {
            let remedy = "the last split's training rows lack it, and no split in use has every \
                          class to train on";
            let class = &classes[absent_from_last[0]];
            return Err(Error::missing_class("splits", class, remedy));
        }
        let mut tested = parts.iter().flat_map(|part| &part.test.rows);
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
            backtest: Vec::new(),
        })
    }

    /// Reports the start of `steps` steps, such as fits.
    pub(super) fn start(&self, steps: usize) -> Result<Meter<'_>> {
        Meter::start(self.all.context().callback(), steps)
    }

    /// Trains on one side of a split. Fits with the same `number` get the same seeds.
    pub(super) fn train<M: Send, T: Transform<F>>(
        &self,
        pipeline: &Pipeline<'_, F, L, M, T>,
        side: (usize, &Side),
        meter: &Meter<'_>,
    ) -> Result<Learnt<Trained<M, T>>> {
        let train = |batch, context: &Context<'_>| pipeline.train(batch, self.classes(), context);
        let trained = self.with_batch(&pipeline.settings, side, meter, train)?;
        meter.advance(1).map(|()| trained)
    }

    /// Runs `task` on a copy of one side's rows, in the context of the fit with this `number`.
    pub(super) fn with_batch<R>(
        &self,
        settings: &Settings<'_, F, L>,
        (number, side): (usize, &Side),
        meter: &Meter<'_>,
        task: impl FnOnce(Batch<F, L>, &Context<'_>) -> Result<R>,
    ) -> Result<R> {
        // The steps count in units of their own, so their reports serve only to cancel.
        let seed = self.all.context().stage(2 + number).seed();
        let context = Context::new(seed).on_progress(|_| match meter.advance(0) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        });
        let result = task(self.batch(settings, side)?, &context);
        // A learner may wrap the error that told it to stop.
        meter.check()?;
        result.map_err(|error| self.explain(error, side))
    }

    fn batch(&self, settings: &Settings<'_, F, L>, side: &Side) -> Result<Batch<F, L>> {
        let is_repeated = side.counts.is_some() && settings.counts_rows();
        let repeated = is_repeated.then(|| side.repeated(self.all.features().width()));
        let repeated = repeated.transpose()?;
        let Side { rows, counts } = repeated.as_ref().unwrap_or(side);
        let sampled = || {
            self.all
                .weights()
                .filter(|_| !is_repeated)
                .map(|all| rows.iter().map(|&row| all[row]).collect())
        };
        let (all, weights) = (
            (self.all.features(), self.all.y()),
            counts.clone().or_else(sampled),
        );
        let mut batch = Batch::gather(all, rows, weights, counts.is_some())?;
        if let Some(Structure::Groups(groups)) = &self.structure {
            batch.units = rows.iter().map(|&row| groups[row] as usize).collect();
        } else if !is_repeated {
            batch.units = rows.iter().map(|&row| self.originals[row]).collect();
        }
        Ok(batch)
    }

    /// Restates an error about one side for a caller who knows only the whole input.
    fn explain(&self, mut error: Error, side: &Side) -> Error {
        let is_part = *side != self.whole();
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
        error
    }

    /// What a model says about one side of a split.
    pub(super) fn score<M: Classifier<F>, T: Transform<F>>(
        &self,
        learnt: &Learnt<Trained<M, T>>,
        Side { rows, counts }: &Side,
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

/// The codes below `classes` that none of `rows` has.
fn absent_classes(
    rows: &mut dyn Iterator<Item = &usize>,
    codes: &[u32],
    classes: usize,
) -> Vec<usize> {
    let mut seen = vec![false; classes];
    rows.for_each(|&row| seen[codes[row] as usize] = true);
    (0..classes).filter(|&class| !seen[class]).collect()
}
