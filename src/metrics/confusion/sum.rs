//! A sum of confusion matrices, to which a batch is added in time proportional to its own size.
//!
//! Inserting a batch's cells among the sorted cells of the sum would take a pass over all of them.
//! So they wait in a *backlog* until the sum is read, or until they are as many as the sorted
//! cells. Each cell's counts are added in the order of the batches, so the result does not depend
//! on when that happens.
//!
//! A new class moves the sorted positions of the classes after it. Waiting cells therefore name a
//! class by its *id*: its position when the backlog began, or the next free number if it came later.

use std::sync::OnceLock;

use super::cells::MatrixCell;
use super::counts::MatrixCounts;
use crate::Result;
use crate::base::{order, weights};
use crate::metrics::basis::Basis;
use crate::metrics::insert::insert_all;
use crate::metrics::sample::WeightSummary;

/// Up to this many cells may wait even if the sum is smaller.
const MIN_BACKLOG: usize = 1024;

#[derive(Clone)]
pub(super) struct MatrixSum {
    sorted: MatrixCounts,
    backlog: Option<Box<Backlog>>,
}

#[derive(Clone)]
struct Backlog {
    /// The id of the class at each sorted position.
    ids: Vec<u32>,
    cells: Vec<(MatrixCell, WeightSummary)>,
    /// The basis and the total of the whole sum.
    basis: Basis<(), ()>,
    total: f64,
    /// The whole sum, once it has been read.
    sum: OnceLock<MatrixCounts>,
}

impl MatrixSum {
    pub(super) fn new(sorted: MatrixCounts) -> Self {
        Self {
            sorted,
            backlog: None,
        }
    }

    pub(super) fn get(&self) -> &MatrixCounts {
        match &self.backlog {
            Some(backlog) => backlog.sum.get_or_init(|| backlog.added_to(&self.sorted)),
            None => &self.sorted,
        }
    }

    /// Adds a batch. `new_classes` has, for each class that the sum lacks, the position to insert
    /// it at. `positions` has the position of each of the batch's classes after that.
    ///
    /// Nothing changes if the total would be too large.
    pub(super) fn add(
        &mut self,
        batch: &MatrixCounts,
        new_classes: &[usize],
        positions: &[u32],
    ) -> Result<()> {
        let total = match &self.backlog {
            Some(backlog) => backlog.total,
            None => self.sorted.total(),
        };
        weights::check_total_of("counts", total + batch.total())?;
        self.clear_backlog_if_due();
        let backlog = self.backlog.get_or_insert_with(|| {
            Box::new(Backlog {
                ids: (0..self.sorted.classes as u32).collect(),
                cells: Vec::new(),
                basis: self.sorted.basis.kind(),
                total,
                sum: OnceLock::new(),
            })
        });
        backlog.push(batch, new_classes, positions);
        Ok(())
    }

    fn clear_backlog_if_due(&mut self) {
        let limit = MIN_BACKLOG.max(self.sorted.cells.len() + self.sorted.classes);
        let is_due =
            |backlog: &mut Box<Backlog>| backlog.sum.get().is_some() || backlog.cells.len() > limit;
        if let Some(mut backlog) = self.backlog.take_if(is_due) {
            self.sorted = (backlog.sum.take()).unwrap_or_else(|| backlog.added_to(&self.sorted));
        }
    }
}

impl Backlog {
    fn push(&mut self, batch: &MatrixCounts, new_classes: &[usize], positions: &[u32]) {
        let new_ids = self.ids.len() as u32..(self.ids.len() + new_classes.len()) as u32;
        insert_all(&mut self.ids, new_classes.iter().copied().zip(new_ids));
        let ids = Vec::from_iter(positions.iter().map(|&at| self.ids[at as usize]));
        let cells = batch.summaries();
        (self.cells).extend(cells.map(|(cell, summary)| (cell.renumbered(&ids), summary)));
        self.basis = (self.basis.plus(&batch.basis.kind())).unwrap_or(Basis::Sampled(()));
        self.total += batch.total();
    }

    fn added_to(&self, sorted: &MatrixCounts) -> MatrixCounts {
        let mut positions = vec![0; self.ids.len()];
        (self.ids.iter().zip(0..)).for_each(|(&id, at)| positions[id as usize] = at);
        let renumbered = |(cell, summary): (MatrixCell, _)| (cell.renumbered(&positions), summary);
        let mut waiting = Vec::from_iter(self.cells.iter().copied().map(renumbered));
        order::by_key(&mut waiting, |(cell, _)| cell.sort_key());

        let is_sampled = matches!(self.basis, Basis::Sampled(()));
        let mut old = sorted.summaries().map(renumbered).peekable();
        let (mut cells, mut profiles) = (Vec::with_capacity(sorted.cells.len()), Vec::new());
        let mut push = |(cell, summary): (MatrixCell, WeightSummary)| {
            let count = summary.total;
            cells.push(MatrixCell { count, ..cell });
            profiles.extend(is_sampled.then(|| summary.profile()));
        };
        for equal in waiting.chunk_by(|a, b| a.0.key() == b.0.key()) {
            let cell = equal[0].0;
            std::iter::from_fn(|| old.next_if(|old| old.0.key() < cell.key())).for_each(&mut push);
            let first = old.next_if(|old| old.0.key() == cell.key());
            let terms = first.iter().chain(equal).map(|term| term.1);
            push((cell, WeightSummary::sum(terms)));
        }
        old.for_each(push);

        let basis = match self.basis {
            Basis::Counted => Basis::Counted,
            Basis::Sampled(()) => Basis::Sampled(profiles),
            Basis::Restated(()) | Basis::Derived => Basis::Derived,
        };
        MatrixCounts::from_compact(self.ids.len(), cells, basis)
    }
}
