//! Two of smartcore's models, each giving the probability of the positive class.

use counterweight::ndarray::{Array1, ArrayView1, ArrayView2};
use counterweight::validation::Fold;
use smartcore::ensemble::random_forest_regressor::{
    RandomForestRegressor, RandomForestRegressorParameters,
};
use smartcore::linear::logistic_regression::{LogisticRegression, LogisticRegressionParameters};

use crate::wine::{Result, Scaler};

#[derive(Debug, Clone, Copy)]
pub enum Model {
    Logistic,
    Forest,
}

impl Model {
    pub const ALL: [Self; 2] = [Self::Logistic, Self::Forest];

    pub fn predict_fold(self, fold: &Fold<f64, bool>) -> Result<Array1<f64>> {
        self.predict(fold.x_train(), fold.y_train(), fold.x_test(), fold.seed())
    }

    /// Trains on `x` and `y`, and predicts `new`.
    pub fn predict(
        self,
        x: ArrayView2<f64>,
        y: ArrayView1<bool>,
        new: ArrayView2<f64>,
        seed: u64,
    ) -> Result<Array1<f64>> {
        match self {
            Self::Logistic => logistic(x, y, new),
            Self::Forest => forest(x, y, new, seed),
        }
    }
}

fn logistic(x: ArrayView2<f64>, y: ArrayView1<bool>, new: ArrayView2<f64>) -> Result<Array1<f64>> {
    // smartcore refuses `bool` labels, and gives coefficients but no probabilities.
    let y: Vec<i32> = y.iter().map(|&positive| positive.into()).collect();
    let scaler = Scaler::fit(x);
    // A column that is constant in training has no scale, and says nothing.
    let usable = |value: f64| if value.is_finite() { value } else { 0.0 };
    let [x, new] = [scaler.apply(x), scaler.apply(new)].map(|scaled| scaled.mapv(usable));
    let options = LogisticRegressionParameters::default().with_alpha(1.0);
    let fitted = LogisticRegression::fit(&x, &y, options)?;
    let logits = new.dot(&fitted.coefficients().row(0)) + fitted.intercept()[[0, 0]];
    Ok(logits.mapv(|logit| 1.0 / (1.0 + (-logit).exp())))
}

/// smartcore's forest classifier gives only labels. Regression on 0 and 1 grows the same kind of
/// trees, and its predictions are probabilities.
fn forest(
    x: ArrayView2<f64>,
    y: ArrayView1<bool>,
    new: ArrayView2<f64>,
    seed: u64,
) -> Result<Array1<f64>> {
    let y: Vec<f64> = y.iter().map(|&positive| positive.into()).collect();
    let options = RandomForestRegressorParameters::default()
        .with_n_trees(40)
        .with_min_samples_leaf(5)
        .with_seed(seed >> 1);
    let fitted = RandomForestRegressor::fit(&x.to_owned(), &y, options)?;
    Ok(fitted.predict(&new.to_owned())?.into())
}
