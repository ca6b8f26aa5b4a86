//! Condensed nearest neighbours.

use std::ops::ControlFlow::{Break, Continue};

use super::Clean;
use super::remaining::{self, Remaining};
use super::store::{self, Waiting, initial_store};
use crate::base::progress::Meter;
use crate::neighbors::{Poll, Search, Voters};
use crate::resampling::input::{Input, Sampler};
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::{Label, Result};

/// Keeps only the rows that a nearest-neighbour classifier needs (Hart, 1968).
///
/// A store starts with the protected classes and a random row of each cleaned class. The other
/// rows are visited in input order, and each joins the store at once if its nearest stored row is
/// of another class. Passes repeat until one adds nothing, so every removed row is classified
/// correctly by its nearest kept row. It drops the interior of a class and keeps the boundary,
/// noise included, so expect the correction to be rough. Stored rows that are equally near all vote,
/// and a row joins unless more than half are of its class.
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
    /// Condenses the [common classes](Clean::Common), each from one random row.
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
        remaining::after(input, cleaned, &|remaining| {
            condense(remaining, self.initial_rows)
        })
    }

    fn stated_search(&self) -> Search {
        self.search.clone()
    }
}

resampler!(CondensedNeighbors);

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
    let outside = store::outside(remaining, &stored)?;
    // This size balances the cost of starting searches against that of measuring pairs.
    let size = 4 * outside.len().isqrt().max(1);
    let cohort = |rows: &[Waiting]| Cohort {
        waiting: rows.to_vec(),
        met: 0,
    };
    let mut cohorts: Vec<Cohort> = outside.chunks(size).map(cohort).collect();
    drop(outside);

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
        // The pass is the step that the caller sees, but it can be cancelled within a search.
        let poll = Poll {
            report: &|_| meter.advance(0).map_or(Break(()), Continue),
            ..remaining.poll(&unmet, 1)
        };
        store::meet_all(&mut self.waiting, poll, remaining.labels)
    }

    /// Adds to the store each row that it misclassifies when the row's turn comes.
    fn visit(&mut self, remaining: &Remaining<'_>, added: &mut Vec<usize>) -> Result<()> {
        for waiting in std::mem::take(&mut self.waiting) {
            // On a copy, as the next search meets these rows again and they must vote only once.
            let mut judged = waiting;
            for &stored in &added[self.met..] {
                let near = (remaining.distances.squared(waiting.row, stored)?, stored);
                judged.meet(remaining.labels, Voters::one(&near));
            }
            if judged.is_misclassified() {
                added.push(waiting.row);
            } else {
                self.waiting.push(waiting);
            }
        }
        Ok(())
    }
}
