//! Fits saved by `tests/fixtures/scripts/calibration.py`.

use approx::assert_abs_diff_eq;
use counterweight::calibration::{Beta, Isotonic, Platt, TemperatureScaling};
use counterweight::data::Weighted;
use ndarray::{Array1, Array2, Axis, s};
use serde_json::Value;

use crate::common;

/// What the peers' solvers reach.
const SOLVER: f64 = 1e-6;

fn cases(kind: &str) -> Vec<Value> {
    serde_json::from_value(common::fixture("calibration.json")[kind].take()).unwrap()
}

fn labels(case: &Value) -> Vec<u8> {
    serde_json::from_value(case["actual"].clone()).unwrap()
}

fn vector(value: &Value) -> Array1<f64> {
    Array1::from_vec(serde_json::from_value(value.clone()).unwrap())
}

fn matrix(value: &Value) -> Array2<f64> {
    Array2::from(serde_json::from_value::<Vec<[f64; 4]>>(value.clone()).unwrap())
}

#[track_caller]
fn assert_fit(found: &[f64], expected: &Value) {
    assert_abs_diff_eq!(ndarray::aview1(found), vector(expected), epsilon = SOLVER);
}

#[test]
fn binary_calibrators_match() {
    for case in cases("binary") {
        let (y, p) = (labels(&case), vector(&case["probabilities"]));
        let w = vector(&case["weights"]);

        let platt = Platt::fit_scores(Weighted::counts(&y, &w), &p, &1).unwrap();
        assert_fit(
            &[platt.slope(), platt.intercept()],
            &case["platt_on_scores"],
        );
        let platt = Platt::fit(Weighted::counts(&y, &w), &p, &1).unwrap();
        assert_fit(
            &[platt.slope(), platt.intercept()],
            &case["platt_on_logits"],
        );
        let beta = Beta::fit(Weighted::counts(&y, &w), &p, &1).unwrap();
        assert_fit(&[beta.a(), beta.b(), beta.c()], &case["beta"]);

        let isotonic = Isotonic::fit(Weighted::counts(&y, &w), &p, &1).unwrap();
        let found = isotonic.apply(&vector(&case["new"])).unwrap();
        // The curves differ where the peer's is 0 or 1, and on the way there.
        let (corners, new) = (isotonic.scores(), vector(&case["new"]));
        let inner = corners[2]..=corners[corners.len() - 3];
        let rows: Vec<usize> = (0..new.len())
            .filter(|&row| inner.contains(&new[row]))
            .collect();
        assert!(rows.len() > 15);
        let [found, expected] =
            [found, vector(&case["isotonic"])].map(|p| p.select(Axis(0), &rows));
        assert_abs_diff_eq!(found, expected, epsilon = 1e-12);
    }
}

#[test]
fn temperatures_match() {
    for case in cases("multiclass") {
        let (y, z) = (labels(&case), matrix(&case["logits"]));
        let w = vector(&case["weights"]);

        let scaling = TemperatureScaling::new().bias_corrected(false);
        let plain = scaling.fit_logits(Weighted::counts(&y, &w), &z).unwrap();
        let expected = case["temperature"].as_f64().unwrap();
        assert_abs_diff_eq!(plain.temperature(), expected, epsilon = SOLVER);
        let found = plain.apply(z.slice(s![..5, ..])).unwrap();
        assert_abs_diff_eq!(found, matrix(&case["first_rows"]), epsilon = SOLVER);

        let scaling = TemperatureScaling::new();
        let biased = scaling.fit_logits(Weighted::counts(&y, &w), &z).unwrap();
        let found = [&[biased.temperature()], biased.biases()].concat();
        assert_fit(&found, &case["bias_corrected"]);
    }
}
