//! How sparse rows become features: one for each column that training saw a value in.
//!
//! Centring would fill the zeros in, and dividing by the standard deviation would let a word that
//! occurs once outweigh all others. So a column is scaled by its nonzero values alone.

use super::block::{FeatureBlock, Flag};
use super::dense::{FEATURES, infinite};
use crate::base::{memory, order};
use crate::learners::rows::AnyRows;
use crate::{Error, Result};

/// Scaled values are clipped to this magnitude. Saved coefficients depend on it.
const BOUND: f64 = 10.0;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Sparse {
    pub(super) ncols: usize,
    /// The columns that had a value in training, ascending. Their features follow the constant.
    pub(super) columns: Vec<usize>,
    /// For each of `columns`, the median magnitude of its nonzero values.
    pub(super) units: Vec<f64>,
}

impl Sparse {
    /// Learns from `rows`.
    pub(super) fn fit(x: &dyn AnyRows, rows: &[usize]) -> Result<Self> {
        let (mut keys, mut sizes) = (Vec::new(), Vec::new());
        for &row in rows {
            x.each_stored(row, &mut |column, cell| {
                if cell.is_finite() && cell.abs() >= f64::MIN_POSITIVE {
                    keys.push((column as u64, sizes.len()));
                    sizes.push(cell.abs());
                }
            });
        }
        order::sort_keys(&mut keys);
        let (mut columns, mut units, mut own) = (Vec::new(), Vec::new(), Vec::new());
        for cells in keys.chunk_by(|a, b| a.0 == b.0) {
            own.clear();
            own.extend(cells.iter().map(|&(_, at)| sizes[at]));
            // The lower of two, in case the other is a sentinel.
            let middle = (own.len() - 1) / 2;
            columns.push(cells[0].0 as usize);
            units.push(*own.select_nth_unstable_by(middle, f64::total_cmp).1);
        }
        if u32::try_from(columns.len() + 1).is_err() {
            let (what, elements) = (FEATURES, columns.len());
            return Err(Error::TooLarge { what, elements });
        }
        Ok(Self {
            ncols: x.ncols(),
            columns,
            units,
        })
    }

    /// The position of `column` among those seen in training.
    fn position(&self, column: usize) -> Option<usize> {
        // It is below the column's index by at most the number of unseen columns.
        let first = column.saturating_sub(self.ncols - self.columns.len());
        let candidates = self
            .columns
            .get(first..self.columns.len().min(column + 1))?;
        candidates.binary_search(&column).ok().map(|at| first + at)
    }

    /// A cell's feature, and its value there. Nothing for a missing value or an unseen column.
    pub(super) fn features_of(&self, column: usize, cell: f64) -> Option<(usize, f64)> {
        let at = self.position(column)?;
        let value = (cell / self.units[at]).clamp(-BOUND, BOUND);
        (!value.is_nan()).then_some((1 + at, value))
    }

    pub(super) fn slope(&self, column: usize) -> Option<(usize, f64)> {
        let at = self.position(column)?;
        Some((1 + at, self.units[at].recip()))
    }

    /// The features of a few rows.
    pub(super) fn encode(&self, x: &dyn AnyRows, rows: &[usize]) -> Result<FeatureBlock> {
        let (mut flags, mut values, mut fault) = (Vec::new(), Vec::new(), None);
        for (at, &row) in rows.iter().enumerate() {
            x.each_stored(row, &mut |column, cell| {
                if cell.is_infinite() {
                    fault.get_or_insert_with(|| infinite(row, column, cell));
                } else if let Some((feature, value)) = self.features_of(column, cell) {
                    let (row, feature) = (at as u32, feature as u32);
                    flags.push(Flag { row, feature });
                    values.push(value);
                }
            });
        }
        let constant = memory::filled(FEATURES, rows.len(), 1.0)?;
        fault.map_or(Ok(FeatureBlock::with_values(constant, flags, values)), Err)
    }
}
