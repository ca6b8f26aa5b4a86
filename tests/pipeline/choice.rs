//! A comparison fits its own choice, for two classes or more.

use std::collections::BTreeSet;
use std::sync::Mutex;

use counterweight::Error;
use counterweight::cost::CostMatrix;
use counterweight::data::{Row, Table};
use counterweight::metrics::Guarantee;
use counterweight::pipeline::{
    FitOptions, Logistic, Measure, Pipeline, Rule, Training, compare, compare_multiclass,
};
use counterweight::validation::StratifiedKFold;
use ndarray::{Array2, ArrayView2, array};
use rand::RngExt;

use super::{Memoriser, Otherwise, costs, sample, truth, two_columns};
use crate::common;

#[test]
fn the_fit_is_that_of_the_chosen_candidate() {
    let (cells, y) = sample(900, 1);
    let x = Table::builder()
        .number("signal", cells.column(0))
        .build()
        .unwrap();
    let logistic = Pipeline::new(Logistic::new());
    let candidates = [
        ("blind", Pipeline::new(Memoriser(Otherwise::Half)).boxed()),
        ("logistic", logistic.clone().boxed()),
    ];
    for rule in [Rule::from(costs()), Guarantee::recall(0.8).into()] {
        let fitted = compare(&candidates, &x, &y, &true, rule, 5)
            .unwrap()
            .fit()
            .unwrap();
        let expected = logistic.fit_binary(&x, &y, &true, rule, 5).unwrap();
        assert_eq!(
            fitted.probabilities(&x).unwrap(),
            expected.probabilities(&x).unwrap()
        );
        assert_eq!(
            (fitted.threshold(), fitted.rule()),
            (expected.threshold(), rule)
        );
        assert!(fitted.flags(Row::new().with("signal", 3)).unwrap());
    }
}

#[test]
fn the_threshold_is_set_on_rows_that_the_choice_never_saw() {
    let (x, y) = sample(900, 2);
    let (trained, scored) = (Mutex::new(BTreeSet::new()), Mutex::new(BTreeSet::new()));
    let note = |seen: &Mutex<BTreeSet<usize>>, x: ArrayView2<f64>| {
        seen.lock()
            .unwrap()
            .extend(x.column(2).mapv(|row| row as usize));
    };
    let take = |seen: &Mutex<BTreeSet<usize>>| std::mem::take(&mut *seen.lock().unwrap());
    let spy = Pipeline::new(|rows: &Training<f64, bool>| {
        note(&trained, rows.x());
        Ok(|x: ArrayView2<f64>| {
            note(&scored, x);
            two_columns(x.column(0).iter().map(|&first| truth(first)))
        })
    });
    let (candidates, splits) = (
        [("spy", spy)],
        StratifiedKFold::new().folds(3).split(&y, 1).unwrap(),
    );
    for options in [1.into(), 2.into(), FitOptions::new(3).splits(&splits)] {
        let comparison =
            compare(&candidates, &x, &y, &true, Guarantee::recall(0.8), options).unwrap();
        let seen = &take(&trained) | &take(&scored);
        comparison.fit().unwrap();
        let held_out = take(&scored);
        assert!(held_out.len().abs_diff(300) <= 1 && held_out.is_disjoint(&seen));
        assert_eq!(take(&trained), seen);
    }
}

/// The column of a row's class is raised by 2.
fn three_classes(rows: usize, seed: u64) -> (Array2<f64>, Vec<&'static str>) {
    let (mut x, mut rng) = (common::gaussian(rows, 3, seed), common::rng(!seed));
    let label = |mut row: ndarray::ArrayViewMut1<f64>| {
        let class = rng.random_range(0..10_usize).saturating_sub(7);
        row[class] += 2.0;
        ["ok", "late", "fraud"][class]
    };
    let y = x.rows_mut().into_iter().map(label).collect();
    (x, y)
}

#[test]
fn many_classes_are_compared_by_the_cost_that_new_rows_have() {
    let ((x, y), (new, actual)) = (three_classes(2000, 1), three_classes(10_000, 2));
    let cost = |class: &&str, action: &&str| match (*class, *action) {
        ("fraud", "pass") => 6.0,
        ("late", "pass") => 2.0,
        ("ok", "check") => 1.0,
        _ => 0.0,
    };
    let costs = CostMatrix::from_fn(["ok", "late", "fraud"], ["pass", "check"], cost).unwrap();
    let blind = |_: &Training<f64, &str>| {
        Ok(|x: ArrayView2<f64>| Ok(Array2::from_elem((x.nrows(), 3), 1.0 / 3.0)))
    };
    let candidates = [
        ("blind", Pipeline::new(blind).boxed()),
        ("logistic", Pipeline::new(Logistic::new()).boxed()),
    ];
    let comparison = compare_multiclass(&candidates, &x, &y, &costs, 1).unwrap();
    assert_eq!(comparison.chosen(), 1, "{comparison}");
    assert_eq!(comparison.value(1, Measure::AveragePrecision), None);

    let fitted = comparison.fit().unwrap();
    let actions = fitted.decide(&new).unwrap();
    let later = actual
        .iter()
        .zip(&actions)
        .map(|(class, action)| cost(class, action));
    let (later, measured) = (
        later.sum::<f64>() / 10_000.0,
        comparison.value(1, Measure::Cost).unwrap(),
    );
    // The standard error is 0.015.
    assert!(
        (later - measured).abs() < 0.04,
        "{later} against {measured}"
    );
    let entropy = -(0.8 * 0.8_f64.ln() + 0.2 * 0.1_f64.ln());
    assert!((comparison.value(0, Measure::LogLoss).unwrap() - entropy).abs() < 0.05);
    assert!(fitted.probabilities(&array![[0.0, 0.0, 5.0]]).unwrap()[[0, 2]] > 0.9);

    let fewer = CostMatrix::from_fn(["ok", "fraud"], ["pass", "check"], cost).unwrap();
    assert!(
        compare_multiclass(&candidates, &x, &y, &fewer, 1)
            .unwrap_err()
            .to_string()
            .contains("late")
    );
    let none = compare_multiclass(&candidates[..0], &x, &y, &costs, 1);
    assert!(matches!(none, Err(Error::Empty { .. })));
}
