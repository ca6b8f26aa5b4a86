//! The effective sample size of rows with sampling weights: how many unweighted rows are as
//! precise.
//!
//! Kish's size, (Σw)² / Σw², is right if the weights are independent of the scores. It is too large
//! if a statistic varies most on the heavy rows. With `d` a row's squared deviation in that
//! statistic, the size is then Σw Σwd / Σw²d. A class gets the least of these sizes.

use crate::base::weights::{WeightKind, Weights};

/// The least effective sample size, which keeps variances finite.
pub(super) const LEAST_SIZE: f64 = 1e-6;

/// The sampling design: each row's weight and class.
pub(super) struct SamplingDesign<'a> {
    pub(super) weights: &'a Weights<'a>,
    pub(super) class_of: &'a dyn Fn(usize) -> usize,
    /// The total weight of each class, above 0.
    pub(super) totals: &'a [f64],
}

/// Takes a row, a statistic and the row's squared deviation in it. For a bin's count that is 1 if
/// the row is in the bin.
pub(super) type AddDeviation<'a> = &'a mut dyn FnMut(usize, usize, f64);

impl SamplingDesign<'_> {
    /// Each class's least effective sample size over this many `statistics`, whose deviations
    /// `visit` supplies. For counts it is their total.
    pub(super) fn sizes(
        &self,
        statistics: usize,
        visit: &mut dyn FnMut(AddDeviation<'_>),
    ) -> Vec<f64> {
        let (WeightKind::Sampled, Some(weights)) = (self.weights.kind(), self.weights.values())
        else {
            return self.totals.to_vec();
        };
        let mut sums = vec![[0.0; 2]; self.totals.len() * statistics];
        visit(&mut |row, statistic, square| {
            let class = (self.class_of)(row);
            let share = weights[row] / self.totals[class];
            let [first, second] = &mut sums[class * statistics + statistic];
            *first += share * square;
            *second += share * share * square;
        });
        let size = |(class, typical): (usize, f64)| {
            let own = sums[class * statistics..][..statistics].iter();
            let shares = own.filter(|sum| sum[0] > 0.0).map(|sum| sum[1] / sum[0]);
            shares.fold(typical, f64::max).recip().max(LEAST_SIZE)
        };
        let typical = self.typical_shares(weights);
        typical.into_iter().enumerate().map(size).collect()
    }

    /// For each class, the share of its weight that one more row would have. For one class it is 1
    /// over Kish's size.
    ///
    /// If rows were kept by their scores, a small class may by chance have none where the weights
    /// are large, as when an audit finds no false negative. So every class is given the largest
    /// ratio of typical to lightest weight that any class has. Weights that depend only on the
    /// class cost nothing.
    fn typical_shares(&self, weights: &[f64]) -> Vec<f64> {
        let classes = 0..self.totals.len();
        let (mut own, mut lightest) = (vec![0.0; classes.len()], self.totals.to_vec());
        for (row, &weight) in weights.iter().enumerate().filter(|(_, w)| **w > 0.0) {
            let class = (self.class_of)(row);
            own[class] += (weight / self.totals[class]).powi(2);
            lightest[class] = lightest[class].min(weight);
        }
        let typical = |k: usize| own[k] * self.totals[k];
        let heaviest = classes.clone().map(typical).fold(0.0, f64::max);
        let ratios = classes.clone().map(|k| typical(k) / lightest[k]);
        let ratio = ratios.fold(1.0, f64::max);
        let unseen = |k: usize| (lightest[k] * ratio).min(heaviest) / self.totals[k];
        classes.map(|k| own[k].max(unseen(k))).collect()
    }
}
