//! Two of smartcore's models, each giving the probability of the positive class.

use counterweight::Result;
use counterweight::ndarray::{Array1, ArrayView1, ArrayView2};
use counterweight::pipeline::{Classifier, Learner, Training};
use counterweight::resampling::Context;
use counterweight::validation::Fold;
use learners::smartcore::{Forest, SmartcoreLogistic};
use smartcore::ensemble::random_forest_regressor::RandomForestRegressorParameters;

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
        let rows = Training::new(x.view(), y.view())?.with_context(Context::new(seed >> 1));
        let trees = RandomForestRegressorParameters::default().with_n_trees(40);
        let p = match self {
            Self::Logistic => SmartcoreLogistic.fit(&rows)?.probabilities(new),
            Self::Forest => Forest(trees.with_min_samples_leaf(5))
                .fit(&rows)?
                .probabilities(new),
        };
        Ok(p?.column(1).to_owned())
    }
}
