//! The nearest rows found so far.

use crate::Result;
use crate::base::memory;

/// A squared distance and a row, ordered by the one and then the other.
///
/// Floats that are not negative sort as their bits do, so one integer comparison orders both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u128);

impl Entry {
    /// After every finite distance and before every one that overflowed, which is thus never kept.
    pub(super) const VACANT: Self = Self::new(f64::MAX, u32::MAX);

    #[inline(always)]
    pub(super) const fn new(squared: f64, row: u32) -> Self {
        Self((squared.to_bits() as u128) << 64 | row as u128)
    }

    #[inline(always)]
    pub(super) fn squared(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    #[inline(always)]
    pub(super) fn row(self) -> u32 {
        self.0 as u32
    }
}

/// The squared distance beyond which no row can enter `list`.
#[inline(always)]
pub(super) fn limit(list: &[Entry]) -> f64 {
    list[0].squared()
}

/// Puts `entry` in place of the farthest of `list`, a max-heap, if it is nearer.
#[inline(always)]
pub(super) fn offer(list: &mut [Entry], entry: Entry) {
    if list.len() <= 12 {
        // A short heap is kept in descending order, which needs no branch.
        let mut carried = entry.min(list[0]);
        for at in 1..list.len() {
            list[at - 1] = carried.max(list[at]);
            carried = carried.min(list[at]);
        }
        list[list.len() - 1] = carried;
    } else if entry < list[0] {
        let mut at = 0;
        while 2 * at + 1 < list.len() {
            let (left, right) = (2 * at + 1, (2 * at + 2).min(list.len() - 1));
            let child = left + usize::from(list[right] > list[left]);
            if list[child] <= entry {
                break;
            }
            list[at] = list[child];
            at = child;
        }
        list[at] = entry;
    }
}

/// A list of `k` entries for each query.
#[derive(Debug)]
pub(super) struct Lists {
    entries: Vec<Entry>,
    k: usize,
}

impl Lists {
    pub(super) fn new(queries: usize, k: usize) -> Result<Self> {
        const WHAT: &str = "the neighbour lists";
        let len = memory::area(WHAT, queries, k)?;
        let entries = memory::filled(WHAT, len, Entry::VACANT)?;
        Ok(Self { entries, k })
    }

    pub(super) fn k(&self) -> usize {
        self.k
    }

    #[inline(always)]
    pub(super) fn get(&self, list: usize) -> &[Entry] {
        &self.entries[list * self.k..][..self.k]
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, list: usize) -> &mut [Entry] {
        &mut self.entries[list * self.k..][..self.k]
    }

    /// Every list by its number, for tasks to take theirs from in any order.
    pub(super) fn lend(&mut self) -> Vec<&mut [Entry]> {
        self.entries.chunks_exact_mut(self.k).collect()
    }

    pub(super) fn entries_mut(&mut self) -> &mut [Entry] {
        &mut self.entries
    }
}
