//! Building a table, one column at a time.

use std::collections::HashMap;

use ndarray::Array2;

use super::cell::Value;
use super::schema::{Column, Kind};
use super::{Cell, Schema, Table};
use crate::base::memory;
use crate::{Error, Result};

/// The most cells in a table: 16 GB of them.
const MOST_CELLS: usize = 2_000_000_000;

/// Collects the columns of a [`Table`]. The first fault is reported by [`build`](Self::build).
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct TableBuilder {
    columns: Vec<Column>,
    cells: Vec<Vec<f64>>,
    keep_case: bool,
    /// Whether `keep_case` was turned on since the last category.
    keep_case_is_unused: bool,
    fault: Option<Error>,
}

/// The cells of a column, whatever their type.
trait Feed {
    /// There are at least this many.
    fn least(&self) -> usize;

    /// Hands each to `read`, until that fails.
    fn each(&mut self, read: &mut dyn FnMut(Value<'_>) -> Result<()>) -> Result<()>;
}

impl<I: Iterator<Item: Cell>> Feed for I {
    fn least(&self) -> usize {
        self.size_hint().0
    }

    fn each(&mut self, read: &mut dyn FnMut(Value<'_>) -> Result<()>) -> Result<()> {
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
    /// Text is parsed. There `NaN`, `NA`, `N/A`, `#N/A`, `null` and `None` are missing values too,
    /// and `true` and `false` are 1 and 0, in any letter case.
    pub fn number(self, name: &str, cells: impl IntoIterator<Item: Cell>) -> Self {
        self.add(name, Kind::Number, &mut cells.into_iter())
    }

    /// Adds a column of whole numbers, such as counts or days, read as by [`number`](Self::number).
    pub fn integer(self, name: &str, cells: impl IntoIterator<Item: Cell>) -> Self {
        self.add(name, Kind::Integer, &mut cells.into_iter())
    }

    /// Adds a column of levels whose order means nothing, such as countries or ids.
    ///
    /// Extra spaces and letter case make no new level. The number 7 is the level `"7"`. Text is
    /// not parsed, so `"07"` is another level, and `"NA"` is one too.
    pub fn category(mut self, name: &str, cells: impl IntoIterator<Item: Cell>) -> Self {
        self.keep_case_is_unused = false;
        let kind = Kind::Category {
            levels: Vec::new(),
            keep_case: self.keep_case,
        };
        self.add(name, kind, &mut cells.into_iter())
    }

    /// Whether letter case tells levels apart, as it does in some ids. By default it does not.
    ///
    /// It applies to the categories that are added after it.
    pub fn keep_case(mut self, keep_case: bool) -> Self {
        self.keep_case_is_unused = keep_case && (self.keep_case_is_unused || !self.keep_case);
        self.keep_case = keep_case;
        self
    }

    fn add(mut self, name: &str, mut kind: Kind, feed: &mut dyn Feed) -> Self {
        if self.fault.is_none() {
            match self.read(name, &mut kind, feed) {
                Ok(cells) => self.cells.push(cells),
                Err(fault) => self.fault = Some(fault),
            }
            let name = name.to_owned();
            self.columns.push(Column { name, kind });
        }
        self
    }

    fn read(&self, name: &str, kind: &mut Kind, feed: &mut dyn Feed) -> Result<Vec<f64>> {
        let rows = self.cells.first().map(Vec::len);
        let (mut cells, mut codes, mut level) = (Vec::new(), HashMap::new(), String::new());
        let mismatch = |found: &str| {
            let first = self.columns.first().map_or("", |column| &column.name);
            let rows = rows.unwrap_or(0);
            Error::column(
                name,
                format!("has {found} rows than {first:?}: give it {rows}"),
            )
        };
        let make_room = |cells: &mut Vec<f64>, more: usize| {
            let len = cells.len().saturating_add(more);
            let (what, elements) = ("the table", len.saturating_mul(self.cells.len() + 1));
            if rows.is_some_and(|rows| len > rows) {
                Err(mismatch("more"))
            } else if elements > MOST_CELLS || cells.try_reserve(more).is_err() {
                Err(Error::TooLarge { what, elements })
            } else {
                Ok(())
            }
        };
        // An endless range says so here, before it has filled the memory.
        make_room(&mut cells, feed.least())?;
        feed.each(&mut |value| {
            make_room(&mut cells, 1)?;
            let cell = match kind {
                Kind::Number => value.number(),
                Kind::Integer => value.integer(),
                Kind::Category { keep_case, .. } => {
                    value.write_level(*keep_case, &mut level);
                    Ok(code(&mut codes, &level))
                }
            };
            cells.push(cell.map_err(|expected| value.refusal(name, Some(cells.len()), expected))?);
            Ok(())
        })?;
        if rows.is_some_and(|rows| cells.len() < rows) {
            return Err(mismatch("fewer"));
        }
        if let Kind::Category { levels, .. } = kind {
            *levels = sort_levels(codes, &mut cells);
        }
        Ok(cells)
    }

    /// The table. It may have no rows.
    ///
    /// # Errors
    ///
    /// If there is no column, two have one name or differ in length, a cell does not suit its
    /// column, `keep_case(true)` comes after all categories, or there are more than two billion
    /// cells.
    pub fn build(self) -> Result<Table> {
        if let Some(fault) = self.fault {
            return Err(fault);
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

/// Numbers the levels in the order of their first rows.
fn code(codes: &mut HashMap<String, usize>, level: &str) -> f64 {
    match codes.get(level) {
        Some(&code) => code as f64,
        None if level.is_empty() => f64::NAN,
        None => {
            codes.insert(level.to_owned(), codes.len());
            (codes.len() - 1) as f64
        }
    }
}

/// Renumbers the cells by their levels' sorted order, which the order of the rows has no say in.
fn sort_levels(codes: HashMap<String, usize>, cells: &mut [f64]) -> Vec<String> {
    let mut levels = Vec::from_iter(codes);
    levels.sort_unstable();
    let mut sorted_code = vec![0.0; levels.len()];
    for (at, &(_, code)) in levels.iter().enumerate() {
        sorted_code[code] = at as f64;
    }
    for cell in cells.iter_mut().filter(|cell| !cell.is_nan()) {
        *cell = sorted_code[*cell as usize];
    }
    levels.into_iter().map(|(level, _)| level).collect()
}

fn by_row(columns: &[Vec<f64>]) -> Result<Array2<f64>> {
    let rows = columns[0].len();
    let mut cells = memory::with_capacity("the table", rows * columns.len())?;
    for row in 0..rows {
        cells.extend(columns.iter().map(|column| column[row]));
    }
    memory::matrix(rows, columns.len(), cells)
}
