//! A fitted logistic regression.

use ndarray::{Array2, ArrayView2};

use super::block::ROWS;
use super::encoding::{Encoding, Table};
use crate::base::float::{sigmoid, softmax};
use crate::base::{memory, parallel};
use crate::pipeline::Classifier;
use crate::{Error, Float, Result};

const RESULT: &str = "the probabilities";

/// What [`Logistic`](super::Logistic) fits: the scaling, the levels and the coefficients.
///
/// It is a [`Classifier`] of `f32` and `f64` rows alike, and is saved with the `serde` feature. A
/// row's probabilities do not depend on the rows that come with it.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "stored::LogisticModel", try_from = "stored::LogisticModel")
)]
pub struct LogisticModel {
    encoding: Encoding,
    /// Output by output, one for each feature.
    coefficients: Vec<f64>,
}

impl LogisticModel {
    pub(super) fn new(encoding: Encoding, coefficients: Vec<f64>) -> Self {
        Self {
            encoding,
            coefficients,
        }
    }

    fn outputs(&self) -> usize {
        self.coefficients.len() / self.encoding.width
    }

    fn predict(&self, x: &dyn Table, rows: usize) -> Result<Array2<f64>> {
        if x.ncols() != self.encoding.columns.len() {
            return Err(Error::ColumnMismatch {
                argument: "x",
                found: x.ncols(),
                expected: self.encoding.columns.len(),
                unit: "column that the model was trained on",
            });
        }
        let classes = self.outputs().max(2);
        let mut p = memory::filled(RESULT, memory::area(RESULT, rows, classes)?, 0.0)?;
        let per_task = parallel::rows_per_chunk(x.ncols() * classes).next_multiple_of(ROWS);
        let done = parallel::map_chunks_mut(&mut p, per_task * classes, |start, p| {
            let firsts = (start / classes..).step_by(ROWS);
            let mut blocks = firsts.zip(p.chunks_mut(ROWS * classes));
            blocks.try_for_each(|(first, p)| self.predict_block(x, first, p))
        });
        done.into_iter().collect::<Result<()>>()?;
        memory::matrix(rows, classes, p)
    }

    /// Fills `p` for the rows from `first` on.
    fn predict_block(&self, x: &dyn Table, first: usize, p: &mut [f64]) -> Result<()> {
        let (outputs, classes) = (self.outputs(), self.outputs().max(2));
        let rows: Vec<usize> = (first..first + p.len() / classes).collect();
        let mut logits = vec![0.0; rows.len() * outputs];
        let block = self.encoding.encode(x, &rows)?;
        block.add_logits(&self.coefficients, self.encoding.width, &mut logits);
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err(Error::OutOfRange {
                quantity: "a logit",
                remedy: "look for a cell of `x` that is vastly larger than any in training",
            });
        }
        for (row, p) in p.chunks_exact_mut(classes).enumerate() {
            if outputs == 1 {
                p.copy_from_slice(&[sigmoid(-logits[row]), sigmoid(logits[row])]);
            } else {
                let own = logits[row..].iter().step_by(rows.len());
                p.iter_mut().zip(own).for_each(|(p, &logit)| *p = logit);
                softmax(p);
            }
        }
        Ok(())
    }
}

/// `probabilities` fails if `x` has other columns than in training, or a cell is infinite or so
/// large that a logit overflows.
impl<F: Float> Classifier<F> for LogisticModel {
    fn probabilities(&self, x: ArrayView2<'_, F>) -> Result<Array2<f64>> {
        self.predict(&x, x.nrows())
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::super::encoding::{Column, Encoding, Values};
    use crate::base::input;
    use crate::base::stored::Version;
    use crate::{Error, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    pub(super) struct LogisticModel {
        version: Version<1>,
        columns: Vec<Column>,
        /// For each output: the intercept, the numeric columns, then each column's levels and gap.
        coefficients: Vec<Vec<f64>>,
    }

    impl From<super::LogisticModel> for LogisticModel {
        fn from(model: super::LogisticModel) -> Self {
            let outputs = model.coefficients.chunks_exact(model.encoding.width);
            Self {
                version: Version,
                coefficients: outputs.map(<[f64]>::to_vec).collect(),
                columns: model.encoding.columns,
            }
        }
    }

    impl TryFrom<LogisticModel> for super::LogisticModel {
        type Error = Error;

        fn try_from(stored: LogisticModel) -> Result<Self> {
            input::at_least("columns", stored.columns.len(), 1)?;
            stored.columns.iter().try_for_each(check)?;
            let encoding = Encoding::new(stored.columns)?;
            if matches!(stored.coefficients.len(), 0 | 2) {
                let found = format_args!("{} lists", stored.coefficients.len());
                let expected = "one list for two classes, or one for each of three or more";
                return Err(Error::parameter("coefficients", found, expected));
            }
            for output in &stored.coefficients {
                if output.len() != encoding.width {
                    return Err(Error::ColumnMismatch {
                        argument: "coefficients",
                        found: output.len(),
                        expected: encoding.width,
                        unit: "intercept, numeric column, level and gap",
                    });
                }
                for &coefficient in output {
                    input::finite("coefficients", coefficient)?;
                }
            }
            Ok(Self::new(encoding, stored.coefficients.concat()))
        }
    }

    fn check(column: &Column) -> Result<()> {
        match &column.values {
            Values::Constant => {}
            Values::Numbers { mean, deviation } => {
                input::finite("mean", *mean)?;
                input::positive("deviation", *deviation)?;
            }
            Values::Levels(levels) => {
                // No cell is read as −0, so such a level would never be found.
                let is_code = |l: &f64| l.is_finite() && l.to_bits() != (-0.0_f64).to_bits();
                if !(levels.iter().all(is_code) && levels.is_sorted_by(|a, b| a < b)) {
                    let found = format_args!("a list of {}", levels.len());
                    let expected = "distinct finite numbers in ascending order";
                    return Err(Error::parameter("levels", found, expected));
                }
            }
        }
        Ok(())
    }
}
