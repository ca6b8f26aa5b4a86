//! Detects drift in single columns of a served table, from their shares of missing and novel cells.

use ndarray::Ix2;

use super::Schema;
use crate::base::float::FloatView;
use crate::base::order;

/// The training rows that a numeric column's range is taken from.
const SAMPLE: usize = 10_000;
/// The share of the sample that lies beyond each end of the range.
const TAIL: f64 = 0.005;
/// A share has changed if it exceeds twice the usual share plus 1%, by this many standard errors.
const STANDARD_ERRORS: f64 = 4.0;

/// One column in training, and in the latest rows.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Profile {
    pub(crate) name: String,
    pub(crate) is_category: bool,
    /// A cell outside is *novel*: an unseen level, or a number beyond nearly all in training.
    pub(crate) range: [f64; 2],
    /// The shares of missing and of novel cells to expect.
    pub(crate) usual: [f64; 2],
    /// The latest rows, and their missing and novel cells.
    pub(crate) served: [f64; 3],
}

impl Profile {
    /// One for each column of a table, from these `rows` of it. None for an array.
    pub(crate) fn of_columns(x: FloatView<'_, Ix2>, schema: &Schema, rows: &[usize]) -> Vec<Self> {
        let of_column = |(column, name): (usize, &str)| {
            let levels = schema.levels(column).map(<[String]>::len);
            let step = if levels.is_some() {
                1
            } else {
                rows.len().div_ceil(SAMPLE)
            };
            let cells = rows.iter().step_by(step).map(|&row| x.get(row, column));
            let (len, mut cells) = (
                cells.len() as f64,
                Vec::from_iter(cells.filter(|cell| !cell.is_nan())),
            );
            let (range, novel) = match levels {
                Some(levels) => {
                    let mut sizes = vec![0_usize; levels + 1];
                    cells
                        .iter()
                        .for_each(|&code| sizes[(code as usize).min(levels)] += 1);
                    // New levels come about as often as those that were seen once (Good and Turing).
                    (
                        [0.0, levels as f64 - 1.0],
                        sizes.iter().filter(|&&size| size == 1).count() as f64 / len,
                    )
                }
                None => {
                    order::by_key(&mut cells, |&cell| order::float_key(cell));
                    let tail = (cells.len() as f64 * TAIL) as usize;
                    let ends = cells
                        .get(tail)
                        .map(|&low| [low, cells[cells.len() - 1 - tail]]);
                    (ends.unwrap_or([0.0, -1.0]), 2.0 * TAIL)
                }
            };
            // Add one cell of each kind, since a small sample may show none.
            let usual =
                [1.0 - cells.len() as f64 / len, novel].map(|share| (share + 1.0 / len).min(1.0));
            Self {
                name: name.to_owned(),
                is_category: levels.is_some(),
                range,
                usual,
                served: [0.0; 3],
            }
        };
        schema.names().enumerate().map(of_column).collect()
    }

    /// Adds a batch of cells. Older cells decay, so that about the last `window` count.
    pub(crate) fn add(&mut self, cells: impl Iterator<Item = f64>, window: f64) {
        let mut added = [0.0; 3];
        for cell in cells {
            let is_novel = cell < self.range[0] || cell > self.range[1];
            added = [
                added[0] + 1.0,
                added[1] + f64::from(cell.is_nan()),
                added[2] + f64::from(is_novel),
            ];
        }
        let kept = (1.0 - added[0] / window).max(0.0);
        self.served = [0, 1, 2].map(|at| self.served[at] * kept + added[at]);
    }

    /// Describes the change, if there is one.
    pub(crate) fn change(&self) -> Option<String> {
        let novel = if self.is_category {
            "are unseen levels"
        } else {
            "lie outside the usual range"
        };
        let rows = self.served[0];
        let describe = |(at, what): (usize, &str)| {
            let allowed = (2.0 * self.usual[at] + 0.01).min((1.0 + self.usual[at]) / 2.0);
            let limit =
                rows * allowed + STANDARD_ERRORS * (rows * allowed * (1.0 - allowed)).sqrt() + 2.0;
            let [now, before] =
                [self.served[at + 1] / rows, self.usual[at]].map(|share| 100.0 * share);
            (self.served[at + 1] > limit).then(|| format!("{now:.0}% {what}, against {before:.0}%"))
        };
        ["are missing", novel]
            .into_iter()
            .enumerate()
            .find_map(describe)
    }
}
