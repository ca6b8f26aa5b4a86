//! The saved output of scikit-learn, on a table with gaps, categories and unseen levels.

use approx::assert_abs_diff_eq;
use counterweight::data::Weighted;
use counterweight::pipeline::{Learner, Logistic, Training};
use ndarray::Array2;
use serde_json::Value;

use super::{assert_effects_add_up, predict};
use crate::common;

fn numbers(list: &Value) -> Vec<f64> {
    let cells = list.as_array().unwrap().iter();
    let number = |cell: &Value| cell.as_f64().unwrap_or(f64::NAN);
    cells.map(number).collect()
}

#[test]
fn matches_scikit_learn() {
    let fixture = common::fixture("logistic.json");
    let [x, new] = ["x", "new"].map(|name| {
        let cells = numbers(&fixture[name]);
        Array2::from_shape_vec((cells.len() / 5, 5), cells).unwrap()
    });
    let weights = numbers(&fixture["weights"]);
    let cases = fixture["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 8);
    for case in cases {
        let y: Vec<usize> = serde_json::from_value(case["y"].clone()).unwrap();
        let mut rows = Training::new(&x, &y).unwrap();
        let penalty = case["penalty"].as_f64().unwrap();
        if case["weighted"] == true {
            // scikit-learn takes the weights at their own scale.
            rows = Training::new(&x, Weighted::counts(&y, &weights)).unwrap();
        }
        let learner = Logistic::new()
            .categorical_columns(&[4, 1])
            .penalty(penalty);
        let model = learner.fit(&rows).unwrap();
        let p = predict(&model, &new);
        let expected = numbers(&case["probabilities"]);
        assert_abs_diff_eq!(p.as_slice().unwrap(), &expected[..], epsilon = 1e-6);
        assert_effects_add_up(&model, &new);
    }
}
