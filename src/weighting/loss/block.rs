//! A loss on a block of `f32` logits, as a booster needs it in every round.
//!
//! The logits lie output by output. Two classes have one output, the log odds of class 1.

use super::Loss;

impl Loss {
    /// Writes the gradients and the Hessians of each output. Rows past the `codes` get any values.
    pub(crate) fn derive_block<const N: usize>(
        &self,
        logits: &[[f32; N]],
        codes: &[u32],
        derivatives: &mut [[[f32; N]; 2]],
    ) {
        let codes = &codes[..codes.len().min(N)];
        if self.gamma != 0.0 {
            self.each_row(logits, codes, |row, _, slopes, curvatures| {
                for (output, [gradients, hessians]) in derivatives.iter_mut().enumerate() {
                    (gradients[row], hessians[row]) =
                        (slopes[output] as f32, curvatures[output] as f32);
                }
            });
        } else if let ([logits], [[gradients, hessians]]) = (logits, &mut *derivatives) {
            for (row, &code) in codes.iter().enumerate() {
                let small = exp_below_zero(-logits[row].abs());
                let likely = 1.0 / (1.0 + small);
                let is_right = (logits[row] >= 0.0) == (code == 1);
                let error = if is_right { small * likely } else { likely };
                gradients[row] = if code == 1 { -error } else { error };
                hessians[row] = small * likely * likely;
            }
        } else {
            let (mut largest, mut sums) = ([f32::MIN; N], [0.0; N]);
            for logits in logits {
                (0..N).for_each(|row| {
                    largest[row] = if logits[row] > largest[row] {
                        logits[row]
                    } else {
                        largest[row]
                    }
                });
            }
            for (logits, [powers, _]) in logits.iter().zip(&mut *derivatives) {
                for row in 0..N {
                    powers[row] = exp_below_zero(logits[row] - largest[row]);
                    sums[row] += powers[row];
                }
            }
            for (class, [gradients, hessians]) in (0..).zip(derivatives) {
                for (row, &code) in codes.iter().enumerate() {
                    let p = gradients[row] / sums[row];
                    gradients[row] = if code == class { p - 1.0 } else { p };
                    hessians[row] = p * (1.0 - p);
                }
            }
        }
    }

    /// The weighted sum of the rows' losses.
    pub(crate) fn sum_block<const N: usize>(
        &self,
        logits: &[[f32; N]],
        codes: &[u32],
        weights: &[f32],
    ) -> f64 {
        let mut sum = 0.0;
        self.each_row(logits, codes, |row, loss, _, _| {
            sum += f64::from(weights[row]) * loss
        });
        sum
    }

    /// Visits each row with its loss and its first and second derivatives.
    fn each_row<const N: usize>(
        &self,
        logits: &[[f32; N]],
        codes: &[u32],
        mut visit: impl FnMut(usize, f64, &[f64], &[f64]),
    ) {
        let (mut slopes, mut curvatures) = (vec![0.0; logits.len()], vec![0.0; logits.len()]);
        for (row, &code) in codes.iter().enumerate() {
            (slopes.iter_mut().zip(logits)).for_each(|(slope, logits)| *slope = logits[row].into());
            let loss = match logits.len() {
                1 => self.at_log_odds(code == 1, &mut slopes[0], &mut curvatures[0]),
                _ => self.at_logits(code as usize, &mut slopes, &mut curvatures),
            };
            visit(row, loss, &slopes, &curvatures);
        }
    }
}

/// e^x for x ≤ 0, to six digits, and no less than e^−50. Unlike the library's, it vectorises.
#[inline(always)]
fn exp_below_zero(x: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUND: f32 = (3 << 22) as f32;
    let power = (if x > -50.0 { x } else { -50.0 }) * std::f32::consts::LOG2_E;
    let rounded = power + ROUND;
    let rest = (power - (rounded - ROUND)) * std::f32::consts::LN_2;
    let tail = 1.0 / 6.0 + rest * (1.0 / 24.0 + rest * (1.0 / 120.0 + rest * (1.0 / 720.0)));
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * tail));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::seed::Stream;

    #[test]
    fn the_fast_derivatives_are_those_of_the_loss() {
        let mut stream = Stream::new(1, &[]);
        for (outputs, scale) in [(1, 5.0), (1, 90.0), (3, 5.0), (7, 90.0)] {
            let mut logit = |_| ((stream.unit() - 0.5) * scale) as f32;
            let logits: Vec<[f32; 64]> = (0..outputs)
                .map(|_| std::array::from_fn(&mut logit))
                .collect();
            let codes: Vec<u32> = (0..60)
                .map(|_| stream.below(outputs.max(2)) as u32)
                .collect();
            let mut found = vec![[[0.0; 64]; 2]; outputs];
            Loss::log().derive_block(&logits, &codes, &mut found);
            Loss::log().each_row(&logits, &codes, |row, _, slopes, curvatures| {
                for (output, found) in found.iter().enumerate() {
                    for (found, expected) in found.iter().zip([slopes[output], curvatures[output]])
                    {
                        let floor = if outputs == 1 { 0.0 } else { 2e-7 };
                        assert!(
                            (f64::from(found[row]) - expected).abs()
                                <= 1e-5 * expected.abs() + floor
                        );
                    }
                }
            });
        }
    }
}
