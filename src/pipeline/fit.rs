//! From a pipeline and rows to a model with its policy.

use std::borrow::Borrow;
use std::fmt::Debug;

use super::cross_fit::CrossFitted;
use super::model::Trained;
use super::notes::Notes;
use super::pooled::{HeldOut, Pooled};
use super::run::Run;
use super::steps::Learnt;
use super::{
    Classifier, FitOptions, Fitted, MulticlassFitted, MulticlassPolicy, Pipeline, Policy,
    RecallFloors, Rule, Transform, alignment, backtest,
};
use crate::base::progress::Meter;
use crate::data::{Features, Profile, Weighted};
use crate::metrics::Guarantee;
use crate::policy::{FittedRule, about, check_classes, class_prior, find_positive};
use crate::prevalence::{Monitor, Prevalence};
use crate::{Error, Float, Label, Result};

/// The model to serve, before its policy is fitted.
struct Served<'r, M, T> {
    learnt: Learnt<Trained<M, T>>,
    /// Held-out scores that represent the model.
    pooled: Option<Pooled>,
    /// If the scores are out-of-fold: the last fold's model, and its held-out scores.
    last_fold: Option<(Trained<M, T>, HeldOut)>,
    notes: Notes,
    /// One step is left, for the policy.
    meter: Meter<'r>,
}

impl<F: Float, L: Label, M: Classifier<F> + Send, T: Transform<F>> Pipeline<'_, F, L, M, T> {
    /// Trains on two classes, and sets a [`Policy`] for the model. `x` is an array, a
    /// [`Table`](crate::data::Table) or sparse rows. `options` is a seed, a
    /// [`Context`](crate::resampling::Context) or [`FitOptions`].
    ///
    /// | `rule` | The model is trained on | The policy is set on |
    /// |---|---|---|
    /// | [`BinaryCosts`](crate::cost::BinaryCosts), [`ColumnCosts`](super::ColumnCosts) | all rows | out-of-fold scores from 5 stratified folds, or as many as there are rare rows |
    /// | [`Guarantee`] | two thirds of the rows | the other third, scored by that same model; up to half if the guarantee [needs](Guarantee::rows_needed) it, and half for precision |
    ///
    /// [Duplicate rows](crate::manual::guide#duplicate-rows) stay in the same fold, and a guarantee
    /// counts them once.
    ///
    /// `y` may be [`Weighted`], and both training and calibration then use the weights. A row that
    /// a sampler makes takes the weight of its [source](crate::resampling::Origin::source). Counts
    /// must be whole numbers, and a row's cases are split at random. A guarantee takes sampling
    /// weights as [`Policy::fit`] does. For rows that come in groups or in time, see
    /// [`FitOptions`].
    ///
    /// # Errors
    ///
    /// If `x` is empty or differs from `y` in length, or `y` does not have two classes with
    /// `positive` among them. If the pipeline rebalances in two ways, or has weights for a learner
    /// that does not support them. If a split names a row past the end, every training fold lacks a
    /// class, or the test folds together lack one. If a step fails, or the model returns anything
    /// but probabilities. For a guarantee, as for [`Policy::fit`].
    pub fn fit_binary<'x, 'y, 'o, Q: Ord + Debug + ?Sized>(
        &self,
        x: impl Into<Features<'x, F>>,
        y: impl Into<Weighted<'y, L>>,
        positive: &Q,
        rule: impl Into<Rule>,
        options: impl Into<FitOptions<'o>>,
    ) -> Result<Fitted<L, M, T>>
    where
        L: Borrow<Q> + 'y,
    {
        let run = Run::new(x.into(), y.into(), options.into())?;
        let positive = find_positive("y", run.classes(), positive)?;
        self.fit_run(&run, positive, rule.into())
    }

    pub(super) fn fit_run(
        &self,
        run: &Run<'_, F, L>,
        positive: usize,
        rule: Rule,
    ) -> Result<Fitted<L, M, T>> {
        self.settings.check(run)?;
        let mut column_costs = None;
        let (mut served, cut) = match rule {
            Rule::Costs(costs) => (self.fit_for_costs(run, true)?, FittedRule::Costs(costs)),
            Rule::ColumnCosts(costs) => {
                let costs = column_costs.insert(costs.resolved(run.all.schema())?);
                let weights = &run.all.weights;
                let typical = costs
                    .of_training(run.all.features(), weights)?
                    .mean(weights)?;
                (self.fit_for_costs(run, true)?, FittedRule::Costs(typical))
            }
            Rule::Guarantee(guarantee) => {
                let served =
                    self.fit_for_guarantees(run, &[(guarantee, positive)], &|_, error| error)?;
                let pooled = served.pooled.as_ref().expect("a guarantee holds rows out");
                let cut = pooled
                    .distinct(positive)
                    .fit_rule(rule, run.units(&pooled.rows).as_ref())?;
                (served, cut)
            }
        };
        let (watched, reference) = served.last_fold.take().unzip();
        let reference = reference.map(|scores| run.pool(&[scores]));
        let reference = reference.as_ref().or(served.pooled.as_ref());
        let monitor = reference.and_then(|pooled| monitor(run, pooled, positive));
        if let (Some(pooled), Rule::Guarantee(guarantee)) = (&served.pooled, rule) {
            served.notes.backtest =
                backtest::run(pooled, run.structure.as_ref(), positive, guarantee);
        }
        let calibrated_on = served.pooled.as_ref().filter(|_| self.settings.calibrate);
        let calibration = calibrated_on.map(|pooled| pooled.binary(positive).calibrate());
        let (source, prevalence) = self.priors(run, &served);
        let policy = Policy::new(positive, calibration.transpose()?, source, prevalence, cut)?;
        served.meter.advance(1)?;
        Ok(Fitted {
            model: served.learnt.model,
            schema: run.all.schema().clone(),
            policy,
            column_costs,
            watched: watched.filter(|_| monitor.is_some()),
            monitor,
            notes: served.notes,
        })
    }

    /// Trains on any number of classes, and sets a [`MulticlassPolicy`] for the model. The model is
    /// trained on all rows, and calibrated on out-of-fold scores. Its probabilities have the
    /// classes in the order of the costs.
    ///
    /// `rule` is a `&CostMatrix`, or [`RecallFloors`] on one. With floors, rows are held out from
    /// training as for a guarantee: half of the rows if there are several floors.
    ///
    /// # Errors
    ///
    /// As for [`fit_binary`](Self::fit_binary), and if the classes of `y` are not those of the costs.
    pub fn fit<'x, 'y, 'o, A: Label>(
        &self,
        x: impl Into<Features<'x, F>>,
        y: impl Into<Weighted<'y, L>>,
        rule: impl Into<RecallFloors<L, A>>,
        options: impl Into<FitOptions<'o>>,
    ) -> Result<MulticlassFitted<L, A, M, T>>
    where
        L: 'y,
    {
        let run = Run::new(x.into(), y.into(), options.into())?;
        let rule = rule.into();
        check_classes(("y", run.classes()), rule.costs.classes())?;
        self.fit_run_multiclass(&run, &rule)
    }

    pub(super) fn fit_run_multiclass<A: Label>(
        &self,
        run: &Run<'_, F, L>,
        rule: &RecallFloors<L, A>,
    ) -> Result<MulticlassFitted<L, A, M, T>> {
        self.settings.check(run)?;
        let (guarantees, mut floors) = (rule.guarantees()?, Vec::new());
        let served = match guarantees.is_empty() {
            true => self.fit_for_costs(run, false)?,
            false => self.fit_for_guarantees(run, &guarantees, &|class, error| {
                about(&run.classes()[class], error)
            })?,
        };
        if let Some(pooled) = served.pooled.as_ref().filter(|_| !guarantees.is_empty()) {
            let scores = (pooled.scores.view(), &served.learnt.masses[..]);
            floors = rule.prove(
                scores,
                &|class| pooled.distinct(class),
                run.units(&pooled.rows).as_ref(),
            )?;
        }
        let calibrated_on = served.pooled.as_ref().filter(|_| self.settings.calibrate);
        let calibration = calibrated_on.map(|pooled| pooled.calibrate(run.classes()));
        let (source, prevalence) = self.priors(run, &served);
        let mut policy = MulticlassPolicy::new(
            calibration.transpose()?,
            source,
            prevalence,
            rule.costs.clone(),
        )?;
        policy.floors = floors;
        served.meter.advance(1)?;
        Ok(MulticlassFitted {
            model: served.learnt.model,
            schema: run.all.schema().clone(),
            policy,
            column_costs: None,
            monitor: None,
            watched: None,
            notes: served.notes,
        })
    }

    /// `keeps_last_fold` is for a fit that will have a monitor.
    fn fit_for_costs<'r>(
        &self,
        run: &'r Run<'_, F, L>,
        keeps_last_fold: bool,
    ) -> Result<Served<'r, M, T>> {
        if !self.settings.calibrate {
            let meter = run.start(2)?;
            return Ok(Served {
                learnt: run.train_alone(self, &run.whole(), &meter)?,
                pooled: None,
                last_fold: None,
                notes: Notes::default(),
                meter,
            });
        }
        let mut parts = run.splitter().folds()?;
        let notes = run.keep_trainable(&mut parts)?;
        let meter = run.start(parts.len() + 2)?;
        let CrossFitted {
            held_out,
            last,
            tuned,
        } = run.cross_fit(self, (0, &parts), &meter)?;
        let last_fold = held_out
            .last()
            .filter(|_| keeps_last_fold)
            .map(|scores| (last, scores.clone()));
        let learnt = run.train(&tuned, (0, &run.whole()), &meter)?;
        let mut refitted = Vec::with_capacity(parts.len());
        for part in &parts {
            refitted.push(run.score(&learnt, &part.test)?);
        }
        let held_out = alignment::to_refitted(held_out, &refitted)?;
        Ok(Served {
            learnt,
            pooled: Some(run.pool(&held_out)),
            last_fold,
            notes,
            meter,
        })
    }

    fn fit_for_guarantees<'r>(
        &self,
        run: &'r Run<'_, F, L>,
        guarantees: &[(Guarantee, usize)],
        name: &dyn Fn(usize, Error) -> Error,
    ) -> Result<Served<'r, M, T>> {
        let mut parts = vec![run.splitter().holdout(guarantees, name)?];
        let notes = run.keep_trainable(&mut parts)?;
        let meter = run.start(2)?;
        let learnt = run.train_alone(self, &parts[0].train, &meter)?;
        Ok(Served {
            pooled: Some(run.pool(&[run.score(&learnt, &parts[0].test)?])),
            last_fold: None,
            learnt,
            notes,
            meter,
        })
    }

    /// The class prior that the scores assume after any calibration, and the prior to give
    /// probabilities for.
    fn priors(
        &self,
        run: &Run<'_, F, L>,
        served: &Served<'_, M, T>,
    ) -> (Prevalence<L>, Prevalence<L>) {
        let masses = (served.pooled.as_ref()).map_or_else(|| run.masses(), Pooled::masses);
        let prevalence = class_prior(run.classes(), &masses);
        match self.settings.calibrate {
            true => (prevalence.clone(), prevalence),
            false => (
                class_prior(run.classes(), &served.learnt.masses),
                prevalence,
            ),
        }
    }
}

/// `None` if the rows lack a class, or their scores take too few values to be monitored.
fn monitor<F: Float, L: Label>(
    run: &Run<'_, F, L>,
    pooled: &Pooled,
    positive: usize,
) -> Option<Monitor<L>> {
    let rows = pooled.binary(positive);
    let mut monitor = Monitor::fit_flags(
        run.classes().to_vec(),
        positive,
        rows.labels(),
        &rows.scores,
    )
    .ok()?;
    if let Some(x) = run.all.features().dense() {
        monitor.columns = Profile::of_columns(F::erase(x), run.all.schema(), &run.rows);
    }
    Some(monitor)
}
