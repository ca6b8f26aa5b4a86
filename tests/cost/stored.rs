//! The saved form of costs.

use counterweight::cost::{BinaryCosts, CostMatrix};
use ndarray::array;
use serde_json::json;

use super::naive::costs;
use crate::common::{assert_round_trips, assert_stored, refusal};

#[test]
fn binary_costs_are_pinned_and_validated() {
    assert_stored("binary_costs", &costs(1.0, 9.0));
    for (field, value, reason) in [
        ("false_positive", json!(-1.0), "from 0"),
        ("true_positive", json!(1.0), "unknown field"),
        ("version", json!(3), "newer release"),
    ] {
        let message = refusal::<BinaryCosts>("binary_costs", field, value);
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn a_cost_matrix_is_pinned_and_validated() {
    let actions = ["block", "pay", "review"].map(String::from);
    let costs = array![[20.0, -1.0, 2.0], [0.0, 100.0, 2.0]];
    let matrix = CostMatrix::with_actions([false, true], actions, &costs).unwrap();
    assert_stored("cost_matrix", &matrix.prefer("review").unwrap());
    for (field, value, reason) in [
        ("costs", json!([[0, 1, 2]]), "one for each"),
        ("costs", json!([[0, 1, 2, 3], [0, 1]]), "columns"),
        ("costs", json!([[0, 1, 2], [0, 1, 1e301]]), "1e300"),
        ("actions", json!(["pay", "review", "pay"]), "twice"),
        ("actions", json!([]), "empty"),
        ("classes", json!([true, true]), "twice"),
        ("preferred", json!(3), "position"),
    ] {
        let message = refusal::<CostMatrix<bool, String>>("cost_matrix", field, value);
        assert!(message.contains(reason), "{message}");
    }
}

/// Costs set the threshold, which a tied probability must still reach after loading.
#[test]
fn costs_come_back_to_the_last_bit() {
    for step in 1..50 {
        let threshold = f64::from(step) / 53.0;
        assert_round_trips(&costs(threshold, 1.0 - threshold));
        let matrix = array![[0.0, threshold], [1.0 - threshold, -1e300]];
        assert_round_trips(&CostMatrix::new([false, true], &matrix).unwrap());
    }
}
