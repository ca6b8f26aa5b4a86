//! The loss under a guarantee: the false-positive rate for a floor on recall, and otherwise the
//! false-negative rate.
//!
//! The threshold will be set on a sample, so it is random. The loss is the mean over such samples,
//! with the compared rows as the population. A row is misclassified unless the sample proves a
//! threshold that classifies it correctly. This mean is also less noisy than the loss at any one
//! threshold.

use super::paired::Estimate;
use crate::Result;
use crate::metrics::{BinaryCounts, Guarantee, GuaranteedRate, Ranking};
use crate::policy::BinaryScores;

/// A guarantee, and the numbers of negative and of positive rows that it will be set on.
#[derive(Debug, Clone, Copy)]
pub(super) struct PlannedGuarantee {
    pub(super) guarantee: Guarantee,
    pub(super) held_out: [f64; 2],
}

/// The test of the guarantee at one threshold.
#[derive(Debug, Clone, Copy, Default)]
struct ThresholdTest {
    /// The error rate that the guarantee limits, and its denominator.
    rate: f64,
    denominator: f64,
    /// The probability that the test passes, and its derivative by `rate`.
    chance: f64,
    slope: f64,
}

impl PlannedGuarantee {
    /// The expected loss. For precision it ignores the correction for testing many thresholds.
    pub(super) fn loss(&self, rows: &BinaryScores) -> Result<Estimate> {
        let thresholds: Vec<_> = Ranking::new(rows.labels(), &rows.scores, &true)?
            .thresholds()
            .collect();
        let is_miss = self.guarantee.rate != GuaranteedRate::Recall;
        let flagged = |at: usize| count(&thresholds[at].1, is_miss, true);
        let total = flagged(thresholds.len() - 1);

        // For each score: the probability that its rows are misclassified. For each threshold: its
        // test, and the derivative of the loss by its error rate.
        let (mut wrong, mut value) = (vec![0.0; thresholds.len()], 0.0);
        let mut tests = vec![(ThresholdTest::default(), 0.0); thresholds.len()];
        let mut best = thresholds.len() - 1;
        for at in (1..thresholds.len())
            .rev()
            .filter(|&at| flagged(at) > flagged(at - 1))
        {
            let tested = if is_miss { at } else { at - 1 };
            tests[tested].0 = self.test(&thresholds[tested].1);
            if tests[tested].0.chance >= tests[best].0.chance || !is_miss {
                best = tested;
            }
            let (share, (test, derivative)) =
                ((flagged(at) - flagged(at - 1)) / total, &mut tests[best]);
            wrong[at] = 1.0 - test.chance;
            value += share * wrong[at];
            *derivative -= share * test.slope;
        }

        // A row changes the error rate at every threshold, depending on whether it is flagged
        // there.
        let effect = |(test, derivative): &(ThresholdTest, f64), is_positive, is_flagged| {
            let (is_error, is_counted) = self.role(is_positive, is_flagged);
            match is_counted && *derivative != 0.0 {
                true => derivative * (f64::from(is_error) - test.rate) / test.denominator,
                false => 0.0,
            }
        };
        let slopes = [false, true].map(|is_positive| {
            let mut sum: f64 = tests.iter().map(|at| effect(at, is_positive, true)).sum();
            let each = tests.iter().map(|at| {
                let before = sum;
                sum += effect(at, is_positive, false) - effect(at, is_positive, true);
                before
            });
            each.collect::<Vec<f64>>()
        });
        let influence = |row: usize| {
            let at = thresholds.partition_point(|tested| tested.0 > rows.scores[row]);
            let is_positive = rows.is_positive[row];
            let own = f64::from(is_positive == is_miss) * (wrong[at] - value) / total;
            rows.weight(row) * (own + slopes[usize::from(is_positive)][at])
        };
        Ok(Estimate {
            value,
            influence: (0..rows.scores.len()).map(influence).collect(),
        })
    }

    fn test(&self, counts: &BinaryCounts) -> ThresholdTest {
        let (mut errors, mut denominator, mut sampled) = (0.0, 0.0, 0.0);
        for (is_positive, of_class) in [(false, counts.negatives()), (true, counts.positives())] {
            for is_flagged in [false, true] {
                let (is_error, is_counted) = self.role(is_positive, is_flagged);
                let weight = f64::from(is_counted) * count(counts, is_positive, is_flagged);
                errors += f64::from(is_error) * weight;
                denominator += weight;
                sampled += weight / of_class * self.held_out[usize::from(is_positive)];
            }
        }
        let rate = errors / denominator;
        let (chance, slope) = self.guarantee.chance_of_proof(sampled.round(), rate);
        ThresholdTest {
            rate,
            denominator,
            chance,
            slope,
        }
    }

    /// Whether such a row is misclassified, and whether it is in the error rate's denominator.
    fn role(&self, is_positive: bool, is_flagged: bool) -> (bool, bool) {
        let is_counted = match self.guarantee.rate {
            GuaranteedRate::Recall => is_positive,
            GuaranteedRate::FalsePositiveRate => !is_positive,
            GuaranteedRate::Precision => is_flagged,
        };
        (is_positive != is_flagged, is_counted)
    }
}

fn count(counts: &BinaryCounts, is_positive: bool, is_flagged: bool) -> f64 {
    match (is_positive, is_flagged) {
        (true, true) => counts.true_positives(),
        (true, false) => counts.false_negatives(),
        (false, true) => counts.false_positives(),
        (false, false) => counts.true_negatives(),
    }
}
