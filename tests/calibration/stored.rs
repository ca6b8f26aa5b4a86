//! Fitted numbers may differ in the last bit between platforms, so the fixtures hold round ones.

use std::fmt::Debug;

use approx::assert_abs_diff_eq;
use counterweight::calibration::{Beta, Isotonic, Platt, Temperature, TemperatureScaling};
use ndarray::array;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::common::{assert_stored, fixture, refusal};

fn load<T: serde::Serialize + DeserializeOwned + PartialEq + Debug>(name: &str) -> T {
    let value = serde_json::from_value(fixture(&format!("stored/v1/{name}.json"))).unwrap();
    assert_stored(name, &value);
    value
}

fn assert_survives<T: serde::Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    let text = serde_json::to_string(&value).unwrap();
    assert_eq!(serde_json::from_str::<T>(&text).unwrap(), value);
}

#[test]
fn saved_calibrators_keep_their_meaning() {
    let found = load::<Platt>("platt").apply(&[0.0, 0.75]).unwrap();
    assert_abs_diff_eq!(found, array![0.02, 0.9], epsilon = 1e-12);
    assert_eq!(load::<Platt>("platt_scores").apply(&[3.0]).unwrap()[0], 0.5);
    let found = load::<Beta>("beta").apply(&[0.5, 1.0]).unwrap();
    assert_abs_diff_eq!(found, array![1.0 / 3.0, 9.0 / 13.0], epsilon = 1e-12);
    let isotonic = Isotonic::fit(&[0, 1, 0, 1], &[1.0, 2.0, 3.0, 4.0], &1).unwrap();
    assert_stored("isotonic", &isotonic);

    let temperature = load::<Temperature<String>>("temperature");
    let found = temperature.apply(&array![[0.0, 1.0]]).unwrap();
    assert_abs_diff_eq!(found, array![[0.2, 0.8]], epsilon = 1e-12);
    let temperature = load::<Temperature<String>>("temperature_logits");
    let found = temperature.apply(&array![[4.0, 0.0]]).unwrap();
    assert_eq!(found, array![[0.5, 0.5]]);
}

#[test]
fn fitted_calibrators_survive_bit_for_bit() {
    let (y, p) = ([0, 1, 0, 1], array![0.0, 0.3, 0.6, 0.9]);
    assert_survives(Platt::fit(&y, &p, &1).unwrap());
    assert_survives(Beta::fit(&y, &p, &1).unwrap());
    let both = ndarray::stack![ndarray::Axis(1), 1.0 - &p, p];
    let scaling = TemperatureScaling::new().bias_corrected(true);
    assert_survives(scaling.fit(&y, &both).unwrap());
}

#[test]
fn loading_validates() {
    let limits = json!({"probabilities": {"limits": [0.0, 0.5]}});
    let floor = json!({"probabilities": {"floor": 0.0}});
    let isotonic = |field, value| refusal::<Isotonic>("isotonic", field, value);
    let temperature = |field, value| refusal::<Temperature<String>>("temperature", field, value);
    for (message, cause) in [
        (refusal::<Platt>("platt", "version", json!(2)), "version 2"),
        (refusal::<Platt>("platt", "input", limits), "`limits`"),
        (
            refusal::<Beta>("beta", "limits", json!([0.6, 0.5])),
            "`limits`",
        ),
        (refusal::<Beta>("beta", "b", json!(-1.0)), "`b`"),
        (isotonic("scores", json!([])), "empty"),
        (isotonic("scores", json!([1, 2, 2, 4])), "strictly rising"),
        (isotonic("probabilities", json!([0, 1])), "has 2 rows"),
        (isotonic("probabilities", json!([0, 1, 0, 1])), "never fall"),
        (
            isotonic("probabilities", json!([0, 1, 1, 2])),
            "from 0 to 1",
        ),
        (temperature("temperature", json!(0.0)), "`temperature`"),
        (temperature("biases", json!([0.0])), "`biases`"),
        (temperature("classes", json!(["ok", "fraud"])), "unsorted"),
        (temperature("input", floor), "`floor`"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}
