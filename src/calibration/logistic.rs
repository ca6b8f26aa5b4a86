//! Logistic regression on one or two features, toward Platt's smoothed targets.

use super::newton::{self, Accuracy, DenseTerms, Expansion};
use super::sorted_scores::LabelledScores;
use crate::base::float::{sigmoid, softplus};
use crate::base::{memory, parallel};
use crate::{Error, Result};

const ROWS_PER_TASK: usize = parallel::CHUNK / 8;

/// A feature, centred and scaled to within [−1, 1], so that its units do not affect the fit.
#[derive(Debug)]
pub(super) struct Feature {
    values: Vec<f64>,
    center: f64,
    /// Half the range, which unlike the range cannot overflow. 0 for a constant.
    half_range: f64,
}

impl Feature {
    /// `value` gives the feature of a score.
    pub(super) fn new(sorted: &LabelledScores, value: impl Fn(f64) -> f64) -> Result<Self> {
        let values = sorted.ties.iter().map(|tie| value(tie.score));
        let mut values = memory::collect("a copy of the input", values)?;
        let (mut lowest, mut highest, mut mean) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        for (&value, tie) in values.iter().zip(&sorted.ties) {
            lowest = lowest.min(value);
            highest = highest.max(value);
            mean += tie.mass / sorted.total() * value;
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

    /// The standard error of the feature's slope, if the feature is independent of the labels. 0
    /// for a constant.
    pub(super) fn standard_error(&self, sorted: &LabelledScores) -> f64 {
        if self.half_range == 0.0 {
            return 0.0;
        }
        let pairs = self.values.iter().zip(&sorted.ties);
        let variance: f64 = pairs
            .map(|(x, tie)| tie.mass / sorted.total() * x * x)
            .sum();
        let [negative, positive] = sorted.masses.map(|mass| mass / sorted.total());
        let information = sorted.rows * negative * positive * variance;
        // The floor keeps the result finite when the rows hold almost no information.
        0.5 / information.max(1e-4).sqrt() / self.half_range
    }
}

/// What the probabilities are fitted to.
#[derive(Debug, Clone, Copy)]
pub(super) enum Targets {
    Labels,
    /// 1 / (rows + 2) short of the label, which keeps a slope finite on separable rows. Both
    /// classes count rows in the same unit of weight, or the smoothing would move the class prior.
    Smoothed,
}

impl Targets {
    /// How far the targets of negative and positive rows lie from 0 and 1.
    fn offsets(self, sorted: &LabelledScores) -> [f64; 2] {
        match self {
            Self::Labels => [0.0; 2],
            Self::Smoothed => sorted.masses.map(|mass| 1.0 / (sorted.worth(mass) + 2.0)),
        }
    }
}

/// Log odds that are linear in the features, in their original units.
#[derive(Debug, Clone, Copy)]
pub(super) struct LogisticFit<const N: usize> {
    pub(super) slopes: [f64; N],
    pub(super) intercept: f64,
    /// The mean loss against the targets.
    pub(super) loss: f64,
    /// The mean loss against the labels.
    pub(super) log_loss: f64,
}

/// Fits the slopes and the intercept. `near` is a warm start, from a fit to similar rows.
pub(super) fn fit<const N: usize>(
    method: &'static str,
    sorted: &LabelledScores,
    features: [&Feature; N],
    near: Option<LogisticFit<N>>,
    accuracy: Accuracy,
) -> Result<LogisticFit<N>> {
    let offsets = Targets::Smoothed.offsets(sorted);
    let near = near.map(|near| {
        let slopes = (0..N).map(|at| near.slopes[at] * features[at].range());
        slopes.chain([near.at_centers(features)]).collect()
    });
    let (point, loss) = minimize(method, (sorted, offsets), (N, near), accuracy, &|point| {
        expand_all(sorted, features, offsets, point)
    })?;
    let slopes = std::array::from_fn(|at| match features[at].half_range {
        0.0 => 0.0,
        half_range => point[at] / 2.0 / half_range,
    });
    in_original_units(sorted, features, slopes, &point, (loss, offsets))
}

/// Fits the intercept, with the feature's slope fixed.
pub(super) fn fit_intercept(
    method: &'static str,
    sorted: &LabelledScores,
    (feature, slope): (&Feature, f64),
    targets: Targets,
    near: Option<LogisticFit<1>>,
    accuracy: Accuracy,
) -> Result<LogisticFit<1>> {
    let (offsets, scaled) = (targets.offsets(sorted), slope * feature.half_range * 2.0);
    check_finite(&[scaled])?;
    let near = near.map(|near| vec![near.at_centers([feature])]);
    let (point, loss) = minimize(method, (sorted, offsets), (0, near), accuracy, &|point| {
        expand_all(sorted, [feature], offsets, &[scaled, point[0]]).without_first()
    })?;
    in_original_units(
        sorted,
        [feature],
        [slope],
        &[scaled, point[0]],
        (loss, offsets),
    )
}

impl<const N: usize> LogisticFit<N> {
    fn at_centers(&self, features: [&Feature; N]) -> f64 {
        let terms = (0..N).map(|at| self.slopes[at] * features[at].center);
        self.intercept + terms.sum::<f64>()
    }
}

/// Finds this many `slopes` and an intercept. It starts from `near` if that has less loss than an
/// intercept alone.
fn minimize(
    method: &'static str,
    (sorted, offsets): (&LabelledScores, [f64; 2]),
    (slopes, near): (usize, Option<Vec<f64>>),
    accuracy: Accuracy,
    expand: &dyn Fn(&[f64]) -> Expansion,
) -> Result<(Vec<f64>, f64)> {
    let flat = flat_log_odds(sorted, offsets);
    let flat_loss = sigmoid(flat) * softplus(-flat) + sigmoid(-flat) * softplus(flat);
    let near = near.map(|point| (expand(&point), point));
    let start = near
        .filter(|(here, _)| here.loss < flat_loss)
        .unwrap_or_else(|| {
            let mut point = vec![0.0; slopes];
            point.push(flat);
            (expand(&point), point)
        });
    newton::descend(method, start, 0.0, accuracy, expand)
}

/// The best intercept of a model without features.
fn flat_log_odds(sorted: &LabelledScores, offsets: [f64; 2]) -> f64 {
    let [negative, positive] = sorted.masses;
    let toward_positive = positive * (1.0 - offsets[1]) + negative * offsets[0];
    let toward_negative = negative * (1.0 - offsets[0]) + positive * offsets[1];
    let [above, below] = [toward_positive, toward_negative].map(|mass| mass.max(0.0_f64.next_up()));
    above.ln() - below.ln()
}

fn in_original_units<const N: usize>(
    sorted: &LabelledScores,
    features: [&Feature; N],
    slopes: [f64; N],
    point: &[f64],
    (loss, offsets): (f64, [f64; 2]),
) -> Result<LogisticFit<N>> {
    let at_centers = (0..N).map(|at| slopes[at] * features[at].center);
    let intercept = point[N] - at_centers.sum::<f64>();
    check_finite(&slopes).and(check_finite(&[intercept]))?;
    // Smoothing adds each row's offset times its margin to its loss.
    let smoothing = sorted.iter().enumerate().map(|(row, (positive, tie))| {
        let terms = (0..N).map(|at| point[at] * features[at].values[row]);
        let offset = if positive { offsets[1] } else { -offsets[0] };
        tie.mass / sorted.total() * offset * (point[N] + terms.sum::<f64>())
    });
    Ok(LogisticFit {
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
    sorted: &LabelledScores,
    features: [&Feature; N],
    offsets: [f64; 2],
    point: &[f64],
) -> Expansion {
    let parts = parallel::map_ranges(sorted.ties.len(), ROWS_PER_TASK, |rows| {
        expand(sorted, features, offsets, point, rows)
    });
    Expansion::sum(N + 1, parts)
}

fn expand<const N: usize>(
    sorted: &LabelledScores,
    features: [&Feature; N],
    offsets: [f64; 2],
    point: &[f64],
    rows: std::ops::Range<usize>,
) -> DenseTerms {
    const { assert!(N < 3) };
    let (mut loss, mut gradient, mut hessian) = (0.0, [0.0; 3], [[0.0; 3]; 3]);
    for row in rows {
        let mut x = [1.0; 3];
        for (x, feature) in x.iter_mut().zip(features) {
            *x = feature.values[row];
        }
        let outcome = usize::from(sorted.is_positive(row));
        let (sign, offset) = ([-1.0, 1.0][outcome], offsets[outcome]);
        let share = sorted.ties[row].mass / sorted.total();
        // Working with the log odds of the row's own outcome keeps small losses accurate.
        let margin = sign * (0..N + 1).map(|at| point[at] * x[at]).sum::<f64>();
        let small = (-margin.abs()).exp();
        let likelier = 1.0 / (1.0 + small);
        let wrong = if margin < 0.0 { 1.0 } else { small } * likelier;
        loss += share * ((-margin).max(0.0) + ln_1p(small) + offset * margin);
        let slope = share * sign * (offset - wrong);
        let curvature = share * small * likelier * likelier;
        for i in 0..N + 1 {
            gradient[i] += slope * x[i];
            for j in 0..i + 1 {
                hessian[i][j] += curvature * x[i] * x[j];
            }
        }
    }
    let lines = hessian[..=N].iter().flat_map(|line| &line[..=N]);
    DenseTerms {
        loss,
        gradient: gradient[..=N].to_vec(),
        hessian: lines.copied().collect(),
    }
}

/// The log loss of a row whose own class has these log odds.
#[inline]
pub(super) fn row_loss(log_odds: f64) -> f64 {
    (-log_odds).max(0.0) + ln_1p((-log_odds.abs()).exp())
}

/// ln(1 + x) for x from 0 to 1, faster than `f64::ln_1p`. The second term restores what the
/// rounding of 1 + x lost.
#[inline]
fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    sum.ln() + (x - (sum - 1.0)) * (1.0 / sum)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::base::ties::Tie;

    const ACTUAL: [bool; 4] = [false, false, true, true];
    const WEIGHTS: [f64; 4] = [4.0, 3.0, 1.0, 2.0];

    /// Each row's score is its position.
    fn sorted() -> LabelledScores {
        let tie = |row: usize| Tie {
            score: row as f64,
            mass: WEIGHTS[row],
        };
        LabelledScores::of_counts((0..4).map(tie).collect(), 2, 1.0)
    }

    #[test]
    fn a_feature_is_centered_on_its_mean_and_divided_by_its_range() {
        let feature = Feature::new(&sorted(), |row| [2.0, 10.0, 12.0, 5.0][row as usize]).unwrap();
        assert_relative_eq!(feature.values[..], [-0.4, 0.4, 0.6, -0.1], epsilon = 1e-12);
    }

    #[test]
    fn the_loss_of_a_row_is_accurate_in_both_tails() {
        for z in (-700..700).map(|step| f64::from(step) * 0.37) {
            assert_relative_eq!(
                row_loss(z),
                softplus(-z),
                epsilon = 0.0,
                max_relative = 1e-15
            );
        }
    }

    #[test]
    fn the_loss_is_the_cross_entropy_with_its_derivatives() {
        let sorted = sorted();
        let [u, v] = [[3.0, -1.0, 0.5, 2.0], [0.0, 5.0, 4.0, 1.0]]
            .map(|values| Feature::new(&sorted, |row| values[row as usize]).unwrap());
        let at = |point: &[f64]| expand_all(&sorted, [&u, &v], [0.1, 0.2], point);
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
