//! Reads probabilities or logits with a column for each class.

use ndarray::ArrayView2;

use crate::base::input::{self, Matrix};
use crate::base::probability::ProbabilityRows;
use crate::{Error, Float, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Probabilities,
    Logits,
}

/// Checked input.
#[derive(Debug)]
pub(super) enum Scores<'a, F: Float> {
    Probabilities(ProbabilityRows<'a, F>),
    Logits(Matrix<'a, F>),
}

impl<'a, F: Float> Scores<'a, F> {
    pub(super) fn new(
        argument: &'static str,
        view: ArrayView2<'a, F>,
        classes: usize,
        kind: Kind,
    ) -> Result<Self> {
        if kind == Kind::Probabilities {
            return ProbabilityRows::new(argument, view, classes).map(Self::Probabilities);
        }
        input::column_per_class(argument, view.ncols(), classes)?;
        let logits = Matrix::new(argument, view)?;
        let expected = "a finite logit or -inf";
        let allowed = |z| z < f64::INFINITY;
        input::check_each(argument, logits.values(), Some(classes), expected, allowed)?;
        let is_void = |row: &[F]| row.iter().all(|z| z.to_f64().is_infinite());
        match logits.rows().position(is_void) {
            None => Ok(Self::Logits(logits)),
            Some(row) => Err(Error::InvalidValue {
                argument,
                row,
                column: None,
                value: f64::NEG_INFINITY,
                expected: "a finite logit for at least one class",
            }),
        }
    }

    /// Writes a row's logits, or its probabilities renormalised.
    pub(super) fn read_row(&self, row: usize, into: &mut [f64]) {
        let cells = into.iter_mut();
        match self {
            Self::Probabilities(rows) => cells.zip(rows.row(row)).for_each(|(to, p)| *to = p),
            Self::Logits(rows) => (cells.zip(rows.row(row))).for_each(|(to, z)| *to = z.to_f64()),
        }
    }
}
