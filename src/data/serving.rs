//! Puts new rows into the columns and codes that a model was trained on.

use std::collections::HashMap;

use ndarray::{ArrayView2, Axis, Ix2};

use super::cell::CellValue;
use super::schema::{ColumnKind, NamedColumn};
use super::{Features, Row, Schema};
use crate::base::float::FloatView;
use crate::base::memory::{self, AnyMatrix};
use crate::{Error, Float, Result};

impl Schema {
    /// Runs `task` on the rows `x` as a model of this schema must see them.
    pub(crate) fn serve<F: Float, T>(
        &self,
        x: Features<'_, F>,
        task: impl FnOnce(Features<'_, F>) -> Result<T>,
    ) -> Result<T> {
        self.check_naming(x.schema.is_named())?;
        match x.dense() {
            Some(cells) if self.is_named() && self.columns != x.schema.columns => {
                let aligned = self.align(F::erase(cells), &x.schema)?.typed();
                task(self.describe((&aligned).into()))
            }
            _ if x.schema.ncols() == self.ncols() => task(self.describe(x)),
            _ => Err(Error::ColumnMismatch {
                argument: "x",
                found: x.schema.ncols(),
                expected: self.ncols(),
                unit: "column that the pipeline was fitted on",
            }),
        }
    }

    /// As [`serve`](Self::serve), for one row.
    pub(crate) fn serve_row<F: Float, T>(
        &self,
        row: Row<'_, F>,
        task: impl FnOnce(Features<'_, F>) -> Result<T>,
    ) -> Result<T> {
        if let Some(values) = row.values {
            if !row.named.is_empty() {
                let found = format_args!("an array with named cells added");
                return Err(Error::parameter("row", found, "one or the other"));
            }
            return self.serve(values.insert_axis(Axis(0)).into(), task);
        }
        self.check_naming(true)?;
        let cells = Vec::from_iter(self.encode(&row.named)?.into_iter().map(F::from_f64));
        task(self.describe((&memory::matrix(1, self.ncols(), cells)?).into()))
    }

    fn describe<'a, F: Float>(&self, x: Features<'a, F>) -> Features<'a, F> {
        let schema = self.clone();
        Features { schema, ..x }
    }

    /// Named and unnamed columns cannot be mixed, as their positions and codes need not match.
    fn check_naming(&self, is_named: bool) -> Result<()> {
        let (found, expected) = match (self.is_named(), is_named) {
            (true, false) => (
                "without column names",
                "a `Table` or a `Row` of named cells, as the pipeline was fitted on a table",
            ),
            (false, true) => (
                "named",
                "an array or sparse rows, as the pipeline was fitted without column names",
            ),
            _ => return Ok(()),
        };
        Err(Error::parameter("x", format_args!("{found}"), expected))
    }

    fn encode(&self, cells: &[(String, CellValue<'_>)]) -> Result<Vec<f64>> {
        let names = Vec::from_iter(cells.iter().map(|(name, _)| name.as_str()));
        let columns = self.columns.iter().zip(self.positions_among(&names)?);
        columns
            .map(|(column, at)| column.encode(&cells[at].1, None))
            .collect()
    }

    fn align(&self, cells: FloatView<'_, Ix2>, served: &Schema) -> Result<AnyMatrix> {
        match cells {
            FloatView::Single(cells) => self.align_typed(cells, served),
            FloatView::Double(cells) => self.align_typed(cells, served),
        }
    }

    fn align_typed<F: Float>(
        &self,
        cells: ArrayView2<'_, F>,
        served: &Schema,
    ) -> Result<AnyMatrix> {
        let positions = self.positions_among(&Vec::from_iter(served.names()))?;
        let sources = (self.columns.iter().zip(positions))
            .map(|(column, position)| ServedColumn::new(column, position, served));
        let mut sources = sources.collect::<Result<Vec<_>>>()?;
        let len = memory::area("the rows", cells.nrows(), self.ncols())?;
        let mut aligned = memory::with_capacity("the rows", len)?;
        for (at, row) in cells.rows().into_iter().enumerate() {
            for source in &mut sources {
                let cell = row[source.position].to_f64();
                aligned.push(F::from_f64(source.encode(cell, at)?));
            }
        }
        AnyMatrix::new(cells.nrows(), self.ncols(), aligned)
    }
}

impl NamedColumn {
    /// Encodes a served value as a cell of this column. An integer column accepts fractions here.
    fn encode(&self, value: &CellValue<'_>, row: Option<usize>) -> Result<f64> {
        let ColumnKind::Category { levels, keep_case } = &self.kind else {
            return value
                .number()
                .map_err(|expected| value.error(&self.name, row, expected));
        };
        let mut level = String::new();
        value.write_level(*keep_case, &mut level);
        if level.is_empty() {
            return Ok(f64::NAN);
        }
        let code = |level: &String| levels.binary_search(level).ok();
        let codes = match (code(&level), value) {
            (None, CellValue::Float(_) | CellValue::Integer(_)) => {
                spellings(&level).filter_map(|level| code(&level)).collect()
            }
            (code, _) => return Ok(code.unwrap_or(levels.len()) as f64),
        };
        match Vec::as_slice(&codes) {
            [] => Ok(levels.len() as f64),
            [code] => Ok(*code as f64),
            _ => Err(value.error(&self.name, row, "text, as several levels are that number")),
        }
    }
}

/// Other ways to write a whole number. A CSV reader that infers types reads `007` and `7.0` as 7.
fn spellings(number: &str) -> impl Iterator<Item = String> {
    const MOST_DIGITS: usize = 20;
    let padded = (number.len() + 1..=MOST_DIGITS).map(move |width| format!("{number:0>width$}"));
    padded.chain([format!("{number}.0")])
}

/// Where a trained column comes from in a served table.
struct ServedColumn<'a> {
    column: &'a NamedColumn,
    position: usize,
    /// The served column's levels, if it has any.
    levels: Option<&'a [String]>,
    /// Whether the served column holds numbers, and no trained level is one.
    has_numbers_for_words: bool,
    /// A cache of encoded cells, by their bits. It is filled lazily, as a batch may use few of many
    /// levels.
    known: HashMap<u64, f64>,
}

impl<'a> ServedColumn<'a> {
    fn new(column: &'a NamedColumn, position: usize, served: &'a Schema) -> Result<Self> {
        let has_numbers_for_words = match (&column.kind, &served.columns[position].kind) {
            (
                ColumnKind::Category {
                    keep_case: true, ..
                },
                ColumnKind::Category {
                    keep_case: false, ..
                },
            ) => {
                let problem =
                    "was trained with its letter case: build this table with `keep_case(true)` too";
                return Err(Error::column(&column.name, problem));
            }
            (ColumnKind::Category { levels, .. }, ColumnKind::Number | ColumnKind::Integer) => {
                !levels.is_empty() && levels.iter().all(|level| level.parse::<f64>().is_err())
            }
            _ => false,
        };
        Ok(Self {
            column,
            position,
            levels: served.levels(position),
            has_numbers_for_words,
            known: HashMap::new(),
        })
    }

    fn encode(&mut self, cell: f64, row: usize) -> Result<f64> {
        let is_category = matches!(self.column.kind, ColumnKind::Category { .. });
        if cell.is_nan() || (self.levels.is_none() && !is_category) {
            return Ok(cell);
        }
        if let Some(&encoded) = self.known.get(&cell.to_bits()) {
            return Ok(encoded);
        }
        let value = match self.levels.map(|levels| levels.get(cell as usize)) {
            None => CellValue::Float(cell),
            Some(Some(level)) => CellValue::Text(level.as_str().into()),
            // A preparation has put in a code of its own.
            Some(None) => CellValue::Missing,
        };
        if self.has_numbers_for_words {
            let expected = "a category, as in training, and not its code";
            return Err(value.error(&self.column.name, Some(row), expected));
        }
        let encoded = self.column.encode(&value, Some(row))?;
        self.known.insert(cell.to_bits(), encoded);
        Ok(encoded)
    }
}
