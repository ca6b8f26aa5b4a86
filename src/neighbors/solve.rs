//! One search from start to finish: duplicates, the choice of method, and the result.

use super::brute_force;
use super::choice::{self, Method};
use super::lists::{self, Entry, Lists, Member};
use super::points::Points;
use super::sparse::{self, SparsePoints};
use super::tree::Tree;
use super::{Backend, Neighbors, TieOrder, duplicates, few};
use crate::base::input::Matrix;
use crate::base::progress::{Callback, Meter};
use crate::base::{input, memory, order, parallel};
use crate::{Error, Result};

const WHAT: &str = "the neighbour lists";

/// The rows that take part in a search. Within it a row is its position among them.
pub(super) struct Problem {
    /// The caller's index of each row, ascending.
    pub(super) names: Vec<usize>,
    pub(super) ranks: Vec<u32>,
    pub(super) queries: Vec<u32>,
    pub(super) candidates: Vec<u32>,
    k: usize,
}

#[derive(Clone, Copy)]
pub(super) enum SearchPoints<'a> {
    /// A point for each row of the problem.
    Dense(Points<'a>, Backend),
    /// A point for each of the caller's rows.
    Sparse(&'a SparsePoints),
}

/// The `k` nearest `candidates` of each of `queries`, by plain Euclidean distance. Every row of `x`
/// is in one of those ascending lists.
pub(super) fn euclidean(
    x: &Matrix<'_, f64>,
    (queries, candidates): (&[usize], &[usize]),
    k: usize,
    report: Callback<'_>,
) -> Result<Neighbors> {
    let problem = Problem::new(queries, candidates, k, TieOrder::ByRow)?;
    let scales = vec![1.0; x.ncols()];
    let points = Points::plain(x, &scales, &problem.ranks);
    problem.solve(SearchPoints::Dense(points, Backend::Auto), report)
}

impl Problem {
    /// Both lists are strictly ascending.
    pub(super) fn new(
        queries: &[usize],
        candidates: &[usize],
        k: usize,
        ties: TieOrder,
    ) -> Result<Self> {
        const WHAT: &str = "the rows to search";
        input::at_least("k", k, 1)?;
        let most = queries.len().max(candidates.len());
        if most > i32::MAX as usize {
            return Err(Error::TooLarge {
                what: WHAT,
                elements: most,
            });
        }
        let mut names = memory::with_capacity(WHAT, queries.len() + candidates.len())?;
        let mut query_rows = memory::with_capacity(WHAT, queries.len())?;
        let mut candidate_rows = memory::with_capacity(WHAT, candidates.len())?;
        while query_rows.len() < queries.len() || candidate_rows.len() < candidates.len() {
            let next = |rows: &[usize], at: usize| rows.get(at).copied().unwrap_or(usize::MAX);
            let (a, b) = (
                next(queries, query_rows.len()),
                next(candidates, candidate_rows.len()),
            );
            if a <= b {
                query_rows.push(names.len() as u32);
            }
            if b <= a {
                candidate_rows.push(names.len() as u32);
            }
            names.push(a.min(b));
        }
        let ranks = memory::collect(WHAT, names.iter().map(|&row| ties.rank(row)))?;
        let problem = Self {
            names,
            ranks,
            queries: query_rows,
            candidates: candidate_rows,
            k,
        };
        let available = candidates.len() - usize::from(problem.overlaps());
        if k > available {
            let expected = format!("at most {available}, the rows to choose from");
            return Err(Error::parameter("k", k, expected));
        }
        Ok(problem)
    }

    fn overlaps(&self) -> bool {
        self.names.len() < self.queries.len() + self.candidates.len()
    }

    pub(super) fn solve(&self, data: SearchPoints<'_>, report: Callback<'_>) -> Result<Neighbors> {
        let (queries, k) = (self.queries.len(), self.k);
        // The lists, the shortlists and the result are all held at once.
        memory::probe::<[Entry; 3]>(WHAT, memory::area(WHAT, queries, k)?)?;
        let (indices, squared) = match data {
            SearchPoints::Dense(points, Backend::Auto)
                if k == 1
                    && !points.are_unit
                    && self.candidates.len() <= few::MOST
                    && !self.overlaps() =>
            {
                self.among_few(points, report)?
            }
            _ => self.unpack(data, self.fill_lists(data, report)?)?,
        };
        Neighbors::new(k, indices, squared)
    }

    fn among_few(
        &self,
        points: Points<'_>,
        report: Callback<'_>,
    ) -> Result<(Vec<usize>, Vec<f64>)> {
        let len = self.queries.len();
        let (mut rows, mut squared) = (
            memory::filled(WHAT, len, 0)?,
            memory::filled(WHAT, len, 0.0)?,
        );
        let mut ranked = self.candidates.clone();
        order::by_key(&mut ranked, |&row| self.ranks[row as usize].into());
        let candidates = ranked.iter().map(|&row| points.row(row)).collect();
        few::nearest(
            points,
            &self.queries,
            candidates,
            (&mut rows, &mut squared),
            report,
        )?;
        (rows.iter_mut()).for_each(|row| *row = self.names[ranked[*row] as usize]);
        match squared.iter().position(|squared| !squared.is_finite()) {
            Some(at) => Err(Error::DistanceOutOfRange {
                row: self.names[self.queries[at] as usize],
                other: rows[at],
            }),
            None => Ok((rows, squared)),
        }
    }

    fn fill_lists(&self, data: SearchPoints<'_>, report: Callback<'_>) -> Result<Lists> {
        let mut lists = Lists::new(self.queries.len(), self.k)?;
        let mut members = self.members()?;
        let (names, ranks) = (&self.names[..], &self.ranks[..]);
        match data {
            SearchPoints::Dense(points, _) => {
                duplicates::settle(&points, ranks, &mut members, &mut lists)
            }
            SearchPoints::Sparse(points) => {
                duplicates::settle(&(points, names), ranks, &mut members, &mut lists)
            }
        }

        // Where every distance overflows all rows tie, and a search would be slow to say so.
        let overflows = |row, other: &Member| !self.exact_squared(data, row, other.row).is_finite();
        if let Some(first) = members.iter().find(|member| member.list.is_some())
            && members
                .iter()
                .rev()
                .take(8)
                .any(|other| overflows(first.row, other))
        {
            self.check_slowly(data, first.row)?;
        }

        let open = members.iter().filter(|m| m.list.is_some()).count();
        let candidates = || members.iter().filter(|m| m.candidate).map(|m| m.row);
        let pairs = open as u64 * candidates().count() as u64;
        let meter = Meter::start(report, pairs)?;
        match data {
            _ if open == 0 => {}
            SearchPoints::Sparse(points) => {
                sparse::search(points, (names, ranks), &members, &mut lists, &meter)?
            }
            SearchPoints::Dense(points, backend) => {
                match choice::choose(points, &members, self.k, backend)? {
                    Method::Tree(tree) => tree.search(&members, &mut lists, &meter)?,
                    Method::Categories(split) => {
                        split.search(&members, &mut lists, (&meter, pairs))?
                    }
                    Method::Sparse => {
                        let rows: Vec<usize> = (0..names.len()).collect();
                        sparse::search(
                            &SparsePoints::from_dense(points)?,
                            (&rows, ranks),
                            &members,
                            &mut lists,
                            &meter,
                        )?;
                    }
                    Method::BruteForce => {
                        if !brute_force::search(points, &members, &mut lists, &meter)? {
                            Tree::new(points, candidates().collect())
                                .search(&members, &mut lists, &meter)?;
                        }
                    }
                }
            }
        }
        Ok(lists)
    }

    pub(super) fn members(&self) -> Result<Vec<Member>> {
        let without_role = |row| Member {
            row,
            list: None,
            candidate: false,
        };
        let mut members = memory::collect(WHAT, (0..self.names.len() as u32).map(without_role))?;
        for (list, &row) in (0..).zip(&self.queries) {
            members[row as usize].list = Some(list);
        }
        for &row in &self.candidates {
            members[row as usize].candidate = true;
        }
        Ok(members)
    }

    /// The lists in order, as the caller's rows and the squared distances.
    fn unpack(&self, data: SearchPoints<'_>, mut lists: Lists) -> Result<(Vec<usize>, Vec<f64>)> {
        let (k, rows) = (self.k, parallel::rows_per_chunk(self.k));
        let mut indices = memory::filled(WHAT, self.queries.len() * k, 0)?;
        let mut squared = memory::filled(WHAT, self.queries.len() * k, 0.0)?;
        let outputs = indices
            .chunks_mut(rows * k)
            .zip(squared.chunks_mut(rows * k));
        let inputs = self
            .queries
            .chunks(rows)
            .zip(lists.entries_mut().chunks_mut(rows * k));
        let done = parallel::map(inputs.zip(outputs), |((queries, entries), outputs)| {
            for (&query, list) in queries.iter().zip(entries.chunks_mut(k)) {
                // A heap is nearly descending, which is the slowest order for a short sort.
                list.reverse();
                list.sort_unstable();
                if list[k - 1] == Entry::VACANT {
                    self.check_slowly(data, query)?;
                }
            }
            for ((entry, index), squared) in entries.iter().zip(outputs.0).zip(outputs.1) {
                (*index, *squared) = (self.names[entry.row() as usize], entry.squared());
            }
            Ok(())
        });
        done.into_iter().collect::<Result<()>>()?;
        Ok((indices, squared))
    }

    pub(super) fn exact_squared(&self, data: SearchPoints<'_>, row: u32, other: u32) -> f64 {
        match data {
            SearchPoints::Dense(points, _) => points.between(points.row(row), points.row(other)),
            SearchPoints::Sparse(points) => {
                points.between(self.names[row as usize], self.names[other as usize])
            }
        }
    }

    /// Scans all candidates, and names the first of the query's neighbours whose distance overflows.
    fn check_slowly(&self, data: SearchPoints<'_>, query: u32) -> Result<()> {
        let mut list = vec![Entry::new(f64::INFINITY, u32::MAX, u32::MAX); self.k];
        for &other in self.candidates.iter().filter(|&&other| other != query) {
            let squared = self.exact_squared(data, query, other);
            lists::offer(
                &mut list,
                Entry::new(squared, self.ranks[other as usize], other),
            );
        }
        let overflowing = list
            .into_iter()
            .filter(|entry| !entry.squared().is_finite());
        overflowing.min().map_or(Ok(()), |entry| {
            Err(Error::DistanceOutOfRange {
                row: self.names[query as usize],
                other: self.names[entry.row() as usize],
            })
        })
    }
}
