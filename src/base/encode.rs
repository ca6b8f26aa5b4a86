//! Turns labels into class codes.
//!
//! Each chunk of rows looks its labels up among the few classes that it has seen. If there are
//! many, all rows are sorted instead. Only the lookup and the comparison of labels are compiled for
//! each label type: everything else knows a label by its row.

use std::cmp::Ordering;

use super::error::{Error, Result};
use super::{memory, parallel};

const CODES: &str = "the label codes";

/// Labels that are looked up side by side.
const LANES: usize = 4;

/// The most classes that a chunk of rows looks up.
const FEW: usize = 256;

/// A class among some rows: a row that has it, and its code there.
#[derive(Debug, Clone, Copy)]
struct Seen {
    row: u32,
    code: u32,
}

/// Labels as positions in their sorted class list.
#[derive(Debug)]
pub(super) struct Coding {
    /// For each class, a row that has it.
    pub(super) examples: Vec<u32>,
    pub(super) codes: Vec<u32>,
    pub(super) counts: Vec<usize>,
}

/// Codes at most `u32::MAX` labels.
pub(super) fn encode<L: Ord + Clone + Sync>(labels: &[L]) -> Result<Coding> {
    let look_up = |start, codes: &mut [u32]| look_up(labels, start, codes);
    encode_rows(labels.len(), &look_up, &LabelOrder(labels))
}

/// Numbers the labels of one chunk in any order, which spares a pass. Gives a row of each number's
/// class, and each row's number.
pub(super) fn number<L: Ord + Clone + Sync>(labels: &[L]) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut codes = vec![0; labels.len()];
    match look_up(labels, 0, &mut codes) {
        Some(seen) => Ok((first_rows(&seen), codes)),
        None => sort_all(codes, &LabelOrder(labels)).map(|coding| (coding.examples, coding.codes)),
    }
}

fn first_rows(seen: &[Seen]) -> Vec<u32> {
    let mut rows = vec![0; seen.len()];
    seen.iter()
        .for_each(|seen| rows[seen.code as usize] = seen.row);
    rows
}

/// Checks that codes can be given to this many rows, before they are read.
pub(super) fn check_rows(rows: usize) -> Result<()> {
    u32::try_from(rows).map(drop).map_err(|_| Error::TooLarge {
        what: CODES,
        elements: rows,
    })
}

/// Codes the rows from `start` on by first appearance, and gives their classes in sorted order.
/// `None` if there are more than a few.
fn look_up<L: Ord + Clone>(labels: &[L], start: usize, codes: &mut [u32]) -> Option<Vec<Seen>> {
    let (mut seen, mut known) = (Vec::<Seen>::new(), Vec::<&L>::new());
    let labels = &labels[start..][..codes.len()];
    let mut done = 0;
    while done < labels.len() {
        let (rest, out) = (&labels[done..], &mut codes[done..]);
        done += match known.len() {
            1..=2 => look_up_known::<L, 2>(&known, &seen, rest, out),
            3..=4 => look_up_known::<L, 4>(&known, &seen, rest, out),
            5..=16 => look_up_known::<L, 16>(&known, &seen, rest, out),
            _ => 0,
        };
        let singly = if known.len() > 16 { usize::MAX } else { LANES };
        for label in labels[done..].iter().take(singly) {
            let at = match known.binary_search(&label) {
                Ok(at) => at,
                Err(_) if known.len() == FEW => return None,
                Err(at) => {
                    let (row, code) = ((start + done) as u32, seen.len() as u32);
                    seen.insert(at, Seen { row, code });
                    known.insert(at, label);
                    at
                }
            };
            codes[done] = seen[at].code;
            done += 1;
        }
    }
    Some(seen)
}

/// Codes whole blocks up to the first with a new label, and returns how many labels that is.
///
/// A table of `N` labels by value, `N` a power of two, lets a search unroll into a few compares
/// with no branch, pointer or bounds check. The searches of a block overlap their waits.
fn look_up_known<L: Ord + Clone, const N: usize>(
    known: &[&L],
    seen: &[Seen],
    labels: &[L],
    codes: &mut [u32],
) -> usize {
    let last = known.len() - 1;
    let table: [L; N] = std::array::from_fn(|at| known[at.min(last)].clone());
    let table_codes = table_of_codes(seen);
    // Plain index loops, because iterator adaptors would be compiled again for each `L` and `N`.
    let (blocks, codes) = (
        labels.as_chunks::<LANES>().0,
        codes.as_chunks_mut::<LANES>().0,
    );
    let len = blocks.len().min(codes.len());
    for block in 0..len {
        let (labels, mut at) = (&blocks[block], [0; LANES]);
        for level in (0..N.ilog2()).rev() {
            for lane in 0..LANES {
                let next = at[lane] + (1 << level);
                at[lane] =
                    std::hint::select_unpredictable(table[next] <= labels[lane], next, at[lane]);
            }
        }
        for lane in 0..LANES {
            if table[at[lane]] != labels[lane] {
                return block * LANES;
            }
            codes[block][lane] = table_codes[at[lane]];
        }
    }
    len * LANES
}

/// The codes of up to 16 classes, with the last repeated to fill the table.
fn table_of_codes(seen: &[Seen]) -> [u32; 16] {
    std::array::from_fn(|at| seen[at.min(seen.len() - 1)].code)
}

type LookUp<'a> = dyn Fn(usize, &mut [u32]) -> Option<Vec<Seen>> + Sync + 'a;

/// The order of the labels, by their rows.
trait Order: Sync {
    /// Writes how each of `rows` compares with `pivot`. No comparison waits for another's result.
    fn compare_all(&self, rows: &[u32], pivot: u32, into: &mut [Ordering]);

    fn compare(&self, row: u32, other: u32) -> Ordering;
}

struct LabelOrder<'a, L>(&'a [L]);

impl<L: Ord + Sync> Order for LabelOrder<'_, L> {
    fn compare_all(&self, rows: &[u32], pivot: u32, into: &mut [Ordering]) {
        let pivot = &self.0[pivot as usize];
        for (order, &row) in into.iter_mut().zip(rows) {
            *order = self.0[row as usize].cmp(pivot);
        }
    }

    fn compare(&self, row: u32, other: u32) -> Ordering {
        self.0[row as usize].cmp(&self.0[other as usize])
    }
}

/// Codes each chunk of rows by itself, and then recodes it against the classes of all.
fn encode_rows(rows: usize, look_up: &LookUp, order: &dyn Order) -> Result<Coding> {
    let mut codes = memory::filled(CODES, rows, 0_u32)?;
    let seen = parallel::map_chunks_mut(&mut codes, parallel::CHUNK, look_up);
    let Some(seen) = seen.into_iter().collect::<Option<Vec<_>>>() else {
        return sort_all(codes, order);
    };

    let chunk = |seen: &Seen| seen.row as usize / parallel::CHUNK;
    let mut all = memory::with_capacity("the classes", seen.iter().map(Vec::len).sum())?;
    all.extend(seen.iter().flatten().copied());
    // The stable sort merges the runs that the chunks already are.
    all.sort_by(|a, b| order.compare(a.row, b.row));
    let mut positions: Vec<Vec<u32>> = seen.iter().map(|seen| vec![0; seen.len()]).collect();
    let mut examples = Vec::new();
    for class in all.chunk_by(|a, b| order.compare(a.row, b.row).is_eq()) {
        for seen in class {
            positions[chunk(seen)][seen.code as usize] = examples.len() as u32;
        }
        examples.push(class[0].row);
    }

    let chunk_counts = parallel::map_chunks_mut(&mut codes, parallel::CHUNK, |start, codes| {
        let positions = &positions[start / parallel::CHUNK];
        let mut counts = vec![0_u32; positions.len()];
        for code in codes {
            counts[*code as usize] += 1;
            *code = positions[*code as usize];
        }
        counts
    });
    let mut counts = vec![0; examples.len()];
    for (&class, &count) in (positions.iter().flatten()).zip(chunk_counts.iter().flatten()) {
        counts[class as usize] += count as usize;
    }
    Ok(Coding {
        examples,
        codes,
        counts,
    })
}

/// Codes the rows by sorting them. `codes` has a place for each.
fn sort_all(mut codes: Vec<u32>, order: &dyn Order) -> Result<Coding> {
    let mut rows = memory::collect(CODES, 0..codes.len() as u32)?;
    let mut starts = memory::filled(CODES, rows.len(), false)?;
    let part = Unsorted {
        rows: &mut rows,
        spare: &mut codes,
        starts: &mut starts,
    };
    part.sort(order, MAX_DEPTH);
    let (mut examples, mut counts) = (Vec::new(), Vec::new());
    for (row, starts) in rows.into_iter().zip(starts) {
        if starts {
            examples.push(row);
            counts.push(0);
        }
        let class = examples.len() - 1;
        counts[class] += 1;
        codes[row as usize] = class as u32;
    }
    Ok(Coding {
        examples,
        codes,
        counts,
    })
}

fn sort_rows(rows: &mut [u32], order: &dyn Order) {
    rows.sort_by(|&a, &b| order.compare(a, b));
}

/// Quicksort goes deeper than this only on rows that defeat its pivots.
const MAX_DEPTH: u32 = 64;

/// Rows to be sorted, with room for as many, and a mark for each place where a class starts.
struct Unsorted<'a> {
    rows: &'a mut [u32],
    spare: &'a mut [u32],
    starts: &'a mut [bool],
}

impl Unsorted<'_> {
    /// A three-way quicksort, which finishes the pivot's whole class at once. It keeps the rows of
    /// each part ascending, so labels are read in the order in which they lie in memory.
    fn sort(mut self, order: &dyn Order, depth: u32) {
        if self.rows.len() <= 1 || depth == 0 {
            sort_rows(self.rows, order);
            for (at, starts) in self.starts.iter_mut().enumerate() {
                *starts = at == 0 || order.compare(self.rows[at - 1], self.rows[at]).is_ne();
            }
            return;
        }
        let is_large = self.rows.len() > parallel::CHUNK / 4;
        let [lower, equal] = self.partition(order);
        let lower = self.split_off(lower);
        if let Some(starts) = self.split_off(equal).starts.first_mut() {
            *starts = true;
        }
        if is_large {
            parallel::join(
                || lower.sort(order, depth - 1),
                || self.sort(order, depth - 1),
            );
        } else {
            lower.sort(order, depth - 1);
            self.sort(order, depth - 1);
        }
    }

    /// Puts first the rows below a pivot and then those equal to it, and gives their numbers.
    fn partition(&mut self, order: &dyn Order) -> [usize; 2] {
        const AT_ONCE: usize = 64;
        let (len, pivot) = (self.rows.len(), self.pivot(order));
        let (mut lower, mut equal, mut higher) = (0, 0, 0);
        let mut found = [Ordering::Equal; AT_ONCE];
        for start in (0..len).step_by(AT_ONCE) {
            let block = start..len.min(start + AT_ONCE);
            order.compare_all(&self.rows[block.clone()], pivot, &mut found);
            for (at, found) in block.zip(found) {
                // Writing the row to all three places and keeping one needs no branch.
                let row = self.rows[at];
                self.rows[lower] = row;
                self.spare[higher] = row;
                self.spare[len - 1 - equal] = row;
                lower += usize::from(found.is_lt());
                equal += usize::from(found.is_eq());
                higher += usize::from(found.is_gt());
            }
        }
        self.rows[lower..][..equal].copy_from_slice(&self.spare[len - equal..]);
        self.rows[lower + equal..].copy_from_slice(&self.spare[..higher]);
        [lower, equal]
    }

    /// The median of a few evenly spaced rows.
    fn pivot(&self, order: &dyn Order) -> u32 {
        let len = self.rows.len();
        let mut sample = [0; 15];
        let sample = &mut sample[..(len / 32).min(15) | 1];
        let step = len / sample.len();
        for (at, row) in sample.iter_mut().enumerate() {
            *row = self.rows[at * step + step / 2];
        }
        sort_rows(sample, order);
        sample[sample.len() / 2]
    }

    /// Takes the first `len` rows.
    fn split_off(&mut self, len: usize) -> Self {
        Self {
            rows: self.rows.split_off_mut(..len).unwrap_or_default(),
            spare: self.spare.split_off_mut(..len).unwrap_or_default(),
            starts: self.starts.split_off_mut(..len).unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_positions_among_any_number_of_classes() {
        for (rows, classes) in [(70_000, 3), (70_000, 17), (70_000, 257), (20_000, 15_000)] {
            let label = |row: u64| (row * row + row / 7) % classes;
            let labels: Vec<u64> = (0..rows).map(label).collect();
            let mut sorted = labels.clone();
            sorted.sort_unstable();
            let runs = sorted.chunk_by(|a, b| a == b);
            let (expected, counts): (Vec<_>, Vec<_>) = runs.map(|run| (run[0], run.len())).unzip();

            let coding = encode(&labels).unwrap();
            let of_rows =
                |rows: &[u32]| Vec::from_iter(rows.iter().map(|&row| labels[row as usize]));
            assert!(of_rows(&coding.examples) == expected && coding.counts == counts);
            let decoded = coding.codes.iter().map(|&code| expected[code as usize]);
            assert!(decoded.eq(labels.iter().copied()));
        }
    }

    #[test]
    fn a_sort_that_runs_out_of_depth_still_finds_the_classes() {
        let labels = [5, 1, 9, 1, 3, 9, 5];
        let (mut rows, mut starts) = ([0, 1, 2, 3, 4, 5, 6], [false; 7]);
        let part = Unsorted {
            rows: &mut rows,
            spare: &mut [0; 7],
            starts: &mut starts,
        };
        part.sort(&LabelOrder(&labels), 1);
        assert_eq!(rows.map(|row| labels[row as usize]), [1, 1, 3, 5, 5, 9, 9]);
        assert_eq!(starts, [true, false, true, true, false, true, false]);
    }
}
