//! The saved form of weights and offsets.

use counterweight::prevalence::Prevalence;
use counterweight::weighting::{ClassWeights, LogitAdjustment};
use serde_json::json;

use crate::common::{assert_stored, refusal};

fn classes(fraud: f64, ok: f64) -> [(String, f64); 2] {
    [("fraud".into(), fraud), ("ok".into(), ok)]
}

#[test]
fn class_weights_are_pinned_and_validated() {
    let weights = ClassWeights::new(classes(10.0, 0.5)).unwrap();
    assert_stored("class_weights", &weights);
    for (field, value, reason) in [
        ("weights", json!([10.0, 0.0]), "above 0"),
        ("weights", json!([10.0]), "one for each"),
        ("classes", json!(["ok", "fraud"]), "unsorted"),
        ("version", json!(2), "upgrade"),
    ] {
        let message = refusal::<ClassWeights<String>>("class_weights", field, value);
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn logit_adjustment_is_pinned_and_validated() {
    let prevalence = Prevalence::new(classes(0.25, 0.75)).unwrap();
    let adjustment = LogitAdjustment::new(&prevalence, 1.0).unwrap();
    assert_stored("logit_adjustment", &adjustment);
    for (field, value, reason) in [
        ("offsets", json!([1.0, -1.0]), "0 or less"),
        ("offsets", json!([-1000.0, -1.0]), "range"),
        ("classes", json!(["ok", "ok"]), "twice"),
    ] {
        let message = refusal::<LogitAdjustment<String>>("logit_adjustment", field, value);
        assert!(message.contains(reason), "{message}");
    }
}
