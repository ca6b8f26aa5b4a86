//! The pipelines under test.

use counterweight::pipeline::{Boosted, Classifier, Learner, Logistic, Pipeline, Training};
use counterweight::resampling::{BalancedBags, Smote};
use counterweight::weighting::ClassWeights;
use counterweight::{Float, Result};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::checks::{self, Case};
use crate::pipeline::learners::Forest;
use crate::samplers::table;

/// One pipeline, for both float types.
pub struct Both<M> {
    pub name: String,
    pub double: Pipeline<'static, f64, bool, M>,
    pub single: Pipeline<'static, f32, bool, M>,
}

/// What the checks need of a model.
pub trait Model: Classifier<f64> + Classifier<f32> + Send + Serialize + DeserializeOwned {}
impl<M: Classifier<f64> + Classifier<f32> + Send + Serialize + DeserializeOwned> Model for M {}

pub trait Subject {
    /// A line for each check that fails.
    fn failures(&self, cases: &[Case], screen: usize) -> Vec<String>;
}

impl<M: Model> Subject for Both<M> {
    fn failures(&self, cases: &[Case], screen: usize) -> Vec<String> {
        checks::failures(self, cases, screen)
    }
}

macro_rules! subject {
    ($pipeline:expr) => {
        Box::new(Both {
            name: stringify!($pipeline).to_owned(),
            double: $pipeline,
            single: $pipeline,
        })
    };
}

fn logistic<F: Float>() -> Pipeline<'static, F, bool, counterweight::pipeline::LogisticModel> {
    Pipeline::new(Logistic::new())
}

pub fn learners() -> Vec<Box<dyn Subject>> {
    vec![
        subject!(logistic()),
        subject!(Pipeline::new(Boosted::new())),
        subject!(Pipeline::new(Forest::GROWN)),
    ]
}

pub fn rebalancings() -> Vec<Box<dyn Subject>> {
    let mut all: Vec<Box<dyn Subject>> = vec![
        subject!(logistic().balanced_weights()),
        subject!(
            logistic().class_weights(ClassWeights::new([(false, 0.01), (true, 0.2)]).unwrap())
        ),
        subject!(logistic().bags(BalancedBags::new().bags(3))),
    ];
    // The damage is to columns of numbers.
    let samplers = table::all().into_iter().zip(table::all());
    for (double, single) in samplers.filter(|(entry, _)| !entry.has(table::Has::OnlyCategories)) {
        all.push(Box::new(Both {
            name: double.name.to_owned(),
            double: logistic().sampler(double.sampler),
            single: logistic().sampler(single.sampler),
        }));
    }
    all
}

/// The crate's learners, and the sampler that measures distance and makes up rows.
pub fn for_real_tables() -> Vec<Box<dyn Subject>> {
    vec![
        subject!(logistic()),
        // Longer steps keep its thousand fits quick.
        subject!(Pipeline::new(Boosted::new().learning_rate(0.4))),
        subject!(logistic().sampler(Smote::new())),
    ]
}

/// A learner that the checks must catch.
pub fn fragile() -> Box<dyn Subject> {
    subject!(Pipeline::new(MeanDifference))
}

/// Projects on the difference of the classes' means, in units of each column's variance.
struct MeanDifference;

#[derive(Serialize, Deserialize)]
struct Projection {
    means: Vec<f64>,
    slopes: Vec<f64>,
}

impl<F: Float> Learner<F, bool> for MeanDifference {
    type Model = Projection;

    fn fit(&self, rows: &Training<'_, F, bool>) -> Result<Projection> {
        let (x, y) = (rows.x().mapv(F::to_f64), rows.y().mapv(f64::from));
        let means = x.mean_axis(Axis(0)).unwrap();
        let slopes = y.dot(&(&x - &means)) / y.sum() / x.var_axis(Axis(0), 0.0);
        Ok(Projection {
            means: means.to_vec(),
            slopes: slopes.to_vec(),
        })
    }
}

impl<F: Float> Classifier<F> for Projection {
    fn probabilities(&self, x: ArrayView2<'_, F>) -> Result<Array2<f64>> {
        let centred = x.mapv(F::to_f64) - Array1::from(self.means.clone());
        let log_odds = centred.dot(&Array1::from(self.slopes.clone()));
        crate::pipeline::two_columns(log_odds.iter().map(|z| 1.0 / (1.0 + (-z).exp())))
    }
}
