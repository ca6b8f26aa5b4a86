//! The penalised mean log loss of the training rows, and its derivatives.

use super::block::{Block, ROWS};
use super::encoding::Encoding;
use crate::Result;
use crate::base::solve::dot;
use crate::base::weights::{MAX_TOTAL, Weights};
use crate::base::{memory, parallel};
use crate::learners::rows::AnyRows;

pub(super) const WORKSPACE: &str = "the working arrays of the logistic fit";

/// What is known of the training rows besides their features.
pub(super) struct Outcomes<'a> {
    pub(super) codes: &'a [u32],
    /// The weight of each class, above 0.
    pub(super) masses: &'a [f64],
    pub(super) weights: &'a Weights<'a>,
    pub(super) offsets: Option<Offsets<'a>>,
}

/// For each row, what is added to the logit of one class.
#[derive(Clone, Copy)]
pub(super) struct Offsets<'a> {
    pub(super) class: usize,
    pub(super) values: &'a [f64],
}

impl Outcomes<'_> {
    fn total(&self) -> f64 {
        self.masses.iter().sum()
    }

    /// The rows that count, and the share of the weight that each has.
    pub(super) fn shares(&self) -> Result<(Vec<usize>, Vec<f64>)> {
        let total = self.total();
        let share = |row: usize| self.weights.get(row) / total;
        let mut rows = memory::collect(WORKSPACE, 0..self.codes.len())?;
        rows.retain(|&row| share(row) > 0.0);
        let shares = memory::collect(WORKSPACE, rows.iter().map(|&row| share(row)))?;
        Ok((rows, shares))
    }

    /// The offsets of `rows`, output by output, or nothing if there are none.
    fn offsets_of(&self, rows: &[usize], outputs: usize) -> Vec<f64> {
        let Some(Offsets { class, values }) = self.offsets else {
            return Vec::new();
        };
        let (output, sign) = match (outputs, class) {
            (1, 0) => (0, -1.0),
            (1, _) => (0, 1.0),
            _ => (class, 1.0),
        };
        let mut offsets = vec![0.0; outputs * rows.len()];
        for (offset, &row) in offsets[output * rows.len()..].iter_mut().zip(rows) {
            *offset = sign * values[row];
        }
        offsets
    }
}

/// A block of training rows. What has a value for each row and output lies output by output.
struct Batch<'a> {
    features: Block,
    codes: Vec<u32>,
    shares: &'a [f64],
    offsets: Vec<f64>,
    /// The probability less the outcome, at the point last visited. Unlike the probability, it
    /// keeps its digits when the model is sure and right.
    residuals: Vec<f64>,
}

impl Batch<'_> {
    /// Sets the residuals, and returns these rows' part of the mean loss.
    fn visit(&mut self, point: &[f64], width: usize) -> f64 {
        let (rows, values) = (self.features.rows(), &mut self.residuals);
        if self.offsets.is_empty() {
            values.fill(0.0);
        } else {
            values.copy_from_slice(&self.offsets);
        }
        self.features.add_logits(point, width, values);
        let mut loss = 0.0;
        for (row, (&code, share)) in self.codes.iter().zip(self.shares).enumerate() {
            let term = if values.len() == rows {
                two_class_loss(&mut values[row], code == 1)
            } else {
                many_class_loss(&mut values[row..], rows, code as usize)
            };
            loss += share * term;
        }
        loss
    }

    /// Each row's second derivative by the logit of one output: its share times p (1 − p).
    fn curvatures(&self, output: usize) -> impl Iterator<Item = f64> {
        let residuals = &self.residuals[output * self.features.rows()..];
        let curvature = |(share, r): (&f64, &f64)| share * r.abs() * (1.0 - r.abs());
        self.shares.iter().zip(residuals).map(curvature)
    }

    /// Turns a change of the logits into the change of the loss's slope by them.
    fn bend(&self, changes: &mut [f64]) {
        let rows = self.features.rows();
        if changes.len() == rows {
            let pairs = changes.iter_mut().zip(self.curvatures(0));
            return pairs.for_each(|(change, curvature)| *change *= curvature);
        }
        // The mean change under the row's probabilities is its own class's change plus `excess`.
        let (mut own, mut excess) = ([0.0; ROWS], [0.0; ROWS]);
        for (row, &code) in self.codes.iter().enumerate() {
            own[row] = changes[code as usize * rows + row];
        }
        let residuals = self.residuals.chunks_exact(rows);
        for (changes, residuals) in changes.chunks_exact(rows).zip(residuals.clone()) {
            for ((excess, change), residual) in excess.iter_mut().zip(changes).zip(residuals) {
                *excess += residual * change;
            }
        }
        for (changes, residuals) in changes.chunks_exact_mut(rows).zip(residuals) {
            for (row, (change, share)) in changes.iter_mut().zip(self.shares).enumerate() {
                *change = share * residuals[row] * (*change - own[row] - excess[row]);
            }
        }
        // The probability of a row's own class is its residual plus 1.
        for (row, &code) in self.codes.iter().enumerate() {
            changes[code as usize * rows + row] -= self.shares[row] * excess[row];
        }
    }
}

/// A row's loss. Its log odds become its residual.
fn two_class_loss(value: &mut f64, is_second: bool) -> f64 {
    let sign = if is_second { -1.0 } else { 1.0 };
    let against = sign * *value;
    let small = (-against.abs()).exp();
    *value = sign * (if against >= 0.0 { 1.0 } else { small }) / (1.0 + small);
    against.max(0.0) + small.ln_1p()
}

/// A row's loss. Its logits, every `stride`th of `values`, become its residuals.
fn many_class_loss(values: &mut [f64], stride: usize, class: usize) -> f64 {
    let logits = values.iter().step_by(stride);
    let largest = logits.fold(f64::NEG_INFINITY, |most, &logit| most.max(logit));
    let own = values[class * stride] - largest;
    let mut others = 0.0;
    for (index, value) in values.iter_mut().step_by(stride).enumerate() {
        *value = (*value - largest).exp();
        others += if index == class { 0.0 } else { *value };
    }
    let sum = others + std::mem::replace(&mut values[class * stride], -others);
    values.iter_mut().step_by(stride).for_each(|v| *v /= sum);
    if own == 0.0 {
        others.ln_1p()
    } else {
        sum.ln() - own
    }
}

/// The function to minimise. A point has `width` coefficients for each output, the intercept first.
///
/// Derivatives are those at the point last [visited](Self::visit).
pub(super) struct Objective<'a> {
    batches: Vec<Batch<'a>>,
    pub(super) rows: usize,
    pub(super) outputs: usize,
    pub(super) numbers: usize,
    pub(super) width: usize,
    /// The values stored for all rows' features.
    pub(super) stored: usize,
    /// The penalty over the total weight, since the loss is a mean.
    pub(super) penalty: f64,
    /// The logarithm of each class's share.
    log_shares: Vec<f64>,
}

impl<'a> Objective<'a> {
    pub(super) fn new(
        x: &dyn AnyRows,
        encoding: &Encoding,
        outcomes: &Outcomes<'_>,
        (rows, shares): (&[usize], &'a [f64]),
        penalty: f64,
    ) -> Result<Self> {
        let classes = outcomes.masses.len();
        let outputs = if classes == 2 { 1 } else { classes };
        // Residuals and offsets for each row, and about ten vectors as long as a point.
        let per_row = 1 + usize::from(outcomes.offsets.is_some());
        let per_output = (rows.len().saturating_mul(per_row))
            .saturating_add(encoding.width().saturating_mul(10));
        memory::probe::<f64>(WORKSPACE, memory::area(WORKSPACE, outputs, per_output)?)?;

        let batches = parallel::try_map_ranges(rows.len(), ROWS, |range| {
            let (rows, shares) = (&rows[range.clone()], &shares[range]);
            Ok(Batch {
                features: encoding.encode(x, rows)?,
                codes: rows.iter().map(|&row| outcomes.codes[row]).collect(),
                shares,
                offsets: outcomes.offsets_of(rows, outputs),
                residuals: memory::filled(WORKSPACE, rows.len() * outputs, 0.0)?,
            })
        })?;
        let total = outcomes.total();
        let log_share = |mass: &f64| mass.ln() - total.ln();
        Ok(Self {
            stored: batches.iter().map(|batch| batch.features.len()).sum(),
            batches,
            rows: rows.len(),
            outputs,
            numbers: encoding.numbers(),
            width: encoding.width(),
            penalty: (penalty / total).min(MAX_TOTAL),
            log_shares: outcomes.masses.iter().map(log_share).collect(),
        })
    }

    /// The loss of always giving the class shares.
    pub(super) fn entropy(&self) -> f64 {
        self.log_shares.iter().map(|log| -log * log.exp()).sum()
    }

    /// The point that gives the class shares to a row with the mean offsets.
    pub(super) fn origin(&self) -> Vec<f64> {
        let mut intercepts = match self.log_shares[..] {
            [first, second] => vec![second - first],
            _ => self.log_shares.clone(),
        };
        for batch in &self.batches {
            let offsets = batch.offsets.chunks_exact(batch.features.rows());
            for (intercept, offsets) in intercepts.iter_mut().zip(offsets) {
                *intercept -= dot(offsets, batch.shares);
            }
        }
        let mut point = vec![0.0; self.outputs * self.width];
        let places = point.iter_mut().step_by(self.width);
        places.zip(intercepts).for_each(|(at, value)| *at = value);
        point
    }

    /// Moves to `point`, and returns the value there.
    pub(super) fn visit(&mut self, point: &[f64]) -> f64 {
        let (width, size) = (self.width, self.batches_per_task(0));
        let losses = parallel::map_chunks_mut(&mut self.batches, size, |_, batches| {
            let losses = batches.iter_mut().map(|batch| batch.visit(point, width));
            losses.sum::<f64>()
        });
        let squares = point.chunks_exact(width).map(|c| dot(&c[1..], &c[1..]));
        losses.iter().sum::<f64>() + 0.5 * self.penalty * squares.sum::<f64>()
    }

    pub(super) fn gradient(&self, point: &[f64]) -> Result<Vec<f64>> {
        self.pulled_back(point, &|batch, slopes| {
            let rows = batch.features.rows();
            let residuals = batch.residuals.chunks_exact(rows);
            for (slopes, residuals) in slopes.chunks_exact_mut(rows).zip(residuals) {
                for ((slope, share), r) in slopes.iter_mut().zip(batch.shares).zip(residuals) {
                    *slope = share * r;
                }
            }
        })
    }

    /// The Hessian times `direction`.
    pub(super) fn hessian_times(&self, direction: &[f64]) -> Result<Vec<f64>> {
        self.pulled_back(direction, &|batch, changes| {
            batch.features.add_logits(direction, self.width, changes);
            batch.bend(changes);
        })
    }

    /// Parts of one output's Hessian, without the penalty: the `size × size` corner, of which the
    /// lower triangle is filled, and then the rest of the diagonal.
    pub(super) fn hessian_parts(&self, output: usize, size: usize) -> Result<Vec<f64>> {
        self.sum(size * size + self.width - size, &|batch, sums| {
            let curvatures: Vec<f64> = batch.curvatures(output).collect();
            let (corner, diagonal) = sums.split_at_mut(size * size);
            batch.features.add_gram(&curvatures, size, corner, diagonal);
        })
    }

    /// Xᵀ times the values that `fill` writes over zeros, plus the penalty's slope at `point`.
    fn pulled_back(&self, point: &[f64], fill: BatchTask<'_>) -> Result<Vec<f64>> {
        let mut sums = self.sum(point.len(), &|batch, sums| {
            let mut values = vec![0.0; batch.residuals.len()];
            fill(batch, &mut values);
            batch.features.add_transposed(&values, self.width, sums);
        })?;
        let outputs = point.chunks_exact(self.width);
        for (sums, coefficients) in sums.chunks_exact_mut(self.width).zip(outputs) {
            for (sum, coefficient) in sums.iter_mut().zip(coefficients).skip(1) {
                *sum += self.penalty * coefficient;
            }
        }
        Ok(sums)
    }

    /// The `len` totals to which `add` adds each batch.
    fn sum(&self, len: usize, add: BatchTask<'_>) -> Result<Vec<f64>> {
        let size = self.batches_per_task(len);
        let mut parts = parallel::try_map_ranges(self.batches.len(), size, |range| {
            let mut sums = memory::filled(WORKSPACE, len, 0.0)?;
            let batches = self.batches[range].iter();
            batches.for_each(|batch| add(batch, &mut sums));
            Ok(sums)
        })?;
        let mut total = parts.remove(0);
        for part in parts {
            total.iter_mut().zip(part).for_each(|(sum, x)| *sum += x);
        }
        Ok(total)
    }

    /// Enough batches to repay a task that has `len` totals of its own. It does not depend on the
    /// threads, and so neither does any sum.
    fn batches_per_task(&self, len: usize) -> usize {
        const MOST_TASKS: usize = 64;
        let work = self.stored.saturating_mul(self.outputs);
        let affordable = (self.stored / len.max(1)).max(2);
        let tasks = (work / parallel::CHUNK).clamp(1, MOST_TASKS.min(affordable));
        self.batches.len().div_ceil(tasks)
    }
}

type BatchTask<'a> = &'a (dyn Fn(&Batch<'_>, &mut [f64]) + Sync);
