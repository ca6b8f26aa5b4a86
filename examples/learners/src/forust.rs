//! forust-ml's boosted trees, for two classes. They take weights, and NaN for a missing value.

use counterweight::ndarray::{Array2, ArrayView2};
use counterweight::pipeline::{Classifier, Learner, Training};
use counterweight::{Error, Label, Result};
use forust_ml::{GradientBooster, Matrix};

#[derive(Debug, Clone, Copy)]
pub struct Boosted {
    pub trees: usize,
    pub depth: usize,
    pub learning_rate: f32,
}

/// serde can save it, and so a pipeline that is fitted with it.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct BoostedModel {
    booster: GradientBooster,
    columns: usize,
}

impl<L: Label> Learner<f64, L> for Boosted {
    type Model = BoostedModel;

    fn fit(&self, rows: &Training<'_, f64, L>) -> Result<BoostedModel> {
        if rows.classes().len() != 2 {
            return Err(Error::custom("this learner takes two classes"));
        }
        let y: Vec<f64> = rows.class_indices().iter().map(|&c| c.into()).collect();
        let weights = rows.weights().map_or(vec![1.0; y.len()], |w| w.to_vec());
        let (cells, columns) = (by_column(rows.x()), rows.x().ncols());
        let mut booster = GradientBooster::default()
            .set_iterations(self.trees)
            .set_max_depth(self.depth)
            .set_learning_rate(self.learning_rate)
            .set_seed(rows.seed());
        let x = Matrix::new(&cells, y.len(), columns);
        booster.fit(&x, &y, &weights, None).map_err(Error::custom)?;
        Ok(BoostedModel { booster, columns })
    }

    fn supports_weights(&self) -> bool {
        true
    }
}

impl Classifier<f64> for BoostedModel {
    fn probabilities(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        if x.ncols() != self.columns {
            return Err(Error::custom("`x` has other columns than in training"));
        }
        let cells = by_column(x);
        // It predicts the log odds of the second class.
        let logits = (self.booster).predict(&Matrix::new(&cells, x.nrows(), x.ncols()), true);
        let against = |row: usize, class: usize| [logits[row], -logits[row]][class];
        let p = |(row, class)| 1.0 / (1.0 + against(row, class).exp());
        Ok(Array2::from_shape_fn((x.nrows(), 2), p))
    }
}

/// forust-ml reads a matrix column by column.
fn by_column(x: ArrayView2<'_, f64>) -> Vec<f64> {
    x.t().iter().copied().collect()
}
