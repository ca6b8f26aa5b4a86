//! Seeded k-means: a k-means++ start, and then Lloyd's algorithm.
//!
//! With very many rows for each cluster, a sample locates the centres almost as well as all rows
//! do. Lloyd's algorithm then runs on a weighted sample, and each row joins its nearest centre at
//! the end. The seeds are drawn from all rows, and the sample favours rows that are far from them,
//! so a small, remote cluster is not missed.

use std::ops::ControlFlow::{Break, Continue};

use super::seeding::{self, Seeds};
use crate::Result;
use crate::base::order;
use crate::base::progress::{Callback, Meter};
use crate::base::seed::Stream;
use crate::neighbors::{Centers, Distances};

pub(super) const MAX_ITERATIONS: usize = 100;

/// The iteration ends once the sum of squared distances falls by less than this share of itself.
const TOLERANCE: f64 = 1e-4;

/// The same for a sample, whose own error is larger than this.
const SAMPLE_TOLERANCE: f64 = 5e-4;

/// The size of the sample, for each cluster. It is used if it is less than half of the rows.
const SAMPLE_PER_CLUSTER: usize = 500;

/// A partition of some rows into clusters, none of them empty. A row is identified by its position.
pub(super) struct Clusters<'a> {
    /// These lag one step behind `assigned`, until [`update_centers`](Self::update_centers).
    pub(super) centers: Centers<'a>,
    /// For each row, its cluster.
    pub(super) assigned: Vec<usize>,
}

impl<'a> Clusters<'a> {
    /// `count` clusters of the ascending `rows`, or one for each distinct row if those are fewer.
    pub(super) fn fit(
        distances: &'a Distances<'a>,
        rows: &'a [usize],
        count: usize,
        max_iterations: usize,
        stream: &mut Stream,
        report: Callback<'_>,
    ) -> Result<Self> {
        let mut centers = Centers::new(distances, rows, &[])?;
        let seeds = seeding::seeds(&mut centers, count, stream, report)?;
        centers.move_to_rows(&seeds.positions);
        let size = SAMPLE_PER_CLUSTER.saturating_mul(centers.count());
        if rows.len() / 2 <= size {
            return Self::iterated(centers, (max_iterations, TOLERANCE), report);
        }
        let (sampled, weights) = sample(rows, seeds, size, stream);
        let mut of_sample = Centers::new(distances, &sampled, &weights)?;
        of_sample.copy_centers(&centers);
        let mut fitted = Clusters::iterated(of_sample, (max_iterations, SAMPLE_TOLERANCE), report)?;
        fitted.update_centers()?;
        centers.copy_centers(&fitted.centers);
        Self::around(centers, report)
    }

    /// The clusters of the rows that are nearest to each of the `centers`.
    fn around(centers: Centers<'a>, report: Callback<'_>) -> Result<Self> {
        let rows = centers.nrows();
        let mut clusters = Self {
            centers,
            assigned: vec![0; rows],
        };
        clusters.reassign(&mut vec![0.0; rows], report)?;
        Ok(clusters)
    }

    /// The clusters that Lloyd's algorithm reaches from these `centers`.
    fn iterated(
        centers: Centers<'a>,
        (max_iterations, tolerance): (usize, f64),
        report: Callback<'_>,
    ) -> Result<Self> {
        let meter = Meter::start(report, max_iterations)?;
        // The caller sees iterations, but can cancel within one.
        let within = |_| meter.advance(0).map_or(Break(()), Continue);
        let mut clusters = Self::around(centers, &within)?;
        let (mut previous, mut left) = (f64::INFINITY, max_iterations);
        let (mut before, mut squared) = (Vec::new(), vec![0.0; clusters.assigned.len()]);
        let total: f64 = (0..squared.len())
            .map(|at| clusters.centers.weight(at))
            .sum();
        while left > 0 {
            clusters.update_centers()?;
            before.clone_from(&clusters.assigned);
            clusters.reassign(&mut squared, &within)?;
            let share = |(at, squared)| squared / total * clusters.centers.weight(at);
            let mean: f64 = squared.iter().enumerate().map(share).sum();
            if before == clusters.assigned || mean >= (1.0 - tolerance) * previous {
                break;
            }
            (previous, left) = (mean, left - 1);
            meter.advance(1)?;
        }
        meter.advance(left).map(|()| clusters)
    }

    /// Moves each centre to the mean of its cluster.
    pub(super) fn update_centers(&mut self) -> Result<()> {
        self.centers
            .move_to_means(&self.assigned, self.centers.count())
    }

    /// Assigns each row to its nearest centre, and sets its `squared` distance to that centre.
    fn reassign(&mut self, squared: &mut [f64], report: Callback<'_>) -> Result<()> {
        (self.centers).nearest((&mut self.assigned, squared), report)?;
        fill_empty(&mut self.assigned, squared, self.centers.count());
        Ok(())
    }

    /// For each cluster, its row nearest to the centre: the first, on a tie.
    pub(super) fn representatives(&self) -> Result<Vec<usize>> {
        let mut best = vec![(f64::INFINITY, 0); self.centers.count()];
        for (row, &cluster) in self.assigned.iter().enumerate() {
            let squared = self.centers.squared_distance(row, cluster)?;
            if squared < best[cluster].0 {
                best[cluster] = (squared, row);
            }
        }
        Ok(best.into_iter().map(|(_, row)| row).collect())
    }
}

/// A sample of about `size` of the `rows`, and the number of rows that each sampled row stands for.
///
/// Half of the sample is uniform, and half is in proportion to the squared distance from the
/// `seeds`. The seeds themselves are always in it.
fn sample(
    rows: &[usize],
    seeds: Seeds,
    size: usize,
    stream: &mut Stream,
) -> (Vec<usize>, Vec<f64>) {
    let share = (rows.len() as f64).recip();
    let mean: f64 = seeds.squared.iter().map(|squared| squared * share).sum();
    let (uniform, mean) = (0.5 * size as f64 * share, mean.max(f64::MIN_POSITIVE));
    let mut probabilities = seeds.squared;
    (probabilities.iter_mut()).for_each(|p| *p = (uniform * (1.0 + *p / mean)).min(1.0));
    (seeds.positions.iter()).for_each(|&at| probabilities[at] = 1.0);
    let drawn = rows
        .iter()
        .zip(probabilities)
        .filter(|&(_, p)| stream.unit() < p);
    drawn.map(|(&row, p)| (row, p.recip())).unzip()
}

/// The number of rows in each of `count` clusters.
pub(super) fn cluster_sizes(assigned: &[usize], count: usize) -> Vec<usize> {
    let mut sizes = vec![0; count];
    assigned.iter().for_each(|&cluster| sizes[cluster] += 1);
    sizes
}

/// Gives each empty cluster the row farthest from its centre, among rows that are not alone.
fn fill_empty(assigned: &mut [usize], squared: &[f64], count: usize) {
    let mut sizes = cluster_sizes(assigned, count);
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
