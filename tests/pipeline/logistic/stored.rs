//! The saved form of a model.

use approx::assert_abs_diff_eq;
use counterweight::pipeline::{Logistic, LogisticModel};
use ndarray::array;
use serde_json::json;

use super::{blobs, fit, predict};
use crate::common;

const NAME: &str = "logistic_model";

#[test]
fn the_fixture_keeps_its_meaning() {
    let saved = common::fixture(&format!("stored/v1/{NAME}.json"));
    let model: LogisticModel = serde_json::from_value(saved).unwrap();
    common::assert_stored(NAME, &model);

    let nan = f64::NAN;
    let x = array![
        [1.0, 14.0, 0.0],
        [4.0, nan, 9.0],
        [nan, 10.0, nan],
        [2.0, 8.0, 0.0]
    ];
    let logits = array![-2.0 + 1.0 + 0.25, -2.0 - 1.0 + 3.0, -2.0 + 0.75, -2.0 - 0.5];
    let expected = logits.mapv(|logit: f64| 1.0 / (1.0 + (-logit).exp()));
    assert_abs_diff_eq!(predict(&model, &x).column(1), expected, epsilon = 1e-15);
}

#[test]
fn the_fixture_reads_in_the_units_of_its_columns() {
    let saved = common::fixture(&format!("stored/v1/{NAME}.json"));
    let model: LogisticModel = serde_json::from_value(saved).unwrap();
    assert_eq!(model.intercepts().unwrap(), array![4.5, -4.5]);
    for (column, value, effect) in [
        (0, 1.0, 0.25),
        (0, 4.0, -1.0),
        (0, 2.0, 0.0),
        (0, f64::NAN, 0.75),
        (1, 1.0, 0.25),
        (1, -8.0, -2.0),
        (1, f64::NAN, 2.5 + 3.0),
        (2, 9.0, 0.0),
    ] {
        let effects = model.effects(column, value).unwrap();
        assert_eq!(effects, array![-effect, effect]);
    }
    assert!(model.effects(3, 1.0).is_err() && model.effects(0, f64::INFINITY).is_err());
}

#[test]
fn a_fitted_model_comes_back_whole() {
    let (mut x, y) = blobs(30, 3, 3);
    x.column_mut(0).mapv_inplace(f64::round);
    x[[0, 0]] = f64::NAN;
    let model = fit(&Logistic::new().categorical_columns(&[0]), &x, &y).unwrap();
    let saved = serde_json::to_string(&model).unwrap();
    assert_eq!(model, serde_json::from_str(&saved).unwrap());
}

#[test]
fn loading_refuses_what_no_fit_gives() {
    let column = |values| json!([{ "values": values, "gaps": false }]);
    let flat = json!({ "numbers": { "mean": 0.0, "deviation": 0.0 } });
    let six = [0.0; 6];
    for (field, value, message) in [
        ("version", json!(2), "format version 2"),
        ("columns", json!([]), "`columns`"),
        ("columns", column(json!({ "levels": [2, 1] })), "`levels`"),
        ("columns", column(json!({ "levels": [1, 1] })), "`levels`"),
        ("columns", column(flat), "`deviation`"),
        ("coefficients", json!([]), "0 lists"),
        ("coefficients", json!([six, six]), "2 lists"),
        ("coefficients", json!([six, six, [0.0]]), "has 1 column"),
    ] {
        let refusal = common::refusal::<LogisticModel>(NAME, field, value);
        assert!(refusal.contains(message), "{refusal}");
    }
}
