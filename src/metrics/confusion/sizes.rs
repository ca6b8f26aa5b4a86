//! Effective sample sizes for a matrix that was restated at another prevalence.
//!
//! Restating gives the rows of each actual class a weight of their own. Throughout, `rows` has the
//! effective sample size of each class before restating, and weights are shares of the total.

use super::cells::{self, MatrixCell};
use crate::metrics::BinaryCounts;
use crate::metrics::basis::Basis;
use crate::metrics::share::usable_size;

/// How many unseen rows of the heaviest class each count allows for. That class has few rows, so
/// the sample often misses its errors.
const UNSEEN: f64 = 2.0;

/// Gives each class's counts their effective sample sizes. The negative rows of a class are those
/// of all other classes, whose weights differ.
pub(super) fn restated_classes(
    cells: &[MatrixCell],
    per_class: Vec<BinaryCounts>,
    rows: &[f64],
) -> Vec<BinaryCounts> {
    let total = cells::total(cells);
    let weights = row_weights(&per_class, rows, total);
    let squares = cells::per_class(&squares(cells, &weights, total), rows.len());
    let heaviest = |skipped: Option<usize>| {
        let others = (0..rows.len()).filter(|&at| Some(at) != skipped);
        others.max_by(|&a, &b| weights[a].total_cmp(&weights[b]))
    };
    let (first, second) = (heaviest(None), heaviest(heaviest(None)));
    let with_sizes = |(at, counts): (usize, BinaryCounts)| {
        let other = if Some(at) == first { second } else { first };
        let [fp, tn] = [1, 3].map(|cell| {
            let sums = [counts.cells()[cell] / total, squares[at].cells()[cell]];
            let weight = typical_weight(sums, other.map_or(0.0, |other| weights[other]));
            usable_size(counts.negatives() / total / weight)
        });
        counts.with_basis(Basis::Restated([rows[at], fp, rows[at], tn]))
    };
    per_class.into_iter().enumerate().map(with_sizes).collect()
}

/// The matrix's effective sample size if all rows weighed like the correct predictions, and if all
/// weighed like the wrong ones.
pub(super) fn for_accuracy(
    cells: &[MatrixCell],
    per_class: &[BinaryCounts],
    rows: &[f64],
) -> [f64; 2] {
    let total = cells::total(cells);
    let weights = row_weights(per_class, rows, total);
    let mut outcomes = [[0.0; 2]; 2];
    for (cell, square) in cells.iter().zip(squares(cells, &weights, total)) {
        let sums = &mut outcomes[usize::from(cell.actual != cell.predicted)];
        *sums = [sums[0] + cell.count / total, sums[1] + square.count];
    }
    let heaviest = weights.into_iter().fold(0.0, f64::max);
    outcomes.map(|sums| typical_weight(sums, heaviest).recip())
}

/// The weight of one row of each class.
fn row_weights(per_class: &[BinaryCounts], rows: &[f64], total: f64) -> Vec<f64> {
    let classes = per_class.iter().zip(rows);
    (classes.map(|(counts, &rows)| counts.positives() / total / usable_size(rows))).collect()
}

/// For each cell, the sum of its rows' squared `weights`.
fn squares(cells: &[MatrixCell], weights: &[f64], total: f64) -> Vec<MatrixCell> {
    let square = |&cell: &MatrixCell| MatrixCell {
        count: cell.count / total * weights[cell.actual as usize],
        ..cell
    };
    cells.iter().map(square).collect()
}

/// Σw² / Σw, after adding the unseen rows to both sums.
fn typical_weight([sum, squares]: [f64; 2], heaviest: f64) -> f64 {
    (squares + UNSEEN * heaviest * heaviest) / (sum + UNSEEN * heaviest)
}
