//! The fitted numbers of temperature scaling, and what they do to a row.
//!
//! Probabilities and logits are read alike, as *gaps*: distances below the row's largest logit.

use std::ops::Range;

use super::scores::Scores;
use crate::base::float;
use crate::calibration::tails::Tails;

/// A logit this far below its row's largest, as masking leaves it, is as good as −∞.
const WIDEST_GAP: f64 = 1e9;
/// A gap below this is a mask. One of −1e9 comes a little short in a row of negative logits.
pub(super) const MASKED: f64 = -0.999 * WIDEST_GAP;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Curve {
    pub(super) temperature: f64,
    pub(super) biases: Vec<f64>,
    /// `None` if it takes logits.
    pub(super) floor: Option<f64>,
    pub(super) tails: Tails,
}

impl Curve {
    pub(super) fn apply_rows(&self, scores: &Scores<'_>, rows: Range<usize>, into: &mut [f64]) {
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
        into_gaps(row);
        for (value, bias) in row.iter_mut().zip(&self.biases) {
            *value = flatten(*value, self.tails) / self.temperature + bias;
        }
        float::softmax(row);
    }
}

/// A gap with its tail flattened. A masked class stays masked.
#[inline]
pub(super) fn flatten(gap: f64, tails: Tails) -> f64 {
    if gap > MASKED {
        tails.flatten(gap)
    } else {
        gap
    }
}

/// Takes from each logit the largest, which is finite. Each ends from −[`WIDEST_GAP`] to 0.
#[inline]
pub(super) fn into_gaps(logits: &mut [f64]) {
    let largest = float::max(logits);
    for logit in logits {
        *logit = (*logit - largest).max(-WIDEST_GAP);
    }
}
