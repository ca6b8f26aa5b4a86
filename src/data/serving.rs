//! Puts new rows into the columns and codes that a model was trained on.

use std::collections::HashMap;

use ndarray::{Array2, ArrayView2, Axis};

use super::cell::Value;
use super::schema::{Column, Kind, Names};
use super::{Features, Row, Schema};
use crate::base::memory;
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
                task(self.describe((&self.align(cells, &x.schema)?).into()))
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

    /// Positions and codes mean nothing across the two.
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

    fn encode(&self, cells: &[(String, Value<'_>)]) -> Result<Vec<f64>> {
        let names = Names::new(cells.iter().map(|(name, _)| name.as_str()));
        let encode = |column: &Column| column.encode(&cells[names.find(&column.name)?].1, None);
        self.columns.iter().map(encode).collect()
    }

    fn align<F: Float>(&self, cells: ArrayView2<'_, F>, served: &Schema) -> Result<Array2<F>> {
        let names = Names::new(served.names());
        let sources = self
            .columns
            .iter()
            .map(|column| Source::new(column, names.find(&column.name)?, served));
        let mut sources = sources.collect::<Result<Vec<_>>>()?;
        let len = memory::area("the rows", cells.nrows(), self.ncols())?;
        let mut aligned = memory::with_capacity("the rows", len)?;
        for (at, row) in cells.rows().into_iter().enumerate() {
            for source in &mut sources {
                let cell = row[source.position].to_f64();
                aligned.push(F::from_f64(source.encode(cell, at)?));
            }
        }
        memory::matrix(cells.nrows(), self.ncols(), aligned)
    }
}

impl Column {
    /// A served value as a cell of this column. A fraction is welcome where training had integers.
    fn encode(&self, value: &Value<'_>, row: Option<usize>) -> Result<f64> {
        let Kind::Category { levels, keep_case } = &self.kind else {
            return value
                .number()
                .map_err(|expected| value.refusal(&self.name, row, expected));
        };
        let mut level = String::new();
        value.write_level(*keep_case, &mut level);
        Ok(match level.is_empty() {
            true => f64::NAN,
            false => levels.binary_search(&level).unwrap_or(levels.len()) as f64,
        })
    }
}

/// Where a trained column comes from in a served table.
struct Source<'a> {
    column: &'a Column,
    position: usize,
    /// The served column's levels, if it has any.
    levels: Option<&'a [String]>,
    /// What each becomes, worked out when it is first met: a batch may use few of many.
    known: HashMap<usize, f64>,
}

impl<'a> Source<'a> {
    fn new(column: &'a Column, position: usize, served: &'a Schema) -> Result<Self> {
        use Kind::Category;
        if let (
            Category {
                keep_case: true, ..
            },
            Category {
                keep_case: false, ..
            },
        ) = (&column.kind, &served.columns[position].kind)
        {
            let problem =
                "was trained with its letter case: build this table with `keep_case(true)` too";
            return Err(Error::column(&column.name, problem));
        }
        Ok(Self {
            column,
            position,
            levels: served.levels(position),
            known: HashMap::new(),
        })
    }

    fn encode(&mut self, cell: f64, row: usize) -> Result<f64> {
        match self.levels {
            _ if cell.is_nan() => Ok(cell),
            None => self.column.encode(&Value::Float(cell), Some(row)),
            Some(levels) => {
                let code = cell as usize;
                if let Some(&encoded) = self.known.get(&code) {
                    return Ok(encoded);
                }
                let encoded = self
                    .column
                    .encode(&Value::Text(levels[code].as_str().into()), Some(row))?;
                self.known.insert(code, encoded);
                Ok(encoded)
            }
        }
    }
}
