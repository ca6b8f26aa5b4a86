//! Exact distances to the farthest rows, by way of the nearest-neighbour search.
//!
//! Centre the rows, and let C be twice the largest |r|² of a candidate r. Give each candidate one
//! more column, √(C − 2|r|²), and turn each query q into −q with a 0 there. Their squared distance
//! is then 2|q|² + C − |q − r|², so the nearest in this lifted space are the farthest in the first.
//!
//! The lifted search only makes a shortlist, whose true distances are then measured. If rounding
//! could hide a farther row beyond the list, the query is measured against every candidate.

use ndarray::Array2;

use super::Neighbors;
use super::one_hot::OneHot;
use super::points::Points;
use super::solve::{self, Problem};
use crate::base::input::Matrix;
use crate::base::progress::{Callback, Meter};
use crate::base::{memory, parallel};
use crate::{Error, Result};

const WHAT: &str = "the distances to the farthest rows";

/// Shortlisted rows beyond the `k` that are wanted: room for the query itself and for a few ties.
const SPARE: usize = 3;

/// For each of `queries`, the squared distances to its `k` farthest `candidates`, ascending.
///
/// Each query must have `k` candidates other than itself.
pub(super) fn squared_distances(
    points: Points<'_>,
    problem: &Problem,
    k: usize,
    report: Callback<'_>,
) -> Result<Array2<f64>> {
    let (queries, candidates) = (&problem.queries[..], &problem.candidates[..]);
    let mut farthest = memory::filled(WHAT, memory::area(WHAT, queries.len(), k)?, 0.0)?;
    let shortlists = match OneHot::new(points)? {
        Some(dummies) => LiftedLists::new(
            (dummies.points(points), dummies.shortfall),
            (queries, candidates),
            k + SPARE,
            report,
        )?,
        None => LiftedLists::new((points, 0.0), (queries, candidates), k + SPARE, report)?,
    };
    // Fills `out` with the largest squared distances from `query` to `rows`, ascending. Its distance
    // to itself is 0, so it displaces no other.
    let measure = |query: u32, rows: &[u32], all: &mut Vec<f64>, out: &mut [f64]| {
        all.clear();
        all.extend(
            rows.iter()
                .map(|&row| points.between(points.row(query), points.row(row))),
        );
        if let Some(at) = all.iter().position(|squared| !squared.is_finite()) {
            let [row, other] = [query, rows[at]].map(|row| problem.names[row as usize]);
            return Err(Error::DistanceOutOfRange { row, other });
        }
        let first = all.len() - out.len();
        all.select_nth_unstable_by(first, f64::total_cmp);
        out.copy_from_slice(&all[first..]);
        out.sort_unstable_by(f64::total_cmp);
        Ok(())
    };
    let meter = Meter::start(report, queries.len())?;
    let size = parallel::rows_per_chunk(candidates.len()).max(16) * k;
    let chunks = parallel::map_chunks_mut(&mut farthest, size, |start, chunk| {
        meter.check()?;
        let (mut all, mut listed) = (Vec::new(), Vec::new());
        for (at, out) in (start / k..).zip(chunk.chunks_exact_mut(k)) {
            if let Some(lists) = &shortlists {
                listed.clear();
                listed.extend(lists.rows(at).map(|position| candidates[position]));
                measure(queries[at], &listed, &mut all, out)?;
                if out[0] >= lists.bound_on_others(at) {
                    continue;
                }
            }
            measure(queries[at], candidates, &mut all, out)?;
        }
        meter.advance(chunk.len() / k)
    });
    chunks.into_iter().collect::<Result<()>>()?;
    memory::matrix(queries.len(), k, farthest)
}

struct LiftedLists {
    found: Neighbors,
    /// For each query, 2|q|² + C, raised to cover rounding and what dummy columns fall short by.
    ceilings: Vec<f64>,
}

impl LiftedLists {
    /// Lists of `len` candidates, or `None` if there are too few to need them or the lifted rows
    /// leave the range of `f64`.
    fn new(
        (points, shortfall): (Points<'_>, f64),
        (queries, candidates): (&[u32], &[u32]),
        len: usize,
        report: Callback<'_>,
    ) -> Result<Option<Self>> {
        if candidates.len() <= 4 * len {
            return Ok(None);
        }
        let (columns, rows) = (points.columns() + 1, candidates.len() + queries.len());
        let mut lifted = memory::with_capacity(WHAT, memory::area(WHAT, rows, columns)?)?;
        let mut norms = Vec::with_capacity(rows);
        let center = points.row(candidates[0]);
        for (list, sign) in [(candidates, 1.0), (queries, -1.0)] {
            for &row in list {
                let start = lifted.len();
                let cells = points.row(row).iter().zip(center).zip(points.scales);
                lifted.extend(cells.map(|((v, c), s)| sign * (v - c) * s));
                norms.push(lifted[start..].iter().map(|v| v * v).sum::<f64>());
                lifted.push(0.0);
            }
        }
        let (candidate_norms, query_norms) = norms.split_at(candidates.len());
        let top = 2.0 * crate::base::float::max(candidate_norms);
        if !(top > 1e-280 && norms.iter().all(|&norm| norm < 1e300)) {
            return Ok(None);
        }
        for (row, norm) in lifted.chunks_exact_mut(columns).zip(candidate_norms) {
            row[columns - 1] = (top - 2.0 * norm).sqrt();
        }

        // Each of the four sums (two norms, the lifted and the true distance) is at most twice
        // 2|q|² + C, and off by at most (columns + 8) ε of itself, centring included.
        let slack = 1.0 + 16.0 * (columns + 8) as f64 * f64::EPSILON;
        let ceilings = query_norms
            .iter()
            .map(|norm| (2.0 * norm + top + shortfall) * slack);
        let lifted = Matrix::from_values(lifted, columns);
        let positions: Vec<usize> = (0..rows).collect();
        let (among, from) = positions.split_at(candidates.len());
        match solve::euclidean(&lifted, (from, among), len, report) {
            Ok(found) => Ok(Some(Self {
                found,
                ceilings: ceilings.collect(),
            })),
            Err(Error::DistanceOutOfRange { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The positions among the candidates that are listed for the query at position `at`.
    fn rows(&self, at: usize) -> impl Iterator<Item = usize> {
        let lists = self.found.indices();
        (0..lists.ncols()).map(move |rank| lists[[at, rank]])
    }

    /// A squared distance that no unlisted candidate exceeds.
    fn bound_on_others(&self, at: usize) -> f64 {
        let lifted = self.found.squared_distances();
        self.ceilings[at] - lifted[[at, lifted.ncols() - 1]]
    }
}
