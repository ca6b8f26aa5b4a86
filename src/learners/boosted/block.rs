//! The bins of a few rows, laid out for routing them through a tree.

use super::feature::{Bins, FeatureSet};
use crate::learners::rows::AnyRows;

/// The rows in a full block. A position in it is a `u8`.
pub(super) const ROWS: usize = 256;

/// One value for each row of a block.
pub(super) type BinColumn = [u8; ROWS];

#[derive(Debug)]
pub(super) enum BinBlock {
    /// One for each feature.
    Dense(Vec<BinColumn>),
    Sparse(SparseBins),
}

/// The cells that sparse rows store.
#[derive(Debug)]
pub(super) struct SparseBins {
    by_row: Vec<SparseBin>,
    /// Where each row starts in `by_row`, and where the last ends.
    starts: Vec<usize>,
    by_feature: Vec<SparseBin>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SparseBin {
    pub(super) feature: u32,
    row: u8,
    pub(super) bin: u8,
}

impl BinBlock {
    /// Bins at most [`ROWS`] `rows` of `x`.
    pub(super) fn new(layout: &FeatureSet, x: &dyn AnyRows, rows: &[usize]) -> Self {
        if x.is_sparse() {
            return Self::Sparse(SparseBins::new(layout, x, rows));
        }
        let (mut cells, mut columns) = ([0.0; ROWS], vec![[0; ROWS]; layout.features.len()]);
        for (feature, column) in layout.features.iter().zip(&mut columns) {
            x.copy(feature.column, rows, &mut cells);
            let each = column.iter_mut().zip(&cells[..rows.len()]);
            // Each arm compiles to a loop of its own.
            match &feature.bins {
                bins @ Bins::Numbers(_) => each.for_each(|(bin, &cell)| *bin = bins.of(cell)),
                bins @ Bins::Levels(_) => each.for_each(|(bin, &cell)| *bin = bins.of(cell)),
            }
        }
        Self::Dense(columns)
    }

    /// The bins of one feature, which for sparse rows are written into `scratch`.
    #[inline]
    pub(super) fn column<'a>(
        &'a self,
        layout: &FeatureSet,
        feature: usize,
        scratch: &'a mut BinColumn,
    ) -> &'a BinColumn {
        match self {
            Self::Dense(columns) => &columns[feature],
            Self::Sparse(SparseBins { by_feature, .. }) => {
                scratch.fill(layout.zeros[feature]);
                let first = by_feature.partition_point(|cell| (cell.feature as usize) < feature);
                let cells = by_feature[first..].iter();
                for cell in cells.take_while(|cell| cell.feature as usize == feature) {
                    scratch[usize::from(cell.row)] = cell.bin;
                }
                scratch
            }
        }
    }
}

impl SparseBins {
    fn new(layout: &FeatureSet, x: &dyn AnyRows, rows: &[usize]) -> Self {
        let (mut by_row, mut starts) = (Vec::new(), vec![0]);
        for (at, &row) in rows.iter().enumerate() {
            x.each_stored(row, &mut |column, cell| {
                by_row.extend(
                    layout
                        .of_column(column)
                        .map(|(position, feature)| SparseBin {
                            feature: position as u32,
                            row: at as u8,
                            bin: feature.bins.of(cell),
                        }),
                );
            });
            starts.push(by_row.len());
        }
        let mut by_feature = by_row.clone();
        by_feature.sort_unstable();
        Self {
            by_row,
            starts,
            by_feature,
        }
    }

    /// The cells of one row, in the order of their features.
    pub(super) fn row(&self, row: usize) -> &[SparseBin] {
        &self.by_row[self.starts[row]..self.starts[row + 1]]
    }
}
