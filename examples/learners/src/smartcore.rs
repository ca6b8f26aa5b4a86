//! smartcore's random forest and logistic regression, for two classes. The forest takes weights.

use counterweight::ndarray::{Array1, Array2, ArrayView2, Axis};
use counterweight::pipeline::{Classifier, Learner, Training};
use counterweight::{Error, Label, Result};
use smartcore::ensemble::random_forest_regressor::{
    RandomForestRegressor, RandomForestRegressorParameters,
};
use smartcore::linear::logistic_regression::{LogisticRegression, LogisticRegressionParameters};

/// smartcore's forest classifier gives only labels. Regression on 0 and 1 grows the same kind of
/// trees, and its predictions are probabilities. Weights are the bootstrap probabilities.
#[derive(Debug, Clone, Default)]
pub struct Forest(pub RandomForestRegressorParameters);

#[derive(Debug)]
pub struct ForestModel {
    trees: RandomForestRegressor<f64, f64, Array2<f64>, Vec<f64>>,
    columns: usize,
}

impl<L: Label> Learner<f64, L> for Forest {
    type Model = ForestModel;

    fn fit(&self, rows: &Training<'_, f64, L>) -> Result<ForestModel> {
        let (x, y) = (rows.x().to_owned(), zeros_and_ones(rows)?);
        let options = self.0.clone().with_seed(rows.seed());
        let trees = match rows.weights() {
            Some(w) => RandomForestRegressor::fit_with_weights(&x, &y, &w.to_vec(), options),
            None => RandomForestRegressor::fit(&x, &y, options),
        };
        Ok(ForestModel {
            trees: trees.map_err(Error::custom)?,
            columns: x.ncols(),
        })
    }

    fn supports_weights(&self) -> bool {
        true
    }
}

impl Classifier<f64> for ForestModel {
    fn probabilities(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        check(x, self.columns)?;
        let p = self.trees.predict(&x.to_owned()).map_err(Error::custom)?;
        Ok(both_classes(&p.into()))
    }
}

/// Logistic regression on standardised columns, with an L2 penalty of 1. It takes no weights, and
/// unlike the built-in `Logistic` it does not bound outliers.
#[derive(Debug, Clone, Copy)]
pub struct SmartcoreLogistic;

/// smartcore's model gives no probabilities, so this keeps its coefficients, in the columns' units.
#[derive(Debug, Clone)]
pub struct LinearModel {
    coefficients: Array1<f64>,
    intercept: f64,
}

impl<L: Label> Learner<f64, L> for SmartcoreLogistic {
    type Model = LinearModel;

    fn fit(&self, rows: &Training<'_, f64, L>) -> Result<LinearModel> {
        let (x, y) = (rows.x(), zeros_and_ones::<L, u32>(rows)?);
        let mean = x.sum_axis(Axis(0)) / x.nrows() as f64;
        // A column that is constant up to rounding has no scale, and is ignored.
        let mut scale = x.std_axis(Axis(0), 0.0);
        scale.zip_mut_with(&mean, |deviation, mean| {
            if *deviation <= 64.0 * f64::EPSILON * mean.abs() {
                *deviation = f64::INFINITY;
            }
        });
        let options = LogisticRegressionParameters::default().with_alpha(1.0);
        let fitted = LogisticRegression::fit(&((&x - &mean) / &scale), &y, options);
        let fitted = fitted.map_err(Error::custom)?;
        let coefficients = &fitted.coefficients().row(0) / &scale;
        Ok(LinearModel {
            intercept: fitted.intercept()[[0, 0]] - mean.dot(&coefficients),
            coefficients,
        })
    }
}

impl Classifier<f64> for LinearModel {
    fn probabilities(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        check(x, self.coefficients.len())?;
        let logits = x.dot(&self.coefficients) + self.intercept;
        Ok(both_classes(&logits.mapv(|z| 1.0 / (1.0 + (-z).exp()))))
    }
}

/// The labels of checked rows as numbers, since smartcore takes only numeric labels.
fn zeros_and_ones<L: Label, T: From<u32>>(rows: &Training<'_, f64, L>) -> Result<Vec<T>> {
    if rows.classes().len() != 2 {
        return Err(Error::custom("this learner takes two classes"));
    }
    check(rows.x(), rows.x().ncols())?;
    Ok(rows
        .class_indices()
        .iter()
        .map(|&class| class.into())
        .collect())
}

fn check(x: ArrayView2<'_, f64>, columns: usize) -> Result<()> {
    if x.ncols() == columns && x.iter().all(|cell| cell.is_finite()) {
        return Ok(());
    }
    let message = format!("`x` needs {columns} columns of finite numbers");
    Err(Error::custom(message))
}

fn both_classes(second: &Array1<f64>) -> Array2<f64> {
    let of_class = |(row, class): (usize, usize)| [1.0 - second[row], second[row]][class];
    Array2::from_shape_fn((second.len(), 2), of_class)
}
