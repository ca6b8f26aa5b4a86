//! The loss is strictly convex, so a fit is right if its slope, computed naively, is 0.

use approx::assert_abs_diff_eq;
use counterweight::data::Weighted;
use counterweight::pipeline::{Learner, Logistic, LogisticModel, Training};
use ndarray::{Array1, Array2, Axis, s};
use serde_json::Value;

use super::{blobs, fit, predict};
use crate::common;

fn coefficients(model: &LogisticModel) -> Array2<f64> {
    let saved = serde_json::to_value(model).unwrap();
    let lists: Vec<Vec<String>> = serde_json::from_value(saved["coefficients"].clone()).unwrap();
    let shape = (lists.len(), lists[0].len());
    Array2::from_shape_fn(shape, |(output, at)| lists[output][at].parse().unwrap())
}

/// The probability less the outcome, for each row and class.
fn residuals(mut p: Array2<f64>, y: &[usize]) -> Array2<f64> {
    for (row, &class) in y.iter().enumerate() {
        p[[row, class]] -= 1.0;
    }
    p
}

/// The features of numeric columns, from the saved model: the cells of the bulk standardised, and
/// for each group of outliers its level and any slope.
fn features(model: &LogisticModel, x: &Array2<f64>) -> Array2<f64> {
    let saved = serde_json::to_value(model).unwrap();
    let number = |value: &Value| value.as_str().unwrap().parse::<f64>().unwrap();
    let mut features = Array2::zeros((x.nrows(), 0));
    for (column, tails) in x
        .columns()
        .into_iter()
        .zip(saved["tails"].as_array().unwrap())
    {
        let bounds = number(&tails[0]["bound"])..=number(&tails[1]["bound"]);
        let bulk: Array1<f64> = column
            .iter()
            .copied()
            .filter(|c| bounds.contains(c))
            .collect();
        let (mean, deviation) = (bulk.mean().unwrap(), bulk.std(0.0));
        let standard = column.mapv(|c| f64::from(bounds.contains(&c)) * (c - mean) / deviation);
        features.push_column(standard.view()).unwrap();
        for tail in tails.as_array().unwrap() {
            for group in tail["groups"].as_array().unwrap() {
                let [near, far] = [0, 1].map(|end| number(&group[end]));
                let cells = near.min(far)..=near.max(far);
                let level = column.mapv(|c| 4.0 * f64::from(cells.contains(&c)));
                features.push_column(level.view()).unwrap();
                if near != far {
                    let slope = level * (&column - near) / (far - near);
                    features.push_column(slope.view()).unwrap();
                }
            }
        }
    }
    features
}

/// Checks a fit of numeric columns with a penalty of 1, given its training probabilities.
fn assert_optimal(model: &LogisticModel, x: &Array2<f64>, y: &[usize], p: Array2<f64>) {
    let (coefficients, residuals) = (coefficients(model), residuals(p, y));
    let residuals = residuals.slice(s![.., -(coefficients.nrows() as isize)..]);
    let slopes = residuals.t().dot(&features(model, x)) + coefficients.slice(s![.., 1..]);
    for slope in slopes.iter().chain(&residuals.sum_axis(Axis(0))) {
        assert!(slope.abs() < 1e-6 * y.len() as f64, "{slope}");
    }
}

#[test]
fn reaches_the_optimum_with_outliers() {
    for classes in [2, 3] {
        let (mut x, y) = blobs(300, 3, classes);
        x.slice_mut(s![..;7, 0]).fill(-9999.0);
        x.slice_mut(s![..20, 1]).mapv_inplace(|z| 500.0 + 10.0 * z);
        x[[30, 1]] = 1e9;
        let model = fit(&Logistic::new(), &x, &y).unwrap();
        assert_eq!(features(&model, &x).ncols(), 7);
        assert_optimal(&model, &x, &y, predict(&model, &x));
    }
}

#[test]
fn reaches_the_optimum_in_every_shape() {
    for (rows, columns, classes) in [(300, 5, 2), (300, 6, 3), (40, 90, 2), (130, 50, 4)] {
        let (mut x, y) = blobs(rows, columns, classes);
        // Correlated columns need more than a diagonal preconditioner.
        x += &(3.0 * common::gaussian(rows, 1, 4));
        let model = fit(&Logistic::new(), &x, &y).unwrap();
        assert_eq!(features(&model, &x).ncols(), columns);
        assert_optimal(&model, &x, &y, predict(&model, &x));
    }
}

#[test]
#[ignore = "slow without optimisation"]
fn fits_a_hundred_classes_and_columns() {
    let (x, y) = blobs(1000, 100, 100);
    let model = fit(&Logistic::new(), &x, &y).unwrap();
    assert_optimal(&model, &x, &y, predict(&model, &x));
}

#[test]
#[ignore = "needs the real data sets"]
fn reaches_the_optimum_on_real_data() {
    for data in common::data_sets() {
        let rows = Training::new(&data.x, &data.y).unwrap();
        let y: Vec<usize> = rows.class_indices().iter().map(|&c| c as usize).collect();
        let model = fit(&Logistic::new().max_iterations(30), &data.x, &y).unwrap();
        assert_optimal(&model, &data.x, &y, predict(&model, &data.x));
    }
}

#[test]
fn offsets_are_added_to_the_logit_of_the_class_named() {
    for (classes, positive) in [(2, 0), (2, 1), (3, 1)] {
        let (x, y) = blobs(200, 3, classes);
        let offsets = 2.0 * &common::gaussian(200, 1, 5).column(0) + x.column(0);
        let rows = Training::new(&x, &y).unwrap();
        let model = Logistic::new()
            .fit_with_offsets(&rows, &offsets, &positive)
            .unwrap();
        let mut odds = predict(&model, &x);
        odds.column_mut(positive)
            .zip_mut_with(&offsets, |odds, offset| *odds *= offset.exp());
        let p = &odds / &odds.sum_axis(Axis(1)).insert_axis(Axis(1));
        assert_optimal(&model, &x, &y, p);
    }
}

/// A matrix of rows × levels would hold 50 million values.
#[test]
fn fits_thousands_of_levels() {
    const LEVELS: usize = 5000;
    let (mut x, y) = blobs(2 * LEVELS, 2, 2);
    let codes = Array1::from_shape_fn(y.len(), |row| (row % LEVELS) as f64);
    x.column_mut(1).assign(&codes);
    let model = fit(&Logistic::new().categorical_columns(&[1]), &x, &y).unwrap();
    let residuals = residuals(predict(&model, &x), &y);
    let slopes = &residuals.slice(s![..LEVELS, 1]) + &residuals.slice(s![LEVELS.., 1]);
    let coefficients = coefficients(&model);
    assert_abs_diff_eq!(-slopes, coefficients.slice(s![0, 2..]), epsilon = 1e-5);
}

#[test]
fn weights_are_repeats_at_the_same_penalty_for_each_row() {
    for classes in [2, 3] {
        let (mut x, y) = blobs(60, 3, classes);
        x.column_mut(2).mapv_inplace(f64::round);
        // Row 3 weighs 0, so its gap, level and size must leave no trace.
        x.row_mut(3).assign(&ndarray::array![f64::NAN, 1e300, 77.0]);
        let counts = (0..60).map(|row| (row + 1) % 4);
        let weights: Vec<f64> = counts.clone().map(|count| count as f64).collect();
        let copies = counts.enumerate().flat_map(|(row, n)| vec![row; n]);
        let copies: Vec<usize> = copies.collect();
        let y_copies: Vec<usize> = copies.iter().map(|&row| y[row]).collect();

        let learner = Logistic::new().categorical_columns(&[2]);
        let rows = Training::new(&x, Weighted::counts(&y, &weights));
        let weighted = learner.fit(&rows.unwrap()).unwrap();
        let repeated = fit(&learner, &x.select(Axis(0), &copies), &y_copies).unwrap();
        let [weighted, repeated] = [weighted, repeated].map(|model| coefficients(&model));
        assert_abs_diff_eq!(weighted, repeated, epsilon = 1e-7);
    }
}
