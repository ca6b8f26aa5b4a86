//! Costs on the real data sets.

use std::collections::BTreeMap;

use approx::assert_relative_eq;
use counterweight::cost::{CostCurve, CostMatrix, RowCosts};
use counterweight::metrics::{ConfusionMatrix, Ranking};
use counterweight::prevalence::ClassCounts;
use ndarray::{Array1, Array2};

use super::naive::{Scored, costs};
use crate::common::{DataSet, data_set, data_sets};

/// Each row's class shares among the rows with the same rounded first column. They are calibrated
/// on these rows by construction.
fn shares_by_cell(data: &DataSet, classes: &[String]) -> Array2<f64> {
    let scale = 3.0 / data.x.column(0).std(0.0);
    let cell = |row: usize| (data.x[[row, 0]] * scale).round() as i64;
    let mut counts = BTreeMap::new();
    for (row, label) in data.y.iter().enumerate() {
        let zeros = || Array1::<f64>::zeros(classes.len());
        counts.entry(cell(row)).or_insert_with(zeros)[classes.binary_search(label).unwrap()] += 1.0;
    }
    Array2::from_shape_fn((data.y.len(), classes.len()), |(row, class)| {
        counts[&cell(row)][class] / counts[&cell(row)].sum()
    })
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn calibrated_decisions_cost_what_is_expected_and_no_threshold_beats_them() {
    for data in data_sets() {
        let (y, counts) = (&data.y, ClassCounts::from_labels(&data.y).unwrap());
        let classes = counts.classes().to_vec();
        let p = shares_by_cell(&data, &classes);

        // With these costs the mean is the balanced error.
        let error = |class: &String, predicted: &String| {
            f64::from(class != predicted) * y.len() as f64
                / (classes.len() * counts.get(class)) as f64
        };
        let matrix = CostMatrix::from_fn(classes.clone(), classes.clone(), error).unwrap();
        let predicted = matrix.decide(&p).unwrap();
        let realized = matrix.realized_cost(y, &predicted).unwrap();
        let expected = matrix.expected_cost(&p, &predicted).unwrap();
        assert_relative_eq!(realized.total(), expected.total(), max_relative = 1e-10);
        assert!(realized.normalized().unwrap() < 1.0, "{}", data.name);
        let confusion = ConfusionMatrix::new(y, &predicted).unwrap();
        let balanced = confusion.balanced_accuracy().unwrap();
        assert_relative_eq!(realized.mean(), 1.0 - balanced, max_relative = 1e-10);

        let costs = costs(1.0, 5.0);
        for (class, p) in classes.iter().zip(p.columns()) {
            let decided = costs.realized_cost(y, &costs.decide(p).unwrap(), class);
            let ranking = Ranking::new(y, p, class).unwrap();
            let best = costs.cheapest_threshold(&ranking);
            assert_eq!(decided.unwrap().mean(), best.value(), "{}", data.name);
            assert!(CostCurve::new(&ranking).area() < 0.25, "{}", data.name);
        }
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn the_cheapest_threshold_for_german_loans_is_that_of_a_full_search() {
    let data = data_set("german");
    let (duration, amount) = (data.x.column(1), data.x.column(4));
    let costs = RowCosts::from_fee(1_000.0, amount).unwrap();
    let best = costs.cheapest_threshold(&data.y, duration, "2").unwrap();

    let rows = Scored {
        y: data.y.iter().map(|label| label == "2").collect(),
        p: duration.to_vec(),
        w: vec![1.0; data.y.len()],
    };
    let loss = |row: usize| f64::from(rows.y[row]) * amount[row];
    let (threshold, total) = rows.cheapest(|row, flag| if flag { 1_000.0 } else { loss(row) });
    assert!(threshold.is_finite());
    assert_eq!(best.threshold(), threshold);
    assert_eq!(best.value(), total / rows.weight());
}
