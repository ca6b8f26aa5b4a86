//! The voters of rows that have a tie at their k-th distance.
//!
//! Copies of one class are searched for as one row, so a mass costs time linear in its size. The
//! search widens until it passes the tie, and a row that ties with very many is measured against
//! all. Queries go in batches, so memory does not grow with the size of the ties.

use super::Near;
use super::Ties;
use super::groups::Groups;
use super::poll::{Poll, Visit, Voters};
use super::solve::Problem;
use crate::Result;
use crate::base::progress::Meter;
use crate::base::{order, parallel};

/// About the most neighbours that a batch holds.
const BATCH: usize = 1 << 20;
/// A row in a search's list costs about as much as measuring this many.
const SCAN_RATIO: usize = 32;
/// Distinct rows that tie in such numbers tie everywhere, and no search can prune them.
const WIDEST: usize = 1024;

/// Identical rows of one class, and the squared distance within which rows vote on them.
#[derive(Clone, Copy)]
struct Query<'a> {
    rows: &'a [usize],
    radius: f64,
}

impl Poll<'_> {
    /// `tied` has each query's k-th squared distance, and is ascending by row.
    pub(super) fn visit_tied(&self, tied: &[Near], visit: Visit<'_>) -> Result<()> {
        if tied.is_empty() {
            return Ok(());
        }
        let rows: Vec<usize> = tied.iter().map(|near| near.1).collect();
        let candidates = Groups::new(self.distances, self.candidates, self.classes)?;
        let is_within = self.is_candidate(rows[0]);
        let outside = (!is_within).then(|| Groups::new(self.distances, &rows, self.classes));
        let outside = outside.transpose()?;
        let groups = outside.as_ref().unwrap_or(&candidates);
        let query = |&first: &usize| {
            let copies = groups.of(first);
            let at = copies.iter().find_map(|row| rows.binary_search(row).ok())?;
            Some(Query {
                rows: copies,
                radius: tied[at].0,
            })
        };
        let mut queries: Vec<Query<'_>> = groups.firsts.iter().filter_map(query).collect();

        let mut voters = Vec::new();
        let mut answer = |query: &Query<'_>, others: &[Near]| {
            let own = (is_within && query.rows.len() > 1).then_some((0.0, query.rows[0]));
            voters.clear();
            voters.extend(own.iter().chain(others).map(|&(squared, first)| {
                let rows = candidates.of(first);
                let votes = rows.len() - usize::from(first == query.rows[0]);
                Voters {
                    squared,
                    rows,
                    votes,
                }
            }));
            visit(query.rows, &voters);
        };

        let among = &candidates.firsts[..];
        let available = among.len() - usize::from(is_within);
        let mut width = 2 * (self.k + 1);
        while !queries.is_empty() && width <= WIDEST.min(available / SCAN_RATIO) {
            queries = self.widen(&queries, among, width, &mut answer)?;
            width *= 4;
        }
        if available == 0 {
            queries.drain(..).for_each(|query| answer(&query, &[]));
        }
        self.scan(&queries, among, &mut answer)
    }

    /// Answers the queries whose `width` nearest pass their tie, and returns the rest.
    fn widen<'q>(
        &self,
        queries: &[Query<'q>],
        among: &[usize],
        width: usize,
        answer: &mut dyn FnMut(&Query<'_>, &[Near]),
    ) -> Result<Vec<Query<'q>>> {
        let (mut left, mut list) = (Vec::new(), Vec::new());
        // Each batch indexes the candidates again, so it holds a few entries for each of them.
        for batch in queries.chunks(BATCH.max(8 * among.len()) / width) {
            let rows: Vec<usize> = batch.iter().map(|query| query.rows[0]).collect();
            let mut entries = self.search(&rows, among, width)?;
            for query in batch {
                list.clear();
                list.extend(entries.by_ref().take(width));
                match list.iter().position(|near| near.0 > query.radius) {
                    Some(end) => answer(query, &list[..end]),
                    None => left.push(*query),
                }
            }
        }
        Ok(left)
    }

    /// Answers the queries by measuring them against every candidate.
    fn scan(
        &self,
        queries: &[Query<'_>],
        among: &[usize],
        answer: &mut dyn FnMut(&Query<'_>, &[Near]),
    ) -> Result<()> {
        if queries.is_empty() {
            return Ok(());
        }
        let rows: Vec<usize> = queries.iter().map(|query| query.rows[0]).collect();
        let problem = Problem::new(&rows, among, 1, Ties::Shuffled)?;
        let meter = Meter::start(self.report, queries.len())?;
        self.distances.with_data(&problem, |data| {
            let within = |(query, &at): (&Query<'_>, &u32)| {
                let (mut nearer, mut last): (Vec<Near>, Vec<Near>) = (Vec::new(), Vec::new());
                for &other in problem.candidates.iter().filter(|&&other| other != at) {
                    let near = (
                        problem.deciding(data, at, other),
                        problem.names[other as usize],
                    );
                    if near.0 < query.radius {
                        nearer.push(near);
                    } else if near.0 == query.radius {
                        last.push(near);
                    }
                }
                order::by_key(&mut nearer, |near| near.0.to_bits());
                nearer.append(&mut last);
                nearer
            };
            let size = (BATCH / among.len()).max(8);
            for (batch, places) in queries.chunks(size).zip(problem.queries.chunks(size)) {
                let lists = parallel::map(batch.iter().zip(places), within);
                (batch.iter().zip(lists)).for_each(|(query, list)| answer(query, &list));
                meter.advance(batch.len())?;
            }
            Ok(())
        })
    }
}
