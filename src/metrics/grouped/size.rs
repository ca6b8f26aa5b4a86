//! The effective sample size of a rate over grouped rows.

use crate::base::special::small_sample::widening;
use crate::base::weights::{self, WeightKind};

/// The numerator and denominator of a rate, group by group.
#[derive(Debug)]
pub(super) struct GroupedRate {
    /// For each group, its weight in the denominator and in the numerator.
    groups: Vec<[f64; 2]>,
    /// The same over all groups.
    totals: [f64; 2],
    /// With sampling weights, the sum of their squares over the rows.
    squares: Option<f64>,
    /// Computed on first use, and again after a row is added.
    sums: Option<GroupSums>,
}

#[derive(Debug, Clone, Copy)]
struct GroupSums {
    /// The sums of n²r, ner and e²r over the groups, which give the jackknife variance. Here n and
    /// e are a group's denominator and numerator over the whole denominator, and r = 1 / (1 − n)².
    jackknife: [f64; 3],
    /// Kish's effective number of groups.
    kish: f64,
    /// The number of groups that have rows.
    occupied: f64,
}

impl GroupedRate {
    pub(super) fn new(groups: usize, kind: WeightKind) -> Self {
        Self {
            groups: vec![[0.0; 2]; groups.max(1)],
            totals: [0.0; 2],
            squares: (kind == WeightKind::Sampled).then_some(0.0),
            sums: None,
        }
    }

    /// Adds a row to the denominator, and perhaps to the numerator.
    pub(super) fn add(&mut self, group: u32, weight: f64, in_numerator: bool) {
        for sums in [&mut self.groups[group as usize], &mut self.totals] {
            *sums = [sums[0] + weight, sums[1] + weight * f64::from(in_numerator)];
        }
        (self.squares.iter_mut()).for_each(|squares| *squares += weight * weight);
        self.sums = None;
    }

    /// Adds a row of the denominator to the numerator, in constant time.
    pub(super) fn add_to_numerator(&mut self, group: u32, weight: f64) {
        let before = self.jackknife_terms(self.groups[group as usize]);
        self.groups[group as usize][1] += weight;
        self.totals[1] += weight;
        let after = self.jackknife_terms(self.groups[group as usize]);
        if let Some(sums) = &mut self.sums {
            (0..3).for_each(|at| sums.jackknife[at] += after[at] - before[at]);
        }
    }

    fn jackknife_terms(&self, group: [f64; 2]) -> [f64; 3] {
        let [n, e] = group.map(|weight| weight / self.total());
        let r = (1.0 - n).max(1e-6).powi(-2);
        [n * n * r, n * e * r, e * e * r]
    }

    fn sums(&self) -> GroupSums {
        self.sums.unwrap_or_else(|| {
            let occupied = self.groups.iter().filter(|group| group[0] > 0.0);
            let mut jackknife = [0.0; 3];
            for &group in occupied.clone() {
                let terms = self.jackknife_terms(group);
                (0..3).for_each(|at| jackknife[at] += terms[at]);
            }
            GroupSums {
                jackknife,
                kish: weights::effective_size(occupied.clone().map(|group| group[0])),
                occupied: occupied.count() as f64,
            }
        })
    }

    /// The denominator.
    pub(super) fn total(&self) -> f64 {
        self.totals[0]
    }

    pub(super) fn rate(&self) -> f64 {
        (self.totals[1] / self.totals[0]).min(1.0)
    }

    /// The effective sample size if the rows were independent.
    pub(super) fn rows(&self) -> f64 {
        self.squares.map_or(self.total(), |squares| {
            self.total() / squares * self.total()
        })
    }

    /// Kish's effective number of groups, and the number of groups that have rows.
    pub(super) fn group_counts(&self) -> (f64, f64) {
        let sums = self.sums();
        (sums.kish, sums.occupied)
    }

    /// The effective sample size for a confidence bound at `z` standard deviations.
    pub(super) fn effective_size(&mut self, z: f64) -> f64 {
        let [a, b, c] = self.sums.insert(self.sums()).jackknife;
        let p = self.rate();
        let variance = (p * p * a - 2.0 * p * b + c).max(f64::MIN_POSITIVE);
        // A rate of 0 or 1 shows nothing of how the groups differ.
        self.blend((p > 0.0 && p < 1.0).then(|| p * (1.0 - p) / variance), z)
    }

    /// A weighted geometric mean: one third Kish's size, and two thirds the size `implied` by the
    /// variance between groups. That size alone is too large if the sample missed the worst groups.
    pub(super) fn blend(&self, implied: Option<f64>, z: f64) -> f64 {
        let ((kish, occupied), rows) = (self.group_counts(), self.rows());
        let kish = kish.min(rows);
        let implied = implied.map_or(kish, |size| size / widening(z, occupied).powi(2));
        libm::cbrt(kish * implied.min(rows).max(kish).powi(2))
    }
}
