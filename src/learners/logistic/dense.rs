//! How the columns of an array or a table become features.

use super::block::{Block, Flag};
use super::scaling::Scaling;
use crate::base::{memory, parallel};
use crate::learners::rows::AnyRows;
use crate::{Error, Result};

pub(super) const CELL: &str = "a finite number, or NaN for a missing one";
pub(super) const FEATURES: &str = "the features of the logistic model";

/// Copies cells, and refuses an infinite one.
fn read(x: &dyn AnyRows, column: usize, rows: &[usize], cells: &mut [f64]) -> Result<()> {
    x.copy(column, rows, cells);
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
pub(super) struct Column {
    pub(super) values: Values,
    /// Whether a cell was missing. If so, a flag marks gaps, after the flags of any levels.
    pub(super) gaps: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Values {
    /// Numbers that vary by no more than rounding, and so say nothing.
    Constant,
    Numbers(Scaling),
    /// Category codes, ascending.
    Levels(Vec<f64>),
}

impl Values {
    fn levels(mut cells: Vec<f64>) -> Self {
        cells.retain(|cell| !cell.is_nan());
        cells.sort_unstable_by(f64::total_cmp);
        cells.dedup();
        cells.shrink_to_fit();
        Self::Levels(cells)
    }
}

impl Column {
    fn numbers(&self) -> usize {
        self.scaling().map_or(0, Scaling::width)
    }

    fn flags(&self) -> usize {
        let levels = match &self.values {
            Values::Levels(levels) => levels.len(),
            _ => 0,
        };
        levels + usize::from(self.gaps)
    }

    /// Which of its flags a cell sets.
    #[inline]
    fn flag_of(&self, cell: f64) -> Option<usize> {
        match &self.values {
            _ if cell.is_nan() => self.gaps.then(|| self.flags() - 1),
            Values::Levels(levels) => levels.binary_search_by(|l| l.total_cmp(&cell)).ok(),
            _ => None,
        }
    }

    fn scaling(&self) -> Option<&Scaling> {
        match &self.values {
            Values::Numbers(scaling) => Some(scaling),
            _ => None,
        }
    }
}

/// The columns of a table, and how many features they make.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Dense {
    pub(super) columns: Vec<Column>,
    /// The features that are numbers, the constant among them.
    pub(super) numbers: usize,
    /// All features.
    pub(super) width: usize,
    /// Each column's first feature among the numbers, and among the flags.
    firsts: Vec<[usize; 2]>,
}

impl Dense {
    pub(super) fn new(columns: Vec<Column>) -> Result<Self> {
        let numbers = 1 + columns.iter().map(Column::numbers).sum::<usize>();
        let width = numbers + columns.iter().map(Column::flags).sum::<usize>();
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
        memory::probe::<Column>(FEATURES, ncols)?;
        let mut is_categorical = vec![false; ncols];
        for &column in categorical {
            is_categorical[column] = true;
        }
        let numbers = is_categorical.iter().filter(|&&is| !is).count();
        memory::probe::<f64>(FEATURES, memory::area(FEATURES, rows.len(), 1 + numbers)?)?;

        let fit_column = |column: usize| {
            let mut cells = memory::filled(FEATURES, rows.len(), 0.0)?;
            read(x, column, rows, &mut cells)?;
            let gaps = cells.iter().any(|cell| cell.is_nan());
            let values = if is_categorical[column] {
                Values::levels(cells)
            } else {
                Scaling::fit(&cells, shares)?.map_or(Values::Constant, Values::Numbers)
            };
            Ok(Column { values, gaps })
        };
        let per_task = parallel::rows_per_chunk(rows.len());
        let parts = parallel::try_map_ranges(ncols, per_task, |columns| {
            columns.map(fit_column).collect::<Result<Vec<_>>>()
        })?;
        Self::new(parts.into_iter().flatten().collect())
    }

    pub(super) fn origin(&self) -> Vec<(usize, f64)> {
        let (mut features, mut next) = (vec![(0, 1.0)], 1);
        for scaling in self.columns.iter().filter_map(Column::scaling) {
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

    pub(super) fn step(&self, index: usize, cell: f64) -> Vec<(usize, f64)> {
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

    pub(super) fn encode(&self, x: &dyn AnyRows, rows: &[usize]) -> Result<Block> {
        let mut numbers = memory::with_capacity(FEATURES, self.numbers * rows.len())?;
        numbers.resize(rows.len(), 1.0);
        let mut flags = Vec::new();
        let mut cells = vec![0.0; rows.len()];
        let mut first_flag = self.numbers;
        for (index, column) in self.columns.iter().enumerate() {
            read(x, index, rows, &mut cells)?;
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
        Ok(Block::new(rows.len(), numbers, &flags))
    }
}
