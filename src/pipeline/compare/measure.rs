//! The measures of one candidate, and each row's influence on them.

use ndarray::Array2;

use super::floor_loss::{self, PlannedFloor};
use super::guarantee_loss::PlannedGuarantee;
use super::paired::{Estimate, RowClusters};
use crate::base::progress::Meter;
use crate::metrics::{GuaranteedRate, Ranking};
use crate::pipeline::pooled::Pooled;
use crate::policy::{BinaryScores, GroupIds};
use crate::{Error, Label, Result};

/// The least probability that log loss reads, so that one row cannot make it infinite.
const LEAST_PROBABILITY: f64 = 1e-15;
/// Each of this many folds of the held-out rows is calibrated on the others.
const CALIBRATION_FOLDS: usize = 5;

/// A column of a [`Comparison`](super::Comparison).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Measure {
    /// The average precision of the model's scores, for two classes. Higher is better.
    AveragePrecision,
    /// The log loss of the final probabilities, each clipped to at least 1e-15. Lower is better.
    LogLoss,
    /// The mean cost of the decisions, for a cost rule or recall floors. Lower is better.
    Cost,
    /// The expected false-positive rate under a floor on recall. Lower is better.
    FalsePositiveRate,
    /// The expected false-negative rate under any other guarantee. Lower is better.
    MissRate,
}

/// Returns the realised cost of each held-out row, when decided from these probabilities.
pub(super) type RealizedCosts<'a> = &'a dyn Fn(&Pooled, &Array2<f64>) -> Result<Vec<f64>>;

/// A rule, with what it takes to measure its loss.
#[derive(Clone, Copy)]
pub(super) enum ComparedRule<'a> {
    /// Costs for two classes, with the positive class.
    Costs(RealizedCosts<'a>, usize),
    /// A cost matrix, with any recall floors.
    Actions(RealizedCosts<'a>, &'a [PlannedFloor]),
    /// A guarantee, with the positive class.
    Guarantee(PlannedGuarantee, usize),
}

impl ComparedRule<'_> {
    pub(super) fn measure(&self) -> Measure {
        match self {
            Self::Costs(..) | Self::Actions(..) => Measure::Cost,
            Self::Guarantee(planned, _) => match planned.guarantee.rate {
                GuaranteedRate::Recall => Measure::FalsePositiveRate,
                GuaranteedRate::FalsePositiveRate | GuaranteedRate::Precision => Measure::MissRate,
            },
        }
    }
}

/// One candidate's results on the held-out rows.
#[derive(Debug)]
pub(super) struct Measured {
    pub(super) estimates: Vec<(Measure, Estimate)>,
    pub(super) clusters: RowClusters,
}

impl Measured {
    /// `probabilities` are those that would be served for the `pooled` rows.
    pub(super) fn new(
        (pooled, units): (&Pooled, Option<GroupIds>),
        probabilities: &Array2<f64>,
        compared_rule: ComparedRule<'_>,
    ) -> Result<Self> {
        let own = |row: usize| probabilities[[row, pooled.codes[row] as usize]];
        let log_losses =
            Vec::from_iter((0..pooled.rows.len()).map(|row| -own(row).max(LEAST_PROBABILITY).ln()));
        let weight = |row| pooled.weight(row);
        let (loss, positive) = match compared_rule {
            ComparedRule::Costs(costs, positive) => (
                mean(&costs(pooled, probabilities)?, &weight),
                Some(positive),
            ),
            ComparedRule::Actions(costs, floors) => {
                let cheapest = costs(pooled, probabilities)?;
                let mut cost = mean(&cheapest, &weight);
                floor_loss::add(&mut cost, floors, pooled, &cheapest);
                (cost, None)
            }
            ComparedRule::Guarantee(planned, positive) => {
                (planned.loss(&pooled.binary(positive))?, Some(positive))
            }
        };
        let mut estimates = Vec::new();
        if let Some(positive) = positive {
            estimates.push((
                Measure::AveragePrecision,
                average_precision(&pooled.binary(positive))?,
            ));
        }
        estimates.extend([
            (Measure::LogLoss, mean(&log_losses, &weight)),
            (compared_rule.measure(), loss),
        ]);
        Ok(Self {
            estimates,
            clusters: RowClusters {
                counts: pooled
                    .weights
                    .clone()
                    .filter(|_| pooled.weights_count && units.is_none()),
                groups: units.as_ref().map(|units| {
                    let ids = std::collections::BTreeSet::from_iter(&units.ids);
                    ids.len()
                }),
                rows: units.map_or_else(
                    || case_ids(pooled),
                    |units| units.ids.iter().map(|&id| id as usize).collect(),
                ),
                splits: pooled.splits.clone(),
            },
        })
    }
}

/// An id for each held-out row, shared by the repeats of one input row. With counts, each case is
/// held out only once.
fn case_ids(pooled: &Pooled) -> Vec<usize> {
    match pooled.weights_count {
        true => (0..pooled.rows.len()).collect(),
        false => pooled.rows.clone(),
    }
}

/// Assigns each held-out row a fold, class by class in rotation. A row that is tested twice stays
/// in one fold.
pub(super) fn calibration_folds(pooled: &Pooled) -> Result<Vec<usize>> {
    // With counts, one row may hold most cases of its class, and no fold could be calibrated
    // without it. The splits divide the cases at random, so use those.
    if pooled.weights_count && pooled.splits.last() > Some(&0) {
        return Ok(pooled
            .splits
            .iter()
            .map(|split| split % CALIBRATION_FOLDS)
            .collect());
    }
    let rows = case_ids(pooled);
    let mut of_input = vec![None; rows.iter().max().map_or(0, |last| last + 1)];
    let mut dealt = vec![0; pooled.scores.ncols()];
    let mut fold = |(&row, &class): (&usize, &u32)| {
        *of_input[row].get_or_insert_with(|| {
            dealt[class as usize] += 1;
            dealt[class as usize] % CALIBRATION_FOLDS
        })
    };
    let folds = rows.iter().zip(&pooled.codes).map(&mut fold).collect();
    if dealt.iter().filter(|&&rows| rows > 1).count() < 2 {
        return Err(Error::Undefined {
            quantity: "the comparison",
            class: None,
            cause: "only one row of a class is tested, so label more",
        });
    }
    Ok(folds)
}

/// Each row's probabilities, from a calibration fitted on the other `folds`.
pub(super) fn calibrated<L: Label>(
    pooled: &Pooled,
    folds: &[usize],
    classes: &[L],
    meter: &Meter<'_>,
) -> Result<Array2<f64>> {
    let mut all = pooled.scores.clone();
    for fold in 0..CALIBRATION_FOLDS {
        meter.advance(0)?;
        let (own, others): (Vec<_>, Vec<_>) = (0..folds.len()).partition(|&row| folds[row] == fold);
        let probabilities = pooled
            .select(&own)
            .calibrated(&pooled.select(&others), classes)?;
        for (&row, probabilities) in own.iter().zip(probabilities.rows()) {
            all.row_mut(row).assign(&probabilities);
        }
    }
    Ok(all)
}

fn mean(values: &[f64], weight: &dyn Fn(usize) -> f64) -> Estimate {
    let all = 0..values.len();
    let total: f64 = all.clone().map(weight).sum();
    let share = |row| weight(row) / total;
    let mean = all.clone().map(|row| share(row) * values[row]).sum();
    Estimate {
        value: mean,
        influence: all.map(|row| share(row) * (values[row] - mean)).collect(),
    }
}

/// A positive row adds its own precision to the mean, and every row moves the precision of the
/// positive rows at or below it.
fn average_precision(rows: &BinaryScores) -> Result<Estimate> {
    let ranking = Ranking::new(rows.labels(), &rows.scores, &true)?;
    let value = ranking.average_precision();
    let thresholds: Vec<_> = ranking.thresholds().collect();
    // For each score, the derivative by the weight of a negative and of a positive row there.
    let mut slopes = vec![[0.0; 2]; thresholds.len()];
    let mut from_below = [0.0; 2];
    for at in (1..thresholds.len()).rev() {
        let (counts, above) = (thresholds[at].1, thresholds[at - 1].1);
        let precision = counts.true_positives() / counts.flagged();
        let leverage = (counts.true_positives() - above.true_positives()) / counts.flagged();
        from_below[0] -= leverage * precision;
        from_below[1] += leverage * (1.0 - precision);
        slopes[at] = [from_below[0], from_below[1] + precision - value];
    }
    let influence = |row: usize| {
        let at = thresholds.partition_point(|threshold| threshold.0 > rows.scores[row]);
        rows.weight(row) / ranking.positives() * slopes[at][usize::from(rows.is_positive[row])]
    };
    Ok(Estimate {
        value,
        influence: (0..rows.scores.len()).map(influence).collect(),
    })
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::metrics::Guarantee;

    #[test]
    fn a_rows_influence_is_the_derivative_by_its_weight() {
        let with = |weights: Vec<f64>| {
            let rows = BinaryScores {
                is_positive: vec![true, false, true, false, false, true, false],
                scores: vec![0.9, 0.9, 0.7, 0.8, 0.2, 0.2, 0.1],
                weights: Some(weights),
                weights_count: true,
            };
            let loss = |guarantee| {
                let held_out = [37.0, 23.0];
                PlannedGuarantee {
                    guarantee,
                    held_out,
                }
                .loss(&rows)
                .unwrap()
            };
            [
                loss(Guarantee::recall(0.3)),
                loss(Guarantee::false_positive_rate(0.6)),
                loss(Guarantee::precision(0.15)),
                average_precision(&rows).unwrap(),
                mean(&rows.scores, &|row| rows.weight(row)),
            ]
        };
        let weights = vec![1.0, 2.0, 0.5, 3.0, 1.0, 2.0, 4.0];
        for row in 0..weights.len() {
            let mut nudged = weights.clone();
            nudged[row] *= 1.0 + 1e-7;
            for (before, after) in with(weights.clone()).iter().zip(with(nudged)) {
                let slope = (after.value - before.value) / 1e-7;
                assert_relative_eq!(before.influence[row], slope, epsilon = 1e-6);
            }
        }
    }
}
