//! Chooses how much isotonic regression to blend into the logistic line, by cross-validated log
//! loss.

use crate::Result;
use crate::base::float::logit;
use crate::base::parallel;
use crate::calibration::evidence::CONVINCING;
use crate::calibration::folds::{FOLDS, Folds};
use crate::calibration::logistic::{LogisticFit, row_loss};
use crate::calibration::newton::Accuracy;
use crate::calibration::sorted_scores::LabelledScores;
use crate::calibration::{Isotonic, line};

/// With fewer rows in a class, cross-validation would choose by luck.
const FEWEST_ROWS: f64 = 20.0;
/// The shares of isotonic regression to try. None is 1, since isotonic regression alone makes ties.
const SHARES: [f64; 3] = [0.3, 0.6, 0.9];

/// Isotonic regression's share of the log odds. It is the share with the least loss among those
/// that beat the line by [`CONVINCING`] and by a standard error, or else 0. `whole` is the line
/// fitted to all the rows.
pub(super) fn isotonic_share(sorted: &LabelledScores, whole: LogisticFit<1>) -> Result<f64> {
    if sorted.counts.iter().any(|&rows| rows < FEWEST_ROWS) {
        return Ok(0.0);
    }
    let folds = Folds::new(sorted)?;
    let folds_per_task = parallel::rows_per_chunk(8 * sorted.ties.len());
    let tasks = parallel::map_ranges(FOLDS, folds_per_task, |range| {
        Vec::from_iter(range.map(|fold| held_out_gains(sorted, &folds.held_out(fold)?, whole)))
    });
    let (mut gains, mut variances) = ([0.0; SHARES.len()], [0.0; SHARES.len()]);
    for fold in tasks.into_iter().flatten() {
        for (at, [gain, variance]) in fold?.into_iter().enumerate() {
            gains[at] += gain;
            variances[at] += variance;
        }
    }
    let least = CONVINCING / sorted.rows;
    let better = (0..SHARES.len()).filter(|&at| gains[at] > variances[at].sqrt().max(least));
    let best = better.max_by(|&a, &b| gains[a].total_cmp(&gains[b]));
    Ok(best.map_or(0.0, |at| SHARES[at]))
}

/// For each share, the log loss that blending saves on one fold, and the variance of that saving.
fn held_out_gains(
    sorted: &LabelledScores,
    held_out: &[(usize, f64)],
    whole: LogisticFit<1>,
) -> Result<[[f64; 2]; SHARES.len()]> {
    let training = sorted.without(held_out)?;
    let accuracy = Accuracy::trial(training.rows);
    let line = line::shrunk(&training.condensed(), Some(whole), accuracy)?;
    let isotonic = Isotonic::of_sample(&training);
    let mut sums = [[0.0; 2]; SHARES.len()];
    // Scores ascend within a class, so most rows are on the same flat step as the row before.
    let (mut flat_step, mut isotonic_log_odds) = (f64::INFINITY..=f64::NEG_INFINITY, 0.0);
    for &(at, cases) in held_out {
        let tie = sorted.ties[at];
        if !flat_step.contains(&tie.score) {
            flat_step = isotonic.flat_from(tie.score);
            isotonic_log_odds = logit(isotonic.at(tie.score));
        }
        let sign = if sorted.is_positive(at) { 1.0 } else { -1.0 };
        let linear = line.slopes[0] * tie.score + line.intercept;
        let weight = tie.mass / sorted.cases(tie) / sorted.total();
        let line_loss = row_loss(sign * linear);
        for ([sum, variance], share) in sums.iter_mut().zip(SHARES) {
            let blended = linear + share * (isotonic_log_odds - linear);
            let gain = weight * (line_loss - row_loss(sign * blended));
            *sum += cases * gain;
            *variance += cases * gain * gain;
        }
    }
    Ok(sums)
}
