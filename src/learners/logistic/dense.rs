//! How the columns of an array or a table become features.

use std::ops::Range;

use super::block::{FeatureBlock, Flag, ROWS};
use super::scaling::Scaling;
use crate::base::{memory, parallel};
use crate::learners::rows::AnyRows;
use crate::{Error, Result};

pub(super) const CELL: &str = "a finite number, or NaN for a missing one";
pub(super) const FEATURES: &str = "the features of the logistic model";

/// The fewest columns copied in one pass over the rows. A pass for each column would load every
/// cache line of a row-major array eight times.
const COLUMNS_PER_PASS: usize = 4;

/// The cells of each of `columns` in these `rows`.
fn copy_columns(x: &dyn AnyRows, columns: Range<usize>, rows: &[usize]) -> Result<Vec<Vec<f64>>> {
    let empty = columns
        .clone()
        .map(|_| memory::filled(FEATURES, rows.len(), 0.0));
    let mut copies = empty.collect::<Result<Vec<_>>>()?;
    for (block, rows) in rows.chunks(ROWS).enumerate() {
        for (column, cells) in columns.clone().zip(&mut copies) {
            x.copy(column, rows, &mut cells[block * ROWS..]);
        }
    }
    Ok(copies)
}

/// Returns an error for the first infinite one among the `cells` of these `rows`.
fn check_finite(column: usize, rows: &[usize], cells: &[f64]) -> Result<()> {
    match cells.iter().position(|cell| cell.is_infinite()) {
        None => Ok(()),
        Some(at) => Err(infinite(rows[at], column, cells[at])),
    }
}

pub(super) fn infinite(row: usize, column: usize, value: f64) -> Error {
    Error::InvalidValue {
        argument: "x",
        row,
        column: Some(column),
        value,
        expected: CELL,
    }
}

/// What training found in one column.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct ColumnEncoding {
    pub(super) values: ColumnValues,
    /// Whether a cell was missing. If so, a flag marks missing values, after the flags of any
    /// levels.
    pub(super) has_missing: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum ColumnValues {
    /// Numbers that vary only by rounding error, and so get no feature.
    Constant,
    Numbers(Scaling),
    /// Category codes, ascending.
    Levels(Vec<f64>),
}

impl ColumnValues {
    fn levels(mut cells: Vec<f64>) -> Self {
        cells.retain(|cell| !cell.is_nan());
        cells.sort_unstable_by(f64::total_cmp);
        cells.dedup();
        cells.shrink_to_fit();
        Self::Levels(cells)
    }
}

impl ColumnEncoding {
    fn numbers(&self) -> usize {
        self.scaling().map_or(0, Scaling::width)
    }

    fn flags(&self) -> usize {
        let levels = match &self.values {
            ColumnValues::Levels(levels) => levels.len(),
            _ => 0,
        };
        levels + usize::from(self.has_missing)
    }

    /// Which of the column's flags a cell sets.
    #[inline]
    fn flag_of(&self, cell: f64) -> Option<usize> {
        match &self.values {
            _ if cell.is_nan() => self.has_missing.then(|| self.flags() - 1),
            ColumnValues::Levels(levels) => levels.binary_search_by(|l| l.total_cmp(&cell)).ok(),
            _ => None,
        }
    }

    fn scaling(&self) -> Option<&Scaling> {
        match &self.values {
            ColumnValues::Numbers(scaling) => Some(scaling),
            _ => None,
        }
    }
}

/// The columns of a table, and how many features they make.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Dense {
    pub(super) columns: Vec<ColumnEncoding>,
    /// The number of numeric features, including the constant.
    pub(super) numbers: usize,
    /// The number of features.
    pub(super) width: usize,
    /// The index of each column's first numeric feature, and of its first flag.
    firsts: Vec<[usize; 2]>,
}

impl Dense {
    pub(super) fn new(columns: Vec<ColumnEncoding>) -> Result<Self> {
        let numbers = 1 + columns.iter().map(ColumnEncoding::numbers).sum::<usize>();
        let width = numbers + columns.iter().map(ColumnEncoding::flags).sum::<usize>();
        if u32::try_from(width).is_err() {
            return Err(Error::TooLarge {
                what: FEATURES,
                elements: width,
            });
        }
        let firsts = columns.iter().scan([1, numbers], |next, column| {
            let after = [next[0] + column.numbers(), next[1] + column.flags()];
            Some(std::mem::replace(next, after))
        });
        Ok(Self {
            firsts: firsts.collect(),
            columns,
            numbers,
            width,
        })
    }

    /// Learns from `rows`, each of which has a share of the weight above 0.
    pub(super) fn fit(
        x: &dyn AnyRows,
        categorical: &[usize],
        rows: &[usize],
        shares: &[f64],
    ) -> Result<Self> {
        let ncols = x.ncols();
        memory::probe::<ColumnEncoding>(FEATURES, ncols)?;
        let mut is_categorical = vec![false; ncols];
        for &column in categorical {
            is_categorical[column] = true;
        }
        let numbers = is_categorical.iter().filter(|&&is| !is).count();
        memory::probe::<f64>(FEATURES, memory::area(FEATURES, rows.len(), 1 + numbers)?)?;

        let fit_column = |(column, cells): (usize, Vec<f64>)| {
            check_finite(column, rows, &cells)?;
            let has_missing = cells.iter().any(|cell| cell.is_nan());
            let values = if is_categorical[column] {
                ColumnValues::levels(cells)
            } else {
                Scaling::fit(&cells, shares)?.map_or(ColumnValues::Constant, ColumnValues::Numbers)
            };
            Ok(ColumnEncoding {
                values,
                has_missing,
            })
        };
        let per_task = parallel::rows_per_chunk(rows.len()).max(COLUMNS_PER_PASS);
        let parts = parallel::try_map_ranges(ncols, per_task, |columns| {
            let cells = copy_columns(x, columns.clone(), rows)?;
            columns
                .zip(cells)
                .map(fit_column)
                .collect::<Result<Vec<_>>>()
        })?;
        Self::new(parts.into_iter().flatten().collect())
    }

    pub(super) fn origin(&self) -> Vec<(usize, f64)> {
        let (mut features, mut next) = (vec![(0, 1.0)], 1);
        for scaling in self.columns.iter().filter_map(ColumnEncoding::scaling) {
            features.push((next, -scaling.mean / scaling.deviation));
            next += scaling.width();
        }
        features
    }

    /// The first feature of a column, and its scaling, if it holds numbers that vary.
    fn number(&self, index: usize) -> Option<(usize, &Scaling)> {
        Some((self.firsts[index][0], self.columns[index].scaling()?))
    }

    pub(super) fn slope(&self, index: usize) -> Option<(usize, f64)> {
        let (feature, scaling) = self.number(index)?;
        Some((feature, scaling.deviation.recip()))
    }

    pub(super) fn features_of(&self, index: usize, cell: f64) -> Vec<(usize, f64)> {
        let (column, first_flag) = (&self.columns[index], self.firsts[index][1]);
        let numbers = self.number(index).map(|(first, scaling)| {
            let mut values = Vec::new();
            scaling.encode(&[cell], &mut values);
            values[0] = scaling.bounded(cell) / scaling.deviation;
            (first..).zip(values)
        });
        let flag = column.flag_of(cell + 0.0).map(|at| (first_flag + at, 1.0));
        numbers.into_iter().flatten().chain(flag).collect()
    }

    pub(super) fn encode(&self, x: &dyn AnyRows, rows: &[usize]) -> Result<FeatureBlock> {
        let mut numbers = memory::with_capacity(FEATURES, self.numbers * rows.len())?;
        numbers.resize(rows.len(), 1.0);
        let mut flags = Vec::new();
        let mut cells = vec![0.0; rows.len()];
        let mut first_flag = self.numbers;
        for (index, column) in self.columns.iter().enumerate() {
            x.copy(index, rows, &mut cells);
            check_finite(index, rows, &cells)?;
            if let Some(scaling) = column.scaling() {
                scaling.encode(&cells, &mut numbers);
            }
            let count = column.flags();
            if count == 0 {
                continue;
            }
            for (row, &cell) in cells.iter().enumerate() {
                flags.extend(column.flag_of(cell).map(|at| Flag {
                    row: row as u32,
                    feature: (first_flag + at) as u32,
                }));
            }
            first_flag += count;
        }
        Ok(FeatureBlock::new(rows.len(), numbers, &flags))
    }
}
