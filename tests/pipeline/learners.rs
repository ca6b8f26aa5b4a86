//! Learners of the kinds that users bring.

use counterweight::pipeline::{Classifier, Learner, Training};
use counterweight::{Float, Result};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::common::trees::{self, Node};

/// The number of trees, and the fewest rows that a node needs to be split.
#[derive(Debug, Clone, Copy)]
pub struct Forest(pub usize, pub usize);

impl Forest {
    /// It memorises its rows.
    pub const GROWN: Self = Self(20, 2);
}

#[derive(Serialize, Deserialize)]
pub struct Trees(Vec<Vec<Node>>);

impl<F: Float> Learner<F, bool> for Forest {
    type Model = Trees;

    fn fit(&self, rows: &Training<'_, F, bool>) -> Result<Trees> {
        let (x, y) = (rows.x().mapv(F::to_f64), rows.y().to_vec());
        Ok(Trees(trees::grow_forest(
            x.view(),
            &y,
            (self.0, self.1),
            rows.seed(),
        )))
    }
}

impl<F: Float> Classifier<F> for Trees {
    fn probabilities(&self, x: ArrayView2<'_, F>) -> Result<Array2<f64>> {
        super::two_columns(trees::forest_scores(&self.0, x.mapv(F::to_f64).view()).into_iter())
    }
}
