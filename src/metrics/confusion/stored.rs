//! The serialised form of a confusion matrix.

use super::cells::{self, MatrixCell};
use super::counts::{MatrixBasis, MatrixCounts};
use crate::base::stored::{check_per_class, versioned};
use crate::base::{input, weights};
use crate::{Error, Label, Result};

versioned! {
    #[versions(1..=2)]
    pub(super) struct ConfusionMatrix<L> {
        classes: Vec<L>,
        declared: Vec<bool>,
        /// The position of the actual class, that of the predicted class, and the count.
        cells: Vec<(u32, u32, f64)>,
        #[versions(2..)]
        basis: MatrixBasis,
    }
}

impl<L: Label> From<super::ConfusionMatrix<L>> for ConfusionMatrix<L> {
    fn from(value: super::ConfusionMatrix<L>) -> Self {
        let written = |cell: &MatrixCell| (cell.actual, cell.predicted, cell.count);
        let counts = value.counts();
        Self {
            version: counts.basis.version(),
            cells: counts.cells.iter().map(written).collect(),
            basis: Some(counts.basis.clone()),
            classes: value.classes,
            declared: value.declared,
        }
    }
}

impl<L: Label> TryFrom<ConfusionMatrix<L>> for super::ConfusionMatrix<L> {
    type Error = Error;

    fn try_from(stored: ConfusionMatrix<L>) -> Result<Self> {
        check_per_class(&stored.classes, ("declared", stored.declared.len()))?;
        let mut cells: Vec<MatrixCell> = Vec::new();
        for (actual, predicted, count) in stored.cells {
            let key = (actual, predicted);
            if actual.max(predicted) as usize >= stored.classes.len() {
                let expected = "positions in the list of classes";
                return Err(Error::parameter("cells", key, expected));
            }
            if cells.last().is_some_and(|last| last.key() >= key) {
                let expected = "each cell once, row by row";
                return Err(Error::parameter("cells", key, expected));
            }
            cells.push(MatrixCell {
                actual,
                predicted,
                count: input::non_negative("cells", count)?,
            });
        }
        weights::check_total_of("counts", cells::total(&cells))?;
        cells.retain(|cell| cell.count > 0.0);
        let counts: Vec<f64> = cells.iter().map(|cell| cell.count).collect();
        let basis = MatrixBasis::load(stored.basis, stored.classes.len(), &counts)?;
        let counts = MatrixCounts::from_compact(stored.classes.len(), cells, basis);
        Ok(Self::from_parts(stored.classes, stored.declared, counts))
    }
}
