//! One row to serve.

use ndarray::{ArrayView1, AsArray};

use super::Cell;
use super::cell::{self, CellValue};
use crate::Float;

/// One row of named cells, for a pipeline that was fitted on a [`Table`](super::Table). For a
/// pipeline that was fitted on an array, calls that take `impl Into<Row>` take a one-dimensional
/// array.
///
/// The pipeline knows each column's kind, so any cell may be text, as it comes from a file.
///
/// ```
/// use counterweight::data::Row;
///
/// let typed = Row::new().with("amount", 12.5).with("carrier", "UA");
/// let raw = Row::from_iter("amount,carrier".split(',').zip("12.5,UA".split(',')));
/// ```
#[derive(Debug, Clone)]
pub struct Row<'a, F: Float = f64> {
    /// The cells, if the row was given as an array.
    pub(crate) values: Option<ArrayView1<'a, F>>,
    pub(super) named: Vec<(String, CellValue<'static>)>,
}

impl Row<'_> {
    /// A row with no cells.
    pub fn new() -> Self {
        Self {
            values: None,
            named: Vec::new(),
        }
    }

    /// Adds a cell.
    #[must_use]
    pub fn with(mut self, name: &str, cell: impl Cell) -> Self {
        self.named
            .push((name.to_owned(), cell::value(&cell).into_owned()));
        self
    }
}

impl Default for Row<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<N: AsRef<str>, C: Cell> FromIterator<(N, C)> for Row<'_> {
    fn from_iter<I: IntoIterator<Item = (N, C)>>(cells: I) -> Self {
        let add = |row: Self, (name, cell): (N, C)| row.with(name.as_ref(), cell);
        cells.into_iter().fold(Self::new(), add)
    }
}

impl<'a, F: Float, A: AsArray<'a, F>> From<A> for Row<'a, F> {
    fn from(array: A) -> Self {
        Self {
            values: Some(array.into()),
            named: Vec::new(),
        }
    }
}

impl<'a> From<&Row<'a>> for Row<'a> {
    fn from(row: &Row<'a>) -> Self {
        row.clone()
    }
}
