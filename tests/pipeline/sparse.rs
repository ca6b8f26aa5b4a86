//! Sparse rows through the engine.

use approx::assert_relative_eq;
use counterweight::metrics::Guarantee;
use counterweight::pipeline::{Logistic, Measure, Pipeline, Rule, Training, compare};
use counterweight::resampling::{BalancedBags, RandomOver, Smote, SparseRows};
use ndarray::{Array2, ArrayView2, Axis, concatenate};
use rand::RngExt;

use super::{Memoriser, Otherwise, costs, sparse_rows};
use crate::common;

/// Far too many columns to make dense.
const COLUMNS: usize = 200_000;

/// Eight words a row. A positive row mostly has one of the first five, and another seldom.
fn texts(rows: usize, seed: u64) -> (SparseRows<'static, f64>, Vec<bool>) {
    let mut rng = common::rng(seed);
    let y = Vec::from_iter((0..rows).map(|_| rng.random_bool(0.1)));
    let word = |at: usize| match at.is_multiple_of(8)
        && rng.random_bool(if y[at / 8] { 0.9 } else { 0.02 })
    {
        true => rng.random_range(0..5),
        false => rng.random_range(1..200) * (COLUMNS / 200),
    };
    let (starts, words) = ((0..=rows).map(|row| 8 * row), (0..8 * rows).map(word));
    let x = SparseRows::from_vecs(
        COLUMNS,
        starts.collect(),
        words.collect(),
        vec![1.0; 8 * rows],
    );
    (x.unwrap(), y)
}

#[test]
fn sparse_rows_are_compared_fitted_and_cross_validated() {
    let ((x, y), (new, actual)) = (texts(800, 1), texts(2000, 2));
    let plain = Pipeline::new(Logistic::new());
    let candidates = [
        ("plain", plain.clone()),
        ("weights", plain.clone().balanced_weights()),
        ("copies", plain.clone().sampler(RandomOver::new())),
        ("SMOTE", plain.clone().sampler(Smote::new())),
        ("bags", plain.clone().bags(BalancedBags::new().bags(2))),
    ];
    let auc = |y: &[bool], p: &[f64]| counterweight::metrics::roc_auc(y, p, &true).unwrap();
    // No model can pass an AUC of 0.94.
    for rule in [Rule::from(costs()), Guarantee::recall(0.7).into()] {
        let comparison = compare(&candidates, &x, &y, &true, rule, 1).unwrap();
        for at in 0..candidates.len() {
            assert!(
                comparison.value(at, Measure::AveragePrecision) > Some(0.4),
                "{comparison}"
            );
        }
        let p = comparison.fit().unwrap().probabilities(&new).unwrap();
        assert!(auc(&actual, &p.to_vec()) > 0.88);
        assert_relative_eq!(p.mean().unwrap(), 0.1, epsilon = 0.03);
    }
    let repeats = plain.cross_validate(&x, &y, 1).unwrap();
    assert!(auc(&y, &repeats[0].probabilities_of(&true).unwrap().to_vec()) > 0.88);
}

#[test]
fn copies_are_found_whether_or_not_their_zeros_are_stored() {
    let (x, y) = super::sample(200, 1);
    let x = concatenate![Axis(1), x, Array2::zeros((200, 1))];
    let once = sparse_rows(&x).unwrap();
    let (starts, columns, values) = once.parts();
    let starts = starts
        .iter()
        .copied()
        .chain((1..=200).map(|row| values.len() + 4 * row));
    let columns = columns.iter().copied().chain((0..800).map(|at| at % 4));
    let values = values.iter().chain(&x).copied();
    let twice =
        SparseRows::from_vecs(4, starts.collect(), columns.collect(), values.collect()).unwrap();

    let (pipeline, y) = (Pipeline::new(Logistic::new()), y.repeat(2));
    let printed = pipeline
        .fit_binary(&twice, &y, &true, costs(), 1)
        .unwrap()
        .to_string();
    assert!(printed.contains("counted once: 200"), "{printed}");
    let repeats = pipeline.cross_validate(&twice, &y, 1).unwrap();
    let (first, second) = repeats[0].probabilities().split_at(Axis(0), 200);
    assert_eq!(first, second);
}

#[test]
fn a_step_that_needs_dense_rows_says_so() {
    let (x, y) = texts(200, 1);
    let unchanged = |_: &Training<f64, bool>| Ok(|x: ArrayView2<f64>| Ok(x.to_owned()));
    for (pipeline, cause) in [
        (
            Pipeline::new(Memoriser(Otherwise::Half)).boxed(),
            "support for sparse rows",
        ),
        (
            Pipeline::new(Logistic::new()).prepare(unchanged).boxed(),
            "has a preparation",
        ),
        (
            Pipeline::new(Logistic::new().categorical_columns(&[0])).boxed(),
            "none for sparse rows",
        ),
    ] {
        let error = pipeline.cross_validate(&x, &y, 1).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
