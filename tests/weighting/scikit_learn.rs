//! Agreement with scikit-learn, as saved by `tests/fixtures/scripts/weighting.py`.

use approx::assert_relative_eq;
use counterweight::data::Weighted;
use counterweight::weighting::{ClassWeights, Loss};
use ndarray::Array2;

use crate::common::fixture;

#[test]
fn balanced_weights_and_log_loss_agree() {
    let saved = fixture("weighting.json");
    let floats = |key: &str| -> Vec<f64> { serde_json::from_value(saved[key].clone()).unwrap() };
    let y: Vec<u8> = serde_json::from_value(saved["y"].clone()).unwrap();
    let w = floats("weights");
    let logits = Array2::from_shape_vec((y.len(), 4), floats("logits")).unwrap();

    for (key, weights) in [
        ("balanced", ClassWeights::balanced(&y)),
        (
            "balanced_weighted",
            ClassWeights::balanced(Weighted::counts(&y, &w)),
        ),
    ] {
        let weights = weights.unwrap();
        assert_relative_eq!(weights.weights(), &floats(key)[..], max_relative = 1e-12);
    }
    let loss = Loss::log();
    for (key, terms) in [
        ("log_loss", loss.evaluate(&y, &logits, 0..4)),
        (
            "log_loss_weighted",
            loss.evaluate(Weighted::counts(&y, &w), &logits, 0..4),
        ),
    ] {
        let expected = saved[key].as_f64().unwrap();
        assert_relative_eq!(terms.unwrap().mean(), expected, max_relative = 1e-12);
    }
}
