//! Counts, shifts and prevalence estimates on edge values.

use counterweight::data::Weighted;
use counterweight::prevalence::{
    AdjustedCount, ClassCounts, ClassifyAndCount, CountEstimate, MaximumLikelihood, MixtureTest,
    Prevalence, PriorShift, SoftAdjustedCount, sort_columns,
};
use counterweight::{Error, Interval, Result};
use ndarray::{Array2, Axis, arr1};
use proptest::collection::vec;
use proptest::prelude::*;

use super::answers::{answer, answers, hostile};
use super::inputs::{Inputs, count, float, inputs};

#[track_caller]
fn check_shares(prevalence: &Prevalence<u8>) {
    let shares = prevalence.shares();
    assert!(
        shares.iter().all(|share| (0.0..=1.0).contains(share)),
        "{shares:?}"
    );
    assert!(
        (shares.iter().sum::<f64>() - 1.0).abs() < 1e-12,
        "{shares:?}"
    );
}

#[track_caller]
fn check_interval(interval: Result<Interval>) {
    if let Some(found) = answer(interval) {
        assert!(
            [0.0, found.lower(), found.estimate(), found.upper(), 1.0].is_sorted(),
            "{found}"
        );
    }
}

#[track_caller]
fn check_count(estimate: Result<CountEstimate<u8>>, level: f64) {
    let Some(found) = answer(estimate) else {
        return;
    };
    check_shares(found.prevalence());
    assert!(!found.prevalence().shares().contains(&0.0));
    check_interval(found.interval(&1, level));
    answer(found.shift(&Prevalence::uniform(0..2).unwrap()));
    assert!(!found.to_string().is_empty());
}

/// A prior over the inputs' classes whose first share may be an edge value.
fn prior(inputs: &Inputs, first: f64) -> Prevalence<u8> {
    let classes = 0..inputs.classes as u8;
    let rest = (1.0 - first) / (inputs.classes - 1) as f64;
    let stated = classes
        .clone()
        .map(|k| (k, if k == 0 { first } else { rest }));
    answer(Prevalence::new(stated)).unwrap_or_else(|| Prevalence::uniform(classes).unwrap())
}

hostile! {
    cases = 2000;

    fn counts_and_shares(i in inputs(), counts in vec((0..4_u8, count()), 0..3), shares in vec((0..4_u8, prop_oneof![float(), Just(0.5)]), 0..3), level in float()) {
        for mut counts in answers([ClassCounts::new(counts), ClassCounts::from_labels(&i.y)]) {
            answer(counts.merge(&counts.clone()));
            check_shares(&counts.prevalence());
            check_interval(counts.wilson_interval(&1, level));
            check_interval(counts.exact_interval(&1, level));
            prop_assert!(counts.imbalance_ratio().is_none_or(|ratio| ratio >= 1.0));
            prop_assert!(!counts.to_string().contains("NaN"));
        }
        let classes = || 0..i.classes as u8;
        for prevalence in answers([
            Prevalence::new(shares),
            Prevalence::uniform(i.y.clone()),
            Prevalence::from_labels(&i.y),
            Prevalence::from_labels(Weighted::counts(&i.y, &i.weights)),
            Prevalence::from_labels(Weighted::sampled(&i.y, &i.weights)),
            ClassifyAndCount::hard().estimate(&i.proba, classes()),
            ClassifyAndCount::soft().estimate(&i.proba, classes()),
            ClassifyAndCount::hard().estimate(Weighted::counts(&i.proba, &i.weights), classes()),
            ClassifyAndCount::hard().estimate(Weighted::sampled(&i.proba, &i.weights), classes()),
            ClassifyAndCount::soft().estimate(Weighted::counts(&i.proba, &i.weights), classes()),
            ClassifyAndCount::soft().estimate(Weighted::sampled(&i.proba, &i.weights), classes()),
        ]) {
            check_shares(&prevalence);
        }
        if let Some(sorted) = answer(sort_columns(&i.proba, classes().rev()).map(|sorted| sorted.dim())) {
            prop_assert_eq!(sorted, i.proba.dim());
        }
    }

    fn shifts(i in inputs(), from in float(), to in float(), factors in vec(float(), 0..4)) {
        let stated = answer(PriorShift::from_factors((0..).zip(factors)));
        let between = answer(PriorShift::new(&prior(&i, from), &prior(&i, to)));
        for shift in stated.iter().chain(&between) {
            answer(shift.inverse());
            answer(shift.then(between.as_ref().unwrap_or(shift)));
            for sum in answer(shift.apply(&i.proba)).iter().flat_map(|moved| moved.sum_axis(Axis(1))) {
                prop_assert!((sum - 1.0).abs() < 1e-12);
            }
            let moved = answer(shift.apply_binary(&i.p, &1));
            prop_assert!(moved.iter().flatten().all(|p| (0.0..=1.0).contains(p)));
            answer(shift.apply_logits(&i.proba));
            answer(shift.apply_logits(&i.x));
            answer(shift.apply_binary_logits(&i.p, &1));
            answer(shift.apply_binary_logits(&i.q, &1));
        }
    }

    fn maximum_likelihood(i in inputs(), first in float(), tolerance in prop_oneof![3 => float(), 1 => 1e-14..1e-8], steps in count(), level in float()) {
        let (prior, method) = (prior(&i, first), MaximumLikelihood::new());
        answer(method.clone().tolerance(tolerance).estimate(&i.proba, &prior));
        answer(method.clone().tolerance(1e-14).max_iterations(steps).estimate(&i.proba, &prior));
        let results = [
            method.estimate(&i.proba, &prior),
            method.estimate(Weighted::counts(&i.proba, &i.weights), &prior),
            method.estimate(Weighted::sampled(&i.proba, &i.weights), &prior),
            method.estimate_binary(&i.p, &prior, &1),
            method.estimate_binary(Weighted::counts(&i.p, &i.weights), &prior, &1),
            method.estimate_binary(Weighted::sampled(&i.p, &i.weights), &prior, &1),
        ];
        for result in &results {
            prop_assert!(!matches!(result, Err(Error::NotConverged { .. })), "{result:?}");
        }
        for found in answers(results) {
            check_shares(found.prevalence());
            prop_assert!(found.gap() <= 1e-10);
            prop_assert!(!found.prevalence().shares().contains(&0.0));
            check_interval(found.interval(&1, &i.y, &i.proba, level));
            check_interval(found.interval_binary(&1, Weighted::sampled(&i.y, &i.weights), &i.q, level));
        }
    }

    fn adjusted_counts(i in inputs(), level in float()) {
        for count in answers([
            AdjustedCount::fit(&i.y, &i.predicted),
            AdjustedCount::fit(Weighted::counts(&i.y, &i.weights), &i.predicted),
            AdjustedCount::fit(Weighted::sampled(&i.y, &i.weights), &i.predicted),
        ]) {
            check_count(count.estimate(&i.y), level);
            check_count(count.estimate(Weighted::counts(&i.predicted, &i.q)), level);
            check_count(count.estimate(Weighted::sampled(&i.predicted, &i.q)), level);
        }
        for count in answers([
            SoftAdjustedCount::fit(&i.y, &i.proba),
            SoftAdjustedCount::fit(Weighted::counts(&i.y, &i.weights), &i.proba),
            SoftAdjustedCount::fit(Weighted::sampled(&i.y, &i.weights), &i.proba),
            SoftAdjustedCount::fit_binary(&i.y, &i.p, &1),
            SoftAdjustedCount::fit_binary(Weighted::counts(&i.y, &i.weights), &i.p, &1),
            SoftAdjustedCount::fit_binary(Weighted::sampled(&i.y, &i.weights), &i.p, &1),
        ]) {
            check_count(count.estimate(&i.proba), level);
            check_count(count.estimate(Weighted::counts(&i.proba, &i.q)), level);
            check_count(count.estimate(Weighted::sampled(&i.proba, &i.q)), level);
            check_count(count.estimate_binary(&i.q, &1), level);
            check_count(count.estimate_binary(Weighted::counts(&i.q, &i.weights), &1), level);
            check_count(count.estimate_binary(Weighted::sampled(&i.q, &i.weights), &1), level);
        }
    }

    fn mixture_test(i in inputs(), bins in proptest::option::of(count())) {
        let test = bins.map_or(MixtureTest::new(), |bins| MixtureTest::new().bins(bins));
        for fit in answers([
            test.test(&i.y, &i.proba, &i.proba),
            test.test(Weighted::counts(&i.y, &i.weights), &i.proba, Weighted::counts(&i.proba, &i.q)),
            test.test(Weighted::sampled(&i.y, &i.weights), &i.proba, Weighted::sampled(&i.proba, &i.q)),
            test.test_binary(&i.y, &i.p, &i.q, &1),
            test.test_binary(Weighted::counts(&i.y, &i.weights), &i.p, Weighted::counts(&i.q, &i.weights), &1),
            test.test_binary(Weighted::sampled(&i.y, &i.weights), &i.p, Weighted::sampled(&i.q, &i.weights), &1),
        ]) {
            prop_assert!((0.0..=1.0).contains(&fit.p_value()) && fit.degrees_of_freedom() > 0);
        }
    }
}

#[test]
fn inputs_too_large_to_hold_are_refused_at_once() {
    let too_large = |error: Error| assert!(matches!(error, Error::TooLarge { .. }), "{error}");
    let (half, label) = (arr1(&[0.5]), arr1(&[0_u8]));
    let (p, labels) = (
        half.broadcast(1 << 60).unwrap(),
        label.broadcast(1 << 60).unwrap(),
    );
    let proba = half.broadcast((1 << 60, 2)).unwrap();
    let prior = Prevalence::uniform(0..2_u8).unwrap();
    let shift = PriorShift::new(&prior, &prior).unwrap();
    too_large(ClassCounts::from_labels(labels).unwrap_err());
    too_large(sort_columns(proba, 0..2).unwrap_err());
    too_large(shift.apply(proba).unwrap_err());
    too_large(shift.apply_binary(p, &1).unwrap_err());
    too_large(
        MaximumLikelihood::new()
            .estimate(proba, &prior)
            .unwrap_err(),
    );
    too_large(AdjustedCount::fit(labels, labels).unwrap_err());
    too_large(SoftAdjustedCount::fit_binary(labels, p, &1).unwrap_err());
    too_large(
        MixtureTest::new()
            .test_binary(&[0, 1], &[0.1, 0.9], p, &1)
            .unwrap_err(),
    );

    let wide = Array2::from_elem((1, 100_000), 1e-5);
    let error = MaximumLikelihood::new().estimate(&wide, &Prevalence::uniform(0..100_000).unwrap());
    assert!(matches!(error, Err(Error::ClassCount { .. })));
}
