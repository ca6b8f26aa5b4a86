//! Maximises the likelihood: a rough start, EM steps, then damped Newton steps on the simplex.

use super::objective::{Derivatives, LogLikelihood};
use crate::base::solve::{Face, Quadratic, with_diagonal};
use crate::base::{float, memory};
use crate::data::Weighted;
use crate::prevalence::sample::ProbabilityRows;
use crate::{Error, Result};

/// From this many rows on, the search starts from the optimum for every [`THINNING`]th of them.
const MANY_ROWS: usize = 100_000;

/// A prime, so that rows which repeat in a cycle are unlikely to be in step with it.
const THINNING: usize = 31;

/// EM steps cost half a Newton step and cover most of the distance when the classifier is strong.
const EM_STEPS: usize = 2;

/// The most by which an EM step divides a share, so that rounding cannot take one to 0.
const EM_SHRINK: f64 = 1e6;

/// A rough start gets an EM step if that would multiply some share by more than this.
const EM_GROWTH: f64 = 1.5;

/// The information matrix is reused until some share has changed by this fraction. Newton's method
/// then still gains about three digits a step, and a step takes time linear in the classes per row.
const STALE_CHANGE: f64 = 1e-3;

/// The fraction of its likelihood that a row may lose in one step. Newton's method recovers from a
/// larger loss only by doubling, one step at a time.
const ALLOWED_LOSS: f64 = 0.9;

/// A loss up to which a Newton step d is sure to raise the likelihood: ln(1 + a) ≥ a − a² for a ≥
/// −1/2, so the gain is at least g · d − dᵀ H d, which is 0 or more for the step that maximises the
/// quadratic.
const SAFE_LOSS: f64 = 0.5;

/// Relative differences in likelihood below this are taken for the rounding of `f32` input.
const RESOLUTION: f64 = 1e-6;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Optimum {
    pub(super) shares: Vec<f64>,
    pub(super) gap: f64,
    pub(super) iterations: usize,
}

pub(super) fn maximize(
    sample: &ProbabilityRows<'_>,
    prior: &[f64],
    tolerance: f64,
    max_iterations: usize,
) -> Result<Optimum> {
    let objective = &LogLikelihood::new(sample, prior);
    let (mut shares, mut derivatives) = start(objective, rough_optimum(sample, prior), prior.len());
    let (mut information_at, mut iterations) = (shares.clone(), 0);
    loop {
        // Only a Newton step gives exact zeros, so one is taken even if the gap is already met.
        let target = newton_target(&shares, &derivatives).ok_or(FLAT)?;
        let fraction = step_fraction(objective, &shares, &target);
        for (share, target) in shares.iter_mut().zip(target) {
            *share = (1.0 - fraction) * *share + fraction * target;
        }
        normalize(&mut shares);
        let mut pairs = information_at.iter().zip(&shares);
        if pairs.all(|(then, now)| (now - then).abs() <= STALE_CHANGE * then) {
            derivatives.excess = objective.excess(&shares);
        } else {
            (derivatives, information_at) = (objective.derivatives(&shares), shares.clone());
        }
        iterations += 1;

        let mut values = derivatives.information.iter().chain(&derivatives.excess);
        let finite = values.all(|x| x.is_finite());
        let gap = float::max(&derivatives.excess).max(0.0);
        if finite && gap <= tolerance {
            check_unique(&shares, &derivatives)?;
            return Ok(Optimum {
                shares,
                gap,
                iterations,
            });
        }
        if !finite || iterations == max_iterations {
            return Err(Error::NotConverged {
                method: "maximum likelihood",
                iterations,
                gap: if finite { gap } else { f64::INFINITY },
                tolerance,
                remedy: "raise `max_iterations` or `tolerance`",
            });
        }
    }
}

/// The shares from which Newton's method starts, and the derivatives there.
fn start(
    objective: &LogLikelihood<'_>,
    rough: Option<Vec<f64>>,
    classes: usize,
) -> (Vec<f64>, Derivatives) {
    let mut shares;
    if let Some(rough) = rough {
        shares = rough;
        let derivatives = objective.derivatives(&shares);
        if 1.0 + float::max(&derivatives.excess) <= EM_GROWTH {
            return (shares, derivatives);
        }
        // One step restores a class whose rows the thinning skipped.
        em_step(&mut shares, &derivatives.excess);
    } else {
        shares = vec![1.0 / classes as f64; classes];
        for _ in 0..EM_STEPS {
            let excess = objective.excess(&shares);
            em_step(&mut shares, &excess);
        }
    }
    let derivatives = objective.derivatives(&shares);
    (shares, derivatives)
}

fn em_step(shares: &mut [f64], excess: &[f64]) {
    for (share, excess) in shares.iter_mut().zip(excess) {
        *share *= (1.0 + excess).max(EM_SHRINK.recip());
    }
    normalize(shares);
}

/// The optimum for a thinned copy of a large sample, with every share above 0.
fn rough_optimum(sample: &ProbabilityRows<'_>, prior: &[f64]) -> Option<Vec<f64>> {
    if sample.rows < MANY_ROWS {
        return None;
    }
    let rows = (0..sample.rows).step_by(THINNING);
    let weights: Vec<f64> = rows.clone().map(|row| sample.weights.get(row)).collect();
    let mut values = memory::filled("a thinned copy", weights.len() * prior.len(), 0.0).ok()?;
    for (row, into) in rows.zip(values.chunks_exact_mut(prior.len())) {
        sample.read_row(row, into);
    }
    let values = memory::matrix(weights.len(), prior.len(), values).ok()?;
    let thinned = Weighted::counts(&values, &weights);
    let thinned = ProbabilityRows::matrix("probabilities", thinned, prior.len()).ok()?;
    let mut shares = maximize(&thinned, prior, 1e-6, 20).ok()?.shares;
    let one_row = 1.0 / weights.len() as f64;
    shares
        .iter_mut()
        .for_each(|share| *share = share.max(one_row));
    normalize(&mut shares);
    Some(shares)
}

/// The maximum on the simplex of the likelihood's quadratic approximation.
fn newton_target(shares: &[f64], derivatives: &Derivatives) -> Option<Vec<f64>> {
    // A little more curvature makes the step unique, and does not move the optimum.
    let hessian = with_diagonal(&derivatives.information, |_, x| x * (1.0 + 1e-10) + 1e-20);
    Quadratic {
        hessian: &hessian,
        pull: &derivatives.excess,
        origin: shares,
    }
    .minimize_on_simplex()
}

/// How far to go towards `target` so that the likelihood rises and no row's falls too far.
fn step_fraction(objective: &LogLikelihood<'_>, shares: &[f64], target: &[f64]) -> f64 {
    let pairs = || shares.iter().zip(target);
    // No row loses a larger fraction than the share that loses most, which saves a pass.
    if pairs().all(|(from, to)| from - to <= SAFE_LOSS * from) {
        return 1.0;
    }
    let step =
        |fraction: f64| -> Vec<f64> { pairs().map(|(from, to)| fraction * (to - from)).collect() };
    let loss = objective.largest_loss(shares, &step(1.0));
    let fraction = ALLOWED_LOSS / loss.max(ALLOWED_LOSS);
    if loss <= SAFE_LOSS || objective.gain(shares, &step(fraction)) > 0.0 {
        fraction
    } else {
        SAFE_LOSS / loss
    }
}

/// Returns an error if the likelihood is flat in some direction at the optimum.
fn check_unique(shares: &[f64], derivatives: &Derivatives) -> Result<()> {
    // A class near 0 whose gradient points firmly outwards stays there, whatever the curvature.
    let movable: Vec<bool> = shares
        .iter()
        .zip(&derivatives.excess)
        .map(|(&share, &excess)| share > RESOLUTION || excess > -RESOLUTION)
        .collect();
    let noise = RESOLUTION * RESOLUTION;
    let firm = with_diagonal(&derivatives.information, |_, x| x - noise * (1.0 + x));
    Face::new(&firm, &movable).map(drop).ok_or(FLAT)
}

fn normalize(shares: &mut [f64]) {
    let total: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
}

const FLAT: Error = Error::NotIdentifiable {
    quantity: "the prevalence",
    cause: "many class priors are equally likely, so use a model that tells the classes apart, \
            or merge the classes that it cannot",
};

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::base::seed::Stream;

    #[test]
    fn every_step_climbs_and_spares_every_row() {
        let mut stream = Stream::new(1, &[]);
        for case in 0..300 {
            let mut uneven = || {
                let mut shares = [(); 3].map(|()| stream.unit().powi(4) + 1e-9);
                let total: f64 = shares.iter().sum();
                shares.iter_mut().for_each(|share| *share /= total);
                shares
            };
            let shares = uneven();
            let p = Array2::from(Vec::from_iter((0..8).map(|_| uneven())));
            let sample = ProbabilityRows::matrix("probabilities", p.view().into(), 3).unwrap();
            let objective = LogLikelihood::new(&sample, &[1.0 / 3.0; 3]);
            let target = newton_target(&shares, &objective.derivatives(&shares)).unwrap();
            let fraction = step_fraction(&objective, &shares, &target);
            assert!((SAFE_LOSS..=1.0).contains(&fraction), "{case}");

            let moved = [0, 1, 2].map(|k| shares[k] + fraction * (target[k] - shares[k]));
            let ratios = p.dot(&ndarray::arr1(&moved)) / p.dot(&ndarray::arr1(&shares));
            assert!(ratios.ln().sum() > 0.0, "{case}");
            let spared = |&ratio: &f64| 1.0 - ratio <= ALLOWED_LOSS + 1e-9;
            assert!(ratios.iter().all(spared), "{case}");
        }
    }

    /// One row in 100 is certain of the first class, and Newton's step from 2% goes nearly to 0.
    #[test]
    fn a_step_that_would_fall_is_cut_to_the_safe_loss() {
        let p = Array2::from_shape_fn((100, 2), |(row, k)| f64::from(k == row.min(1)));
        let sample = ProbabilityRows::matrix("probabilities", p.view().into(), 2).unwrap();
        let (objective, shares) = (LogLikelihood::new(&sample, &[0.5; 2]), [0.02, 0.98]);
        let target = newton_target(&shares, &objective.derivatives(&shares)).unwrap();
        let step = step_fraction(&objective, &shares, &target) * (target[0] - shares[0]);
        assert!((step + SAFE_LOSS * shares[0]).abs() < 1e-12, "{step}");
    }
}
