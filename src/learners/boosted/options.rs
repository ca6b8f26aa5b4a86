//! The options of the boosted learner.

use super::tree::MOST_LEAVES;
use crate::base::input;
use crate::weighting::Loss;
use crate::{Error, Result};

const MOST_TREES: usize = 100_000;

/// Gradient-boosted trees, for two or more classes. The defaults suit ten rare rows as well as
/// 100,000. It supports sample weights, and takes an array, a table or sparse rows without
/// preprocessing.
///
/// ```
/// use counterweight::ndarray::{Array2, array};
/// use counterweight::pipeline::{Boosted, Classifier, Learner, Training};
///
/// // Frauds are mid-sized amounts from country 2.
/// let x = Array2::from_shape_fn((900, 2), |(i, j)| [i % 100, i % 3][j] as f64);
/// let y: Vec<bool> = (0..900).map(|i| (40..60).contains(&(i % 100)) && i % 3 == 2).collect();
/// let model = Boosted::new().categorical_columns(&[1]).fit(&Training::new(&x, &y)?)?;
///
/// let p = model.probabilities(array![[50.0, 2.0], [90.0, 2.0], [f64::NAN, 7.0]].view())?;
/// assert!(p[[0, 1]] > 0.9 && p[[1, 1]] < 0.1 && p[[2, 1]] < 0.1);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// | In `x` | The trees see |
/// |---|---|
/// | a number, which may be infinite | one of up to 255 bins by rank, narrowest in the tails, so neither units nor outliers matter |
/// | NaN | a bin of its own. A split that saw no missing value in training sends it to the larger child |
/// | a [category](Self::categorical_columns) of up to 254 levels | its level. Levels with too few rows to judge stay together, and an unseen level goes to the larger child |
/// | a category of more levels | a target encoding: the level's rate of each class. Training rows get out-of-fold rates, so an id leaks no label |
/// | a sparse column | a bin for 0, and one for every 16 stored values; nothing if it has under 3 |
///
/// # Early stopping
///
/// Unless the number of [`trees`](Self::trees) is given, models are grown side by side on up to five
/// folds until the sum of their held-out losses stops falling, or for 1,000 trees. The model is then
/// trained on all rows with that many. Duplicate rows stay in one fold.
///
/// In a [`Pipeline`](crate::pipeline::Pipeline) the folds are the pipeline's, so the held-out rows
/// are untouched by any sampler, and [splits by group or time](crate::pipeline::FitOptions::splits)
/// are respected. The rows that a guarantee is set on take no part: the model stops on your other
/// splits, or on folds of its own training rows.
///
/// # Sampling
///
/// Each tree is grown on rows drawn by the size of their gradients and weighted by their inverse
/// sampling probabilities. So a tree sees few of the easy rows of the common class, and the
/// probabilities need no correction.
///
/// The fit takes its randomness from the rows' [context](crate::pipeline::Training::with_context),
/// reports to it after every round, and gives the same bits on any number of threads. Memory grows
/// with a byte for each cell, and with rows × classes. More than 10⁹ rows are an error.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias(
    "LGBMClassifier",
    "XGBClassifier",
    "HistGradientBoostingClassifier",
    "GBDT"
))]
pub struct Boosted {
    pub(super) trees: Option<usize>,
    leaves: usize,
    pub(super) learning_rate: Option<f64>,
    penalty: f64,
    loss: Loss,
    is_random: bool,
    pub(super) categorical: Vec<usize>,
}

/// The checked options that shape a tree.
#[derive(Debug, Clone, Copy)]
pub(super) struct TreeOptions {
    pub(super) leaves: usize,
    pub(super) penalty: f64,
    pub(super) loss: Loss,
    pub(super) is_random: bool,
}

impl Boosted {
    /// Trees of 31 leaves on log loss, with early stopping.
    pub fn new() -> Self {
        Self {
            trees: None,
            leaves: 31,
            learning_rate: None,
            penalty: 1.5,
            loss: Loss::log(),
            is_random: true,
            categorical: Vec::new(),
        }
    }

    /// Sets the number of trees, from 1 to 100,000, and so turns early stopping off. With more than
    /// two classes, each class gets this many.
    #[must_use]
    #[doc(alias("n_estimators", "num_iterations"))]
    pub fn trees(mut self, trees: usize) -> Self {
        self.trees = Some(trees);
        self
    }

    /// Sets the maximum number of leaves in a tree, from 2 to 256.
    #[must_use]
    #[doc(alias = "num_leaves")]
    pub fn leaves(mut self, leaves: usize) -> Self {
        self.leaves = leaves;
        self
    }

    /// Sets the learning rate, the factor on each leaf's Newton step: above 0, and at most 1. By
    /// default it is 0.1 for a given number of trees, and otherwise grows with the number of rare
    /// rows, from 0.05 to 0.15.
    #[must_use]
    pub fn learning_rate(mut self, rate: f64) -> Self {
        self.learning_rate = Some(rate);
        self
    }

    /// Sets the L2 penalty on a leaf's step, which is added to its sum of Hessians. It is 1.5 by
    /// default, and lies between 1e-9 and 1e9.
    #[must_use]
    #[doc(alias("reg_lambda", "lambda_l2"))]
    pub fn penalty(mut self, penalty: f64) -> Self {
        self.penalty = penalty;
        self
    }

    /// Sets the loss. [Focal loss](Loss::focal) distorts the probabilities, so leave a pipeline's
    /// calibration on.
    #[must_use]
    pub fn loss(mut self, loss: Loss) -> Self {
        self.loss = loss;
        self
    }

    /// Sets whether each tree samples its rows, and each split its columns and candidate
    /// thresholds, as by default. If not, every split is the best possible, which is slower and
    /// usually predicts worse.
    #[must_use]
    pub fn randomize(mut self, randomize: bool) -> Self {
        self.is_random = randomize;
        self
    }

    /// Declares the columns of an array that hold category codes. Each distinct value is a level.
    /// The categories of a [`Table`](crate::data::Table) need no declaring.
    #[must_use]
    pub fn categorical_columns(mut self, columns: &[usize]) -> Self {
        self.categorical = columns.to_vec();
        self
    }

    pub(super) fn settings(&self) -> Result<TreeOptions> {
        if let Some(trees) = self.trees.filter(|trees| !(1..=MOST_TREES).contains(trees)) {
            return Err(Error::parameter(
                "trees",
                trees,
                "a number from 1 to 100,000",
            ));
        }
        if !(2..=MOST_LEAVES).contains(&self.leaves) {
            return Err(Error::parameter(
                "leaves",
                self.leaves,
                "a number from 2 to 256",
            ));
        }
        if let Some(rate) = self.learning_rate {
            input::unit_closed("learning_rate", input::positive("learning_rate", rate)?)?;
        }
        if !(1e-9..=1e9).contains(&self.penalty) {
            return Err(Error::parameter(
                "penalty",
                self.penalty,
                "a number from 1e-9 to 1e9",
            ));
        }
        self.loss.check()?;
        Ok(TreeOptions {
            leaves: self.leaves,
            penalty: self.penalty,
            loss: self.loss,
            is_random: self.is_random,
        })
    }
}

impl Default for Boosted {
    fn default() -> Self {
        Self::new()
    }
}
