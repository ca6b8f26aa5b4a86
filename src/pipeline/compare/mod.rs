//! Choosing among pipelines on the same folds.

mod guarantee_loss;
mod measure;
mod paired;
mod table;

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{AsArray, Ix2};

use self::guarantee_loss::Planned;
pub use self::measure::Measure;
use self::measure::{Aim, Measured};
pub use self::table::Comparison;
use super::policy::find_positive;
use super::run::Run;
use super::{Classifier, FitOptions, Pipeline, Rule, Transform, alignment};
use crate::{Error, Float, Label, Result};

/// Cross-validates named pipelines on the same folds, and chooses one for `rule`.
///
/// The first is the default, so list the simplest first. Another is chosen if the rule loses
/// measurably less with it: in cost, in false positives for a floor on recall, or in misses for
/// another guarantee. Where that cannot tell them apart, a measurably lower log loss decides.
/// Pipelines of different learners go in one list once they are [`boxed`](Pipeline::boxed).
///
/// For a guarantee it leaves out the rows that [`fit_binary`](Pipeline::fit_binary) will set the
/// threshold on, given the same rule and options. The choice then cannot weaken the promise.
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
/// let (name, pipeline) = &candidates[comparison.chosen()];
/// let fitted = pipeline.fit_binary(&x, &y, &true, costs, 42)?;
/// assert_eq!(*name, "plain");
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// If there is no candidate, and as for [`fit_binary`](Pipeline::fit_binary). The test parts must
/// have two rows of each class between them. With a guarantee and splits of your own, there must be
/// others before the last. The failure of one candidate is an [`Error::Candidate`].
#[allow(clippy::type_complexity)]
pub fn compare<'x, 'y, 'o, F, L, M, T, Q>(
    candidates: &[(impl AsRef<str>, Pipeline<'_, F, L, M, T>)],
    x: impl AsArray<'x, F, Ix2>,
    y: impl AsArray<'y, L>,
    positive: &Q,
    rule: impl Into<Rule>,
    options: impl Into<FitOptions<'o>>,
) -> Result<Comparison>
where
    F: Float,
    L: Label + Borrow<Q> + 'y,
    M: Classifier<F> + Send,
    T: Transform<F>,
    Q: Ord + Debug + ?Sized,
{
    if candidates.is_empty() {
        return Err(Error::Empty {
            argument: "candidates",
            unit: "pipeline",
        });
    }
    let run = Run::new(x.into().reborrow(), y.into().reborrow(), options.into())?;
    let positive = find_positive("y", run.classes(), positive)?;
    for (name, pipeline) in candidates {
        let checked = pipeline.settings.check(run.is_weighted());
        checked.map_err(|error| of_candidate(name.as_ref(), error))?;
    }
    let mut splitter = run.splitter();
    let aim = match rule.into() {
        Rule::Costs(costs) => Aim::Costs(costs),
        Rule::Guarantee(guarantee) => {
            let promised_on = splitter.holdout(guarantee, positive)?.test;
            splitter.set_aside(&promised_on);
            let held_out = [1 - positive, positive].map(|class| run.count(&promised_on, class));
            Aim::Guarantee(Planned {
                guarantee,
                held_out,
            })
        }
    };
    let mut parts = splitter.folds()?;
    let notes = run.keep_trainable(&mut parts)?;

    let meter = run.start(candidates.len() * (parts.len() + 1))?;
    let measure = |name: &str, pipeline: &Pipeline<'_, F, L, M, T>| {
        let held_out = run.cross_fit(pipeline, &parts, &meter)?;
        let calibrate = pipeline.settings.calibrate;
        let learnt = alignment::typical_mix(&held_out);
        let mut held_out = alignment::to_mix(held_out, &learnt)?;
        if !calibrate {
            held_out = alignment::corrected(&held_out, &run.masses())?;
        }
        let pooled = run.pool(&held_out);
        Measured::new(name.to_owned(), &pooled, positive, calibrate, aim, &meter)
    };
    let mut measured = Vec::new();
    for (name, pipeline) in candidates {
        let name = name.as_ref();
        measured.push(measure(name, pipeline).map_err(|error| of_candidate(name, error))?);
    }
    Ok(Comparison::new(&measured, aim.measure(), notes))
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
