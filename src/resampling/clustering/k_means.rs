//! Seeded k-means: Lloyd's iteration on the crate's exact search.

use std::ops::ControlFlow::{Break, Continue};

use super::seeding;
use crate::base::input::Matrix;
use crate::base::memory;
use crate::base::progress::{Callback, Meter};
use crate::base::seed::Stream;
use crate::neighbors::Space;
use crate::{Error, Float, Result};

pub(super) const MAX_ITERATIONS: usize = 100;

/// The iteration ends once the sum of squared distances falls by less than this share of itself.
const TOLERANCE: f64 = 1e-4;

const WHAT: &str = "the rows to cluster";

const OUT_OF_RANGE: Error = Error::OutOfRange {
    quantity: "a squared distance to a cluster centre",
    remedy: "rescale the columns, or search with `standardize(true)`",
};

/// A partition of some rows into clusters, none of them empty. Rows go by their position.
pub(super) struct Clusters {
    /// The rows and then the centres, so that one search can compare them.
    stacked: Vec<f64>,
    columns: usize,
    /// For each row, its cluster.
    pub(super) assigned: Vec<usize>,
}

impl Clusters {
    /// `count` clusters of the ascending `rows`, or one for each distinct row if those are fewer.
    ///
    /// Each centre is the mean of its cluster, however the iteration ends.
    pub(super) fn fit<F: Float>(
        (x, space): (&Matrix<'_, F>, &Space<'_, F>),
        rows: &[usize],
        count: usize,
        max_iterations: usize,
        stream: &mut Stream,
        report: Callback<'_>,
    ) -> Result<Self> {
        let (mut assigned, count) = seeding::assign(space, rows, count, stream, report)?;
        let columns = x.ncols();
        let cells = memory::area(WHAT, rows.len() + count, columns)?;
        let mut stacked = memory::with_capacity(WHAT, cells)?;
        for &row in rows {
            stacked.extend(x.row(row).iter().map(|value| value.to_f64()));
        }
        stacked.resize(cells, 0.0);
        let mut clusters = Self {
            stacked,
            columns,
            assigned,
        };
        clusters.move_centers()?;

        let meter = Meter::start(report, max_iterations)?;
        let (mut previous, mut left) = (f64::INFINITY, max_iterations);
        while left > 0 {
            let squared;
            (assigned, squared) = clusters.nearest_centers(space, &meter)?;
            fill_empty(&mut assigned, &squared, count);
            if assigned == clusters.assigned {
                break;
            }
            clusters.assigned = assigned;
            clusters.move_centers()?;
            let mean: f64 = squared.iter().map(|d| d / rows.len() as f64).sum();
            if mean >= (1.0 - TOLERANCE) * previous {
                break;
            }
            (previous, left) = (mean, left - 1);
            meter.advance(1)?;
        }
        meter.advance(left)?;
        Ok(clusters)
    }

    pub(super) fn len(&self) -> usize {
        self.stacked.len() / self.columns - self.assigned.len()
    }

    pub(super) fn center(&self, cluster: usize) -> &[f64] {
        &self.stacked[(self.assigned.len() + cluster) * self.columns..][..self.columns]
    }

    /// For each cluster, its row nearest to the centre: the first, on a tie.
    pub(super) fn representatives<F: Float>(&self, space: &Space<'_, F>) -> Result<Vec<usize>> {
        let stacked = Matrix::from_values(&self.stacked[..], self.columns);
        let space = space.with_rows(&stacked);
        let mut best = vec![(f64::INFINITY, 0); self.len()];
        for (row, &cluster) in self.assigned.iter().enumerate() {
            let center = self.assigned.len() + cluster;
            let squared = space.squared_distance(row, center).map_err(about_centers)?;
            if squared < best[cluster].0 {
                best[cluster] = (squared, row);
            }
        }
        Ok(best.into_iter().map(|(_, row)| row).collect())
    }

    /// Each row's nearest centre and its squared distance.
    fn nearest_centers<F: Float>(
        &self,
        space: &Space<'_, F>,
        meter: &Meter<'_>,
    ) -> Result<(Vec<usize>, Vec<f64>)> {
        let stacked = Matrix::from_values(&self.stacked[..], self.columns);
        let positions: Vec<usize> = (0..stacked.nrows()).collect();
        let (rows, centers) = positions.split_at(self.assigned.len());
        // The caller sees iterations, but can cancel within one.
        let report = |_| meter.advance(0).map_or(Break(()), Continue);
        let found = space.with_rows(&stacked).nearest(rows, centers, 1, &report);
        let (indices, squared) = found.map_err(about_centers)?.into_parts();
        let assigned = indices.iter().map(|center| center - rows.len()).collect();
        Ok((assigned, squared.into_raw_vec_and_offset().0))
    }

    /// Moves each centre to the mean of its rows. Sums are of differences from a cluster's first
    /// row, so a large offset costs no precision and a constant column stays exact.
    fn move_centers(&mut self) -> Result<()> {
        let (columns, count) = (self.columns, self.len());
        let (rows, centers) = self.stacked.split_at_mut(self.assigned.len() * columns);
        centers.fill(0.0);
        let mut anchors: Vec<(&[f64], usize)> = vec![(&[], 0); count];
        for (row, &cluster) in rows.chunks_exact(columns).zip(&self.assigned) {
            let (anchor, size) = &mut anchors[cluster];
            if *size == 0 {
                *anchor = row;
            }
            *size += 1;
            let sums = &mut centers[cluster * columns..][..columns];
            for ((sum, value), first) in sums.iter_mut().zip(row).zip(*anchor) {
                *sum += value - first;
            }
        }
        for (center, (anchor, size)) in centers.chunks_exact_mut(columns).zip(anchors) {
            for (cell, first) in center.iter_mut().zip(anchor) {
                *cell = first + *cell / size as f64;
            }
        }
        if centers.iter().all(|cell| cell.is_finite()) {
            Ok(())
        } else {
            Err(OUT_OF_RANGE)
        }
    }
}

/// Gives each empty cluster the row farthest from its centre, of those that can be spared.
fn fill_empty(assigned: &mut [usize], squared: &[f64], count: usize) {
    let mut sizes = vec![0_usize; count];
    assigned.iter().for_each(|&cluster| sizes[cluster] += 1);
    let mut empty: Vec<usize> = (0..count).filter(|&cluster| sizes[cluster] == 0).collect();
    if empty.is_empty() {
        return;
    }
    let mut rows: Vec<usize> = (0..assigned.len()).collect();
    rows.sort_by(|&a, &b| squared[b].total_cmp(&squared[a]));
    for row in rows {
        if sizes[assigned[row]] > 1 {
            let Some(cluster) = empty.pop() else { return };
            sizes[assigned[row]] -= 1;
            assigned[row] = cluster;
        }
    }
}

/// Positions among the stacked rows would mean nothing to the caller.
fn about_centers(error: Error) -> Error {
    match error {
        Error::DistanceOutOfRange { .. } => OUT_OF_RANGE,
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::fill_empty;

    #[test]
    fn empty_clusters_take_the_farthest_rows_that_are_not_alone() {
        let mut assigned = [0, 0, 0, 1, 4, 4];
        fill_empty(&mut assigned, &[1.0, 3.0, 2.0, 9.0, 8.0, 7.0], 5);
        assert_eq!(assigned, [0, 2, 0, 1, 3, 4]);
    }
}
