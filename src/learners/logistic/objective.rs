//! The penalised mean log loss of the training rows, and its derivatives.

use super::block::{FeatureBlock, ROWS};
use super::encoding::Encoding;
use super::relevance;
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

/// A block of training rows. Arrays with a value for each row and output are stored output by
/// output.
struct TrainingBlock<'a> {
    features: FeatureBlock,
    codes: Vec<u32>,
    shares: &'a [f64],
    offsets: Vec<f64>,
    /// The probability minus the outcome, at the point last evaluated. Unlike the probability, it
    /// stays accurate when the model is confident and right.
    residuals: Vec<f64>,
}

impl TrainingBlock<'_> {
    /// Sets the residuals, and returns these rows' part of the mean loss.
    fn evaluate(&mut self, point: &[f64], width: usize) -> f64 {
        let (rows, values) = (self.features.rows(), &mut self.residuals);
        if self.offsets.is_empty() {
            values.fill(0.0);
        } else {
            values.copy_from_slice(&self.offsets);
        }
        self.features.add_logits(point, width, values);
        if values.len() == rows {
            return two_class_loss(values, &self.codes, self.shares);
        }
        let mut loss = 0.0;
        for (row, (&code, share)) in self.codes.iter().zip(self.shares).enumerate() {
            loss += share * many_class_loss(&mut values[row..], rows, code as usize);
        }
        loss
    }

    /// Each row's second derivative by the logit of one output: its share times p (1 − p).
    fn curvatures(&self, output: usize) -> impl Iterator<Item = f64> {
        let residuals = &self.residuals[output * self.features.rows()..];
        let curvature = |(share, r): (&f64, &f64)| share * r.abs() * (1.0 - r.abs());
        self.shares.iter().zip(residuals).map(curvature)
    }

    /// Multiplies `changes` of the logits by the Hessian of the loss with respect to the logits.
    fn apply_curvature(&self, changes: &mut [f64]) {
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

/// The sum of each row's loss times its share. `values` holds log odds, and is left with residuals.
///
/// A row's loss is max(z, 0) + ln(1 + e^−|z|), where z is the log odds against its class. Adjacent
/// rows of equal share need only one logarithm, that of the product of their terms. The product is
/// kept less 1, which preserves the digits of tiny losses.
fn two_class_loss(values: &mut [f64], codes: &[u32], shares: &[f64]) -> f64 {
    let (mut loss, mut product_less_one) = (0.0, 0.0_f64);
    for (row, (value, (&code, share))) in
        values.iter_mut().zip(codes.iter().zip(shares)).enumerate()
    {
        let sign = if code == 1 { -1.0 } else { 1.0 };
        let against = sign * *value;
        let small = (-against.abs()).exp();
        *value = sign * (if against >= 0.0 { 1.0 } else { small }) / (1.0 + small);
        loss += share * against.max(0.0);
        product_less_one = product_less_one * (1.0 + small) + small;
        if shares.get(row + 1) != Some(share) {
            loss += share * std::mem::take(&mut product_less_one).ln_1p();
        }
    }
    loss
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
/// Derivatives are those at the point last [evaluated](Self::evaluate).
pub(super) struct Objective<'a> {
    blocks: Vec<TrainingBlock<'a>>,
    pub(super) rows: usize,
    pub(super) outputs: usize,
    pub(super) numbers: usize,
    pub(super) width: usize,
    /// The number of feature values stored for all rows.
    pub(super) stored: usize,
    /// Each feature's penalty over the total weight, since the loss is a mean. The intercept's is 0.
    pub(super) penalties: Vec<f64>,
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

        let blocks = parallel::try_map_ranges(rows.len(), ROWS, |range| {
            let (rows, shares) = (&rows[range.clone()], &shares[range]);
            Ok(TrainingBlock {
                features: encoding.encode(x, rows)?.without_zero_columns(),
                codes: rows.iter().map(|&row| outcomes.codes[row]).collect(),
                shares,
                offsets: outcomes.offsets_of(rows, outputs),
                residuals: memory::filled(WORKSPACE, rows.len() * outputs, 0.0)?,
            })
        })?;
        let total = outcomes.total();
        let mut penalties = vec![(penalty / total).min(MAX_TOTAL); encoding.width()];
        if let (Encoding::Sparse(_), &[first, second]) = (encoding, outcomes.masses) {
            let mut present = vec![[0.0; 2]; penalties.len()];
            for block in &blocks {
                block.features.each_flag(|row, feature, _| {
                    present[feature][block.codes[row] as usize] += block.shares[row] * total;
                });
            }
            for (penalty, present) in penalties.iter_mut().zip(present) {
                *penalty *= relevance::penalty_factor(present, [first, second]);
            }
        }
        penalties[0] = 0.0;
        let log_share = |mass: &f64| mass.ln() - total.ln();
        Ok(Self {
            stored: blocks.iter().map(|block| block.features.len()).sum(),
            blocks,
            rows: rows.len(),
            outputs,
            numbers: encoding.numbers(),
            width: encoding.width(),
            penalties,
            log_shares: outcomes.masses.iter().map(log_share).collect(),
        })
    }

    /// The loss of always predicting the class priors.
    pub(super) fn entropy(&self) -> f64 {
        self.log_shares.iter().map(|log| -log * log.exp()).sum()
    }

    /// The point that predicts the class priors for a row with the mean offsets.
    pub(super) fn origin(&self) -> Vec<f64> {
        let mut intercepts = match self.log_shares[..] {
            [first, second] => vec![second - first],
            _ => self.log_shares.clone(),
        };
        for block in &self.blocks {
            let offsets = block.offsets.chunks_exact(block.features.rows());
            for (intercept, offsets) in intercepts.iter_mut().zip(offsets) {
                *intercept -= dot(offsets, block.shares);
            }
        }
        let mut point = vec![0.0; self.outputs * self.width];
        let places = point.iter_mut().step_by(self.width);
        places.zip(intercepts).for_each(|(at, value)| *at = value);
        point
    }

    /// Moves to `point`, and returns the value there.
    pub(super) fn evaluate(&mut self, point: &[f64]) -> f64 {
        let (width, size) = (self.width, self.blocks_per_task(0));
        let losses = parallel::map_chunks_mut(&mut self.blocks, size, |_, blocks| {
            let losses = blocks.iter_mut().map(|block| block.evaluate(point, width));
            losses.sum::<f64>()
        });
        let terms = point.iter().zip(self.penalties.iter().cycle());
        losses.iter().sum::<f64>() + 0.5 * terms.map(|(c, penalty)| penalty * c * c).sum::<f64>()
    }

    pub(super) fn gradient(&self, point: &[f64]) -> Result<Vec<f64>> {
        self.transposed_product(point, &|block, slopes| {
            let rows = block.features.rows();
            let residuals = block.residuals.chunks_exact(rows);
            for (slopes, residuals) in slopes.chunks_exact_mut(rows).zip(residuals) {
                for ((slope, share), r) in slopes.iter_mut().zip(block.shares).zip(residuals) {
                    *slope = share * r;
                }
            }
        })
    }

    /// The Hessian times `direction`.
    pub(super) fn hessian_times(&self, direction: &[f64]) -> Result<Vec<f64>> {
        self.transposed_product(direction, &|block, changes| {
            block.features.add_logits(direction, self.width, changes);
            block.apply_curvature(changes);
        })
    }

    /// Parts of one output's Hessian, without the penalty: the `size × size` corner, of which the
    /// lower triangle is filled, and then the rest of the diagonal.
    pub(super) fn hessian_parts(&self, output: usize, size: usize) -> Result<Vec<f64>> {
        self.sum(size * size + self.width - size, &|block, sums| {
            let curvatures: Vec<f64> = block.curvatures(output).collect();
            let (corner, diagonal) = sums.split_at_mut(size * size);
            block.features.add_gram(&curvatures, size, corner, diagonal);
        })
    }

    /// Xᵀ times the values that `fill` writes over zeros, plus the penalty's slope at `point`.
    fn transposed_product(&self, point: &[f64], fill: BlockTask<'_>) -> Result<Vec<f64>> {
        let mut sums = self.sum(point.len(), &|block, sums| {
            let mut values = vec![0.0; block.residuals.len()];
            fill(block, &mut values);
            block.features.add_transposed(&values, self.width, sums);
        })?;
        let outputs = point.chunks_exact(self.width);
        for (sums, coefficients) in sums.chunks_exact_mut(self.width).zip(outputs) {
            for ((sum, coefficient), penalty) in
                sums.iter_mut().zip(coefficients).zip(&self.penalties)
            {
                *sum += penalty * coefficient;
            }
        }
        Ok(sums)
    }

    /// The `len` totals to which `add` adds each block.
    fn sum(&self, len: usize, add: BlockTask<'_>) -> Result<Vec<f64>> {
        let size = self.blocks_per_task(len);
        let mut parts = parallel::try_map_ranges(self.blocks.len(), size, |range| {
            let mut sums = memory::filled(WORKSPACE, len, 0.0)?;
            let blocks = self.blocks[range].iter();
            blocks.for_each(|block| add(block, &mut sums));
            Ok(sums)
        })?;
        let mut total = parts.remove(0);
        for part in parts {
            total.iter_mut().zip(part).for_each(|(sum, x)| *sum += x);
        }
        Ok(total)
    }

    /// The number of blocks that makes a task with its own `len` totals worthwhile. It does not
    /// depend on the number of threads, so no sum does.
    fn blocks_per_task(&self, len: usize) -> usize {
        const MOST_TASKS: usize = 64;
        let work = self.stored.saturating_mul(self.outputs);
        let affordable = (self.stored / len.max(1) / 4).max(2);
        let tasks = (work / parallel::CHUNK).clamp(1, MOST_TASKS.min(affordable));
        self.blocks.len().div_ceil(tasks)
    }
}

type BlockTask<'a> = &'a (dyn Fn(&TrainingBlock<'_>, &mut [f64]) + Sync);
