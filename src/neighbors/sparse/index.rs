//! The search through an inverted index: for each column, the candidates that have a value in it.
//!
//! A squared distance is ‖q‖² + ‖r‖² − 2 q · r, and the index gives the products with all rows
//! that share a column with the query. The others have a product of 0, and are taken in the order
//! of their lengths. That form cancels, so it only screens, and what passes is measured.
//!
//! With u = ε / 2, N = ‖q‖² + ‖r‖² and at most m values in a row, the form is within 2(m + 6)uN of
//! the true squared distance, and the deciding sum within 2(2m + 5)uN. Lowering both lengths by
//! (4m + 32)ε of themselves covers the two.

use super::{Runs, SparsePoints, Stored, WHAT};
use crate::Result;
use crate::base::progress::Meter;
use crate::base::{memory, order, parallel};
use crate::neighbors::lists::{self, Entry, Lists, Member, Query};

/// Each task allocates for all candidates, so there are only about this many.
const TASKS: usize = 64;
const QUERIES_PER_REPORT: usize = 64;
/// Below this squared length no product overflows.
const LONGEST: f64 = 1e300;

/// Fills the lists of `members`. `names` has the point of each member's row, and `ranks` its rank.
pub(in crate::neighbors) fn search(
    points: &SparsePoints,
    (names, ranks): (&[usize], &[u32]),
    members: &[Member],
    lists: &mut Lists,
    meter: &Meter<'_>,
) -> Result<()> {
    let index = Index::new(points, names, ranks, members)?;
    let by_row = (0..).zip(lists.by_row(members, names.len()));
    let mut queries: Vec<Query<'_>> = by_row
        .filter_map(|(row, list)| Some((row, list?)))
        .collect();
    let size = (queries.len() / TASKS).max(QUERIES_PER_REPORT);
    let done = parallel::map(queries.chunks_mut(size), |queries| {
        meter.check()?;
        let mut scratch = Scratch {
            products: memory::filled(WHAT, index.rows.len(), 0.0)?,
            measured_for: memory::filled(WHAT, index.rows.len(), u32::MAX)?,
            order: Vec::new(),
        };
        for queries in queries.chunks_mut(QUERIES_PER_REPORT) {
            for (row, list) in &mut *queries {
                index.fill(*row, list, &mut scratch);
            }
            meter.advance(queries.len() as u64 * index.rows.len() as u64)?;
        }
        Ok(())
    });
    done.into_iter().collect()
}

struct Index<'a> {
    points: &'a SparsePoints,
    names: &'a [usize],
    ranks: &'a [u32],
    shrink: f64,
    /// The candidates from the shortest on, and their lowered squared lengths.
    rows: Vec<u32>,
    lengths: Vec<f64>,
    /// For each column, positions among those and scaled values.
    columns: Runs,
}

struct Scratch {
    /// For each candidate, its product with the query, and the last query that measured it.
    products: Vec<f64>,
    measured_for: Vec<u32>,
    /// The query's cells, by the number of candidates that have their column.
    order: Vec<(u64, usize)>,
}

impl<'a> Index<'a> {
    fn new(
        points: &'a SparsePoints,
        names: &'a [usize],
        ranks: &'a [u32],
        members: &[Member],
    ) -> Result<Self> {
        let most = names
            .iter()
            .map(|&name| points.row(name).len())
            .fold(0, usize::max);
        let shrink = 1.0 - (4 * most + 32) as f64 * f64::EPSILON;
        let candidates = members.iter().filter(|member| member.candidate);
        let length = |row: usize| lowered_length(points, names[row], shrink);
        // The bits of a length sort as it does, but for the sign of −∞ and −0.
        let key = |row: usize| match length(row) {
            f64::NEG_INFINITY => (0, row),
            length => (length.abs().to_bits() + 1, row),
        };
        let mut order: Vec<_> = candidates.map(|member| key(member.row as usize)).collect();
        order::sort_keys(&mut order);
        let lengths = order.iter().map(|&(_, row)| length(row)).collect();
        let rows: Vec<u32> = order.iter().map(|&(_, row)| row as u32).collect();
        let named = rows.iter().map(|&row| names[row as usize]);
        let mut columns = points.rows.transposed(named, points.scales.len())?;
        for (ends, scale) in columns.starts.windows(2).zip(&points.scales) {
            columns.cells[ends[0]..ends[1]]
                .iter_mut()
                .for_each(|cell| cell.1 *= scale);
        }
        Ok(Self {
            points,
            names,
            ranks,
            shrink,
            rows,
            lengths,
            columns,
        })
    }

    fn fill(&self, query: u32, list: &mut [Entry], scratch: &mut Scratch) {
        let Scratch {
            products,
            measured_for,
            order,
        } = scratch;
        let (points, name) = (self.points, self.names[query as usize]);
        let own = lowered_length(points, name, self.shrink);
        // The smallest normal number covers what underflows.
        let gate_of = |list: &[Entry]| lists::limit(list) - own + f64::MIN_POSITIVE;
        let mut measure = |at: usize| {
            let row = self.rows[at];
            if row != query && std::mem::replace(&mut measured_for[at], query) != query {
                let squared = points.between(name, self.names[row as usize]);
                lists::offer(list, Entry::new(squared, self.ranks[row as usize], row));
            }
            gate_of(list)
        };

        // Rows that share a rare column are likely to be near, and narrow the gate early.
        let cells = points.row(name);
        let sharing = |cell: &Stored| self.columns.get(cell.0 as usize).len() as u64;
        order.clear();
        order.extend(cells.iter().map(sharing).zip(0..));
        order::sort_keys(order);
        let cells = order.iter().map(|&(_, at)| cells[at]);
        for (column, value) in cells.clone() {
            let twice = 2.0 * (value * points.scales[column as usize]);
            for &(at, other) in self.columns.get(column as usize) {
                products[at as usize] += twice * other;
            }
        }
        let mut gate = f64::INFINITY;
        for (column, _) in cells {
            for &(at, _) in self.columns.get(column as usize) {
                let bound = self.lengths[at as usize] - std::mem::take(&mut products[at as usize]);
                if bound <= gate {
                    gate = measure(at as usize);
                }
            }
        }
        for (at, &length) in self.lengths.iter().enumerate() {
            if length > gate {
                break;
            }
            gate = measure(at);
        }
    }
}

/// A row's squared length times `shrink`. It is −∞ for a row so long that its products prove
/// nothing, which thus passes every gate in the order of lengths.
fn lowered_length(points: &SparsePoints, row: usize, shrink: f64) -> f64 {
    let scaled = points
        .row(row)
        .iter()
        .map(|&(column, value)| value * points.scales[column as usize]);
    let squared: f64 = scaled.map(|value| value * value).sum();
    if squared < LONGEST {
        squared * shrink
    } else {
        f64::NEG_INFINITY
    }
}
