//! From rows to the occupied cells of a matrix, and from those to each class's counts.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::aview1;

use crate::base::label::{self, Encoded};
use crate::base::weights::Weights;
use crate::base::{memory, order, parallel};
use crate::metrics::BinaryCounts;
use crate::{Label, Result};

const CELLS: &str = "the cells of the confusion matrix";

/// The weight of the rows with one actual and one predicted class.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct MatrixCell {
    pub(super) actual: u32,
    pub(super) predicted: u32,
    pub(super) count: f64,
}

impl MatrixCell {
    pub(super) fn key(&self) -> (u32, u32) {
        (self.actual, self.predicted)
    }

    /// An integer that orders cells row by row.
    pub(super) fn sort_key(&self) -> u64 {
        u64::from(self.actual) << 32 | u64::from(self.predicted)
    }

    /// The same cell once class `k` has moved to `positions[k]`.
    pub(super) fn renumbered(&self, positions: &[u32]) -> Self {
        Self {
            actual: positions[self.actual as usize],
            predicted: positions[self.predicted as usize],
            count: self.count,
        }
    }
}

pub(super) fn total(cells: &[MatrixCell]) -> f64 {
    cells.iter().fold(0.0, |total, cell| total + cell.count)
}

/// Sorts cells row by row, sums those with the same key, and drops the empty ones.
pub(super) fn compact(mut cells: Vec<MatrixCell>) -> Vec<MatrixCell> {
    cells.retain(|cell| cell.count > 0.0);
    // A stable sort fixes the order of the additions.
    order::by_key(&mut cells, MatrixCell::sort_key);
    cells.dedup_by(|next, kept| {
        let same = next.key() == kept.key();
        if same {
            kept.count += next.count;
        }
        same
    });
    cells.shrink_to_fit();
    cells
}

/// The sorted classes of two label vectors of one length, and their cells, not yet compacted.
pub(super) fn of_labels<L: Label>(
    actual: &[L],
    predicted: &[L],
    weights: &Weights<'_>,
) -> Result<(Vec<L>, Vec<MatrixCell>)> {
    // Each chunk numbers the classes for itself, so no codes are kept for all rows.
    let found: Vec<OnceLock<[Vec<L>; 2]>> = (0..actual.len().div_ceil(parallel::CHUNK))
        .map(|_| OnceLock::new())
        .collect();
    let chunks = of_chunks(actual.len(), weights, &|rows| {
        let slot = &found[rows.start / parallel::CHUNK];
        let (actual, actual_codes) = label::numbered(&actual[rows.clone()])?;
        let (predicted, predicted_codes) = label::numbered(&predicted[rows])?;
        let sizes = [actual.len(), predicted.len()];
        slot.get_or_init(|| [actual, predicted]);
        Ok(([actual_codes, predicted_codes], sizes))
    })?;
    let found = found.into_iter().filter_map(OnceLock::into_inner);
    let found: Vec<L> = found.flatten().flatten().collect();
    let all = Encoded::new("actual", aview1(&found))?;
    Ok((all.classes, joined(chunks, &all.codes)?))
}

/// The actual and predicted codes of a range of rows, and the number of classes in each.
type ChunkCodes = ([Vec<u32>; 2], [usize; 2]);

/// The cells of each chunk of rows in its own codes, with its numbers of classes.
fn of_chunks(
    rows: usize,
    weights: &Weights<'_>,
    encode: &(dyn Fn(Range<usize>) -> Result<ChunkCodes> + Sync),
) -> Result<Vec<(Vec<MatrixCell>, [usize; 2])>> {
    parallel::try_map_ranges(rows, parallel::CHUNK, |rows| {
        let ([actual, predicted], sizes) = encode(rows.clone())?;
        let classes = sizes[0].max(sizes[1]);
        let cells = match weights.values() {
            Some(all) => of_codes(&actual, &predicted, all[rows].iter().copied(), classes),
            None => of_codes(&actual, &predicted, rows.map(|_| 1.0), classes),
        };
        Ok((compact(cells), sizes))
    })
}

/// The cells of all chunks. `positions` has the final position of each chunk's actual classes, and
/// then of its predicted classes.
fn joined(
    chunks: Vec<(Vec<MatrixCell>, [usize; 2])>,
    mut positions: &[u32],
) -> Result<Vec<MatrixCell>> {
    let mut all = memory::with_capacity(CELLS, chunks.iter().map(|chunk| chunk.0.len()).sum())?;
    for (cells, [actual, predicted]) in chunks {
        all.extend(cells.iter().map(|cell| {
            let predicted = cell.predicted + actual as u32;
            MatrixCell { predicted, ..*cell }.renumbered(positions)
        }));
        positions = &positions[actual + predicted..];
    }
    Ok(all)
}

/// The position of each of `some` in `sorted`, which holds them all.
pub(super) fn positions<T: Ord>(some: &[T], sorted: &[T]) -> Vec<u32> {
    some.iter()
        .map(|class| sorted.partition_point(|known| known < class) as u32)
        .collect()
}

/// The cells, not yet compacted, of rows whose classes are numbered below `classes`.
pub(super) fn of_codes(
    actual: &[u32],
    predicted: &[u32],
    weights: impl Iterator<Item = f64>,
    classes: usize,
) -> Vec<MatrixCell> {
    // With a rare class nearly every row hits one cell. Successive rows add to separate copies of
    // it, so that they need not wait for one another.
    const COPIES: usize = 4;
    let rows = actual.iter().zip(predicted).zip(weights);
    if classes.saturating_mul(classes) > actual.len() / COPIES {
        let cells = rows.map(|((&actual, &predicted), count)| MatrixCell {
            actual,
            predicted,
            count,
        });
        return cells.collect();
    }
    let mut table = vec![[0.0; COPIES]; classes * classes];
    for (row, ((&actual, &predicted), weight)) in rows.enumerate() {
        table[actual as usize * classes + predicted as usize][row % COPIES] += weight;
    }
    of_table(table.iter().map(|copies| copies.iter().sum()), classes)
}

/// The occupied cells of a row-major square table.
pub(super) fn of_table(counts: impl Iterator<Item = f64>, classes: usize) -> Vec<MatrixCell> {
    let occupied = counts.enumerate().filter(|&(_, count)| count > 0.0);
    occupied
        .map(|(at, count)| MatrixCell {
            actual: (at / classes) as u32,
            predicted: (at % classes) as u32,
            count,
        })
        .collect()
}

/// Each class's counts against the rest.
pub(super) fn per_class(cells: &[MatrixCell], classes: usize) -> Vec<BinaryCounts> {
    let counts = cells.iter().map(|&cell| (cell, cell.count));
    let sums = against_rest(counts, classes, |sum, count| sum + count);
    sums.map(BinaryCounts::from_cells).collect()
}

/// For each class, the sums of the cells' values in the order TP, FP, FN, TN.
///
/// A cell is a true negative of every class but its own two. Subtracting from the total would
/// lose small counts beside large ones, so the cell is added to those three ranges of classes.
pub(super) fn against_rest<T: Copy + Default>(
    cells: impl Iterator<Item = (MatrixCell, T)>,
    classes: usize,
    plus: impl Fn(T, T) -> T,
) -> impl Iterator<Item = [T; 4]> {
    let add = |sum: &mut T, value: T| *sum = plus(*sum, value);
    let mut own = vec![[T::default(); 3]; classes];
    // A segment tree, whose second half is the leaves, adds to a range in logarithmic time.
    let mut tree = vec![T::default(); 2 * classes];
    for (cell, value) in cells {
        let (actual, predicted) = (cell.actual as usize, cell.predicted as usize);
        if actual == predicted {
            add(&mut own[actual][0], value);
        } else {
            add(&mut own[predicted][1], value);
            add(&mut own[actual][2], value);
        }
        let (low, high) = (actual.min(predicted), actual.max(predicted));
        for others in [0..low, low + 1..high, high + 1..classes] {
            let (mut start, mut end) = (classes + others.start, classes + others.end);
            while start < end {
                if start % 2 == 1 {
                    add(&mut tree[start], value);
                }
                if end % 2 == 1 {
                    add(&mut tree[end - 1], value);
                }
                (start, end) = (start.div_ceil(2), end / 2);
            }
        }
    }
    for node in 2..tree.len() {
        tree[node] = plus(tree[node], tree[node / 2]);
    }
    (own.into_iter().zip(tree.split_off(classes))).map(|([tp, fp, fn_], tn)| [tp, fp, fn_, tn])
}
