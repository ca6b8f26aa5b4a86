//! What is measured of one candidate, and each row's part in it.

use super::guarantee_loss::Planned;
use super::paired::{Clusters, Estimate};
use crate::base::float::sigmoid;
use crate::base::progress::Meter;
use crate::cost::BinaryCosts;
use crate::metrics::{Promised, Ranking};
use crate::pipeline::policy::Scored;
use crate::pipeline::pooled::Pooled;
use crate::{Error, Result};

/// The least probability that log loss reads, so that one row cannot make it infinite.
const FLOOR: f64 = 1e-15;
/// The parts in which rows are calibrated by the other rows.
const PARTS: usize = 5;

/// A column of a [`Comparison`](super::Comparison).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Measure {
    /// Of the model's scores. Higher is better.
    AveragePrecision,
    /// Of the final probabilities, each read as at least 1e-15. Lower is better.
    LogLoss,
    /// The mean cost of the decisions, for a cost rule. Lower is better.
    Cost,
    /// The false-positive rate to expect from keeping a floor on recall. Lower is better.
    FalsePositiveRate,
    /// The share of the positives that keeping any other guarantee is expected to miss. Lower is
    /// better.
    MissRate,
}

/// A rule, with what it takes to measure its loss.
#[derive(Debug, Clone, Copy)]
pub(super) enum Aim {
    Costs(BinaryCosts),
    Guarantee(Planned),
}

impl Aim {
    pub(super) fn measure(&self) -> Measure {
        match self {
            Self::Costs(_) => Measure::Cost,
            Self::Guarantee(planned) => match planned.guarantee.promised {
                Promised::Recall => Measure::FalsePositiveRate,
                Promised::FalsePositiveRate | Promised::Precision => Measure::MissRate,
            },
        }
    }
}

/// One candidate's results on the held-out rows.
#[derive(Debug)]
pub(super) struct Measured {
    pub(super) name: String,
    pub(super) estimates: Vec<(Measure, Estimate)>,
    pub(super) clusters: Clusters,
}

impl Measured {
    pub(super) fn new(
        name: String,
        pooled: &Pooled,
        positive: usize,
        calibrate: bool,
        aim: Aim,
        meter: &Meter<'_>,
    ) -> Result<Self> {
        let rows = pooled.binary(positive);
        let parts = deal(&rows.is_positive, &pooled.rows)?;
        let p = if calibrate {
            calibrated(&rows, &parts, meter)?
        } else {
            rows.scores.clone()
        };
        let log_loss = mean(&rows, |row| {
            let own = if rows.is_positive[row] {
                p[row]
            } else {
                1.0 - p[row]
            };
            -own.max(FLOOR).ln()
        });
        let loss = match aim {
            Aim::Guarantee(planned) => planned.loss(&rows)?,
            Aim::Costs(costs) => mean(&rows, |row| {
                match (rows.is_positive[row], p[row] >= costs.threshold()) {
                    (true, false) => costs.false_negative(),
                    (false, true) => costs.false_positive(),
                    _ => 0.0,
                }
            }),
        };
        meter.advance(0)?;
        let estimates = vec![
            (Measure::AveragePrecision, average_precision(&rows)?),
            (Measure::LogLoss, log_loss),
            (aim.measure(), loss),
        ];
        meter.advance(1)?;
        Ok(Self {
            name,
            estimates,
            clusters: Clusters {
                rows: pooled.rows.clone(),
                splits: pooled.splits.clone(),
            },
        })
    }
}

/// A part for each held-out row, by dealing each class in turn. A row tested twice stays in one.
fn deal(is_positive: &[bool], rows: &[usize]) -> Result<Vec<usize>> {
    let mut of_input = vec![None; rows.iter().max().map_or(0, |last| last + 1)];
    let mut dealt = [0, 0];
    let mut part = |(&row, &class): (&usize, &bool)| {
        *of_input[row].get_or_insert_with(|| {
            dealt[usize::from(class)] += 1;
            dealt[usize::from(class)] % PARTS
        })
    };
    let parts = rows.iter().zip(is_positive).map(&mut part).collect();
    if dealt.contains(&1) {
        return Err(Error::Undefined {
            quantity: "the comparison",
            class: None,
            cause: "only one row of a class is tested, so label more",
        });
    }
    Ok(parts)
}

/// Each row's probability from a calibration that has not seen it.
fn calibrated(rows: &Scored, parts: &[usize], meter: &Meter<'_>) -> Result<Vec<f64>> {
    let fits = (0..PARTS).map(|part| {
        meter.advance(0)?;
        rows.filter(|row| parts[row] != part).calibrate()
    });
    let fits = fits.collect::<Result<Vec<_>>>()?;
    let each = rows.scores.iter().zip(parts);
    Ok(each
        .map(|(&score, &part)| sigmoid(fits[part].log_odds(score)))
        .collect())
}

fn mean(rows: &Scored, value: impl Fn(usize) -> f64) -> Estimate {
    let all = 0..rows.scores.len();
    let total: f64 = all.clone().map(|row| rows.weight(row)).sum();
    let share = |row| rows.weight(row) / total;
    let mean = all.clone().map(|row| share(row) * value(row)).sum();
    Estimate {
        value: mean,
        influence: all.map(|row| share(row) * (value(row) - mean)).collect(),
    }
}

pub(super) fn ranking(rows: &Scored) -> Result<Ranking> {
    match &rows.weights {
        Some(weights) => Ranking::weighted(&rows.is_positive, &rows.scores, &true, weights),
        None => Ranking::new(&rows.is_positive, &rows.scores, &true),
    }
}

/// A positive row adds its own precision to the mean, and every row moves the precision of the
/// positive rows at or below it.
fn average_precision(rows: &Scored) -> Result<Estimate> {
    let ranking = ranking(rows)?;
    let value = ranking.average_precision();
    let cuts: Vec<_> = ranking.thresholds().collect();
    // For each score, the derivative by the weight of a negative and of a positive row there.
    let mut slopes = vec![[0.0; 2]; cuts.len()];
    let mut from_below = [0.0; 2];
    for at in (1..cuts.len()).rev() {
        let (counts, above) = (cuts[at].1, cuts[at - 1].1);
        let precision = counts.true_positives() / counts.flagged();
        let leverage = (counts.true_positives() - above.true_positives()) / counts.flagged();
        from_below[0] -= leverage * precision;
        from_below[1] += leverage * (1.0 - precision);
        slopes[at] = [from_below[0], from_below[1] + precision - value];
    }
    let influence = |row: usize| {
        let at = cuts.partition_point(|cut| cut.0 > rows.scores[row]);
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
            let rows = Scored {
                is_positive: vec![true, false, true, false, false, true, false],
                scores: vec![0.9, 0.9, 0.7, 0.8, 0.2, 0.2, 0.1],
                weights: Some(weights),
            };
            let loss = |guarantee| {
                let held_out = [37.0, 23.0];
                Planned {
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
                mean(&rows, |row| rows.scores[row]),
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
