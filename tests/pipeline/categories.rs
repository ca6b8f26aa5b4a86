//! A category that is declared once is known to every step.

use std::sync::Mutex;

use counterweight::data::{Schema, Table};
use counterweight::neighbors::Search;
use counterweight::pipeline::{Learner, Logistic, Pipeline, Training};
use counterweight::resampling::Smote;
use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};
use rand::RngExt;

use super::costs;
use crate::common;

/// The chance of a positive at each code. No slope fits it.
const CHANCES: [f64; 5] = [0.01, 0.25, 0.01, 0.2, 0.01];

/// Noise, a code and a whole number.
fn rows() -> (Array2<f64>, Vec<bool>) {
    let (mut x, mut rng) = (common::gaussian(2000, 3, 1), common::rng(2));
    x.column_mut(1)
        .mapv_inplace(|_| rng.random_range(0..5).into());
    x.column_mut(2).mapv_inplace(|value| (9.0 * value).round());
    let y = x
        .column(1)
        .mapv(|code| rng.random_bool(CHANCES[code as usize]));
    (x, y.to_vec())
}

/// With missing values in the first two columns.
fn table(x: &Array2<f64>) -> Table {
    let holed =
        |column| (0..x.nrows()).map(move |row| (row % 50 != column).then(|| x[[row, column]]));
    let builder = Table::builder()
        .number("noise", holed(0))
        .category("code", holed(1));
    builder.integer("count", x.column(2)).build().unwrap()
}

#[track_caller]
fn assert_true_to_the_codes(p: Array1<f64>, x: &Array2<f64>) {
    let error = (p - x.column(1).mapv(|code| CHANCES[code as usize]))
        .abs()
        .mean()
        .unwrap();
    // The best slope is off by 0.1.
    assert!(error < 0.025, "{error}");
}

#[test]
fn categories_on_the_search_or_on_the_learner_reach_both() {
    let (x, y) = rows();
    let search = Search::new().categorical_columns(&[1]);
    let on_search = Pipeline::new(Logistic::new()).sampler(Smote::new().search(search));
    let on_learner = Pipeline::new(Logistic::new().categorical_columns(&[1])).sampler(Smote::new());
    let [first, second] = [on_search, on_learner].map(|pipeline| {
        let corrected = pipeline
            .clone()
            .calibrate(false)
            .cross_validate(&x, &y, 1)
            .unwrap();
        let ratio = corrected[0]
            .probabilities_of(&true)
            .unwrap()
            .mean()
            .unwrap()
            / 0.096;
        assert!((ratio - 1.0).abs() < 0.2, "{ratio}");
        pipeline
            .fit_binary(&x, &y, &true, costs(), 1)
            .unwrap()
            .probabilities(&x)
            .unwrap()
    });
    assert_eq!(first, second);
    assert_true_to_the_codes(first, &x);
}

#[test]
fn smote_on_a_table_needs_no_option() {
    let (x, y) = rows();
    let checked = Pipeline::new(|rows: &Training<f64, bool>| {
        assert!(rows.schema().names().eq(["noise", "code", "count"]));
        let is_whole = |cell: &f64| cell.is_nan() || cell.fract() == 0.0;
        assert!(rows.x().column(1).iter().all(is_whole));
        assert!(rows.x().column(2).iter().all(is_whole));
        Logistic::new().fit(rows)
    });
    let fitted = checked
        .sampler(Smote::new())
        .fit_binary(&table(&x), &y, &true, costs(), 1);
    assert_true_to_the_codes(fitted.unwrap().probabilities(&table(&x)).unwrap(), &x);
}

/// The schema that the learner is given after `step`, and the fit's probabilities.
fn prepared(
    x: &Table,
    y: &[bool],
    step: fn(ArrayView2<f64>) -> Array2<f64>,
) -> (Schema, Array1<f64>) {
    let seen = Mutex::new(None);
    let spy = Pipeline::new(|rows: &Training<f64, bool>| {
        *seen.lock().unwrap() = Some(rows.schema().clone());
        Logistic::new().fit(rows)
    });
    let pipeline = spy.prepare(|rows| {
        assert_eq!(rows.schema(), x.schema());
        Ok(move |x: ArrayView2<f64>| Ok(step(x)))
    });
    let fitted = pipeline.fit_binary(x, y, &true, costs(), 1).unwrap();
    let schema = seen.lock().unwrap().take().unwrap();
    (schema, fitted.probabilities(x).unwrap())
}

#[test]
fn a_category_survives_a_preparation_that_moves_it_or_fills_it_in() {
    let (cells, y) = rows();
    let x = table(&cells);
    let (moved, p) = prepared(&x, &y, |x| concatenate![Axis(1), x.pow2(), x]);
    assert_eq!(
        (moved.categorical_columns(), moved.integer_columns()),
        (&[4][..], vec![5])
    );
    assert_eq!(moved.levels(4), x.schema().levels(1));
    assert_true_to_the_codes(p, &cells);

    let (filled, p) = prepared(&x, &y, |x| {
        x.mapv(|cell| if cell.is_nan() { -1.0 } else { cell })
    });
    assert_eq!(&filled, x.schema());
    assert_true_to_the_codes(p, &cells);
}

#[test]
fn a_preparation_leaves_no_kind_that_has_stopped_being_true() {
    let (cells, y) = rows();
    let (scaled, _) = prepared(&table(&cells), &y, |x| &x * &ndarray::array![0.1, 1.0, 0.1]);
    assert_eq!(
        (scaled.categorical_columns(), scaled.integer_columns()),
        (&[1][..], vec![])
    );

    let x = Table::builder()
        .number("noise", cells.column(0))
        .category("empty", [""; 2000]);
    let x = x.build().unwrap();
    assert_eq!(&prepared(&x, &y, |x| x.to_owned()).0, x.schema());
}
