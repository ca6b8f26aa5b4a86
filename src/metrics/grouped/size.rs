//! The number of independent rows that a share of grouped rows is worth.

use crate::base::float;
use crate::base::special::small_sample::widening;
use crate::base::weights::WeightKind;

/// A share of some rows, group by group.
#[derive(Debug)]
pub(super) struct Shares {
    /// For each group, the weight of its rows, and of those in the share.
    groups: Vec<[f64; 2]>,
    /// The same over all groups.
    totals: [f64; 2],
    /// Over the rows, for sampling weights.
    squares: Option<f64>,
    /// For each group n and e, its two weights over the total, and r = 1 / (1 − n)²: the sums of
    /// n²r, ner and e²r. Then Kish's size, and the groups that have rows. Set when first needed.
    sums: Option<([f64; 3], f64, f64)>,
}

impl Shares {
    pub(super) fn new(groups: usize, kind: WeightKind) -> Self {
        Self {
            groups: vec![[0.0; 2]; groups.max(1)],
            totals: [0.0; 2],
            squares: (kind == WeightKind::Sampled).then_some(0.0),
            sums: None,
        }
    }

    pub(super) fn add(&mut self, group: u32, weight: f64, is_in_share: bool) {
        for sums in [&mut self.groups[group as usize], &mut self.totals] {
            *sums = [sums[0] + weight, sums[1] + weight * f64::from(is_in_share)];
        }
        (self.squares.iter_mut()).for_each(|squares| *squares += weight * weight);
        self.sums = None;
    }

    /// Moves a row that has been added into the share, in constant time.
    pub(super) fn include(&mut self, group: u32, weight: f64) {
        let before = self.terms(self.groups[group as usize]);
        self.groups[group as usize][1] += weight;
        self.totals[1] += weight;
        let after = self.terms(self.groups[group as usize]);
        if let Some((sums, ..)) = &mut self.sums {
            (0..3).for_each(|at| sums[at] += after[at] - before[at]);
        }
    }

    fn terms(&self, group: [f64; 2]) -> [f64; 3] {
        let [n, e] = group.map(|weight| weight / self.total());
        let r = (1.0 - n).max(1e-6).powi(-2);
        [n * n * r, n * e * r, e * e * r]
    }

    fn find_sums(&self) -> ([f64; 3], f64, f64) {
        let (mut sums, mut squares, mut present) = ([0.0; 3], 0.0, 0.0);
        for &group in self.groups.iter().filter(|group| group[0] > 0.0) {
            let terms = self.terms(group);
            (0..3).for_each(|at| sums[at] += terms[at]);
            squares += (group[0] / self.total()).powi(2);
            present += 1.0;
        }
        (sums, float::ratio(1.0, squares).unwrap_or(0.0), present)
    }

    pub(super) fn total(&self) -> f64 {
        self.totals[0]
    }

    pub(super) fn share(&self) -> f64 {
        (self.totals[1] / self.totals[0]).min(1.0)
    }

    /// What the rows would be worth if they were independent.
    pub(super) fn rows(&self) -> f64 {
        self.squares.map_or(self.total(), |squares| {
            self.total() / squares * self.total()
        })
    }

    /// Kish's size, and the groups that have rows.
    pub(super) fn group_sizes(&self) -> (f64, f64) {
        let (_, kish, present) = self.sums.unwrap_or_else(|| self.find_sums());
        (kish, present)
    }

    /// For a bound `z` deviations out.
    pub(super) fn effective_size(&mut self, z: f64) -> f64 {
        let ([a, b, c], ..) = *self
            .sums
            .insert(self.sums.unwrap_or_else(|| self.find_sums()));
        let p = self.share();
        let variance = (p * p * a - 2.0 * p * b + c).max(f64::MIN_POSITIVE);
        // A share of 0 or 1 shows nothing of how the groups differ.
        self.blend((p > 0.0 && p < 1.0).then(|| p * (1.0 - p) / variance), z)
    }

    /// Two thirds of the way, in logarithms, from Kish's size to that which the groups' variance
    /// `implies`, if any. The latter alone is too hopeful where the worst groups went unseen.
    pub(super) fn blend(&self, implies: Option<f64>, z: f64) -> f64 {
        let ((kish, present), rows) = (self.group_sizes(), self.rows());
        let kish = kish.min(rows);
        let implied = implies.map_or(kish, |size| size / widening(z, present).powi(2));
        libm::cbrt(kish * implied.min(rows).max(kish).powi(2))
    }
}
