//! Agreement with QuaPy and scipy, as saved by `fixtures/scripts/prevalence.py`.

use approx::assert_relative_eq;
use counterweight::prevalence::{
    AdjustedCount, ClassCounts, ClassifyAndCount, MaximumLikelihood, Prevalence, SoftAdjustedCount,
};
use ndarray::{Array2, Axis};
use serde_json::{Value, from_value};

use super::assert_close;
use super::gaussian::most_probable;
use crate::common;

fn numbers(value: &Value) -> Vec<f64> {
    from_value(value.clone()).unwrap()
}

#[test]
fn estimates_match_quapy() {
    for case in common::fixture("prevalence.json")["estimates"]
        .as_array()
        .unwrap()
    {
        let actual: Vec<usize> = from_value(case["actual"].clone()).unwrap();
        let (classes, cells) = (numbers(&case["cc"]).len(), numbers(&case["thousandths"]));
        let all = Array2::from_shape_vec((cells.len() / classes, classes), cells).unwrap() / 1000.0;
        let (validation, new) = all.view().split_at(Axis(0), actual.len());
        let predicted = most_probable(&all).to_vec();
        let (predicted, new_predicted) = predicted.split_at(actual.len());
        let check = |name: &str, found: &Prevalence<usize>, tolerance| {
            assert_close(found.shares(), &numbers(&case[name]), tolerance);
        };

        check(
            "cc",
            &ClassifyAndCount::hard().estimate(new, 0..classes).unwrap(),
            1e-14,
        );
        check(
            "pcc",
            &ClassifyAndCount::soft().estimate(new, 0..classes).unwrap(),
            1e-14,
        );
        let prior = Prevalence::uniform(0..classes).unwrap();
        check(
            "emq",
            MaximumLikelihood::new()
                .estimate(new, &prior)
                .unwrap()
                .prevalence(),
            1e-9,
        );
        // QuaPy solves these by a general optimiser with a loose tolerance.
        let hard = AdjustedCount::fit(&actual, predicted).unwrap();
        check(
            "acc",
            hard.estimate(new_predicted).unwrap().prevalence(),
            1e-3,
        );
        let soft = SoftAdjustedCount::fit(&actual, validation).unwrap();
        check("pacc", soft.estimate(new).unwrap().prevalence(), 1e-3);
    }
}

#[test]
fn intervals_match_scipy() {
    for case in common::fixture("prevalence.json")["intervals"]
        .as_array()
        .unwrap()
    {
        let [hits, rows] = ["hits", "rows"].map(|key| case[key].as_u64().unwrap() as usize);
        let counts = ClassCounts::new([(true, hits), (false, rows - hits)]).unwrap();
        let level = case["level"].as_f64().unwrap();
        for (name, found) in [
            ("wilson", counts.wilson_interval(&true, level).unwrap()),
            ("exact", counts.exact_interval(&true, level).unwrap()),
        ] {
            let (found, expected) = ([found.lower(), found.upper()], numbers(&case[name]));
            assert_relative_eq!(
                found[..],
                expected[..],
                epsilon = 2e-12,
                max_relative = 1e-10
            );
        }
    }
}
