//! Bounds the influence of one row on a mean probability.
//!
//! A rare class's probabilities may all lie below 0.05, and one stray 1 then outweighs a hundred
//! rows of that class. Validation and new rows are capped alike, so the count stays unbiased.

use crate::prevalence::sample::{ValidationRows, first_largest};

/// Fewer validation rows say too little about the range of the probabilities.
const FEWEST_ROWS: f64 = 100.0;

/// The highest probability that counts for each class.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Caps(pub(super) Vec<f64>);

impl Caps {
    pub(super) fn none(classes: usize) -> Self {
        Self(vec![1.0; classes])
    }

    /// Each cap is the top of the range of a class's probabilities plus the width of that range.
    /// The range leaves out one mistake at each end. The lightest row counts as one row, at any
    /// scale of weights.
    pub(super) fn fit(ValidationRows { sample, codes, .. }: &ValidationRows<'_>) -> Self {
        let weights = (0..sample.rows).map(|row| sample.weights.get(row));
        let present = weights.enumerate().filter(|&(_, weight)| weight > 0.0);
        let lightest = (present.clone()).fold(f64::INFINITY, |least, (_, w)| least.min(w));
        if sample.size / lightest < FEWEST_ROWS {
            return Self::none(sample.classes);
        }
        // For each class, the largest p and −p, each with and without one mistake.
        let mut ends = vec![[[f64::NEG_INFINITY; 2]; 2]; sample.classes];
        let mut values = vec![0.0; sample.classes];
        for (row, weight) in present {
            sample.read_row(row, &mut values);
            let is_repeated = weight >= 2.0 * lightest;
            for (class, (ends, &p)) in ends.iter_mut().zip(&values).enumerate() {
                let is_own = class == codes[row] as usize;
                for ([first, second], (value, is_right)) in
                    ends.iter_mut().zip([(p, is_own), (-p, !is_own)])
                {
                    let stands = is_right || is_repeated;
                    *second = second.max(if stands { value } else { first.min(value) });
                    *first = first.max(value);
                }
            }
        }
        let cap = |[[_, high], [_, negated_low]]: [[f64; 2]; 2]| match high + negated_low {
            width if width > 0.0 => (high + width).min(1.0),
            _ => 1.0,
        };
        Self(ends.into_iter().map(cap).collect())
    }

    /// Caps a row. The excess goes to the class with the most room, so the row still sums to 1.
    #[inline]
    pub(super) fn apply(&self, row: &mut [f64]) {
        if row
            .iter()
            .zip(&self.0)
            .all(|(p, &cap)| *p <= cap || cap == 1.0)
        {
            return;
        }
        let room: Vec<f64> = row.iter().zip(&self.0).map(|(p, cap)| cap - p).collect();
        let excess: f64 = room.iter().map(|room| (-room).max(0.0)).sum();
        (row.iter_mut().zip(&self.0)).for_each(|(p, cap)| *p = p.min(*cap));
        row[first_largest(&room)] += excess;
    }
}
