//! Prediction sets, against crepes and by simulation.

use counterweight::Error;
use counterweight::metrics::PredictionSets;
use ndarray::{Array2, Axis, array};
use rand::RngExt;

use crate::common;

#[test]
fn equals_crepes_in_any_order_of_columns() {
    let fixture = common::fixture("promises.json");
    let matrix = |name: &str| {
        Array2::from(serde_json::from_value::<Vec<[f64; 3]>>(fixture[name].clone()).unwrap())
    };
    let actual: Vec<usize> = serde_json::from_value(fixture["actual"].clone()).unwrap();
    for order in [[0, 1, 2], [2, 0, 1]] {
        let matrix = |name| matrix(name).select(Axis(1), &order);
        for risk in [0.01, 0.1, 0.25, 0.5] {
            let sets =
                PredictionSets::fit(&actual, &matrix("held_out"), order, 1.0 - risk).unwrap();
            assert_eq!(sets.columns(), order);
            assert_eq!(
                sets.predict(&matrix("new")).unwrap(),
                matrix("p_values").mapv(|p| p > risk)
            );
        }
    }
}

#[test]
fn a_rare_class_is_covered_as_often_as_a_common_one() {
    // A class's own probability is uniform up to its ceiling, so its coverage is known exactly.
    let (sizes, ceilings) = ([199, 19, 9], [1.0, 0.3, 0.05]);
    let actual: Vec<usize> = (0..3).flat_map(|class| vec![class; sizes[class]]).collect();
    let (mut rng, mut covered) = (common::rng(3), [0.0; 3]);
    for _ in 0..1000 {
        let said = actual.iter().map(|&class| {
            let own = rng.random::<f64>() * ceilings[class];
            [0, 1, 2].map(|column| {
                if column == class {
                    own
                } else {
                    (1.0 - own) / 2.0
                }
            })
        });
        let said = Array2::from(said.collect::<Vec<_>>());
        let sets = PredictionSets::fit(&actual, &said, [0, 1, 2], 0.9).unwrap();
        for class in 0..3 {
            covered[class] += (1.0 - sets.thresholds()[class] / ceilings[class]) / 1000.0;
        }
    }
    assert!(
        covered.iter().all(|rate| (rate - 0.9).abs() < 0.009),
        "{covered:?}"
    );
}

#[test]
fn a_class_with_too_few_rows_is_in_every_set_and_the_format_stays() {
    let said = array![[0.75, 0.25, 0.0], [0.5, 0.25, 0.25], [0.25, 0.25, 0.5]];
    let names = ["ok", "fraud", "abuse"].map(String::from);
    let actual = [0, 0, 0].map(|at| names[at].clone());
    let sets = PredictionSets::fit(&actual, &said, &names, 0.5).unwrap();
    assert_eq!(sets.thresholds(), [0.5, 0.0, 0.0]);
    assert_eq!(
        sets.predict(&Array2::<f32>::zeros((0, 3))).unwrap().dim(),
        (0, 3)
    );
    common::assert_stored("prediction_sets", &sets);
    let refusal = common::refusal::<PredictionSets<String>>;
    assert!(refusal("prediction_sets", "thresholds", vec!["0.5"].into()).contains("1 row"));

    let unknown = PredictionSets::fit(&["spam"; 3], &said, ["ok", "fraud", "abuse"], 0.5);
    assert!(matches!(unknown, Err(Error::UnknownClass { .. })));
}

#[test]
fn a_probability_in_f32_reaches_the_threshold_that_it_stands_for() {
    let said = ndarray::array![[0.7, 0.3], [0.1, 0.9]];
    let sets = PredictionSets::fit(&[0, 1], &said, 0..2, 0.5).unwrap();
    assert_eq!(sets.thresholds(), [0.7, 0.9]);
    let held = sets.predict(&said.mapv(|p| p as f32)).unwrap();
    assert_eq!(held, ndarray::array![[true, false], [false, true]]);
}

#[test]
fn sets_that_would_all_hold_every_class_are_refused() {
    let error = PredictionSets::fit(&[0, 1], &array![[0.7, 0.3], [0.1, 0.9]], 0..2, 0.9);
    assert!(error.unwrap_err().to_string().contains("every class"));
}
