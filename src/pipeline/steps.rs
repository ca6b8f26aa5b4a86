//! One fit of a pipeline: prepare, rebalance, shuffle, learn.

use std::sync::{Arc, Mutex};

use super::batch::TrainingBatch;
use super::model::{self, Trained};
use super::recipe::Rebalancing;
use super::{Boosted, Learner, Pipeline, Transform};
use crate::base::context::Context;
use crate::base::parallel;
use crate::base::progress::Progress;
use crate::resampling::{BalancedBags, Resampler};
use crate::weighting::ClassWeights;
use crate::{Error, Float, Label, Result};

/// A trained model, and each class's total weight in its training rows.
pub(super) struct Learnt<M> {
    pub(super) model: M,
    pub(super) masses: Vec<f64>,
}

/// The stages of one fit, for their seeds.
const PREPARE: usize = 0;
const REBALANCE: usize = 1;
pub(super) const LEARN: usize = 2;
const SHUFFLE: usize = 3;

impl<F: Float, L: Label, M: Send, T: Transform<F>> Pipeline<'_, F, L, M, T> {
    /// Trains on `rows`, which have all the `classes`.
    pub(super) fn train(
        &self,
        mut rows: TrainingBatch<F, L>,
        classes: &[L],
        context: &Context<'_>,
    ) -> Result<Learnt<Trained<M, T>>> {
        let preparation = self.fit_preparation(&mut rows, context)?;
        let Learnt { model, masses } = match self.settings.rebalancing() {
            Some(Rebalancing::Bags(bags)) => self.bag(&rows, classes, bags, context),
            _ => self.learn(self.rebalanced(rows, classes, context)?, context),
        }?;
        let model = Trained {
            preparation,
            members: model,
        };
        Ok(Learnt { model, masses })
    }

    /// Fits any preparation to `rows`, and applies it to them.
    pub(super) fn fit_preparation(
        &self,
        rows: &mut TrainingBatch<F, L>,
        context: &Context<'_>,
    ) -> Result<Option<T>> {
        let mut preparation = None;
        if let Some(fit) = &self.preparation {
            model::to_prepare(&rows.x.view())?;
            let step = rows.in_input_terms(fit(&rows.training(context.stage(PREPARE))?))?;
            rows.prepare(preparation.insert(step))?;
        }
        rows.declare(&self.settings.category_columns)?;
        Ok(preparation)
    }

    /// The rows that the learner gets. With bags, that is the first bag.
    pub(super) fn rebalanced(
        &self,
        rows: TrainingBatch<F, L>,
        classes: &[L],
        context: &Context<'_>,
    ) -> Result<TrainingBatch<F, L>> {
        match self.settings.rebalancing() {
            None => Ok(rows),
            Some(Rebalancing::Sampler(sampler)) => {
                self.resample(rows, classes, &**sampler, context)
            }
            Some(Rebalancing::ClassWeights(weights)) => weigh(rows, weights),
            Some(Rebalancing::BalancedWeights) => {
                let weights = ClassWeights::balanced(rows.labels())?;
                weigh(rows, &weights)
            }
            Some(Rebalancing::Bags(bags)) => {
                let bags = bags.draw(&rows.y, context.stage(REBALANCE).seed())?;
                rows.select(bags.get(0).expect("there is a bag").rows())
            }
        }
    }

    /// The same pipeline, with its early-stopping learner replaced by `chosen`.
    pub(super) fn with_trees<'p>(&'p self, chosen: Boosted) -> Pipeline<'p, F, L, M, T> {
        let (_, wrap) = self.stopping.as_ref().expect("the learner stops early");
        Pipeline {
            learner: Arc::new(move |rows| chosen.fit(rows).map(&**wrap)),
            stopping: None,
            ..self.clone()
        }
    }

    /// The rows are shuffled because stochastic gradient descent learns most from the last rows,
    /// and a sampler or a sorted file puts one class there.
    fn learn(
        &self,
        mut rows: TrainingBatch<F, L>,
        context: &Context<'_>,
    ) -> Result<Learnt<Vec<M>>> {
        rows.shuffle(context.stage(SHUFFLE).seed())?;
        let training = rows.training(context.stage(LEARN))?;
        Ok(Learnt {
            model: vec![rows.in_input_terms((self.learner)(&training))?],
            masses: training.masses(),
        })
    }

    fn resample(
        &self,
        rows: TrainingBatch<F, L>,
        classes: &[L],
        sampler: &dyn Resampler<F, L>,
        context: &Context<'_>,
    ) -> Result<TrainingBatch<F, L>> {
        let context = context.stage(REBALANCE).standardizing();
        let resampled = sampler.resample_features(rows.x.view(), rows.y.view(), &context);
        let resampled = rows.in_input_terms(resampled)?;
        if resampled.counts_after().classes() != classes {
            let found = format_args!("one that returns other classes than it was given");
            return Err(Error::parameter("sampler", found, "the same classes"));
        }
        let sources = Vec::from_iter(resampled.origins().map(|origin| origin.source()));
        let (x, y) = resampled.into_owned(rows.x.view().schema());
        Ok(rows.replaced(x, y, &sources))
    }

    fn bag(
        &self,
        rows: &TrainingBatch<F, L>,
        classes: &[L],
        bags: &BalancedBags<L>,
        context: &Context<'_>,
    ) -> Result<Learnt<Vec<M>>> {
        let bags = bags.draw(&rows.y, context.stage(REBALANCE).seed())?;
        let mut members = Vec::with_capacity(bags.len());
        for _ in 0..bags.len() {
            members.push(None);
        }
        let members = Mutex::new(members);
        parallel::try_in_order(bags.len() as u64, |member| {
            context.report(Progress::new(member, bags.len() as u64))?;
            let member = member as usize;
            let bag = bags.get(member).expect("the number is below the length");
            let bag = rows.select(bag.rows())?;
            let learnt = self.learn(bag, &context.stage(LEARN).stage(member))?;
            members.lock().expect("storing cannot panic")[member] = Some(learnt);
            Ok(())
        })?;
        let mut all = Learnt {
            model: Vec::new(),
            masses: vec![0.0; classes.len()],
        };
        let members = members.into_inner().expect("storing cannot panic");
        for member in members {
            let Learnt { mut model, masses } = member.expect("every bag was trained");
            all.model.append(&mut model);
            add_shares(&mut all.masses, &masses);
        }
        Ok(all)
    }
}

fn weigh<F: Float, L: Label>(
    mut rows: TrainingBatch<F, L>,
    by: &ClassWeights<L>,
) -> Result<TrainingBatch<F, L>> {
    let weights = by.sample_weights(rows.labels())?;
    rows.reweigh(weights.view());
    Ok(rows)
}

/// Adds one member's class prior. Members count equally, whatever their rows weigh.
fn add_shares(sums: &mut [f64], masses: &[f64]) {
    let total: f64 = masses.iter().sum();
    (sums.iter_mut().zip(masses)).for_each(|(sum, mass)| *sum += mass / total);
}
