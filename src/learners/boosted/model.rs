//! Fitted boosted trees.

use ndarray::{Array1, Array2};

use super::block::{BinBlock, ROWS};
use super::feature::{Feature, FeatureSet};
use super::tree::{MOST_LEAVES, Router, Tree};
use crate::Result;
use crate::base::float::{self, sigmoid, softmax};
use crate::base::{memory, parallel};
use crate::learners::rows::{self, AnyRows};

const RESULT: &str = "the probabilities";
/// The blocks that take each tree in turn, while both are in the cache.
const BLOCKS_PER_TASK: usize = 8;

/// A fitted [`Boosted`](super::Boosted) model: the bins of the columns that it uses, and the trees.
///
/// It is a [`Classifier`](crate::pipeline::Classifier) of `f32` and `f64` rows, dense or sparse. A
/// row's probabilities do not depend on the other rows in its batch, and [one
/// row](crate::pipeline::Classifier::row_probabilities) is served without allocating.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "super::stored::BoostedModel", try_from = "super::stored::BoostedModel")
)]
pub struct BoostedModel {
    pub(super) ncols: usize,
    pub(super) layout: FeatureSet,
    /// What the splits on each feature gained.
    pub(super) gains: Vec<f64>,
    /// One for each output.
    pub(super) intercepts: Vec<f64>,
    /// Round by round, one for each output.
    pub(super) trees: Vec<Tree>,
}

impl BoostedModel {
    /// A model with only those `features` whose gain is above 0, which are those that `trees` use.
    pub(super) fn of_used(
        ncols: usize,
        features: impl Iterator<Item = (Feature, f64)>,
        intercepts: Vec<f64>,
        trees: Vec<Tree>,
    ) -> Self {
        let (mut used, mut gains, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        for (feature, gain) in features {
            positions.push(used.len());
            if gain > 0.0 {
                used.push(feature);
                gains.push(gain);
            }
        }
        let renumber = |mut tree: Tree| {
            (tree.splits.iter_mut()).for_each(|split| split.feature = positions[split.feature]);
            Tree::new(tree.splits, tree.values)
        };
        Self {
            ncols,
            layout: FeatureSet::new(used),
            gains,
            intercepts,
            trees: trees.into_iter().map(renumber).collect(),
        }
    }

    /// The number of trees. With more than two classes, each class has this many.
    pub fn trees(&self) -> usize {
        self.trees.len() / self.intercepts.len()
    }

    /// The gain-based feature importances: each column's share of the gain of all splits on the
    /// training rows. They sum to 1, or are all 0 if no tree has a split. Columns that carry the
    /// same information share it, and a column of many values gains a little from noise alone.
    ///
    /// # Errors
    ///
    /// If there are too many columns to allocate.
    #[doc(alias = "feature_importances")]
    pub fn importances(&self) -> Result<Array1<f64>> {
        let mut shares = memory::filled("the importances", self.ncols, 0.0)?;
        let total = self.gains.iter().sum();
        for (feature, &gain) in self.layout.features.iter().zip(&self.gains) {
            shares[feature.column] += float::ratio(gain, total).unwrap_or(0.0);
        }
        Ok(shares.into())
    }

    pub(super) fn classes(&self) -> usize {
        self.intercepts.len().max(2)
    }

    pub(super) fn predict(&self, x: &dyn AnyRows) -> Result<Array2<f64>> {
        rows::check_columns(x.ncols(), self.ncols)?;
        let (rows, classes) = (x.nrows(), self.classes());
        let mut p = memory::filled(RESULT, memory::area(RESULT, rows, classes)?, 0.0)?;
        parallel::map_chunks_mut(&mut p, BLOCKS_PER_TASK * ROWS * classes, |start, p| {
            self.predict_from(x, start / classes, p);
        });
        memory::matrix(rows, classes, p)
    }

    /// Fills `p` for the rows from `first` on.
    fn predict_from(&self, x: &dyn AnyRows, first: usize, p: &mut [f64]) {
        let (outputs, classes) = (self.intercepts.len(), self.classes());
        let rows = Vec::from_iter(first..first + p.len() / classes);
        let blocks = Vec::from_iter(
            rows.chunks(ROWS)
                .map(|rows| BinBlock::new(&self.layout, x, rows)),
        );
        let (mut router, mut values) = (Router::new(), [0.0; MOST_LEAVES]);
        for (output, &intercept) in self.intercepts.iter().enumerate() {
            let mut logits = vec![[intercept; ROWS]; blocks.len()];
            for tree in self.trees.iter().skip(output).step_by(outputs) {
                values[..tree.values.len()].copy_from_slice(&tree.values);
                for (block, logits) in blocks.iter().zip(&mut logits) {
                    let leaves = router.route(tree, &self.layout, block);
                    for row in 0..ROWS {
                        logits[row] += values[usize::from(leaves[row])];
                    }
                }
            }
            (p.chunks_exact_mut(classes).zip(logits.as_flattened()))
                .for_each(|(p, &logit)| p[output] = logit);
        }
        p.chunks_exact_mut(classes).for_each(to_probabilities);
    }

    /// Fills `p`, which has a place for each class, from one row's cells.
    pub(super) fn predict_row(&self, cell: &dyn Fn(usize) -> f64, p: &mut [f64]) {
        let bin = |feature: usize| {
            let Feature { column, bins } = &self.layout.features[feature];
            bins.of(cell(*column))
        };
        p[..self.intercepts.len()].copy_from_slice(&self.intercepts);
        for round in self.trees.chunks_exact(self.intercepts.len()) {
            (p.iter_mut().zip(round)).for_each(|(logit, tree)| *logit += tree.value(bin));
        }
        to_probabilities(p);
    }
}

/// `values` starts with the logit of each output.
fn to_probabilities(values: &mut [f64]) {
    match values {
        [first, second] => (*first, *second) = (sigmoid(-*first), sigmoid(*first)),
        _ => _ = softmax(values),
    }
}
