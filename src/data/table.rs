//! Named columns of several kinds.

use std::fmt;

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::{Schema, bounds};
use crate::base::{input, memory, order};
use crate::{Error, Result};

/// Rows with named columns of numbers, integers and categories, any of which may have missing
/// values.
///
/// Build a table [column by column](Self::builder) or [from CSV records](Self::from_records). A
/// pipeline that is fitted on a table saves its [`Schema`], and finds the columns of new rows by
/// name. They may come in any order, with extra columns, and with levels that were not seen in
/// training.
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

    /// Each row's level in a categorical column, such as the labels or a subgroup. Levels are in
    /// lower case unless the table [keeps case](super::TableBuilder::keep_case), and a missing
    /// value is `""`.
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

    /// Returns a copy without the named columns, such as the label or an id.
    ///
    /// # Errors
    ///
    /// If no column has one of the [`names`](Schema::position), or no column would be left.
    #[doc(alias("drop", "drop_columns"))]
    pub fn without(&self, names: &[&str]) -> Result<Self> {
        let mut is_kept = vec![true; self.schema.ncols()];
        for position in self.schema.positions(names)? {
            is_kept[position] = false;
        }
        let kept = Vec::from_iter((0..is_kept.len()).filter(|&column| is_kept[column]));
        input::has_columns("table", kept.len())?;
        let mut cells = memory::with_capacity("the table", self.nrows() * kept.len())?;
        for row in self.cells.rows() {
            cells.extend(kept.iter().map(|&column| row[column]));
        }
        let columns = kept.iter().map(|&at| self.schema.columns[at].clone());
        let schema = Schema::named(columns.collect())?;
        Ok(Self::new(
            memory::matrix(self.nrows(), kept.len(), cells)?,
            schema,
        ))
    }

    /// Returns one table for each distinct value of a column, such as to replay rows day by day.
    ///
    /// The tables are in ascending order of that number or level, with the missing values last.
    /// Each keeps the order of its rows, and the whole schema.
    ///
    /// ```
    /// use counterweight::data::Table;
    ///
    /// let table = Table::builder().integer("day", [2, 1, 2]).number("amount", [5, 6, 7]).build()?;
    /// let days = table.partition_by("day")?;
    /// assert_eq!(days[1].column("amount")?.to_vec(), [5.0, 7.0]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no column has that [name](Schema::position).
    #[doc(alias("group_by", "groupby"))]
    pub fn partition_by(&self, name: &str) -> Result<Vec<Self>> {
        let column = self.column(name)?;
        // Adding 0 turns −0 into 0.
        let key = |&row: &usize| match column[row] + 0.0 {
            value if value.is_nan() => u64::MAX,
            value => order::float_key(value),
        };
        let mut rows = Vec::from_iter(0..self.nrows());
        order::by_key(&mut rows, key);
        let parts = rows.chunk_by(|a, b| key(a) == key(b));
        parts.map(|rows| self.select(rows)).collect()
    }
}

/// Missing values are equal to each other.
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
