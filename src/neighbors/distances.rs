//! The one way that samplers reach distance.

use ndarray::Array2;

use super::lanes::Level;
use super::points::{Member, Points};
use super::solve::Problem;
use super::value_difference::ValueDifference;
use super::{Backend, Neighbors, Rows, Search, Ties, farthest, mixed, scales};
use crate::base::input::{self, Matrix};
use crate::base::progress::Callback;
use crate::base::{memory, parallel};
use crate::{Error, Result};

/// Rows and the metric fitted to them. Every list of rows here is strictly ascending.
pub(crate) struct Distances<'a> {
    pub(super) rows: Rows<'a>,
    pub(super) scales: Vec<f64>,
    backend: Backend,
    levels: Option<ValueDifference>,
}

impl<'a> Distances<'a> {
    /// Fits the metric of `search` to all `rows`, which have passed [`Search::check`].
    pub(crate) fn new(search: &Search, rows: Rows<'a>) -> Result<Self> {
        let scales = if search.standardize {
            scales::standardizing(rows)?
        } else {
            vec![1.0; rows.ncols()]
        };
        Ok(Self {
            rows,
            scales,
            backend: search.backend,
            levels: None,
        })
    }

    /// The value difference metric of SMOTE-N. `classes` has each row's class, numbered from 0.
    pub(crate) fn value_difference(rows: Rows<'a>, classes: &[u32]) -> Result<Self> {
        let levels = Some(ValueDifference::new(rows, classes)?);
        Ok(Self {
            levels,
            ..Self::new(&Search::new(), rows)?
        })
    }

    pub(super) fn with_rows<'b>(&self, rows: Rows<'b>) -> Distances<'b> {
        Distances {
            rows,
            scales: self.scales.clone(),
            backend: self.backend,
            levels: None,
        }
    }

    /// The deciding squared distance between two rows.
    pub(crate) fn squared(&self, row: usize, other: usize) -> Result<f64> {
        let sum = self.rows.deciding(row, other, &self.scales);
        if sum.is_finite() {
            Ok(sum)
        } else {
            Err(Error::DistanceOutOfRange { row, other })
        }
    }

    /// For each of `queries`, the squared distances to its `k` farthest `candidates`, ascending.
    pub(crate) fn farthest(
        &self,
        queries: &[usize],
        candidates: &[usize],
        k: usize,
        report: Callback<'_>,
    ) -> Result<Array2<f64>> {
        farthest::squared_distances(self, (queries, candidates), k, report)
    }

    /// As [`nearest`](Self::nearest) among the `members` of one class, by the metric of SMOTE-NC.
    pub(crate) fn nearest_in_class(
        &self,
        categorical: &[usize],
        queries: &[usize],
        members: &[usize],
        k: usize,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        mixed::nearest(self, categorical, queries, members, k, report)
    }

    /// For each of `queries`, its `k` nearest `candidates` other than itself.
    ///
    /// Both lists are strictly ascending row indices, and so is what the result holds. Passing the
    /// same list twice lets each pair be computed once. `queries` may be empty.
    pub(crate) fn nearest(
        &self,
        queries: &[usize],
        candidates: &[usize],
        k: usize,
        ties: Ties,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        match &self.levels {
            Some(levels) => levels.nearest(queries, candidates, k, report),
            None => self.nearest_on(Level::best(), queries, candidates, k, ties, report),
        }
    }

    pub(super) fn nearest_on(
        &self,
        level: Level,
        queries: &[usize],
        candidates: &[usize],
        k: usize,
        ties: Ties,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        input::at_least("k", k, 1)?;
        let (names, members) = merge(queries, candidates)?;
        let overlap = names.len() < queries.len() + candidates.len();
        let available = candidates.len() - usize::from(overlap);
        if k > available {
            let expected = format!("at most {available}, the rows to choose from");
            return Err(Error::parameter("k", k, expected));
        }
        let x = self.widened(&names)?;
        let ranks: Vec<u32> = names.iter().map(|&row| ties.rank(row)).collect();
        let problem = Problem {
            points: Points {
                x: &x,
                scales: &self.scales,
                level,
                ranks: &ranks,
            },
            names: &names,
            members: &members,
            k,
        };
        problem.solve(self.backend, report)
    }

    /// The given rows in `f64`, so that the search itself is compiled once.
    fn widened(&self, rows: &[usize]) -> Result<Matrix<'a, f64>> {
        let columns = self.rows.ncols();
        if rows.len() == self.rows.nrows() {
            return self.rows.widened();
        }
        let mut values = memory::filled("the rows to search", rows.len() * columns, 0.0)?;
        let size = parallel::rows_per_chunk(columns) * columns;
        parallel::map_chunks_mut(&mut values, size, |start, values| {
            for (copy, &row) in values.chunks_mut(columns).zip(&rows[start / columns..]) {
                self.rows.read(row, copy);
            }
        });
        Ok(Matrix::from_values(values, columns))
    }
}

/// The rows that are in either ascending list, and the part that each plays.
fn merge(queries: &[usize], candidates: &[usize]) -> Result<(Vec<usize>, Vec<Member>)> {
    const WHAT: &str = "the rows to search";
    let most = queries.len().max(candidates.len());
    if most > i32::MAX as usize {
        return Err(Error::TooLarge {
            what: WHAT,
            elements: most,
        });
    }
    let mut names = memory::with_capacity(WHAT, most)?;
    let mut members = memory::with_capacity(WHAT, most)?;
    let (mut query, mut candidate) = (0, 0);
    while query < queries.len() || candidate < candidates.len() {
        let next = |rows: &[usize], at: usize| rows.get(at).copied().unwrap_or(usize::MAX);
        let (a, b) = (next(queries, query), next(candidates, candidate));
        members.push(Member {
            row: names.len() as u32,
            list: (a <= b).then_some(query as u32),
            candidate: b <= a,
        });
        names.push(a.min(b));
        query += usize::from(a <= b);
        candidate += usize::from(b <= a);
    }
    Ok((names, members))
}
