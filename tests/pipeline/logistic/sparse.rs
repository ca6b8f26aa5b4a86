//! Sparse rows, against the conditions that define the optimum.

use approx::assert_abs_diff_eq;
use counterweight::Error;
use counterweight::pipeline::{Classifier, Learner, Logistic, LogisticModel, Training};
use counterweight::resampling::SparseRows;
use ndarray::{Array2, Axis};
use rand::RngExt;
use serde_json::json;

use super::{assert_effects_add_up, blobs, predict};
use crate::common;
use crate::pipeline::sparse_rows;

/// Nine cells in ten are 0.
fn thinned(rows: usize, columns: usize, classes: usize) -> (Array2<f64>, Vec<usize>) {
    let ((x, y), mut rng) = (blobs(rows, columns, classes), common::rng(5));
    (x.mapv(|cell| cell * f64::from(rng.random_bool(0.1))), y)
}

fn fit(x: &Array2<f64>, y: &[usize]) -> LogisticModel {
    let x = sparse_rows(x).unwrap();
    Logistic::new().fit(&Training::new(&x, y).unwrap()).unwrap()
}

#[test]
fn the_penalty_balances_the_gradient() {
    // The first is solved by the whole Hessian, and the others by its diagonal.
    for (columns, classes) in [(8, 2), (1500, 2), (1500, 3)] {
        let (x, y) = thinned(150, columns, classes);
        let model = fit(&x, &y);
        let p = model
            .sparse_probabilities(&sparse_rows(&x).unwrap())
            .unwrap();
        assert_eq!(p, predict(&model, &x));
        let residuals =
            Array2::from_shape_fn(p.dim(), |(row, class)| f64::from(y[row] == class)) - &p;
        assert_abs_diff_eq!(residuals.sum_axis(Axis(0))[1], 0.0, epsilon = 1e-4);
        for (column, cells) in x.columns().into_iter().enumerate() {
            let mut sizes = Vec::from_iter(cells.iter().filter(|&&c| c != 0.0).map(|c| c.abs()));
            sizes.sort_by(f64::total_cmp);
            let unit = sizes[(sizes.len() - 1) / 2];
            let pull = cells
                .mapv(|cell| (cell / unit).clamp(-10.0, 10.0))
                .dot(&residuals.column(1));
            assert_abs_diff_eq!(
                model.coefficients(column).unwrap()[1] * unit,
                pull,
                epsilon = 1e-4
            );
        }
        assert_effects_add_up(&model, &x.slice(ndarray::s![..5, ..]).to_owned());
    }
}

#[test]
fn units_sentinels_and_missing_values_do_little() {
    let (x, y) = thinned(2000, 6, 2);
    let expected = predict(&fit(&x, &y), &x);
    let rescaled = &x * &ndarray::array![1e-9, 1.0, 1e9, 3.0, 1.0, 1.0];
    assert_abs_diff_eq!(
        predict(&fit(&rescaled, &y), &rescaled),
        expected,
        epsilon = 1e-7
    );

    let mut dirty = x.clone();
    dirty.row_mut(7).fill(-9999.0);
    dirty.row_mut(8).fill(f64::NAN);
    let moved = (predict(&fit(&dirty, &y), &x) - expected).abs();
    assert!(moved.mean() < Some(0.01));

    dirty[[9, 2]] = f64::INFINITY;
    let dirty = sparse_rows(&dirty).unwrap();
    let error = Logistic::new().fit(&Training::new(&dirty, &y).unwrap());
    assert!(matches!(
        error,
        Err(Error::InvalidValue {
            row: 9,
            column: Some(2),
            ..
        })
    ));
}

#[test]
fn a_dense_model_serves_sparse_rows() {
    let (x, y) = thinned(100, 5, 2);
    let model = super::fit(&Logistic::new(), &x, &y).unwrap();
    let p = model.sparse_probabilities(&sparse_rows(&x).unwrap());
    assert_eq!(p.unwrap(), predict(&model, &x));
}

#[test]
fn it_is_saved_without_its_empty_columns() {
    let x = SparseRows::new(1 << 30, &[0, 1, 2, 3], &[5, 1 << 29, 5], &[2.0, 0.1, 2.0]).unwrap();
    let rows = Training::new(&x, &[true, false, true]).unwrap();
    let model = Logistic::new().fit(&rows).unwrap();
    common::assert_round_trips(&model);

    let saved = serde_json::to_value(&model).unwrap();
    let sparse = json!({"ncols": 1 << 30, "columns": [5, 1 << 29], "units": ["2.0", "0.1"]});
    assert_eq!(saved["sparse"], sparse);
    for (field, value) in [
        ("ncols", json!(6)),
        ("columns", json!([5, 5])),
        ("units", json!([1.0])),
        ("units", json!([1.0, 0.0])),
    ] {
        let mut damaged = saved.clone();
        damaged["sparse"][field] = value;
        assert!(serde_json::from_value::<LogisticModel>(damaged).is_err());
    }
}
