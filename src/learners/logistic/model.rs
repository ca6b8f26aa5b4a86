//! A fitted logistic regression.

use ndarray::{Array1, Array2, ArrayView2};

use super::block::ROWS;
use super::dense::CELL;
use super::encoding::Encoding;
use crate::base::float::{sigmoid, softmax};
use crate::base::{memory, parallel};
use crate::data::sparse::SparseRows;
use crate::learners::Classifier;
use crate::learners::rows::{self, AnyRows};
use crate::{Error, Float, Result};

const RESULT: &str = "the probabilities";

/// A fitted [`Logistic`](super::Logistic) model: the columns' scaling and levels, and the
/// coefficients.
///
/// It is a [`Classifier`] of `f32` and `f64` rows alike. A
/// row's probabilities do not depend on the other rows in its batch.
///
/// A row's logits are the [`intercepts`](Self::intercepts) plus the [`effects`](Self::effects) of
/// its cells, with one entry for each class in sorted order. With two classes, a class's logit is
/// its log odds. With more, the softmax of the logits gives the probabilities.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::pipeline::{Classifier, Learner, Logistic, Training};
///
/// // An amount and the code of a country. Class 0 is "fraud".
/// let x = array![[5.0, 1.0], [9.0, 1.0], [7.0, 2.0], [80.0, 2.0], [95.0, 3.0]];
/// let y = ["ok", "ok", "ok", "fraud", "fraud"];
/// let model = Logistic::new().categorical_columns(&[1]).fit(&Training::new(&x, &y)?)?;
///
/// let per_dollar = model.coefficients(0)?[0];
/// let log_odds = model.intercepts()?[0] + 95.0 * per_dollar + model.effects(1, 3.0)?[0];
/// let p = model.probabilities(x.view())?[[4, 0]];
/// assert!((log_odds - (p / (1.0 - p)).ln()).abs() < 1e-12);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(
        into = "super::stored::LogisticModel",
        try_from = "super::stored::LogisticModel"
    )
)]
pub struct LogisticModel {
    pub(super) encoding: Encoding,
    /// Output by output, one for each feature.
    pub(super) coefficients: Vec<f64>,
}

impl LogisticModel {
    pub(super) fn new(encoding: Encoding, coefficients: Vec<f64>) -> Self {
        Self {
            encoding,
            coefficients,
        }
    }

    /// Each class's logit before the [`effects`](Self::effects) of a row's cells are added.
    ///
    /// # Errors
    ///
    /// If an intercept overflows, because a column's mean is huge compared with its standard
    /// deviation.
    pub fn intercepts(&self) -> Result<Array1<f64>> {
        self.logits(&self.encoding.origin())
    }

    /// What one more unit in a numeric `column` adds to each class's logit, within the column's
    /// [bounds](super::Logistic#outliers). It is 0 for a constant column and for categories.
    ///
    /// # Errors
    ///
    /// If the model has no such column, or a coefficient overflows.
    #[doc(alias = "coef")]
    pub fn coefficients(&self, column: usize) -> Result<Array1<f64>> {
        self.check_column(column)?;
        self.logits(self.encoding.slope(column).as_slice())
    }

    /// What `value` in this `column` adds to each class's logit, in the column's own units.
    ///
    /// | `value` | Adds |
    /// |---|---|
    /// | a number within the column's [bounds](super::Logistic#outliers) | its [coefficient](Self::coefficients) times the number |
    /// | a number past a bound | the effect of the bound, or of the training outliers in that tail |
    /// | a category's code | that level's coefficient, or 0 if training lacked it |
    /// | NaN | the effect of the imputed mean and of the missing-value indicator |
    ///
    /// Effects are shrunk by the [penalty](super::Logistic::penalty), and describe the rows as the
    /// learner saw them: weighted or resampled, and before any calibration.
    ///
    /// # Errors
    ///
    /// If the model has no such column, `value` is infinite, or an effect overflows.
    pub fn effects(&self, column: usize, value: f64) -> Result<Array1<f64>> {
        self.check_column(column)?;
        if value.is_infinite() {
            return Err(Error::parameter("value", value, CELL));
        }
        self.logits(&self.encoding.features_of(column, value))
    }

    fn check_column(&self, column: usize) -> Result<()> {
        let columns = self.encoding.ncols();
        if column < columns {
            return Ok(());
        }
        let expected = format!("a column index below {columns}");
        Err(Error::parameter("column", column, expected))
    }

    /// For each class, the sum of some features times their coefficients.
    fn logits(&self, features: &[(usize, f64)]) -> Result<Array1<f64>> {
        let logit = |own: &[f64]| features.iter().fold(0.0, |sum, &(at, x)| sum + own[at] * x);
        let outputs = self.coefficients.chunks_exact(self.encoding.width());
        let mut logits: Vec<f64> = outputs.map(logit).collect();
        check_range(&logits)?;
        if let [second] = logits[..] {
            logits.insert(0, 0.0 - second);
        }
        Ok(logits.into())
    }

    fn outputs(&self) -> usize {
        self.coefficients.len() / self.encoding.width()
    }

    fn predict(&self, x: &dyn AnyRows) -> Result<Array2<f64>> {
        rows::check_columns(x.ncols(), self.encoding.ncols())?;
        let rows = x.nrows();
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
    fn predict_block(&self, x: &dyn AnyRows, first: usize, p: &mut [f64]) -> Result<()> {
        let (outputs, classes) = (self.outputs(), self.outputs().max(2));
        let rows: Vec<usize> = (first..first + p.len() / classes).collect();
        let mut logits = vec![0.0; rows.len() * outputs];
        let block = self.encoding.encode(x, &rows)?;
        block.add_logits(&self.coefficients, self.encoding.width(), &mut logits);
        check_range(&logits)?;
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

fn check_range(logits: &[f64]) -> Result<()> {
    if logits.iter().all(|logit| logit.is_finite()) {
        return Ok(());
    }
    Err(Error::OutOfRange {
        quantity: "a logit",
        remedy: "look for a cell of `x` that is vastly larger than any in training",
    })
}

/// `probabilities` fails if `x` has other columns than in training, a cell is infinite, or a logit
/// overflows.
impl<F: Float> Classifier<F> for LogisticModel {
    fn probabilities(&self, x: ArrayView2<'_, F>) -> Result<Array2<f64>> {
        self.predict(&*rows::dense(F::erase(x)))
    }

    fn sparse_probabilities(&self, x: &SparseRows<'_, F>) -> Result<Array2<f64>> {
        self.predict(&*rows::sparse(x))
    }
}
