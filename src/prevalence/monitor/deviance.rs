//! How badly a share of positives explains served rows, allowing for the noise of the reference.
//!
//! This is the statistic of the mixture test. For two classes it has a closed form at each share,
//! which is quick enough to compute for every batch.

use super::reference::{Counts, Reference};
use crate::base::float::sigmoid;
use crate::base::solve::bisect;
use crate::prevalence::mixture::deviance;

/// The search for a share keeps this far from 0 and 1, where its slope is lost in rounding.
pub(super) const MARGIN: f64 = 1e-9;

/// The rows in each bin: negative and positive ones of the reference, and served ones.
#[derive(Debug)]
pub(super) struct Table {
    bins: Vec<[f64; 3]>,
    totals: [f64; 3],
}

impl Table {
    /// Each row of the reference counts as `weight` served ones.
    pub(super) fn new(reference: &Reference, weight: f64, served: &Counts) -> Self {
        let [negatives, positives] = &reference.counts;
        let bin = |at: usize| [weight * negatives[at], weight * positives[at], served[at]];
        let bins: Vec<[f64; 3]> = (0..reference.bins()).map(bin).collect();
        let totals = [0, 1, 2].map(|column| bins.iter().map(|bin| bin[column]).sum());
        Self { bins, totals }
    }

    /// The likeliest counts of a bin, if `share` of the served rows are positive.
    ///
    /// Counts are taken as Poisson, which parts the bins. With x and y the parts of the served rows
    /// that are negative and positive ones of this bin, the three counts have means A x, C y and
    /// n (x + y). Those add up to the bin's total T, so (A + n) x = g T and (C + n) y = (1 − g) T,
    /// and the likelihood is stationary where a quadratic in g is 0.
    fn expected(&self, [negatives, positives, served]: [f64; 3], share: f64) -> [f64; 3] {
        let [a, c, n] = [
            self.totals[0] / (1.0 - share),
            self.totals[1] / share,
            self.totals[2],
        ];
        let total = negatives + positives + served;
        // g and 1 − g are each taken from their own quadratic, since either can be tiny.
        let root = |own: f64, other: f64, excess: f64| {
            let half = (excess * (own + served) - own - other) / 2.0;
            let radical = (half * half + excess * total * own).max(0.0).sqrt();
            if half > 0.0 {
                (half + radical) / (excess * total)
            } else {
                own / (radical - half).max(f64::MIN_POSITIVE)
            }
        };
        let x = total * root(negatives, positives, (c - a) / (a + n)) / (a + n);
        let y = total * root(positives, negatives, (a - c) / (c + n)) / (c + n);
        [a * x, c * y, n * (x + y)]
    }

    /// G = 2 Σ (observed ln(observed / expected) − observed + expected).
    pub(super) fn deviance(&self, share: f64) -> f64 {
        let in_bin = |&bin: &[f64; 3]| {
            let pairs = bin.into_iter().zip(self.expected(bin, share));
            pairs.map(|(seen, due)| deviance(seen, due)).sum::<f64>()
        };
        self.bins.iter().map(in_bin).sum()
    }

    /// The likeliest share, if besides the rows `prior` negative and positive labels had been seen.
    pub(super) fn best_share(&self, prior: [f64; 2]) -> f64 {
        let rises = |share: f64| {
            // A class's expected rows exceed its reference's by what the served rows pull towards
            // it.
            let mut pull = prior;
            for &bin in &self.bins {
                let expected = self.expected(bin, share);
                pull[0] += expected[0] - bin[0];
                pull[1] += expected[1] - bin[1];
            }
            pull[1] / share > pull[0] / (1.0 - share)
        };
        // Rows that no mix explains can give several peaks, so each one on a grid is climbed.
        let grid = (-16..=16).map(|step| sigmoid(f64::from(step) / 2.0));
        let (mut peaks, mut risen_at) = (Vec::new(), Some(MARGIN));
        for share in grid {
            if rises(share) {
                risen_at = Some(share);
            } else if let Some(low) = risen_at.take() {
                peaks.push(bisect(low, share, rises));
            }
        }
        peaks.extend(risen_at.map(|low| bisect(low, 1.0 - MARGIN, rises)));
        let misfit = |share: f64| {
            self.deviance(share) - 2.0 * (prior[0] * (-share).ln_1p() + prior[1] * share.ln())
        };
        let best = peaks
            .into_iter()
            .min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)));
        best.unwrap_or(MARGIN)
    }
}

#[cfg(test)]
mod tests {
    use approx::relative_eq;

    use super::*;
    use crate::base::seed::Stream;
    use crate::prevalence::MixtureTest;

    #[test]
    fn the_least_deviance_is_the_mixture_tests() {
        let mut stream = Stream::new(1, &[]);
        let scores = [0.1, 0.4, 0.6, 0.9];
        let actual = [[false; 4], [true; 4]].concat();
        let mut agreed = 0;
        for _ in 0..40 {
            let mut draw = |most: [usize; 4]| most.map(|most| stream.below(most) as f64);
            let [mut negatives, mut positives] = [[300, 100, 30, 2], [2, 9, 30, 90]].map(&mut draw);
            let served = draw([3000, 1000, 500, 200]);
            (0..2).for_each(|bin| negatives[bin] += 20.0);
            (2..4).for_each(|bin| positives[bin] += 5.0);
            let columns = [negatives, positives, served];
            let table = Table {
                bins: (0..4).map(|bin| columns.map(|c| c[bin])).collect(),
                totals: columns.map(|column| column.iter().sum()),
            };
            let (both, weights) = ([scores; 2].concat(), [negatives, positives].concat());
            let test = MixtureTest::new().bins(10_000);
            let fit = test.test_binary_weighted(&actual, &both, &scores, &true, &weights, &served);
            let found = table.deviance(table.best_share([0.0; 2]));
            let shares = (1..1000).map(|step| f64::from(step) / 1000.0);
            assert!(
                shares
                    .into_iter()
                    .all(|share| found <= table.deviance(share) + 1e-9)
            );
            // On tables this far from any mix, the mixture test's own search can stop on a lower peak.
            let statistic = fit.unwrap().statistic();
            assert!(found <= statistic * (1.0 + 1e-4));
            agreed += usize::from(relative_eq!(found, statistic, max_relative = 1e-4));
        }
        assert!(agreed >= 32, "{agreed}");
    }
}
