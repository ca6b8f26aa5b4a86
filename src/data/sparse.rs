//! A sparse matrix, row by row.

use std::borrow::{Borrow, Cow};

use crate::base::{input, memory, order};
use crate::{Error, Float, Result};

/// Rows that are mostly zeros, such as word counts, in compressed sparse row (CSR) form.
///
/// It can borrow the three slices that sprs, faer and scipy all keep, or be [collected from
/// rows](Self::from_rows). The neighbour search and the samplers give the same result as for a
/// dense array. They, the learners and a pipeline use memory linear in the number of stored values.
///
/// ```
/// use counterweight::neighbors::{Metric, Search, SparseRows};
///
/// // Three texts over a million words. Row i is stored at row_starts[i]..row_starts[i + 1].
/// let row_starts = [0, 2, 3, 5];
/// let columns = [7, 900_000, 12, 7, 31];
/// let values = [1.0, 2.0, 1.0, 3.0, 1.0];
/// let rows = SparseRows::new(1_000_000, &row_starts, &columns, &values)?;
/// assert_eq!(rows.row(1), (&[12][..], &[1.0][..]));
///
/// let near = Search::new().metric(Metric::Cosine).nearest(&rows, 1)?;
/// assert_eq!(near.indices()[[0, 0]], 2);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct SparseRows<'a, F: Float> {
    ncols: usize,
    starts: Cow<'a, [usize]>,
    columns: Cow<'a, [usize]>,
    values: Cow<'a, [F]>,
}

impl<'a, F: Float> SparseRows<'a, F> {
    /// Row i has its `columns` and `values` at `row_starts[i]..row_starts[i + 1]`.
    ///
    /// If a row's columns are out of order they are sorted, and the values of a repeated column are
    /// added up. Only then is anything copied.
    ///
    /// # Errors
    ///
    /// If there is no row or no column, `columns` and `values` differ in length, `row_starts` does
    /// not rise from 0 to that length, or a column is not below `ncols`.
    pub fn new(
        ncols: usize,
        row_starts: &'a [usize],
        columns: &'a [usize],
        values: &'a [F],
    ) -> Result<Self> {
        let rows = Self {
            ncols,
            starts: row_starts.into(),
            columns: columns.into(),
            values: values.into(),
        };
        rows.checked()
    }

    /// As [`new`](Self::new), but owning the three lists.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn from_vecs(
        ncols: usize,
        row_starts: Vec<usize>,
        columns: Vec<usize>,
        values: Vec<F>,
    ) -> Result<Self> {
        Self::from_parts(ncols, row_starts, columns, values).checked()
    }

    /// Collects rows that are each a list of `(column, value)` pairs, in any order.
    ///
    /// ```
    /// use counterweight::neighbors::SparseRows;
    ///
    /// let rows = SparseRows::from_rows(1000, [vec![(900, 2.0), (7, 1.0)], vec![]])?;
    /// assert_eq!(rows.row(0), (&[7, 900][..], &[1.0, 2.0][..]));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no row or no column, a column is not below `ncols`, or the rows do not fit in
    /// memory.
    pub fn from_rows(
        ncols: usize,
        rows: impl IntoIterator<Item: IntoIterator<Item: Borrow<(usize, F)>>>,
    ) -> Result<Self> {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let rows = rows.into_iter();
        grow(&mut starts, rows.size_hint().0)?;
        for pairs in rows.map(IntoIterator::into_iter) {
            grow(&mut columns, pairs.size_hint().0)?;
            for (column, value) in pairs.map(|pair| *pair.borrow()) {
                grow(&mut columns, 1).and(grow(&mut values, 1))?;
                columns.push(column);
                values.push(value);
            }
            grow(&mut starts, 1)?;
            starts.push(columns.len());
        }
        input::non_empty("rows", starts.len() - 1)?;
        Self::from_vecs(ncols, starts, columns, values)
    }

    fn checked(self) -> Result<Self> {
        input::same_length(
            ("values", self.values.len()),
            ("columns", self.columns.len()),
        )?;
        if check_layout(self.ncols, &self.starts, &self.columns)? {
            Ok(self)
        } else {
            self.sorted()
        }
    }

    /// Rows that the crate made itself, with ascending columns in each.
    pub(crate) fn from_parts(
        ncols: usize,
        starts: Vec<usize>,
        columns: Vec<usize>,
        values: Vec<F>,
    ) -> Self {
        Self {
            ncols,
            starts: starts.into(),
            columns: columns.into(),
            values: values.into(),
        }
    }

    fn sorted(&self) -> Result<Self> {
        const WHAT: &str = "a sorted copy of the sparse rows";
        let mut starts = memory::with_capacity(WHAT, self.starts.len())?;
        let mut columns = memory::with_capacity(WHAT, self.columns.len())?;
        let mut values = memory::with_capacity(WHAT, self.columns.len())?;
        starts.push(0);
        for row in 0..self.nrows() {
            let (given, cells) = self.row(row);
            for same in ascending(given).chunk_by(|a, b| a.0 == b.0) {
                columns.push(given[same[0].1]);
                values.push(F::from_f64(
                    same.iter().map(|cell| cells[cell.1].to_f64()).sum(),
                ));
            }
            starts.push(columns.len());
        }
        Ok(Self::from_parts(self.ncols, starts, columns, values))
    }

    /// The same rows, borrowed.
    pub(crate) fn view(&self) -> SparseRows<'_, F> {
        SparseRows {
            ncols: self.ncols,
            starts: Cow::Borrowed(&self.starts),
            columns: Cow::Borrowed(&self.columns),
            values: Cow::Borrowed(&self.values),
        }
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.ncols
    }

    /// One row's columns, ascending and without repeats, and its values.
    ///
    /// # Panics
    ///
    /// If `row` is not below [`nrows`](Self::nrows), as indexing a slice would.
    pub fn row(&self, row: usize) -> (&[usize], &[F]) {
        let stored = self.starts[row]..self.starts[row + 1];
        (&self.columns[stored.clone()], &self.values[stored])
    }

    /// Copies `rows` in the order given, such as one part of a [`Split`](crate::validation::Split).
    ///
    /// # Errors
    ///
    /// If `rows` is empty or has one that is not below [`nrows`](Self::nrows).
    pub fn select(&self, rows: &[usize]) -> Result<SparseRows<'static, F>> {
        const WHAT: &str = "the selected rows";
        input::non_empty("rows", rows.len())?;
        super::bounds::check_rows(rows, self.nrows())?;
        let mut starts = memory::with_capacity(WHAT, rows.len() + 1)?;
        let mut stored = 0_usize;
        starts.push(stored);
        for &row in rows {
            stored = stored.saturating_add(self.row(row).0.len());
            starts.push(stored);
        }
        let mut columns = memory::with_capacity(WHAT, stored)?;
        let mut values = memory::with_capacity(WHAT, stored)?;
        for &row in rows {
            columns.extend_from_slice(self.row(row).0);
            values.extend_from_slice(self.row(row).1);
        }
        Ok(SparseRows::from_parts(self.ncols, starts, columns, values))
    }

    /// The row starts, columns and values, to hand to another library.
    pub fn parts(&self) -> (&[usize], &[usize], &[F]) {
        (&self.starts, &self.columns, &self.values)
    }
}

/// Reserves room for `more` items, with amortised growth.
fn grow<T>(list: &mut Vec<T>, more: usize) -> Result<()> {
    let (what, elements) = ("the sparse rows", list.len().saturating_add(more));
    (list.try_reserve(more)).map_err(|_| Error::TooLarge { what, elements })
}

/// Each column with its position, sorted.
fn ascending(columns: &[usize]) -> Vec<(u64, usize)> {
    let mut cells: Vec<_> = columns
        .iter()
        .map(|&column| column as u64)
        .zip(0..)
        .collect();
    order::sort_keys(&mut cells);
    cells
}

/// Returns whether every row's columns are strictly ascending.
fn check_layout(ncols: usize, starts: &[usize], columns: &[usize]) -> Result<bool> {
    input::non_empty("row_starts", starts.len().saturating_sub(1))?;
    input::at_least("ncols", ncols, 1)?;
    let invalid = |argument, row, value: usize, expected| Error::InvalidValue {
        argument,
        row,
        column: None,
        value: value as f64,
        expected,
    };
    let last = starts.len() - 1;
    let is_misplaced = |&row: &usize| match row {
        0 => starts[0] != 0,
        _ => {
            starts[row] < starts[row - 1]
                || starts[row] > columns.len()
                || (row == last && starts[row] != columns.len())
        }
    };
    if let Some(row) = (0..=last).find(is_misplaced) {
        let expected = "starts that rise from 0 and end with the number of values";
        return Err(invalid("row_starts", row, starts[row], expected));
    }
    let mut is_sorted = true;
    for (row, ends) in starts.windows(2).enumerate() {
        let columns = &columns[ends[0]..ends[1]];
        if let Some(&column) = columns.iter().find(|&&column| column >= ncols) {
            return Err(invalid("columns", row, column, "a column below `ncols`"));
        }
        is_sorted &= columns.is_sorted_by(|a, b| a < b);
    }
    Ok(is_sorted)
}
