//! Sparse rows, against the conditions that define the optimum.

use approx::assert_abs_diff_eq;
use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::pipeline::{Classifier, Learner, Logistic, LogisticModel, Training};
use counterweight::resampling::SparseRows;
use ndarray::{Array2, ArrayView1, Axis};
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

fn documented_penalty(cells: ArrayView1<f64>, y: &[usize]) -> f64 {
    let [(n0, k0), (n1, k1)] = [0, 1].map(|class| {
        let own = Vec::from_iter((0..y.len()).filter(|&row| y[row] == class));
        let present = own.iter().filter(|&&row| cells[row] != 0.0).count();
        (own.len() as f64, present as f64)
    });
    let a = 0.1 / n0.min(n1) + 1.0 / n0.max(n1);
    let r = ((k1 / n1 + a) / (k0 / n0 + a)).ln();
    (8.0 / (1.0 + 2.0 * r.abs()).powi(2)).min((n0 + n1) / (k0 + k1))
}

#[test]
fn counts_fit_as_repeated_rows_and_class_names_play_no_part() {
    let (x, y) = thinned(200, 40, 2);
    let rows = Vec::from_iter((0..200).flat_map(|row| vec![row; 1 + row % 3]));
    // Equal sizes, so that the median of a column does not depend on the repeats.
    let x = x.mapv(|cell| f64::from(cell != 0.0));
    let repeated = Vec::from_iter(rows.iter().map(|&row| 1 - y[row]));
    let expected = predict(&fit(&x.select(Axis(0), &rows), &repeated), &x);

    let counts = Vec::from_iter((0..200).map(|row| f64::from(1 + row % 3)));
    let sparse = sparse_rows(&x).unwrap();
    let training = Training::new(&sparse, Weighted::counts(&y, &counts)).unwrap();
    let found = predict(&Logistic::new().fit(&training).unwrap(), &x);
    assert_abs_diff_eq!(found.column(1), expected.column(0), epsilon = 1e-6);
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
            let penalty = match classes {
                2 => documented_penalty(cells, &y),
                _ => 1.0,
            };
            assert_abs_diff_eq!(
                model.coefficients(column).unwrap()[1] * unit * penalty,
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
