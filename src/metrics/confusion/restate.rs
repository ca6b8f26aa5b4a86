//! A matrix at another prevalence, and the sample sizes behind its rates.

use super::cells::{self, Cell};
use super::{ConfusionMatrix, MatrixBasis, sample};
use crate::base::label;
use crate::metrics::basis::Basis;
use crate::metrics::binary::CountsBasis;
use crate::metrics::share::usable_size;
use crate::metrics::{BinaryCounts, restate};
use crate::prevalence::Prevalence;
use crate::{Error, Label, Result};

/// How many rows of the heaviest class a count is taken to have missed. That class has few rows, so
/// its errors often go unseen.
const UNSEEN: f64 = 2.0;

impl<L: Label> ConfusionMatrix<L> {
    /// The matrix to expect at another prevalence: what precision will be in production.
    ///
    /// Each row is rescaled to its class's share of the same total, so recalls stay as they are. A
    /// class that `prevalence` lacks is left with no actual rows. This assumes that only the class
    /// mix changes, not the cases within a class, nor the classifier. Intervals still rest on the
    /// rows that were counted. With sampling weights that differ within a class, they take every
    /// row to be as heavy as the heaviest; [`BinaryCounts::at_prevalence`] gives narrower ones.
    ///
    /// ```
    /// use counterweight::{metrics::ConfusionMatrix, ndarray::array, prevalence::Prevalence};
    ///
    /// let counts = array![[90.0, 10.0], [10.0, 90.0]];
    /// let tested = ConfusionMatrix::from_counts(&counts, ["fraud", "ok"])?;
    /// assert_eq!(tested.class(&"fraud")?.precision(), Some(0.9));
    ///
    /// let deployed = tested.at_prevalence(&Prevalence::new([("fraud", 0.01), ("ok", 0.99)])?)?;
    /// assert!(deployed.class(&"fraud")?.precision() < Some(0.09));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `prevalence` gives a share to a class that has no actual rows here.
    pub fn at_prevalence(&self, prevalence: &Prevalence<L>) -> Result<Self> {
        let total = self.total();
        let mut masses = vec![0.0; self.classes.len()];
        for (class, share) in prevalence.iter().filter(|&(_, share)| share > 0.0) {
            let at = label::require_in_rows("prevalence", ("actual", &self.classes), class)?;
            if self.per_class[at].positives() == 0.0 {
                let remedy = "measure on rows of that class, or give it a share of 0";
                return Err(Error::missing_class("actual", class, remedy));
            }
            masses[at] = restate::restated(share, total)?;
        }
        let cells = self.cells.iter().map(|&cell| {
            let class = cell.actual as usize;
            let count = cell.count / self.per_class[class].positives() * masses[class];
            Cell { count, ..cell }
        });
        let (classes, declared) = (self.classes.clone(), self.declared.clone());
        let rows = match self.basis {
            Basis::Sampled(_) => sample::restated_sizes(&self.loads(), &self.per_class),
            _ => self.per_class.iter().map(BinaryCounts::positives).collect(),
        };
        let basis = self.basis.clone().restated(rows);
        Ok(Self::from_cells(classes, declared, cells.collect()).with_basis(basis))
    }

    /// Gives a newly built matrix, and each class's counts, another basis.
    pub(super) fn with_basis(mut self, basis: MatrixBasis) -> Self {
        let of_class = match &basis {
            Basis::Counted => return self,
            Basis::Sampled(_) => {
                self.basis = basis;
                self.per_class = sample::per_class(&self.loads(), self.classes.len());
                return self;
            }
            Basis::Restated(rows) => self.class_bases(rows),
            Basis::Derived => vec![Basis::Derived; self.classes.len()],
        };
        for (counts, basis) in self.per_class.iter_mut().zip(of_class) {
            *counts = counts.with_basis(basis);
        }
        Self { basis, ..self }
    }

    /// A class's negative rows are those of all other classes, which weigh differently.
    fn class_bases(&self, rows: &[f64]) -> Vec<CountsBasis> {
        let (total, weights) = (self.total(), self.row_weights(rows));
        let squares = cells::per_class(&self.squares(&weights), rows.len());
        let heaviest = |skipped: Option<usize>| {
            let others = (0..rows.len()).filter(|&at| Some(at) != skipped);
            others.max_by(|&a, &b| weights[a].total_cmp(&weights[b]))
        };
        let (first, second) = (heaviest(None), heaviest(heaviest(None)));
        let basis = |at: usize| {
            let other = if Some(at) == first { second } else { first };
            let (counts, squares) = (self.per_class[at].cells(), squares[at].cells());
            let [fp, tn] = [1, 3].map(|cell| {
                let load = [counts[cell] / total, squares[cell]];
                let weight = row_weight(load, other.map_or(0.0, |other| weights[other]));
                usable_size(self.per_class[at].negatives() / total / weight)
            });
            Basis::Restated([rows[at], fp, rows[at], tn])
        };
        (0..rows.len()).map(basis).collect()
    }

    /// How many rows the matrix is worth if all are like those predicted rightly, and wrongly.
    pub(super) fn accuracy_sizes(&self, rows: &[f64]) -> [f64; 2] {
        let (total, weights) = (self.total(), self.row_weights(rows));
        let mut loads = [[0.0; 2]; 2];
        for (cell, square) in self.cells.iter().zip(self.squares(&weights)) {
            let load = &mut loads[usize::from(cell.actual != cell.predicted)];
            *load = [load[0] + cell.count / total, load[1] + square.count];
        }
        let heaviest = weights.into_iter().fold(0.0, f64::max);
        loads.map(|load| row_weight(load, heaviest).recip())
    }

    /// For each class, the share of the total that one of its `rows` stands for.
    fn row_weights(&self, rows: &[f64]) -> Vec<f64> {
        let (total, classes) = (self.total(), self.per_class.iter().zip(rows));
        (classes.map(|(counts, &rows)| counts.positives() / total / usable_size(rows))).collect()
    }

    /// For each cell, the sum of its rows' squared `weights`.
    fn squares(&self, weights: &[f64]) -> Vec<Cell> {
        let total = self.total();
        let square = |&cell: &Cell| Cell {
            count: cell.count / total * weights[cell.actual as usize],
            ..cell
        };
        self.cells.iter().map(square).collect()
    }
}

/// The weight of equal rows whose total varies as much as that of rows with these sums of weights
/// and of their squares.
fn row_weight([sum, squares]: [f64; 2], heaviest: f64) -> f64 {
    (squares + UNSEEN * heaviest * heaviest) / (sum + UNSEEN * heaviest)
}
