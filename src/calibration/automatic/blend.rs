//! How much isotonic regression to blend into the line, by cross-validated log loss.

use crate::Result;
use crate::base::float::{logit, softplus};
use crate::base::memory;
use crate::base::seed::Stream;
use crate::calibration::evidence::CONVINCING;
use crate::calibration::sample::Sample;
use crate::calibration::{Isotonic, line};

const FOLDS: u8 = 5;
/// With fewer rows in a class, cross-validation would choose by luck.
const FEWEST_ROWS: f64 = 20.0;
/// The shares to try. The line keeps some, since isotonic regression alone makes ties.
const SHARES: [f64; 3] = [0.3, 0.6, 0.9];

/// Isotonic regression's share of the log odds: that of least loss among those that beat the line
/// alone convincingly and by a standard error, or else 0. `sample` has one tie for each row.
pub(super) fn isotonic_share(sample: &Sample) -> Result<f64> {
    if sample.counts.iter().any(|&rows| rows < FEWEST_ROWS) {
        return Ok(0.0);
    }
    let folds = folds(sample)?;
    let (mut gains, mut variances) = ([0.0; SHARES.len()], [0.0; SHARES.len()]);
    for fold in 0..FOLDS {
        let training = sample.filter(|at| folds[at] != fold)?;
        let line = line::shrunk(&training.condensed())?;
        let isotonic = Isotonic::of_sample(&training);
        for ((positive, tie), _) in sample.iter().zip(&folds).filter(|(_, of)| **of == fold) {
            let straight = line.slopes[0] * tie.score + line.intercept;
            let step = logit(isotonic.at(tie.score)) - straight;
            let loss = |log_odds: f64| softplus(if positive { -log_odds } else { log_odds });
            let (weight, alone) = (tie.mass / sample.total(), loss(straight));
            for (at, share) in SHARES.iter().enumerate() {
                let gain = weight * (alone - loss(straight + share * step));
                gains[at] += gain;
                variances[at] += gain * gain;
            }
        }
    }
    let least = CONVINCING / sample.rows;
    let better = (0..SHARES.len()).filter(|&at| gains[at] > variances[at].sqrt().max(least));
    let best = better.max_by(|&a, &b| gains[a].total_cmp(&gains[b]));
    Ok(best.map_or(0.0, |at| SHARES[at]))
}

/// Each row's fold, stratified by class. The rows are sorted, so their given order plays no part.
///
/// They are shuffled, not dealt in turn: that would give every fold the same chance clusters, and
/// reward a fit for following them.
fn folds(sample: &Sample) -> Result<Vec<u8>> {
    let in_turn = (0..sample.ties.len()).map(|at| (at % usize::from(FOLDS)) as u8);
    let mut folds = memory::collect("the folds", in_turn)?;
    let mut stream = Stream::new(0, &[]);
    for side in <[&mut [u8]; 2]>::from(folds.split_at_mut(sample.side(false).len())) {
        stream.choose(side, side.len());
    }
    Ok(folds)
}
