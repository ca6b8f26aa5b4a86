use std::fmt::{Debug, Display};

use counterweight::calibration::{Beta, Isotonic, Platt, TemperatureScaling};
use counterweight::cost::{BinaryCosts, CostMatrix, FalseNegative, FalsePositive};
use counterweight::data::Weighted;
use counterweight::metrics::Guarantee;
use counterweight::pipeline::{MulticlassPolicy, Policy, Rule};
use counterweight::{Error, Result};
use ndarray::{Array1, Array2, AsArray, arr0};
use proptest::prelude::*;

use super::answers::{answer, answers, hostile};
use super::inputs::{Inputs, float, inputs};

/// A fit of a convex loss has no excuse for stopping short.
#[track_caller]
fn fitted<T: Debug + Display, const N: usize>(results: [Result<T>; N]) -> Vec<T> {
    for result in &results {
        match result {
            Ok(fit) => assert!(!fit.to_string().contains("inf"), "{fit}"),
            Err(error) => assert!(!matches!(error, Error::NotConverged { .. }), "{error}"),
        }
    }
    answers(results)
}

#[track_caller]
fn check_probabilities(result: Result<Array1<f64>>) {
    let mut values = answer(result).into_iter().flatten();
    assert!(values.all(|p| (0.0..=1.0).contains(&p)));
}

fn weighted<'a, T: 'a>(
    y: impl AsArray<'a, T>,
    weights: &'a Array1<f64>,
    counts: bool,
) -> Weighted<'a, T> {
    match counts {
        true => Weighted::counts(y, weights),
        false => Weighted::sampled(y, weights),
    }
}

hostile! {
    cases = 3000;

    fn one_class_against_the_rest(inputs in inputs(), edge in float(), positive in 0..3_u8, counts: bool) {
        let Inputs { y, p, q, weights, .. } = inputs;
        let new = [q, Array1::from_elem(1, edge)];
        for platt in fitted([
            Platt::fit(&y, &p, &positive),
            Platt::fit(weighted(&y, &weights, counts), &p, &positive),
            Platt::fit_scores(&y, &p, &positive),
            Platt::fit_scores(weighted(&y, &weights, counts), &p, &positive),
        ]) {
            new.iter().for_each(|new| check_probabilities(platt.apply(new)));
        }
        for beta in fitted([
            Beta::fit(&y, &p, &positive),
            Beta::fit(weighted(&y, &weights, counts), &p, &positive),
        ]) {
            prop_assert!(beta.a() >= 0.0 && beta.b() >= 0.0);
            new.iter().for_each(|new| check_probabilities(beta.apply(new)));
        }
        for isotonic in fitted([
            Isotonic::fit(&y, &p, &positive),
            Isotonic::fit(weighted(&y, &weights, counts), &p, &positive),
        ]) {
            prop_assert!(isotonic.scores().is_sorted() && isotonic.probabilities().is_sorted());
            prop_assert!(isotonic.probabilities().iter().all(|&p| 0.0 < p && p < 1.0));
            new.iter().for_each(|new| check_probabilities(isotonic.apply(new)));
        }
    }

    fn a_policy_rises_and_is_never_certain(inputs in inputs(), counts: bool) {
        let y: Vec<bool> = inputs.y.iter().map(|&class| class == 1).collect();
        let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0)).unwrap();
        let policies = [
            Policy::fit(&y, &inputs.p, &true, costs),
            Policy::fit(weighted(&y, &inputs.weights, counts), &inputs.p, &true, costs),
        ];
        assert!(!policies.iter().any(|policy| matches!(policy, Err(Error::NotConverged { .. }))));
        for policy in answers(policies) {
            let p = policy.probabilities(&[0.0, 1e-300, 0.01, 0.5, 0.99, 1.0]).unwrap();
            prop_assert!(0.0 < p[0] && p.iter().is_sorted() && p[0] < p[5] && p[5] < 1.0, "{p}");
        }
    }

    fn weighted_policies(inputs in inputs(), counts: bool) {
        let Inputs { y, classes, p, proba, weights, .. } = inputs;
        let flags: Vec<bool> = y.iter().map(|&class| class == 1).collect();
        let whole = weights.mapv(f64::ceil);
        let rule = Rule::from(Guarantee::recall(0.01));
        if let Some(policy) = answer(Policy::fit(weighted(&flags, &whole, counts), &p, &true, rule)) {
            prop_assert!(policy.flags(1.0).unwrap());
        }
        let listed = || (0..classes as u8).cycle().skip(1).take(classes);
        let costs = CostMatrix::from_fn(listed(), listed(), |a, b| f64::from(a != b));
        let fit = |costs| MulticlassPolicy::fit(weighted(&y, &weights, counts), &proba, &costs);
        if let Some(policy) = answer(costs.and_then(fit)) {
            let calibrated = policy.probabilities(&proba).unwrap();
            prop_assert!(calibrated.rows().into_iter().all(|p| (p.sum() - 1.0).abs() < 1e-12));
        }
    }

    fn temperatures(inputs in inputs(), edge in float(), biases: bool, declared: bool, counts: bool) {
        let Inputs { y, classes, proba, weights, x, .. } = inputs;
        let mut scaling = TemperatureScaling::new().bias_corrected(biases);
        if declared {
            scaling = scaling.classes((0..classes as u8).cycle().skip(1).take(classes));
        }
        for temperature in fitted([
            scaling.fit(&y, &proba),
            scaling.fit(weighted(&y, &weights, counts), &proba),
            scaling.fit_logits(&y, &proba),
            scaling.fit_logits(weighted(&y, &weights, counts), &proba.mapv(f64::ln)),
        ]) {
            prop_assert!(temperature.temperature() > 0.0);
            let new = [&proba, &x, &(&proba * edge)].map(|new| temperature.apply(new));
            for calibrated in answers(new) {
                prop_assert!(calibrated.rows().into_iter().all(|p| (p.sum() - 1.0).abs() < 1e-12));
            }
        }
    }
}

#[test]
fn input_too_large_to_copy_is_refused() {
    let (label, half) = (arr0(1), arr0(0.5));
    let (y, p) = (
        label.broadcast(1 << 60).unwrap(),
        half.broadcast(1 << 60).unwrap(),
    );
    let rows = half.broadcast((1 << 60, 2)).unwrap();
    let scaling = TemperatureScaling::new();
    let small = scaling.fit(&[0, 1], &Array2::<f64>::eye(2)).unwrap();
    for error in [
        Platt::fit(y, p, &1).unwrap_err(),
        Beta::fit(Weighted::counts(y, p), p, &1).unwrap_err(),
        Isotonic::fit(y, p, &1).unwrap_err(),
        scaling.fit(y, rows).unwrap_err(),
        small.apply(rows).unwrap_err(),
    ] {
        assert!(matches!(error, Error::TooLarge { .. }), "{error}");
    }
}
