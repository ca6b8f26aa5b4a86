//! Early stopping: chooses the number of rounds by growing the folds' models side by side.
//!
//! The loss of one fold is noisy when a class is rare, and a model that stopped on its own held-out
//! rows would score too well on them. So the folds' losses are added, and all stop together.

use super::booster::Booster;
use super::cases::Cases;
use super::model::BoostedModel;
use super::options::TreeOptions;
use super::scored::Scored;
use crate::Result;
use crate::base::parallel;
use crate::base::progress::{Callback, Meter};

/// The rounds between two evaluations of the loss.
const STEP: usize = 5;
const MOST_ROUNDS: usize = 1000;
/// The minimum of the rounds times the learning rate. With few rare rows the ranking still improves
/// after the log loss has started to rise.
const LEAST_PATH: f64 = 4.0;
/// The rounds times the learning rate within which the loss must fall by the share [`TOLERANCE`].
const PATIENCE: f64 = 2.0;
const TOLERANCE: f64 = 0.002;

/// A model in training, and the rows that are held out from it.
#[derive(Debug)]
pub(crate) struct Fold {
    booster: Booster,
    held_out: Scored,
}

impl Fold {
    pub(super) fn new(
        training: &Cases<'_>,
        held_out: &Cases<'_>,
        settings: &TreeOptions,
        seed: u64,
    ) -> Result<Self> {
        let booster = Booster::new(training, settings, seed)?;
        Ok(Self {
            held_out: booster.hold_out(held_out)?,
            booster,
        })
    }
}

/// The number of rounds with the least held-out loss, and each fold's model of that many.
pub(super) fn stop_early(
    mut folds: Vec<Fold>,
    rate: f64,
    report: Callback<'_>,
) -> Result<(usize, Vec<BoostedModel>)> {
    let least = (LEAST_PATH / rate).min(100.0) as usize;
    let patience = (PATIENCE / rate).clamp(20.0, 100.0) as usize;
    let meter = Meter::start(report, MOST_ROUNDS * folds.len())?;
    let (mut rounds, mut best, mut lowest) = (0, 0, f64::INFINITY);
    // The last round that did clearly better, and its loss.
    let (mut improved, mut to_beat) = (0, f64::INFINITY);
    while rounds < MOST_ROUNDS && rounds < improved + patience {
        let advance = |fold: &mut Fold| {
            for _ in 0..STEP {
                fold.booster.round(rate)?;
                meter.advance(1)?;
            }
            Ok(fold.booster.loss(&mut fold.held_out))
        };
        let loss = parallel::map(&mut folds, advance)
            .into_iter()
            .sum::<Result<f64>>()?;
        rounds += STEP;
        if loss < lowest || rounds <= least {
            (best, lowest) = (rounds, loss);
        }
        if loss < to_beat || rounds <= least {
            (improved, to_beat) = (rounds, loss * (1.0 - TOLERANCE));
        }
    }
    meter.advance((MOST_ROUNDS - rounds) * folds.len())?;
    Ok((
        best,
        folds
            .into_iter()
            .map(|fold| fold.booster.into_model(best))
            .collect(),
    ))
}
