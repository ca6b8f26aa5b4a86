//! The chi-squared distance from the new rows' histogram to the nearest mixture of the classes'.

use crate::base::solve::{dot, nearest_mixture};

/// The variances depend on the shares, so the weighted fit is repeated until they settle.
const MAX_ROUNDS: usize = 50;

/// Histograms that each sum to 1, over bins that all hold some row.
#[derive(Debug)]
pub(super) struct Histograms<'a> {
    /// For each bin, the share of each validation class's rows in it.
    pub(super) validation: Vec<Vec<f64>>,
    pub(super) validation_sizes: &'a [f64],
    /// For each bin, the share of the new rows in it.
    pub(super) new: Vec<f64>,
    pub(super) new_size: f64,
}

impl Histograms<'_> {
    /// The statistic, and the number of classes in the mixture that attains it.
    pub(super) fn distance(&self) -> Option<(f64, usize)> {
        let classes = self.validation_sizes.len();
        let mut shares = vec![1.0 / classes as f64; classes];
        for _ in 0..MAX_ROUNDS {
            let next = self.fit(&self.precisions(&shares))?;
            let settled = next.iter().zip(&shares).all(|(a, b)| (a - b).abs() < 1e-9);
            shares = next;
            if settled {
                break;
            }
        }
        let residuals = self.validation.iter().zip(&self.new);
        let squares = residuals
            .zip(self.precisions(&shares))
            .map(|((bin, new), precision)| (new - dot(bin, &shares)).powi(2) * precision);
        let present = shares.iter().filter(|&&share| share > 0.0).count();
        Some((squares.sum(), present))
    }

    /// For each bin, 1 / the variance of the difference between the new rows and the mixture.
    ///
    /// The covariances between bins lie along the classes' histograms, which the fit removes, so
    /// they can be left out.
    fn precisions(&self, shares: &[f64]) -> Vec<f64> {
        let noises: Vec<f64> = shares
            .iter()
            .zip(self.validation_sizes)
            .map(|(share, size)| share * share / size)
            .collect();
        let new_noise = self.new_size.recip();
        let precision = |(bin, &new): (&Vec<f64>, &f64)| {
            let mixed = dot(bin, shares);
            // The reciprocal of the number of validation rows that the mixture is worth here.
            let noise = if mixed > 0.0 {
                dot(bin, &noises) / mixed
            } else {
                noises.iter().sum()
            };
            // As in Pearson's test of two samples, the variance is that of their pooled share.
            let variance = new * noise + mixed * new_noise;
            if variance > 0.0 {
                variance.recip()
            } else {
                0.0
            }
        };
        self.validation
            .iter()
            .zip(&self.new)
            .map(precision)
            .collect()
    }

    fn fit(&self, precisions: &[f64]) -> Option<Vec<f64>> {
        let largest = precisions.iter().copied().fold(0.0, f64::max);
        let scales: Vec<f64> = precisions.iter().map(|p| (p / largest).sqrt()).collect();
        let components: Vec<f64> = (0..self.validation_sizes.len())
            .flat_map(|class| {
                self.validation
                    .iter()
                    .zip(&scales)
                    .map(move |(bin, scale)| bin[class] * scale)
            })
            .collect();
        let observed: Vec<f64> = self
            .new
            .iter()
            .zip(&scales)
            .map(|(new, scale)| new * scale)
            .collect();
        // Classes with the same histogram leave the shares open, but not the distance.
        nearest_mixture(&components, &observed, 1e-10)
    }
}
