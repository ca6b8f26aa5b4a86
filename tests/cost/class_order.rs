//! A list of classes names the columns beside it, in any order.

use approx::assert_abs_diff_eq;
use counterweight::calibration::TemperatureScaling;
use counterweight::cost::CostMatrix;
use counterweight::metrics::ConfusionMatrix;
use counterweight::pipeline::{Logistic, Measure, MulticlassPolicy, Pipeline, compare_multiclass};
use counterweight::prevalence::Prevalence;
use ndarray::{Array2, Axis, array};
use serde_json::json;

use crate::common;

/// A rotation is not its own inverse, so moving columns the wrong way shows.
const ORDER: [usize; 3] = [2, 0, 1];

fn costs(classes: [usize; 3]) -> CostMatrix<usize> {
    let cost = |&class: &usize, &action: &usize| f64::from(class != action) * [1., 2., 5.][class];
    CostMatrix::from_fn(classes, classes, cost).unwrap()
}

/// Rows in which the column of a row's class is high, their classes, and their softmax.
fn rows() -> (Array2<f64>, Vec<usize>, Array2<f64>) {
    let y: Vec<usize> = (0..600).map(|row| [0, 0, 0, 1, 1, 2][row % 6]).collect();
    let mut x = common::gaussian(600, 3, 1);
    (y.iter().enumerate()).for_each(|(row, &class)| x[[row, class]] += 2.0);
    let p = x.mapv(f64::exp);
    let p = &p / &p.sum_axis(Axis(1)).insert_axis(Axis(1));
    (x, y, p)
}

fn listed(sorted: &Array2<f64>) -> Array2<f64> {
    sorted.select(Axis(1), &ORDER)
}

#[test]
fn a_perfect_model_costs_nothing() {
    let y = ["ok", "ok", "fraud", "ok"];
    let p = array![[1.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 0.0]];
    let costs = CostMatrix::new(["ok", "fraud"], &array![[0.0, 1.0], [9.0, 0.0]]).unwrap();
    assert_eq!(costs.classes(), ["ok", "fraud"]);
    assert_eq!(costs.decide(&p).unwrap().to_vec(), y);
    assert_eq!(costs.expected_cost(&p, &y).unwrap().total(), 0.0);
    assert_eq!(costs.action_costs(&p).unwrap().row(2), array![9.0, 0.0]);
    let policy = MulticlassPolicy::fit(&y, &p, &costs).unwrap();
    assert_eq!(policy.decide(&p).unwrap().to_vec(), y);
}

#[test]
fn a_cost_matrix_follows_its_list() {
    let ((_, y, p), sorted, costs) = (rows(), costs([0, 1, 2]), costs(ORDER));
    let decided = costs.decide(&listed(&p)).unwrap();
    assert_eq!(decided, sorted.decide(&p).unwrap());
    assert_eq!(
        costs.select(&listed(&p), &2, 30).unwrap(),
        sorted.select(&p, &2, 30).unwrap()
    );
    let each = p.dot(&sorted.costs());
    let found = costs.action_costs(&listed(&p)).unwrap();
    assert_abs_diff_eq!(found, listed(&each), epsilon = 1e-12);
    let expected: f64 = (0..600).map(|row| each[[row, decided[row]]]).sum();
    let found = costs.expected_cost(&listed(&p), &decided).unwrap();
    assert_abs_diff_eq!(found.total(), expected, epsilon = 1e-9);

    let realized: f64 = (0..600)
        .map(|row| sorted.costs()[[y[row], decided[row]]])
        .sum();
    assert_eq!(costs.realized_cost(&y, &decided).unwrap().total(), realized);
    let counts = ConfusionMatrix::new(&y, &decided).unwrap();
    assert_eq!(costs.cost_of(&counts).unwrap().total(), realized);
}

#[test]
fn a_temperature_follows_its_list() {
    let (z, y, p) = rows();
    let (sorted, scaling) = (
        TemperatureScaling::new(),
        TemperatureScaling::new().classes(ORDER),
    );
    let expected = listed(&sorted.fit(&y, &p).unwrap().apply(&p).unwrap());
    let fitted = scaling.fit(&y, &listed(&p)).unwrap();
    assert_eq!(fitted.classes(), ORDER);
    assert_abs_diff_eq!(fitted.apply(&listed(&p)).unwrap(), expected, epsilon = 1e-9);
    common::assert_round_trips(&fitted);
    let fitted = scaling.fit_logits(&y, &listed(&z)).unwrap();
    assert_abs_diff_eq!(fitted.apply(&listed(&z)).unwrap(), expected, epsilon = 1e-9);
}

#[test]
fn a_policy_follows_its_costs_and_saves_their_order() {
    let (_, y, p) = rows();
    let deployed = Prevalence::new([(0, 0.9), (1, 0.09), (2, 0.01)]).unwrap();
    let fit = |p: &Array2<f64>, classes| {
        let policy = MulticlassPolicy::fit(&y, p, &costs(classes)).unwrap();
        policy.at_prevalence(&deployed).unwrap()
    };
    let (sorted, policy) = (fit(&p, [0, 1, 2]), fit(&listed(&p), ORDER));
    let expected = listed(&sorted.probabilities(&p).unwrap());
    for (_, policy) in common::round_trips(&policy) {
        assert_eq!(policy.classes(), ORDER);
        let found = policy.probabilities(&listed(&p)).unwrap();
        assert_abs_diff_eq!(found, expected, epsilon = 1e-12);
        assert_eq!(
            policy.decide(&listed(&p)).unwrap(),
            sorted.decide(&p).unwrap()
        );
    }
}

#[test]
fn a_pipeline_and_a_comparison_follow_their_costs() {
    let (x, y, _) = rows();
    for calibrate in [true, false] {
        let pipeline = Pipeline::new(Logistic::new())
            .balanced_weights()
            .calibrate(calibrate);
        let sorted = pipeline.fit(&x, &y, &costs([0, 1, 2]), 42).unwrap();
        let candidates = [("only", pipeline.clone())];
        let [in_order, comparison] = [[0, 1, 2], ORDER]
            .map(|classes| compare_multiclass(&candidates, &x, &y, &costs(classes), 42).unwrap());
        let cost = comparison.value(0, Measure::Cost).unwrap();
        assert_eq!(Some(cost), in_order.value(0, Measure::Cost));
        assert!(cost < 0.4, "{cost}");

        for fitted in [pipeline.fit(&x, &y, &costs(ORDER), 42), comparison.fit()] {
            let fitted = fitted.unwrap();
            assert_eq!(fitted.classes(), ORDER);
            assert_eq!(fitted.decide(&x).unwrap(), sorted.decide(&x).unwrap());
            let expected = listed(&sorted.probabilities(&x).unwrap());
            assert_abs_diff_eq!(fitted.probabilities(&x).unwrap(), expected, epsilon = 1e-12);
        }
    }
    let pipeline = Pipeline::new(Logistic::new());
    let error = pipeline.fit(
        &x,
        &y.iter().map(|&class| class + 1).collect::<Vec<_>>(),
        &costs(ORDER),
        42,
    );
    assert!(matches!(
        error,
        Err(counterweight::Error::UnknownClass { .. })
    ));
}

#[test]
fn version_1_holds_sorted_lists_only() {
    let mut saved = common::fixture("stored/v1/cost_matrix.json");
    let costs: CostMatrix<bool, String> = serde_json::from_value(saved.clone()).unwrap();
    let decided = costs
        .decide(&array![[1.0, 0.0], [0.7, 0.3], [0.0, 1.0]])
        .unwrap();
    assert_eq!(decided.to_vec(), ["pay", "review", "block"]);
    saved["classes"] = json!([true, false]);
    let error = serde_json::from_value::<CostMatrix<bool, String>>(saved).unwrap_err();
    assert!(error.to_string().contains("unsorted"));
}
