//! A confusion matrix of rows with sampling weights.

use std::collections::BTreeMap;

use super::cells::{self, MatrixCell};
use crate::metrics::BinaryCounts;
use crate::metrics::sample::{self, WeightProfile, WeightSummary};
use crate::metrics::share::usable_size;
use crate::{Interval, Result};

/// The occupied cells of rows with these actual and predicted classes, sorted, and the profile of
/// the weights in each.
pub(super) fn of_rows(
    [actual, predicted]: [&[u32]; 2],
    weights: &[f64],
) -> (Vec<MatrixCell>, Vec<WeightProfile>) {
    let mut summaries = BTreeMap::<_, WeightSummary>::new();
    for ((&actual, &predicted), &weight) in actual.iter().zip(predicted).zip(weights) {
        summaries
            .entry((actual, predicted))
            .or_default()
            .add(weight);
    }
    summaries.retain(|_, summary| summary.total > 0.0);
    let cell = |((actual, predicted), summary): (_, WeightSummary)| {
        let count = summary.total;
        (
            MatrixCell {
                actual,
                predicted,
                count,
            },
            summary.profile(),
        )
    };
    summaries.into_iter().map(cell).unzip()
}

/// The weight of each class's rows, if the rows were evidently sampled by class: each class has one
/// weight, and rows of different weights got the same prediction.
fn class_weights(summaries: &[(MatrixCell, WeightSummary)], classes: usize) -> Option<Vec<f64>> {
    let mut actual = vec![WeightSummary::default(); classes];
    let mut predicted = actual.clone();
    for &(cell, summary) in summaries {
        let (row, column) = (cell.actual as usize, cell.predicted as usize);
        actual[row] = actual[row].plus(summary);
        predicted[column] = predicted[column].plus(summary);
    }
    let is_even = |summary: &WeightSummary| summary.all_weigh(summary.heaviest);
    (actual.iter().all(is_even) && !predicted.iter().all(is_even))
        .then(|| actual.iter().map(|class| class.heaviest).collect())
}

/// Each class's counts against the rest.
pub(super) fn per_class(
    summaries: &[(MatrixCell, WeightSummary)],
    classes: usize,
) -> Vec<BinaryCounts> {
    let by_class = class_weights(summaries, classes).is_some();
    let counts = |[tp, mut fp, fn_, mut tn]: [WeightSummary; 4]| {
        if by_class {
            // The negative rows are of several classes, and an unseen one may be of the heaviest
            // class.
            let heaviest = fp.heaviest.max(tn.heaviest);
            (fp.lightest, tn.lightest) = (heaviest, heaviest);
        }
        BinaryCounts::from_summaries([tp, fp, fn_, tn])
    };
    let sums = cells::against_rest(summaries.iter().copied(), classes, WeightSummary::plus);
    sums.map(counts).collect()
}

/// The effective sample size of each class if all its rows had the largest weight that they could.
pub(super) fn restated_sizes(
    summaries: &[(MatrixCell, WeightSummary)],
    per_class: &[BinaryCounts],
) -> Vec<f64> {
    let heaviest = WeightSummary::sum(summaries.iter().map(|cell| cell.1)).heaviest;
    let weights = class_weights(summaries, per_class.len());
    let size = |(at, counts): (usize, &BinaryCounts)| {
        usable_size(counts.positives() / weights.as_ref().map_or(heaviest, |all| all[at]))
    };
    per_class.iter().enumerate().map(size).collect()
}

pub(super) fn accuracy_interval(
    summaries: &[(MatrixCell, WeightSummary)],
    accuracy: f64,
    level: f64,
) -> Result<Interval> {
    let [right, wrong] = [true, false].map(|is_right| {
        let cells = summaries.iter();
        let cells = cells.filter(|(cell, _)| (cell.actual == cell.predicted) == is_right);
        WeightSummary::sum(cells.map(|cell| cell.1))
    });
    let unseen = right.heaviest.max(wrong.heaviest);
    sample::interval(accuracy, [right, wrong], [unseen; 2], level)
}
