//! What counts as withstanding damage.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::{BinaryCounts, Guarantee, Ranking};
use counterweight::pipeline::{Classifier, Fitted, Pipeline, Rule};
use counterweight::{Error, Float, Result};
use ndarray::Array1;

use super::damage::Damage;
use super::subjects::{Both, Model};
use super::{Rows, damage};
use crate::common;

/// Rows to fit on, and new rows to judge by.
#[derive(Clone)]
pub struct Case {
    pub train: Rows,
    pub new: Rows,
    /// Two columns of numbers, to damage.
    pub numeric: [usize; 2],
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Aim {
    Cost,
    Recall,
    FalsePositives,
    Precision,
}

const AIMS: [Aim; 4] = [Aim::Cost, Aim::Recall, Aim::FalsePositives, Aim::Precision];
const RECALL: f64 = 0.8;
const FALSE_POSITIVES: f64 = 0.1;
const PRECISION: f64 = 0.3;

/// How a fit did on the new rows.
#[derive(Debug, Clone, Copy)]
struct Outcome {
    /// From 0 for perfect decisions to about 1 for those of no use.
    loss: f64,
    /// The standard errors by which the new rows fall short of a guarantee.
    shortfall: f64,
}

impl Aim {
    /// A miss costs as much as the odds against a positive, so deciding all alike costs 1 either way.
    fn rule(self, case: &Case) -> Rule {
        let [negatives, positives] =
            [false, true].map(|class| case.new.of_class(class).len() as f64);
        let miss = FalseNegative(negatives / positives);
        match self {
            Self::Cost => BinaryCosts::new(FalsePositive(1.0), miss).unwrap().into(),
            Self::Recall => Guarantee::recall(RECALL).into(),
            Self::FalsePositives => Guarantee::false_positive_rate(FALSE_POSITIVES).into(),
            Self::Precision => Guarantee::precision(PRECISION).into(),
        }
    }

    fn outcome(self, actual: &[bool], flagged: &Array1<bool>) -> Outcome {
        let counts = BinaryCounts::from_decisions(actual, flagged, &true).unwrap();
        let misses = counts.false_negatives() / counts.positives();
        let alarms = counts.false_positives() / counts.negatives();
        let excess = |errors: f64, rows: f64, limit: f64| {
            (errors - limit * rows) / (rows.max(1.0) * limit * (1.0 - limit)).sqrt()
        };
        let (loss, shortfall) = match self {
            Self::Cost => (misses + alarms, 0.0),
            Self::Recall => (
                alarms,
                excess(counts.false_negatives(), counts.positives(), 1.0 - RECALL),
            ),
            Self::FalsePositives => (
                misses,
                excess(
                    counts.false_positives(),
                    counts.negatives(),
                    FALSE_POSITIVES,
                ),
            ),
            Self::Precision => (
                misses,
                excess(counts.false_positives(), counts.flagged(), 1.0 - PRECISION),
            ),
        };
        Outcome { loss, shortfall }
    }
}

fn fit<F: Float, M: Classifier<F> + Send>(
    pipeline: &Pipeline<'_, F, bool, M>,
    case: &Case,
    aim: Aim,
    seed: u64,
) -> Result<Fitted<bool, M>> {
    let (x, y) = (&case.train.x, case.train.labels());
    pipeline.fit_binary(&x.mapv(F::from_f64), y, &true, aim.rule(case), seed)
}

fn judge<F: Float, M: Classifier<F> + Send>(
    pipeline: &Pipeline<'_, F, bool, M>,
    case: &Case,
    aim: Aim,
    seed: u64,
) -> Result<Outcome> {
    match fit(pipeline, case, aim, seed) {
        Ok(fitted) => Ok(aim.outcome(&case.new.y, &fitted.decide(&case.new.x.mapv(F::from_f64))?)),
        // Refusing a guarantee breaks none, and is of no use.
        Err(error) if aim != Aim::Cost && is_unprovable(&error) => Ok(Outcome {
            loss: 1.0,
            shortfall: 0.0,
        }),
        Err(error) => Err(error),
    }
}

fn is_unprovable(error: &Error) -> bool {
    matches!(
        error,
        Error::TooFewRows { .. }
            | Error::Infeasible { .. }
            | Error::Undefined {
                quantity: "a guaranteed threshold",
                ..
            }
    )
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The first `screen` cases try every damage. Few estimate the noise of a seed poorly, so a damage that
/// stands out is judged on all of them, where the allowance for noise is smaller.
pub fn failures<M: Model>(subject: &Both<M>, cases: &[Case], screen: usize) -> Vec<String> {
    let mut all = Vec::new();
    for aim in AIMS {
        let mut failed = against_clean(subject, &cases[..screen], aim, &damage::ALL);
        if !failed.is_empty() && screen < cases.len() {
            let suspects = Vec::from_iter(failed.iter().filter_map(|failure| failure.0));
            failed = against_clean(subject, cases, aim, &suspects);
        }
        let found = [
            Vec::from_iter(failed.into_iter().map(|failure| failure.1)),
            saved(subject, &cases[0], aim),
        ];
        all.extend(found.concat().iter().map(|text| format!("{aim:?}, {text}")));
    }
    all.extend(few_positives(subject, cases));
    all.iter()
        .map(|text| format!("{}: {text}", subject.name))
        .collect()
}

/// The loss may rise by a tenth, and by three times what another seed does to the clean fit.
fn against_clean<M: Model>(
    subject: &Both<M>,
    cases: &[Case],
    aim: Aim,
    damages: &[Damage],
) -> Vec<(Option<Damage>, String)> {
    const SEEDS: u64 = 3;
    let (mut clean, mut variance) = (0.0, 0.0);
    for case in cases {
        let loss = |seed| judge(&subject.double, case, aim, seed).map(|outcome| outcome.loss);
        let losses = match (0..SEEDS).map(loss).collect::<Result<Array1<f64>>>() {
            Ok(losses) => losses,
            Err(error) => return vec![(None, format!("clean: {error}"))],
        };
        clean += losses.mean().unwrap() / cases.len() as f64;
        variance += losses.var(1.0) / cases.len() as f64;
    }
    let noise = (variance * (1.0 + 1.0 / SEEDS as f64) / cases.len() as f64).sqrt();
    let most = 1.1 * clean + 3.0 * noise;

    let failure = |(name, spoil): Damage| {
        let outcome = |(mut case, seed): (Case, u64)| {
            spoil(&mut case);
            match name {
                damage::SINGLE => judge(&subject.single, &case, aim, seed),
                _ => judge(&subject.double, &case, aim, seed),
            }
        };
        let outcomes: Vec<Outcome> = match cases.iter().cloned().zip(0..).map(outcome).collect() {
            Ok(outcomes) => outcomes,
            Err(error) if error.to_string().contains("support for weights") => return None,
            Err(error) => return Some(format!("{name}: {error}")),
        };
        let loss = mean(outcomes.iter().map(|outcome| outcome.loss));
        // One fit in twenty may break its guarantee, but not the fits on average.
        let shortfall = mean(outcomes.iter().map(|outcome| outcome.shortfall));
        (loss > most || shortfall > 3.0 / (cases.len() as f64).sqrt()).then(|| {
            format!(
                "{name}: loss {loss:.3} for {clean:.3} (at most {most:.3}), {shortfall:.1} short"
            )
        })
    };
    damages
        .iter()
        .filter_map(|&damage| Some((Some(damage), failure(damage)?)))
        .collect()
}

/// Every format gives the decisions back.
fn saved<M: Model>(subject: &Both<M>, case: &Case, aim: Aim) -> Vec<String> {
    let Ok(fitted) = fit(&subject.double, case, aim, 0) else {
        return Vec::new();
    };
    let x = case.new.x.slice(ndarray::s![..;8, ..]);
    let (flagged, p) = (fitted.decide(x).unwrap(), fitted.probabilities(x).unwrap());
    let differs = |loaded: &Fitted<bool, M>| {
        let moved = (loaded.probabilities(x).unwrap() - &p).abs();
        loaded.decide(x).unwrap() != flagged || moved.iter().any(|&moved| moved > 1e-9)
    };
    let loaded = common::round_trips(&fitted);
    let changed = loaded.iter().filter(|(_, loaded)| differs(loaded));
    changed
        .map(|(format, _)| format!("changed by {format:?}"))
        .collect()
}

/// A fit keeps the model's ranking and is on average no worse than deciding all alike, and a
/// guarantee holds, unless the error says that the rows are too few.
fn few_positives<M: Model>(subject: &Both<M>, cases: &[Case]) -> Vec<String> {
    let (mut failures, mut costs, mut shortfalls) = (Vec::new(), Vec::new(), Vec::new());
    for (positives, (case, seed)) in [3, 5, 10]
        .into_iter()
        .flat_map(|few| cases.iter().zip(0..).map(move |case| (few, case)))
    {
        let mut case = case.clone();
        damage::keep_few(&mut case, positives);
        let Rows { x, y, .. } = &case.new;
        for aim in AIMS {
            let fitted = match fit(&subject.double, &case, aim, seed) {
                Ok(fitted) => fitted,
                Err(Error::ClassTooSmall { .. } | Error::NoBaseRows { .. }) => continue,
                Err(error) if aim != Aim::Cost && is_unprovable(&error) => continue,
                Err(error) => {
                    failures.push(format!("{aim:?}, {positives} positives: {error}"));
                    continue;
                }
            };
            let auc = |said: Array1<f64>| Ranking::new(y, &said, &true).unwrap().roc_auc();
            let (before, after) = (
                auc(fitted.scores(x).unwrap()),
                auc(fitted.probabilities(x).unwrap()),
            );
            if (after - before).abs() > 0.01 {
                failures.push(format!(
                    "{aim:?}, {positives} positives: AUC {after:.3} for {before:.3}"
                ));
            }
            let outcome = aim.outcome(y, &fitted.decide(x).unwrap());
            match aim {
                Aim::Cost => costs.push(outcome.loss),
                _ => shortfalls.push(outcome.shortfall),
            }
        }
    }
    let [cost, shortfall] = [costs, shortfalls].map(|values| mean(values.into_iter()));
    if cost > 1.05 || shortfall > 1.0 {
        failures.push(format!(
            "few positives: cost {cost:.3}, {shortfall:.1} short"
        ));
    }
    failures
}
