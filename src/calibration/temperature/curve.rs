//! Reads probabilities and logits alike, as distances below each row's largest logit.

use ndarray::ArrayView2;

use crate::base::input::{self, Matrix};
use crate::base::memory;
use crate::base::probability::ProbabilityRows;
use crate::{Error, Float, Result};

/// A logit this far below its row's largest, as masking leaves it, is as good as −∞.
const WIDEST_GAP: f64 = 1e9;

/// Checked input with a column for each class.
#[derive(Debug)]
pub(super) enum Rows<'a, F: Float> {
    Probabilities {
        rows: ProbabilityRows<'a, F>,
        floor: f64,
    },
    Logits(Matrix<'a, F>),
}

impl<'a, F: Float> Rows<'a, F> {
    pub(super) fn logits(
        argument: &'static str,
        view: ArrayView2<'a, F>,
        classes: usize,
    ) -> Result<Self> {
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

    pub(super) fn nrows(&self) -> usize {
        match self {
            Self::Probabilities { rows, .. } => rows.nrows(),
            Self::Logits(logits) => logits.nrows(),
        }
    }

    pub(super) fn floor(&self) -> Option<f64> {
        match self {
            Self::Probabilities { floor, .. } => Some(*floor),
            Self::Logits(_) => None,
        }
    }

    /// Writes a row's logits less their largest, each from −[`WIDEST_GAP`] to 0.
    pub(super) fn write_gaps(&self, row: usize, gaps: &mut [f64]) {
        match self {
            Self::Probabilities { rows, floor } => {
                let pairs = gaps.iter_mut().zip(rows.row(row));
                pairs.for_each(|(gap, p)| *gap = p.max(*floor).ln());
            }
            Self::Logits(logits) => {
                let pairs = gaps.iter_mut().zip(logits.row(row));
                pairs.for_each(|(gap, z)| *gap = z.to_f64());
            }
        }
        let largest = crate::base::float::max(gaps);
        for gap in gaps {
            *gap = (*gap - largest).max(-WIDEST_GAP);
        }
    }

    /// The gaps of the `kept` rows, row-major.
    pub(super) fn gaps(&self, kept: &[usize], classes: usize) -> Result<Vec<f64>> {
        let mut gaps = memory::filled("a copy of the input", kept.len() * classes, 0.0)?;
        for (&row, gaps) in kept.iter().zip(gaps.chunks_exact_mut(classes)) {
            self.write_gaps(row, gaps);
        }
        Ok(gaps)
    }
}
