//! The derivatives of the log loss for many classes, in time proportional to rows × classes.
//!
//! A row with probabilities p adds diag(p) − p pᵀ to the Hessian of the biases. Forming that matrix
//! takes classes² steps, but multiplying a vector by it takes only two passes over p. So the
//! probabilities are kept, and conjugate gradients find the Newton step.
//!
//! A row's *top* class is its most probable. Every term is taken relative to that class, which
//! keeps the digits that 1 − p would lose near 1, and lets the other probabilities be stored as
//! `f32`.

use std::ops::Range;

use crate::base::parallel;
use crate::base::solve::dot;
use crate::calibration::hessian::Hessian;
use crate::calibration::newton::Expansion;

/// Smaller probabilities are stored as 0, since arithmetic on subnormal `f32` is slow.
const LEAST_STORED: f64 = 1e-30;

/// The loss at `point`: the inverse temperature, then a bias for each class. `logits` is row-major,
/// and `rows` has each row's class and its share of the total weight.
pub(super) fn expand(logits: &[f64], rows: &[(usize, f64)], point: &[f64]) -> Expansion {
    let classes = point.len() - 1;
    // Each task has sums for every class, so it gets enough rows to outweigh them.
    let rows_per_task = parallel::rows_per_chunk(2 * classes).max(64);
    let parts = parallel::map_ranges(rows.len(), rows_per_task, |range: Range<usize>| {
        expand_rows(&logits[range.start * classes..], &rows[range], point)
    });
    let (mut total, mut stored) = (ClassSums::zero(classes), Vec::new());
    for (sums, probabilities) in parts {
        total.add(&sums);
        stored.push(probabilities);
    }
    let [gradient, curvature, unstored, cross, variance] = total.per_class;
    let variance: f64 = variance.iter().sum();
    let multiply = move |vector: &[f64]| {
        let (slope, biases) = (vector[0], &vector[1..]);
        let mut product = vec![variance * slope + dot(&cross, biases)];
        product.extend((0..classes).map(|k| cross[k] * slope + unstored[k] * biases[k]));
        for part in parallel::map(&stored, |rows| rows.multiply(biases)) {
            (product[1..].iter_mut().zip(part)).for_each(|(sum, term)| *sum += term);
        }
        product
    };
    Expansion {
        loss: total.loss,
        gradient: [vec![total.slope], gradient].concat(),
        hessian: Hessian::Implicit {
            diagonal: [vec![variance], curvature].concat(),
            multiply: Box::new(multiply),
        },
    }
}

/// Weighted sums over rows. With z a logit and z̄ its row's mean under p:
struct ClassSums {
    loss: f64,
    /// The derivative in the inverse temperature.
    slope: f64,
    /// The bias's gradient; p (1 − p); the p that were stored as 0; p (z − z̄); and p (z − z̄)².
    per_class: [Vec<f64>; 5],
}

impl ClassSums {
    fn zero(classes: usize) -> Self {
        Self {
            loss: 0.0,
            slope: 0.0,
            per_class: std::array::from_fn(|_| vec![0.0; classes]),
        }
    }

    fn add(&mut self, other: &Self) {
        self.loss += other.loss;
        self.slope += other.slope;
        for (sums, terms) in self.per_class.iter_mut().zip(&other.per_class) {
            (sums.iter_mut().zip(terms)).for_each(|(sum, term)| *sum += term);
        }
    }
}

/// The probabilities of some rows.
struct StoredProbabilities {
    /// Row-major, with 0 for each row's top class.
    values: Vec<f32>,
    /// Each row's top class, its weight, and the sum of its `values`.
    rows: Vec<(usize, f64, f64)>,
}

impl StoredProbabilities {
    /// The product of `vector` with these rows' part of the Hessian of the biases.
    fn multiply(&self, vector: &[f64]) -> Vec<f64> {
        let (mut product, mut p) = (vec![0.0; vector.len()], vec![0.0; vector.len()]);
        let values = self.values.chunks_exact(vector.len());
        for (stored, &(top, weight, others)) in values.zip(&self.rows) {
            (p.iter_mut().zip(stored)).for_each(|(p, &stored)| *p = f64::from(stored));
            let above_top = dot(&p, vector) - others * vector[top];
            let mean = vector[top] + above_top;
            for ((sum, p), value) in product.iter_mut().zip(&p).zip(vector) {
                *sum += weight * p * (value - mean);
            }
            product[top] -= weight * (1.0 - others) * above_top;
        }
        product
    }
}

fn expand_rows(
    logits: &[f64],
    rows: &[(usize, f64)],
    point: &[f64],
) -> (ClassSums, StoredProbabilities) {
    let (slope, biases, classes) = (point[0], &point[1..], point.len() - 1);
    let mut sums = ClassSums::zero(classes);
    let mut stored = StoredProbabilities {
        values: Vec::with_capacity(rows.len() * classes),
        rows: Vec::with_capacity(rows.len()),
    };
    let [gradient, curvature, unstored, cross, variance] = &mut sums.per_class;
    let mut p = vec![0.0; classes];
    for (logits, &(own, weight)) in logits.chunks_exact(classes).zip(rows) {
        for ((scaled, logit), bias) in p.iter_mut().zip(logits).zip(biases) {
            *scaled = slope * logit + bias;
        }
        let largest = fold_lanes(&p, f64::NEG_INFINITY, |a, b| if a > b { a } else { b });
        let top = p.iter().position(|&z| z == largest).unwrap_or(0);
        let shortfall = largest - p[own];
        p.iter_mut().for_each(|z| *z = exp_below_zero(*z - largest));
        p[top] = 0.0;
        let odds_against = fold_lanes(&p, 0.0, |a, b| a + b);
        let p_top = 1.0 / (1.0 + odds_against);
        p.iter_mut().for_each(|p| *p *= p_top);
        let others = odds_against * p_top;
        let above_top = dot(&p, logits) - others * logits[top];
        let mean = logits[top] + above_top;

        sums.loss += weight * (odds_against.ln_1p() + shortfall);
        sums.slope += weight * (logits[top] - logits[own] + above_top);
        for ((gradient, curvature), p) in gradient.iter_mut().zip(&mut *curvature).zip(&p) {
            *gradient += weight * p;
            *curvature += weight * p * (1.0 - p);
        }
        let moments = cross.iter_mut().zip(&mut *variance);
        for ((cross, variance), (p, logit)) in moments.zip(p.iter().zip(logits)) {
            let term = weight * p * (logit - mean);
            *cross += term;
            *variance += term * (logit - mean);
        }
        if own == top {
            gradient[top] -= weight * others;
        } else {
            gradient[top] += weight * p_top;
            gradient[own] -= weight;
        }
        curvature[top] += weight * p_top * others;
        cross[top] -= weight * p_top * above_top;
        variance[top] += weight * p_top * above_top * above_top;

        for (p, unstored) in p.iter_mut().zip(&mut *unstored) {
            let kept = if *p < LEAST_STORED { 0.0 } else { *p };
            *unstored += weight * (*p - kept);
            *p = f64::from(kept as f32);
        }
        stored.values.extend(p.iter().map(|&p| p as f32));
        (stored.rows).push((top, weight, fold_lanes(&p, 0.0, |a, b| a + b)));
    }
    (sums, stored)
}

/// Folds in eight fixed lanes, so that the loop vectorises and gives the same bits everywhere.
#[inline(always)]
fn fold_lanes(values: &[f64], start: f64, fold: impl Fn(f64, f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut lanes = [start; 8];
    for chunk in chunks {
        for lane in 0..8 {
            lanes[lane] = fold(lanes[lane], chunk[lane]);
        }
    }
    let folded = lanes.into_iter().fold(start, &fold);
    rest.iter().copied().fold(folded, fold)
}

/// e^x for x ≤ 0, to 15 digits, and 0 below e^−700. Unlike `f64::exp`, it vectorises.
#[inline(always)]
fn exp_below_zero(x: f64) -> f64 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUND: f64 = (3_u64 << 51) as f64;
    // ln 2 in two parts, of which the first has an exact product with any exponent.
    const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
    /// The Taylor coefficients, 1 / n!.
    const TERMS: [f64; 13] = {
        let (mut terms, mut n) = ([1.0; 13], 1);
        while n < terms.len() {
            terms[n] = terms[n - 1] / n as f64;
            n += 1;
        }
        terms
    };
    let rounded = x * std::f64::consts::LOG2_E + ROUND;
    let exponent = rounded - ROUND;
    let rest = x - exponent * LN_2[0] - exponent * LN_2[1];
    let (square, fourth) = (rest * rest, (rest * rest) * (rest * rest));
    let four =
        |n: usize| (TERMS[n] + rest * TERMS[n + 1]) + square * (TERMS[n + 2] + rest * TERMS[n + 3]);
    let series = four(0) + fourth * (four(4) + fourth * (four(8) + fourth * TERMS[12]));
    let value = series * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    if x < -700.0 { 0.0 } else { value }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::base::seed::Stream;
    use crate::calibration::newton::assert_derivatives;

    #[test]
    fn the_exponential_is_accurate() {
        for x in (0..100_000).map(|step| f64::from(step) * -0.006_999) {
            assert_relative_eq!(
                exp_below_zero(x),
                x.exp(),
                epsilon = 0.0,
                max_relative = 1e-15
            );
        }
        assert_eq!(
            [-701.0, -1e18, f64::NEG_INFINITY].map(exp_below_zero),
            [0.0; 3]
        );
    }

    #[test]
    fn the_derivatives_are_those_of_the_loss() {
        let (mut stream, classes) = (Stream::new(1, &[]), 11);
        let rows = Vec::from_iter((0..30).map(|row| (row % classes, stream.unit() / 15.0)));
        let logits = Vec::from_iter((0..30 * classes).map(|_| -stream.unit()));
        for slope in [1.7, 300.0] {
            let mut point = vec![slope];
            point.extend((0..classes).map(|_| stream.unit()));
            let loss = |(logits, &(own, weight)): (&[f64], &(usize, f64))| {
                let odds = |k: usize| (slope * logits[k] + point[k + 1]).exp();
                -weight * (odds(own) / (0..classes).map(odds).sum::<f64>()).ln()
            };
            let expected: f64 = logits.chunks(classes).zip(&rows).map(loss).sum();
            assert_relative_eq!(
                expand(&logits, &rows, &point).loss,
                expected,
                max_relative = 1e-13
            );
            assert_derivatives(&point, |point| expand(&logits, &rows, point));
        }
    }
}
