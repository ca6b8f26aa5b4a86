//! The mean distance between pairs of a cluster's rows.
//!
//! The rows are put in a sequence, and each is measured against its *followers*: a fixed number of
//! the rows after it. The points are stored column by column in that order, so one vector holds a
//! column of eight followers.

use std::ops::Range;

use crate::base::progress::Meter;
use crate::base::{memory, parallel};
use crate::neighbors::Distances;
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::{Error, Result};

const LANES: usize = 8;
/// The vectors measured side by side, so that an addition need not wait for the one before.
const VECTORS: usize = 4;
const WIDTH: usize = LANES * VECTORS;

impl Distances<'_> {
    /// The mean distance from each of the ascending `rows` to its `followers` in `sequence`, or 0
    /// if there is no such pair.
    ///
    /// `sequence` holds positions among `rows`: each of them once, and then any that only follow.
    /// `meter` advances by one for each row.
    pub(crate) fn mean_to_followers(
        &self,
        rows: &[usize],
        sequence: &[usize],
        followers: usize,
        meter: &Meter<'_>,
    ) -> Result<f64> {
        const WHAT: &str = "the rows of a cluster";
        let encoding = self.encoding()?;
        let points = encoding.encode(self.rows, rows)?;
        // The padding lets the last follower start a whole set of vectors.
        let stride = sequence.len() + WIDTH;
        let mut columns = memory::filled(WHAT, memory::area(WHAT, stride, points.ncols())?, 0.0)?;
        for (at, &row) in sequence.iter().enumerate() {
            for (column, &value) in points.row(row).iter().enumerate() {
                columns[column * stride + at] = value;
            }
        }
        let size = parallel::rows_per_chunk(followers);
        let sums = parallel::try_map_ranges(rows.len(), size, |range| {
            meter.advance(range.len())?;
            Ok(self.simd.run(DistanceSum {
                columns: &columns,
                len: sequence.len(),
                scales: encoding.scales(),
                numeric: encoding.numeric(),
                followers,
                range,
            }))
        })?;
        let pairs_from = |at: usize| followers.min(sequence.len() - at - 1) as f64;
        let pairs: f64 = (0..rows.len()).map(pairs_from).sum();
        let mean = sums.iter().sum::<f64>() / pairs.max(1.0);
        mean.is_finite().then_some(mean).ok_or(Error::OutOfRange {
            quantity: "a squared distance within a cluster",
            remedy: super::RESCALE,
        })
    }
}

/// Sums the distances from a `range` of the sequence to its followers.
struct DistanceSum<'a> {
    /// Each column has `len` values and then [`WIDTH`] of padding.
    columns: &'a [f64],
    len: usize,
    scales: &'a [f64],
    /// The columns from this one on hold category codes.
    numeric: usize,
    followers: usize,
    range: Range<usize>,
}

impl Kernel for DistanceSum<'_> {
    type Output = f64;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> f64 {
        let mut totals = [0.0; WIDTH];
        for at in self.range {
            let end = self.len.min(at + 1 + self.followers);
            for first in (at + 1..end).step_by(WIDTH) {
                let mut sums = [lanes.reals(&[0.0; LANES]); VECTORS];
                let columns = self.columns.chunks_exact(self.len + WIDTH).zip(self.scales);
                for (column, (values, &scale)) in columns.enumerate() {
                    let (own, others) = (values[at], values[first..][..WIDTH].as_chunks().0);
                    for (sum, others) in sums.iter_mut().zip(others) {
                        let mut difference = lanes.offset(lanes.reals(others), own);
                        if column >= self.numeric {
                            difference = lanes.at_most_one(difference);
                        }
                        *sum = lanes.add_square(*sum, difference, scale);
                    }
                }
                let mut squared = [[0.0; LANES]; VECTORS];
                for (squared, sum) in squared.iter_mut().zip(sums) {
                    *squared = lanes.to_array(sum);
                }
                for (total, squared) in totals
                    .iter_mut()
                    .zip(squared.as_flattened())
                    .take(end - first)
                {
                    *total += squared.sqrt();
                }
            }
        }
        totals.iter().sum()
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow::Continue;

    use super::*;
    use crate::base::input::Matrix;
    use crate::base::seed::Stream;
    use crate::neighbors::lanes::InstructionSet;
    use crate::neighbors::{InputRows, Search};

    #[test]
    fn every_instruction_set_gives_the_mean_of_the_single_distances() {
        let mut stream = Stream::new(1, &[]);
        let values: Vec<f64> = (0..600).map(|_| 3.0 * stream.below(7) as f64).collect();
        let x = Matrix::from_values(values, 3);
        let search = Search::new().standardize(true).categorical_columns(&[1]);
        let mut distances = Distances::new(&search, InputRows::dense(&x)).unwrap();
        let rows: Vec<usize> = (0..200).step_by(2).collect();
        let meter = Meter::start(&|_| Continue(()), 0).unwrap();
        for (repeated, followers) in [(0, 100), (40, 40), (0, 1)] {
            let sequence: Vec<usize> = (0..100).rev().cycle().take(100 + repeated).collect();
            let mut single = Vec::new();
            for (at, &row) in sequence[..100].iter().enumerate() {
                let to = |&other: &usize| distances.squared(rows[row], rows[other]).unwrap().sqrt();
                single.extend(sequence[at + 1..].iter().take(followers).map(to));
            }
            let expected = single.iter().sum::<f64>() / single.len() as f64;
            let mut means = Vec::new();
            for simd in InstructionSet::all() {
                distances.simd = simd;
                means.push(
                    distances
                        .mean_to_followers(&rows, &sequence, followers, &meter)
                        .unwrap(),
                );
            }
            assert!(means.iter().all(|&mean| mean == means[0]));
            assert!((means[0] - expected).abs() < 1e-12);
        }
    }
}
