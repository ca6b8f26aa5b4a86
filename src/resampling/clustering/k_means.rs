//! Seeded k-means: Lloyd's iteration on the crate's exact search.

use std::ops::ControlFlow::{Break, Continue};

use super::seeding;
use crate::Result;
use crate::base::order;
use crate::base::progress::{Callback, Meter};
use crate::base::seed::Stream;
use crate::neighbors::{Centers, Distances};

pub(super) const MAX_ITERATIONS: usize = 100;

/// The iteration ends once the sum of squared distances falls by less than this share of itself.
const TOLERANCE: f64 = 1e-4;

/// A partition of some rows into clusters, none of them empty. Rows go by their position.
pub(super) struct Clusters<'a> {
    pub(super) centers: Centers<'a>,
    /// For each row, its cluster.
    pub(super) assigned: Vec<usize>,
    count: usize,
}

impl<'a> Clusters<'a> {
    /// `count` clusters of the ascending `rows`, or one for each distinct row if those are fewer.
    ///
    /// Each centre is the mean of its cluster, however the iteration ends.
    pub(super) fn fit(
        distances: &'a Distances<'a>,
        rows: &'a [usize],
        count: usize,
        max_iterations: usize,
        stream: &mut Stream,
        report: Callback<'_>,
    ) -> Result<Self> {
        let (mut assigned, count) = seeding::assign(distances, rows, count, stream, report)?;
        let mut centers = Centers::new(distances, rows, &assigned, count)?;
        let meter = Meter::start(report, max_iterations)?;
        // The caller sees iterations, but can cancel within one.
        let within = |_| meter.advance(0).map_or(Break(()), Continue);
        let (mut previous, mut left) = (f64::INFINITY, max_iterations);
        let (mut next, mut squared) = (vec![0; rows.len()], vec![0.0; rows.len()]);
        while left > 0 {
            centers.nearest((&mut next, &mut squared), &within)?;
            fill_empty(&mut next, &squared, count);
            if next == assigned {
                break;
            }
            std::mem::swap(&mut assigned, &mut next);
            centers.move_to(&assigned)?;
            let mean: f64 = squared.iter().map(|d| d / rows.len() as f64).sum();
            if mean >= (1.0 - TOLERANCE) * previous {
                break;
            }
            (previous, left) = (mean, left - 1);
            meter.advance(1)?;
        }
        meter.advance(left)?;
        Ok(Self {
            centers,
            assigned,
            count,
        })
    }

    /// For each cluster, its row nearest to the centre: the first, on a tie.
    pub(super) fn representatives(&self) -> Result<Vec<usize>> {
        let mut best = vec![(f64::INFINITY, 0); self.count];
        for (row, &cluster) in self.assigned.iter().enumerate() {
            let squared = self.centers.squared_distance(row, cluster)?;
            if squared < best[cluster].0 {
                best[cluster] = (squared, row);
            }
        }
        Ok(best.into_iter().map(|(_, row)| row).collect())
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
    order::by_key(&mut rows, |&row| !order::float_key(squared[row]));
    for row in rows {
        if sizes[assigned[row]] > 1 {
            let Some(cluster) = empty.pop() else { return };
            sizes[assigned[row]] -= 1;
            assigned[row] = cluster;
        }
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
