//! Reads probabilities or logits with a column for each class.

use ndarray::ArrayView2;

use crate::base::floats::{Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::probability::ProbabilityTable;
use crate::base::weights::Weights;
use crate::{Float, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum ScoreKind {
    Probabilities,
    Logits,
}

impl ScoreKind {
    /// The name of the argument, for errors.
    pub(super) fn argument(self) -> &'static str {
        match self {
            Self::Probabilities => "probabilities",
            Self::Logits => "logits",
        }
    }
}

/// Checked input, which may have no rows.
#[derive(Debug)]
pub(super) enum ScoreMatrix<'a> {
    Probabilities(ProbabilityTable<'a>),
    Logits(Floats<'a>),
}

impl<'a> ScoreMatrix<'a> {
    pub(super) fn new<F: Float>(
        argument: &'static str,
        view: ArrayView2<'a, F>,
        classes: usize,
        kind: ScoreKind,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        if kind == ScoreKind::Probabilities {
            let table = ProbabilityTable::matrix(argument, view, classes, Empty::Allow)?;
            return Ok(Self::Probabilities(table));
        }
        input::column_per_class(argument, view.ncols(), classes)?;
        let logits = Floats::matrix(argument, view, Allowed::LOGIT, Empty::Allow)?;
        logits.check_unmasked(argument, weights)?;
        Ok(Self::Logits(logits))
    }

    /// Writes a row's logits, or its probabilities renormalised.
    pub(super) fn read_row(&self, row: usize, into: &mut [f64]) {
        let cells = into.iter_mut();
        match self {
            Self::Probabilities(rows) => cells.zip(rows.row(row)).for_each(|(to, p)| *to = p),
            Self::Logits(rows) => cells.zip(rows.row(row)).for_each(|(to, z)| *to = z),
        }
    }
}
