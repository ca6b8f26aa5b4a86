//! Building a table one row at a time, as a CSV reader gives it.

use super::builder::{CellSource, LevelCodes, reserve_cells};
use super::schema::{ColumnKind, NamedColumn};
use super::{Cell, Schema, Table};
use crate::base::{input, memory};
use crate::{Error, Result};

impl Table {
    /// Builds a table from a header and records, such as those of the `csv` crate.
    ///
    /// A column is read as a [category](super::TableBuilder::category) if `is_category` returns
    /// true for its name, and otherwise as a [number](super::TableBuilder::number). For integer
    /// columns or case-sensitive levels, use the [`builder`](Self::builder).
    ///
    /// ```
    /// use counterweight::data::Table;
    ///
    /// let header = ["amount", "channel", "label"];
    /// let records = [["5", "shop", "ok"], ["", "web", "ok"], ["80", "Web", "fraud"]];
    /// let table = Table::from_records(header, records, |name| name != "amount")?;
    ///
    /// let (x, y) = (table.without(&["label"])?, table.category("label")?);
    /// assert_eq!((x.schema().ncols(), y), (2, vec!["ok", "ok", "fraud"]));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a record does not have one cell for each name, and as for
    /// [`build`](super::TableBuilder::build).
    #[doc(alias("csv", "read_csv", "from_rows"))]
    pub fn from_records(
        header: impl IntoIterator<Item: AsRef<str>>,
        records: impl IntoIterator<Item: IntoIterator<Item: Cell>>,
        is_category: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let (mut reader, mut records) = (RecordReader::default(), records.into_iter());
        for name in header {
            reader.add_column(name.as_ref(), is_category(name.as_ref()));
        }
        reader.reserve(records.size_hint().0)?;
        records.try_for_each(|record| reader.add_record(&mut record.into_iter()))?;
        reader.finish()
    }
}

#[derive(Default)]
struct RecordReader {
    columns: Vec<(NamedColumn, LevelCodes)>,
    /// Row-major.
    cells: Vec<f64>,
    rows: usize,
}

impl RecordReader {
    fn add_column(&mut self, name: &str, is_category: bool) {
        let kind = match is_category {
            true => ColumnKind::empty_category(false),
            false => ColumnKind::Number,
        };
        let name = name.to_owned();
        (self.columns).push((NamedColumn { name, kind }, LevelCodes::default()));
    }

    fn reserve(&mut self, rows: usize) -> Result<()> {
        input::has_columns("header", self.columns.len())?;
        reserve_cells(&mut self.cells, rows.saturating_mul(self.columns.len()), 1)
    }

    fn add_record(&mut self, record: &mut dyn CellSource) -> Result<()> {
        self.reserve(1)?;
        let (row, ncols) = (self.rows, self.columns.len());
        let mismatch = |found: &str| {
            let found = format_args!("a list with {found} cells in row {row}");
            let expected = format!("{ncols} cells in each, one for each name in the header");
            Error::parameter("records", found, expected)
        };
        let mut columns = self.columns.iter_mut();
        record.for_each_cell(&mut |value| {
            let (column, codes) = columns.next().ok_or_else(|| mismatch("too many"))?;
            self.cells.push(codes.encode(column, &value, row)?);
            Ok(())
        })?;
        self.rows += 1;
        columns.next().map_or(Ok(()), |_| Err(mismatch("too few")))
    }

    fn finish(self) -> Result<Table> {
        let mut cells = memory::matrix(self.rows, self.columns.len(), self.cells)?;
        let mut columns = Vec::new();
        for ((mut column, codes), cells) in self.columns.into_iter().zip(cells.columns_mut()) {
            codes.sort_levels(&mut column, cells);
            columns.push(column);
        }
        Ok(Table::new(cells, Schema::named(columns)?))
    }
}
