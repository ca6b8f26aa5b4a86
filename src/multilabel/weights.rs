//! A weight for each tag, and the correction that it needs.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, AsArray, Ix2};

use super::column_per_tag;
use crate::base::floats::{self, Allowed, Floats};
use crate::base::input::{Empty, Matrix};
use crate::base::{memory, probability};
use crate::{Float, Result};

const WEIGHT: Allowed = Allowed {
    lowest: 1e-100,
    highest: 1e100,
    expected: "a weight from 1e-100 to 1e100",
};

/// For each tag, its negative rows over its positive rows: the weight that a positive row needs in
/// training for both classes to count equally. This is the `pos_weight` of PyTorch's binary
/// cross-entropy. A tag that no row has, or that every row has, gets 1.
///
/// A weight w multiplies the odds that a model learns by w, and [`correct_for_weights`] divides
/// them again.
///
/// ```
/// use counterweight::multilabel::{balanced_weights, correct_for_weights};
/// use counterweight::ndarray::array;
///
/// let tags = array![[true, true], [false, true], [false, false], [false, false]];
/// let weights = balanced_weights(&tags)?;
/// assert_eq!(weights, array![3.0, 1.0]);
///
/// // A model that learnt nothing predicts 0.5 under these weights.
/// assert_eq!(correct_for_weights(&array![[0.5, 0.5]], &weights)?, array![[0.25, 0.5]]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// If `tags` is empty.
#[doc(alias = "pos_weight")]
pub fn balanced_weights<'a>(tags: impl AsArray<'a, bool, Ix2>) -> Result<Array1<f64>> {
    balance(tags.into())
}

fn balance(tags: ArrayView2<'_, bool>) -> Result<Array1<f64>> {
    let tags = Matrix::new("tags", tags)?;
    let mut sizes = memory::filled("the weights", tags.ncols(), 0_usize)?;
    for row in tags.rows() {
        (sizes.iter_mut().zip(row)).for_each(|(size, &has)| *size += usize::from(has));
    }
    let weight = |size: usize| match (tags.nrows() - size, size) {
        (0, _) | (_, 0) => 1.0,
        (lack, have) => lack as f64 / have as f64,
    };
    Ok(sizes.into_iter().map(weight).collect())
}

/// Moves the probabilities of a model that was trained with a weight for each tag back to the tags'
/// own prevalences. The weights may be [balanced](balanced_weights) or any others, such as their
/// square roots. For logits, subtract the logarithm of each weight.
///
/// # Errors
///
/// If there is no weight, one is outside 1e-100 to 1e100, or `probabilities` does not hold a
/// probability for each tag.
pub fn correct_for_weights<'p, 'w, F: Float, W: Float>(
    probabilities: impl AsArray<'p, F, Ix2>,
    weights: impl AsArray<'w, W>,
) -> Result<Array2<F>> {
    let weights = Floats::vector("weights", weights.into(), WEIGHT, Empty::Reject)?;
    let (view, tags) = (probabilities.into(), weights.len());
    column_per_tag("probabilities", view.ncols(), tags)?;
    let predicted = Floats::matrix("probabilities", view, probability::RANGE, Empty::Allow)?;
    let corrected = floats::collect(predicted.nrows(), tags, &|rows, into| {
        correct_rows(&predicted, &weights, rows, into);
        Ok(())
    })?;
    memory::matrix(predicted.nrows(), tags, corrected)
}

fn correct_rows(
    predicted: &Floats<'_>,
    weights: &Floats<'_>,
    rows: Range<usize>,
    into: &mut [f64],
) {
    for (row, into) in rows.zip(into.chunks_exact_mut(weights.len())) {
        let predicted = predicted.row(row).map(probability::read);
        for ((corrected, p), weight) in into.iter_mut().zip(predicted).zip(weights.iter()) {
            *corrected = p / (p + (1.0 - p) * weight);
        }
    }
}
