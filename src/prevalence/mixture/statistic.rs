//! The deviance of the new rows' histogram from the likeliest mixture of the classes'.
//!
//! Pearson's statistic is simpler, but raises many false alarms when a class has few rows.

use super::two_classes::{BinTable, deviance};
use crate::base::solve::{bisect, dot, nearest_mixture};
use crate::base::special::chi_squared::upper_tail;
use crate::prevalence::sample::first_largest;

/// The variances depend on the shares, so the weighted fit is repeated until they settle.
const MAX_ROUNDS: usize = 50;
const SETTLED: f64 = 1e-9;

/// A p-value above this is no evidence against a mixture.
const ACCEPTED: f64 = 0.1;

/// Each start takes time with the cube of the classes, so many classes get fewer.
const STARTS_TIMES_CLASSES: usize = 256;

/// What falls in one bin.
#[derive(Debug, Clone)]
pub(super) struct BinShares {
    /// The share of each validation class's rows.
    pub(super) by_class: Vec<f64>,
    /// The share of the new rows.
    pub(super) new: f64,
}

/// A bin as it would be if the new rows were a given mixture.
#[derive(Debug)]
struct FittedBin {
    by_class: Vec<f64>,
    new: f64,
    /// The new rows' share minus the mixture of the validation rows' shares.
    residual: f64,
    /// The residual's standard deviation. The covariances between bins lie along the classes'
    /// histograms, which the fit removes, so they can be left out.
    deviation: f64,
}

/// Shares of the classes, and how well they fit.
#[derive(Debug)]
struct Mixture {
    shares: Vec<f64>,
    bins: Vec<FittedBin>,
    statistic: f64,
}

impl Mixture {
    fn is_within(&self, distance: f64, other: &Self) -> bool {
        let mut pairs = self.shares.iter().zip(&other.shares);
        !pairs.any(|(a, b)| (a - b).abs() >= distance)
    }

    /// Whether it fits better by more than rounding.
    fn beats(&self, other: &Self) -> bool {
        self.statistic + 1e-9 * (1.0 + self.statistic) < other.statistic
    }
}

#[derive(Debug)]
pub(super) struct Histograms {
    pub(super) bins: Vec<BinShares>,
    pub(super) validation_sizes: Vec<f64>,
    pub(super) new_size: f64,
}

impl Histograms {
    /// The statistic, and the number of classes in the mixture that attains it.
    pub(super) fn deviance(&self) -> Option<(f64, usize)> {
        let classes = self.validation_sizes.len();
        let mut best = self.climb(self.mixture(vec![1.0 / classes as f64; classes]), None)?;
        for start in self.other_starts(&best) {
            let peak = self.climb(self.mixture(start), Some(&best));
            best = peak.filter(|peak| peak.beats(&best)).unwrap_or(best);
        }
        // Where the optimum lies just on 0, rounding decides on which side the search ends.
        let least = (1e-3 / self.new_size).clamp(1e-9, 1e-6);
        let present = best.shares.iter().filter(|&&share| share > least).count();
        Some((best.statistic, present))
    }

    /// A poor fit can be explained by the histogram of any class, so the likelihood can have
    /// several peaks. For two classes every share is searched. For more, each of the smallest
    /// classes is tried alone, unless the `first` peak is already one that no test would reject.
    fn other_starts(&self, first: &Mixture) -> Vec<Vec<f64>> {
        let sizes = &self.validation_sizes[..];
        if let &[negatives, positives] = sizes {
            let rows = |BinShares { by_class, new }: &BinShares| {
                [
                    by_class[0] * negatives,
                    by_class[1] * positives,
                    new * self.new_size,
                ]
            };
            let share = BinTable::new(self.bins.iter().map(rows).collect()).best_share([0.0; 2]);
            return vec![vec![1.0 - share, share]];
        }
        if upper_tail(first.statistic, self.bins.len() - sizes.len()) > ACCEPTED {
            return Vec::new();
        }
        let classes = 0..sizes.len();
        let is_small = |&class: &usize| {
            let smaller = |&k: &usize| (sizes[k], k) < (sizes[class], class);
            classes.clone().filter(smaller).count() < STARTS_TIMES_CLASSES / sizes.len()
        };
        let alone = |class| classes.clone().map(|k| f64::from(k == class)).collect();
        classes.clone().filter(is_small).map(alone).collect()
    }

    /// The peak of the likelihood that is reached from `at`, unless that is the `known` one.
    fn climb(&self, mut at: Mixture, known: Option<&Mixture>) -> Option<Mixture> {
        for _ in 0..MAX_ROUNDS {
            if known.is_some_and(|known| at.is_within(0.01, known) && !at.beats(known)) {
                return None;
            }
            let mut next = self.mixture(self.refit(&at)?);
            // Far from any mixture, a whole step can overshoot.
            while at.beats(&next) && !next.is_within(SETTLED, &at) {
                let pairs = next.shares.iter().zip(&at.shares);
                next = self.mixture(pairs.map(|(a, &b)| a.midpoint(b)).collect());
            }
            if next.is_within(SETTLED, &at) {
                return Some(next);
            }
            at = next;
        }
        Some(at)
    }

    fn mixture(&self, shares: Vec<f64>) -> Mixture {
        let in_bin = |(bin, expected): (&BinShares, &FittedBin)| {
            let classes = bin.by_class.iter().zip(&expected.by_class);
            let validation: f64 = classes
                .zip(&self.validation_sizes)
                .map(|((&seen, &expected_count), size)| size * deviance(seen, expected_count))
                .sum();
            validation + self.new_size * deviance(bin.new, expected.new)
        };
        let bins = self.expected(&shares);
        Mixture {
            statistic: self.bins.iter().zip(&bins).map(in_bin).sum(),
            shares,
            bins,
        }
    }

    /// One Gauss-Newton step towards the shares under which both samples are most likely.
    fn refit(&self, Mixture { shares, bins, .. }: &Mixture) -> Option<Vec<f64>> {
        let components: Vec<f64> = (0..shares.len())
            .flat_map(|class| {
                bins.iter()
                    .map(move |bin| bin.by_class[class] / bin.deviation)
            })
            .collect();
        let observed: Vec<f64> = bins
            .iter()
            .map(|bin| (bin.residual + dot(&bin.by_class, shares)) / bin.deviation)
            .collect();
        // Classes with the same histogram leave the shares open, but not the deviance.
        nearest_mixture(&components, &observed, shares, 1e-10)
    }

    /// The most likely bins given both samples and the `shares`.
    ///
    /// Counts are taken as Poisson, which makes the bins independent and does not move the maximum.
    fn expected(&self, shares: &[f64]) -> Vec<FittedBin> {
        // What one validation row of each class stands for in the mixture.
        let leverages: Vec<f64> = shares
            .iter()
            .zip(&self.validation_sizes)
            .map(|(q, n)| q / n)
            .collect();
        let loosest = first_largest(&leverages);
        let expect = |bin: &BinShares| {
            // If the bin's true share of new rows is `pooled`, the likelihood is stationary at these.
            let pull = |pooled: f64| self.new_size * (bin.new / pooled - 1.0);
            let by_class = |pooled: f64| {
                let pull = pull(pooled);
                let pairs = bin.by_class.iter().zip(&leverages);
                pairs.map(move |(share, leverage)| match 1.0 - pull * leverage {
                    room if room > 0.0 => share / room,
                    _ => f64::INFINITY,
                })
            };
            let mixed = dot(&bin.by_class, shares);
            let pooled = bisect(mixed.min(bin.new), mixed.max(bin.new), |pooled| {
                pooled < by_class(pooled).zip(shares).map(|(m, q)| m * q).sum()
            })
            .next_up();
            // The class that is cheapest to move absorbs the remainder, even if it has no row here.
            let mut by_class: Vec<f64> = by_class(pooled).collect();
            by_class[loosest] = 0.0;
            by_class[loosest] = (pooled - dot(&by_class, shares)).max(0.0) / shares[loosest];

            let validation: f64 = (0..shares.len())
                .map(|k| by_class[k] * shares[k] * leverages[k])
                .sum();
            // A bin that only absent classes reach still allows for half a new row. Its residual
            // grows to match, so that the step still follows the slope of the likelihood.
            let half_a_row = 0.5 / self.new_size;
            let variance = pooled.max(half_a_row) / self.new_size + validation;
            FittedBin {
                by_class,
                new: pooled,
                residual: if pooled < half_a_row {
                    pull(pooled) * variance
                } else {
                    bin.new - mixed
                },
                deviation: variance.sqrt(),
            }
        };
        self.bins.iter().map(expect).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_mixture_of_three_classes_fits_better_than_the_one_found() {
        let counts = [
            [1.0, 20.0, 11.0, 29.0, 3.0, 0.0],
            [0.0, 4.0, 0.0, 42.0, 0.0, 29.0],
            [29.0, 0.0, 24.0, 14.0, 25.0, 13.0],
            [22750.0, 4044.0, 2294.0, 12555.0, 2451.0, 20157.0],
        ];
        let sizes = counts.map(|counts| counts.iter().sum::<f64>());
        let bin = |at: usize| BinShares {
            by_class: (0..3).map(|k| counts[k][at] / sizes[k]).collect(),
            new: counts[3][at] / sizes[3],
        };
        let histograms = Histograms {
            bins: (0..6).map(bin).collect(),
            validation_sizes: sizes[..3].to_vec(),
            new_size: sizes[3],
        };
        let (found, _) = histograms.deviance().unwrap();
        for (a, b) in (0..=10).flat_map(|a| (0..=10 - a).map(move |b| (a, b))) {
            let shares = [a, b, 10 - a - b].map(|tenths| f64::from(tenths) / 10.0);
            assert!(found <= histograms.mixture(shares.to_vec()).statistic);
        }
    }
}
