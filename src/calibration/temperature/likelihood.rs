//! Finds the temperature and the biases with the lowest log loss.

use std::ops::Range;

use super::many_classes;
use super::rows::CalibrationSet;
use crate::base::{float, parallel};
use crate::calibration::evidence;
use crate::calibration::newton::{self, Accuracy, DenseTerms, Expansion};
use crate::{Error, Result};

const METHOD: &str = "temperature scaling";

/// The least inverse temperature, for logits that are scaled to a range of 1.
const FLATTEST: f64 = 1e-9;

/// Up to this many classes, forming the Hessian of the biases is faster than conjugate gradients.
const FEW_CLASSES: usize = 24;

/// The mean log loss as a function of a point: the inverse temperature, then any biases.
pub(super) struct Likelihood {
    /// Relative logits, row-major and scaled to within [−1, 0].
    logits: Vec<f64>,
    /// Each row's class, and its share of the total weight.
    rows: Vec<(usize, f64)>,
    classes: usize,
    /// The largest range of a row's logits, which all were divided by.
    widest: f64,
    /// The effective sample size, which turns the mean log loss into a log likelihood.
    size: f64,
    masses: Vec<f64>,
}

#[derive(Debug)]
pub(super) struct TemperatureFit {
    pub(super) temperature: f64,
    pub(super) biases: Vec<f64>,
    /// The mean log loss.
    pub(super) loss: f64,
}

impl Likelihood {
    /// The rows hold relative logits.
    pub(super) fn new(mut rows: CalibrationSet) -> Self {
        let (masses, size) = (rows.masses(), rows.size());
        let total: f64 = masses.iter().sum();
        let widest_in =
            |_, values: &mut [f64]| -values.iter().fold(0.0, |a, &b| if a < b { a } else { b });
        let widest = float::max(&parallel::map_chunks_mut(
            &mut rows.values,
            parallel::CHUNK,
            widest_in,
        ));
        if widest > 0.0 {
            parallel::map_chunks_mut(&mut rows.values, parallel::CHUNK, |_, values| {
                values.iter_mut().for_each(|value| *value /= widest);
            });
        }
        rows.labels.iter_mut().for_each(|row| row.1 /= total);
        Self {
            logits: rows.values,
            rows: rows.labels,
            classes: rows.classes,
            widest,
            size,
            masses,
        }
    }

    /// The best temperature, and biases if asked for, which need a row of every class. `near` is a
    /// warm start.
    pub(super) fn fit(
        &self,
        biased: bool,
        near: Option<&TemperatureFit>,
        accuracy: Accuracy,
    ) -> Result<TemperatureFit> {
        let mut start = vec![0.0];
        if biased {
            let heaviest = float::max(&self.masses).ln();
            start.extend(self.masses.iter().map(|mass| mass.ln() - heaviest));
        }
        // One row whose class is not the most probable costs ln 2 or more, so only separable rows
        // can bring the total down to a half.
        let least_loss = (0.5 / self.size).max(1e-12);
        let (mut point, loss) =
            match near.and_then(|near| self.optimum(near, start.len(), least_loss, accuracy)) {
                Some(found) => found,
                None => self.best_point(start, least_loss, accuracy)?,
            };

        let temperature = if self.widest > 0.0 {
            self.widest / point[0]
        } else {
            1.0
        };
        if !temperature.is_normal() {
            return Err(Error::OutOfRange {
                quantity: "the fitted temperature",
                remedy: "multiply the logits by a constant that brings their range near 1",
            });
        }
        let mut biases = point.split_off(1);
        biases.resize(self.classes, 0.0);
        Ok(TemperatureFit {
            temperature,
            biases,
            loss,
        })
    }

    /// Shrinks the `best` temperature towards 1 where the evidence is weak, and refits the biases.
    pub(super) fn shrink(&self, best: TemperatureFit) -> TemperatureFit {
        let at = |slope: f64, accuracy| {
            let point = |biases: &[f64]| [&[slope * self.widest], biases].concat();
            let expand = |biases: &[f64]| self.expand(&point(biases)).without_first();
            let (biases, loss) =
                newton::minimize(METHOD, best.biases.clone(), 0.0, accuracy, &expand).ok()?;
            Some(TemperatureFit {
                temperature: 1.0 / slope,
                biases,
                loss,
            })
        };
        let total: f64 = self.masses.iter().sum();
        let rare = self.size * (1.0 - float::max(&self.masses) / total);
        // Biases fail to converge only on logits far too extreme to be left as they are.
        let shrunk = at(1.0, Accuracy::trial(self.size)).and_then(|corrected| {
            let gain = (corrected.loss - best.loss) * self.size;
            at(
                evidence::shrunk_slope(1.0 / best.temperature, gain, rare),
                Accuracy::FULL,
            )
        });
        shrunk.unwrap_or(best)
    }

    /// The optimum of `size` parameters, if it is reached from `near` and the rows are neither
    /// separable nor uninformative.
    fn optimum(
        &self,
        near: &TemperatureFit,
        size: usize,
        least_loss: f64,
        accuracy: Accuracy,
    ) -> Option<(Vec<f64>, f64)> {
        let start = [&[self.widest / near.temperature], &near.biases[..size - 1]].concat();
        let found = newton::minimize(METHOD, start, least_loss, accuracy, &|point| {
            self.expand(point)
        })
        .ok();
        found.filter(|(point, loss)| point[0] > FLATTEST && *loss >= least_loss)
    }

    /// The best point and its loss. `flat` is the best point that ignores the logits.
    fn best_point(
        &self,
        mut flat: Vec<f64>,
        least_loss: f64,
        accuracy: Accuracy,
    ) -> Result<(Vec<f64>, f64)> {
        // The loss is convex, so the logits help at some temperature only if its slope at `flat` is
        // negative.
        let at_flat = self.expand(&flat);
        let flat_loss = at_flat.loss;
        if at_flat.gradient[0] < 0.0 {
            let (start, expand) = ((at_flat, flat.clone()), |point: &[f64]| self.expand(point));
            let (point, loss) = newton::descend(METHOD, start, least_loss, accuracy, &expand)?;
            if point[0] > FLATTEST && loss < least_loss {
                return Ok((self.soften(&point, least_loss), least_loss));
            } else if point[0] > FLATTEST {
                return Ok((point, loss));
            }
        }
        flat[0] = FLATTEST;
        Ok((flat, flat_loss))
    }

    /// Shrinks `point` toward 0, where every class is equally likely, until its loss is `loss`.
    fn soften(&self, point: &[f64], loss: f64) -> Vec<f64> {
        let shrunk = |factor: f64| point.iter().map(|at| at * factor).collect::<Vec<_>>();
        // Along this line the loss is convex and falling, so Newton's method never overshoots.
        let mut factor = 0.0;
        for _ in 0..100 {
            let here = self.expand(&shrunk(factor));
            let slope = here.slope_along(point);
            if here.loss <= loss * (1.0 + 1e-10) || slope >= 0.0 {
                break;
            }
            factor -= (here.loss - loss) / slope;
        }
        shrunk(factor)
    }

    fn expand(&self, point: &[f64]) -> Expansion {
        let size = point.len();
        if size > 1 + FEW_CLASSES {
            return many_classes::expand(&self.logits, &self.rows, point);
        }
        let rows_per_task = parallel::rows_per_chunk(4 * self.classes);
        let parts = parallel::map_ranges(self.rows.len(), rows_per_task, |rows| {
            self.expand_rows(point, rows)
        });
        Expansion::sum(size, parts)
    }

    fn expand_rows(&self, point: &[f64], rows: Range<usize>) -> DenseTerms {
        let (size, biases) = (point.len(), &point[1..]);
        let mut sum = DenseTerms::zero(size);
        let mut p = vec![0.0; self.classes];
        for row in rows {
            let (actual, share) = self.rows[row];
            let logits = &self.logits[row * self.classes..][..self.classes];
            for (class, logit) in p.iter_mut().enumerate() {
                *logit = point[0] * logits[class] + biases.get(class).unwrap_or(&0.0);
            }
            let own_logit = p[actual];
            sum.loss += share * (float::softmax(&mut p) - own_logit);

            let pairs = || p.iter().zip(logits);
            let mean: f64 = pairs().map(|(p, logit)| p * logit).sum();
            let variance = |(p, logit): (&f64, &f64)| p * (logit - mean) * (logit - mean);
            sum.gradient[0] += share * (mean - logits[actual]);
            sum.hessian[0] += share * pairs().map(variance).sum::<f64>();
            if biases.is_empty() {
                continue;
            }

            for (class, (&own, logit)) in pairs().enumerate() {
                let line = &mut sum.hessian[(class + 1) * size..][..size];
                sum.gradient[class + 1] += share * (own - f64::from(class == actual));
                line[0] += share * own * (logit - mean);
                for (cell, earlier) in line[1..].iter_mut().zip(&p[..class]) {
                    *cell -= share * own * earlier;
                }
            }
        }
        // A row's probabilities sum to 1, so each row of the biases' block sums to 0. Taking the
        // diagonal from that keeps the digits that p (1 − p) would lose near 1.
        for class in 1..size {
            for earlier in 1..class {
                let cell = sum.hessian[class * size + earlier];
                sum.hessian[class * (size + 1)] -= cell;
                sum.hessian[earlier * (size + 1)] -= cell;
            }
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_derivatives_are_those_of_the_loss() {
        let likelihood = Likelihood {
            logits: vec![0.0, -0.3, -1.0, -0.6, 0.0, -0.2, -0.9, -0.4, 0.0],
            rows: vec![(0, 0.5), (2, 0.3), (1, 0.2)],
            classes: 3,
            widest: 1.0,
            size: 3.0,
            masses: vec![0.5, 0.2, 0.3],
        };
        for point in [&[1.7][..], &[1.7, 0.4, -0.8, 0.1]] {
            newton::assert_derivatives(point, |point| likelihood.expand(point));
        }
    }
}
