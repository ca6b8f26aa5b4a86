//! An approximation of the Hessian that is cheap to invert.

use super::objective::Objective;
use crate::Result;
use crate::base::parallel;
use crate::base::solve::{Cholesky, with_diagonal};

/// Stands for a curvature that has rounded to 0.
const FLAT: f64 = 1e-100;

/// For each output, the Hessian among its first `size` features and the diagonal of the rest.
pub(super) struct Preconditioner {
    parts: Vec<OutputFactor>,
    size: usize,
    width: usize,
}

struct OutputFactor {
    /// `None` if the diagonal covers all features.
    corner: Option<Cholesky>,
    diagonal: Vec<f64>,
}

impl Preconditioner {
    /// The largest corner that fits in bounded memory and costs no more to factor than `products`
    /// Hessian-vector products, which is about what a diagonal preconditioner would need.
    pub(super) fn affordable_size(objective: &Objective<'_>, products: usize) -> usize {
        let largest = ((1 << 24) / objective.outputs).isqrt().min(1024);
        let (rows, stored) = (objective.rows as f64, objective.stored as f64);
        let is_affordable = |&size: &usize| {
            let (per_row, cube) = ((stored / rows).min(size as f64), (size as f64).powi(3));
            let cost = rows * per_row * per_row / 2.0 + cube / 6.0;
            size <= largest && cost <= 2.0 * stored * products as f64
        };
        let sizes = [objective.width, objective.numbers];
        sizes.into_iter().find(is_affordable).unwrap_or(0)
    }

    pub(super) fn new(objective: &Objective<'_>, size: usize) -> Result<Self> {
        let penalized =
            |feature: usize, curvature: f64| (curvature + objective.penalties[feature]).max(FLAT);
        let part = |output| {
            let sums = objective.hessian_parts(output, size)?;
            let (corner, rest) = sums.split_at(size * size);
            // A slight ridge settles the directions that a tiny penalty leaves all but free.
            let corner_factor = [1e-12, 1e-6, 1.0].into_iter().find_map(|ridge| {
                let raised = |feature, curvature| penalized(feature, curvature) * (1.0 + ridge);
                Cholesky::new(with_diagonal(corner, raised), size)
            });
            let uncovered = if corner_factor.is_some() { 0 } else { size };
            let diagonal = corner.iter().step_by(size + 1).take(uncovered).chain(rest);
            let features = size - uncovered..;
            Ok(OutputFactor {
                corner: corner_factor,
                diagonal: features
                    .zip(diagonal)
                    .map(|(f, &c)| penalized(f, c))
                    .collect(),
            })
        };
        let parts = parallel::map(0..objective.outputs, part);
        Ok(Self {
            parts: parts.into_iter().collect::<Result<_>>()?,
            size,
            width: objective.width,
        })
    }

    /// Whether it is the Hessian itself.
    pub(super) fn is_exact(&self) -> bool {
        matches!(&self.parts[..], [only] if only.diagonal.is_empty())
    }

    pub(super) fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut right = right.to_vec();
        self.center(&mut right);
        let mut solution = Vec::with_capacity(right.len());
        for (part, mut right) in self.parts.iter().zip(right.chunks_exact(self.width)) {
            if let Some(corner) = &part.corner {
                solution.extend(corner.solve(&right[..self.size]));
                right = &right[self.size..];
            }
            solution.extend(right.iter().zip(&part.diagonal).map(|(r, d)| r / d));
        }
        self.center(&mut solution);
        solution
    }

    /// Makes each feature's values sum to 0 over the outputs, if there are several.
    ///
    /// Adding the same to all outputs changes no probability, and the penalty is least at a sum of
    /// 0. Left in, those nearly flat directions would slow the solver.
    fn center(&self, values: &mut [f64]) {
        let outputs = self.parts.len();
        if outputs == 1 {
            return;
        }
        let mut sums = vec![0.0; self.width];
        for values in values.chunks_exact(self.width) {
            sums.iter_mut().zip(values).for_each(|(sum, v)| *sum += v);
        }
        for values in values.chunks_exact_mut(self.width) {
            for (value, sum) in values.iter_mut().zip(&sums) {
                *value -= sum / outputs as f64;
            }
        }
    }
}
