//! The effective size of rows with sampling weights: how many unweighted rows are as precise.
//!
//! Kish's size, (Σw)² / Σw², is right if the weights have nothing to do with the scores. It is too
//! large if the heavy rows are those that a statistic varies by. With `d` a row's squared deviation
//! in that statistic, the size is then Σw Σwd / Σw²d. A class gets the least of these sizes.

use crate::base::weights::{WeightKind, Weights};

/// Rows that are worth less say nothing either, and would take variances out of range.
pub(super) const LEAST_SIZE: f64 = 1e-6;

/// Rows in one or more classes.
pub(super) struct Design<'a> {
    pub(super) weights: &'a Weights<'a>,
    pub(super) class_of: &'a dyn Fn(usize) -> usize,
    /// The total weight of each class, above 0.
    pub(super) totals: &'a [f64],
}

/// Takes a row, a statistic and the row's squared deviation in it. For a bin's count that is 1 if
/// the row is in the bin.
pub(super) type Add<'a> = &'a mut dyn FnMut(usize, usize, f64);

impl Design<'_> {
    /// The rows that each class is worth in any of so many `statistics`, whose deviations `visit`
    /// gives. Counts are worth their total.
    pub(super) fn sizes(&self, statistics: usize, visit: &mut dyn FnMut(Add<'_>)) -> Vec<f64> {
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

    /// The share of its class that one more row would have. For one class it is 1 over Kish's size.
    ///
    /// If rows were kept by their scores, a small class may by chance have none where the weights
    /// are large, as when an audit finds no miss. So each class's weights are taken to spread as
    /// far above its lightest as any class's do. Weights that depend only on the class cost nothing.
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
        let spreads = classes.clone().map(|k| typical(k) / lightest[k]);
        let spread = spreads.fold(1.0, f64::max);
        let unseen = |k: usize| (lightest[k] * spread).min(heaviest) / self.totals[k];
        classes.map(|k| own[k].max(unseen(k))).collect()
    }
}
