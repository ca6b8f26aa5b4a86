//! Seeded k-means: a k-means++ start, and then Lloyd's algorithm.
//!
//! With very many rows for each cluster, a sample locates the centres almost as well as all rows
//! do. Lloyd's algorithm then runs on a weighted sample, and each row joins its nearest centre at
//! the end. The start always sees all rows and the sample is stratified by it, so a small, remote
//! cluster is not missed.

use std::ops::ControlFlow::{Break, Continue};

use super::seeding;
use crate::Result;
use crate::base::order;
use crate::base::progress::{Callback, Meter};
use crate::base::seed::Stream;
use crate::neighbors::{Centers, Distances};
use crate::resampling::labels::subset;

pub(super) const MAX_ITERATIONS: usize = 100;

/// The iteration ends once the sum of squared distances falls by less than this share of itself.
const TOLERANCE: f64 = 1e-4;

/// The rows sampled from a cluster of the mean size or less. A larger cluster gives more.
const SAMPLE_PER_CLUSTER: usize = 500;

/// A partition of some rows into clusters, none of them empty. A row is identified by its position.
pub(super) struct Clusters<'a> {
    /// These lag one step behind `assigned`, until [`update_centers`](Self::update_centers).
    pub(super) centers: Centers<'a>,
    /// For each row, its cluster.
    pub(super) assigned: Vec<usize>,
    count: usize,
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
        let (assigned, count) = seeding::assign(&mut centers, count, stream, report)?;
        let mut all = Self {
            centers,
            assigned,
            count,
        };
        if rows.len() / count <= 2 * SAMPLE_PER_CLUSTER {
            all.iterate(max_iterations, report)?;
            return Ok(all);
        }
        let (positions, weights) = all.stratified_sample(stream);
        let sampled_rows: Vec<usize> = positions.iter().map(|&at| rows[at]).collect();
        let mut sample = Clusters {
            centers: Centers::new(distances, &sampled_rows, &weights)?,
            assigned: positions.iter().map(|&at| all.assigned[at]).collect(),
            count,
        };
        sample.iterate(max_iterations, report)?;
        sample.update_centers()?;
        all.centers.take_centers(sample.centers);
        all.reassign(&mut vec![0.0; rows.len()], report)?;
        Ok(all)
    }

    /// Lloyd's algorithm.
    fn iterate(&mut self, max_iterations: usize, report: Callback<'_>) -> Result<()> {
        let meter = Meter::start(report, max_iterations)?;
        // The caller sees iterations, but can cancel within one.
        let within = |_| meter.advance(0).map_or(Break(()), Continue);
        let (mut previous, mut left) = (f64::INFINITY, max_iterations);
        let (mut before, mut squared) = (Vec::new(), vec![0.0; self.assigned.len()]);
        let total: f64 = (0..squared.len()).map(|at| self.centers.weight(at)).sum();
        while left > 0 {
            self.update_centers()?;
            before.clone_from(&self.assigned);
            self.reassign(&mut squared, &within)?;
            let share = |(at, squared)| squared / total * self.centers.weight(at);
            let mean: f64 = squared.iter().enumerate().map(share).sum();
            if before == self.assigned || mean >= (1.0 - TOLERANCE) * previous {
                break;
            }
            (previous, left) = (mean, left - 1);
            meter.advance(1)?;
        }
        meter.advance(left)
    }

    /// Moves each centre to the mean of its cluster.
    pub(super) fn update_centers(&mut self) -> Result<()> {
        self.centers.move_to_means(&self.assigned, self.count)
    }

    /// Assigns each row to its nearest centre, and sets its `squared` distance to that centre.
    fn reassign(&mut self, squared: &mut [f64], report: Callback<'_>) -> Result<()> {
        (self.centers).nearest((&mut self.assigned, squared), report)?;
        fill_empty(&mut self.assigned, squared, self.count);
        Ok(())
    }

    /// The ascending positions of a random sample of each cluster, and the number of rows that
    /// each sampled row stands for.
    fn stratified_sample(&self, stream: &mut Stream) -> (Vec<usize>, Vec<f64>) {
        let rows_per_draw = self.assigned.len() / self.count / SAMPLE_PER_CLUSTER;
        let sizes = cluster_sizes(&self.assigned, self.count);
        let draw = |&size: &usize| {
            let drawn = (size / rows_per_draw).max(SAMPLE_PER_CLUSTER).min(size);
            subset(size, drawn, stream)
        };
        // For each cluster, which of its rows are drawn, counting within the cluster.
        let drawn: Vec<Vec<usize>> = sizes.iter().map(draw).collect();
        let mut counts = vec![(0, 0); self.count];
        let (mut positions, mut weights) = (Vec::new(), Vec::new());
        for (at, &cluster) in self.assigned.iter().enumerate() {
            let (seen, taken) = &mut counts[cluster];
            if drawn[cluster].get(*taken) == Some(seen) {
                positions.push(at);
                weights.push(sizes[cluster] as f64 / drawn[cluster].len() as f64);
                *taken += 1;
            }
            *seen += 1;
        }
        (positions, weights)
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
