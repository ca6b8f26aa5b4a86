//! Logistic regression on one or two features, toward Platt's smoothed targets.

use super::labelled::Labelled;
use super::newton::{self, Expansion};
use crate::base::{memory, parallel};
use crate::{Error, Result};

/// Beyond this many rows, a target could not be told from 0 or 1.
const LARGEST_COUNT: f64 = 1e15;
const ROWS_PER_TASK: usize = parallel::CHUNK / 8;

/// A feature, centred and brought within [−1, 1], so that its units play no part in the fit.
#[derive(Debug)]
pub(super) struct Feature {
    values: Vec<f64>,
    center: f64,
    /// Half the range, which unlike the range cannot overflow. 0 for a constant.
    half_range: f64,
}

impl Feature {
    pub(super) fn new(labelled: &Labelled<'_>, value: impl Fn(usize) -> f64) -> Result<Self> {
        let mut values = memory::filled("a copy of the input", labelled.len(), 0.0)?;
        let (mut lowest, mut highest, mut mean) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        for row in labelled.kept() {
            values[row] = value(row);
            lowest = lowest.min(values[row]);
            highest = highest.max(values[row]);
            mean += labelled.share(row) * values[row];
        }
        let center = mean.clamp(lowest, highest);
        let half_range = highest / 2.0 - lowest / 2.0;
        for row in labelled.kept() {
            values[row] = if half_range > 0.0 {
                (values[row] / 2.0 - center / 2.0) / half_range
            } else {
                0.0
            };
        }
        Ok(Self {
            values,
            center,
            half_range,
        })
    }
}

/// Log odds that are linear in the features, in their original units.
#[derive(Debug)]
pub(super) struct Fit<const N: usize> {
    pub(super) slopes: [f64; N],
    pub(super) intercept: f64,
    pub(super) loss: f64,
}

pub(super) fn fit<const N: usize>(
    method: &'static str,
    labelled: &Labelled<'_>,
    features: [&Feature; N],
) -> Result<Fit<N>> {
    let doubts = doubts(labelled);
    let [negative, positive] = labelled
        .masses
        .map(|mass| mass / (labelled.masses[0] + labelled.masses[1]));
    let toward_positive = positive * (1.0 - doubts[1]) + negative * doubts[0];
    let toward_negative = negative * (1.0 - doubts[0]) + positive * doubts[1];
    let mut start = vec![0.0; N + 1];
    start[N] = (toward_positive / toward_negative).ln();

    let (point, loss) = newton::minimize(method, start, 0.0, |point| {
        let parts = parallel::map_ranges(labelled.len(), ROWS_PER_TASK, |rows| {
            expand(labelled, features, doubts, point, rows)
        });
        Expansion::sum(N + 1, parts)
    })?;

    let (mut slopes, mut intercept) = ([0.0; N], point[N]);
    for (at, feature) in features.iter().enumerate() {
        if feature.half_range > 0.0 {
            slopes[at] = point[at] / 2.0 / feature.half_range;
            intercept -= slopes[at] * feature.center;
        }
    }
    if !slopes.iter().chain([&intercept]).all(|v| v.is_finite()) {
        return Err(Error::OutOfRange {
            quantity: "the fitted slope",
            remedy: "multiply the scores by a constant that brings their range near 1",
        });
    }
    Ok(Fit {
        slopes,
        intercept,
        loss,
    })
}

/// How far the targets of negative and positive rows lie from 0 and 1: 1 / (rows + 2).
fn doubts(labelled: &Labelled<'_>) -> [f64; 2] {
    let mean_weight =
        |outcome: usize| labelled.masses[outcome] / labelled.kept_of(outcome == 1).count() as f64;
    let one_row = mean_weight(0).min(mean_weight(1)).min(1.0);
    labelled
        .masses
        .map(|mass| 1.0 / ((mass / one_row).min(LARGEST_COUNT) + 2.0))
}

fn expand<const N: usize>(
    labelled: &Labelled<'_>,
    features: [&Feature; N],
    doubts: [f64; 2],
    point: &[f64],
    rows: std::ops::Range<usize>,
) -> Expansion {
    const { assert!(N < 3) };
    let (mut loss, mut gradient, mut hessian) = (0.0, [0.0; 3], [[0.0; 3]; 3]);
    for row in rows {
        let mut x = [1.0; 3];
        (0..N).for_each(|at| x[at] = features[at].values[row]);
        let outcome = usize::from(labelled.sides.is_positive[row]);
        let (sign, doubt, share) = ([-1.0, 1.0][outcome], doubts[outcome], labelled.share(row));
        // Working with the log odds of the row's own outcome keeps small losses accurate.
        let margin = sign * (0..=N).map(|at| point[at] * x[at]).sum::<f64>();
        let small = (-margin.abs()).exp();
        let likelier = 1.0 / (1.0 + small);
        let wrong = if margin < 0.0 { 1.0 } else { small } * likelier;
        loss += share * ((-margin).max(0.0) + small.ln_1p() + doubt * margin);
        let slope = share * sign * (doubt - wrong);
        let curvature = share * small * likelier * likelier;
        for i in 0..=N {
            gradient[i] += slope * x[i];
            (0..=i).for_each(|j| hessian[i][j] += curvature * x[i] * x[j]);
        }
    }
    let lines = hessian[..=N].iter().flat_map(|line| &line[..=N]);
    Expansion {
        loss,
        gradient: gradient[..=N].to_vec(),
        hessian: lines.copied().collect(),
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use ndarray::aview1;

    use super::*;
    use crate::base::weights::Weights;

    const ACTUAL: [bool; 4] = [true, false, true, false];
    const WEIGHTS: [f64; 4] = [1.0, 4.0, 2.0, 3.0];

    fn labelled() -> Labelled<'static> {
        let weights = Weights::new(aview1(&WEIGHTS), ("actual", 4)).unwrap();
        Labelled::new(aview1(&ACTUAL), ("scores", 4), &true, weights).unwrap()
    }

    #[test]
    fn a_feature_is_centered_on_its_mean_and_divided_by_its_range() {
        let feature = Feature::new(&labelled(), |row| [12.0, 2.0, 5.0, 10.0][row]).unwrap();
        assert_relative_eq!(feature.values[..], [0.6, -0.4, -0.1, 0.4], epsilon = 1e-12);
    }

    #[test]
    fn the_loss_is_the_cross_entropy_with_its_derivatives() {
        let labelled = labelled();
        let [u, v] = [[3.0, -1.0, 0.5, 2.0], [0.0, 5.0, 4.0, 1.0]]
            .map(|values| Feature::new(&labelled, |row| values[row]).unwrap());
        let at = |point: &[f64]| expand(&labelled, [&u, &v], [0.1, 0.2], point, 0..4);
        let point = [2.0, -0.7, 0.3];
        let loss = |row: usize| {
            let log_odds = point[0] * u.values[row] + point[1] * v.values[row] + point[2];
            let p = 1.0 / (1.0 + (-log_odds).exp());
            let target = if ACTUAL[row] { 0.8 } else { 0.1 };
            -WEIGHTS[row] / 10.0 * (target * p.ln() + (1.0 - target) * (1.0 - p).ln())
        };
        assert_relative_eq!(at(&point).loss, (0..4).map(loss).sum(), epsilon = 1e-12);
        newton::assert_derivatives(&point, at);
    }
}
