//! forust-ml's boosted trees, for two classes. They take weights, and NaN for a missing value.

use counterweight::ndarray::{Array2, ArrayView2};
use counterweight::pipeline::{Classifier, Learner, Training};
use counterweight::{Error, Label, Result};
use forust_ml::{GradientBooster, Matrix};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

#[derive(Debug, Clone, Copy)]
pub struct Boosted {
    pub trees: usize,
    pub depth: usize,
    pub learning_rate: f32,
}

/// The model is serialisable, so a pipeline that is fitted with it can be saved.
#[derive(Serialize, Deserialize)]
pub struct BoostedModel {
    #[serde(serialize_with = "save", deserialize_with = "load")]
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
        let weights = rows
            .weights()
            .map_or(vec![1.0; y.len()], |weights| weights.to_vec());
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
            return Err(Error::custom(
                "`x` has a different number of columns than in training",
            ));
        }
        let cells = by_column(x);
        // It predicts the log odds of the second class.
        let logits = (self.booster).predict(&Matrix::new(&cells, x.nrows(), x.ncols()), true);
        let against = |row: usize, class: usize| [logits[row], -logits[row]][class];
        let p = |(row, class)| 1.0 / (1.0 + against(row, class).exp());
        Ok(Array2::from_shape_fn((x.nrows(), 2), p))
    }
}

/// forust-ml reads a matrix column by column. It may split at any cell, and JSON has no infinity,
/// so cells are clamped below `f64::MAX`, which ends its last bin.
fn by_column(x: ArrayView2<'_, f64>) -> Vec<f64> {
    let finite = |cell: &f64| cell.clamp(f64::MIN, f64::MAX.next_down());
    x.t().iter().map(finite).collect()
}

/// The booster writes a number where it reads an `Option`, which formats such as postcard tell
/// apart. So every format gets its JSON as a string.
fn save<S: Serializer>(booster: &GradientBooster, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&booster.json_dump().map_err(ser::Error::custom)?)
}

fn load<'de, D: Deserializer<'de>>(deserializer: D) -> Result<GradientBooster, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a booster, or its JSON as a string")]
    enum Saved {
        Json(String),
        Fields(Box<GradientBooster>),
    }
    let saved = if deserializer.is_human_readable() {
        Saved::deserialize(deserializer)?
    } else {
        Saved::Json(String::deserialize(deserializer)?)
    };
    match saved {
        Saved::Json(json) => GradientBooster::from_json(&json).map_err(de::Error::custom),
        Saved::Fields(booster) => Ok(*booster),
    }
}
