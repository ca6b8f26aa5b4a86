//! Fitted numbers may differ in the last bit between platforms, so the fixtures hold round ones.

use std::fmt::Debug;

use approx::assert_abs_diff_eq;
use counterweight::calibration::{Beta, Isotonic, Platt, Temperature, TemperatureScaling};
use ndarray::array;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::simulated::{columns, draw, sigmoid};
use crate::common::{assert_round_trips, assert_stored, fixture, refusal};

fn load<T: serde::Serialize + DeserializeOwned + PartialEq + Debug>(name: &str) -> T {
    let value = serde_json::from_value(fixture(&format!("stored/v1/{name}.json"))).unwrap();
    assert_stored(name, &value);
    value
}

#[test]
fn saved_calibrators_keep_their_meaning() {
    let found = load::<Platt>("platt").apply(&[0.0, 0.75]).unwrap();
    assert_abs_diff_eq!(found, array![0.02, 0.9], epsilon = 1e-12);
    assert_eq!(load::<Platt>("platt_scores").apply(&[3.0]).unwrap()[0], 0.5);
    let found = load::<Beta>("beta").apply(&[0.5, 1.0]).unwrap();
    assert_abs_diff_eq!(found, array![1.0 / 3.0, 9.0 / 13.0], epsilon = 1e-12);
    let found = load::<Isotonic>("isotonic")
        .apply(&[0.0, 1.5, 2.5, 9.0])
        .unwrap();
    assert_eq!(found, array![0.0, 0.25, 0.5, 1.0]);

    let temperature = load::<Temperature<String>>("temperature");
    let found = temperature.apply(&array![[0.0, 1.0]]).unwrap();
    assert_abs_diff_eq!(found, array![[0.2, 0.8]], epsilon = 1e-12);
    let temperature = load::<Temperature<String>>("temperature_logits");
    let found = temperature.apply(&array![[4.0, 0.0]]).unwrap();
    assert_eq!(found, array![[0.5, 0.5]]);
}

#[test]
fn fitted_calibrators_survive_bit_for_bit() {
    // The two mistakes have the tails flattened.
    let (y, mut z) = draw(300, 60, 2.0, 1);
    (z[0], z[299]) = (-230.0, 30.0);
    let p = z.mapv(sigmoid);
    assert_round_trips(&Platt::fit(&y, &p, &true).unwrap());
    assert_round_trips(&Platt::fit_scores(&y, &-&z, &true).unwrap());
    assert_round_trips(&Beta::fit(&y, &p, &true).unwrap());
    assert_round_trips(&Isotonic::fit(&y, &p, &true).unwrap());
    assert_round_trips(&TemperatureScaling::new().fit(&y, &columns(&p)).unwrap());

    let neighbours = [1.0_f64.next_down(), 1.0];
    assert_round_trips(&Isotonic::fit(&[0, 1], &neighbours, &1).unwrap());
}

#[test]
fn corners_that_a_parser_has_merged_are_parted_again() {
    let saved = json!({"version": 1, "scores": [0.5, 1.0, 1.0], "probabilities": [0.0, 0.25, 1.0]});
    let isotonic: Isotonic = serde_json::from_value(saved).unwrap();
    assert_eq!(isotonic.scores(), [0.5, 1.0_f64.next_down(), 1.0]);
}

#[test]
fn loading_validates() {
    let limits = json!({"probabilities": {"limits": [0.0, 0.5]}});
    let tails = |knees: [i8; 2], reach: i8| json!({"knees": knees, "reaches": [reach, 0]});
    let floor = json!({"probabilities": {"floor": 0.0}});
    let isotonic = |field, value| refusal::<Isotonic>("isotonic", field, value);
    let temperature = |field, value| refusal::<Temperature<String>>("temperature", field, value);
    for (message, cause) in [
        (
            refusal::<Platt>("platt", "version", json!(99)),
            "version 99",
        ),
        (
            refusal::<Platt>("platt", "tails", tails([1, 0], 0)),
            "`knees`",
        ),
        (
            refusal::<Beta>("beta", "tails", tails([0, 1], -1)),
            "`reaches`",
        ),
        (temperature("tails", tails([1, 2], 0)), "each side of 0"),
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
        (temperature("classes", json!(["ok", "ok"])), "twice"),
        (temperature("input", floor), "`floor`"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}
