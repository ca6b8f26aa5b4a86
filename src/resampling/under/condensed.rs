//! Condensed nearest neighbours.

use std::ops::ControlFlow::{Break, Continue};

use super::Clean;
use super::remaining::{self, Near, Remaining, entries, near};
use crate::base::progress::Meter;
use crate::base::{input, order};
use crate::neighbors::{Search, Ties};
use crate::resampling::categories::Categories;
use crate::resampling::input::{Input, Sampler};
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::resampling::sparse::sparse_resampler;
use crate::{Error, Label, Result};

/// Keeps only the rows that a nearest-neighbour classifier needs (Hart, 1968).
///
/// A store starts with the protected classes and a random row of each cleaned class. The other
/// rows are visited in input order, and each joins the store at once if its nearest stored row is
/// of another class. Passes repeat until one adds nothing, so every removed row is classified
/// correctly by its nearest kept row. It drops the interior of a class and keeps the boundary,
/// noise included, so expect the correction to be rough. Ties in distance go by one fixed shuffle
/// of the rows, and so does the order in which copies of the first stored rows are visited.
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
/// Resampling fails if the search refuses a value, `y` has one class, or `initial_rows` is 0 or
/// more than a cleaned class has.
#[doc(alias("CNN", "CondensedNearestNeighbour"))]
#[derive(Debug, Clone, PartialEq)]
pub struct CondensedNeighbors<L: Label> {
    initial_rows: usize,
    clean: Clean<L>,
    search: Search,
}

impl<L: Label> CondensedNeighbors<L> {
    /// Condenses every class but the smallest, each from one random row.
    pub fn new() -> Self {
        Self {
            initial_rows: 1,
            clean: Clean::default(),
            search: Search::new(),
        }
    }

    /// Sets how many random rows of each cleaned class the store starts with.
    #[must_use]
    pub fn initial_rows(mut self, initial_rows: usize) -> Self {
        self.initial_rows = initial_rows;
        self
    }

    /// Sets the classes that may lose rows.
    #[must_use]
    pub fn clean(mut self, clean: Clean<L>) -> Self {
        self.clean = clean;
        self
    }

    /// Sets how distance is measured.
    #[must_use]
    pub fn search(mut self, search: Search) -> Self {
        self.search = search;
        self
    }
}

impl<L: Label> Default for CondensedNeighbors<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for CondensedNeighbors<L> {
    fn plan(&self, classes: &[L], input: &Input<'_>) -> Result<Plan> {
        let cleaned = self.clean.resolve(classes, input.counts())?;
        remaining::after(input, &self.search, cleaned, &|remaining| {
            condense(remaining, self.initial_rows)
        })
    }

    fn declare(&self, categories: &mut Categories) {
        categories.of_search(&self.search);
    }
}

resampler!(CondensedNeighbors);
sparse_resampler!(CondensedNeighbors);

/// For each row, whether it is protected or among `size` drawn from its class.
pub(super) fn initial_store(remaining: &Remaining<'_>, size: usize) -> Result<Vec<bool>> {
    input::at_least("initial_rows", size, 1)?;
    let labels = remaining.labels;
    let rows = 0..labels.nrows();
    let mut stored: Vec<bool> = rows.map(|row| !remaining.is_cleaned(row)).collect();
    for class in (0..labels.counts.len()).filter(|&class| remaining.cleaned[class]) {
        if labels.counts[class] < size {
            return Err(Error::ClassTooSmall {
                class: remaining.input.name(class),
                size: labels.counts[class],
                argument: "initial_rows",
                value: size,
                remedy: "start from fewer rows, or protect the class with `clean`",
            });
        }
        for row in labels.sample(class, size, remaining.input.seed()) {
            stored[row] = true;
        }
    }
    Ok(stored)
}

/// A row outside the store, with the nearest stored row that it has met.
#[derive(Clone, Copy)]
struct Waiting {
    row: usize,
    nearest: Near,
}

impl Waiting {
    fn meet(&mut self, stored: Near) {
        if stored < self.nearest {
            self.nearest = stored;
        }
    }
}

/// Consecutive rows that catch up with the store in one search.
struct Cohort {
    waiting: Vec<Waiting>,
    /// How many of the rows added to the store they have all met.
    met: usize,
}

/// Hart's passes. The result is that of visiting one row at a time, but only the rows added during
/// a cohort's own turn are measured pair by pair.
fn condense(remaining: &mut Remaining<'_>, initial_rows: usize) -> Result<()> {
    let mut stored = initial_store(remaining, initial_rows)?;
    let outside = remaining.kept_where(|row| !stored[row]);
    let found = remaining.nearest(&outside, &remaining.kept_where(|row| stored[row]), 1)?;
    let rows = outside.iter().zip(entries(found));
    let mut rows: Vec<Waiting> = rows
        .map(|(&row, nearest)| Waiting { row, nearest })
        .collect();
    put_copies_in_tie_order(&mut rows);
    let mut rows = rows.into_iter();
    // This size balances the cost of starting searches against that of measuring pairs.
    let size = 4 * outside.len().isqrt().max(1);
    let mut cohorts: Vec<Cohort> = (0..outside.len().div_ceil(size))
        .map(|_| Cohort {
            waiting: rows.by_ref().take(size).collect(),
            met: 0,
        })
        .collect();

    let mut added = Vec::new();
    loop {
        let before = added.len();
        let meter = Meter::start(remaining.input.report(), cohorts.len())?;
        for cohort in &mut cohorts {
            cohort.catch_up(remaining, &added, &meter)?;
            cohort.visit(remaining, &mut added)?;
            meter.advance(1)?;
        }
        if added.len() == before {
            break;
        }
    }
    added.into_iter().for_each(|row| stored[row] = true);
    remaining.kept.retain(|&row| stored[row]);
    Ok(())
}

/// Reorders, among their own places, the rows that are copies of a stored one. Only a tie can then
/// decide them, and each that came before the copy that wins it would be stored for nothing.
fn put_copies_in_tie_order(rows: &mut [Waiting]) {
    let is_copy = |waiting: &Waiting| waiting.nearest.0 == 0.0;
    let copies: Vec<Waiting> = rows.iter().copied().filter(is_copy).collect();
    let order = sorted_by(&copies, |row| Ties::Shuffled.rank(row).into());
    for (place, (_, at)) in rows.iter_mut().filter(|row| is_copy(row)).zip(order) {
        *place = copies[at];
    }
}

/// The key and the position of each of `rows`, sorted.
fn sorted_by(rows: &[Waiting], key: fn(usize) -> u64) -> Vec<(u64, usize)> {
    let mut keys: Vec<_> = rows
        .iter()
        .map(|waiting| key(waiting.row))
        .zip(0..)
        .collect();
    order::sort_keys(&mut keys);
    keys
}

impl Cohort {
    fn catch_up(
        &mut self,
        remaining: &Remaining<'_>,
        added: &[usize],
        meter: &Meter<'_>,
    ) -> Result<()> {
        let mut unmet = added[self.met..].to_vec();
        self.met = added.len();
        if unmet.is_empty() || self.waiting.is_empty() {
            return Ok(());
        }
        unmet.sort();
        let order = sorted_by(&self.waiting, |row| row as u64);
        let rows: Vec<usize> = order.iter().map(|&(row, _)| row as usize).collect();
        // The pass is the step that the caller sees, but it can be cancelled within a search.
        let report = |_| meter.advance(0).map_or(Break(()), Continue);
        let found = remaining
            .distances
            .nearest(&rows, &unmet, 1, Ties::Shuffled, &report)?;
        for ((_, at), stored) in order.into_iter().zip(entries(found)) {
            self.waiting[at].meet(stored);
        }
        Ok(())
    }

    /// Adds to the store each row that it misclassifies when the row's turn comes.
    fn visit(&mut self, remaining: &Remaining<'_>, added: &mut Vec<usize>) -> Result<()> {
        for mut waiting in std::mem::take(&mut self.waiting) {
            for &stored in &added[self.met..] {
                let squared = remaining.distances.squared(waiting.row, stored)?;
                waiting.meet(near(squared, stored));
            }
            if remaining.differ(waiting.row, waiting.nearest.2) {
                added.push(waiting.row);
            } else {
                self.waiting.push(waiting);
            }
        }
        Ok(())
    }
}
