//! Condensed nearest neighbours.

use std::ops::ControlFlow::{Break, Continue};

use super::Clean;
use super::cleaner::cleaner;
use super::remaining::Remaining;
use super::store::{self, Unstored, initial_store};
use crate::base::progress::{Callback, Meter};
use crate::neighbors::{Poll, Search, Voters};
use crate::resampling::builder::setter;
use crate::{Label, Result};

/// Keeps only the rows that a nearest-neighbour classifier needs (Hart, 1968).
///
/// A store starts with the protected classes and a random row of each cleaned class. The other rows
/// are visited in input order, and each joins the store at once if its nearest stored row is of
/// another class. Passes repeat until one adds nothing, so every removed row is classified
/// correctly by its nearest kept row. The method drops the interior of a class and keeps the
/// boundary, noise included, so expect the correction to be inaccurate. Stored rows that are
/// equally near all vote, and a row joins unless more than half are of its class.
///
/// imbalanced-learn's `CondensedNearestNeighbour` stops after one pass, and condenses each class
/// against the smallest alone.
///
/// ```
/// use counterweight::ndarray::Array2;
/// use counterweight::resampling::{CondensedNeighbors, Resample};
///
/// // Any one of the 97 "ok" rows is enough to tell them from the distant frauds.
/// let x = Array2::from_shape_fn((100, 1), |(row, _)| if row < 97 { row as f64 } else { 1e3 });
/// let y: Vec<&str> = (0..100).map(|row| if row < 97 { "ok" } else { "fraud" }).collect();
/// let out = CondensedNeighbors::new().resample(&x, &y, 42)?;
/// assert_eq!(out.counts_after().counts(), [3, 1]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error if the search does not allow a value, `y` has one class, or
/// `initial_rows` is 0 or more than a cleaned class has.
#[doc(alias("CNN", "CondensedNearestNeighbour"))]
#[derive(Debug, Clone, PartialEq)]
pub struct CondensedNeighbors<L: Label> {
    initial_rows: usize,
    clean: Clean<L>,
    search: Search,
}

impl<L: Label> CondensedNeighbors<L> {
    /// Condenses the [majority classes](Clean::Common), each from one random row.
    pub fn new() -> Self {
        Self {
            initial_rows: 1,
            clean: Clean::default(),
            search: Search::new(),
        }
    }

    setter!(initial_rows);
    setter!(clean);
    setter!(search);

    fn remove_rows(&self, remaining: &mut Remaining<'_>) -> Result<()> {
        condense(remaining, self.initial_rows)
    }
}

cleaner!(CondensedNeighbors);

/// The number of cohorts, each of which searches all of the store's additions once in a pass.
const COHORTS: usize = 16;
/// The number of parts that a cohort is split into, and each part in turn.
const PARTS: usize = 8;
/// Up to this many pairs of rows, measuring each is faster than starting a search.
const MAX_PAIRS: usize = 4096;

/// Consecutive rows outside the store.
struct Cohort {
    rows: Vec<Unstored>,
    /// How many of the rows added to the store have been compared with these rows.
    compared: usize,
}

/// Hart's passes. The result is that of visiting one row at a time, but rows are compared with the
/// store's additions many at once, by the neighbour search.
fn condense(remaining: &mut Remaining<'_>, initial_rows: usize) -> Result<()> {
    let mut stored = initial_store(remaining, initial_rows)?;
    let outside = store::outside(remaining, &stored)?;
    let cohort = |rows: &[Unstored]| Cohort {
        rows: rows.to_vec(),
        compared: 0,
    };
    let size = outside.len().div_ceil(COHORTS).max(1);
    let mut cohorts: Vec<Cohort> = outside.chunks(size).map(cohort).collect();
    drop(outside);

    let mut added = Vec::new();
    loop {
        let before = added.len();
        let meter = Meter::start(remaining.input.report(), cohorts.len())?;
        // The pass is the step that the caller sees, but it can be cancelled within a search.
        let pass = Pass {
            remaining,
            report: &|_| meter.advance(0).map_or(Break(()), Continue),
        };
        for cohort in &mut cohorts {
            pass.compare(&mut cohort.rows, &added[cohort.compared..])?;
            cohort.compared = added.len();
            pass.visit(&cohort.rows, &mut added)?;
            (added[cohort.compared..].iter()).for_each(|&row| stored[row] = true);
            cohort.rows.retain(|unstored| !stored[unstored.row]);
            meter.advance(1)?;
        }
        if added.len() == before {
            break;
        }
    }
    remaining.kept.retain(|&row| stored[row]);
    Ok(())
}

struct Pass<'a> {
    remaining: &'a Remaining<'a>,
    report: Callback<'a>,
}

impl Pass<'_> {
    /// Appends to `added` each of `rows` that the store misclassifies when the row's turn comes.
    /// The rows have been compared with everything in `added` so far.
    ///
    /// Each part of the rows is compared with what the earlier parts added, and is then visited in
    /// the same way. So a row takes part in a logarithmic number of searches.
    fn visit(&self, rows: &[Unstored], added: &mut Vec<usize>) -> Result<()> {
        let Some(first) = rows.iter().position(Unstored::is_misclassified) else {
            return Ok(());
        };
        let (start, later) = (added.len(), &rows[first + 1..]);
        added.push(rows[first].row);
        for part in later.chunks(later.len().div_ceil(PARTS).max(1)) {
            // A copy, because the next pass compares these rows again and each may vote only once.
            let mut part = part.to_vec();
            self.compare(&mut part, &added[start..])?;
            self.visit(&part, added)?;
        }
        Ok(())
    }

    /// Gives the ascending `rows` the votes of some newly `stored` rows.
    fn compare(&self, rows: &mut [Unstored], stored: &[usize]) -> Result<()> {
        let (distances, labels) = (&self.remaining.distances, self.remaining.labels);
        if stored.len() <= 2 || rows.len().saturating_mul(stored.len()) <= MAX_PAIRS {
            for unstored in rows {
                for &other in stored {
                    let near = (distances.squared(unstored.row, other)?, other);
                    unstored.count(labels, Voters::one(&near));
                }
            }
            return Ok(());
        }
        let mut stored = stored.to_vec();
        stored.sort();
        let poll = Poll {
            report: self.report,
            ..self.remaining.poll(&stored, 1)
        };
        store::count_nearest(rows, poll, labels)
    }
}
