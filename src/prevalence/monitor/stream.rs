//! The running state: the latest rows, counted by bin.
//!
//! A *block* is one or more whole batches that together reach a sixteenth of the window. Batches
//! are never divided, so the order within one does not matter. The *open* block is the one that is
//! still being filled.

use std::sync::Arc;

use super::reference::{BinCounts, MAX_BINS, Reference};
use super::{Status, alarm};
use crate::base::probability::ProbabilityVector;
use crate::{Error, Result};

const DEFAULT_WINDOW: u64 = 16_000;
const BLOCKS_PER_WINDOW: u64 = 16;
pub(super) const SHORTEST_WINDOW: u64 = 10 * BLOCKS_PER_WINDOW;
const LONGEST_WINDOW: u64 = 1_000_000_000_000;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct ServedRows {
    pub(super) reference: Arc<Reference>,
    pub(super) window: u64,
    /// The batches since the last block.
    pub(super) open: BinCounts,
    /// Latest first, as many as the alarm looks back over.
    pub(super) blocks: Vec<BinCounts>,
    /// How many blocks there have ever been, including open blocks that were tested and then ended
    /// by a restart.
    pub(super) looks: u64,
    pub(super) drifted: bool,
}

pub(super) fn check_window(rows: u64) -> Result<u64> {
    if (SHORTEST_WINDOW..=LONGEST_WINDOW).contains(&rows) {
        Ok(rows)
    } else {
        Err(Error::parameter("window", rows, "from 160 to 1e12"))
    }
}

impl ServedRows {
    pub(super) fn new(reference: Reference) -> Self {
        Self {
            reference: Arc::new(reference),
            window: DEFAULT_WINDOW,
            open: [0.0; MAX_BINS],
            blocks: Vec::new(),
            looks: 0,
            drifted: false,
        }
    }

    pub(super) fn add(&mut self, scores: &ProbabilityVector<'_>) {
        let (before, look) = (self.open_rows(), self.looks.saturating_add(1));
        for score in scores.iter() {
            self.open[self.reference.bin(score)] += 1.0;
        }
        if self.open_rows() < (self.window / BLOCKS_PER_WINDOW) as f64 {
            self.drifted =
                self.drifted || alarm::alarms_early(&self.reference, &self.open, before, look);
            return;
        }
        self.blocks.truncate(alarm::LONGEST_SPAN - 1);
        self.blocks.insert(0, std::mem::take(&mut self.open));
        self.looks = look;
        self.drifted = self.drifted || alarm::alarms(&self.reference, &self.blocks, self.looks);
    }

    fn open_rows(&self) -> f64 {
        self.open.iter().sum()
    }

    pub(super) fn restart(&mut self) {
        // The open block has spent its false-alarm probability.
        if self.open_rows() >= alarm::FEWEST_OPEN_ROWS {
            self.looks = self.looks.saturating_add(1);
        }
        (self.open, self.drifted) = ([0.0; MAX_BINS], false);
        self.blocks.clear();
    }

    pub(super) fn status(&self) -> Status {
        let (mut latest, mut room) = ([0.0; MAX_BINS], self.window as f64);
        for (age, block) in [&self.open].into_iter().chain(&self.blocks).enumerate() {
            // The oldest block counts in part. The latest counts whole, however large.
            let rows: f64 = block.iter().sum();
            let part = if rows <= room || age <= 1 {
                1.0
            } else {
                room.max(0.0) / rows
            };
            for (sum, count) in latest.iter_mut().zip(block) {
                *sum += part * count;
            }
            room -= rows;
        }
        let unfilled = room.max(0.0) / self.window as f64;
        Status::new(Arc::clone(&self.reference), latest, unfilled, self.drifted)
    }
}
