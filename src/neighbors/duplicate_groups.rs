//! Rows grouped with their duplicates of the same class.

use super::duplicates::{Hashed, mix};
use super::solve::{Problem, SearchPoints};
use super::{Distances, TieOrder};
use crate::Result;
use crate::base::order;

/// Groups in the order of their first rows, each ascending.
pub(super) struct DuplicateGroups {
    /// The first row of each, which stands for it in a search.
    pub(super) firsts: Vec<usize>,
    rows: Vec<usize>,
    /// Where each group begins among the rows, and last where they all end.
    starts: Vec<usize>,
}

impl DuplicateGroups {
    /// Groups some ascending `rows`, at least one. `classes` has the class of every input row.
    pub(super) fn new(distances: &Distances<'_>, rows: &[usize], classes: &[u32]) -> Result<Self> {
        let problem = Problem::new(&[], rows, 1, TieOrder::ByRow)?;
        let keys = distances.with_data(&problem, |data| {
            Ok(match data {
                SearchPoints::Dense(points, _) => by_first_duplicate(&points, rows, classes),
                SearchPoints::Sparse(points) => by_first_duplicate(&(points, rows), rows, classes),
            })
        })?;
        let (mut firsts, mut starts) = (Vec::new(), vec![0]);
        for group in keys.chunk_by(|a, b| a.0 == b.0) {
            starts.push(starts[firsts.len()] + group.len());
            firsts.push(group[0].1);
        }
        Ok(Self {
            firsts,
            rows: keys.iter().map(|key| key.1).collect(),
            starts,
        })
    }

    /// The group that starts with the row `first`.
    pub(super) fn of(&self, first: usize) -> &[usize] {
        let group = self.firsts.partition_point(|&other| other < first);
        &self.rows[self.starts[group]..self.starts[group + 1]]
    }
}

/// For each of `rows`, the position of its first duplicate and the row itself, sorted.
fn by_first_duplicate(points: &dyn Hashed, rows: &[usize], classes: &[u32]) -> Vec<(u64, usize)> {
    let hash = |at: usize| mix(points.hash(at as u32) ^ u64::from(classes[rows[at]]));
    let mut hashes: Vec<_> = (0..rows.len()).map(|at| (hash(at), at)).collect();
    order::sort_keys(&mut hashes);
    let (mut keys, mut firsts) = (Vec::with_capacity(rows.len()), Vec::new());
    for run in hashes.chunk_by(|a, b| a.0 == b.0) {
        firsts.clear();
        for &(_, at) in run {
            let is_duplicate = |&first: &usize| {
                classes[rows[first]] == classes[rows[at]]
                    && points.are_equal(first as u32, at as u32)
            };
            let first = firsts
                .iter()
                .copied()
                .find(is_duplicate)
                .unwrap_or_else(|| {
                    firsts.push(at);
                    at
                });
            keys.push((first as u64, rows[at]));
        }
    }
    order::sort_keys(&mut keys);
    keys
}
