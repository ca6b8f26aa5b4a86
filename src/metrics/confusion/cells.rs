//! From rows to the occupied cells of a matrix, and from those to each class's counts.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::aview1;

use crate::base::label::{self, Encoded};
use crate::base::probability::ProbabilityTable;
use crate::base::weights::Weights;
use crate::base::{memory, order, parallel};
use crate::metrics::BinaryCounts;
use crate::{Label, Result};

const CELLS: &str = "the cells of the confusion matrix";

/// The weight of the rows with one actual and one predicted class.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Cell {
    pub(super) actual: u32,
    pub(super) predicted: u32,
    pub(super) count: f64,
}

impl Cell {
    pub(super) fn place(&self) -> (u32, u32) {
        (self.actual, self.predicted)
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

/// Sorts cells by place, sums those that share one, and drops the empty ones.
pub(super) fn compact(mut cells: Vec<Cell>) -> Vec<Cell> {
    cells.retain(|cell| cell.count > 0.0);
    // A stable sort fixes the order of the additions.
    order::by_key(&mut cells, |cell| {
        u64::from(cell.actual) << 32 | u64::from(cell.predicted)
    });
    cells.dedup_by(|next, kept| {
        let same = next.place() == kept.place();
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
) -> Result<(Vec<L>, Vec<Cell>)> {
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
) -> Result<Vec<(Vec<Cell>, [usize; 2])>> {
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

/// The cells of all chunks. `positions` places each chunk's actual, then predicted, classes.
fn joined(chunks: Vec<(Vec<Cell>, [usize; 2])>, mut positions: &[u32]) -> Result<Vec<Cell>> {
    let mut all = memory::with_capacity(CELLS, chunks.iter().map(|chunk| chunk.0.len()).sum())?;
    for (cells, [actual, predicted]) in chunks {
        all.extend(cells.iter().map(|cell| {
            let predicted = cell.predicted + actual as u32;
            Cell { predicted, ..*cell }.renumbered(positions)
        }));
        positions = &positions[actual + predicted..];
    }
    Ok(all)
}

/// The cells, not yet compacted, of predicting each row's most probable class.
pub(super) fn of_probabilities(
    actual: &[u32],
    probabilities: &ProbabilityTable<'_>,
    weights: &Weights<'_>,
) -> Result<Vec<Cell>> {
    let most_probable = |row| probabilities.most_probable(row) as u32;
    let predicted = memory::collect("the predictions", (0..actual.len()).map(most_probable))?;
    let weights = (0..actual.len()).map(|row| weights.get(row));
    Ok(of_codes(
        actual,
        &predicted,
        weights,
        probabilities.classes(),
    ))
}

/// Where each of `some` stands in `sorted`, which holds them all.
pub(super) fn positions<T: Ord>(some: &[T], sorted: &[T]) -> Vec<u32> {
    some.iter()
        .map(|class| sorted.partition_point(|known| known < class) as u32)
        .collect()
}

/// The cells, not yet compacted, of rows whose classes are numbered below `classes`.
fn of_codes(
    actual: &[u32],
    predicted: &[u32],
    weights: impl Iterator<Item = f64>,
    classes: usize,
) -> Vec<Cell> {
    // With a rare class nearly every row hits one cell. Successive rows add to separate copies of
    // it, so that they need not wait for one another.
    const COPIES: usize = 4;
    let rows = actual.iter().zip(predicted).zip(weights);
    if classes.saturating_mul(classes) > actual.len() / COPIES {
        let cells = rows.map(|((&actual, &predicted), count)| Cell {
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
pub(super) fn of_table(counts: impl Iterator<Item = f64>, classes: usize) -> Vec<Cell> {
    let occupied = counts.enumerate().filter(|&(_, count)| count > 0.0);
    occupied
        .map(|(at, count)| Cell {
            actual: (at / classes) as u32,
            predicted: (at % classes) as u32,
            count,
        })
        .collect()
}

/// Each class's counts against the rest.
///
/// A cell is a true negative of every class but its own two. Subtracting from the total would
/// lose small counts beside large ones, so the cell is added to those three ranges of classes.
pub(super) fn per_class(cells: &[Cell], classes: usize) -> Vec<BinaryCounts> {
    let mut own = vec![[0.0; 3]; classes];
    let mut true_negatives = RangeSums::new(classes);
    for cell in cells {
        let (actual, predicted) = (cell.actual as usize, cell.predicted as usize);
        if actual == predicted {
            own[actual][0] += cell.count;
        } else {
            own[predicted][1] += cell.count;
            own[actual][2] += cell.count;
        }
        let (low, high) = (actual.min(predicted), actual.max(predicted));
        for others in [0..low, low + 1..high, high + 1..classes] {
            true_negatives.add(others, cell.count);
        }
    }
    own.into_iter()
        .zip(true_negatives.into_sums())
        .map(|([tp, fp, fn_], tn)| BinaryCounts::from_cells([tp, fp, fn_, tn]))
        .collect()
}

/// Adds to a range of sums in logarithmic time: a segment tree whose second half is the leaves.
struct RangeSums(Vec<f64>);

impl RangeSums {
    fn new(len: usize) -> Self {
        Self(vec![0.0; 2 * len])
    }

    fn add(&mut self, range: Range<usize>, value: f64) {
        let leaves = self.0.len() / 2;
        let (mut start, mut end) = (leaves + range.start, leaves + range.end);
        while start < end {
            if start % 2 == 1 {
                self.0[start] += value;
            }
            if end % 2 == 1 {
                self.0[end - 1] += value;
            }
            (start, end) = (start.div_ceil(2), end / 2);
        }
    }

    fn into_sums(mut self) -> Vec<f64> {
        for node in 2..self.0.len() {
            self.0[node] += self.0[node / 2];
        }
        self.0.split_off(self.0.len() / 2)
    }
}
