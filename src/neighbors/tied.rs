//! The voters of rows that have a tie at their k-th distance.
//!
//! Duplicate rows of one class are searched for as one row, so they cost linear time. The search
//! asks for more and more neighbours until it passes the tie, and a row that ties with very many is
//! measured against all. Queries go in batches, so memory does not grow with the size of the ties.

use super::Near;
use super::TieOrder;
use super::duplicate_groups::DuplicateGroups;
use super::poll::{Poll, Visit, Voters};
use super::right_angles::{RIGHT_ANGLE, RowsByClass};
use super::solve::Problem;
use crate::Result;
use crate::base::progress::Meter;
use crate::base::{order, parallel};

/// About the most neighbours that a batch holds.
const BATCH: usize = 1 << 20;
/// One more neighbour in a search costs about as much as measuring this many rows.
const SCAN_RATIO: usize = 32;
/// If more distinct rows than this tie, a search cannot prune them, and a scan is faster.
const WIDEST: usize = 1024;

/// Identical rows of one class, and the squared distance within which rows vote on them.
#[derive(Clone, Copy)]
struct TiedQuery<'a> {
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
        let candidates = DuplicateGroups::new(self.distances, self.candidates, self.classes)?;
        let is_within = self.is_candidate(rows[0]);
        let outside =
            (!is_within).then(|| DuplicateGroups::new(self.distances, &rows, self.classes));
        let outside = outside.transpose()?;
        let groups = outside.as_ref().unwrap_or(&candidates);
        let query = |&first: &usize| {
            let duplicates = groups.of(first);
            let at = duplicates
                .iter()
                .find_map(|row| rows.binary_search(row).ok())?;
            Some(TiedQuery {
                rows: duplicates,
                radius: tied[at].0,
            })
        };
        let mut queries: Vec<TiedQuery<'_>> = groups.firsts.iter().filter_map(query).collect();

        let at_right_angle = |query: &mut TiedQuery<'_>| query.radius == RIGHT_ANGLE;
        let mut isolated = Vec::new();
        if queries.iter_mut().any(at_right_angle) && self.distances.end_at_right_angle()? {
            isolated.extend(queries.extract_if(.., at_right_angle));
        }
        let by_class =
            (!isolated.is_empty()).then(|| RowsByClass::new(self.candidates, self.classes));

        let mut voters = Vec::new();
        let mut answer = |query: &TiedQuery<'_>, others: &[Near]| {
            let own = (is_within && query.rows.len() > 1).then_some((0.0, query.rows[0]));
            voters.clear();
            voters.extend(own.iter().chain(others).map(|&(squared, first)| {
                let rows = candidates.of(first);
                let votes = rows.len() - usize::from(first == query.rows[0]);
                Voters {
                    squared,
                    rows,
                    votes,
                    are_duplicates: true,
                }
            }));
            if let Some(by_class) = by_class.as_ref().filter(|_| query.radius == RIGHT_ANGLE) {
                let nearer = others.iter().flat_map(|near| candidates.of(near.1));
                voters.extend(by_class.all_but(nearer.chain(query.rows).copied()));
            }
            visit(query.rows, &voters);
        };

        let among = &candidates.firsts[..];
        let available = among.len() - usize::from(is_within);
        self.list_nearer(&isolated, among, self.k.min(available), &mut answer)?;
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

    /// Answers the queries with the rows that are nearer than their tie, at most `width` of them.
    fn list_nearer(
        &self,
        queries: &[TiedQuery<'_>],
        among: &[usize],
        width: usize,
        answer: &mut dyn FnMut(&TiedQuery<'_>, &[Near]),
    ) -> Result<()> {
        if queries.is_empty() {
            return Ok(());
        }
        let rows: Vec<usize> = queries.iter().map(|query| query.rows[0]).collect();
        let lists: Vec<Near> = self.search(&rows, among, width)?.collect();
        for (query, list) in queries.iter().zip(lists.chunks(width)) {
            answer(
                query,
                &list[..list.partition_point(|near| near.0 < query.radius)],
            );
        }
        Ok(())
    }

    /// Answers the queries whose `width` nearest pass their tie, and returns the rest.
    fn widen<'q>(
        &self,
        queries: &[TiedQuery<'q>],
        among: &[usize],
        width: usize,
        answer: &mut dyn FnMut(&TiedQuery<'_>, &[Near]),
    ) -> Result<Vec<TiedQuery<'q>>> {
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
        queries: &[TiedQuery<'_>],
        among: &[usize],
        answer: &mut dyn FnMut(&TiedQuery<'_>, &[Near]),
    ) -> Result<()> {
        if queries.is_empty() {
            return Ok(());
        }
        let rows: Vec<usize> = queries.iter().map(|query| query.rows[0]).collect();
        let problem = Problem::new(&rows, among, 1, TieOrder::Shuffled)?;
        let meter = Meter::start(self.report, queries.len())?;
        self.distances.with_data(&problem, |data| {
            let within = |(query, &at): (&TiedQuery<'_>, &u32)| {
                let (mut nearer, mut last): (Vec<Near>, Vec<Near>) = (Vec::new(), Vec::new());
                for &other in problem.candidates.iter().filter(|&&other| other != at) {
                    let near = (
                        problem.exact_squared(data, at, other),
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
