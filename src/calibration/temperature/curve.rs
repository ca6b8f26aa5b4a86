//! The fitted parameters of temperature scaling, and how they map a row.
//!
//! Probabilities and logits are both read as *relative logits*: each logit minus the largest in its
//! row.

use std::ops::Range;

use super::scores::ScoreMatrix;
use crate::base::float;
use crate::calibration::tails::Tails;

/// A logit this far below its row's largest, as after masking, is treated as −∞.
const WIDEST_RANGE: f64 = 1e9;
/// A relative logit below this is masked. The margin allows for a mask of −1e9 in a row whose
/// largest logit is negative.
pub(super) const MASKED: f64 = -0.999 * WIDEST_RANGE;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct TemperatureMap {
    pub(super) temperature: f64,
    pub(super) biases: Vec<f64>,
    /// `None` if the input is logits.
    pub(super) floor: Option<f64>,
    pub(super) tails: Tails,
}

impl TemperatureMap {
    pub(super) fn apply_rows(
        &self,
        scores: &ScoreMatrix<'_>,
        rows: Range<usize>,
        into: &mut [f64],
    ) {
        for (row, values) in rows.zip(into.chunks_exact_mut(self.biases.len())) {
            scores.read_row(row, values);
            self.apply(values);
        }
    }

    /// Turns a checked row of probabilities that sum to 1, or of logits, into calibrated ones.
    #[inline]
    pub(super) fn apply(&self, row: &mut [f64]) {
        if let Some(floor) = self.floor {
            row.iter_mut().for_each(|p| *p = p.max(floor).ln());
        }
        subtract_largest(row);
        for (value, bias) in row.iter_mut().zip(&self.biases) {
            *value = flatten(*value, self.tails) / self.temperature + bias;
        }
        float::softmax(row);
    }
}

/// A relative logit with its tail flattened. A masked class stays masked.
#[inline]
pub(super) fn flatten(logit: f64, tails: Tails) -> f64 {
    if logit > MASKED {
        tails.flatten(logit)
    } else {
        logit
    }
}

/// Subtracts the largest logit, which is finite, from each. The results range from −[`WIDEST_RANGE`]
/// to 0.
#[inline]
pub(super) fn subtract_largest(logits: &mut [f64]) {
    let largest = float::max(logits);
    for logit in logits {
        *logit = (*logit - largest).max(-WIDEST_RANGE);
    }
}
