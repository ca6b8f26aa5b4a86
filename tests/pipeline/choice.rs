//! A comparison fits its own choice, for two classes or more.

use std::collections::BTreeSet;
use std::sync::Mutex;

use counterweight::cost::{CostMatrix, FalseNegative, FalsePositive};
use counterweight::data::{Row, Table};
use counterweight::metrics::Guarantee;
use counterweight::pipeline::{
    ColumnCosts, FitOptions, Logistic, Measure, Pipeline, RecallFloors, Rule, Training, compare,
    compare_multiclass,
};
use counterweight::validation::StratifiedKFold;
use counterweight::{Error, Result};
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

#[test]
fn floors_are_compared_by_the_cost_that_their_fits_have() -> Result<()> {
    let classes = ["ok", "late", "fraud"];
    let costs = CostMatrix::from_fn(classes, classes, |a, b| f64::from(a != b))?;
    let rule = RecallFloors::new(&costs)
        .floor("fraud", 0.8)
        .floor("late", 0.7);
    // The true posterior of the sorted classes, from features that are scaled by `trust`.
    let model = |trust: [f64; 3]| {
        Pipeline::new(move |_: &Training<f64, &str>| {
            Ok(move |x: ArrayView2<f64>| {
                let odds = Array2::from_shape_fn((x.nrows(), 3), |(row, at)| {
                    [0.1, 0.1, 0.8][at] * (2.0 * trust[at] * x[[row, 2 - at]]).exp()
                });
                Ok(&odds
                    / odds
                        .sum_axis(ndarray::Axis(1))
                        .insert_axis(ndarray::Axis(1)))
            })
        })
    };
    let candidates = [
        ("partial", model([1.0, 1.0, 0.0])),
        ("true", model([1.0; 3])),
    ];
    let (new, actual) = three_classes(10_000, 0);
    let (mut measured, mut later) = ([0.0; 2], [0.0; 2]);
    for seed in 1..=10 {
        // With this many rows the floors are all but sure to be proved, so no failure is charged.
        let (x, y) = three_classes(9000, seed);
        let comparison = compare_multiclass(&candidates, &x, &y, rule.clone(), seed)?;
        for (at, (_, pipeline)) in candidates.iter().enumerate() {
            let decisions = pipeline.fit(&x, &y, rule.clone(), seed)?.decide(&new)?;
            measured[at] += comparison.value(at, Measure::Cost).unwrap() / 10.0;
            later[at] += costs.realized_cost(&actual, &decisions)?.mean() / 10.0;
            if at == comparison.chosen() {
                assert_eq!(comparison.fit()?.decide(&new)?, decisions);
            }
        }
        assert_eq!(comparison.chosen(), 1, "{comparison}");
    }
    let (x, y) = three_classes(3000, 1);
    let without_floors =
        compare_multiclass(&candidates, &x, &y, &costs, 1)?.value(0, Measure::Cost);
    println!("{measured:?} {later:?} {without_floors:?}");
    assert!(
        (0..2).all(|at| (measured[at] / later[at] - 1.0).abs() < 0.08),
        "{measured:?} for {later:?}"
    );
    assert!(without_floors < Some(0.8 * later[0]));
    Ok(())
}

#[test]
fn floors_are_set_on_rows_that_the_choice_never_saw() -> Result<()> {
    let ((x, y), scored) = (sample(900, 2), Mutex::new(BTreeSet::new()));
    let spy = Pipeline::new(|_: &Training<f64, bool>| {
        Ok(|x: ArrayView2<f64>| {
            scored
                .lock()
                .unwrap()
                .extend(x.column(2).mapv(|row| row as usize));
            two_columns(x.column(0).iter().map(|&first| truth(first)))
        })
    });
    let costs = CostMatrix::from_fn([false, true], [false, true], |a, b| f64::from(a != b))?;
    let rule = RecallFloors::new(&costs).floor(true, 0.8);
    let comparison = compare_multiclass(&[("spy", spy)], &x, &y, rule, 1)?;
    let compared = std::mem::take(&mut *scored.lock().unwrap());
    comparison.fit()?;
    let held_out = scored.lock().unwrap();
    assert!(held_out.len().abs_diff(300) <= 1 && held_out.is_disjoint(&compared));
    Ok(())
}

#[test]
fn a_backward_candidate_is_ruled_out_and_the_others_are_compared() -> Result<()> {
    let (x, y) = sample(900, 1);
    let by = |sign: f64| {
        Pipeline::new(move |_: &Training<f64, bool>| {
            Ok(move |x: ArrayView2<f64>| two_columns(x.column(0).iter().map(|&z| truth(sign * z))))
        })
    };
    let candidates = [
        ("backward", by(-1.0)),
        ("blind", by(0.0)),
        ("true", by(1.0)),
    ];
    for rule in [Rule::from(costs()), Guarantee::recall(0.8).into()] {
        let [all, rest] =
            [0, 1].map(|from| compare(&candidates[from..], &x, &y, &true, rule, 1).unwrap());
        assert_eq!((all.chosen(), all.value(0, Measure::LogLoss)), (2, None));
        assert_eq!(
            all.difference(2, Measure::LogLoss),
            rest.difference(1, Measure::LogLoss)
        );
        let printed = all.to_string();
        assert!(
            printed.contains("ruled out: backward") && printed.contains("backwards"),
            "{printed}"
        );
        all.fit()?;

        let alone = compare(&candidates[..1], &x, &y, &true, rule, 1);
        assert!(matches!(alone, Err(Error::Candidate { name, .. }) if name == "backward"));
    }
    Ok(())
}

#[test]
fn row_costs_follow_the_rule_and_the_names_of_the_columns() -> Result<()> {
    let (cells, y) = sample(900, 1);
    let x = Table::from_records(["signal", "noise", "amount"], cells.rows(), |_| false)?;
    let new = Table::from_records(
        ["amount", "noise", "signal"],
        [[10, 0, 0], [300, 0, 0]],
        |_| false,
    )?;
    let total = |rule: Rule| {
        let costs = Pipeline::new(Logistic::new())
            .fit_binary(&x, &y, &true, rule, 1)?
            .row_costs(&new)?;
        Ok::<_, Error>(
            costs
                .realized_cost(&[false, true], &[true, false], &true)?
                .total(),
        )
    };
    let by_amount = ColumnCosts::per_unit("amount", FalsePositive(0.5), FalseNegative(2.0));
    assert_eq!(
        total(
            by_amount
                .plus(FalsePositive(1.0), FalseNegative(0.0))
                .into()
        )?,
        606.0
    );
    assert_eq!(total(costs().into())?, 10.0);
    assert!(
        total(Guarantee::recall(0.8).into())
            .unwrap_err()
            .to_string()
            .contains("has no costs")
    );
    Ok(())
}
