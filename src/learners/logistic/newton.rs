//! Damped Newton steps, each found by preconditioned conjugate gradients.
//!
//! With two classes and few features the preconditioner is the Hessian, and gives the step at once.
//! Otherwise the Hessian is only ever multiplied by vectors, so its size does not matter.

use super::objective::Objective;
use super::preconditioner::Preconditioner;
use crate::base::progress::{Callback, Progress};
use crate::base::solve::dot;
use crate::{Error, Result};

/// The fit ends when a step is predicted to lower the loss by less than this fraction.
const TOLERANCE: f64 = 1e-10;
/// Below this optimality gap the Hessian hardly changes, so the last one is tried again.
const REUSE_BELOW: f64 = 1e-5;
/// A step from a reused Hessian is taken only if the gap has shrunk by this factor. It has not where
/// the curvature is still falling, as when the classes are separable.
const REUSE_SHRINKAGE: f64 = 1e-3;
const MAX_HALVINGS: i32 = 60;
const MAX_PRODUCTS: usize = 1000;
const PROGRESS_UNITS: u64 = 1000;

/// One run of the solver.
pub(super) struct Descent<'a> {
    report: Callback<'a>,
    done: u64,
    /// The most Hessian-vector products that a step has needed so far, or an initial guess.
    products: usize,
    /// The last Hessian that was factored whole.
    hessian: Option<Preconditioner>,
}

/// A Newton step, and whether it was found to the accuracy asked for.
struct Step {
    change: Vec<f64>,
    is_accurate: bool,
}

impl<'a> Descent<'a> {
    pub(super) fn start(report: Callback<'a>) -> Result<Self> {
        let descent = Self {
            report,
            done: 0,
            products: 10,
            hessian: None,
        };
        descent.report()?;
        Ok(descent)
    }

    fn report(&self) -> Result<()> {
        let flow = (self.report)(Progress::new(self.done, PROGRESS_UNITS));
        flow.continue_value().ok_or(Error::Cancelled)
    }

    /// The coefficients at the minimum.
    pub(super) fn minimize(
        &mut self,
        objective: &mut Objective<'_>,
        max_iterations: usize,
    ) -> Result<Vec<f64>> {
        let mut point = objective.origin();
        let mut loss = objective.evaluate(&point);
        // Separable classes and a tiny penalty drive the loss itself towards 0.
        let negligible = 1e-4 * objective.entropy() + f64::MIN_POSITIVE;
        let (mut iterations, mut relative_gap) = (0, f64::INFINITY);
        while iterations < max_iterations && loss.is_finite() {
            iterations += 1;
            let scale = loss + negligible;
            let gradient = objective.gradient(&point)?;
            // Far from the minimum a rough step is as good as an exact one.
            let accuracy = relative_gap.sqrt().clamp(1e-4, 0.1);
            let step = match self.reused_step(&gradient, relative_gap, scale) {
                Some(step) => step,
                None => self.step(objective, &gradient, accuracy, 1e-8 * TOLERANCE * scale)?,
            };
            // Half of this, the Newton decrement, estimates how far the loss is above its minimum.
            let decrement = -dot(&gradient, &step.change);
            relative_gap = decrement.abs() / scale;
            let is_last = relative_gap <= TOLERANCE && step.is_accurate;

            // Where the loss is nearly linear, a full step would overshoot by any amount.
            let longest = (10.0 * (1.0 + largest(&point)) / largest(&step.change)).min(1.0);
            // The loss cannot fall below 0, which its tangent reaches at this length.
            let longest = longest.min(relative_gap.recip());
            let mut has_moved = false;
            for halvings in 0..if is_last { 1 } else { MAX_HALVINGS } {
                let length = longest * 0.5_f64.powi(halvings);
                let mut next = point.clone();
                add_multiple(&mut next, length, &step.change);
                let there = objective.evaluate(&next);
                self.report()?;
                // The last step adds digits that rounding may hide from the loss.
                let allowed = if is_last {
                    TOLERANCE * scale
                } else {
                    -0.1 * length * decrement
                };
                if there <= loss + allowed {
                    (point, loss, has_moved) = (next, there, true);
                    break;
                }
            }
            if is_last {
                self.done = PROGRESS_UNITS;
                return self.report().map(|()| point);
            }
            if !has_moved {
                break;
            }
            // Progress is the share of the tolerance's digits that the optimality gap has reached.
            let reached = (relative_gap.ln() / TOLERANCE.ln() * PROGRESS_UNITS as f64) as u64;
            self.done = reached.clamp(self.done, PROGRESS_UNITS - 1);
        }
        Err(Error::NotConverged {
            method: "logistic regression",
            iterations,
            gap: relative_gap,
            tolerance: TOLERANCE,
            remedy: "raise `penalty` or `max_iterations`, or look for weights or offsets that are \
                     many orders of magnitude from the rest",
        })
    }

    /// The step by the last Hessian, if that is as good as a new one. `last_gap` is relative to
    /// `scale`.
    fn reused_step(&self, gradient: &[f64], last_gap: f64, scale: f64) -> Option<Step> {
        let hessian = self.hessian.as_ref().filter(|_| last_gap <= REUSE_BELOW)?;
        let change = hessian.solve(&Vec::from_iter(gradient.iter().map(|slope| -slope)));
        (dot(gradient, &change).abs() <= REUSE_SHRINKAGE * last_gap * scale).then_some(Step {
            change,
            is_accurate: true,
        })
    }

    /// Solves H · step = −gradient, until the squared residual is `accuracy` times what it was at
    /// first, or below `noise`.
    fn step(
        &mut self,
        objective: &Objective<'_>,
        gradient: &[f64],
        accuracy: f64,
        noise: f64,
    ) -> Result<Step> {
        self.hessian = None;
        let size = Preconditioner::affordable_size(objective, self.products);
        let preconditioner = Preconditioner::new(objective, size)?;
        self.report()?;
        let mut residual: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
        let mut direction = preconditioner.solve(&residual);
        if preconditioner.is_exact() {
            self.hessian = Some(preconditioner);
            return Ok(Step {
                change: direction,
                is_accurate: true,
            });
        }
        let mut change = vec![0.0; gradient.len()];
        let mut left = dot(&residual, &direction);
        let enough = (accuracy * left).max(noise);
        for products in 1..=MAX_PRODUCTS {
            if left <= enough {
                break;
            }
            self.products = self.products.max(products);
            let curved = objective.hessian_times(&direction)?;
            self.report()?;
            let length = left / dot(&direction, &curved);
            if !(length > 0.0 && length.is_finite()) {
                // The loss has no curvature in this direction, so the line search must find how far
                // to go.
                if products == 1 {
                    change = direction;
                }
                break;
            }
            add_multiple(&mut change, length, &direction);
            add_multiple(&mut residual, -length, &curved);
            let mut next = preconditioner.solve(&residual);
            let now_left = dot(&residual, &next);
            add_multiple(&mut next, now_left / left, &direction);
            (direction, left) = (next, now_left);
        }
        Ok(Step {
            change,
            is_accurate: left <= enough,
        })
    }
}

fn add_multiple(values: &mut [f64], factor: f64, other: &[f64]) {
    let pairs = values.iter_mut().zip(other);
    pairs.for_each(|(value, other)| *value += factor * other);
}

fn largest(values: &[f64]) -> f64 {
    values.iter().map(|value| value.abs()).fold(0.0, f64::max)
}
