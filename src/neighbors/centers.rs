//! The centres of clusters, and their distances to the rows.

mod means;
mod pairs;

use super::encoding::Encoding;
use super::points::squared_mixed;
use super::solve::{Problem, SearchPoints};
use super::{Distances, TieOrder, few};
use crate::base::input::Matrix;
use crate::base::memory;
use crate::base::progress::Callback;
use crate::{Error, Result};
use means::Means;

const WHAT: &str = "the rows and centres of the clusters";
const RESCALE: &str = "rescale the columns, or search with `standardize(true)`";

/// Centres are not rows of the input, so [`Error::DistanceOutOfRange`] could not name them.
const OUT_OF_RANGE: Error = Error::OutOfRange {
    quantity: "a squared distance to a cluster centre",
    remedy: RESCALE,
};

/// Up to this many centres, measuring all of them is faster than the general search.
const MAX_SCANNED: usize = 256;

/// Some rows and the centres of their clusters. A row is identified by its position among them.
pub(crate) struct Centers<'a> {
    distances: &'a Distances<'a>,
    encoding: &'a Encoding,
    /// The input's index of each row.
    rows: &'a [usize],
    /// The weight of each row, or empty if all are 1.
    weights: &'a [f64],
    points: Matrix<'a, f64>,
    /// 0, 1, 2, … for each row.
    positions: Vec<u32>,
    /// The centres' points, one after another.
    centers: Vec<f64>,
    /// The rows' points and then the centres', because the general search compares the rows of one
    /// matrix. The rows are copied once, when that search is first used.
    stacked: Vec<f64>,
}

impl<'a> Centers<'a> {
    /// The ascending `rows`, at least one, with no centres yet. `weights` may be empty.
    pub(crate) fn new(
        distances: &'a Distances<'a>,
        rows: &'a [usize],
        weights: &'a [f64],
    ) -> Result<Self> {
        // Any distance fails if all the distances of the input underflow.
        distances.squared(rows[0], rows[0])?;
        let encoding = distances.encoding()?;
        let len = u32::try_from(rows.len()).map_err(|_| Error::TooLarge {
            what: WHAT,
            elements: rows.len(),
        })?;
        Ok(Self {
            distances,
            encoding,
            rows,
            weights,
            points: encoding.encode(distances.rows, rows)?,
            positions: memory::collect(WHAT, 0..len)?,
            centers: Vec::new(),
            stacked: Vec::new(),
        })
    }

    pub(crate) fn nrows(&self) -> usize {
        self.rows.len()
    }

    /// The number of centres.
    pub(crate) fn count(&self) -> usize {
        self.centers.len() / self.points.ncols()
    }

    pub(crate) fn weight(&self, at: usize) -> f64 {
        self.weights.get(at).copied().unwrap_or(1.0)
    }

    /// Replaces the centres by the rows at these `positions`.
    pub(crate) fn move_to_rows(&mut self, positions: &[usize]) {
        self.centers.clear();
        for &at in positions {
            self.centers.extend_from_slice(self.points.row(at));
        }
    }

    /// Replaces the centres by those of `other`, which has the same metric.
    pub(crate) fn copy_centers(&mut self, other: &Centers<'_>) {
        self.centers.clone_from(&other.centers);
    }

    /// Replaces the centres by the means and most frequent categories of `count` clusters.
    /// `assigned` has each row's cluster, and leaves none empty.
    pub(crate) fn move_to_means(&mut self, assigned: &[usize], count: usize) -> Result<()> {
        let (points, columns) = (self.points.values(), self.points.ncols());
        let mut centers = memory::filled(WHAT, count * columns, 0.0)?;
        self.distances.simd.run(Means {
            points,
            assigned,
            weights: self.weights,
            centers: &mut centers,
            columns,
        });
        for column in self.encoding.numeric()..columns {
            // Adding 0 turns −0 into 0.
            let entry = |at: usize| (assigned[at], self.points.row(at)[column] + 0.0, at);
            let mut codes = memory::collect("the categories", (0..self.nrows()).map(entry))?;
            codes.sort_unstable_by(|a, b| {
                (a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).then(a.2.cmp(&b.2))
            });
            let mut most = vec![0.0; count];
            for same in codes.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
                let (cluster, code, _) = same[0];
                let weight: f64 = same.iter().map(|entry| self.weight(entry.2)).sum();
                if weight > most[cluster] {
                    (most[cluster], centers[cluster * columns + column]) = (weight, code);
                }
            }
        }
        self.centers = centers;
        check_finite(&self.centers)
    }

    /// Sets each row's nearest centre, the first on a tie, and its squared distance.
    pub(crate) fn nearest(
        &mut self,
        (nearest, squared): (&mut [usize], &mut [f64]),
        report: Callback<'_>,
    ) -> Result<()> {
        let (rows, columns, simd) = (self.nrows(), self.points.ncols(), self.distances.simd);
        if self.count() <= MAX_SCANNED {
            let points = self.encoding.points(&self.points, &self.positions, simd);
            let centers = self.centers.chunks(columns).collect();
            few::nearest(points, &self.positions, centers, (nearest, squared), report)?;
            return check_finite(squared);
        }
        self.stack()?;
        let stacked = Matrix::from_values(&self.stacked[..], columns);
        let all: Vec<usize> = (0..stacked.nrows()).collect();
        let problem = Problem::new(&all[..rows], &all[rows..], 1, TieOrder::ByRow)?;
        let points = self.encoding.points(&stacked, &problem.ranks, simd);
        let found = problem.solve(SearchPoints::Dense(points, self.distances.backend), report);
        let (indices, found) = found.map_err(about_centers)?.into_parts();
        (nearest.iter_mut().zip(indices)).for_each(|(center, index)| *center = index - rows);
        (squared.iter_mut().zip(found)).for_each(|(squared, found)| *squared = found);
        Ok(())
    }

    /// Puts the current centres after the rows in `stacked`.
    fn stack(&mut self) -> Result<()> {
        let points = self.points.values();
        self.stacked.truncate(points.len());
        let missing = &points[self.stacked.len()..];
        memory::reserve(WHAT, &mut self.stacked, missing.len() + self.centers.len())?;
        self.stacked.extend_from_slice(missing);
        self.stacked.extend_from_slice(&self.centers);
        Ok(())
    }

    /// The squared distance between the rows at two positions. It may be infinite.
    pub(crate) fn between_rows(&self, at: usize, other: usize) -> f64 {
        self.between(self.points.row(at), self.points.row(other))
    }

    /// Returns the error that names the first row whose distance from the row at `at` overflows.
    pub(crate) fn check_distances_from(&self, at: usize) -> Result<()> {
        let check = |&row: &usize| self.distances.squared(row, self.rows[at]).map(drop);
        self.rows.iter().try_for_each(check)
    }

    fn between(&self, a: &[f64], b: &[f64]) -> f64 {
        squared_mixed(a, b, self.encoding.scales(), self.encoding.numeric())
    }

    /// The squared distance from the row at position `at` to a centre.
    pub(crate) fn squared_distance(&self, at: usize, cluster: usize) -> Result<f64> {
        let center = &self.centers[cluster * self.points.ncols()..][..self.points.ncols()];
        let squared = self.between(self.points.row(at), center);
        check_finite(&[squared]).map(|()| squared)
    }

    /// The centres in the input's columns and units, one after another: the mean of the values
    /// present, or NaN if none is, and the most frequent category. The rows must be unweighted, and
    /// `assigned` as last given to [`move_to_means`](Self::move_to_means).
    pub(crate) fn to_rows(&self, assigned: &[usize]) -> Result<Vec<f64>> {
        let centers = &self.centers;
        if self.encoding.is_plain() {
            return Ok(centers.to_vec());
        }
        let (x, width) = (self.distances.rows, self.distances.rows.ncols());
        let mut means = memory::filled("the centres", self.count() * width, f64::NAN)?;
        let mut counts = memory::filled("the centres", self.count() * width, 0.0)?;
        let mut values = vec![0.0; width];
        for (&row, &cluster) in self.rows.iter().zip(assigned) {
            x.read(row, &mut values);
            let totals = means[cluster * width..]
                .iter_mut()
                .zip(&mut counts[cluster * width..]);
            for ((mean, count), &value) in totals.zip(&values).filter(|cell| !cell.1.is_nan()) {
                *count += 1.0;
                *mean = if *count == 1.0 {
                    value
                } else {
                    *mean + (value / *count - *mean / *count)
                };
            }
        }
        for (row, center) in means
            .chunks_mut(width)
            .zip(centers.chunks(self.points.ncols()))
        {
            self.encoding.decode_categories(center, row);
        }
        Ok(means)
    }
}

fn about_centers(error: Error) -> Error {
    match error {
        Error::DistanceOutOfRange { .. } => OUT_OF_RANGE,
        other => other,
    }
}

fn check_finite(values: &[f64]) -> Result<()> {
    // A fold with no early exit vectorises.
    let is_finite = (values.iter()).fold(true, |all, value| all & value.is_finite());
    if is_finite { Ok(()) } else { Err(OUT_OF_RANGE) }
}
