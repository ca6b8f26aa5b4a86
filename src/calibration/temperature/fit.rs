//! From labelled rows to a curve: which rows and classes take part, and what the others get.

use super::curve::{Curve, flatten, into_gaps};
use super::knee;
use super::likelihood::{Likelihood, Solution};
use super::rows::Rows;
use super::scores::Kind;
use crate::base::float;
use crate::base::solve::bisect;
use crate::base::weights::{WeightKind, Weights};
use crate::calibration::evidence;
use crate::calibration::tails::Tails;
use crate::{Error, Result};

/// The most classes that get a bias each. Their Hessian then takes 200 MB.
const MOST_BIASES: usize = 5000;

/// What to fit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Family {
    pub(super) biased: bool,
    /// Whether the temperature leaves 1 only as far as the rows bear out.
    pub(super) shrunk: bool,
}

impl Family {
    /// Refuses more biases than can be fitted, given each row's class.
    pub(super) fn check(self, codes: &[u32], classes: usize, weights: &Weights<'_>) -> Result<()> {
        let mut present = vec![false; classes];
        let kept = (0..codes.len()).filter(|&row| weights.get(row) > 0.0);
        kept.for_each(|row| present[codes[row] as usize] = true);
        let found = present.iter().filter(|&&present| present).count();
        if !self.biased || found <= MOST_BIASES {
            return Ok(());
        }
        Err(Error::ClassCount {
            argument: "actual",
            found,
            expected: "at most 5,000 for a bias each (`TemperatureScaling` takes more with \
                       `bias_corrected(false)`)",
        })
    }
}

pub(super) fn fit(mut rows: Rows, kind: Kind, family: Family) -> Result<Curve> {
    let floor = (kind == Kind::Probabilities).then(|| rows.take_logarithms());
    (rows.values.chunks_exact_mut(rows.classes)).for_each(into_gaps);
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
    let (tails, mut solution) = knee::choose(&rows, &|tails, near| {
        likelihood(tails)?.fit(family.biased, near)
    })?;
    if family.shrunk {
        solution = likelihood(tails)?.shrink(solution);
    }
    let temperature = solution.temperature;
    let mut biases = match absent.is_empty() {
        true => solution.biases,
        false => with_absent_classes(&rows, tails, &solution, [&absent, &fitted]),
    };
    let mean = biases.iter().sum::<f64>() / biases.len() as f64;
    biases.iter_mut().for_each(|bias| *bias -= mean);
    Ok(Curve {
        temperature,
        biases,
        floor,
        tails,
    })
}

/// The biases of all classes. The absent ones share what Good and Turing expect of unseen classes.
fn with_absent_classes(
    rows: &Rows,
    tails: Tails,
    solution: &Solution,
    [absent, present]: [&[usize]; 2],
) -> Vec<f64> {
    let usual = solution.biases.iter().sum::<f64>() / present.len() as f64;
    let mut biases = vec![usual; rows.classes];
    for (&class, &bias) in present.iter().zip(&solution.biases) {
        biases[class] = bias;
    }

    let mut logits = Vec::new();
    let log_odds_of_absence = rows.iter().map(|(gaps, _)| {
        let logit = |&k: &usize| flatten(gaps[k], tails) / solution.temperature + biases[k];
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
