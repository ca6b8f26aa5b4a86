//! Choosing among pipelines on the same folds.

mod measure;
mod paired;
mod table;

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{AsArray, Ix2};

pub use self::measure::Measure;
use self::measure::Measured;
pub use self::table::Comparison;
use super::policy::find_positive;
use super::run::Run;
use super::{Classifier, FitOptions, Pipeline, Rule, Transform, pooled};
use crate::{Error, Float, Label, Result};

/// Cross-validates named pipelines on the same folds, and chooses one for `rule`.
///
/// The first is the default, so list the simplest first: another is chosen only if it is measurably
/// better, in cost for a cost rule and in average precision for a guarantee. Pipelines of different
/// learners go in one list once they are [`boxed`](Pipeline::boxed).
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
/// others before the last.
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
    for (_, pipeline) in candidates {
        pipeline.settings.check(run.is_weighted())?;
    }
    let (rule, mut splitter) = (rule.into(), run.splitter()?);
    if let Rule::Guarantee(guarantee) = rule {
        let promised_on = splitter.holdout(guarantee, positive)?.test;
        splitter.set_aside(&promised_on);
    }
    let parts = splitter.folds()?;
    if parts.is_empty() {
        let found = format_args!("a list with no rows to compare on");
        let expected = "test rows with weight, besides the last split's for a guarantee";
        return Err(Error::parameter("splits", found, expected));
    }
    run.check(&parts)?;

    let meter = run.start(candidates.len() * parts.len())?;
    let mut measured = Vec::new();
    for (name, pipeline) in candidates {
        let held_out = run.cross_fit(pipeline, &parts, &meter)?;
        let calibrate = pipeline.settings.calibrate;
        let learnt = pooled::typical_mix(&held_out);
        let mut held_out = pooled::aligned(held_out, &learnt)?;
        if !calibrate {
            held_out = pooled::corrected(&held_out, &run.masses())?;
        }
        let pooled = run.pool(&held_out);
        let name = name.as_ref().to_owned();
        measured.push(Measured::new(name, &pooled, positive, calibrate, rule)?);
    }
    Ok(Comparison::new(&measured, rule))
}
