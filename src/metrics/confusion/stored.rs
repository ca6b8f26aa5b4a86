//! The serialised form of a confusion matrix.

use super::MatrixBasis;
use super::cells::Cell;
use crate::base::input;
use crate::base::stored::{check_per_class, versioned};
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
        let written = |cell: &Cell| (cell.actual, cell.predicted, cell.count);
        Self {
            version: value.basis.version(),
            classes: value.classes,
            declared: value.declared,
            cells: value.cells.iter().map(written).collect(),
            basis: Some(value.basis),
        }
    }
}

impl<L: Label> TryFrom<ConfusionMatrix<L>> for super::ConfusionMatrix<L> {
    type Error = Error;

    fn try_from(stored: ConfusionMatrix<L>) -> Result<Self> {
        check_per_class(&stored.classes, ("declared", stored.declared.len()))?;
        let mut cells: Vec<Cell> = Vec::new();
        for (actual, predicted, count) in stored.cells {
            let place = (actual, predicted);
            if actual.max(predicted) as usize >= stored.classes.len() {
                let expected = "positions in the list of classes";
                return Err(Error::parameter("cells", place, expected));
            }
            if cells.last().is_some_and(|last| last.place() >= place) {
                let expected = "each cell once, row by row";
                return Err(Error::parameter("cells", place, expected));
            }
            cells.push(Cell {
                actual,
                predicted,
                count: input::non_negative("cells", count)?,
            });
        }
        super::check_total(&cells)?;
        cells.retain(|cell| cell.count > 0.0);
        let counts: Vec<f64> = cells.iter().map(|cell| cell.count).collect();
        let basis = MatrixBasis::load(stored.basis, stored.classes.len(), &counts)?;
        Ok(Self::from_cells(stored.classes, stored.declared, cells).with_basis(basis))
    }
}
