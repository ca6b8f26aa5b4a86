//! Fits temperature scaling to a calibration set, including classes that have no rows in it.

use super::curve::{TemperatureMap, flatten};
use super::knee;
use super::likelihood::{Likelihood, TemperatureFit};
use super::rows::CalibrationSet;
use super::scores::ScoreKind;
use crate::Result;
use crate::base::float;
use crate::base::solve::bisect;
use crate::base::weights::WeightKind;
use crate::calibration::evidence;
use crate::calibration::newton::Accuracy;
use crate::calibration::tails::Tails;

/// What to fit.
#[derive(Debug, Clone, Copy)]
pub(super) struct FitKind {
    pub(super) biased: bool,
    /// Whether the temperature is shrunk towards 1 where the evidence is weak.
    pub(super) shrunk: bool,
}

pub(super) fn fit(
    mut rows: CalibrationSet,
    kind: ScoreKind,
    family: FitKind,
) -> Result<TemperatureMap> {
    let floor = rows.make_relative(kind);
    rows.drop_impossible_rows();
    let masses = rows.masses();
    if rows.kind == WeightKind::Sampled {
        rows.one_row = evidence::effective_row(rows.labels.iter().copied(), &masses);
    }
    // The likeliest bias of a class without rows is −∞, so the others are fitted among themselves.
    let (fitted, absent): (Vec<usize>, Vec<usize>) =
        (0..rows.classes).partition(|&class| masses[class] > 0.0 || !family.biased);
    rows.check_direction()?;

    let likelihood = |tails| rows.only(&fitted, tails).map(Likelihood::new);
    let (tails, trial) = knee::choose(&rows, &|tails, near| {
        likelihood(tails)?.fit(family.biased, near, Accuracy::trial(rows.size()))
    })?;
    let likelihood = likelihood(tails)?;
    let mut solution = likelihood.fit(family.biased, Some(&trial), Accuracy::FULL)?;
    if family.shrunk {
        solution = likelihood.shrink(solution);
    }
    let temperature = solution.temperature;
    let mut biases = match absent.is_empty() {
        true => solution.biases,
        false => with_absent_classes(&rows, tails, &solution, [&absent, &fitted]),
    };
    let mean = biases.iter().sum::<f64>() / biases.len() as f64;
    biases.iter_mut().for_each(|bias| *bias -= mean);
    Ok(TemperatureMap {
        temperature,
        biases,
        floor,
        tails,
    })
}

/// The biases of all classes. The absent ones share the Good–Turing estimate of the probability of
/// an unseen class.
fn with_absent_classes(
    rows: &CalibrationSet,
    tails: Tails,
    solution: &TemperatureFit,
    [absent, present]: [&[usize]; 2],
) -> Vec<f64> {
    let usual = solution.biases.iter().sum::<f64>() / present.len() as f64;
    let mut biases = vec![usual; rows.classes];
    for (&class, &bias) in present.iter().zip(&solution.biases) {
        biases[class] = bias;
    }

    let mut logits = Vec::new();
    let log_odds_of_absence = rows.iter().map(|(row, _)| {
        let logit = |&k: &usize| flatten(row[k], tails) / solution.temperature + biases[k];
        let [absent, present] = [absent, present].map(|classes| {
            logits.clear();
            logits.extend(classes.iter().map(logit));
            float::softmax(&mut logits)
        });
        absent - present
    });
    let log_odds: Vec<f64> = log_odds_of_absence.collect();
    let masses = rows.masses();
    let total = masses.iter().sum::<f64>();
    let seen_once = present.iter().filter(|&&k| masses[k] < 1.5 * rows.one_row);
    let unseen = (seen_once.count() as f64).max(0.5) * rows.one_row;
    let factor = bisect(f64::MIN_POSITIVE, 1.0_f64.next_up(), |factor| {
        let (each, offset) = (log_odds.iter().zip(&rows.labels), factor.ln());
        let mass: f64 = each
            .map(|(z, row)| row.1 * float::sigmoid(z + offset))
            .sum();
        mass / total <= unseen / (total + unseen)
    });
    absent
        .iter()
        .for_each(|&class| biases[class] += factor.ln());
    biases
}
