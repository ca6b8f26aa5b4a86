//! A matrix of sampled rows.

use std::collections::BTreeMap;

use super::cells::{self, Cell};
use crate::metrics::BinaryCounts;
use crate::metrics::sample::{self, Load};
use crate::metrics::share::usable_size;
use crate::{Interval, Result};

/// The weights in the cell at each place, an actual and a predicted class.
pub(super) type Loads = BTreeMap<(u32, u32), Load>;

/// The loads of rows with these classes and weights.
pub(super) fn of_rows(actual: &[u32], predicted: &[u32], weights: &[f64]) -> Loads {
    let mut loads = Loads::new();
    for ((&actual, &predicted), &weight) in actual.iter().zip(predicted).zip(weights) {
        loads.entry((actual, predicted)).or_default().add(weight);
    }
    loads
}

/// The weight of each class's rows, if the chances evidently went by class: each class has one
/// weight, and rows of different weights got the same prediction.
fn class_weights(loads: &[(Cell, Load)], classes: usize) -> Option<Vec<f64>> {
    let mut actual = vec![Load::default(); classes];
    let mut predicted = actual.clone();
    for &(cell, load) in loads {
        let (row, column) = (cell.actual as usize, cell.predicted as usize);
        actual[row] = actual[row].plus(load);
        predicted[column] = predicted[column].plus(load);
    }
    let is_even = |load: &Load| load.all_weigh(load.heaviest);
    (actual.iter().all(is_even) && !predicted.iter().all(is_even))
        .then(|| actual.iter().map(|class| class.heaviest).collect())
}

/// Each class's counts against the rest.
pub(super) fn per_class(loads: &[(Cell, Load)], classes: usize) -> Vec<BinaryCounts> {
    let by_class = class_weights(loads, classes).is_some();
    let counts = |[tp, mut fp, fn_, mut tn]: [Load; 4]| {
        if by_class {
            // The rest is a mix of classes, and an unseen row of it may be of the heaviest.
            let heaviest = fp.heaviest.max(tn.heaviest);
            (fp.lightest, tn.lightest) = (heaviest, heaviest);
        }
        BinaryCounts::from_loads([tp, fp, fn_, tn])
    };
    let sums = cells::against_rest(loads.iter().copied(), classes, Load::plus);
    sums.map(counts).collect()
}

/// The rows that each class is worth if all are as heavy as one of it can be.
pub(super) fn restated_sizes(loads: &[(Cell, Load)], per_class: &[BinaryCounts]) -> Vec<f64> {
    let heaviest = Load::sum(loads.iter().map(|cell| cell.1)).heaviest;
    let weights = class_weights(loads, per_class.len());
    let size = |(at, counts): (usize, &BinaryCounts)| {
        usable_size(counts.positives() / weights.as_ref().map_or(heaviest, |all| all[at]))
    };
    per_class.iter().enumerate().map(size).collect()
}

pub(super) fn accuracy_interval(
    loads: &[(Cell, Load)],
    accuracy: f64,
    level: f64,
) -> Result<Interval> {
    let [right, wrong] = [true, false].map(|is_right| {
        let cells = loads.iter();
        let cells = cells.filter(|(cell, _)| (cell.actual == cell.predicted) == is_right);
        Load::sum(cells.map(|cell| cell.1))
    });
    let unseen = right.heaviest.max(wrong.heaviest);
    sample::interval(accuracy, [right, wrong], [unseen; 2], level)
}
