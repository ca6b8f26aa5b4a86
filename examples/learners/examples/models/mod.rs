//! Two of smartcore's models, each giving the probability of the positive class.

use counterweight::Result;
use counterweight::ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use counterweight::pipeline::{Classifier, Learner, Training};
use counterweight::resampling::{Context, RandomOver, Resample, Resampler, Target};
use counterweight::validation::Split;
use learners::smartcore::{Forest, SmartcoreLogistic};
use smartcore::ensemble::random_forest_regressor::RandomForestRegressorParameters;

pub type Sampler = Box<dyn Resampler<f64, bool>>;

/// A target that is already met changes nothing.
pub fn no_sampler() -> Sampler {
    Box::new(RandomOver::new().target(Target::Ratio(f64::MIN_POSITIVE)))
}

#[derive(Debug, Clone, Copy)]
pub enum Model {
    Logistic,
    Forest,
}

impl Model {
    pub const ALL: [Self; 2] = [Self::Logistic, Self::Forest];

    /// Each row's probability from the split that tests it: raw, and after the sampler's
    /// correction. A pipeline would shift both to one class prior.
    pub fn out_of_fold(
        self,
        (x, y): (&Array2<f64>, &Array1<bool>),
        sampler: &dyn Resampler<f64, bool>,
        splits: &[Split],
    ) -> Result<[Array1<f64>; 2]> {
        let mut pooled = [Array1::zeros(y.len()), Array1::zeros(y.len())];
        for (split, seed) in splits.iter().zip(0..) {
            let ((x, x_test), (y, _)) = (split.take(x)?, split.take(y)?);
            let resampled = sampler.resample(&x, &y, seed)?;
            let raw = self.predict(resampled.x(), resampled.y(), x_test.view(), seed)?;
            let corrected = resampled.correction().apply_binary(&raw, &true)?;
            for (pooled, p) in pooled.iter_mut().zip([raw, corrected]) {
                (split.test().iter().zip(p)).for_each(|(&row, p)| pooled[row] = p);
            }
        }
        Ok(pooled)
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
