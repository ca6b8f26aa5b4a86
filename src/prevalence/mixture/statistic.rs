//! The deviance of the new rows' histogram from the likeliest mixture of the classes'.
//!
//! Pearson's statistic is simpler, but raises many false alarms when a class has few rows.

use crate::base::solve::{bisect, dot, nearest_mixture};
use crate::prevalence::sample::first_largest;

/// The variances depend on the shares, so the weighted fit is repeated until they settle.
const MAX_ROUNDS: usize = 50;

/// What falls in one bin.
#[derive(Debug, Clone)]
pub(super) struct Bin {
    /// The share of each validation class's rows.
    pub(super) by_class: Vec<f64>,
    /// The share of the new rows.
    pub(super) new: f64,
}

/// A bin as it would be if the new rows were a given mixture.
#[derive(Debug)]
struct Expected {
    by_class: Vec<f64>,
    new: f64,
    /// The new rows' share less the mixture of the validation rows' shares.
    residual: f64,
    /// The residual's standard deviation. The covariances between bins lie along the classes'
    /// histograms, which the fit removes, so they can be left out.
    deviation: f64,
}

#[derive(Debug)]
pub(super) struct Histograms<'a> {
    pub(super) bins: Vec<Bin>,
    pub(super) validation_sizes: &'a [f64],
    pub(super) new_size: f64,
}

impl Histograms<'_> {
    /// The statistic, and the number of classes in the mixture that attains it.
    pub(super) fn deviance(&self) -> Option<(f64, usize)> {
        let classes = self.validation_sizes.len();
        let mut shares = vec![1.0 / classes as f64; classes];
        for _ in 0..MAX_ROUNDS {
            let next = self.refit(&shares)?;
            let settled = next.iter().zip(&shares).all(|(a, b)| (a - b).abs() < 1e-9);
            shares = next;
            if settled {
                break;
            }
        }
        let in_bin = |(bin, expected): (&Bin, Expected)| {
            let classes = bin
                .by_class
                .iter()
                .zip(expected.by_class)
                .zip(self.validation_sizes);
            let validation: f64 = classes
                .map(|((&seen, due), size)| size * deviance(seen, due))
                .sum();
            validation + self.new_size * deviance(bin.new, expected.new)
        };
        let statistic = self
            .bins
            .iter()
            .zip(self.expected(&shares))
            .map(in_bin)
            .sum();
        // Where the optimum lies just on 0, rounding decides on which side the search ends.
        let least = (1e-3 / self.new_size).clamp(1e-9, 1e-6);
        let present = shares.iter().filter(|&&share| share > least).count();
        Some((statistic, present))
    }

    /// One Gauss-Newton step towards the shares under which both samples are most likely.
    fn refit(&self, shares: &[f64]) -> Option<Vec<f64>> {
        let bins = self.expected(shares);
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
    /// Counts are taken as Poisson, which parts the bins and leaves the maximum where it is.
    fn expected(&self, shares: &[f64]) -> Vec<Expected> {
        // What one validation row of each class stands for in the mixture.
        let leverages: Vec<f64> = shares
            .iter()
            .zip(self.validation_sizes)
            .map(|(q, n)| q / n)
            .collect();
        let loosest = first_largest(&leverages);
        let expect = |bin: &Bin| {
            // If the bin's true share of new rows is `pooled`, the likelihood is stationary at these.
            let by_class = |pooled: f64| {
                let pull = self.new_size * (bin.new / pooled - 1.0);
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
            // The class that is cheapest to move takes up the rest, even if it has no row here.
            let mut by_class: Vec<f64> = by_class(pooled).collect();
            by_class[loosest] = 0.0;
            by_class[loosest] = (pooled - dot(&by_class, shares)).max(0.0) / shares[loosest];

            let validation: f64 = (0..shares.len())
                .map(|k| by_class[k] * shares[k] * leverages[k])
                .sum();
            // A bin that only absent classes reach still allows for half a new row.
            let new = pooled.max(0.5 / self.new_size) / self.new_size;
            Expected {
                by_class,
                new: pooled,
                residual: bin.new - mixed,
                deviation: (new + validation).sqrt(),
            }
        };
        self.bins.iter().map(expect).collect()
    }
}

/// One share's part of the deviance, per row: 2 (O ln(O / E) − O + E), which is 0 or more.
pub(in crate::prevalence) fn deviance(seen: f64, due: f64) -> f64 {
    // The floors keep a ratio that rounding took to 0 from giving an infinite logarithm.
    let due = due.max(seen * f64::EPSILON);
    let gained = if seen > 0.0 {
        seen * ((seen - due) / due).max(f64::EPSILON - 1.0).ln_1p()
    } else {
        0.0
    };
    2.0 * (gained - (seen - due)).max(0.0)
}
