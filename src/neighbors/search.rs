//! The options of a search.

use super::InputRows;
use crate::data::Schema;

/// The algorithm of a search. Every backend gives the same result, bit for bit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Tries the tree on a fixed sample of rows, and takes it if it does less work than brute force
    /// would. The choice depends on the data and the processor's vector width, never on a clock.
    #[default]
    Auto,
    /// A k-d tree, for few columns, or rows that lie near few dimensions as most real tables do.
    Tree,
    /// A vectorised pass over all pairs of rows, for many columns. SearchPoints that spans more than 1e153,
    /// or in which many distances underflow, goes to the tree instead.
    BruteForce,
}

/// The distance metric.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// Euclidean distance.
    #[default]
    Euclidean,
    /// Cosine distance, which ignores the rows' lengths: for embeddings and word counts.
    ///
    /// A row of zeros has no direction. It is at a right angle to every other row, and at distance
    /// 0 from other rows of zeros. [Standardising](Search::standardize) scales the columns first,
    /// and does not centre them. Categories and missing values give an error.
    Cosine,
}

/// An exact nearest-neighbour search, and the options of every sampler that measures distance.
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
    /// `None` unless the user set it.
    standardize: Option<bool>,
    pub(super) backend: Backend,
    pub(super) metric: Metric,
    /// Ascending.
    pub(super) categorical: Vec<usize>,
    /// Whether any finite value is a category code, as a pipeline's learner takes it to be.
    pub(super) any_codes: bool,
    allow_missing: Option<bool>,
    keep_length: Option<bool>,
}

impl Search {
    /// A Euclidean search with the backend chosen automatically.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to measure each column in units of its standard deviation.
    ///
    /// The standard deviations are those of the rows given, with divisor n. A column that is constant, or
    /// constant but for rounding, is ignored. A sampler's output stays in the original units.
    ///
    /// Outliers are left out of a column's standard deviation, so that a sentinel such as −9999 does
    /// not shrink the other values. In a column of five values or more, an outlier is a value over
    /// 15 times as far from the median as the 90th percentile of such distances. In a normal column
    /// that is 25 standard deviations. The percentile skips values equal to the median, and counts
    /// the minimum and the maximum once each.
    ///
    /// An outlier keeps its distance from other rows, capped at 1e100 standard deviations.
    ///
    /// Unless this is called, dense Euclidean distance is standardised for a
    /// [`Table`](crate::data::Table) and in a [`Pipeline`](crate::pipeline::Pipeline), and everything
    /// else measures the columns as they are.
    #[must_use]
    pub fn standardize(mut self, standardize: bool) -> Self {
        self.standardize = Some(standardize);
        self
    }

    /// Declares the columns that hold category codes: whole numbers whose order means nothing.
    ///
    /// Each category that differs adds 1 to the squared distance, so
    /// [standardise](Self::standardize) numbers that are on another scale. The number of levels
    /// costs no memory, and little time. A sampler's new row takes all its categories from its nearer parent, so
    /// dummy columns that are declared here stay valid.
    ///
    /// A table's categorical columns need no declaration, nor do those that another stage of a chain
    /// or step of a pipeline declares. In a pipeline any finite value is a code.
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

    /// Whether NaN stands for a missing value, instead of giving an error. By default it does
    /// in a table or a pipeline, with dense rows and Euclidean distance.
    ///
    /// A missing number counts as its column's mean, and adds the column's variance to the squared
    /// distance where only one of the two rows lacks it. Both are taken over the values present,
    /// without [outliers](Self::standardize).
    /// A missing category is a level of its own. If either parent of a sampler's new row has a
    /// missing value, the row takes the nearer parent's value in that column.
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
        self.allow_missing = Some(allow);
        self
    }

    /// Sets the metric, which is Euclidean by default.
    #[must_use]
    pub fn metric(mut self, metric: Metric) -> Self {
        self.metric = metric;
        self
    }

    /// Whether a sampler rescales each interpolated row to the weighted mean of its parents'
    /// lengths. A point between two unit embeddings is otherwise shorter than either, which a model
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

    /// This search with what is known about `x`: the categories of its `schema` and, in a table or
    /// a pipeline, the defaults for real data.
    pub(crate) fn resolved(self, x: InputRows<'_>, schema: &Schema, in_pipeline: bool) -> Self {
        let mut search = self.and_categorical(schema.categorical_columns());
        search.any_codes = in_pipeline;
        let is_dense_euclidean = x.sparse_layout().is_none() && search.metric == Metric::Euclidean;
        if is_dense_euclidean && (in_pipeline || schema.is_named()) {
            search.standardize.get_or_insert(true);
            search.allow_missing.get_or_insert(true);
        }
        search
    }

    /// Declares more categorical columns.
    pub(crate) fn and_categorical(self, columns: &[usize]) -> Self {
        let all = [&self.categorical[..], columns].concat();
        self.categorical_columns(&all)
    }

    pub(super) fn standardizes(&self) -> bool {
        self.standardize == Some(true)
    }

    /// The declared columns, ascending.
    pub(crate) fn categorical(&self) -> &[usize] {
        &self.categorical
    }

    pub(crate) fn allows_missing(&self) -> bool {
        self.allow_missing == Some(true)
    }

    pub(crate) fn keeps_length(&self) -> bool {
        self.keep_length.unwrap_or(self.metric == Metric::Cosine)
    }
}
