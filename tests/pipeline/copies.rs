//! Rows that occur more than once.

use std::collections::BTreeSet;
use std::sync::Mutex;

use counterweight::Error;
use counterweight::metrics::{BinaryCounts, Guarantee};
use counterweight::pipeline::{FitOptions, Logistic, Measure, Pipeline, Training, compare};
use counterweight::validation::{StratifiedKFold, StratifiedSplit};
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::RngExt;

use super::learners::Forest;
use super::{Memoriser, Otherwise, costs, sample, two_columns};
use crate::common;

type Rows = (Array2<f64>, Vec<bool>);

fn repeated((x, y): &Rows, times: impl Fn(usize) -> usize) -> Rows {
    let rows: Vec<usize> = (0..y.len()).flat_map(|row| vec![row; times(row)]).collect();
    (
        x.select(Axis(0), &rows),
        rows.iter().map(|&row| y[row]).collect(),
    )
}

fn copies_found((x, y): &Rows) -> usize {
    let fitted = Pipeline::new(Memoriser(Otherwise::Half)).fit_binary(x, y, &true, costs(), 1);
    let printed = fitted.unwrap().to_string();
    let found = printed.split_once("counted once: ");
    found.map_or(0, |(_, count)| count.parse().unwrap())
}

#[test]
fn a_guarantee_holds_at_its_confidence_however_rows_are_repeated() {
    let pipeline = Pipeline::new(Memoriser(Otherwise::Truth));
    let (new, actual) = sample(40_000, 0);
    let mut caught: Vec<f64> = (new.column(0).iter().zip(&actual))
        .filter_map(|(&first, &is_positive)| is_positive.then_some(super::truth(first)))
        .collect();
    caught.sort_by(f64::total_cmp);
    let highest_allowed = caught[caught.len() / 5];
    let ways: [fn(usize, bool) -> usize; 4] = [
        |_, _| 2,
        |row, _| 1 + 9 * usize::from(row % 3 == 0),
        |_, is_positive| 1 + 19 * usize::from(is_positive),
        |row, is_positive| 1 + 199 * usize::from(is_positive && row < 20),
    ];
    for times in ways {
        let holds = |&seed: &u64| {
            let rows = sample(500, seed);
            let (x, y) = repeated(&rows, |row| times(row, rows.1[row]));
            let fitted = pipeline.fit_binary(&x, &y, &true, Guarantee::recall(0.8), seed);
            fitted.unwrap().threshold() <= Some(highest_allowed)
        };
        // 95 are expected, with a standard deviation of 2.2.
        let held = (1..=100).filter(holds).count();
        assert!(held >= 90, "{held}");
    }
}

#[test]
fn copies_prove_nothing_and_keep_their_share() {
    let rows = sample(200, 1);
    let positives = rows.1.iter().filter(|&&rare| rare).count();
    let (x, y) = repeated(&rows, |row| if rows.1[row] { 10 } else { 1 });
    let pipeline = Pipeline::new(Logistic::new());
    let refused = pipeline.fit_binary(&x, &y, &true, Guarantee::recall(0.9), 1);
    assert!(matches!(refused, Err(Error::TooFewRows { found, .. }) if found == positives));

    let fitted = pipeline.fit_binary(&x, &y, &true, costs(), 1).unwrap();
    let share = 10.0 * positives as f64 / y.len() as f64;
    assert!((fitted.prevalence().shares()[1] - share).abs() < 1e-12);
    assert_eq!(copies_found(&(x, y)), 9 * positives);
}

#[test]
fn no_model_is_tested_on_a_copy_of_its_rows_even_with_the_users_splits() {
    let (mut x, y) = sample(300, 2);
    x.column_mut(1).fill(f64::NAN);
    let (x, y) = repeated(&(x, y), |_| 4);
    let ids = |x: ArrayView2<f64>| BTreeSet::from_iter(x.column(2).mapv(|id| id as usize));
    let tested = Mutex::new(Vec::new());
    let spy = Pipeline::new(|rows: &Training<f64, bool>| {
        let (trained, tested) = (ids(rows.x()), &tested);
        Ok(move |x: ArrayView2<f64>| {
            assert!(trained.is_disjoint(&ids(x)));
            tested.lock().unwrap().extend(ids(x));
            two_columns(x.column(0).iter().map(|&first| super::truth(first)))
        })
    });
    let splits = StratifiedKFold::new().split(&y, 3).unwrap();
    for options in [FitOptions::new(1), FitOptions::new(1).splits(&splits)] {
        compare(&[("spy", spy.clone())], &x, &y, &true, costs(), options).unwrap();
        let mut tested = std::mem::take(&mut *tested.lock().unwrap());
        tested.sort_unstable();
        assert_eq!(tested, Vec::from_iter(0..300));
    }
}

#[test]
fn separate_cases_that_look_alike_are_no_copies() {
    let (x, y) = sample(3000, 3);
    for steps in [1.0, 4.0, 8.0] {
        let rounded = x.slice(s![.., ..2]).mapv(|value| (value * steps).round());
        assert_eq!(copies_found(&(rounded, y.clone())), 0, "{steps}");
    }
    // Categories that decide the label.
    let few = Array2::from_shape_fn((3000, 1), |(row, _)| (row % 101) as f64);
    let decided = few.iter().map(|&value| value > 90.0).collect();
    assert_eq!(copies_found(&(few, decided)), 0);

    // A common value among distinct rows, of which ten are pasted once more.
    let (mut mass, mut rng) = (x, common::rng(4));
    let zeroed = mass.rows_mut().into_iter().zip(&y).skip(10);
    zeroed
        .filter(|(_, rare)| rng.random_bool(if **rare { 0.02 } else { 0.3 }))
        .for_each(|(mut row, _)| row.fill(0.0));
    assert_eq!(
        copies_found(&repeated(&(mass, y), |row| 1 + usize::from(row < 10))),
        10
    );
}

#[test]
fn a_forest_keeps_its_guarantee_on_wine_entered_twice() {
    let (x, y) = common::raw::wine();
    let is_first = |&row: &usize| {
        (0..row)
            .rev()
            .take(12)
            .all(|other| x.row(other) != x.row(row))
    };
    let distinct: Vec<usize> = (0..y.len()).filter(is_first).collect();
    let (x, y) = (
        x.select(Axis(0), &distinct),
        Vec::from_iter(distinct.iter().map(|&row| y[row])),
    );
    let recall = |seed| {
        let split = StratifiedSplit::new().split(&y, seed).unwrap();
        let ((x, new), (y, actual)) = (split.take(&x).unwrap(), split.take(&y).unwrap());
        let (x, y) = repeated(&(x, y.to_vec()), |_| 2);
        let fitted =
            Pipeline::new(Forest(50, 2)).fit_binary(&x, &y, &true, Guarantee::recall(0.8), seed);
        let flagged = fitted.unwrap().decide(&new).unwrap();
        BinaryCounts::from_decisions(&actual, &flagged, &true)
            .unwrap()
            .recall()
            .unwrap()
    };
    let mean = (0..10).map(recall).sum::<f64>() / 10.0;
    assert!(mean > 0.85, "{mean}");
}

#[test]
fn the_copies_in_wine_do_not_flatter_a_forest() {
    let (x, y) = common::raw::wine();
    let candidates = [
        ("logistic", Pipeline::new(Logistic::new()).boxed()),
        ("forest", Pipeline::new(Forest(100, 2)).boxed()),
    ];
    let comparison = compare(&candidates, &x, &y, &true, costs(), 1).unwrap();
    let gain = comparison.difference(1, Measure::AveragePrecision).unwrap();
    assert!(gain.estimate() < 0.12, "{comparison}");
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn real_tables_of_few_distinct_rows_keep_them_all() {
    let (x, y) = common::raw::flights();
    for columns in [13..15, 13..16] {
        assert_eq!(
            copies_found(&(x.slice(s![.., columns]).to_owned(), y.clone())),
            0
        );
    }
    // Over 3,000 of its rows are one common value.
    let set = common::data_set("mammography");
    let y = set.y.iter().map(|label| *label != set.y[0]).collect();
    assert!(copies_found(&(set.x, y)) < 20);
}

/// Two thirds of the negatives are one common value, which the model never flags.
#[test]
fn a_common_value_keeps_its_share_among_copied_rows() {
    use counterweight::metrics::Guarantee;
    use counterweight::pipeline::{Logistic, Pipeline};

    let (mut x, y) = super::sample(9000, 1);
    for row in (0..9000).filter(|&row| !y[row] && row % 3 > 0) {
        x.row_mut(row).assign(&ndarray::array![-3.0, 0.0, 0.0]);
    }
    let thrice = Vec::from_iter((0..27_000).map(|row| row % 9000));
    let labels = Vec::from_iter(thrice.iter().map(|&row| y[row]));
    let (copied, ceiling) = (
        x.select(ndarray::Axis(0), &thrice),
        Guarantee::false_positive_rate(0.05),
    );
    let fitted = Pipeline::new(Logistic::new())
        .fit_binary(&copied, &labels, &true, ceiling, 0)
        .unwrap();
    let counts = counterweight::metrics::BinaryCounts::from_decisions(
        &y,
        &fitted.decide(&x).unwrap(),
        &true,
    );
    assert!((0.035..0.052).contains(&counts.unwrap().false_positive_rate().unwrap()));
}
