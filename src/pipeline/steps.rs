//! One fit of a pipeline: prepare, rebalance, learn.

use ndarray::{Array1, Array2, ArrayView1};

use super::model::{self, Trained};
use super::recipe::Rebalancing;
use super::{Pipeline, Training, Transform, categories};
use crate::base::context::Context;
use crate::base::progress::Progress;
use crate::base::{memory, parallel};
use crate::resampling::{BalancedBags, Resampler};
use crate::validation::check_same_classes;
use crate::weighting::ClassWeights;
use crate::{Float, Label, Result};

/// What was trained, and the class mix that it learnt from, up to a factor.
pub(super) struct Learnt<M> {
    pub(super) model: M,
    pub(super) masses: Vec<f64>,
}

/// A copy of some rows.
pub(super) struct Rows<F, L> {
    pub(super) x: Array2<F>,
    y: Array1<L>,
    weights: Option<Array1<f64>>,
}

impl<F: Float, L: Label> Rows<F, L> {
    pub(super) fn of(all: &Training<'_, F, L>, rows: &[usize]) -> Result<Self> {
        const WHAT: &str = "the training rows";
        let weights = all
            .weights()
            .map(|all| memory::gather(WHAT, all, rows.iter().copied()));
        Ok(Self {
            x: memory::gather_features(WHAT, all.x(), rows)?,
            y: memory::gather(WHAT, all.y(), rows.iter().copied())?,
            weights: weights.transpose()?,
        })
    }

    pub(super) fn training<'s>(&'s self, context: &Context<'s>) -> Result<Training<'s, F, L>> {
        let training = Training::new(&self.x, &self.y)?.with_context(context.clone());
        weighted(
            training,
            self.weights.as_ref().map(|weights| weights.view()),
        )
    }
}

pub(super) fn weighted<'r, F: Float, L: Label>(
    rows: Training<'r, F, L>,
    weights: Option<ArrayView1<'r, f64>>,
) -> Result<Training<'r, F, L>> {
    match weights {
        Some(weights) => rows.with_weights(weights),
        None => Ok(rows),
    }
}

/// The stages of one fit, for their seeds.
const PREPARE: usize = 0;
const REBALANCE: usize = 1;
const LEARN: usize = 2;

impl<F: Float, L: Label, M: Send, T: Transform<F>> Pipeline<'_, F, L, M, T> {
    pub(super) fn train(&self, rows: Training<'_, F, L>) -> Result<Learnt<Trained<M, T>>> {
        let (columns, context) = (rows.x().ncols(), rows.context().clone());
        let rows = rows.with_context(context.stage(PREPARE));
        let preparation = self
            .preparation
            .as_ref()
            .map(|fit| fit(&rows))
            .transpose()?;
        let prepared = preparation
            .as_ref()
            .map(|step| model::prepare(step, rows.x()))
            .transpose()?;
        let x = prepared
            .as_ref()
            .map_or(rows.x(), |prepared| prepared.view());
        let rows = rows.with_features(x).with_context(context.stage(LEARN));

        let rebalancing = context.stage(REBALANCE);
        let Learnt { model, masses } = match self.settings.rebalancing() {
            None => self.learn(&rows),
            Some(Rebalancing::Sampler(sampler)) => self.resample(&rows, &**sampler, &rebalancing),
            Some(Rebalancing::ClassWeights(weights)) => self.weigh(&rows, weights),
            Some(Rebalancing::BalancedWeights) => {
                let weights = match rows.weights() {
                    Some(weights) => ClassWeights::balanced_weighted(rows.y(), weights),
                    None => ClassWeights::balanced(rows.y()),
                };
                self.weigh(&rows, &weights?)
            }
            Some(Rebalancing::Bags(bags)) => self.bag(&rows, bags, &rebalancing),
        }?;
        let model = Trained {
            columns,
            preparation: preparation.into_iter().collect(),
            members: model,
        };
        Ok(Learnt { model, masses })
    }

    fn learn(&self, rows: &Training<'_, F, L>) -> Result<Learnt<Vec<M>>> {
        Ok(Learnt {
            model: vec![(self.learner)(rows)?],
            masses: rows.masses(),
        })
    }

    fn resample(
        &self,
        rows: &Training<'_, F, L>,
        sampler: &dyn Resampler<F, L>,
        context: &Context<'_>,
    ) -> Result<Learnt<Vec<M>>> {
        let resampled = sampler.resample_views(rows.x(), rows.y(), context)?;
        check_same_classes(resampled.counts_after().classes(), rows.classes())?;
        let weights = rows
            .weights()
            .map(|weights| resampled.carry(weights))
            .transpose()?;
        let columns = &self.settings.category_columns;
        let (x, y) = categories::restore(resampled, rows.x(), columns)?;
        self.learn(&Rows { x, y, weights }.training(rows.context())?)
    }

    fn weigh(&self, rows: &Training<'_, F, L>, by: &ClassWeights<L>) -> Result<Learnt<Vec<M>>> {
        let weights = match rows.weights() {
            Some(weights) => by.sample_weights_weighted(rows.y(), weights),
            None => by.sample_weights(rows.y()),
        }?;
        self.learn(&rows.with_features(rows.x()).with_weights(&weights)?)
    }

    fn bag(
        &self,
        rows: &Training<'_, F, L>,
        bags: &BalancedBags<L>,
        context: &Context<'_>,
    ) -> Result<Learnt<Vec<M>>> {
        let bags = bags.draw(rows.y(), context.seed())?;
        // The members are held until the end, and the smallest is a few words.
        memory::probe::<[usize; 32]>("the members", bags.len())?;
        let members = parallel::map(0..bags.len(), |member| {
            context.report(Progress::new(member as u64, bags.len() as u64))?;
            let bag = bags.get(member).expect("the number is below the length");
            self.learn(&Rows::of(rows, bag.rows())?.training(&rows.context().stage(member))?)
        });
        let mut all = Learnt {
            model: Vec::new(),
            masses: vec![0.0; rows.classes().len()],
        };
        for member in members {
            let Learnt { model, masses } = member?;
            all.model.extend(model);
            // Each member counts alike in the mean, whatever its rows weigh.
            let total: f64 = masses.iter().sum();
            (all.masses.iter_mut().zip(masses)).for_each(|(sum, mass)| *sum += mass / total);
        }
        Ok(all)
    }
}
