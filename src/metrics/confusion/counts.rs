//! The counts of a confusion matrix, by class position and without the labels.

use std::sync::OnceLock;

use super::cells::{self, MatrixCell};
use super::{sample, sizes};
use crate::metrics::BinaryCounts;
use crate::metrics::basis::Basis;
use crate::metrics::sample::{WeightProfile, WeightSummary};

/// If restated: each class's effective sample size. If sampled: a profile for each occupied cell.
pub(super) type MatrixBasis = Basis<Vec<f64>, Vec<WeightProfile>>;

#[derive(Debug, Clone)]
pub(super) struct MatrixCounts {
    pub(super) classes: usize,
    /// The occupied cells, row by row.
    pub(super) cells: Vec<MatrixCell>,
    pub(super) basis: MatrixBasis,
    /// Computed on first use, so never for a batch that is only merged.
    per_class: OnceLock<Vec<BinaryCounts>>,
}

impl MatrixCounts {
    /// `cells` may be unsorted, repeated or empty, unless the `basis` has a profile for each.
    pub(super) fn new(classes: usize, cells: Vec<MatrixCell>, basis: MatrixBasis) -> Self {
        Self::from_compact(classes, cells::compact(cells), basis)
    }

    /// `cells` are occupied, distinct and sorted.
    pub(super) fn from_compact(classes: usize, cells: Vec<MatrixCell>, basis: MatrixBasis) -> Self {
        Self {
            classes,
            cells,
            basis,
            per_class: OnceLock::new(),
        }
    }

    /// Counts rows with sampling weights.
    pub(super) fn of_sample(classes: usize, codes: [&[u32]; 2], weights: &[f64]) -> Self {
        let (cells, profiles) = sample::of_rows(codes, weights);
        Self::from_compact(classes, cells, Basis::Sampled(profiles))
    }

    pub(super) fn total(&self) -> f64 {
        cells::total(&self.cells)
    }

    /// Each cell with its sampling weights. A row without a sampling weight weighs 1.
    pub(super) fn summaries(&self) -> impl Iterator<Item = (MatrixCell, WeightSummary)> + Clone {
        (self.cells.iter().enumerate()).map(|(at, &cell)| match &self.basis {
            Basis::Sampled(profiles) => (cell, WeightSummary::new(cell.count, profiles[at])),
            _ => (cell, WeightSummary::counted(cell.count)),
        })
    }

    /// Each class's counts against the rest.
    pub(super) fn per_class(&self) -> &[BinaryCounts] {
        self.per_class.get_or_init(|| {
            let counted = || cells::per_class(&self.cells, self.classes);
            match &self.basis {
                Basis::Counted => counted(),
                Basis::Derived => counted().into_iter().map(BinaryCounts::derived).collect(),
                Basis::Restated(rows) => sizes::restated_classes(&self.cells, counted(), rows),
                Basis::Sampled(_) => {
                    sample::per_class(&Vec::from_iter(self.summaries()), self.classes)
                }
            }
        })
    }
}
