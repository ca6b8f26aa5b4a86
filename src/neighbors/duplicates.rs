//! Large groups of duplicate rows, which tie everywhere and would make any search quadratic.

use super::lists::{self, Entry, Lists, Member};
use super::points::Points;
use super::sparse::SparsePoints;
use crate::base::order;
use crate::base::parallel;

/// Fewer duplicates than this cost a search less than finding them would.
const FEWEST: usize = 6;
const ROWS_PER_TASK: usize = 1024;

/// Rows that can be hashed and compared.
pub(super) trait Hashed: Sync {
    fn hash(&self, row: u32) -> u64;
    fn are_equal(&self, row: u32, other: u32) -> bool;
}

impl Hashed for Points<'_> {
    fn hash(&self, row: u32) -> u64 {
        // Adding 0 makes the two zeros one. Four hashes side by side hide the products' latency.
        let step = |hash: u64, value: &f64| mix(hash ^ (value + 0.0).to_bits());
        let (fours, rest) = self.row(row).as_chunks::<4>();
        let hashes = fours.iter().fold([1, 2, 3, 4], |hashes, values| {
            std::array::from_fn(|at| step(hashes[at], &values[at]))
        });
        rest.iter().fold(
            hashes.into_iter().fold(0, |all, hash| mix(all ^ hash)),
            step,
        )
    }

    fn are_equal(&self, row: u32, other: u32) -> bool {
        self.row(row) == self.row(other)
    }
}

/// Sparse points, and the point of each row.
impl Hashed for (&SparsePoints, &[usize]) {
    fn hash(&self, row: u32) -> u64 {
        let cells = self.0.row(self.1[row as usize]).iter();
        cells.fold(1, |hash, &(column, value)| {
            mix(mix(hash ^ u64::from(column)) ^ value.to_bits())
        })
    }

    fn are_equal(&self, row: u32, other: u32) -> bool {
        self.0.row(self.1[row as usize]) == self.0.row(self.1[other as usize])
    }
}

/// Answers the queries that have `k` duplicates among the candidates, and keeps only the first `k` of
/// those duplicates as candidates, by the `ranks` that break ties. `members` are in row order.
pub(super) fn settle(
    points: &dyn Hashed,
    ranks: &[u32],
    members: &mut Vec<Member>,
    lists: &mut Lists,
) {
    let k = lists.k();
    let crowded = crowded(points, members, FEWEST.max(k + 1));
    for run in crowded.chunk_by(|a, b| a.0 == b.0) {
        let first = members[run[0].1].row;
        let duplicates: Vec<usize> = run
            .iter()
            .map(|&(_, at)| at)
            .filter(|&at| points.are_equal(members[at].row, first))
            .collect();
        let candidates = duplicates
            .iter()
            .map(|&at| members[at])
            .filter(|m| m.candidate);
        let rank = |row: u32| Entry::new(0.0, ranks[row as usize], row);
        let mut nearest: Vec<Entry> = candidates.map(|m| rank(m.row)).collect();
        if nearest.len() <= k {
            continue;
        }
        nearest.sort_unstable();
        for at in duplicates {
            let member = &mut members[at];
            member.candidate &= rank(member.row) < nearest[k];
            if let Some(list) = member.list.take() {
                let others = nearest.iter().filter(|other| other.row() != member.row);
                for &other in others.take(k) {
                    lists::offer(lists.get_mut(list as usize), other);
                }
            }
        }
    }
    members.retain(|member| member.candidate || member.list.is_some());
}

/// The hashes and places, sorted, of the members that may have `least` duplicates.
fn crowded(points: &dyn Hashed, members: &[Member], least: usize) -> Vec<(u64, usize)> {
    let hashes = parallel::map(members.chunks(ROWS_PER_TASK), |members| {
        let hashes = members.iter().map(|member| points.hash(member.row));
        hashes.collect::<Vec<u64>>()
    });
    let buckets = members.len().next_power_of_two();
    let bucket = |hash: u64| (hash >> 32) as usize & (buckets - 1);
    let mut counts = vec![0_u8; buckets];
    for &hash in hashes.iter().flatten() {
        counts[bucket(hash)] = counts[bucket(hash)].saturating_add(1);
    }
    let mut crowded: Vec<(u64, usize)> = (hashes.into_iter().flatten().zip(0..))
        .filter(|&(hash, _)| counts[bucket(hash)] as usize >= least.min(u8::MAX.into()))
        .collect();
    order::sort_keys(&mut crowded);
    crowded
}

/// The folded product spreads a float's high bits downwards.
pub(super) fn mix(bits: u64) -> u64 {
    let product = u128::from(bits) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
