//! The rows that one tree is grown on, and their histograms.

use std::ops::Range;

use super::block::{BinBlock, ROWS, SparseBin};
use super::cases::WORKSPACE;
use super::feature::FeatureSet;
use crate::Result;
use crate::base::{memory, parallel};

/// The features whose bins of one row lie together.
const GROUP: usize = 8;
/// A dense feature's room in a histogram. It is no power of two, which would crowd the cache.
const STRIDE: usize = 264;
/// The number of rows times groups from which a second thread pays off.
const THREADED: usize = 1 << 14;

/// A drawn row, with its derivatives times its weight, divided by its sampling probability.
#[derive(Debug, Clone, Copy)]
pub(super) struct Drawn {
    pub(super) row: u32,
    pub(super) gradient: f32,
    pub(super) hessian: f32,
    /// The weight of the rows that it stands for.
    pub(super) mass: f32,
}

/// A sum of gradients in the high half, and one of Hessians in the low, so one addition does both.
pub(super) type Sums = i64;

/// The value of one integer step in each half of the [`Sums`].
#[derive(Debug, Clone, Copy)]
pub(super) struct FixedPoint([f64; 2]);

impl FixedPoint {
    /// The gradient and the Hessian.
    #[inline]
    pub(super) fn read(self, sums: Sums) -> (f64, f64) {
        (
            f64::from((sums >> 32) as i32) * self.0[0],
            f64::from(sums as i32) * self.0[1],
        )
    }
}

/// Where each feature's bins lie in a histogram.
#[derive(Debug)]
pub(super) struct Slots {
    pub(super) of_feature: Vec<Range<usize>>,
    /// Ranges that cover them.
    pub(super) in_use: Vec<Range<usize>>,
    pub(super) len: usize,
}

impl Slots {
    /// `sizes` has each feature's number of bins.
    pub(super) fn new(sizes: impl Iterator<Item = usize>, is_sparse: bool) -> Self {
        let mut len = 0;
        let of_feature = Vec::from_iter(sizes.map(|size| {
            let start = len;
            len += if is_sparse { size } else { STRIDE };
            start..start + size
        }));
        if is_sparse {
            return Self {
                of_feature,
                in_use: Vec::from_iter(Some(0..len)),
                len,
            };
        }
        // The last group is filled with features whose rows are all in bin 0.
        let padded = len.next_multiple_of(GROUP * STRIDE);
        let padding = (len..padded).step_by(STRIDE).map(|start| start..start + 1);
        Self {
            in_use: of_feature.iter().cloned().chain(padding).collect(),
            of_feature,
            len: padded,
        }
    }
}

/// A copy of the drawn rows, laid out for adding them to histograms. It is refilled for each tree.
#[derive(Debug)]
pub(super) struct TreeSample {
    pub(super) sums: Vec<Sums>,
    pub(super) fixed_point: FixedPoint,
    masses: Vec<f32>,
    /// For dense rows: group by group, each row's bins.
    groups: Vec<Vec<[u8; GROUP]>>,
    /// For sparse rows: their cells, and where each row starts and the last ends.
    cells: Vec<SparseBin>,
    starts: Vec<usize>,
}

impl TreeSample {
    pub(super) fn new() -> Self {
        Self {
            sums: Vec::new(),
            fixed_point: FixedPoint([1.0; 2]),
            masses: Vec::new(),
            groups: Vec::new(),
            cells: Vec::new(),
            starts: Vec::new(),
        }
    }

    pub(super) fn is_sparse(&self) -> bool {
        !self.starts.is_empty()
    }

    /// `drawn` comes in lists, with its rows ascending. Its derivatives are in units of `weight`
    /// rows.
    pub(super) fn refill(
        &mut self,
        blocks: &[BinBlock],
        drawn: &[&[Drawn]],
        weight: f64,
    ) -> Result<()> {
        let len = drawn.iter().map(|list| list.len()).sum();
        let all = || drawn.iter().copied().flatten();
        let (mut gradients, mut hessians) = (f64::MIN_POSITIVE.sqrt(), f64::MIN_POSITIVE.sqrt());
        all().for_each(|row| {
            gradients += f64::from(row.gradient.abs());
            hessians += f64::from(row.hessian);
        });
        // Rounding adds at most a half for each row, so no half of a sum overflows.
        let scales = [gradients, hessians].map(|total| f64::from(1 << 30) / total);
        self.fixed_point = FixedPoint(scales.map(|scale| weight / scale));
        self.sums.clear();
        memory::reserve(WORKSPACE, &mut self.sums, len)?;
        self.masses.clear();
        for list in drawn {
            self.masses.extend(list.iter().map(|row| row.mass));
            self.sums.extend(list.iter().map(|row| {
                let gradient = f64::from(row.gradient) * scales[0];
                let gradient = (gradient + 0.5_f64.copysign(gradient)) as i32;
                i64::from(gradient) << 32
                    | i64::from((f64::from(row.hessian) * scales[1] + 0.5) as i32)
            }));
        }

        let place = |row: &Drawn| (&blocks[row.row as usize / ROWS], row.row as usize % ROWS);
        let BinBlock::Dense(first) = &blocks[0] else {
            (self.cells, self.starts) = (Vec::new(), vec![0]);
            for (block, row) in all().map(place) {
                if let BinBlock::Sparse(stored) = block {
                    self.cells.extend(stored.row(row));
                }
                self.starts.push(self.cells.len());
            }
            return Ok(());
        };
        self.groups.resize(first.len().div_ceil(GROUP), Vec::new());
        for group in &mut self.groups {
            group.clear();
            memory::reserve(WORKSPACE, group, len)?;
        }
        each_group(self.groups.iter_mut().enumerate(), len, |(at, group)| {
            let in_one_block =
                |a: &Drawn, b: &Drawn| a.row as usize / ROWS == b.row as usize / ROWS;
            for rows in drawn.iter().flat_map(|list| list.chunk_by(in_one_block)) {
                if let BinBlock::Dense(columns) = place(&rows[0]).0 {
                    // One copy in order reads memory faster than picking bytes across columns.
                    let (columns, mut near) = (&columns[at * GROUP..], [[0; ROWS]; GROUP]);
                    let len = columns.len().min(GROUP);
                    near[..len].copy_from_slice(&columns[..len]);
                    let bins = |row: &Drawn| {
                        std::array::from_fn(|feature| near[feature][row.row as usize % ROWS])
                    };
                    group.extend(rows.iter().map(bins));
                }
            }
        });
        Ok(())
    }

    /// Adds the `rows` at these positions. The cells that sparse rows leave out are not added.
    pub(super) fn add(&self, rows: &[u32], slots: &Slots, histogram: &mut [Sums]) {
        if self.is_sparse() {
            for &row in rows {
                for cell in self.stored(row) {
                    let first = slots.of_feature[cell.feature as usize].start;
                    histogram[first + usize::from(cell.bin)] += self.sums[row as usize];
                }
            }
            return;
        }
        let of_groups = histogram
            .as_chunks_mut::<STRIDE>()
            .0
            .as_chunks_mut::<GROUP>()
            .0;
        each_group(
            of_groups.iter_mut().zip(&self.groups),
            rows.len(),
            |(histogram, group)| {
                let sums = &self.sums[..group.len()];
                for &row in rows {
                    let (bins, sums) = (group[row as usize], sums[row as usize]);
                    for feature in 0..GROUP {
                        histogram[feature][usize::from(bins[feature])] += sums;
                    }
                }
            },
        );
    }

    /// The weight of the training rows that `rows` stand for, estimated from a few hundred of them.
    pub(super) fn mass(&self, rows: &[u32]) -> f64 {
        let step = rows.len().div_ceil(256).max(1);
        let each = rows
            .iter()
            .step_by(step)
            .map(|&row| f64::from(self.masses[row as usize]));
        each.sum::<f64>() * step as f64
    }

    fn stored(&self, row: u32) -> &[SparseBin] {
        &self.cells[self.starts[row as usize]..self.starts[row as usize + 1]]
    }

    /// Puts the `rows` whose bin of `feature` stays ahead of those whose bin `moves`, keeping their
    /// order, and gives the number that stay. `scratch` is at least as long.
    pub(super) fn partition(
        &self,
        (rows, scratch): (&mut [u32], &mut [u32]),
        (layout, feature): (&FeatureSet, usize),
        moves: &[bool; 256],
    ) -> usize {
        if self.is_sparse() {
            return partition(rows, scratch, |row| {
                let mut cells = self.stored(row).iter();
                let cell = cells.find(|cell| cell.feature as usize == feature);
                moves[usize::from(cell.map_or(layout.zeros[feature], |cell| cell.bin))]
            });
        }
        let group = &self.groups[feature / GROUP];
        partition(rows, scratch, |row| {
            moves[usize::from(group[row as usize][feature % GROUP])]
        })
    }
}

#[inline(always)]
fn partition(rows: &mut [u32], scratch: &mut [u32], moves: impl Fn(u32) -> bool) -> usize {
    let (mut stayed, mut moved) = (0, 0);
    for at in 0..rows.len() {
        // Writing to both sides spares a branch that could not be predicted.
        let row = rows[at];
        (rows[stayed], scratch[moved]) = (row, row);
        let step = usize::from(moves(row));
        (stayed, moved) = (stayed + 1 - step, moved + step);
    }
    rows[stayed..].copy_from_slice(&scratch[..moved]);
    stayed
}

fn each_group<G: Send>(
    groups: impl ExactSizeIterator<Item = G>,
    rows: usize,
    task: impl Fn(G) + Sync,
) {
    if rows * groups.len() < THREADED {
        groups.for_each(task);
    } else {
        parallel::map(groups, task);
    }
}
