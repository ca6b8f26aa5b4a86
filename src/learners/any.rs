//! The model of either built-in learner.

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::{BoostedModel, Classifier, LogisticModel};
use crate::data::sparse::SparseRows;
use crate::{Float, Result};

/// The model of either built-in learner, so that the two can be compared and the winner saved.
/// [`Pipeline::into_any`](crate::pipeline::Pipeline::into_any) has an example.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum AnyModel {
    /// From [`Logistic`](super::Logistic).
    Logistic(LogisticModel),
    /// From [`Boosted`](super::Boosted).
    Boosted(BoostedModel),
}

impl AnyModel {
    fn classifier<F: Float>(&self) -> &dyn Classifier<F> {
        match self {
            Self::Logistic(model) => model,
            Self::Boosted(model) => model,
        }
    }
}

impl From<LogisticModel> for AnyModel {
    fn from(model: LogisticModel) -> Self {
        Self::Logistic(model)
    }
}

impl From<BoostedModel> for AnyModel {
    fn from(model: BoostedModel) -> Self {
        Self::Boosted(model)
    }
}

impl<F: Float> Classifier<F> for AnyModel {
    fn probabilities(&self, x: ArrayView2<'_, F>) -> Result<Array2<f64>> {
        self.classifier().probabilities(x)
    }

    fn sparse_probabilities(&self, x: &SparseRows<'_, F>) -> Result<Array2<f64>> {
        self.classifier().sparse_probabilities(x)
    }

    fn row_probabilities(&self, row: ArrayView1<'_, F>, probabilities: &mut [f64]) -> Result<()> {
        self.classifier().row_probabilities(row, probabilities)
    }
}
