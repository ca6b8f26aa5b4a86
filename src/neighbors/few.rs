//! The nearest of a few candidates, such as cluster centres. Measuring them all side by side costs
//! less than any preparation would.

use super::lanes::{Kernel, Lanes};
use super::points::Points;
use crate::Result;
use crate::base::order;
use crate::base::parallel;
use crate::base::progress::Meter;

pub(super) const MOST: usize = 32;
const LANES: usize = 8;

/// Sets each query's nearest candidate and squared distance. No query is a candidate.
pub(super) fn nearest(
    points: Points<'_>,
    queries: &[u32],
    mut candidates: Vec<u32>,
    (rows, squared): (&mut [usize], &mut [f64]),
    meter: &Meter<'_>,
) -> Result<()> {
    let count = candidates.len() as u64;
    // The first of equal distances wins, so the copies that fill the last vector never do.
    order::by_key(&mut candidates, |&row| points.ranks[row as usize].into());
    candidates.resize(candidates.len().next_multiple_of(LANES), candidates[0]);
    let columns_of = |rows: &[u32; LANES]| {
        let rows = rows.map(|row| points.row(row));
        (0..points.columns()).map(move |column| rows.map(|row| row[column]))
    };
    let columns: Vec<[f64; LANES]> = candidates
        .as_chunks()
        .0
        .iter()
        .flat_map(columns_of)
        .collect();
    let size = parallel::rows_per_chunk(points.columns());
    let tasks = queries
        .chunks(size)
        .zip(rows.chunks_mut(size).zip(squared.chunks_mut(size)));
    let done = parallel::map(tasks, |(queries, (rows, squared))| {
        meter.check()?;
        points.simd.run(Scan {
            points,
            candidates: &candidates,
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
    candidates: &'a [u32],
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
        for ((&query, row), squared) in self.queries.iter().zip(self.rows).zip(self.squared) {
            // Floats that are not negative sort as their bits do.
            let (mut least, mut nearest) = (u64::MAX, 0);
            for (vector, columns) in self.columns.chunks_exact(points.columns()).enumerate() {
                let mut sums = lanes.reals(&[0.0; LANES]);
                let cells = points.row(query).iter().zip(points.scales).zip(columns);
                for (column, ((&value, &scale), others)) in cells.enumerate() {
                    let mut difference = lanes.offset(lanes.reals(others), value);
                    if column >= points.numeric {
                        difference = lanes.at_most_one(difference);
                    }
                    sums = lanes.add_square(sums, difference, scale);
                }
                for (lane, sum) in lanes.to_array(sums).into_iter().enumerate() {
                    nearest = std::hint::select_unpredictable(
                        sum.to_bits() < least,
                        vector * LANES + lane,
                        nearest,
                    );
                    least = least.min(sum.to_bits());
                }
            }
            (*row, *squared) = (self.candidates[nearest] as usize, f64::from_bits(least));
        }
    }
}
