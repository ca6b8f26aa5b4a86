//! How rows become features, by the kind of rows that the model was trained on.

use super::block::FeatureBlock;
use super::dense::Dense;
use super::sparse::Sparse;
use crate::Result;
use crate::learners::rows::AnyRows;

/// Both variants can encode dense and sparse rows.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Encoding {
    Dense(Dense),
    Sparse(Sparse),
}

impl Encoding {
    pub(super) fn ncols(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.columns.len(),
            Self::Sparse(sparse) => sparse.ncols,
        }
    }

    /// The number of numeric features, including the constant.
    pub(super) fn numbers(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.numbers,
            Self::Sparse(_) => 1,
        }
    }

    /// The number of features.
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.width,
            Self::Sparse(sparse) => 1 + sparse.columns.len(),
        }
    }

    /// The features of a row before [those of its cells](Self::features_of) are added.
    pub(super) fn origin(&self) -> Vec<(usize, f64)> {
        match self {
            Self::Dense(dense) => dense.origin(),
            Self::Sparse(_) => vec![(0, 1.0)],
        }
    }

    /// What one more unit in a column adds to the features, within its bounds.
    pub(super) fn slope(&self, column: usize) -> Option<(usize, f64)> {
        match self {
            Self::Dense(dense) => dense.slope(column),
            Self::Sparse(sparse) => sparse.slope(column),
        }
    }

    /// What a cell in one column adds to the features of the [`origin`](Self::origin).
    pub(super) fn features_of(&self, column: usize, cell: f64) -> Vec<(usize, f64)> {
        match self {
            Self::Dense(dense) => dense.features_of(column, cell),
            Self::Sparse(sparse) => Vec::from_iter(sparse.features_of(column, cell)),
        }
    }

    /// The features of a few rows.
    pub(super) fn encode(&self, x: &dyn AnyRows, rows: &[usize]) -> Result<FeatureBlock> {
        match self {
            Self::Dense(dense) => dense.encode(x, rows),
            Self::Sparse(sparse) => sparse.encode(x, rows),
        }
    }
}
