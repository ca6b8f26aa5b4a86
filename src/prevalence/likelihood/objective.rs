//! The passes over the rows: the mean log likelihood's derivatives, and its change along a step.
//!
//! With L_ik = p_ik / prior_k, a row's likelihood at shares q is L_i · q. Rows are read in
//! *strips*: a fixed number of rows, with one array for each class, so that every loop runs along
//! rows and vectorises.

use std::ops::Range;

use crate::base::parallel;
use crate::base::solve::dot;
use crate::prevalence::sample::ProbabilityRows;

/// Rows in a strip. Not a power of two, at which the classes' arrays would share cache sets.
const STRIP: usize = 200;

type StripColumn = [f64; STRIP];

/// The derivatives at shares q, in terms of e_ik = L_ik / (L_i · q) − 1.
///
/// Subtracting 1 changes nothing along steps that sum to 0, and keeps the digits that matter when
/// the likelihood is nearly flat.
#[derive(Debug)]
pub(super) struct Derivatives {
    /// The mean of e_i: the gradient less 1.
    pub(super) excess: Vec<f64>,
    /// The mean of e_i e_iᵀ, row-major: the observed information in one row.
    pub(super) information: Vec<f64>,
}

#[derive(Debug)]
pub(super) struct LogLikelihood<'a> {
    sample: &'a ProbabilityRows<'a>,
    inverse_prior: Vec<f64>,
}

impl<'a> LogLikelihood<'a> {
    pub(super) fn new(sample: &'a ProbabilityRows<'a>, prior: &[f64]) -> Self {
        Self {
            sample,
            inverse_prior: prior.iter().map(|share| share.recip()).collect(),
        }
    }

    /// The gradient less 1.
    pub(super) fn excess(&self, shares: &[f64]) -> Vec<f64> {
        self.moments(shares, 0)
    }

    pub(super) fn derivatives(&self, shares: &[f64]) -> Derivatives {
        let classes = shares.len();
        let mut excess = self.moments(shares, classes);
        let mut information = excess.split_off(classes);
        for i in 0..classes {
            for j in 0..i {
                information[j * classes + i] = information[i * classes + j];
            }
        }
        Derivatives {
            excess,
            information,
        }
    }

    /// The means of e_i, then the lower triangle of the first `crossed` rows of e_i e_iᵀ.
    fn moments(&self, shares: &[f64], crossed: usize) -> Vec<f64> {
        let classes = shares.len();
        self.sample.sum(classes * (1 + crossed), |rows, sums| {
            let (first, second) = sums.split_at_mut(classes);
            self.for_each_strip(rows, |columns, roots| {
                let mut scales = self.likelihoods(columns, shares);
                for (scale, &root) in scales.iter_mut().zip(roots) {
                    // A row without weight may have no likelihood either.
                    *scale = if root > 0.0 { root / *scale } else { 0.0 };
                }
                for (column, inverse) in columns.iter_mut().zip(&self.inverse_prior) {
                    for at in 0..STRIP {
                        column[at] = column[at] * inverse * scales[at] - roots[at];
                    }
                }
                for (sum, column) in first.iter_mut().zip(&*columns) {
                    *sum += dot(column, roots);
                }
                for (i, sums) in second.chunks_exact_mut(classes).enumerate() {
                    for (sum, column) in sums.iter_mut().zip(&columns[..=i]) {
                        *sum += dot(&columns[i], column);
                    }
                }
            });
        })
    }

    /// The largest fraction of its likelihood that any row loses in a step from `shares`.
    pub(super) fn largest_loss(&self, shares: &[f64], step: &[f64]) -> f64 {
        let chunk = parallel::rows_per_chunk(shares.len());
        let losses = parallel::map_ranges(self.sample.rows, chunk, |rows| {
            let mut largest = 0.0;
            self.for_each_change(rows, shares, step, |_, change| {
                if -change > largest {
                    largest = -change;
                }
            });
            largest
        });
        losses.into_iter().fold(0.0, f64::max)
    }

    /// The change in the mean log likelihood in a step from `shares`.
    pub(super) fn gain(&self, shares: &[f64], step: &[f64]) -> f64 {
        self.sample.sum(1, |rows, sum| {
            let mut gain = 0.0;
            self.for_each_change(rows, shares, step, |weight, change| {
                gain += weight * change.ln_1p();
            });
            sum[0] = gain;
        })[0]
    }

    /// Visits the weight, and the relative change in likelihood, of each row that has weight.
    fn for_each_change(
        &self,
        rows: Range<usize>,
        shares: &[f64],
        step: &[f64],
        mut visit: impl FnMut(f64, f64),
    ) {
        self.for_each_strip(rows, |columns, roots| {
            let before = self.likelihoods(columns, shares);
            let change = self.likelihoods(columns, step);
            for at in (0..STRIP).filter(|&at| roots[at] > 0.0) {
                visit(roots[at] * roots[at], change[at] / before[at]);
            }
        });
    }

    /// Visits strips of probabilities with the square root of each row's share of the weight. The
    /// last strip is filled up with rows of no weight.
    fn for_each_strip(
        &self,
        rows: Range<usize>,
        mut visit: impl FnMut(&mut [StripColumn], &StripColumn),
    ) {
        let mut columns = vec![[0.0; STRIP]; self.sample.classes];
        let mut roots = [self.sample.size.recip().sqrt(); STRIP];
        for start in rows.clone().step_by(STRIP) {
            let strip = start..rows.end.min(start + STRIP);
            if let Some(weights) = self.sample.weights.values() {
                for (root, weight) in roots.iter_mut().zip(&weights[strip.clone()]) {
                    *root = (weight / self.sample.size).sqrt();
                }
            }
            roots[strip.len()..].fill(0.0);
            for column in &mut columns {
                column[strip.len()..].fill(0.0);
            }
            self.sample.read_columns(strip, &mut columns);
            visit(&mut columns, &roots);
        }
    }

    #[inline]
    fn likelihoods(&self, columns: &[StripColumn], shares: &[f64]) -> StripColumn {
        let mut sums = [0.0; STRIP];
        for ((column, share), inverse) in columns.iter().zip(shares).zip(&self.inverse_prior) {
            let factor = share * inverse;
            sums.iter_mut()
                .zip(column)
                .for_each(|(sum, p)| *sum += factor * p);
        }
        sums
    }
}

// The search recovers from many errors in these passes, so they are tested directly.
#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ndarray::{Array1, Array2};

    use super::*;
    use crate::base::seed::Stream;
    use crate::data::Weighted;

    #[test]
    fn every_pass_follows_its_definition() {
        const ROWS: usize = 2 * STRIP + 7;
        let mut stream = Stream::new(1, &[]);
        let mut p = Array2::from_shape_simple_fn((ROWS, 3), || stream.unit());
        for mut row in p.rows_mut() {
            row /= row.sum();
        }
        let mut weights = Array1::from_shape_fn(ROWS, |row| (row % 4) as f64);
        // This row would lose the most, had it any weight.
        p.row_mut(0).assign(&ndarray::array![1.0, 0.0, 0.0]);
        let given = weights.clone();
        let sample =
            ProbabilityRows::matrix("probabilities", Weighted::counts(&p, &given), 3).unwrap();
        weights /= given.sum();

        let (prior, shares, step) = ([0.2, 0.5, 0.3], [0.6, 0.1, 0.3], [-0.5, 0.3, 0.2]);
        let objective = LogLikelihood::new(&sample, &prior);
        let likelihood =
            |i: usize, q: [f64; 3]| (0..3).map(|k| q[k] * p[[i, k]] / prior[k]).sum::<f64>();
        let e = |i: usize, k: usize| p[[i, k]] / prior[k] / likelihood(i, shares) - 1.0;
        let mean = |f: &dyn Fn(usize) -> f64| (0..ROWS).map(|i| weights[i] * f(i)).sum::<f64>();
        let close = |a: f64, b: f64| assert_abs_diff_eq!(a, b, epsilon = 1e-12);

        let derivatives = objective.derivatives(&shares);
        assert_eq!(objective.excess(&shares), derivatives.excess);
        for j in 0..3 {
            close(derivatives.excess[j], mean(&|i| e(i, j)));
            for k in 0..3 {
                let expected = mean(&|i| e(i, j) * e(i, k));
                close(derivatives.information[3 * j + k], expected);
            }
        }
        let change = |i: usize| likelihood(i, step) / likelihood(i, shares);
        close(objective.gain(&shares, &step), mean(&|i| change(i).ln_1p()));
        let losses = (0..ROWS).filter(|&i| weights[i] > 0.0).map(|i| -change(i));
        let largest = losses.fold(0.0, f64::max);
        close(objective.largest_loss(&shares, &step), largest);
    }
}
