//! Choosing among pipelines on the same folds.

mod comparison;
mod findings;
mod floor_loss;
mod guarantee_loss;
mod measure;
mod paired;

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::Array2;

pub use self::comparison::Comparison;
use self::findings::Findings;
use self::floor_loss::PlannedFloor;
use self::guarantee_loss::PlannedGuarantee;
pub use self::measure::Measure;
use self::measure::{ComparedRule, Measured};
use super::pooled::Pooled;
use super::run::Run;
use super::{
    Classifier, FitOptions, Fitted, MulticlassFitted, Pipeline, RecallFloors, Rule, Transform,
    model,
};
use crate::base::weights;
use crate::cost::RowCosts;
use crate::data::{Features, Weighted};
use crate::learners::folds::{FoldRows, Splitter};
use crate::policy::{about, check_classes, find_positive};
use crate::{Error, Float, Label, Result};

/// Cross-validates named pipelines on the same folds, and chooses one for `rule`.
///
/// The first candidate is the default, so list the simplest first. Another is chosen if its loss
/// under the rule is significantly lower. That loss is the cost, the false-positive rate for a
/// floor on recall, or the miss rate for any other guarantee. If no loss is significantly lower, a
/// significantly lower log loss decides. A candidate whose scores cannot be calibrated, because
/// they [rank the rows backwards](crate::calibration#backward-scores), is ruled out, and printing
/// the comparison says so.
///
/// To put different learners in one list, use [`into_any`](Pipeline::into_any) or
/// [`boxed`](Pipeline::boxed). With [groups](FitOptions::groups) or times, the confidence intervals
/// treat groups or periods, not rows, as independent.
///
/// For a guarantee, the comparison leaves out the rows that [`Comparison::fit`] will set the
/// threshold on, so the choice cannot weaken the guarantee.
///
/// ```
/// use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
/// use counterweight::ndarray::Array2;
/// use counterweight::pipeline::{Logistic, Pipeline, compare};
/// use counterweight::resampling::Smote;
///
/// let x = Array2::from_shape_fn((600, 2), |(i, j)| (i * (j + 7) % 101) as f64);
/// let y: Vec<bool> = (0..600).map(|i| x[[i, 0]] + (i % 40) as f64 > 110.0).collect();
/// let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
///
/// let plain = Pipeline::new(Logistic::new());
/// let candidates = [("plain", plain.clone()), ("SMOTE", plain.sampler(Smote::new()))];
/// let comparison = compare(&candidates, &x, &y, &true, costs, 42)?;
/// println!("{comparison}");
///
/// assert_eq!(candidates[comparison.chosen()].0, "plain");
/// let fitted = comparison.fit()?;
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// If there is no candidate or all are ruled out, and as for [`fit_binary`](Pipeline::fit_binary).
/// The test folds must have two rows of each class between them. With a guarantee and your own
/// splits, there must be at least two splits. A candidate that fails to train gives an
/// [`Error::Candidate`].
#[allow(clippy::type_complexity)]
pub fn compare<'a, 'p: 'a, 'x: 'a, 'y: 'a, 'o: 'a, F, L, M, T, Q>(
    candidates: &[(impl AsRef<str>, Pipeline<'p, F, L, M, T>)],
    x: impl Into<Features<'x, F>>,
    y: impl Into<Weighted<'y, L>>,
    positive: &Q,
    rule: impl Into<Rule>,
    options: impl Into<FitOptions<'o>>,
) -> Result<Comparison<'a, Fitted<L, M, T>>>
where
    F: Float,
    L: Label + Borrow<Q> + 'y,
    M: Classifier<F> + Send + 'a,
    T: Transform<F> + 'a,
    Q: Ord + Debug + ?Sized,
{
    let run: Run<'a, F, L> = Run::new(x.into(), y.into(), options.into())?;
    let positive = find_positive("y", run.classes(), positive)?;
    let (rule, mut splitter) = (rule.into(), run.splitter());
    let by_costs = |splitter, error_costs: &dyn Fn(usize) -> [f64; 2]| {
        let costs = |pooled: &Pooled, p: &Array2<f64>| {
            let cost = |(at, &row): (usize, &usize)| {
                let (error_costs, is_positive) =
                    (error_costs(row), pooled.codes[at] as usize == positive);
                let is_wrong = RowCosts::flags(error_costs, p[[at, positive]]) != is_positive;
                f64::from(is_wrong) * error_costs[usize::from(is_positive)]
            };
            Ok(pooled.rows.iter().enumerate().map(cost).collect())
        };
        measure(
            candidates,
            &run,
            splitter,
            ComparedRule::Costs(&costs, positive),
        )
    };
    let findings = match rule {
        Rule::Costs(costs) => by_costs(splitter, &|_| {
            [costs.false_positive(), costs.false_negative()]
        }),
        Rule::ColumnCosts(costs) => {
            let error_costs = costs
                .resolved(run.all.schema())?
                .of_training(run.all.features(), &run.all.weights)?;
            by_costs(splitter, &|row| error_costs.0[row])
        }
        Rule::Guarantee(guarantee) => {
            let calibration_set = splitter
                .holdout(&[(guarantee, positive)], &|_, error| error)?
                .test;
            splitter.set_aside(&calibration_set);
            let held_out =
                [1 - positive, positive].map(|class| effective_rows(&run, &calibration_set, class));
            measure(
                candidates,
                &run,
                splitter,
                ComparedRule::Guarantee(
                    PlannedGuarantee {
                        guarantee,
                        held_out,
                    },
                    positive,
                ),
            )
        }
    }?;
    let chosen = candidates[findings.chosen()].1.clone();
    Ok(Comparison::new(findings, move || {
        chosen.fit_run(&run, positive, rule)
    }))
}

/// As [`compare`], for any number of classes. It chooses by the cost of the actions, and then by
/// log loss.
///
/// `rule` is a `&CostMatrix`, or [`RecallFloors`] on one. With floors, the comparison leaves out
/// the rows that their thresholds will be set on. The cost then includes the expected cost of
/// keeping the floors, and a penalty for the risk that a floor cannot be proved.
///
/// # Errors
///
/// As for [`compare`], and if the classes of `y` are not those of the costs.
#[allow(clippy::type_complexity)]
pub fn compare_multiclass<'a, 'p: 'a, 'x: 'a, 'y: 'a, 'o: 'a, F, L, A, M, T>(
    candidates: &[(impl AsRef<str>, Pipeline<'p, F, L, M, T>)],
    x: impl Into<Features<'x, F>>,
    y: impl Into<Weighted<'y, L>>,
    rule: impl Into<RecallFloors<L, A>>,
    options: impl Into<FitOptions<'o>>,
) -> Result<Comparison<'a, MulticlassFitted<L, A, M, T>>>
where
    F: Float,
    L: Label + 'y,
    A: Label + 'a,
    M: Classifier<F> + Send + 'a,
    T: Transform<F> + 'a,
{
    let run: Run<'a, F, L> = Run::new(x.into(), y.into(), options.into())?;
    let rule = rule.into();
    let (costs, mut splitter) = (&rule.costs, run.splitter());
    check_classes(("y", run.classes()), costs.classes())?;
    let of_actions = |pooled: &Pooled, p: &Array2<f64>| {
        let actions = costs.decide(&model::in_order_of(costs.classes(), p.clone()))?;
        let cost = |(&code, action): (&u32, &A)| costs.get(&run.classes()[code as usize], action);
        Ok(pooled.codes.iter().zip(&actions).filter_map(cost).collect())
    };
    let floors = plan_floors(&run, &rule, &mut splitter)?;
    let findings = measure(
        candidates,
        &run,
        splitter,
        ComparedRule::Actions(&of_actions, &floors),
    )?;
    let chosen = candidates[findings.chosen()].1.clone();
    Ok(Comparison::new(findings, move || {
        chosen.fit_run_multiclass(&run, &rule)
    }))
}

/// Describes the floors of `rule`, and sets aside the rows that their thresholds will be set on.
fn plan_floors<F: Float, L: Label, A: Label>(
    run: &Run<'_, F, L>,
    rule: &RecallFloors<L, A>,
    splitter: &mut Splitter<'_>,
) -> Result<Vec<PlannedFloor>> {
    let guarantees = rule.guarantees()?;
    if guarantees.is_empty() {
        return Ok(Vec::new());
    }
    let name_class = |class: usize, error| about(&run.classes()[class], error);
    let calibration_set = splitter.holdout(&guarantees, &name_class)?.test;
    splitter.set_aside(&calibration_set);
    let mut floors = Vec::new();
    for (at, (guarantee, class)) in guarantees.into_iter().enumerate() {
        let action = &rule.costs.actions()[rule.action(at)?];
        let costs = (run.classes().iter()).filter_map(|actual| rule.costs.get(actual, action));
        floors.push(PlannedFloor {
            guarantee,
            class,
            held_out: effective_rows(run, &calibration_set, class),
            costs: costs.collect(),
        });
    }
    Ok(floors)
}

#[allow(clippy::type_complexity)]
fn measure<F: Float, L: Label, M: Classifier<F> + Send, T: Transform<F>>(
    candidates: &[(impl AsRef<str>, Pipeline<'_, F, L, M, T>)],
    run: &Run<'_, F, L>,
    splitter: Splitter<'_>,
    compared_rule: ComparedRule<'_>,
) -> Result<Findings> {
    if candidates.is_empty() {
        return Err(Error::Empty {
            argument: "candidates",
            unit: "pipeline",
        });
    }
    for (name, pipeline) in candidates {
        (pipeline.settings.check(run)).map_err(|error| of_candidate(name.as_ref(), error))?;
    }
    let mut parts = splitter.folds()?;
    let notes = run.keep_trainable(&mut parts)?;

    let meter = run.start(candidates.len() * (parts.len() + 1))?;
    let measure = |pipeline: &Pipeline<'_, F, L, M, T>| {
        let pooled = run.out_of_fold(pipeline, (0, &parts), &meter)?;
        let probabilities = match pipeline.settings.calibrate {
            true => match measure::calibrated(
                &pooled,
                &measure::calibration_folds(&pooled)?,
                run.classes(),
                &meter,
            ) {
                // Scores that cannot be calibrated rule out this candidate, and no other.
                Err(error @ Error::Undefined { .. }) => {
                    return meter.advance(1).map(|()| Err(error));
                }
                probabilities => probabilities?,
            },
            false => pooled.scores.clone(),
        };
        meter.advance(0)?;
        let measured = Measured::new(
            (&pooled, run.units(&pooled.rows)),
            &probabilities,
            compared_rule,
        )?;
        meter.advance(1).map(|()| Ok(measured))
    };
    let mut measured = Vec::new();
    for (name, pipeline) in candidates {
        let name = name.as_ref();
        let outcome = measure(pipeline).map_err(|error| of_candidate(name, error))?;
        measured.push((name, outcome));
    }
    if measured.iter().all(|(_, outcome)| outcome.is_err()) {
        let (name, outcome) = measured.swap_remove(0);
        return Err(of_candidate(name, outcome.expect_err("all are errors")));
    }
    Ok(Findings::new(&measured, compared_rule.measure(), notes))
}

/// An optimistic effective sample size for one class of these rows.
fn effective_rows<F: Float, L: Label>(run: &Run<'_, F, L>, side: &FoldRows, class: usize) -> f64 {
    let codes = run.all.class_indices();
    let rows = side.sizes(codes).get(class).copied().unwrap_or(0.0);
    let Some(units) = run.units(&side.rows) else {
        return rows;
    };
    let mut sizes = vec![0.0; units.ids.iter().max().map_or(0, |&last| last as usize + 1)];
    (side.rows.iter().zip(&units.ids))
        .for_each(|(&row, &id)| sizes[id as usize] += f64::from(codes[row] as usize == class));
    (rows * weights::effective_size(sizes.into_iter())).sqrt()
}

fn of_candidate(name: &str, error: Error) -> Error {
    match error {
        Error::Cancelled => error,
        error => Error::Candidate {
            name: name.to_owned(),
            error: Box::new(error),
        },
    }
}
