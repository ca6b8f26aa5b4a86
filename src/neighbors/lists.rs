//! The nearest rows found so far.

use crate::Result;
use crate::base::memory;

/// A squared distance and a row, ordered by the distance and then by the row's rank.
///
/// Floats that are not negative sort as their bits do, so one integer comparison orders both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u128);

impl Entry {
    /// After every finite distance and before every one that overflowed, which is thus never kept.
    pub(super) const VACANT: Self = Self::new(f64::MAX, u32::MAX, u32::MAX);

    #[inline(always)]
    pub(super) const fn new(squared: f64, rank: u32, row: u32) -> Self {
        Self((squared.to_bits() as u128) << 64 | (rank as u128) << 32 | row as u128)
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

/// The part of an [`Entry`] that breaks ties, for keeping beside a row.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Ranked {
    pub(super) row: u32,
    pub(super) rank: u32,
}

impl Ranked {
    #[inline(always)]
    pub(super) fn at(self, squared: f64) -> Entry {
        Entry::new(squared, self.rank, self.row)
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
        let mut carried = ordered(entry, list[0]).0;
        for at in 1..list.len() {
            (carried, list[at - 1]) = ordered(carried, list[at]);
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

#[inline(always)]
fn ordered(a: Entry, b: Entry) -> (Entry, Entry) {
    let lesser = std::hint::select_unpredictable(a.0 < b.0, a.0, b.0);
    (Entry(lesser), Entry(a.0 ^ b.0 ^ lesser))
}

/// A row's part in a search.
#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    pub(super) row: u32,
    /// Which list is its own, if it is a query.
    pub(super) list: Option<u32>,
    pub(super) candidate: bool,
}

/// A row and its list.
pub(super) type Query<'a> = (u32, &'a mut [Entry]);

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

    pub(super) fn get_mut(&mut self, list: usize) -> &mut [Entry] {
        &mut self.entries[list * self.k..][..self.k]
    }

    /// For each of `rows` rows, its list if it is a query among `members`, which are in row order.
    pub(super) fn by_row(&mut self, members: &[Member], rows: usize) -> Vec<Option<&mut [Entry]>> {
        let mut by_row: Vec<_> = std::iter::repeat_with(|| None).take(rows).collect();
        let mut lists = (0..).zip(self.entries.chunks_exact_mut(self.k));
        for member in members.iter().filter(|member| member.list.is_some()) {
            let own = lists.find(|&(list, _)| Some(list) == member.list);
            by_row[member.row as usize] = own.map(|(_, list)| list);
        }
        by_row
    }

    pub(super) fn entries_mut(&mut self) -> &mut [Entry] {
        &mut self.entries
    }
}
