//! Logistic regression on one or two features, toward Platt's smoothed targets.

use super::newton::{self, Expansion};
use super::sample::Sample;
use crate::base::float::{sigmoid, softplus};
use crate::base::{memory, parallel};
use crate::{Error, Result};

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
    /// `value` gives the feature of a score.
    pub(super) fn new(sample: &Sample, value: impl Fn(f64) -> f64) -> Result<Self> {
        let values = sample.ties.iter().map(|tie| value(tie.score));
        let mut values = memory::collect("a copy of the input", values)?;
        let (mut lowest, mut highest, mut mean) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        for (&value, tie) in values.iter().zip(&sample.ties) {
            lowest = lowest.min(value);
            highest = highest.max(value);
            mean += tie.mass / sample.total() * value;
        }
        let center = mean.clamp(lowest, highest);
        let half_range = highest / 2.0 - lowest / 2.0;
        for value in &mut values {
            *value = if half_range > 0.0 {
                (*value / 2.0 - center / 2.0) / half_range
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

    pub(super) fn range(&self) -> f64 {
        2.0 * self.half_range
    }

    /// That of its slope, if it says nothing about the labels. 0 for a constant.
    pub(super) fn standard_error(&self, sample: &Sample) -> f64 {
        if self.half_range == 0.0 {
            return 0.0;
        }
        let pairs = self.values.iter().zip(&sample.ties);
        let variance: f64 = pairs
            .map(|(x, tie)| tie.mass / sample.total() * x * x)
            .sum();
        let [negative, positive] = sample.masses.map(|mass| mass / sample.total());
        let information = sample.rows * negative * positive * variance;
        // Under one row's worth, a slope would take the log odds anywhere.
        0.5 / information.max(1e-4).sqrt() / self.half_range
    }
}

/// What the probabilities are fitted to.
#[derive(Debug, Clone, Copy)]
pub(super) enum Targets {
    Labels,
    /// 1 / (rows + 2) short of the label, which keeps a slope finite on separable rows. Both sides
    /// count their rows in one unit of weight, or else the heavier would move the class mix.
    Smoothed,
}

impl Targets {
    /// How far the targets of negative and positive rows lie from 0 and 1.
    fn doubts(self, sample: &Sample) -> [f64; 2] {
        match self {
            Self::Labels => [0.0; 2],
            Self::Smoothed => sample.masses.map(|mass| 1.0 / (sample.worth(mass) + 2.0)),
        }
    }
}

/// Log odds that are linear in the features, in their original units.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fit<const N: usize> {
    pub(super) slopes: [f64; N],
    pub(super) intercept: f64,
    /// The mean loss against the targets.
    pub(super) loss: f64,
    /// The mean loss against the labels.
    pub(super) log_loss: f64,
}

/// `near` is a fit to similar rows, if there is one. It only saves steps.
pub(super) fn fit<const N: usize>(
    method: &'static str,
    sample: &Sample,
    features: [&Feature; N],
    near: Option<Fit<N>>,
) -> Result<Fit<N>> {
    let doubts = Targets::Smoothed.doubts(sample);
    let near = near.map(|near| {
        let slopes = (0..N).map(|at| near.slopes[at] * features[at].range());
        slopes.chain([near.at_centers(features)]).collect()
    });
    let (point, loss) = minimize(method, (sample, doubts), (N, near), |point| {
        expand_all(sample, features, doubts, point)
    })?;
    let slopes = std::array::from_fn(|at| match features[at].half_range {
        0.0 => 0.0,
        half_range => point[at] / 2.0 / half_range,
    });
    in_original_units(sample, features, slopes, &point, (loss, doubts))
}

/// The best fit with the slope that is given beside the feature.
pub(super) fn fit_intercept(
    method: &'static str,
    sample: &Sample,
    (feature, slope): (&Feature, f64),
    targets: Targets,
    near: Option<Fit<1>>,
) -> Result<Fit<1>> {
    let (doubts, scaled) = (targets.doubts(sample), slope * feature.half_range * 2.0);
    check_finite(&[scaled])?;
    let near = near.map(|near| vec![near.at_centers([feature])]);
    let (point, loss) = minimize(method, (sample, doubts), (0, near), |point| {
        expand_all(sample, [feature], doubts, &[scaled, point[0]]).without_first()
    })?;
    in_original_units(
        sample,
        [feature],
        [slope],
        &[scaled, point[0]],
        (loss, doubts),
    )
}

impl<const N: usize> Fit<N> {
    fn at_centers(&self, features: [&Feature; N]) -> f64 {
        let terms = (0..N).map(|at| self.slopes[at] * features[at].center);
        self.intercept + terms.sum::<f64>()
    }
}

/// Finds this many `slopes` and an intercept. It starts `near` if that beats ignoring the features.
fn minimize(
    method: &'static str,
    (sample, doubts): (&Sample, [f64; 2]),
    (slopes, near): (usize, Option<Vec<f64>>),
    expand: impl Fn(&[f64]) -> Expansion,
) -> Result<(Vec<f64>, f64)> {
    let flat = flat_log_odds(sample, doubts);
    let flat_loss = sigmoid(flat) * softplus(-flat) + sigmoid(-flat) * softplus(flat);
    let near = near.map(|point| (expand(&point), point));
    let start = near
        .filter(|(here, _)| here.loss < flat_loss)
        .unwrap_or_else(|| {
            let mut point = vec![0.0; slopes];
            point.push(flat);
            (expand(&point), point)
        });
    newton::descend(method, start, 0.0, expand)
}

/// The best log odds among those that ignore the features.
fn flat_log_odds(sample: &Sample, doubts: [f64; 2]) -> f64 {
    let [negative, positive] = sample.masses;
    let toward_positive = positive * (1.0 - doubts[1]) + negative * doubts[0];
    let toward_negative = negative * (1.0 - doubts[0]) + positive * doubts[1];
    let [above, below] = [toward_positive, toward_negative].map(|mass| mass.max(0.0_f64.next_up()));
    above.ln() - below.ln()
}

fn in_original_units<const N: usize>(
    sample: &Sample,
    features: [&Feature; N],
    slopes: [f64; N],
    point: &[f64],
    (loss, doubts): (f64, [f64; 2]),
) -> Result<Fit<N>> {
    let at_centers = (0..N).map(|at| slopes[at] * features[at].center);
    let intercept = point[N] - at_centers.sum::<f64>();
    check_finite(&slopes).and(check_finite(&[intercept]))?;
    // Smoothing adds each row's doubt times its margin to its loss.
    let smoothing = sample.iter().enumerate().map(|(row, (positive, tie))| {
        let terms = (0..N).map(|at| point[at] * features[at].values[row]);
        let doubt = if positive { doubts[1] } else { -doubts[0] };
        tie.mass / sample.total() * doubt * (point[N] + terms.sum::<f64>())
    });
    Ok(Fit {
        slopes,
        intercept,
        loss,
        log_loss: loss - smoothing.sum::<f64>(),
    })
}

fn check_finite(values: &[f64]) -> Result<()> {
    if values.iter().all(|value| value.is_finite()) {
        return Ok(());
    }
    Err(Error::OutOfRange {
        quantity: "the fitted slope",
        remedy: "multiply the scores by a constant that brings their range near 1",
    })
}

fn expand_all<const N: usize>(
    sample: &Sample,
    features: [&Feature; N],
    doubts: [f64; 2],
    point: &[f64],
) -> Expansion {
    let parts = parallel::map_ranges(sample.ties.len(), ROWS_PER_TASK, |rows| {
        expand(sample, features, doubts, point, rows)
    });
    Expansion::sum(N + 1, parts)
}

fn expand<const N: usize>(
    sample: &Sample,
    features: [&Feature; N],
    doubts: [f64; 2],
    point: &[f64],
    rows: std::ops::Range<usize>,
) -> Expansion {
    const { assert!(N < 3) };
    let (mut loss, mut gradient, mut hessian) = (0.0, [0.0; 3], [[0.0; 3]; 3]);
    for row in rows {
        let mut x = [1.0; 3];
        for (x, feature) in x.iter_mut().zip(features) {
            *x = feature.values[row];
        }
        let outcome = usize::from(sample.is_positive(row));
        let (sign, doubt) = ([-1.0, 1.0][outcome], doubts[outcome]);
        let share = sample.ties[row].mass / sample.total();
        // Working with the log odds of the row's own outcome keeps small losses accurate.
        let margin = sign * (0..N + 1).map(|at| point[at] * x[at]).sum::<f64>();
        let small = (-margin.abs()).exp();
        let likelier = 1.0 / (1.0 + small);
        let wrong = if margin < 0.0 { 1.0 } else { small } * likelier;
        loss += share * ((-margin).max(0.0) + small.ln_1p() + doubt * margin);
        let slope = share * sign * (doubt - wrong);
        let curvature = share * small * likelier * likelier;
        for i in 0..N + 1 {
            gradient[i] += slope * x[i];
            for j in 0..i + 1 {
                hessian[i][j] += curvature * x[i] * x[j];
            }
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

    use super::*;
    use crate::base::ties::Tie;

    const ACTUAL: [bool; 4] = [false, false, true, true];
    const WEIGHTS: [f64; 4] = [4.0, 3.0, 1.0, 2.0];

    /// Each row's score is its position.
    fn sample() -> Sample {
        let tie = |row: usize| Tie {
            score: row as f64,
            mass: WEIGHTS[row],
        };
        Sample::of_counts((0..4).map(tie).collect(), 2, 1.0)
    }

    #[test]
    fn a_feature_is_centered_on_its_mean_and_divided_by_its_range() {
        let feature = Feature::new(&sample(), |row| [2.0, 10.0, 12.0, 5.0][row as usize]).unwrap();
        assert_relative_eq!(feature.values[..], [-0.4, 0.4, 0.6, -0.1], epsilon = 1e-12);
    }

    #[test]
    fn the_loss_is_the_cross_entropy_with_its_derivatives() {
        let sample = sample();
        let [u, v] = [[3.0, -1.0, 0.5, 2.0], [0.0, 5.0, 4.0, 1.0]]
            .map(|values| Feature::new(&sample, |row| values[row as usize]).unwrap());
        let at = |point: &[f64]| expand(&sample, [&u, &v], [0.1, 0.2], point, 0..4);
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
