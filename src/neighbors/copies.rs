//! Masses of identical rows, which tie everywhere and would make any search quadratic.

use super::lists::{self, Lists};
use super::points::{Member, Points};
use crate::base::parallel;

/// Fewer copies than this cost a search less than finding them would.
const MASS: usize = 16;

/// Answers the queries that have `k` copies among the candidates, and keeps only the first `k` of
/// those copies as candidates, since ties go to the lower row. `members` are in row order.
pub(super) fn settle(points: Points<'_>, members: &mut Vec<Member>, lists: &mut Lists) {
    let k = lists.k();
    let crowded = crowded(points, members, MASS.max(k + 1));
    for run in crowded.chunk_by(|a, b| a.0 == b.0) {
        let first = points.row(members[run[0].1].row);
        let copies: Vec<usize> = run
            .iter()
            .map(|&(_, at)| at)
            .filter(|&at| points.row(members[at].row) == first)
            .collect();
        let candidates = copies.iter().map(|&at| members[at]).filter(|m| m.candidate);
        let rank = |row: u32| points.entry(0.0, row);
        let mut nearest: Vec<u32> = candidates.map(|m| m.row).collect();
        if nearest.len() <= k {
            continue;
        }
        nearest.select_nth_unstable_by_key(k, |&row| rank(row));
        for at in copies {
            let member = &mut members[at];
            member.candidate &= rank(member.row) < rank(nearest[k]);
            if let Some(list) = member.list.take() {
                let others = nearest.iter().filter(|&&row| row != member.row);
                for &row in others.take(k) {
                    lists::offer(lists.get_mut(list as usize), rank(row));
                }
            }
        }
    }
    members.retain(|member| member.candidate || member.list.is_some());
}

/// The hashes and places, sorted, of the members that may have `least` copies.
fn crowded(points: Points<'_>, members: &[Member], least: usize) -> Vec<(u64, usize)> {
    let size = parallel::rows_per_chunk(points.columns());
    let hashes = parallel::map(members.chunks(size), |members| {
        let hashes = members.iter().map(|member| hash(points.row(member.row)));
        hashes.collect::<Vec<u64>>()
    });
    let buckets = members.len().div_ceil(4).next_power_of_two();
    let bucket = |hash: u64| (hash >> 32) as usize & (buckets - 1);
    let mut counts = vec![0_u32; buckets];
    for &hash in hashes.iter().flatten() {
        counts[bucket(hash)] += 1;
    }
    let mut crowded: Vec<(u64, usize)> = (hashes.into_iter().flatten().zip(0..))
        .filter(|&(hash, _)| counts[bucket(hash)] as usize >= least)
        .collect();
    parallel::sort_by(&mut crowded, Ord::cmp);
    crowded
}

fn hash(row: &[f64]) -> u64 {
    // Adding 0 makes the two zeros one. The folded product spreads a float's high bits downwards.
    row.iter().fold(1, |hash, value| {
        let product = u128::from(hash ^ (value + 0.0).to_bits()) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    })
}
