//! The options of a search.

use std::ops::ControlFlow;

use ndarray::{AsArray, Ix2};

use super::{Distances, Neighbors, Progress, Rows, Ties};
use crate::base::input::Matrix;
use crate::base::parallel;
use crate::base::progress::Callback;
use crate::{Error, Float, Result};

/// How candidates are narrowed down. Every backend gives the same result, bit for bit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Chooses from the numbers of rows and columns: the tree up to about 5 columns for ten
    /// thousand rows, and up to about 8 for a quarter of a million.
    #[default]
    Auto,
    /// A k-d tree, for few columns.
    Tree,
    /// A vectorised pass over all pairs of rows, for many columns. Data that spans more than 1e153
    /// goes to the tree instead.
    BruteForce,
}

/// An exact search by Euclidean distance, and the options of every sampler that measures distance.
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
    pub(super) standardize: bool,
    pub(super) backend: Backend,
}

impl Search {
    /// A search on the columns as they are, with the backend chosen automatically.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to measure each column in units of its standard deviation.
    ///
    /// The deviations are those of the rows given, with divisor n. A constant column is ignored.
    /// A sampler's output stays in the original units.
    #[must_use]
    pub fn standardize(mut self, standardize: bool) -> Self {
        self.standardize = standardize;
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
    /// If `x` is not finite, `k` is 0 or not below the number of rows, or the result is too large
    /// to allocate. [`DistanceOutOfRange`](crate::Error::DistanceOutOfRange) if the squared distance
    /// to one of the neighbours overflows, or underflows although the rows differ.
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

    fn nearest_of_all(&self, x: Rows<'_>, k: usize, report: Callback<'_>) -> Result<Neighbors> {
        self.check(x)?;
        let rows: Vec<usize> = (0..x.nrows()).collect();
        Distances::new(self, x)?.nearest(&rows, &rows, k, Ties::ByRow, report)
    }

    /// Refuses the first value that this search cannot measure.
    pub(crate) fn check(&self, x: Rows<'_>) -> Result<()> {
        let columns = x.ncols();
        let size = parallel::rows_per_chunk(columns);
        let checked = parallel::try_map_ranges(x.nrows(), size, |rows| {
            let mut values = vec![0.0; rows.len() * columns];
            x.read(rows.start, &mut values);
            values
                .iter()
                .position(|value| !value.is_finite())
                .map_or(Ok(()), |at| {
                    Err(Error::InvalidValue {
                        argument: "x",
                        row: rows.start + at / columns,
                        column: Some(at % columns),
                        value: values[at],
                        expected: "a finite number (impute or drop missing values first)",
                    })
                })
        });
        checked.map(drop)
    }
}
