//! The fitted numbers of temperature scaling, and what they do to a row.
//!
//! Probabilities and logits are read alike, as *gaps*: distances below the row's largest logit.

use std::ops::Range;

use super::scores::Scores;
use crate::base::float;

/// A logit this far below its row's largest, as masking leaves it, is as good as −∞.
pub(super) const WIDEST_GAP: f64 = 1e9;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Curve {
    pub(super) temperature: f64,
    pub(super) biases: Vec<f64>,
    /// `None` if it takes logits.
    pub(super) floor: Option<f64>,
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
            *value = *value / self.temperature + bias;
        }
        float::softmax(row);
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
