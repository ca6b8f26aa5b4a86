//! From training rows to a model, with early stopping on the learner's own folds or a pipeline's.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::AsArray;

use super::booster::Booster;
use super::cases::Cases;
use super::stopping::{self, Fold};
use super::{Boosted, BoostedModel};
use crate::base::context::Context;
use crate::base::progress::Meter;
use crate::base::weights::{WeightKind, Weights};
use crate::data::Features;
use crate::learners::folds::{self, FoldRows, Part, Splitter};
use crate::learners::{Training, rows};
use crate::{Float, Label, Result};

/// The learning rate for a given number of trees.
const FIXED_RATE: f64 = 0.1;
/// The number of trees when no rare row can be held out for early stopping.
const WITHOUT_FOLDS: usize = 30;

impl Boosted {
    /// As `fit`, with each training row's offset added to the logit of `positive`. The model
    /// predicts without any, as [`Logistic`'s does](crate::pipeline::Logistic::fit_with_offsets).
    ///
    /// # Errors
    ///
    /// As `fit`, and if `positive` is not a class of the rows, or `offsets` does not have one
    /// number from −1000 to 1000 for each row.
    #[doc(alias("init_score", "base_margin"))]
    pub fn fit_with_offsets<'a, F: Float, L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        &self,
        rows: &Training<'_, F, L>,
        offsets: impl AsArray<'a, f64>,
        positive: &Q,
    ) -> Result<BoostedModel> {
        let (class, offsets) = rows.read_offsets(offsets.into(), positive)?;
        self.fit_rows(rows, Some((class, &offsets)))
    }

    pub(super) fn fit_rows<F: Float, L: Label>(
        &self,
        rows: &Training<'_, F, L>,
        offsets: Option<(usize, &[f64])>,
    ) -> Result<BoostedModel> {
        self.with_cases(rows, |cases| {
            self.fit_cases(&Cases { offsets, ..cases }, rows.context())
        })
    }

    /// Runs `task` on the rows that have weight.
    fn with_cases<F: Float, L: Label, T>(
        &self,
        all: &Training<'_, F, L>,
        task: impl FnOnce(Cases<'_>) -> Result<T>,
    ) -> Result<T> {
        self.settings()?;
        let (rows, weights) = all.weighted_rows()?;
        task(Cases {
            x: &*rows::erased(all.features()),
            categorical: &all.categories_with(&self.categorical)?,
            classes: all.classes().len(),
            codes: all.class_indices(),
            offsets: None,
            units: all.units.map(first_of_each_unit).as_deref(),
            rows: &rows,
            weights: &weights,
        })
    }

    fn fit_cases(&self, cases: &Cases<'_>, context: &Context<'_>) -> Result<BoostedModel> {
        let counts = cases.counts();
        let originals = (cases.units.is_none() && counts.is_none() && self.stops_early())
            .then(|| folds::originals(cases.x, cases.codes, cases.rows));
        let cases = &Cases {
            units: cases.units.or(originals.as_deref()),
            ..*cases
        };
        let chosen = match self.stops_early() {
            true => self.choose_alone(cases, counts, context)?,
            false => self.clone(),
        };
        let rounds = chosen.trees.expect("it was given or chosen");
        let meter = Meter::start(context.callback(), rounds)?;
        let mut booster = Booster::new(cases, &self.settings()?, context.seed())?;
        for _ in 0..rounds {
            booster.round(chosen.learning_rate.unwrap_or(FIXED_RATE))?;
            meter.advance(1)?;
        }
        Ok(booster.into_model(rounds))
    }

    /// Chooses the number of trees on stratified folds of `cases`, whose weights are these `counts`
    /// if any.
    fn choose_alone(
        &self,
        cases: &Cases<'_>,
        counts: Option<&[f64]>,
        context: &Context<'_>,
    ) -> Result<Self> {
        let len = cases.codes.len();
        let own: Vec<usize>;
        let units = match cases.units.filter(|_| counts.is_none()) {
            Some(units) => units,
            None => {
                own = (0..len).collect();
                &own
            }
        };
        let taking_part = FoldRows {
            rows: cases.rows.to_vec(),
            counts: counts.map(<[f64]>::to_vec),
        };
        let splitter = Splitter::new(
            (None, None),
            cases.codes,
            units,
            taking_part,
            context.seed(),
        );
        let Some(parts) = splitter.stopping_parts(cases.classes) else {
            return Ok(self.without_folds());
        };
        let rare = folds::rare_cases(&parts, cases.codes);

        let weights = (cases.weights.values()).map(|own| folds::by_input_row(cases.rows, own, len));
        let weights_of = |side: &FoldRows| {
            let of_rows = |all: &Vec<f64>| side.rows.iter().map(|&row| all[row]).collect();
            Weights::of_values(
                side.counts
                    .clone()
                    .or_else(|| weights.as_ref().map(of_rows)),
                cases.weights.kind(),
            )
        };
        let fold = |(number, mut part): (usize, Part)| {
            if counts.is_none() {
                // Hold out the duplicates of the test rows too, so that they keep their share of
                // the loss.
                let mut is_trained = vec![false; len];
                part.train
                    .rows
                    .iter()
                    .for_each(|&row| is_trained[row] = true);
                part.test.rows = cases
                    .rows
                    .iter()
                    .copied()
                    .filter(|&row| !is_trained[row])
                    .collect();
            }
            let (train, test) = (weights_of(&part.train), weights_of(&part.test));
            let training = Cases {
                rows: &part.train.rows,
                weights: &train,
                ..*cases
            };
            let held_out = Cases {
                rows: &part.test.rows,
                weights: &test,
                ..*cases
            };
            Fold::new(
                &training,
                &held_out,
                &self.settings()?,
                context.stage(number).seed(),
            )
        };
        let folds = parts
            .into_iter()
            .enumerate()
            .map(fold)
            .collect::<Result<_>>()?;
        Ok(self.choose(folds, rare, context)?.0)
    }

    pub(crate) fn stops_early(&self) -> bool {
        self.trees.is_none()
    }

    /// A fold that trains on `rows`. The rows `x` are held out, with these class codes and weights.
    pub(crate) fn fold<F: Float, L: Label>(
        &self,
        rows: &Training<'_, F, L>,
        (x, codes, weights): (&Features<'_, F>, &[u32], Vec<f64>),
    ) -> Result<Fold> {
        self.with_cases(rows, |training| {
            rows::check_columns(x.schema().ncols(), training.x.ncols())?;
            let held_out = Cases {
                x: &*rows::erased(x),
                codes,
                rows: &Vec::from_iter(0..codes.len()),
                weights: &Weights::of_values(Some(weights), WeightKind::Sampled),
                ..training
            };
            Fold::new(&training, &held_out, &self.settings()?, rows.seed())
        })
    }

    /// This learner with the number of trees that suits the `folds`, and their models. The input
    /// has `rare` cases outside its largest class.
    pub(crate) fn choose(
        &self,
        folds: Vec<Fold>,
        rare: f64,
        context: &Context<'_>,
    ) -> Result<(Self, Vec<BoostedModel>)> {
        // More rare rows support more trees, so a higher rate keeps the fit short.
        let by_size = || (0.05 * (rare / 500.0).sqrt()).clamp(0.05, 0.15);
        let rate = self.learning_rate.unwrap_or_else(by_size);
        let (trees, models) = stopping::stop_early(folds, rate, context.callback())?;
        Ok((self.clone().trees(trees).learning_rate(rate), models))
    }

    /// This learner with a fixed number of trees, for rows that cannot be split into folds.
    pub(crate) fn without_folds(&self) -> Self {
        self.clone().trees(WITHOUT_FOLDS)
    }
}

/// For each row, the first row that is in the same unit.
fn first_of_each_unit(units: &[usize]) -> Vec<usize> {
    let mut firsts = vec![usize::MAX; units.iter().max().map_or(0, |unit| unit + 1)];
    let first = |(row, &unit): (usize, &usize)| {
        firsts[unit] = firsts[unit].min(row);
        firsts[unit]
    };
    units.iter().enumerate().map(first).collect()
}
