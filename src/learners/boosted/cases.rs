//! The rows of one booster, without their float and label types.

use crate::base::weights::{WeightKind, Weights};
use crate::calibration::{effective_row, one_row};
use crate::learners::folds;
use crate::learners::rows::AnyRows;

/// How errors name the memory of a fit.
pub(super) const WORKSPACE: &str = "the working arrays of the boosted fit";

/// Some rows of `x`, to train on or to hold out.
#[derive(Clone, Copy)]
pub(super) struct Cases<'a> {
    pub(super) x: &'a dyn AnyRows,
    /// The columns of category codes, ascending.
    pub(super) categorical: &'a [usize],
    pub(super) classes: usize,
    /// The class of every row of `x`.
    pub(super) codes: &'a [u32],
    /// For every row of `x`, what is added to the logit of one class.
    pub(super) offsets: Option<(usize, &'a [f64])>,
    /// For every row of `x`, the id of its unit: rows in one unit, such as duplicates or a group,
    /// are not independent.
    pub(super) units: Option<&'a [usize]>,
    /// The rows that take part. None weighs 0.
    pub(super) rows: &'a [usize],
    /// One for each of `rows`.
    pub(super) weights: &'a Weights<'a>,
}

impl Cases<'_> {
    pub(super) fn outputs(&self) -> usize {
        if self.classes == 2 { 1 } else { self.classes }
    }

    /// The weights, if they are numbers of cases. Equal rows are then not treated as duplicates.
    pub(super) fn counts(&self) -> Option<&[f64]> {
        let weights = self.weights.values();
        weights.filter(|all| self.weights.kind() == WeightKind::Counts && folds::can_deal(all))
    }

    /// The class and the weight of each row.
    pub(super) fn labels(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        let each = self.rows.iter().enumerate();
        each.map(|(at, &row)| (self.codes[row] as usize, self.weights.get(at)))
    }

    /// Each class's total weight, and its rows.
    fn sizes(&self) -> Vec<(f64, f64)> {
        let mut sizes = vec![(0.0, 0.0); self.classes];
        for (class, weight) in self.labels() {
            sizes[class] = (sizes[class].0 + weight, sizes[class].1 + 1.0);
        }
        sizes
    }

    pub(super) fn masses(&self) -> Vec<f64> {
        self.sizes().iter().map(|size| size.0).collect()
    }

    /// The weight that is as much evidence as one row. Penalties are stated in rows.
    pub(super) fn one_row(&self) -> f64 {
        match self.weights.kind() {
            WeightKind::Counts => one_row(&self.sizes()),
            WeightKind::Sampled => effective_row(self.labels(), &self.masses()),
        }
    }

    /// The offset of one row's `output`.
    pub(super) fn offset(&self, row: usize, output: usize) -> f64 {
        match (self.offsets, self.classes) {
            (Some((0, offsets)), 2) => -offsets[row],
            (Some((class, offsets)), classes) if classes == 2 || class == output => offsets[row],
            _ => 0.0,
        }
    }
}
