//! A policy equals its parts put together in the right order.

use approx::assert_relative_eq;
use counterweight::Error;
use counterweight::calibration::TemperatureScaling;
use counterweight::cost::CostMatrix;
use counterweight::metrics::{Guarantee, Ranking};
use counterweight::pipeline::{MulticlassPolicy, Policy, Rule};
use counterweight::prevalence::{Prevalence, PriorShift};
use ndarray::{Array1, Array2, array};
use serde_json::json;

use super::{costs, sample, truth};
use crate::common;

/// The scores of a model that was trained on balanced rows. The positive class sorts first.
fn held_out() -> (Vec<&'static str>, Array1<f64>) {
    let (x, y) = sample(3000, 1);
    let said = x
        .column(0)
        .mapv(|first| 10.0 * truth(first) / (1.0 + 9.0 * truth(first)));
    (
        y.iter()
            .map(|&rare| if rare { "fraud" } else { "ok" })
            .collect(),
        said,
    )
}

fn deployed() -> Prevalence<&'static str> {
    Prevalence::new([("fraud", 0.01), ("ok", 0.99)]).unwrap()
}

#[test]
fn a_cost_rule_calibrates_then_shifts_then_decides() {
    let (y, said) = held_out();
    let policy = Policy::fit(&y, &said, &"fraud", costs()).unwrap();
    let calibrated = policy.probabilities(&said).unwrap();
    let true_odds = said.mapv(|p| p / (1.0 - p) / 10.0);
    assert_relative_eq!(
        calibrated,
        &true_odds / (1.0 + &true_odds),
        max_relative = 0.15
    );
    let shift = PriorShift::new(&Prevalence::from_labels(&y).unwrap(), &deployed()).unwrap();
    let shifted = shift.apply_binary(&calibrated, &"fraud").unwrap();
    let moved = policy.at_prevalence(&deployed()).unwrap();
    for (policy, expected) in [(&policy, calibrated), (&moved, shifted)] {
        assert_relative_eq!(
            policy.probabilities(&said).unwrap(),
            expected,
            max_relative = 1e-12
        );
        let flags = costs().decide(&expected).unwrap();
        assert_eq!(policy.decide(&said).unwrap(), flags);
        assert_eq!(said.mapv(|score| Some(score) >= policy.threshold()), flags);
        assert_eq!(said.mapv(|score| policy.flags(score).unwrap()), flags);
        assert_relative_eq!(
            policy.probability(said[7]).unwrap(),
            expected[7],
            max_relative = 1e-12
        );
    }
    let backwards = Policy::fit(&y, &(1.0 - &said), &"fraud", costs());
    assert!(backwards.unwrap_err().to_string().contains("backwards"));
    assert_eq!(moved.at_prevalence(policy.prevalence()).unwrap(), policy);
    assert_eq!(
        (moved.positive(), moved.rule()),
        (&"fraud", Rule::Costs(costs()))
    );
}

#[test]
fn another_prevalence_moves_the_probabilities_and_never_voids_a_promise() {
    let (y, said) = held_out();
    let ranking = Ranking::new(&y, &said, &"fraud").unwrap();
    for promise in [Guarantee::recall(0.9), Guarantee::false_positive_rate(0.05)] {
        let policy = Policy::fit(&y, &said, &"fraud", promise).unwrap();
        let moved = policy.at_prevalence(&deployed()).unwrap();
        let expected = ranking
            .guaranteed_threshold(promise)
            .unwrap()
            .decide(&said)
            .unwrap();
        assert_eq!(policy.decide(&said).unwrap(), expected);
        assert_eq!(moved.decide(&said).unwrap(), expected);
        assert!(moved.probability(0.5).unwrap() < policy.probability(0.5).unwrap() / 5.0);
    }
    let precise = Policy::fit(&y, &said, &"fraud", Guarantee::precision(0.3)).unwrap();
    let error = precise.at_prevalence(&deployed()).unwrap_err();
    assert!(error.to_string().contains("floor on precision"));
    assert_eq!(
        precise.at_prevalence(precise.prevalence()).unwrap(),
        precise
    );
}

#[test]
fn rounding_in_the_model_carries_no_tied_scores_across_a_promised_threshold() {
    let (y, said) = held_out();
    let tied = said.mapv(|score| (score * 10.0).round() / 12.0 + 0.05);
    let ranking = Ranking::new(&y, &tied, &"fraud").unwrap();
    for promise in [
        Guarantee::recall(0.8),
        Guarantee::false_positive_rate(0.1),
        Guarantee::precision(0.3),
    ] {
        let exact = ranking.guaranteed_threshold(promise).unwrap();
        let policy = Policy::fit(&y, &tied, &"fraud", promise).unwrap();
        let rounded = [1.0 - 1e-13, 1.0, 1.0 + 1e-13].map(|factor| &tied * factor);
        let expected = exact.decide(&tied).unwrap();
        assert!(
            rounded
                .iter()
                .any(|scores| exact.decide(scores).unwrap() != expected)
        );
        assert!(
            rounded
                .iter()
                .all(|scores| policy.decide(scores).unwrap() == expected)
        );
    }
    // Scores too close for the margin are still told apart.
    let y: Vec<bool> = (0..200).map(|row| row >= 100).collect();
    for high in [0.5_f64.next_up(), 0.5 + 1e-12] {
        let said: Vec<f64> = y
            .iter()
            .map(|&rare| if rare { high } else { 0.5 })
            .collect();
        for promise in [Guarantee::recall(0.9), Guarantee::false_positive_rate(0.1)] {
            let policy = Policy::fit(&y, &said, &true, promise).unwrap();
            assert_eq!(policy.decide(&said).unwrap().to_vec(), y);
        }
    }
}

#[test]
fn a_promise_refuses_the_other_classs_scores_but_not_useless_ones() {
    let (y, said) = held_out();
    let wrong = Policy::fit(&y, &(1.0 - &said), &"fraud", Guarantee::recall(0.9));
    assert!(wrong.unwrap_err().to_string().contains("backwards"));
    for seed in 0..20 {
        let noise = common::gaussian(y.len(), 1, 100 + seed)
            .column(0)
            .mapv(truth);
        assert!(Policy::fit(&y, &noise, &"fraud", Guarantee::recall(0.9)).is_ok());
    }
}

#[test]
fn bad_input_is_named_and_an_empty_batch_is_none() {
    let (y, said) = held_out();
    let unknown = Policy::fit(&y, &said, &"Fraud", costs());
    assert!(matches!(unknown, Err(Error::UnknownClass { .. })));
    let three = Policy::fit(&[0, 1, 2], &[0.1, 0.2, 0.3], &1, costs());
    assert!(matches!(three, Err(Error::ClassCount { found: 3, .. })));

    let policy = Policy::fit(&y, &said, &"fraud", Guarantee::recall(0.9)).unwrap();
    for score in [f64::NAN, -0.1, 30.0] {
        assert!(matches!(
            policy.flags(score),
            Err(Error::NotProbability { .. })
        ));
        assert!(policy.probability(score).is_err());
    }
    assert!(policy.flags(1.0 + 1e-7).unwrap());
    assert!(policy.decide(&[0.0_f32; 0]).unwrap().is_empty());
    for shares in [[("fraud", 0.0), ("ok", 1.0)], [("spam", 0.5), ("ok", 0.5)]] {
        assert!(
            policy
                .at_prevalence(&Prevalence::new(shares).unwrap())
                .is_err()
        );
    }
}

#[test]
fn it_prints_what_it_does_and_promises() {
    let y: Vec<bool> = (0..128).map(|row| row >= 96).collect();
    let said: Vec<f64> = (0..128).map(|row| f64::from(row) / 128.0).collect();
    let policy = Policy::fit(&y, &said, &true, Guarantee::recall(0.9)).unwrap();
    let moved = policy.at_prevalence(&Prevalence::new([(true, 0.1), (false, 0.9)]).unwrap());
    assert_eq!(
        moved.unwrap().to_string(),
        "flags true against false from a score of 0.7500\n\
         guarantees recall at least 90% with 95% confidence, at any prevalence\n  \
         if rows are independent, and new ones are like the held-out ones\n\
         flagged 32 of 32 positives and 0 of 96 negatives when held out\n\
         gives probabilities for a prevalence of 0.1000, calibrated at 0.2500"
    );
}

#[test]
fn the_multiclass_form_equals_its_parts() {
    let y: Vec<u8> = (0..600).map(|row| [2, 2, 2, 2, 1, 0][row % 6]).collect();
    // So bold that the policy does not shrink the temperature.
    let mut said = common::gaussian(600, 3, 2).mapv(|z| (5.0 * z).exp());
    for (mut row, &class) in said.rows_mut().into_iter().zip(&y) {
        row[usize::from(class)] *= 243.0;
        row /= row.sum();
    }
    let costs = array![[0.0, 9.0], [1.0, 3.0], [2.0, 0.0]];
    let costs = CostMatrix::with_actions([0, 1, 2], ["block", "allow"], &costs).unwrap();
    let deployed = Prevalence::new([(0, 0.01), (1, 0.09), (2, 0.9)]).unwrap();
    let policy = MulticlassPolicy::fit(&y, &said, &costs).unwrap();
    let moved = policy.at_prevalence(&deployed).unwrap();

    let temperature = TemperatureScaling::new().fit(&y, &said).unwrap();
    let shift = PriorShift::new(&Prevalence::from_labels(&y).unwrap(), &deployed).unwrap();
    let expected = shift.apply(&temperature.apply(&said).unwrap()).unwrap();
    assert_relative_eq!(
        moved.probabilities(&said).unwrap(),
        expected,
        epsilon = 1e-12
    );
    assert_eq!(
        moved.decide(&said).unwrap(),
        costs.decide(&expected).unwrap()
    );
    assert_ne!(moved.decide(&said).unwrap(), policy.decide(&said).unwrap());
    assert!(
        moved
            .decide(&Array2::<f32>::zeros((0, 3)))
            .unwrap()
            .is_empty()
    );

    let ruled_out = Prevalence::new([(0, 0.0), (1, 0.1), (2, 0.9)]).unwrap();
    let error = policy.at_prevalence(&ruled_out).unwrap_err();
    assert!(error.to_string().contains("a share of 0"));

    // A class that the held-out rows lack stays possible.
    let lacking: Vec<u8> = y.iter().map(|&class| class.max(1)).collect();
    let policy = MulticlassPolicy::fit(&lacking, &said, &costs).unwrap();
    assert!(
        policy
            .at_prevalence(&deployed)
            .unwrap()
            .probabilities(&said)
            .unwrap()[[5, 0]]
            > 0.0
    );
}

/// Fitted values may differ between platforms in their last digits, so these start from the files.
#[test]
fn the_stored_formats_stay() {
    let load = |name: &str| common::fixture(&format!("stored/v1/{name}.json"));
    let policy: Policy<String> = serde_json::from_value(load("policy")).unwrap();
    common::assert_stored("policy", &policy);
    // The odds 1 become 1² × e⁰, and are then moved from a mix of 1 : 3 to one of 1 : 9.
    assert_relative_eq!(policy.probability(0.5).unwrap(), 0.25, epsilon = 1e-15);
    assert_eq!(policy.decide(&[0.29, 0.3]).unwrap(), array![false, true]);
    assert_eq!(policy.threshold(), Some(0.3));
    let refusal = |field, value| common::refusal::<Policy<String>>("policy", field, value);
    assert!(refusal("positive", json!("spam")).contains("spam"));
    let on_raw_scores = json!({"calibrated": {"platt": load("platt_scores")}});
    assert!(refusal("scores", on_raw_scores).contains("raw scores"));

    let policy: MulticlassPolicy<u8> = serde_json::from_value(load("multiclass_policy")).unwrap();
    common::assert_stored("multiclass_policy", &policy);
    let p = policy.probabilities(&array![[0.5, 0.5]]).unwrap();
    assert_relative_eq!(p, array![[0.75, 0.25]], epsilon = 1e-15);
}

#[test]
fn a_saved_curve_keeps_its_meaning() {
    let policy: Policy<String> =
        serde_json::from_value(common::fixture("stored/v2/policy_blend.json")).unwrap();
    common::assert_round_trips(&policy);
    // The odds 1 become e⁰ × √(1 / 4), and 0 is read a reach below the knee.
    assert_relative_eq!(policy.probability(0.5).unwrap(), 1.0 / 3.0, epsilon = 1e-15);
    let odds = (-2.5_f64).exp() / 2.0;
    assert_relative_eq!(
        policy.probability(0.0).unwrap(),
        odds / (1.0 + odds),
        epsilon = 1e-15
    );

    let mut falling = common::fixture("stored/v2/policy_blend.json");
    falling["scores"]["calibrated"]["blend"]["line"]["slope"] = json!(-1.0);
    let error = serde_json::from_value::<Policy<String>>(falling).unwrap_err();
    assert!(error.to_string().contains("`slope`"));
}

#[test]
fn version_1_loads_with_what_a_fit_would_refuse() {
    let mut saved = common::fixture("stored/v1/policy.json");
    saved["calibration"]["slope"] = json!(-2.0);
    saved["rule"] = json!({"costs": common::fixture("stored/v1/binary_costs.json")});
    let reversed: Policy<String> = serde_json::from_value(saved).unwrap();
    // The odds 1 / 3 become 9, and then 3.
    assert_relative_eq!(reversed.probability(0.25).unwrap(), 0.75, epsilon = 1e-15);
    assert_eq!(reversed.threshold(), None);
    common::assert_round_trips(&reversed);

    let mut saved = common::fixture("stored/v1/multiclass_policy.json");
    saved["prevalence"]["shares"] = json!([1.0, 0.0]);
    let certain: MulticlassPolicy<u8> = serde_json::from_value(saved).unwrap();
    assert_eq!(
        certain.probabilities(&array![[0.5, 0.5]]).unwrap(),
        array![[1.0, 0.0]]
    );
}

#[test]
fn a_policy_without_a_calibration_survives_every_format() {
    // TOML leaves out a `None`.
    let without = |name: &str| {
        let mut saved = common::fixture(&format!("stored/v1/{name}.json"));
        saved.as_object_mut().unwrap().remove("calibration");
        saved
    };
    let policy: Policy<String> = serde_json::from_value(without("policy")).unwrap();
    assert!(policy.to_string().contains("corrected from"));
    common::assert_round_trips(&policy);
    let policy: MulticlassPolicy<u8> =
        serde_json::from_value(without("multiclass_policy")).unwrap();
    common::assert_round_trips(&policy);
}
