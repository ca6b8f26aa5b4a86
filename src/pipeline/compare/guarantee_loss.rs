//! What keeping a guarantee costs: false alarms for a floor on recall, and misses otherwise.
//!
//! The threshold will be set on a sample, so it is random. The loss is its mean over such samples,
//! with the compared rows as the population: a row is decided wrongly unless a threshold that
//! decides it rightly is proven. That is also steadier than the loss at any one threshold.

use super::paired::Estimate;
use crate::Result;
use crate::metrics::{BinaryCounts, Guarantee, Promised, Ranking};
use crate::policy::Scored;

/// A guarantee, and the numbers of negative and of positive rows that it will be set on.
#[derive(Debug, Clone, Copy)]
pub(super) struct Planned {
    pub(super) guarantee: Guarantee,
    pub(super) held_out: [f64; 2],
}

/// What the guarantee sees at one threshold.
#[derive(Debug, Clone, Copy, Default)]
struct Trial {
    /// The limited rate of errors, and the weight of the rows that it is a share of.
    rate: f64,
    base: f64,
    /// The chance of a proof, and its derivative by `rate`.
    chance: f64,
    slope: f64,
}

impl Planned {
    /// The expected loss. For precision it leaves out the price of testing many thresholds.
    pub(super) fn loss(&self, rows: &Scored) -> Result<Estimate> {
        let cuts: Vec<_> = Ranking::new(rows.labels(), &rows.scores, &true)?
            .thresholds()
            .collect();
        let is_miss = self.guarantee.promised != Promised::Recall;
        let flagged = |at: usize| cell(&cuts[at].1, is_miss, true);
        let total = flagged(cuts.len() - 1);

        // For each score: the chance that its rows are decided wrongly. For each cut: its trial,
        // and the derivative of the loss by its rate.
        let (mut wrong, mut value) = (vec![0.0; cuts.len()], 0.0);
        let mut trials = vec![(Trial::default(), 0.0); cuts.len()];
        let mut best = cuts.len() - 1;
        for at in (1..cuts.len())
            .rev()
            .filter(|&at| flagged(at) > flagged(at - 1))
        {
            let cut = if is_miss { at } else { at - 1 };
            trials[cut].0 = self.trial(&cuts[cut].1);
            if trials[cut].0.chance >= trials[best].0.chance || !is_miss {
                best = cut;
            }
            let (share, (trial, pull)) =
                ((flagged(at) - flagged(at - 1)) / total, &mut trials[best]);
            wrong[at] = 1.0 - trial.chance;
            value += share * wrong[at];
            *pull -= share * trial.slope;
        }

        // A row moves the rate at every cut, in one way where it is flagged and in another where not.
        let effect = |(trial, pull): &(Trial, f64), is_positive, is_flagged| {
            let (is_error, is_counted) = self.role(is_positive, is_flagged);
            match is_counted && *pull != 0.0 {
                true => pull * (f64::from(is_error) - trial.rate) / trial.base,
                false => 0.0,
            }
        };
        let slopes = [false, true].map(|is_positive| {
            let mut sum: f64 = trials.iter().map(|at| effect(at, is_positive, true)).sum();
            let each = trials.iter().map(|at| {
                let before = sum;
                sum += effect(at, is_positive, false) - effect(at, is_positive, true);
                before
            });
            each.collect::<Vec<f64>>()
        });
        let influence = |row: usize| {
            let at = cuts.partition_point(|cut| cut.0 > rows.scores[row]);
            let is_positive = rows.is_positive[row];
            let own = f64::from(is_positive == is_miss) * (wrong[at] - value) / total;
            rows.weight(row) * (own + slopes[usize::from(is_positive)][at])
        };
        Ok(Estimate {
            value,
            influence: (0..rows.scores.len()).map(influence).collect(),
        })
    }

    fn trial(&self, counts: &BinaryCounts) -> Trial {
        let (mut errors, mut base, mut sampled) = (0.0, 0.0, 0.0);
        for (is_positive, of_class) in [(false, counts.negatives()), (true, counts.positives())] {
            for is_flagged in [false, true] {
                let (is_error, is_counted) = self.role(is_positive, is_flagged);
                let weight = f64::from(is_counted) * cell(counts, is_positive, is_flagged);
                errors += f64::from(is_error) * weight;
                base += weight;
                sampled += weight / of_class * self.held_out[usize::from(is_positive)];
            }
        }
        let rate = errors / base;
        let (chance, slope) = self.guarantee.chance_of_proof(sampled.round(), rate);
        Trial {
            rate,
            base,
            chance,
            slope,
        }
    }

    /// Whether such a row is an error to the guarantee, and whether it counts in that rate at all.
    fn role(&self, is_positive: bool, is_flagged: bool) -> (bool, bool) {
        let is_counted = match self.guarantee.promised {
            Promised::Recall => is_positive,
            Promised::FalsePositiveRate => !is_positive,
            Promised::Precision => is_flagged,
        };
        (is_positive != is_flagged, is_counted)
    }
}

fn cell(counts: &BinaryCounts, is_positive: bool, is_flagged: bool) -> f64 {
    match (is_positive, is_flagged) {
        (true, true) => counts.true_positives(),
        (true, false) => counts.false_negatives(),
        (false, true) => counts.false_positives(),
        (false, false) => counts.true_negatives(),
    }
}
