//! From a pipeline and rows to a model with its policy.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{AsArray, Ix2};

use super::model::Trained;
use super::policy::{Cut, check_classes, find_positive, mix};
use super::pooled::{self, Pooled};
use super::run::Run;
use super::steps::Learnt;
use super::{
    Classifier, FitOptions, Fitted, MulticlassFitted, MulticlassPolicy, Pipeline, Policy, Rule,
    Transform,
};
use crate::cost::CostMatrix;
use crate::metrics::Guarantee;
use crate::prevalence::{Monitor, Prevalence};
use crate::{Float, Label, Result};

/// The model to serve, and held-out rows that stand for it.
type Served<M, T> = (Learnt<Trained<M, T>>, Option<Pooled>);

impl<F: Float, L: Label, M: Classifier<F> + Send, T: Transform<F>> Pipeline<'_, F, L, M, T> {
    /// Trains on two classes, and sets a [`Policy`] for the model. `options` is a seed, a
    /// [`Context`](crate::resampling::Context) or [`FitOptions`].
    ///
    /// | `rule` | The model is trained on | The policy is set on |
    /// |---|---|---|
    /// | [`BinaryCosts`](crate::cost::BinaryCosts) | all rows | out-of-fold scores from 5 stratified folds, or as many as there are rare rows |
    /// | [`Guarantee`] | two thirds of the rows | the other third, scored by that very model; up to half if the promise [needs](Guarantee::rows_needed) it, and half for precision |
    ///
    /// # Errors
    ///
    /// If `x` is empty or differs from `y` in length, or `y` does not have two classes with
    /// `positive` among them. If the pipeline rebalances in two ways, or has weights for a learner
    /// that does not support them. If a split names a row past the end, a training part lacks a
    /// class, or the test parts do. If a step fails, or the model returns anything but
    /// probabilities. For a guarantee, as for [`Policy::fit`].
    pub fn fit_binary<'x, 'y, 'o, Q: Ord + Debug + ?Sized>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        positive: &Q,
        rule: impl Into<Rule>,
        options: impl Into<FitOptions<'o>>,
    ) -> Result<Fitted<L, M, T>>
    where
        L: Borrow<Q> + 'y,
    {
        let run = Run::new(x.into().reborrow(), y.into().reborrow(), options.into())?;
        let positive = find_positive("y", run.classes(), positive)?;
        self.settings.check(run.is_weighted())?;
        let rule = rule.into();
        let (learnt, pooled) = match rule {
            Rule::Costs(_) => self.fit_for_costs(&run)?,
            Rule::Guarantee(guarantee) => self.fit_for_guarantee(&run, guarantee, positive)?,
        };
        let scored = pooled.as_ref().map(|pooled| pooled.binary(positive));
        let cut = match (rule, &scored) {
            (Rule::Costs(costs), _) => Cut::Costs(costs),
            (Rule::Guarantee(_), Some(scored)) => scored.cut(rule)?,
            (Rule::Guarantee(_), None) => unreachable!("a guarantee holds rows out"),
        };
        // Out-of-fold scores are not the served model's, and weighted rows are not its traffic.
        let reference = scored
            .as_ref()
            .filter(|_| matches!(rule, Rule::Guarantee(_)) && !run.is_weighted());
        let monitor = reference.and_then(|rows| {
            Monitor::fit_flags(
                run.classes().to_vec(),
                positive,
                &rows.is_positive,
                &rows.scores,
            )
            .ok()
        });
        let calibration = scored.filter(|_| self.settings.calibrate);
        let calibration = calibration.map(|scored| scored.calibrate()).transpose()?;
        let (source, prevalence) = self.mixes(&run, &learnt.masses, pooled.as_ref());
        Ok(Fitted {
            policy: Policy::new(positive, calibration, source, prevalence, cut)?,
            model: learnt.model,
            monitor,
        })
    }

    /// Trains on any number of classes, and sets a [`MulticlassPolicy`] for the model. It is
    /// trained on all rows, and calibrated on out-of-fold scores.
    ///
    /// # Errors
    ///
    /// As for [`fit_binary`](Self::fit_binary), and if the classes of `y` are not those of `costs`.
    pub fn fit<'x, 'y, 'o, A: Label>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        costs: &CostMatrix<L, A>,
        options: impl Into<FitOptions<'o>>,
    ) -> Result<MulticlassFitted<L, A, M, T>>
    where
        L: 'y,
    {
        let run = Run::new(x.into().reborrow(), y.into().reborrow(), options.into())?;
        check_classes(("y", run.classes()), costs.classes())?;
        self.settings.check(run.is_weighted())?;
        let (learnt, pooled) = self.fit_for_costs(&run)?;
        let calibration = pooled
            .as_ref()
            .map(|pooled| pooled.calibrate(run.classes()));
        let (source, prevalence) = self.mixes(&run, &learnt.masses, pooled.as_ref());
        let policy =
            MulticlassPolicy::new(calibration.transpose()?, source, prevalence, costs.clone());
        Ok(MulticlassFitted {
            policy: policy?,
            model: learnt.model,
        })
    }

    fn fit_for_costs(&self, run: &Run<'_, F, L>) -> Result<Served<M, T>> {
        let splitter = run.splitter()?;
        if !self.settings.calibrate {
            return Ok((
                run.train(self, (0, &splitter.rows()), &run.start(1)?)?,
                None,
            ));
        }
        let parts = splitter.folds()?;
        run.check(&parts)?;
        let meter = run.start(parts.len() + 1)?;
        let held_out = run.cross_fit(self, &parts, &meter)?;
        let learnt = run.train(self, (0, &splitter.rows()), &meter)?;
        let pooled = run.pool(&pooled::aligned(held_out, &learnt.masses)?);
        Ok((learnt, Some(pooled)))
    }

    fn fit_for_guarantee(
        &self,
        run: &Run<'_, F, L>,
        guarantee: Guarantee,
        positive: usize,
    ) -> Result<Served<M, T>> {
        let part = run.splitter()?.holdout(guarantee, positive)?;
        run.check(std::slice::from_ref(&part))?;
        let learnt = run.train(self, (0, &part.train), &run.start(1)?)?;
        let pooled = run.pool(&[run.score(&learnt, &part.test)?]);
        Ok((learnt, Some(pooled)))
    }

    /// The class mix at which the scores are true, calibrated or else as learnt, and the mix to
    /// give probabilities for.
    fn mixes(
        &self,
        run: &Run<'_, F, L>,
        learnt: &[f64],
        pooled: Option<&Pooled>,
    ) -> (Prevalence<L>, Prevalence<L>) {
        let prevalence = mix(
            run.classes(),
            &pooled.map_or_else(|| run.masses(), Pooled::masses),
        );
        match self.settings.calibrate {
            true => (prevalence.clone(), prevalence),
            false => (mix(run.classes(), learnt), prevalence),
        }
    }
}
