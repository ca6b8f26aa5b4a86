//! The options of a search.

use std::ops::ControlFlow;

use ndarray::{AsArray, Ix2};

use super::{Distances, Neighbors, Progress, Rows, SparseRows, Ties};
use crate::base::input::Matrix;
use crate::base::progress::Callback;
use crate::{Float, Result};

/// How candidates are narrowed down. Every backend gives the same result, bit for bit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Tries the tree on a fixed sample of rows, and takes it if it does less work than brute force
    /// would. The choice depends on the data alone, never on a clock.
    #[default]
    Auto,
    /// A k-d tree, for few columns, or rows that lie near few dimensions as most real tables do.
    Tree,
    /// A vectorised pass over all pairs of rows, for many columns. Data that spans more than 1e153,
    /// or in which many distances underflow, goes to the tree instead.
    BruteForce,
}

/// What makes two rows near.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// The straight line between them.
    #[default]
    Euclidean,
    /// The angle between them, whatever their lengths: for embeddings and word counts.
    ///
    /// A row of zeros has no direction. It is at a right angle to every other row, and at distance
    /// 0 from other rows of zeros. [Standardising](Search::standardize) scales the columns first,
    /// and does not centre them. Categories and gaps have no angle, and are refused.
    Cosine,
}

/// An exact search for near rows, and the options of every sampler that measures distance.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::neighbors::Search;
///
/// // Income in dollars drowns out age in years, until the columns are standardised.
/// let x = array![[25.0, 50_000.0], [70.0, 50_100.0], [26.0, 52_000.0], [45.0, 90_000.0]];
/// assert_eq!(Search::new().nearest(&x, 1)?.indices()[[0, 0]], 1);
/// assert_eq!(Search::new().standardize(true).nearest(&x, 1)?.indices()[[0, 0]], 2);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Search {
    /// `None` unless it was stated.
    standardize: Option<bool>,
    pub(super) backend: Backend,
    pub(super) metric: Metric,
    /// Ascending.
    pub(super) categorical: Vec<usize>,
    pub(super) allow_missing: bool,
    keep_length: Option<bool>,
}

impl Search {
    /// A Euclidean search on the columns as they are, with the backend chosen automatically.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to measure each column in units of its standard deviation.
    ///
    /// The deviations are those of the rows given, with divisor n. A column that is constant, or
    /// constant but for rounding, is ignored. A sampler's output stays in the original units.
    ///
    /// A deviation leaves out the column's outliers, so that a sentinel such as −9999 does not
    /// flatten it. Of five values or more, an outlier is over 15 times as far from the median as
    /// the ninth decile of such distances, which in a normal column is 25 deviations. That decile
    /// skips the values at the median, and counts the least and the greatest value once each.
    ///
    /// Unless this is called, a sampler in a [`Pipeline`](crate::pipeline::Pipeline) or in
    /// [`CrossValidation`](crate::validation::CrossValidation) standardises dense Euclidean
    /// distance, and everything else measures the columns as they are.
    #[must_use]
    pub fn standardize(mut self, standardize: bool) -> Self {
        self.standardize = Some(standardize);
        self
    }

    /// Declares the columns that hold category codes: whole numbers whose order means nothing.
    ///
    /// Each category that differs adds 1 to the squared distance, so
    /// [standardise](Self::standardize) numbers that are on another scale. The number of levels
    /// costs no memory. A sampler's new row takes all its categories from its nearer parent, so
    /// dummy columns that are declared here stay valid.
    ///
    /// ```
    /// use counterweight::ndarray::array;
    /// use counterweight::neighbors::Search;
    ///
    /// // A size and a country code.
    /// let x = array![[0.0, 1.0], [0.5, 44.0], [2.0, 1.0]];
    /// let near = Search::new().categorical_columns(&[1]).nearest(&x, 2)?;
    /// assert_eq!(near.squared_distances().row(0), array![1.25, 4.0]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    #[must_use]
    pub fn categorical_columns(mut self, columns: &[usize]) -> Self {
        self.categorical = columns.to_vec();
        self.categorical.sort_unstable();
        self.categorical.dedup();
        self
    }

    /// Whether NaN stands for a missing value, instead of being refused.
    ///
    /// A missing number counts as its column's mean, and adds the column's variance to the squared
    /// distance where only one of the two rows lacks it. Both are taken over the values present,
    /// without [outliers](Self::standardize).
    /// A missing category is a level of its own. Where either parent of a sampler's new row has a
    /// gap, the row takes the nearer one's cell.
    ///
    /// ```
    /// use counterweight::ndarray::array;
    /// use counterweight::neighbors::Search;
    ///
    /// // The mean is 2 and the variance 4.
    /// let x = array![[f64::NAN], [0.0], [4.0], [f64::NAN]];
    /// let near = Search::new().allow_missing(true).nearest(&x, 2)?;
    /// assert_eq!(near.squared_distances().row(0), array![0.0, 8.0]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    #[must_use]
    pub fn allow_missing(mut self, allow: bool) -> Self {
        self.allow_missing = allow;
        self
    }

    /// Sets the metric, which is Euclidean by default.
    #[must_use]
    pub fn metric(mut self, metric: Metric) -> Self {
        self.metric = metric;
        self
    }

    /// Whether a sampler scales each row that it interpolates to its parents' length, weighted as
    /// they are. A point between two unit embeddings is otherwise shorter than either, which a model
    /// can learn as a sign of the class. It has no effect on which rows are near.
    ///
    /// By default it does so with [`Metric::Cosine`], and not otherwise.
    #[must_use]
    pub fn keep_length(mut self, keep: bool) -> Self {
        self.keep_length = Some(keep);
        self
    }

    /// Overrides the choice of backend.
    #[must_use]
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// Each row's `k` nearest other rows. A copy of a row counts as another row, at distance 0.
    ///
    /// # Errors
    ///
    /// If `x` has a value that the options do not allow, `k` is 0 or not below the number of rows,
    /// or the result is too large to allocate.
    /// [`DistanceOutOfRange`](crate::Error::DistanceOutOfRange) if the squared distance to one of
    /// the neighbours overflows, or if the rows differ by so little that every distance underflows.
    pub fn nearest<'a, F: Float>(
        &self,
        x: impl AsArray<'a, F, Ix2>,
        k: usize,
    ) -> Result<Neighbors> {
        self.nearest_with(x, k, |_| ControlFlow::Continue(()))
    }

    /// As [`nearest`](Self::nearest), reporting to a callback that can cancel.
    ///
    /// It is called often, from any thread of the search but from one at a time. The others work
    /// on meanwhile, and it may start parallel work of its own.
    ///
    /// # Errors
    ///
    /// As for [`nearest`](Self::nearest), and [`Cancelled`](crate::Error::Cancelled) once the
    /// callback returns `Break`.
    pub fn nearest_with<'a, F: Float>(
        &self,
        x: impl AsArray<'a, F, Ix2>,
        k: usize,
        progress: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Neighbors> {
        self.nearest_of_all(Rows::dense(&Matrix::new("x", x.into())?), k, &progress)
    }

    /// As [`nearest`](Self::nearest) on the same rows in a dense array, bit for bit.
    ///
    /// The work grows with the pairs of rows that share a column. A row that shares one with fewer
    /// than `k` others may be measured against all. The backend has no effect.
    ///
    /// # Errors
    ///
    /// As for [`nearest`](Self::nearest), and if categories or gaps are declared.
    pub fn nearest_sparse<F: Float>(&self, x: &SparseRows<'_, F>, k: usize) -> Result<Neighbors> {
        self.nearest_sparse_with(x, k, |_| ControlFlow::Continue(()))
    }

    /// As [`nearest_sparse`](Self::nearest_sparse), reporting to a callback that can cancel, as in
    /// [`nearest_with`](Self::nearest_with).
    ///
    /// # Errors
    ///
    /// As for [`nearest_sparse`](Self::nearest_sparse), and [`Cancelled`](crate::Error::Cancelled)
    /// once the callback returns `Break`.
    pub fn nearest_sparse_with<F: Float>(
        &self,
        x: &SparseRows<'_, F>,
        k: usize,
        progress: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Neighbors> {
        self.nearest_of_all(Rows::sparse(x), k, &progress)
    }

    fn nearest_of_all(&self, x: Rows<'_>, k: usize, report: Callback<'_>) -> Result<Neighbors> {
        self.check(x)?;
        let rows: Vec<usize> = (0..x.nrows()).collect();
        let found = Distances::new(self, x)?.nearest(&rows, &rows, k, Ties::ByRow, report)?;
        Ok(Neighbors {
            metric: self.metric,
            ..found
        })
    }

    /// This search, standardising if it is Euclidean and does not say otherwise.
    pub(crate) fn standardized_by_default(&self) -> Self {
        let by_default = self.metric == Metric::Euclidean;
        let standardize = self.standardize.unwrap_or(by_default);
        self.clone().standardize(standardize)
    }

    pub(super) fn standardizes(&self) -> bool {
        self.standardize == Some(true)
    }

    /// The declared columns, ascending.
    pub(crate) fn categorical(&self) -> &[usize] {
        &self.categorical
    }

    pub(crate) fn allows_missing(&self) -> bool {
        self.allow_missing
    }

    pub(crate) fn keeps_length(&self) -> bool {
        self.keep_length.unwrap_or(self.metric == Metric::Cosine)
    }
}
