//! Condensed nearest neighbours.

use std::ops::ControlFlow::{Break, Continue};

use ndarray::{ArrayView1, ArrayView2};

use super::Clean;
use super::cleaning::{self, Cleaning};
use crate::base::input;
use crate::base::progress::Meter;
use crate::neighbors::Search;
use crate::resampling::{Context, Resampled, Resampler};
use crate::{Error, Float, Label, Result};

/// Keeps only the rows that a nearest-neighbour classifier needs (Hart, 1968).
///
/// A store starts with the protected classes and a random row of each cleaned class. The other
/// rows are visited in input order, and each joins the store at once if its nearest stored row is
/// of another class. Passes repeat until one adds nothing, so every removed row is classified
/// correctly by its nearest kept row. It drops the interior of a class and keeps the boundary,
/// noise included, so expect the correction to be rough.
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
/// Resampling fails if `x` is not finite, `y` has one class, or `initial_rows` is 0 or more than a
/// cleaned class has.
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

impl<F: Float, L: Label> Resampler<F, L> for CondensedNeighbors<L> {
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        cleaning::run((x, y), &self.search, &self.clean, context, |cleaning| {
            let stored = initial_store(cleaning, self.initial_rows, context.seed())?;
            condense(cleaning, stored)
        })
    }
}

/// For each row, whether it is protected or among `size` drawn from its class.
pub(super) fn initial_store<F: Float, L: Label>(
    cleaning: &Cleaning<'_, F, L>,
    size: usize,
    seed: u64,
) -> Result<Vec<bool>> {
    input::at_least("initial_rows", size, 1)?;
    let labels = cleaning.labels;
    let rows = 0..labels.nrows();
    let mut stored: Vec<bool> = rows.map(|row| !cleaning.is_cleaned(row)).collect();
    for class in (0..labels.classes.len()).filter(|&class| cleaning.cleaned[class]) {
        if labels.counts[class] < size {
            return Err(Error::ClassTooSmall {
                class: labels.name(class),
                size: labels.counts[class],
                argument: "initial_rows",
                value: size,
                remedy: "start from fewer rows, or protect the class with `clean`",
            });
        }
        for row in labels.sample(class, size, seed) {
            stored[row] = true;
        }
    }
    Ok(stored)
}

/// A row outside the store, with the distance and index of the nearest stored row that it has met.
struct Waiting {
    row: usize,
    nearest: (f64, usize),
}

impl Waiting {
    fn meet(&mut self, stored: (f64, usize)) {
        if stored < self.nearest {
            self.nearest = stored;
        }
    }
}

/// Consecutive rows that catch up with the store in one search.
struct Block {
    waiting: Vec<Waiting>,
    /// How many of the rows added to the store they have all met.
    met: usize,
}

/// Hart's passes. The result is that of visiting one row at a time, but only the rows added during
/// a block's own turn are measured pair by pair.
fn condense<F: Float, L: Label>(
    cleaning: &mut Cleaning<'_, F, L>,
    mut stored: Vec<bool>,
) -> Result<()> {
    let outside = cleaning.kept_where(|row| !stored[row]);
    let found = cleaning.nearest(&outside, &cleaning.kept_where(|row| stored[row]), 1)?;
    let (indices, squared) = found.into_parts();
    let nearest = squared.into_iter().zip(indices);
    let rows = outside.iter().zip(nearest);
    let mut rows = rows.map(|(&row, nearest)| Waiting { row, nearest });
    // This size balances the cost of starting searches against that of measuring pairs.
    let size = 4 * outside.len().isqrt().max(1);
    let mut blocks: Vec<Block> = (0..outside.len().div_ceil(size))
        .map(|_| Block {
            waiting: rows.by_ref().take(size).collect(),
            met: 0,
        })
        .collect();

    let mut added = Vec::new();
    loop {
        let before = added.len();
        let meter = Meter::start(cleaning.report, blocks.len())?;
        for block in &mut blocks {
            block.catch_up(cleaning, &added, &meter)?;
            block.visit(cleaning, &mut added)?;
            meter.advance(1)?;
        }
        if added.len() == before {
            break;
        }
    }
    added.into_iter().for_each(|row| stored[row] = true);
    cleaning.kept.retain(|&row| stored[row]);
    Ok(())
}

impl Block {
    fn catch_up<F: Float, L: Label>(
        &mut self,
        cleaning: &Cleaning<'_, F, L>,
        added: &[usize],
        meter: &Meter<'_>,
    ) -> Result<()> {
        let mut unmet = added[self.met..].to_vec();
        self.met = added.len();
        if unmet.is_empty() || self.waiting.is_empty() {
            return Ok(());
        }
        unmet.sort();
        let rows: Vec<usize> = self.waiting.iter().map(|waiting| waiting.row).collect();
        // The pass is the step that the caller sees, but it can be cancelled within a search.
        let report = |_| meter.advance(0).map_or(Break(()), Continue);
        let found = cleaning.space.nearest(&rows, &unmet, 1, &report)?;
        let (indices, squared) = found.into_parts();
        let nearest = squared.into_iter().zip(indices);
        for (waiting, stored) in self.waiting.iter_mut().zip(nearest) {
            waiting.meet(stored);
        }
        Ok(())
    }

    /// Adds to the store each row that it misclassifies when the row's turn comes.
    fn visit<F: Float, L: Label>(
        &mut self,
        cleaning: &Cleaning<'_, F, L>,
        added: &mut Vec<usize>,
    ) -> Result<()> {
        for mut waiting in std::mem::take(&mut self.waiting) {
            for &stored in &added[self.met..] {
                let squared = cleaning.space.squared_distance(waiting.row, stored)?;
                waiting.meet((squared, stored));
            }
            if cleaning.differ(waiting.row, waiting.nearest.1) {
                added.push(waiting.row);
            } else {
                self.waiting.push(waiting);
            }
        }
        Ok(())
    }
}
