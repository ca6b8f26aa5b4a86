//! `Logistic`, against scikit-learn and against the conditions that define its optimum.

mod dirty;
mod edges;
mod optimum;
mod peer;
mod real_data;
mod sparse;
mod stored;

use approx::assert_abs_diff_eq;
use counterweight::pipeline::{Classifier, Learner, Logistic, LogisticModel, Training};
use ndarray::Array2;
use rand::RngExt;

use crate::common;

fn fit(learner: &Logistic, x: &Array2<f64>, y: &[usize]) -> counterweight::Result<LogisticModel> {
    learner.fit(&Training::new(x, y)?)
}

fn predict(model: &LogisticModel, x: &Array2<f64>) -> Array2<f64> {
    model.probabilities(x.view()).unwrap()
}

/// Checks that the intercepts and effects give the model's probabilities.
fn assert_effects_add_up(model: &LogisticModel, x: &Array2<f64>) {
    for (row, p) in x.rows().into_iter().zip(predict(model, x).rows()) {
        let mut logits = model.intercepts().unwrap();
        for (column, &cell) in row.indexed_iter() {
            logits += &model.effects(column, cell).unwrap();
        }
        let odds = logits.exp();
        let rebuilt = match p.len() {
            2 => &odds / (1.0 + &odds),
            _ => &odds / odds.sum(),
        };
        assert_abs_diff_eq!(rebuilt, p, epsilon = 1e-9);
    }
}

/// Overlapping Gaussian classes, the first being the most common.
fn blobs(rows: usize, columns: usize, classes: usize) -> (Array2<f64>, Vec<usize>) {
    let mut rng = common::rng(1);
    let mut class = |row| match row {
        _ if row < classes => row,
        _ if rng.random_bool(0.5) => 0,
        _ => rng.random_range(0..classes),
    };
    let y: Vec<usize> = (0..rows).map(&mut class).collect();
    let centers = common::gaussian(classes, columns, 2).select(ndarray::Axis(0), &y);
    (common::gaussian(rows, columns, 3) + 0.5 * centers, y)
}

#[test]
fn has_the_fixed_names() -> counterweight::Result<()> {
    fn trains<F: counterweight::Float, L: counterweight::Label>(_: &impl Learner<F, L>) {}
    let learner = Logistic::new().categorical_columns(&[3]);
    trains::<f32, String>(&learner);
    assert!(Learner::<f64, bool>::supports_weights(&learner));
    assert_eq!(Learner::<f64, bool>::category_columns(&learner), [3]);
    assert_eq!(Logistic::default(), Logistic::new());

    let x = Array2::from_shape_fn((6, 4), |(row, _)| f32::from(row < 2));
    let y = ["fraud", "fraud", "ok", "ok", "ok", "ok"];
    let model = learner.fit(&Training::new(&x, &y)?)?;
    let p: Array2<f64> = model.probabilities(x.view())?;
    assert!(p[[0, 0]] > 0.5 && p[[5, 1]] > 0.5);
    assert_eq!(model.probabilities(x.mapv(f64::from).view())?, p);
    Ok(())
}
