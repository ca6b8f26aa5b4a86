//! Counts by bin, in bounded memory.
//!
//! Neighbouring bins form a *page*, and only occupied pages are held. The bins are the finest for
//! which the occupied pages fit in memory. That depends only on the [positions](super::position)
//! seen, not on their order or batches.

use crate::base::order;

const PAGE_BITS: u32 = 5;
const PAGE_BINS: usize = 1 << PAGE_BITS;

/// With their keys and the table, these take 944 kB.
const MAX_PAGES: usize = 1800;

const TABLE_BITS: u32 = 12;
const VACANT: u16 = u16::MAX;

/// A position, and the negative and positive rows there.
pub(super) type BinCounts = (u64, [u64; 2]);

#[derive(Clone, Default)]
pub(super) struct TallyBins {
    shift: u32,
    /// Where each page is among `pages`, by a hash of its key. It is empty until there is a page.
    table: Vec<u16>,
    keys: Vec<u64>,
    pages: Vec<[[u64; 2]; PAGE_BINS]>,
}

impl TallyBins {
    /// No rows, in bins that drop at least `shift` bits.
    pub(super) fn with_shift(shift: u32) -> Self {
        Self {
            shift,
            ..Self::default()
        }
    }

    pub(super) fn shift(&self) -> u32 {
        self.shift
    }

    pub(super) fn heap_size(&self) -> usize {
        self.pages.capacity() * size_of::<[[u64; 2]; PAGE_BINS]>()
            + self.keys.capacity() * size_of::<u64>()
            + self.table.capacity() * size_of::<u16>()
    }

    /// The counts at a position, or `None` if there is no room for its page.
    #[inline]
    pub(super) fn counts_at(&mut self, position: u64) -> Option<&mut [u64; 2]> {
        let bin = position >> self.shift;
        let key = bin >> PAGE_BITS;
        let slot = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - TABLE_BITS)) as usize;
        let first = usize::from(self.table.get(slot).copied().unwrap_or(VACANT));
        let page = match self.keys.get(first) {
            Some(&found) if found == key => first,
            _ => self.find_or_open(key, slot)?,
        };
        Some(&mut self.pages[page][bin as usize % PAGE_BINS])
    }

    #[cold]
    fn find_or_open(&mut self, key: u64, mut slot: usize) -> Option<usize> {
        self.table.resize(1 << TABLE_BITS, VACANT);
        while self.table[slot] != VACANT {
            let page = usize::from(self.table[slot]);
            if self.keys[page] == key {
                return Some(page);
            }
            slot = (slot + 1) % self.table.len();
        }
        let page = self.pages.len();
        if page == MAX_PAGES {
            return None;
        }
        if page == self.pages.capacity() {
            // Plain doubling would pass the limit.
            self.pages.reserve_exact(page.clamp(1, MAX_PAGES - page));
        }
        self.table[slot] = page as u16;
        self.keys.push(key);
        self.pages.push(Default::default());
        Some(page)
    }

    fn try_add(&mut self, (position, rows): BinCounts) -> bool {
        let counts = self.counts_at(position);
        counts
            .map(|counts| *counts = [counts[0] + rows[0], counts[1] + rows[1]])
            .is_some()
    }

    /// Adds entries that are known only to within `shift` bits, with coarser bins if need be.
    pub(super) fn add_all(&mut self, mut entries: Vec<BinCounts>, shift: u32) {
        if shift <= self.shift {
            entries.retain(|&entry| !self.try_add(entry));
            if entries.is_empty() {
                return;
            }
        }
        let mut shift = shift.max(self.shift);
        entries.extend(std::mem::take(self).entries());
        let mut keys: Vec<u64> = entries
            .iter()
            .map(|entry| entry.0 >> shift >> PAGE_BITS)
            .collect();
        keys.dedup();
        keys.sort_unstable();
        keys.dedup();
        while keys.len() > MAX_PAGES {
            shift += 1;
            keys.iter_mut().for_each(|key| *key >>= 1);
            keys.dedup();
        }
        self.shift = shift;
        self.pages.reserve_exact(keys.len());
        for entry in entries {
            let fits = self.try_add(entry);
            debug_assert!(fits);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.add_all(other.entries().collect(), other.shift);
    }

    /// The occupied bins, ascending, each at its first position.
    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = BinCounts> {
        let mut pages: Vec<_> = self.keys.iter().zip(&self.pages).collect();
        order::by_key(&mut pages, |&(&key, _)| key);
        let bins = pages.into_iter().flat_map(move |(key, page)| {
            let position = move |at: usize| (key << PAGE_BITS | at as u64) << self.shift;
            page.iter()
                .enumerate()
                .map(move |(at, &counts)| (position(at), counts))
        });
        bins.filter(|&(_, counts)| counts != [0; 2])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bins_never_take_a_megabyte() {
        let mut bins = TallyBins::default();
        for row in 0..40_000_u64 {
            bins.add_all(vec![(row * row, [1, 0])], 0);
            assert!(bins.heap_size() < 1_000_000);
        }
        assert_eq!(bins.entries().map(|entry| entry.1[0]).sum::<u64>(), 40_000);
    }
}
