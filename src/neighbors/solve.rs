//! One search from start to finish: copies, a backend, and the check of the result.

use super::brute_force::{self, Group};
use super::lists::{self, Entry, Lists};
use super::points::{self, Member, Points};
use super::{Backend, Neighbors, copies, tree};
use crate::base::progress::{Callback, Meter};
use crate::base::{memory, parallel};
use crate::{Error, Result};

pub(super) struct Problem<'a> {
    pub(super) points: Points<'a>,
    /// The caller's index of each row of `points`, ascending.
    pub(super) names: &'a [usize],
    /// Every row of `points`, in order.
    pub(super) members: &'a [Member],
    pub(super) k: usize,
}

impl Problem<'_> {
    /// Needs a query, and `k` candidates for each.
    pub(super) fn solve(&self, backend: Backend, report: Callback<'_>) -> Result<Neighbors> {
        const WHAT: &str = "the neighbour lists";
        let (points, k) = (self.points, self.k);
        let queries = self.members.iter().filter(|member| member.list.is_some());
        let queries: Vec<u32> = queries.map(|member| member.row).collect();
        // The lists, the shortlists and the result are all held at once.
        memory::probe::<[Entry; 3]>(WHAT, memory::area(WHAT, queries.len(), k)?)?;
        let mut lists = Lists::new(queries.len(), k)?;
        let mut members = self.members.to_vec();
        copies::settle(points, &mut members, &mut lists);

        // Where every distance is out of range all rows tie, and a search would be slow to say so.
        if let Some(first) = members.iter().find(|member| member.list.is_some())
            && members
                .iter()
                .rev()
                .take(8)
                .any(|m| !self.in_range(first.row, m.row))
        {
            self.check_slowly(first.row)?;
        }

        let open = members.iter().filter(|m| m.list.is_some()).count();
        let candidates = members.iter().filter(|m| m.candidate).count();
        let meter = Meter::start(report, open as u64 * candidates as u64)?;
        if open > 0 {
            let brute_force = match backend {
                Backend::Auto => !tree_is_faster(&members, points.columns()),
                Backend::Tree => false,
                Backend::BruteForce => true,
            };
            match brute_force
                .then(|| Group::whole(points, &members))
                .flatten()
            {
                Some(whole) => brute_force::search(points, whole, &mut lists, &meter)?,
                None => tree::search(points, &members, &mut lists, &meter)?,
            }
        }

        let mut indices = memory::filled(WHAT, queries.len() * k, 0)?;
        let mut squared = memory::filled(WHAT, queries.len() * k, 0.0)?;
        let rows = parallel::rows_per_chunk(k);
        let outputs = indices
            .chunks_mut(rows * k)
            .zip(squared.chunks_mut(rows * k));
        let inputs = queries
            .chunks(rows)
            .zip(lists.entries_mut().chunks_mut(rows * k));
        let done = parallel::map(inputs.zip(outputs), |((queries, entries), outputs)| {
            for (&query, list) in queries.iter().zip(entries.chunks_mut(k)) {
                list.sort_unstable();
                let ordinary = list[0].squared().is_normal() && list[k - 1] != Entry::VACANT;
                if !ordinary && self.first_fault(query, list).is_some() {
                    self.check_slowly(query)?;
                }
            }
            for ((entry, index), squared) in entries.iter().zip(outputs.0).zip(outputs.1) {
                (*index, *squared) = (self.names[entry.row() as usize], entry.squared());
            }
            Ok(())
        });
        done.into_iter().collect::<Result<()>>()?;
        Ok(Neighbors {
            indices: memory::matrix(queries.len(), k, indices)?,
            squared: memory::matrix(queries.len(), k, squared)?,
        })
    }

    fn deciding(&self, row: u32, other: u32) -> f64 {
        let points = self.points;
        points::deciding(points.row(row), points.row(other), points.scales)
    }

    fn in_range(&self, row: u32, other: u32) -> bool {
        let (a, b) = (self.points.row(row), self.points.row(other));
        points::in_range(self.deciding(row, other), a, b)
    }

    /// The first entry that is vacant, or whose distance underflowed.
    fn first_fault(&self, query: u32, list: &[Entry]) -> Option<Entry> {
        let row = |row| self.points.row(row);
        list.iter().copied().find(|&entry| {
            entry == Entry::VACANT
                || !points::in_range(entry.squared(), row(query), row(entry.row()))
        })
    }

    /// Scans all candidates, and names the nearest of the query's neighbours that is out of range.
    fn check_slowly(&self, query: u32) -> Result<()> {
        let mut list = vec![Entry::new(f64::INFINITY, u32::MAX, u32::MAX); self.k];
        for other in self
            .members
            .iter()
            .filter(|m| m.candidate && m.row != query)
        {
            lists::offer(
                &mut list,
                self.points
                    .entry(self.deciding(query, other.row), other.row),
            );
        }
        list.sort_unstable();
        self.first_fault(query, &list).map_or(Ok(()), |entry| {
            Err(Error::DistanceOutOfRange {
                row: self.names[query as usize],
                other: self.names[entry.row() as usize],
            })
        })
    }
}

/// A rule fitted to the table that the `crossover` benchmark prints.
fn tree_is_faster(members: &[Member], columns: usize) -> bool {
    let count = |part: fn(&Member) -> bool| members.iter().filter(|m| part(m)).count() as f64;
    let (queries, candidates) = (count(|m| m.list.is_some()), count(|m| m.candidate));
    let mutual = count(|m| m.list.is_some() && m.candidate);
    // Both in the time that brute force takes for one pair.
    let brute_force = queries * (candidates + 2000.0) - mutual * mutual / 2.0;
    let tree = 400.0 * candidates + queries * 2_f64.powf(1.2 * columns as f64 + 6.8);
    tree < brute_force
}
