//! From rows to the occupied cells of a matrix, and from those to each class's counts.

use std::ops::Range;

use crate::base::label::Interner;
use crate::base::weights::Weights;
use crate::base::{memory, parallel};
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
    cells.sort_by_key(Cell::place);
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
    // Each chunk numbers the classes for itself, so the labels are read only once.
    let chunks = parallel::map_ranges(actual.len(), parallel::CHUNK, |rows| {
        let mut interner = Interner::new();
        let mut codes = vec![0; 2 * rows.len()];
        let (actual_codes, predicted_codes) = codes.split_at_mut(rows.len());
        interner.encode(&actual[rows.clone()], actual_codes);
        interner.encode(&predicted[rows.clone()], predicted_codes);
        let seen = interner.into_labels();
        let cells = match weights.values() {
            Some(all) => {
                let weights = all[rows].iter().copied();
                of_codes(actual_codes, predicted_codes, weights, seen.len())
            }
            None => of_codes(actual_codes, predicted_codes, rows.map(|_| 1.0), seen.len()),
        };
        sort_classes(&seen, cells)
    });

    // Each chunk's classes are sorted, and a stable sort merges such runs.
    let mut classes: Vec<&L> = chunks.iter().flat_map(|(seen, _)| seen).collect();
    classes.sort();
    classes.dedup();
    let classes: Vec<L> = classes.into_iter().cloned().collect();
    let chunks = parallel::map(chunks, |(seen, mut cells)| {
        renumber(&mut cells, &positions(&seen, &classes));
        cells
    });
    let mut all = memory::with_capacity(CELLS, chunks.iter().map(Vec::len).sum())?;
    all.extend(chunks.into_iter().flatten());
    Ok((classes, all))
}

/// Sorts classes that are numbered in order of appearance, and their cells with them.
fn sort_classes<L: Label>(seen: &[&L], mut cells: Vec<Cell>) -> (Vec<L>, Vec<Cell>) {
    let mut sorted: Vec<(L, usize)> = seen.iter().copied().cloned().zip(0..).collect();
    sorted.sort_unstable();
    let mut positions = vec![0; seen.len()];
    for (position, &(_, code)) in (0..).zip(&sorted) {
        positions[code] = position;
    }
    renumber(&mut cells, &positions);
    let classes = sorted.into_iter().map(|(class, _)| class);
    (classes.collect(), compact(cells))
}

fn renumber(cells: &mut [Cell], positions: &[u32]) {
    for cell in cells {
        *cell = cell.renumbered(positions);
    }
}

/// Where each of `some` stands in `sorted`, which holds them all.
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
