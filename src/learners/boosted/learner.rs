//! The boosted trees as a pipeline's learner and model.

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::{Boosted, BoostedModel};
use crate::base::input;
use crate::data::sparse::SparseRows;
use crate::learners::{Classifier, Learner, Training, rows};
use crate::{Float, Label, Result};

/// `fit` fails if an option is out of range, the working arrays would not fit in memory, or it is
/// cancelled.
impl<F: Float, L: Label> Learner<F, L> for Boosted {
    type Model = BoostedModel;

    fn fit(&self, rows: &Training<'_, F, L>) -> Result<BoostedModel> {
        self.fit_rows(rows, None)
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn supports_sparse(&self) -> bool {
        true
    }

    fn category_columns(&self) -> &[usize] {
        &self.categorical
    }

    fn as_boosted(&self) -> Option<(&Boosted, fn(BoostedModel) -> BoostedModel)> {
        Some((self, |model| model))
    }
}

/// Prediction fails only if the number of columns differs from training.
impl<F: Float> Classifier<F> for BoostedModel {
    fn probabilities(&self, x: ArrayView2<'_, F>) -> Result<Array2<f64>> {
        self.predict(&*rows::dense(F::erase(x)))
    }

    fn sparse_probabilities(&self, x: &SparseRows<'_, F>) -> Result<Array2<f64>> {
        self.predict(&*rows::sparse(x))
    }

    fn row_probabilities(&self, row: ArrayView1<'_, F>, probabilities: &mut [f64]) -> Result<()> {
        rows::check_columns(row.len(), self.ncols)?;
        input::column_per_class("probabilities", probabilities.len(), self.classes())?;
        self.predict_row(&|column| row[column].to_f64(), probabilities);
        Ok(())
    }
}
