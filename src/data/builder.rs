//! Building a table, one column at a time.

use std::collections::HashMap;

use ndarray::{Array2, ArrayViewMut1};

use super::cell::CellValue;
use super::schema::{ColumnKind, NamedColumn};
use super::{Cell, Schema, Table};
use crate::base::memory;
use crate::{Error, Result};

/// The most cells in a table: 16 GB of them.
const MOST_CELLS: usize = 2_000_000_000;

/// Collects the columns of a [`Table`]. The first error is reported by [`build`](Self::build).
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct TableBuilder {
    columns: Vec<NamedColumn>,
    cells: Vec<Vec<f64>>,
    keep_case: bool,
    /// Whether `keep_case` was turned on since the last category.
    keep_case_is_unused: bool,
    error: Option<Error>,
}

/// The cells of a column or a record, whatever their type.
pub(super) trait CellSource {
    /// A lower bound on the number of cells.
    fn min_len(&self) -> usize;

    /// Passes each cell to `read`, and stops at the first error.
    fn for_each_cell(&mut self, read: &mut dyn FnMut(CellValue<'_>) -> Result<()>) -> Result<()>;
}

impl<I: Iterator<Item: Cell>> CellSource for I {
    fn min_len(&self) -> usize {
        self.size_hint().0
    }

    fn for_each_cell(&mut self, read: &mut dyn FnMut(CellValue<'_>) -> Result<()>) -> Result<()> {
        self.try_for_each(|cell| read(super::cell::value(&cell)))
    }
}

impl Table {
    /// Starts a table with no columns.
    pub fn builder() -> TableBuilder {
        TableBuilder::default()
    }
}

impl TableBuilder {
    /// Adds a column of finite numbers.
    ///
    /// Text is parsed. `NaN`, `NA`, `N/A`, `#N/A`, `null` and `None` are missing values, and `true`
    /// and `false` are 1 and 0, in any letter case.
    pub fn number(self, name: &str, cells: impl IntoIterator<Item: Cell>) -> Self {
        self.add(name, ColumnKind::Number, &mut cells.into_iter())
    }

    /// Adds a column of whole numbers, such as counts or days, read as by [`number`](Self::number).
    pub fn integer(self, name: &str, cells: impl IntoIterator<Item: Cell>) -> Self {
        self.add(name, ColumnKind::Integer, &mut cells.into_iter())
    }

    /// Adds a categorical column, such as countries or ids. Its values are called *levels*.
    ///
    /// Extra spaces and letter case are ignored. The number 7 is the level `"7"`. Text is not
    /// parsed, so `"07"` is a different level, and `"NA"` is a level too.
    pub fn category(mut self, name: &str, cells: impl IntoIterator<Item: Cell>) -> Self {
        self.keep_case_is_unused = false;
        let kind = ColumnKind::empty_category(self.keep_case);
        self.add(name, kind, &mut cells.into_iter())
    }

    /// Sets whether levels are case-sensitive, as some ids are. By default they are not.
    ///
    /// It applies to the categories that are added after it.
    pub fn keep_case(mut self, keep_case: bool) -> Self {
        self.keep_case_is_unused = keep_case && (self.keep_case_is_unused || !self.keep_case);
        self.keep_case = keep_case;
        self
    }

    fn add(mut self, name: &str, kind: ColumnKind, source: &mut dyn CellSource) -> Self {
        if self.error.is_none() {
            let name = name.to_owned();
            let mut column = NamedColumn { name, kind };
            match self.read(&mut column, source) {
                Ok(cells) => self.cells.push(cells),
                Err(error) => self.error = Some(error),
            }
            self.columns.push(column);
        }
        self
    }

    fn read(&self, column: &mut NamedColumn, source: &mut dyn CellSource) -> Result<Vec<f64>> {
        let rows = self.cells.first().map(Vec::len);
        let (mut cells, mut codes) = (Vec::new(), LevelCodes::default());
        let mismatch = |found: &str| {
            let first = self.columns.first().map_or("", |column| &column.name);
            let rows = rows.unwrap_or(0);
            let problem = format!("has {found} rows than {first:?}: give it {rows}");
            Error::column(&column.name, problem)
        };
        let reserve = |cells: &mut Vec<f64>, more: usize| match rows {
            Some(rows) if cells.len().saturating_add(more) > rows => Err(mismatch("more")),
            _ => reserve_cells(cells, more, self.cells.len() + 1),
        };
        // An endless iterator fails here, before it has filled the memory.
        reserve(&mut cells, source.min_len())?;
        source.for_each_cell(&mut |value| {
            reserve(&mut cells, 1)?;
            cells.push(codes.encode(column, &value, cells.len())?);
            Ok(())
        })?;
        if rows.is_some_and(|rows| cells.len() < rows) {
            return Err(mismatch("fewer"));
        }
        codes.sort_levels(column, (&mut cells).into());
        Ok(cells)
    }

    /// Returns the table, which may have no rows.
    ///
    /// # Errors
    ///
    /// If there is no column, two columns have the same name or differ in length, a cell is of the
    /// wrong kind for its column, `keep_case(true)` comes after all categories, or there are more
    /// than two billion cells.
    pub fn build(self) -> Result<Table> {
        if let Some(error) = self.error {
            return Err(error);
        }
        crate::base::input::has_columns("table", self.cells.len())?;
        let schema = Schema::named(self.columns)?;
        if let (true, &[.., last]) = (self.keep_case_is_unused, schema.categorical_columns()) {
            let problem = "has lost its letter case: call `keep_case(true)` before adding it";
            return Err(Error::column(&schema.columns[last].name, problem));
        }
        Ok(Table::new(by_row(&self.cells)?, schema))
    }
}

/// Reserves room for `more` cells, in a table that holds `lists` lists as long as `cells`.
pub(super) fn reserve_cells(cells: &mut Vec<f64>, more: usize, lists: usize) -> Result<()> {
    let len = cells.len().saturating_add(more);
    let (what, elements) = ("the table", len.saturating_mul(lists));
    match elements > MOST_CELLS || cells.try_reserve(more).is_err() {
        true => Err(Error::TooLarge { what, elements }),
        false => Ok(()),
    }
}

/// The levels of one column while it is read, numbered in order of first appearance.
#[derive(Default)]
pub(super) struct LevelCodes {
    codes: HashMap<String, usize>,
    /// A buffer for the current cell's level.
    level: String,
}

impl LevelCodes {
    /// Returns the number to store for `value`, which is in this `row` of `column`.
    pub(super) fn encode(
        &mut self,
        column: &NamedColumn,
        value: &CellValue<'_>,
        row: usize,
    ) -> Result<f64> {
        let cell = match column.kind {
            ColumnKind::Number => value.number(),
            ColumnKind::Integer => value.integer(),
            ColumnKind::Category { keep_case, .. } => {
                value.write_level(keep_case, &mut self.level);
                Ok(self.code_of_level())
            }
        };
        cell.map_err(|expected| value.error(&column.name, Some(row), expected))
    }

    fn code_of_level(&mut self) -> f64 {
        match self.codes.get(&self.level) {
            Some(&code) => code as f64,
            None if self.level.is_empty() => f64::NAN,
            None => {
                self.codes.insert(self.level.clone(), self.codes.len());
                (self.codes.len() - 1) as f64
            }
        }
    }

    /// Stores a category's sorted levels in `column` and renumbers its `cells`, so that the codes
    /// do not depend on the order of the rows.
    pub(super) fn sort_levels(self, column: &mut NamedColumn, mut cells: ArrayViewMut1<'_, f64>) {
        let ColumnKind::Category { levels, .. } = &mut column.kind else {
            return;
        };
        let mut sorted = Vec::from_iter(self.codes);
        sorted.sort_unstable();
        let mut sorted_code = vec![0.0; sorted.len()];
        for (at, &(_, code)) in sorted.iter().enumerate() {
            sorted_code[code] = at as f64;
        }
        for cell in cells.iter_mut().filter(|cell| !cell.is_nan()) {
            *cell = sorted_code[*cell as usize];
        }
        *levels = sorted.into_iter().map(|(level, _)| level).collect();
    }
}

fn by_row(columns: &[Vec<f64>]) -> Result<Array2<f64>> {
    let rows = columns[0].len();
    let mut cells = memory::with_capacity("the table", rows * columns.len())?;
    for row in 0..rows {
        cells.extend(columns.iter().map(|column| column[row]));
    }
    memory::matrix(rows, columns.len(), cells)
}
