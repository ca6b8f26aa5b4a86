//! The four counts of sampled rows.

use super::BinaryCounts;
use crate::metrics::basis::Basis;
use crate::metrics::sample::{self, Load};
use crate::metrics::share::usable_size;

impl BinaryCounts {
    /// The counts of sampled rows, in the order TP, FP, FN, TN.
    pub(crate) fn from_loads(loads: [Load; 4]) -> Self {
        Self::from_cells(loads.map(|load| load.total))
            .with_basis(Basis::Sampled(loads.map(Load::spread)))
    }

    /// The weights in each cell, where a row that was counted weighs 1. `None` if they are unknown.
    pub(in crate::metrics) fn loads(&self) -> Option<[Load; 4]> {
        let cells = self.cells();
        match self.basis {
            Basis::Counted => Some(cells.map(Load::counted)),
            Basis::Sampled(spreads) => {
                Some([0, 1, 2, 3].map(|at| Load::new(cells[at], spreads[at])))
            }
            Basis::Restated(_) | Basis::Derived => None,
        }
    }
}

/// The weight of an unseen row of each cell.
pub(super) fn unseen_weights([tp, fp, fn_, tn]: [Load; 4]) -> [f64; 4] {
    let sides = sample::unseen_weights(&[[tp, fp], [fn_, tn]]);
    [sides[0][0], sides[0][1], sides[1][0], sides[1][1]]
}

/// For each cell, the rows that its class is worth if all are like its own and two unseen ones.
pub(in crate::metrics) fn restated_sizes(loads: [Load; 4]) -> [f64; 4] {
    let unseen = unseen_weights(loads);
    [0, 1, 2, 3].map(|cell| {
        let class = loads[cell].total + loads[cell ^ 2].total;
        usable_size(class / loads[cell].with_rows(2.0, unseen[cell]).typical)
    })
}
