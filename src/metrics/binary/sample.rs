//! The four counts of sampled rows.

use super::BinaryCounts;
use crate::metrics::basis::Basis;
use crate::metrics::sample::{self, WeightSummary};
use crate::metrics::share::usable_size;

impl BinaryCounts {
    /// The counts of sampled rows, in the order TP, FP, FN, TN.
    pub(crate) fn from_summaries(summaries: [WeightSummary; 4]) -> Self {
        Self::from_cells(summaries.map(|summary| summary.total))
            .with_basis(Basis::Sampled(summaries.map(WeightSummary::profile)))
    }

    /// The weights in each cell. A row without a sampling weight weighs 1. `None` if they are
    /// unknown.
    pub(in crate::metrics) fn summaries(&self) -> Option<[WeightSummary; 4]> {
        let cells = self.cells();
        match self.basis {
            Basis::Counted => Some(cells.map(WeightSummary::counted)),
            Basis::Sampled(profiles) => {
                Some([0, 1, 2, 3].map(|at| WeightSummary::new(cells[at], profiles[at])))
            }
            Basis::Restated(_) | Basis::Derived => None,
        }
    }
}

/// The weight of an unseen row of each cell.
pub(super) fn unseen_weights([tp, fp, fn_, tn]: [WeightSummary; 4]) -> [f64; 4] {
    let sides = sample::unseen_weights(&[[tp, fp], [fn_, tn]]);
    [sides[0][0], sides[0][1], sides[1][0], sides[1][1]]
}

/// For each cell, the effective sample size of its class if all rows of the class weighed like
/// those in the cell, with two unseen rows added to the cell.
pub(in crate::metrics) fn restated_sizes(summaries: [WeightSummary; 4]) -> [f64; 4] {
    let unseen = unseen_weights(summaries);
    [0, 1, 2, 3].map(|cell| {
        let class = summaries[cell].total + summaries[cell ^ 2].total;
        usable_size(class / summaries[cell].with_rows(2.0, unseen[cell]).typical)
    })
}
