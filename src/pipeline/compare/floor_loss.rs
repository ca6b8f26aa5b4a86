//! The expected cost of decisions under recall floors.
//!
//! A floor *overrides* the cheapest action on the rows that its class claims and that reach its
//! threshold. That threshold will be set on a sample, so each row is overridden with some
//! probability, as in [`guarantee_loss`](super::guarantee_loss). If the sample would prove no
//! threshold at all, the floor is charged as if every row had to be given its class.

use super::paired::Estimate;
use crate::base::order;
use crate::metrics::Guarantee;
use crate::pipeline::pooled::Pooled;
use crate::policy::{BinaryScores, claimants};

/// One floor, before its threshold is set.
#[derive(Debug)]
pub(super) struct PlannedFloor {
    pub(super) guarantee: Guarantee,
    pub(super) class: usize,
    /// The effective number of rows of that class that the threshold will be set on.
    pub(super) held_out: f64,
    /// What the floor's action costs on each class.
    pub(super) costs: Vec<f64>,
}

/// Adds the expected cost of the `floors` to `cost`, which is the mean of `cheapest`: the realised
/// cost of each row's cheapest action.
pub(super) fn add(cost: &mut Estimate, floors: &[PlannedFloor], pooled: &Pooled, cheapest: &[f64]) {
    if floors.is_empty() {
        return;
    }
    let classes = Vec::from_iter(floors.iter().map(|floor| floor.class));
    let claimants = claimants(pooled.scores.view(), &pooled.learnt, &classes);
    for (at, floor) in floors.iter().enumerate() {
        let mut rows = pooled.binary(floor.class);
        let mut extra_costs = Vec::with_capacity(cheapest.len());
        for (row, &code) in pooled.codes.iter().enumerate() {
            let mut extra = floor.costs[code as usize] - cheapest[row];
            if claimants[row] != Some(at) {
                // Only a floor that fails reaches this row, and a failure earns nothing.
                (rows.scores[row], extra) = (0.0, extra.max(0.0));
            }
            extra_costs.push(extra);
        }
        let added = floor.expected_cost(&rows, &extra_costs);
        cost.value += added.value;
        (cost.influence.iter_mut().zip(added.influence)).for_each(|(sum, part)| *sum += part);
    }
}

impl PlannedFloor {
    /// The mean of `extra_costs`, each times the probability that its row is overridden.
    fn expected_cost(&self, rows: &BinaryScores, extra_costs: &[f64]) -> Estimate {
        let len = rows.scores.len();
        let positive_weight = |row: usize| f64::from(rows.is_positive[row]) * rows.weight(row);
        let total: f64 = (0..len).map(|row| rows.weight(row)).sum();
        let positives = (0..len).map(positive_weight).sum::<f64>();
        let positives = positives.max(f64::MIN_POSITIVE);
        let mut ascending = Vec::from_iter(0..len);
        order::by_key(&mut ascending, |&row| order::float_key(rows.scores[row]));

        // A row is overridden unless a threshold above its score is proved. `by_miss_rate` sums the
        // derivatives of the cost by the miss rates of those thresholds.
        let prove =
            |miss_rate: f64| (self.guarantee).chance_of_proof(self.held_out.round(), miss_rate);
        let (mut value, mut miss_rate, mut proof) = (0.0, 0.0, prove(0.0));
        let (mut by_miss_rate, mut times_miss_rate) = (0.0, 0.0);
        let (mut overridden, mut sum_below) = (vec![0.0; len], vec![0.0; len]);
        for tied in ascending.chunk_by(|&a, &b| rows.scores[a] == rows.scores[b]) {
            let missed: f64 = tied.iter().map(|&row| positive_weight(row)).sum();
            if missed > 0.0 {
                miss_rate += missed / positives;
                proof = prove(miss_rate);
            }
            let ((chance, slope), mut at_stake) = (proof, 0.0);
            for &row in tied {
                (overridden[row], sum_below[row]) = (1.0 - chance, by_miss_rate);
                at_stake += rows.weight(row) / total * extra_costs[row];
            }
            value += at_stake * (1.0 - chance);
            by_miss_rate -= at_stake * slope;
            times_miss_rate -= at_stake * slope * miss_rate;
        }
        let influence = |row: usize| {
            let own = rows.weight(row) / total * (extra_costs[row] * overridden[row] - value);
            let on_threshold = by_miss_rate - sum_below[row] - times_miss_rate;
            own + positive_weight(row) / positives * on_threshold
        };
        let influence = (0..len).map(influence).collect();
        Estimate { value, influence }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn a_rows_influence_is_the_derivative_by_its_weight() {
        let floor = PlannedFloor {
            guarantee: Guarantee::recall(0.3),
            class: 1,
            held_out: 23.0,
            costs: Vec::new(),
        };
        let with = |weights: &[f64]| {
            let rows = BinaryScores {
                is_positive: vec![true, false, true, false, false, true, false],
                scores: vec![0.9, 0.9, 0.7, 0.8, 0.2, 0.2, 0.1],
                weights: Some(weights.to_vec()),
                weights_count: true,
            };
            floor.expected_cost(&rows, &[-2.0, 1.0, 0.0, 3.0, 1.0, -4.0, 1.0])
        };
        let weights = [1.0, 2.0, 0.5, 3.0, 1.0, 2.0, 4.0];
        for (row, influence) in with(&weights).influence.into_iter().enumerate() {
            let mut nudged = weights;
            nudged[row] *= 1.0 + 1e-7;
            let slope = (with(&nudged).value - with(&weights).value) / 1e-7;
            assert_relative_eq!(influence, slope, epsilon = 1e-6);
        }
    }
}
