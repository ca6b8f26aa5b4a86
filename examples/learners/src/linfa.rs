//! linfa's logistic regression, for two classes.

use counterweight::ndarray::{Array2, ArrayView2};
use counterweight::pipeline::{Classifier, Learner, Training};
use counterweight::{Error, Label, Result};
use linfa::traits::Fit;
use linfa_logistic::{FittedLogisticRegression, LogisticRegression};

/// linfa ignores weights, so this learner does not declare support for them. Nor does linfa scale
/// the columns: do that in `Pipeline::prepare`.
#[derive(Debug, Clone, Default)]
pub struct LinfaLogistic(pub LogisticRegression<f64>);

#[derive(Debug, Clone)]
pub struct LinfaModel(FittedLogisticRegression<f64, usize>);

impl<L: Label> Learner<f64, L> for LinfaLogistic {
    type Model = LinfaModel;

    fn fit(&self, rows: &Training<'_, f64, L>) -> Result<LinfaModel> {
        let classes = rows.class_indices().iter().map(|&class| class as usize);
        let data = linfa::Dataset::new(copy(rows.x()), ndarray016::Array1::from_iter(classes));
        self.0.fit(&data).map(LinfaModel).map_err(Error::custom)
    }
}

impl Classifier<f64> for LinfaModel {
    fn probabilities(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        // linfa would panic.
        if x.ncols() != self.0.params().len() {
            return Err(Error::custom(
                "`x` has a different number of columns than in training",
            ));
        }
        let p = self.0.predict_probabilities(&copy(x));
        // Up to 0.8.1 the most frequent class is positive, so resampling can flip the output.
        let positive = self.0.labels().pos.class;
        let of_class = |(row, class)| {
            if class == positive {
                p[row]
            } else {
                1.0 - p[row]
            }
        };
        Ok(Array2::from_shape_fn((x.nrows(), 2), of_class))
    }
}

/// linfa uses an older ndarray.
fn copy(x: ArrayView2<'_, f64>) -> ndarray016::Array2<f64> {
    ndarray016::Array2::from_shape_fn(x.dim(), |cell| x[cell])
}
