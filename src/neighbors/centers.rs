//! The centres of clusters, and their distances to the rows.

use super::encoding::Encoding;
use super::lanes::{Kernel, Lanes};
use super::points::deciding_mixed;
use super::solve::{Data, Problem};
use super::{Distances, Ties, few};
use crate::base::input::Matrix;
use crate::base::memory;
use crate::base::progress::Callback;
use crate::{Error, Result};

const WHAT: &str = "the rows and centres of the clusters";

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
    points: Matrix<'a, f64>,
    /// The position of each row, and then of each centre.
    positions: Vec<u32>,
    /// The centres' points, one after another.
    centers: Vec<f64>,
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
        let points = encoding.encode(distances.rows, rows)?;
        let len = u32::try_from(rows.len() + count).map_err(|_| Error::TooLarge {
            what: WHAT,
            elements: rows.len(),
        })?;
        let mut centers = Self {
            distances,
            encoding,
            names: rows,
            positions: memory::collect(WHAT, 0..len)?,
            centers: memory::filled(WHAT, count * points.ncols(), 0.0)?,
            points,
            count,
        };
        centers.move_to(assigned)?;
        Ok(centers)
    }

    /// Moves each centre to the mean of its rows, and to their commonest categories. Sums are of
    /// differences from a cluster's first row, so a large offset costs no precision and a constant
    /// column stays exact.
    pub(crate) fn move_to(&mut self, assigned: &[usize]) -> Result<()> {
        let (rows, columns) = (self.points.values(), self.points.ncols());
        let centers = &mut self.centers[..];
        centers.fill(0.0);
        self.distances.simd.run(Means {
            rows,
            assigned,
            centers,
            columns,
        });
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

    /// Sets each row's nearest centre, the first on a tie, and its squared distance.
    pub(crate) fn nearest(
        &self,
        (nearest, squared): (&mut [usize], &mut [f64]),
        report: Callback<'_>,
    ) -> Result<()> {
        let (rows, columns, simd) = (
            self.points.nrows(),
            self.points.ncols(),
            self.distances.simd,
        );
        if self.count <= few::MOST {
            let points = self.encoding.points(&self.points, &self.positions, simd);
            let centers = self.centers.chunks(columns).collect();
            few::nearest(
                points,
                &self.positions[..rows],
                centers,
                (nearest, squared),
                report,
            )?;
            let is_finite = squared
                .iter()
                .fold(true, |all, squared| all & squared.is_finite());
            return if is_finite { Ok(()) } else { Err(OUT_OF_RANGE) };
        }
        // The search compares the rows of one matrix.
        let mut stacked = memory::with_capacity(WHAT, self.positions.len() * columns)?;
        stacked.extend_from_slice(self.points.values());
        stacked.extend_from_slice(&self.centers);
        let stacked = Matrix::from_values(stacked, columns);
        let all: Vec<usize> = (0..self.positions.len()).collect();
        let problem = Problem::new(&all[..rows], &all[rows..], 1, Ties::ByRow)?;
        let points = self.encoding.points(&stacked, &problem.ranks, simd);
        let found = problem.solve(Data::Dense(points, self.distances.backend), report);
        let (indices, found) = found.map_err(about_centers)?.into_parts();
        (nearest.iter_mut().zip(indices)).for_each(|(center, index)| *center = index - rows);
        (squared.iter_mut().zip(found)).for_each(|(squared, found)| *squared = found);
        Ok(())
    }

    /// The squared distance from the row at position `at` to a centre.
    pub(crate) fn squared_distance(&self, at: usize, cluster: usize) -> Result<f64> {
        let center = &self.centers[cluster * self.points.ncols()..][..self.points.ncols()];
        let (scales, numeric) = (self.encoding.scales(), self.encoding.numeric());
        let squared = deciding_mixed(self.points.row(at), center, scales, numeric);
        if squared.is_finite() {
            Ok(squared)
        } else {
            Err(OUT_OF_RANGE)
        }
    }

    /// The centres as rows like the caller's, one after another: the mean of the values present, or
    /// NaN if none is, and the commonest category. `assigned` is as last given.
    pub(crate) fn to_rows(&self, assigned: &[usize]) -> Result<Vec<f64>> {
        let centers = &self.centers;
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

/// Sets `centers`, which are all 0, to the means of the `rows` that are `assigned` to them.
struct Means<'a> {
    rows: &'a [f64],
    assigned: &'a [usize],
    centers: &'a mut [f64],
    columns: usize,
}

impl Kernel for Means<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, _: L) {
        let columns = self.columns;
        let mut anchors: Vec<(&[f64], usize)> = vec![(&[], 0); self.centers.len() / columns];
        for (row, &cluster) in self.rows.chunks_exact(columns).zip(self.assigned) {
            let (anchor, size) = &mut anchors[cluster];
            if *size == 0 {
                *anchor = row;
            }
            *size += 1;
            // In fours, as the compiler's own vector loop starts only at longer rows than most.
            let (sums, last_sums) =
                self.centers[cluster * columns..][..columns].as_chunks_mut::<4>();
            let ((values, last_values), (firsts, last_firsts)) =
                (row.as_chunks::<4>(), anchor[..columns].as_chunks::<4>());
            for ((sums, values), firsts) in sums.iter_mut().zip(values).zip(firsts) {
                *sums = std::array::from_fn(|at| sums[at] + (values[at] - firsts[at]));
            }
            for ((sum, value), first) in last_sums.iter_mut().zip(last_values).zip(last_firsts) {
                *sum += value - first;
            }
        }
        for (center, (anchor, size)) in self.centers.chunks_exact_mut(columns).zip(anchors) {
            for (cell, first) in center.iter_mut().zip(anchor) {
                *cell = first + *cell / size as f64;
            }
        }
    }
}
