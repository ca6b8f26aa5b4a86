//! Logistic regression with an L2 penalty.
//!
//! A row is encoded as *features*. First come the *numeric features*: a constant 1, and those of
//! the numeric columns. Then come the *flags*: indicator features that mark a missing value or a
//! category's level. The stored values of sparse rows are treated as flags that carry a value. An
//! *output* is a logit, with one coefficient for every feature. Two classes have one output, the
//! log odds of the second class; with more classes, each has its own.

mod block;
mod dense;
mod encoding;
mod model;
mod newton;
mod objective;
mod outliers;
mod preconditioner;
mod relevance;
mod scaling;
mod sparse;
#[cfg(feature = "serde")]
mod stored;

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::AsArray;

use super::rows::{self, AnyRows};
use super::{Learner, Training};
use crate::base::input;
use crate::base::progress::Callback;
use crate::{Error, Float, Label, Result};
use dense::Dense;
use encoding::Encoding;
pub use model::LogisticModel;
use objective::{Objective, Offsets, Outcomes};
use sparse::Sparse;

const MAX_ITERATIONS: usize = 1_000_000;

/// Logistic regression with an L2 penalty, for two or more classes. It supports sample weights, and
/// needs no scaling, imputation or one-hot encoding.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::pipeline::{Classifier, Learner, Logistic, Training};
///
/// // An amount, which may be missing, and the code of a country.
/// let x = array![[5.0, 1.0], [9.0, 1.0], [f64::NAN, 2.0], [7.0, 2.0], [80.0, 3.0], [95.0, 3.0]];
/// let y = ["ok", "ok", "ok", "ok", "fraud", "fraud"];
/// let model = Logistic::new().categorical_columns(&[1]).fit(&Training::new(&x, &y)?)?;
///
/// // The columns are "fraud" and "ok". No training row came from country 4.
/// let p = model.probabilities(array![[90.0, 3.0], [6.0, 4.0]].view())?;
/// assert!(p[[0, 0]] > 0.7 && p[[1, 0]] < 0.2);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// | In `x` | The model sees |
/// |---|---|
/// | a number | its distance from the column's weighted mean, in standard deviations |
/// | an [outlier](#outliers), such as −9999 | the mean, and a separate coefficient for such outliers |
/// | a column that varies only by rounding | nothing |
/// | NaN | the mean, and a missing-value indicator if the column had missing values in training |
/// | a [category](Self::categorical_columns) | a coefficient for each level, of which NaN is one |
/// | a level unseen in training | the mean of the levels' coefficients, which is 0 |
///
/// It minimises the weighted sum of log losses plus [`penalty`](Self::penalty) / 2 times the sum of
/// the squared coefficients, intercepts aside. On the same features that is scikit-learn's
/// `LogisticRegression` with `C = 1 / penalty`. [Counts](crate::data::Weighted) fit as the rows
/// repeated, and of sampling weights only the ratios matter.
///
/// The fit uses no randomness, and gives the same bits on any number of threads. It reports to the
/// rows' [context](Training::with_context) after every pass over them, and can be cancelled there.
/// Memory grows with the cells of `x`, rows × classes and levels × classes.
///
/// # Sparse rows
///
/// Sparse columns are not centred. A value is divided by the median magnitude of its column's
/// nonzero values, and then clipped to ±10. NaN counts as 0, and so does a column in which training
/// saw no value. Time and memory grow with the values stored, and not with the empty columns.
///
/// With two classes, each column's penalty is multiplied by 8 / (1 + 2 |r|)², so that words which
/// mark a class are shrunk less than noise. Here r is the naive Bayes log-count ratio
/// ln((f₁ + a) / (f₀ + a)), f is the share of a class's rows that have a value in the column, and a
/// is 0.1 / (the smaller class's size) + 1 / (the larger class's size). The factor is at most 1
/// over the share of all rows that have a value, so a column without zeros keeps the plain penalty.
///
/// # Outliers
///
/// Training cells are outliers in three cases:
///
/// - An empty range separates them from the bulk of their column. It must be about ten standard
///   deviations wide, and no narrower than the distance from the median to that end of the bulk.
/// - They repeat one distant value often enough to inflate the variance.
/// - They are the far part of a tail that makes the standard deviation ten times that of the
///   central values.
///
/// Outliers are left out of the column's mean, standard deviation and coefficient. Each group of
/// outliers, up to four in each tail, gets its own intercept, and a slope if its values differ. So
/// a sentinel value costs about as much as a missing value, and outliers that indicate a class are
/// still used. A sentinel among the ordinary values, such as 0, cannot be detected: replace it by
/// NaN.
///
/// A column's *bounds* lie one standard deviation past the ends of its bulk, or halfway to any
/// outliers if that is nearer. Within the bounds, the logit is linear in the value. Beyond a bound,
/// the logit is interpolated linearly to that of the outliers in that tail, or stays constant if
/// training had none.
#[derive(Debug, Clone, PartialEq)]
pub struct Logistic {
    penalty: f64,
    categorical: Vec<usize>,
    max_iterations: usize,
}

impl Logistic {
    /// A penalty of 1, with all columns numeric.
    pub fn new() -> Self {
        Self {
            penalty: 1.0,
            categorical: Vec::new(),
            max_iterations: 100,
        }
    }

    /// Sets the strength of the penalty. It must be above 0, which keeps the coefficients finite
    /// when the classes can be separated.
    #[must_use]
    pub fn penalty(mut self, penalty: f64) -> Self {
        self.penalty = penalty;
        self
    }

    /// Declares the columns of an array that hold category codes. Each distinct value is a level.
    /// The categories of a [`Table`](crate::data::Table), and any others in the rows'
    /// [schema](Training::schema), need no declaring.
    #[must_use]
    pub fn categorical_columns(mut self, columns: &[usize]) -> Self {
        self.categorical = columns.to_vec();
        self
    }

    /// Sets the maximum number of Newton steps, by default 100 and at most 1,000,000, after which
    /// the fit fails with [`NotConverged`](crate::Error::NotConverged). Most fits take 5 to 20.
    #[must_use]
    pub fn max_iterations(mut self, iterations: usize) -> Self {
        self.max_iterations = iterations;
        self
    }

    /// As [`fit`](Learner::fit), with each training row's offset added to the logit of `positive`.
    ///
    /// Offsets correct for how the training rows were sampled, so the model predicts without them.
    /// If a row is kept with probability a₁ when positive and a₀ when negative, its offset is ln(a₁
    /// / a₀), which is what [`LocalCaseControl`](crate::resampling::LocalCaseControl) returns.
    ///
    /// ```
    /// use counterweight::ndarray::Array2;
    /// use counterweight::pipeline::{Classifier, Logistic, Training};
    ///
    /// // Every fraud was kept, and one in 99 of the other rows.
    /// let (x, y) = (Array2::<f64>::zeros((4, 1)), ["fraud", "fraud", "ok", "ok"]);
    /// let offsets = [99_f64.ln(); 4];
    /// let model = Logistic::new().fit_with_offsets(&Training::new(&x, &y)?, &offsets, &"fraud")?;
    /// assert!((model.probabilities(x.view())?[[0, 0]] - 0.01).abs() < 1e-12);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `fit`, and if `positive` is not a class of the rows, or `offsets` does not have one
    /// number from −1000 to 1000 for each row.
    pub fn fit_with_offsets<'a, F: Float, L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        &self,
        rows: &Training<'_, F, L>,
        offsets: impl AsArray<'a, f64>,
        positive: &Q,
    ) -> Result<LogisticModel> {
        let (class, values) = rows.read_offsets(offsets.into(), positive)?;
        self.fit_rows(
            rows,
            Some(Offsets {
                class,
                values: &values,
            }),
        )
    }

    fn fit_rows<F: Float, L: Label>(
        &self,
        rows: &Training<'_, F, L>,
        offsets: Option<Offsets<'_>>,
    ) -> Result<LogisticModel> {
        let outcomes = Outcomes {
            codes: rows.class_indices(),
            masses: &rows.masses(),
            weights: &rows.weights,
            offsets,
        };
        let categorical = rows.categories_with(&self.categorical)?;
        let categorical = rows.features().dense().map(|_| categorical.as_slice());
        let report = rows.context().callback();
        self.fit_cells(
            &*rows::erased(rows.features()),
            categorical,
            &outcomes,
            report,
        )
    }

    /// `categorical` is `None` for sparse rows.
    fn fit_cells(
        &self,
        x: &dyn AnyRows,
        categorical: Option<&[usize]>,
        outcomes: &Outcomes<'_>,
        report: Callback<'_>,
    ) -> Result<LogisticModel> {
        let penalty = input::positive("penalty", self.penalty)?;
        let max_iterations = self.max_iterations;
        if !(1..=MAX_ITERATIONS).contains(&max_iterations) {
            let expected = format!("a number from 1 to {MAX_ITERATIONS}");
            return Err(Error::parameter("max_iterations", max_iterations, expected));
        }
        let mut descent = newton::Descent::start(report)?;
        let (rows, shares) = outcomes.shares()?;
        let encoding = match categorical {
            Some(categorical) => Encoding::Dense(Dense::fit(x, categorical, &rows, &shares)?),
            None => Encoding::Sparse(Sparse::fit(x, &rows)?),
        };
        let mut objective = Objective::new(x, &encoding, outcomes, (&rows, &shares), penalty)?;
        let coefficients = descent.minimize(&mut objective, max_iterations)?;
        Ok(LogisticModel::new(encoding, coefficients))
    }
}

impl Default for Logistic {
    fn default() -> Self {
        Self::new()
    }
}

/// `fit` fails if an option is out of range, a cell is infinite, the model would not fit in memory,
/// the fit does not converge, or it is cancelled.
impl<F: Float, L: Label> Learner<F, L> for Logistic {
    type Model = LogisticModel;

    fn fit(&self, rows: &Training<'_, F, L>) -> Result<LogisticModel> {
        self.fit_rows(rows, None)
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn supports_sparse(&self) -> bool {
        true
    }

    fn category_columns(&self) -> &[usize] {
        &self.categorical
    }
}
