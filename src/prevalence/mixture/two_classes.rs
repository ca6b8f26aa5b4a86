//! The deviance of new rows from a mixture of two classes, allowing for the noise of the labelled
//! rows.
//!
//! For two classes the mixture test's statistic has a closed form at each share. That is quick
//! enough to search every share, and for a monitor to compute at every batch.

use crate::base::float::sigmoid;
use crate::base::solve::bisect;

/// The search for a share keeps this far from 0 and 1, where its slope is lost in rounding.
pub(in crate::prevalence) const MARGIN: f64 = 1e-9;

/// The negative, the positive and the new rows in each bin.
#[derive(Debug)]
pub(in crate::prevalence) struct BinTable {
    bins: Vec<[f64; 3]>,
    totals: [f64; 3],
}

impl BinTable {
    pub(in crate::prevalence) fn new(bins: Vec<[f64; 3]>) -> Self {
        let totals = [0, 1, 2].map(|column| bins.iter().map(|bin| bin[column]).sum());
        Self { bins, totals }
    }

    /// The likeliest counts of a bin, if `share` of the new rows are positive.
    ///
    /// Counts are taken as Poisson, which makes the bins independent. Let x and y be the fractions
    /// of the new rows that are in this bin and negative, and in this bin and positive. The three
    /// counts have means A x, C y and n (x + y). Those add up to the bin's total T, so (A + n) x =
    /// g T and (C + n) y = (1 − g) T, and the likelihood is stationary where a quadratic in g is 0.
    fn expected(&self, [negatives, positives, new]: [f64; 3], share: f64) -> [f64; 3] {
        let [a, c, n] = [
            self.totals[0] / (1.0 - share),
            self.totals[1] / share,
            self.totals[2],
        ];
        let total = negatives + positives + new;
        // g and 1 − g are each taken from their own quadratic, since either can be tiny.
        let root = |own: f64, other: f64, excess: f64| {
            let half = (excess * (own + new) - own - other) / 2.0;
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
    pub(in crate::prevalence) fn deviance(&self, share: f64) -> f64 {
        let in_bin = |&bin: &[f64; 3]| {
            let pairs = bin.into_iter().zip(self.expected(bin, share));
            pairs
                .map(|(seen, expected_count)| deviance(seen, expected_count))
                .sum::<f64>()
        };
        self.bins.iter().map(in_bin).sum()
    }

    /// The maximum-likelihood share of positives, with `prior` as negative and positive
    /// pseudo-counts.
    pub(in crate::prevalence) fn best_share(&self, prior: [f64; 2]) -> f64 {
        let rises = |share: f64| {
            // A class's expected rows exceed its own by what the new rows pull towards it.
            let mut pull = prior;
            for &bin in &self.bins {
                let expected = self.expected(bin, share);
                pull[0] += expected[0] - bin[0];
                pull[1] += expected[1] - bin[1];
            }
            pull[1] / share > pull[0] / (1.0 - share)
        };
        // Rows that no mixture explains can give several peaks, so each one on a grid is climbed.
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

/// One cell's term of the deviance: 2 (O ln(O / E) − O + E), which is 0 or more.
pub(super) fn deviance(seen: f64, expected_count: f64) -> f64 {
    // The floors keep a ratio that rounding took to 0 from giving an infinite logarithm.
    let expected_count = expected_count.max(seen * f64::EPSILON);
    let gained = if seen > 0.0 {
        seen * ((seen - expected_count) / expected_count)
            .max(f64::EPSILON - 1.0)
            .ln_1p()
    } else {
        0.0
    };
    2.0 * (gained - (seen - expected_count)).max(0.0)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::base::seed::Stream;
    use crate::data::Weighted;
    use crate::prevalence::MixtureTest;

    #[test]
    fn the_mixture_test_finds_the_least_deviance_of_any_share() {
        let mut stream = Stream::new(1, &[]);
        let scores = [0.1, 0.4, 0.6, 0.9];
        let actual = [[false; 4], [true; 4]].concat();
        for _ in 0..40 {
            let mut draw = |most: [usize; 4]| most.map(|most| stream.below(most) as f64);
            let [mut negatives, mut positives] = [[300, 100, 30, 2], [2, 9, 30, 90]].map(&mut draw);
            let new = draw([3000, 1000, 500, 200]);
            (0..2).for_each(|bin| negatives[bin] += 20.0);
            (2..4).for_each(|bin| positives[bin] += 5.0);
            let columns = [negatives, positives, new];
            let table = BinTable::new((0..4).map(|bin| columns.map(|c| c[bin])).collect());
            let (both, weights) = ([scores; 2].concat(), [negatives, positives].concat());
            let test = MixtureTest::new().bins(10_000);
            let fit = test.test_binary(
                Weighted::counts(&actual, &weights),
                &both,
                Weighted::counts(&scores, &new),
                &true,
            );
            let found = table.deviance(table.best_share([0.0; 2]));
            let mut shares = (1..1000).map(|step| f64::from(step) / 1000.0);
            assert!(shares.all(|share| found <= table.deviance(share) + 1e-9));
            assert_relative_eq!(found, fit.unwrap().statistic(), max_relative = 1e-6);
        }
    }
}
