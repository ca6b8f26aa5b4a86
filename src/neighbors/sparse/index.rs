//! The search through an inverted index: for each column, the candidates that have a value in it.
//!
//! A squared distance is ‖q‖² + ‖r‖² − 2 q · r, and the index gives the products with all rows
//! that share a column with the query. The others have a product of 0, and are taken in the order
//! of their lengths. That formula suffers from cancellation, so it only filters: a row whose
//! result passes the query's *cutoff* is then measured exactly.
//!
//! With u = ε / 2, N = ‖q‖² + ‖r‖² and at most m values in a row, the formula is within 2(m + 6)uN of
//! the true squared distance, and the exact sum within 2(2m + 5)uN. Lowering both lengths by
//! (4m + 32)ε of themselves covers the two.
//!
//! Very many of the rows that share no column can be at one distance. Where that distance is known
//! to the bit, they are taken in the order of their ranks, and the first that loses the tie ends
//! the scan.

use super::{Compressed, Nonzero, SparsePoints, WHAT};
use crate::Result;
use crate::base::progress::Meter;
use crate::base::{memory, order, parallel};
use crate::neighbors::lists::{self, Entry, Lists, Member, Query};
use crate::neighbors::points::{RIGHT_ANGLE_TOLERANCE, always_snaps};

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
    disjoint: Disjoint,
    /// The candidates by length and then by rank, and their lowered squared lengths.
    rows: Vec<u32>,
    lengths: Vec<f64>,
    /// For each column, positions among those and scaled values.
    columns: Compressed,
}

/// What is known of the squared distance between two rows that share no column.
#[derive(Clone, Copy, PartialEq)]
enum Disjoint {
    /// It is 2, unless a row is all zeros.
    RightAngle,
    /// It is the sum of their squared lengths: no sum is rounded, as with counts.
    SumOfLengths,
    /// It is within rounding of that sum.
    Rounded,
}

impl Disjoint {
    /// `most` is the most values in a row.
    fn of(points: &SparsePoints, names: &[usize], most: usize) -> Self {
        // Multiples of 2⁻¹⁶ below 2³⁶ add without rounding.
        let has_exact_sums = |&name: &usize| {
            let is_whole = |value: f64| (value * 256.0).fract() == 0.0;
            points.scaled(name).all(is_whole) && points.squared_length(name) < 2_f64.powi(35)
        };
        if points.are_unit {
            match always_snaps(most) {
                true => Self::RightAngle,
                false => Self::Rounded,
            }
        } else if names.iter().all(has_exact_sums) {
            Self::SumOfLengths
        } else {
            Self::Rounded
        }
    }

    /// A row's squared length, and 1 for a length that only rounding keeps from being 1.
    fn length(self, points: &SparsePoints, name: usize) -> f64 {
        let squared = points.squared_length(name);
        if self == Self::RightAngle {
            squared.round()
        } else {
            squared
        }
    }

    /// The squared distance between rows of these [`length`](Self::length)s, if it is known.
    fn distance(self, a: f64, b: f64) -> Option<f64> {
        match self {
            Self::RightAngle => (a + b == 2.0).then_some(2.0),
            Self::SumOfLengths => Some(a + b),
            Self::Rounded => None,
        }
    }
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
        let snapped = if points.are_unit {
            RIGHT_ANGLE_TOLERANCE
        } else {
            0.0
        };
        let shrink = 1.0 - (4 * most + 32) as f64 * f64::EPSILON - snapped;
        let disjoint = Disjoint::of(points, names, most);
        let candidates = members.iter().filter(|member| member.candidate);
        let length = |row: u32| lowered(disjoint.length(points, names[row as usize]), shrink);
        let mut rows: Vec<u32> = candidates.map(|member| member.row).collect();
        order::by_key(&mut rows, |&row| ranks[row as usize].into());
        order::by_key(&mut rows, |&row| order::float_key(length(row)));
        let lengths = rows.iter().map(|&row| length(row)).collect();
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
            disjoint,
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
        let own_length = self.disjoint.length(points, name);
        let own = lowered(own_length, self.shrink);
        // The smallest normal number covers what underflows.
        let cutoff_of = |list: &[Entry]| lists::limit(list) - own + f64::MIN_POSITIVE;
        let mut measure = |at: usize, list: &mut [Entry]| {
            let row = self.rows[at];
            if row != query && std::mem::replace(&mut measured_for[at], query) != query {
                let squared = points.between(name, self.names[row as usize]);
                lists::offer(list, Entry::new(squared, self.ranks[row as usize], row));
            }
            cutoff_of(list)
        };

        // Rows that share a rare column are likely to be near, and narrow the cutoff early.
        let cells = points.row(name);
        let sharing = |cell: &Nonzero| self.columns.get(cell.0 as usize).len() as u64;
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
        let mut cutoff = f64::INFINITY;
        for (column, _) in cells {
            for &(at, _) in self.columns.get(column as usize) {
                let bound = self.lengths[at as usize] - std::mem::take(&mut products[at as usize]);
                if bound <= cutoff {
                    cutoff = measure(at as usize, list);
                }
            }
        }
        for (at, &length) in self.lengths.iter().enumerate() {
            if length > cutoff {
                break;
            }
            let row = self.rows[at];
            if self.disjoint != Disjoint::Rounded {
                let length = self.disjoint.length(points, self.names[row as usize]);
                let loses = |squared| list[0] < Entry::new(squared, self.ranks[row as usize], row);
                if self
                    .disjoint
                    .distance(own_length, length)
                    .is_some_and(loses)
                {
                    break;
                }
            }
            cutoff = measure(at, list);
        }
    }
}

/// A squared length times `shrink`. It is −∞ for a row so long that its products prove
/// nothing, which thus passes every cutoff in the order of lengths.
fn lowered(squared: f64, shrink: f64) -> f64 {
    if squared < LONGEST {
        squared * shrink
    } else {
        f64::NEG_INFINITY
    }
}
