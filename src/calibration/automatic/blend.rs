//! How much isotonic regression to blend into the line, by cross-validated log loss.

use crate::Result;
use crate::base::float::{logit, softplus};
use crate::calibration::evidence::CONVINCING;
use crate::calibration::logistic::Fit;
use crate::calibration::sample::Sample;
use crate::calibration::{Isotonic, folds, line};

/// With fewer rows in a class, cross-validation would choose by luck.
const FEWEST_ROWS: f64 = 20.0;
/// The shares to try. The line keeps some, since isotonic regression alone makes ties.
const SHARES: [f64; 3] = [0.3, 0.6, 0.9];

/// Isotonic regression's share of the log odds: that of least loss among those that beat the line
/// alone convincingly and by a standard error, or else 0. `whole` is the line of all the rows.
pub(super) fn isotonic_share(sample: &Sample, whole: Fit<1>) -> Result<f64> {
    if sample.counts.iter().any(|&rows| rows < FEWEST_ROWS) {
        return Ok(0.0);
    }
    let (mut gains, mut variances) = ([0.0; SHARES.len()], [0.0; SHARES.len()]);
    folds::for_each(sample, |held_out| {
        let training = sample.without(held_out)?;
        let line = line::shrunk(&training.condensed(), Some(whole))?;
        let isotonic = Isotonic::of_sample(&training);
        for ((positive, tie), cases) in sample.iter().zip(held_out).filter(|(_, n)| **n > 0.0) {
            let straight = line.slopes[0] * tie.score + line.intercept;
            let step = logit(isotonic.at(tie.score)) - straight;
            let loss = |log_odds: f64| softplus(if positive { -log_odds } else { log_odds });
            let (weight, alone) = (
                tie.mass / sample.cases(tie) / sample.total(),
                loss(straight),
            );
            for (at, share) in SHARES.iter().enumerate() {
                let gain = weight * (alone - loss(straight + share * step));
                gains[at] += cases * gain;
                variances[at] += cases * gain * gain;
            }
        }
        Ok(())
    })?;
    let least = CONVINCING / sample.rows;
    let better = (0..SHARES.len()).filter(|&at| gains[at] > variances[at].sqrt().max(least));
    let best = better.max_by(|&a, &b| gains[a].total_cmp(&gains[b]));
    Ok(best.map_or(0.0, |at| SHARES[at]))
}
