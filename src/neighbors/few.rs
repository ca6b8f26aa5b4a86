//! The nearest of a few candidates, such as cluster centres. Measuring them all side by side costs
//! less than any preparation would.

use super::lanes::{Kernel, Lanes};
use super::points::Points;
use crate::Result;
use crate::base::parallel;
use crate::base::progress::{Callback, Meter};

pub(super) const MOST: usize = 32;
const LANES: usize = 8;
/// Queries measured side by side, so that an addition need not wait for the last.
const BATCH: usize = 4;

/// Sets the position of each query's nearest candidate, the first on a tie, and its squared distance.
pub(super) fn nearest(
    points: Points<'_>,
    queries: &[u32],
    mut candidates: Vec<&[f64]>,
    (rows, squared): (&mut [usize], &mut [f64]),
    report: Callback<'_>,
) -> Result<()> {
    let count = candidates.len() as u64;
    let meter = Meter::start(report, queries.len() as u64 * count)?;
    // The repeats that fill the last vector lose every tie.
    candidates.resize(candidates.len().next_multiple_of(LANES), candidates[0]);
    let mut columns = Vec::new();
    for rows in candidates.as_chunks::<LANES>().0 {
        columns.extend((0..points.columns()).map(|column| rows.map(|row| row[column])));
    }
    let size = parallel::rows_per_chunk(points.columns());
    let tasks = queries
        .chunks(size)
        .zip(rows.chunks_mut(size).zip(squared.chunks_mut(size)));
    let done = parallel::map(tasks, |(queries, (rows, squared))| {
        meter.check()?;
        points.simd.run(Scan {
            points,
            columns: &columns,
            queries,
            rows,
            squared,
        });
        meter.advance(queries.len() as u64 * count)
    });
    done.into_iter().collect()
}

struct Scan<'a> {
    points: Points<'a>,
    /// For each eight candidates, their columns.
    columns: &'a [[f64; LANES]],
    queries: &'a [u32],
    rows: &'a mut [usize],
    squared: &'a mut [f64],
}

impl Kernel for Scan<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let points = self.points;
        let (width, numeric) = (points.columns(), points.numeric);
        let is_unscaled = points.scales.iter().all(|&scale| scale == 1.0) && numeric == width;
        let results = self
            .rows
            .chunks_mut(BATCH)
            .zip(self.squared.chunks_mut(BATCH));
        for (queries, (rows, squared)) in self.queries.chunks(BATCH).zip(results) {
            let query = |at: usize| &points.row(queries[at.min(queries.len() - 1)])[..width];
            let queries = [query(0), query(1), query(2), query(3)];
            // Floats that are not negative sort as their bits do.
            let mut best = [(u64::MAX, 0); BATCH];
            for (vector, columns) in self.columns.chunks_exact(width).enumerate() {
                let mut sums = [lanes.reals(&[0.0; LANES]); BATCH];
                if is_unscaled {
                    for (column, others) in columns[..width].iter().enumerate() {
                        for (sum, query) in sums.iter_mut().zip(queries) {
                            let difference = lanes.offset(lanes.reals(others), query[column]);
                            *sum = lanes.add_square(*sum, difference, 1.0);
                        }
                    }
                } else {
                    for (column, (others, &scale)) in columns.iter().zip(points.scales).enumerate()
                    {
                        for (sum, query) in sums.iter_mut().zip(queries) {
                            let mut difference = lanes.offset(lanes.reals(others), query[column]);
                            if column >= numeric {
                                difference = lanes.at_most_one(difference);
                            }
                            *sum = lanes.add_square(*sum, difference, scale);
                        }
                    }
                }
                for (best, sums) in best.iter_mut().zip(sums) {
                    let (least, lane) = lanes.least(sums);
                    let found = (least.to_bits(), vector * LANES + lane);
                    *best = std::hint::select_unpredictable(found.0 < best.0, found, *best);
                }
            }
            for ((row, squared), (least, nearest)) in rows.iter_mut().zip(squared).zip(best) {
                (*row, *squared) = (nearest, f64::from_bits(least));
            }
        }
    }
}
