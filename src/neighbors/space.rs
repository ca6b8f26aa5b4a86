//! Rows together with the metric that compares them.

use super::lanes::Level;
use super::points::{self, Member, Points};
use super::solve::Problem;
use super::{Backend, Neighbors, Search, scales};
use crate::base::input::{self, Matrix};
use crate::base::progress::Callback;
use crate::base::{float, memory, parallel};
use crate::{Error, Float, Result};

/// Finite rows and the metric fitted to them. Samplers search subsets of one space.
#[derive(Debug, Clone)]
pub(crate) struct Space<'a, F: Float> {
    x: &'a Matrix<'a, F>,
    scales: Vec<f64>,
    backend: Backend,
}

impl<'a, F: Float> Space<'a, F> {
    /// Fits the metric to all rows of `x`, which must be finite.
    pub(crate) fn new(search: &Search, x: &'a Matrix<'a, F>) -> Result<Self> {
        let scales = if search.standardize {
            scales::standardizing(x)?
        } else {
            vec![1.0; x.ncols()]
        };
        Ok(Self {
            x,
            scales,
            backend: search.backend,
        })
    }

    /// The same metric on other finite rows with the same columns.
    pub(crate) fn with_rows<'b, G: Float>(&self, x: &'b Matrix<'b, G>) -> Space<'b, G> {
        Space {
            x,
            scales: self.scales.clone(),
            backend: self.backend,
        }
    }

    /// What each column's difference is multiplied by: 1, or when standardising the reciprocal of
    /// its standard deviation (0 for a constant column).
    pub(crate) fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The deciding squared distance between two rows.
    pub(crate) fn squared_distance(&self, row: usize, other: usize) -> Result<f64> {
        let (a, b) = (self.x.row(row), self.x.row(other));
        let sum = points::deciding(a, b, &self.scales);
        if points::in_range(sum, a, b) {
            Ok(sum)
        } else {
            Err(Error::DistanceOutOfRange { row, other })
        }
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
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        self.nearest_on(Level::best(), queries, candidates, k, report)
    }

    pub(super) fn nearest_on(
        &self,
        level: Level,
        queries: &[usize],
        candidates: &[usize],
        k: usize,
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
        let problem = Problem {
            points: Points {
                x: &x,
                scales: &self.scales,
                level,
            },
            names: &names,
            members: &members,
            k,
        };
        problem.solve(self.backend, report)
    }

    /// The given rows in `f64`, so that the search itself is compiled once.
    fn widened(&self, rows: &[usize]) -> Result<Matrix<'a, f64>> {
        let columns = self.x.ncols();
        if rows.len() == self.x.nrows() {
            let values = float::widen(self.x.values().into())?;
            return Ok(Matrix::from_values(values, columns));
        }
        let mut values = memory::filled("the rows to search", rows.len() * columns, 0.0)?;
        let size = parallel::rows_per_chunk(columns) * columns;
        parallel::map_chunks_mut(&mut values, size, |start, values| {
            for (copy, &row) in values.chunks_mut(columns).zip(&rows[start / columns..]) {
                for (copy, value) in copy.iter_mut().zip(self.x.row(row)) {
                    *copy = value.to_f64();
                }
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
