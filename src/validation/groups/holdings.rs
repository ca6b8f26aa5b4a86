//! Which part each group fits best in.

use crate::Result;
use crate::base::memory;

/// The most passes over the groups in search of a better part for each.
const PASSES: usize = 16;

/// A group's rows of one class.
#[derive(Debug, Clone, Copy)]
pub(super) struct GroupClassCount {
    pub(super) group: u32,
    pub(super) class: u32,
    pub(super) rows: u32,
}

/// The rows of each class that each part holds so far.
pub(super) struct Holdings<'a> {
    pub(super) class_sizes: &'a [usize],
    pub(super) shares: &'a [f64],
    /// Classes by parts.
    held: Vec<u32>,
    part_sizes: Vec<u32>,
}

impl<'a> Holdings<'a> {
    pub(super) fn new(class_sizes: &'a [usize], shares: &'a [f64]) -> Result<Self> {
        const WHAT: &str = "the table of classes by folds";
        let cells = memory::area(WHAT, class_sizes.len(), shares.len())?;
        Ok(Self {
            class_sizes,
            shares,
            held: memory::filled(WHAT, cells, 0)?,
            part_sizes: vec![0; shares.len()],
        })
    }

    pub(super) fn held(&self, class: u32, part: usize) -> u32 {
        self.held[class as usize * self.shares.len() + part]
    }

    pub(super) fn add(&mut self, group: &[GroupClassCount], part: usize) {
        self.update(group, part, |held, rows| held + rows);
    }

    pub(super) fn remove(&mut self, group: &[GroupClassCount], part: usize) {
        self.update(group, part, |held, rows| held - rows);
    }

    fn update(&mut self, group: &[GroupClassCount], part: usize, change: impl Fn(u32, u32) -> u32) {
        for cell in group {
            let held = &mut self.held[cell.class as usize * self.shares.len() + part];
            *held = change(*held, cell.rows);
            self.part_sizes[part] = change(self.part_sizes[part], cell.rows);
        }
    }

    /// Moves groups to better parts, but never all of a class into one of the first `guarded`.
    pub(super) fn improve(
        &mut self,
        largest_first: &[&[GroupClassCount]],
        part_of_group: &mut [u32],
        guarded: usize,
    ) {
        for _ in 0..PASSES {
            let mut moved = false;
            // Smallest first, so that a part which lacks a class gets the group that disturbs the
            // balance least.
            for group in largest_first.iter().rev() {
                let part = &mut part_of_group[group[0].group as usize];
                self.remove(group, *part as usize);
                let best = self.best_part(group, *part as usize, true, guarded);
                self.add(group, best);
                moved |= std::mem::replace(part, best as u32) != best as u32;
            }
            if !moved {
                break;
            }
        }
    }

    /// Whether adding a group would bring all of some class into the part.
    pub(super) fn strands(&self, group: &[GroupClassCount], part: usize) -> bool {
        group.iter().any(|cell| {
            (self.held(cell.class, part) + cell.rows) as usize
                == self.class_sizes[cell.class as usize]
        })
    }

    /// Where a group that is in no part fits best: `current`, unless another part is better.
    ///
    /// With `fill_absent`, an empty part comes first, and then one that lacks the group's classes.
    pub(super) fn best_part(
        &self,
        group: &[GroupClassCount],
        current: usize,
        fill_absent: bool,
        guarded: usize,
    ) -> usize {
        let cost = |part: usize| {
            let (mut present, mut growth) = (0, 0.0);
            for cell in group {
                let (held, rows) = (self.held(cell.class, part), f64::from(cell.rows));
                let size = self.class_sizes[cell.class as usize] as f64;
                present += usize::from(held > 0);
                growth += rows * (2.0 * f64::from(held) + rows) / (size * size);
            }
            let (size, share) = (self.part_sizes[part], self.shares[part]);
            let presence = fill_absent.then_some((size > 0, present));
            (presence, growth / share, f64::from(size) / share)
        };
        let mut best = (current, cost(current));
        for part in 0..self.shares.len() {
            let cost = cost(part);
            if cost < best.1 && !(part < guarded && self.strands(group, part)) {
                best = (part, cost);
            }
        }
        best.0
    }
}
