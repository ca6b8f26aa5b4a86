//! The centres of clusters, and their distances to the rows.

use super::encoding::Encoding;
use super::points::deciding_mixed;
use super::{Distances, Rows, Ties};
use crate::base::input::Matrix;
use crate::base::memory;
use crate::base::progress::Callback;
use crate::{Error, Result};

/// Centres are no rows of the input, so [`Error::DistanceOutOfRange`] could not name them.
const OUT_OF_RANGE: Error = Error::OutOfRange {
    quantity: "a squared distance to a cluster centre",
    remedy: "rescale the columns, or search with `standardize(true)`",
};

/// Some rows and a centre for each of their clusters. A row is named by its position among them.
pub(crate) struct Centers<'a> {
    distances: &'a Distances<'a>,
    encoding: &'a Encoding,
    names: &'a [usize],
    /// The points of the rows and then the centres, so that one search can compare them.
    stacked: Vec<f64>,
    columns: usize,
    rows: usize,
    count: usize,
}

impl<'a> Centers<'a> {
    /// The centres of `count` clusters of `rows`. `assigned` has each row's cluster, and leaves
    /// none empty.
    pub(crate) fn new(
        distances: &'a Distances<'a>,
        rows: &'a [usize],
        assigned: &[usize],
        count: usize,
    ) -> Result<Self> {
        let encoding = distances.encoding()?;
        let (stacked, columns) = (
            encoding.encode_with_room(distances.rows, rows, count)?,
            encoding.scales().len(),
        );
        let mut centers = Self {
            distances,
            encoding,
            names: rows,
            stacked,
            columns,
            rows: rows.len(),
            count,
        };
        centers.move_to(assigned)?;
        Ok(centers)
    }

    /// Moves each centre to the mean of its rows, and to their commonest categories. Sums are of
    /// differences from a cluster's first row, so a large offset costs no precision and a constant
    /// column stays exact.
    pub(crate) fn move_to(&mut self, assigned: &[usize]) -> Result<()> {
        let columns = self.columns;
        let (rows, centers) = self.stacked.split_at_mut(self.rows * columns);
        centers.fill(0.0);
        let mut anchors: Vec<(&[f64], usize)> = vec![(&[], 0); self.count];
        for (row, &cluster) in rows.chunks_exact(columns).zip(assigned) {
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
        for column in self.encoding.numeric()..columns {
            let codes = rows.chunks_exact(columns).map(|row| row[column] + 0.0);
            let mut cells = memory::collect("the categories", assigned.iter().copied().zip(codes))?;
            cells.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let mut most = vec![0; self.count];
            for same in cells.chunk_by(|a, b| a == b) {
                let (cluster, code) = same[0];
                if same.len() > most[cluster] {
                    (most[cluster], centers[cluster * columns + column]) = (same.len(), code);
                }
            }
        }
        if centers.iter().all(|cell| cell.is_finite()) {
            Ok(())
        } else {
            Err(OUT_OF_RANGE)
        }
    }

    /// Each row's nearest centre, the first on a tie, and its squared distance.
    pub(crate) fn nearest(&self, report: Callback<'_>) -> Result<(Vec<usize>, Vec<f64>)> {
        let stacked = Matrix::from_values(&self.stacked[..], self.columns);
        let positions: Vec<usize> = (0..stacked.nrows()).collect();
        let (rows, centers) = positions.split_at(self.rows);
        let distances = self
            .distances
            .with_rows(Rows::dense(&stacked), self.encoding.of_points());
        let found = distances.nearest(rows, centers, 1, Ties::ByRow, report);
        let (indices, squared) = found.map_err(about_centers)?.into_parts();
        let assigned = indices.iter().map(|center| center - rows.len()).collect();
        Ok((assigned, squared.into_raw_vec_and_offset().0))
    }

    /// The squared distance from the row at position `at` to a centre.
    pub(crate) fn squared_distance(&self, at: usize, cluster: usize) -> Result<f64> {
        let row = |at: usize| &self.stacked[at * self.columns..][..self.columns];
        let (scales, numeric) = (self.encoding.scales(), self.encoding.numeric());
        let squared = deciding_mixed(row(at), row(self.rows + cluster), scales, numeric);
        if squared.is_finite() {
            Ok(squared)
        } else {
            Err(OUT_OF_RANGE)
        }
    }

    /// The centres as rows like the caller's, one after another: the mean of the values present, or
    /// NaN if none is, and the commonest category. `assigned` is as last given.
    pub(crate) fn to_rows(&self, assigned: &[usize]) -> Result<Vec<f64>> {
        let centers = &self.stacked[self.rows * self.columns..];
        if self.encoding.is_plain() {
            return Ok(centers.to_vec());
        }
        let (x, width) = (self.distances.rows, self.distances.rows.ncols());
        let mut means = memory::filled("the centres", self.count * width, f64::NAN)?;
        let mut counts = memory::filled("the centres", self.count * width, 0.0)?;
        let mut values = vec![0.0; width];
        for (&row, &cluster) in self.names.iter().zip(assigned) {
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
        for (row, center) in means.chunks_mut(width).zip(centers.chunks(self.columns)) {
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
