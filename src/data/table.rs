//! Named columns of several kinds.

use std::fmt;

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::{Schema, bounds};
use crate::base::memory;
use crate::{Error, Result};

/// Rows with named columns of numbers, integers and categories, any of which may have missing
/// values.
///
/// A pipeline that is fitted on a table saves its [`Schema`], and finds the columns of new rows by
/// name: in any order, and among any others. A level that training never saw is fine.
///
/// ```
/// use counterweight::data::Table;
/// use counterweight::validation::Split;
///
/// let table = Table::builder()
///     .number("amount", ["12.50", "", "80", "7"])
///     .integer("day", 1..=4)
///     .category("carrier", ["UA", "ua ", "AA", ""])
///     .build()?;
/// assert_eq!(table.schema().levels(2).unwrap(), ["aa", "ua"]);
///
/// let (_, later) = Split::new(vec![0, 1], vec![2, 3])?.take(&table)?;
/// assert_eq!(later.column("amount")?.to_vec(), [80.0, 7.0]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias = "DataFrame")]
#[derive(Clone)]
pub struct Table {
    /// Row-major.
    cells: Array2<f64>,
    schema: Schema,
}

impl Table {
    /// `cells` are row-major, and follow `schema`, which is named.
    pub(crate) fn new(cells: Array2<f64>, schema: Schema) -> Self {
        Self { cells, schema }
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.cells.nrows()
    }

    /// The columns' names, kinds and levels.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// All cells, with NaN for a missing value and a [code](Schema::levels) for a category.
    pub fn cells(&self) -> ArrayView2<'_, f64> {
        self.cells.view()
    }

    /// The [cells](Self::cells) of one column.
    ///
    /// # Errors
    ///
    /// If no column has that [name](Schema::position).
    pub fn column(&self, name: &str) -> Result<ArrayView1<'_, f64>> {
        Ok(self.cells.column(self.schema.position(name)?))
    }

    /// Each row's level in a categorical column, such as to report by. A missing one is `""`.
    ///
    /// # Errors
    ///
    /// If no categorical column has that [name](Schema::position).
    pub fn category(&self, name: &str) -> Result<Vec<&str>> {
        let column = self.schema.position(name)?;
        let levels = self.schema.levels(column);
        let levels =
            levels.ok_or_else(|| Error::column(name, "holds numbers: read it with `column`"))?;
        let level = |&code: &f64| {
            let level = levels.get(code as usize).filter(|_| code >= 0.0);
            level.map_or("", String::as_str)
        };
        Ok(self.cells.column(column).iter().map(level).collect())
    }

    /// Copies `rows` in the order given. The schema stays, with all its levels.
    ///
    /// # Errors
    ///
    /// If a row is not below [`nrows`](Self::nrows).
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        bounds::check_rows(rows, self.nrows())?;
        let cells = memory::gather_features("the selected rows", self.cells(), rows)?;
        Ok(Self::new(cells, self.schema.clone()))
    }
}

/// Missing values are equal.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
        (&self.schema, self.nrows()) == (&other.schema, other.nrows())
            && self.cells.iter().zip(&other.cells).all(same)
    }
}

/// Leaves out the rows.
impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("rows", &self.nrows())
            .field("columns", &Vec::from_iter(self.schema.names()))
            .finish_non_exhaustive()
    }
}
