//! Turns labels into class codes.
//!
//! Only the lookup among a few classes is compiled for each label type. Everything else knows a
//! label by its row, and compares two through a function.

use std::cmp::Ordering;

use super::error::{Error, Result};
use super::{memory, parallel};

/// Labels that are looked up side by side.
const LANES: usize = 4;

/// The most classes that a chunk of rows looks up. One with more is sorted.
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
    encode_rows(
        labels.len(),
        &|start, codes| look_up(labels, start, codes),
        &|a, b| labels[a as usize].cmp(&labels[b as usize]),
    )
}

/// Checks that codes can be given to this many rows, before they are read.
pub(super) fn check_rows(rows: usize) -> Result<()> {
    u32::try_from(rows).map(drop).map_err(|_| Error::TooLarge {
        what: "the label codes",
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
    let table_codes: [u32; N] = std::array::from_fn(|at| seen[at.min(last)].code);
    let mut done = 0;
    let (blocks, _) = labels.as_chunks::<LANES>();
    for (labels, codes) in blocks.iter().zip(codes.as_chunks_mut::<LANES>().0) {
        let mut at = [0; LANES];
        for level in (0..N.ilog2()).rev() {
            for (at, label) in at.iter_mut().zip(labels) {
                let next = *at + (1 << level);
                *at = std::hint::select_unpredictable(table[next] <= *label, next, *at);
            }
        }
        let is_new = |(&at, label): (&usize, &L)| table[at] != *label;
        if at.iter().zip(labels).any(is_new) {
            break;
        }
        *codes = at.map(|at| table_codes[at]);
        done += LANES;
    }
    done
}

type LookUp<'a> = dyn Fn(usize, &mut [u32]) -> Option<Vec<Seen>> + Sync + 'a;
type Compare<'a> = dyn Fn(u32, u32) -> Ordering + Sync + 'a;

/// Codes each chunk of rows by itself, and then recodes it against the classes of all.
fn encode_rows(rows: usize, look_up: &LookUp, compare: &Compare) -> Result<Coding> {
    let mut codes = memory::filled("the label codes", rows, 0_u32)?;
    let seen = parallel::map_chunks_mut(&mut codes, parallel::CHUNK, |start, codes| {
        look_up(start, codes).unwrap_or_else(|| sort_chunk(start, codes, compare))
    });

    let chunk = |seen: &Seen| seen.row as usize / parallel::CHUNK;
    let mut all = memory::with_capacity("the classes", seen.iter().map(Vec::len).sum())?;
    all.extend(seen.iter().flatten().copied());
    // The stable sort merges the runs that the chunks already are.
    all.sort_by(|a, b| compare(a.row, b.row));
    let mut positions: Vec<Vec<u32>> = seen.iter().map(|seen| vec![0; seen.len()]).collect();
    let mut examples = Vec::new();
    for class in all.chunk_by(|a, b| compare(a.row, b.row).is_eq()) {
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

/// As [`look_up`], for any number of classes.
fn sort_chunk(start: usize, codes: &mut [u32], compare: &Compare) -> Vec<Seen> {
    let mut rows: Vec<u32> = (start..start + codes.len()).map(|row| row as u32).collect();
    rows.sort_unstable_by(|&a, &b| compare(a, b));
    let classes = rows.chunk_by(|&a, &b| compare(a, b).is_eq()).zip(0..);
    let coded = classes.map(|(rows, code)| {
        rows.iter()
            .for_each(|&row| codes[row as usize - start] = code);
        Seen { row: rows[0], code }
    });
    coded.collect()
}
