//! Sorts the scores of millions of rows, with no copy but the result.
//!
//! Threads distribute the rows' keys into *buckets*: ranges of keys of about equal size, found from
//! a sample. Each bucket fits the cache, and its keys lie about evenly over its range. So a
//! counting sort by position in that range leaves them nearly in order, and insertion does the
//! rest. An unlucky sample or crowded keys only cost time.

use std::ops::Range;

use super::error::Result;
use super::floats::{BLOCK, Floats};
use super::ties::{WHAT, to_key};
use super::{memory, parallel};

/// With fewer keys, a comparison sort is as fast.
pub(super) const FEWEST_KEYS: usize = 1 << 15;

const KEYS_PER_BUCKET: usize = 1 << 14;

/// Writing to more buckets at once would miss the cache at every key.
const MAX_BUCKETS: usize = 1 << 10;

const SAMPLES_PER_BUCKET: usize = 32;

/// The most ranges of rows that are distributed in parallel.
const MAX_STRIPES: usize = 32;

/// The most keys that a thread copies for a counting sort.
const MAX_COUNTED: usize = 1 << 18;

/// The most keys in one slot of a counting sort that are left to insertion.
const MAX_INSERTED: u32 = 24;

/// The ascending keys of the `size` rows whose flag is `positive`. `size` is at least
/// [`FEWEST_KEYS`].
pub(super) fn keys(
    scores: &Floats,
    flags: &[bool],
    positive: bool,
    size: usize,
) -> Result<Vec<u64>> {
    let rows = ScoresOfClass {
        scores,
        flags,
        positive,
    };
    let buckets = Buckets::new(&rows, (size / KEYS_PER_BUCKET).min(MAX_BUCKETS));
    let stripe = flags.len().div_ceil(MAX_STRIPES).max(parallel::CHUNK);
    let counts = parallel::map_ranges(flags.len(), stripe, |range| {
        let mut counts = vec![0; buckets.len];
        rows.for_each(range, |key| counts[buckets.of(key)] += 1);
        counts
    });

    // Each bucket is cut into a part for each stripe.
    let mut keys = memory::filled(WHAT, size, 0)?;
    let mut parts: Vec<Vec<_>> = counts.iter().map(|_| Vec::new()).collect();
    let mut rest = &mut keys[..];
    for bucket in 0..buckets.len {
        for (parts, counts) in parts.iter_mut().zip(&counts) {
            let part;
            (part, rest) = rest.split_at_mut(counts[bucket]);
            parts.push(part.iter_mut());
        }
    }
    parallel::map(parts.into_iter().enumerate(), |(index, mut parts)| {
        let range = index * stripe..flags.len().min((index + 1) * stripe);
        rows.for_each(range, |key| {
            if let Some(place) = parts[buckets.of(key)].next() {
                *place = key;
            }
        });
    });

    let mut rest = &mut keys[..];
    let dealt = (0..buckets.len).map(|bucket| {
        let len = counts.iter().map(|counts| counts[bucket]).sum();
        rest.split_off_mut(..len).unwrap_or_default()
    });
    parallel::map(dealt, sort_bucket);
    Ok(keys)
}

struct ScoresOfClass<'a> {
    scores: &'a Floats<'a>,
    flags: &'a [bool],
    positive: bool,
}

impl ScoresOfClass<'_> {
    /// Visits the keys of the class's rows in `range`.
    #[inline]
    fn for_each(&self, range: Range<usize>, mut visit: impl FnMut(u64)) {
        let mut keys = [0; BLOCK];
        self.scores.for_each_block(range, |start, scores| {
            // Writing every key and keeping some needs no branch on the labels.
            let mut kept = 0;
            for (&score, &flag) in scores.iter().zip(&self.flags[start..]) {
                keys[kept % BLOCK] = to_key(score);
                kept += usize::from(flag == self.positive);
            }
            keys[..kept].iter().for_each(|&key| visit(key));
        });
    }
}

/// A map from keys to buckets that keeps their order, through a table over cells of equal width.
struct Buckets {
    len: usize,
    lowest: u64,
    highest: u64,
    shift: u32,
    table: Vec<u16>,
}

impl Buckets {
    const CELL_BITS: u32 = 18;

    fn new(rows: &ScoresOfClass, len: usize) -> Self {
        let step = (rows.flags.len() / (len * SAMPLES_PER_BUCKET)).max(1);
        let of_class = |start: usize| {
            let mut near = start..rows.flags.len().min(start + step);
            near.find(|&row| rows.flags[row] == rows.positive)
        };
        let sampled = (0..rows.flags.len()).step_by(step).filter_map(of_class);
        let mut sample: Vec<u64> = sampled.map(|row| to_key(rows.scores.get(row))).collect();
        sample.sort_unstable();

        // The ends are left out of the table, since one outlier would stretch its cells.
        let margin = sample.len() / (2 * len);
        let (lowest, highest) = (sample[margin], sample[sample.len() - 1 - margin]);
        let mut buckets = Self {
            len,
            lowest,
            highest,
            shift: shift_to_fit(highest - lowest, Self::CELL_BITS),
            table: Vec::new(),
        };
        for (at, &key) in sample.iter().enumerate() {
            let cells = buckets.cell(key) + 1;
            buckets
                .table
                .resize(cells, (at * len / sample.len()) as u16);
        }
        buckets
    }

    #[inline]
    fn cell(&self, key: u64) -> usize {
        let key = key.max(self.lowest).min(self.highest);
        ((key - self.lowest) >> self.shift) as usize
    }

    #[inline]
    fn of(&self, key: u64) -> usize {
        usize::from(self.table[self.cell(key)])
    }
}

/// The least shift that leaves `span` with at most `bits` bits.
fn shift_to_fit(span: u64, bits: u32) -> u32 {
    (u64::BITS - span.leading_zeros()).saturating_sub(bits)
}

fn sort_bucket(keys: &mut [u64]) {
    if keys.len() > MAX_COUNTED {
        return parallel::sort_by(keys, Ord::cmp);
    }
    let ends = |(lowest, highest): (u64, u64), &key: &u64| (lowest.min(key), highest.max(key));
    let (lowest, highest) = keys.iter().fold((u64::MAX, u64::MIN), ends);
    if lowest >= highest {
        return;
    }
    let span = highest - lowest;
    let shift = shift_to_fit(span, keys.len().ilog2() + 2);
    let slot = |key: u64| ((key - lowest) >> shift) as usize;
    let mut starts = vec![0_u32; slot(highest) + 1];
    keys.iter().for_each(|&key| starts[slot(key)] += 1);
    let (mut before, mut crowded) = (0, Vec::new());
    for start in &mut starts {
        let count = std::mem::replace(start, before);
        if count > MAX_INSERTED {
            crowded.push(before as usize..(before + count) as usize);
        }
        before += count;
    }
    let unsorted = keys.to_vec();
    for key in unsorted {
        let start = &mut starts[slot(key)];
        keys[*start as usize] = key;
        *start += 1;
    }
    for range in crowded {
        keys[range].sort_unstable();
    }
    insertion_sort(keys);
}

/// Sorts at least two keys, most of which are within a step of their place.
fn insertion_sort(keys: &mut [u64]) {
    // The largest so far is carried along, so that the first step needs no branch.
    let mut largest = keys[0];
    for next in 1..keys.len() {
        let key = keys[next].min(largest);
        largest = keys[next].max(largest);
        let mut at = next - 1;
        while at > 0 && keys[at - 1] > key {
            keys[at] = keys[at - 1];
            at -= 1;
        }
        keys[at] = key;
    }
    keys[keys.len() - 1] = largest;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_distribution_of_scores_is_sorted() {
        let rows = FEWEST_KEYS + 70_001;
        let noise = |row: usize| (row as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 11;
        let uniform = |row| noise(row) as f64 / (1_u64 << 53) as f64;
        let distributions: [&dyn Fn(usize) -> f64; 5] = [
            &|row| (uniform(row) - 0.5) * 8.0,
            &|row| (uniform(row) * 40.0).floor(),
            &|row| match row % 999 {
                1 => f64::NEG_INFINITY,
                2 => f64::INFINITY,
                _ => 0.5 + uniform(row) * 1e-12,
            },
            &|row| -(row as f64),
            &|_| 0.25,
        ];
        let flags: Vec<bool> = (0..rows).map(|row| row < 1000 || row % 7 == 0).collect();
        for distribution in distributions {
            let scores = Floats::from_values((0..rows).map(distribution).collect::<Vec<_>>());
            let negatives = (0..rows).filter(|&row| !flags[row]);
            let mut expected: Vec<u64> = negatives.map(|row| to_key(scores.get(row))).collect();
            expected.sort_unstable();
            assert!(keys(&scores, &flags, false, expected.len()).unwrap() == expected);
        }
    }
}
