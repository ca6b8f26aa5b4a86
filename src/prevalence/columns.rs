//! Puts a model's columns in class order.

use ndarray::{Array2, AsArray, Ix2};

use crate::base::{input, label, memory};
use crate::{Error, Float, Label, Result};

/// Reorders the columns of a model's output into sorted class order. Calls that take no list of
/// classes expect it, such as [`PriorShift::apply`](super::PriorShift::apply) and the estimators.
///
/// `classes` names the columns as they stand. The values can be probabilities, logits or scores.
///
/// ```
/// use counterweight::{ndarray::array, prevalence::sort_columns};
///
/// let sorted = sort_columns(&array![[0.9, 0.1]], ["ok", "fraud"])?;
/// assert_eq!(sorted, array![[0.1, 0.9]]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// If a class is named twice, or there is not one class for each column.
pub fn sort_columns<'a, F: Float, L: Label>(
    scores: impl AsArray<'a, F, Ix2>,
    classes: impl IntoIterator<Item = L>,
) -> Result<Array2<F>> {
    let scores = scores.into();
    input::has_columns("scores", scores.ncols())?;
    let (_, order) = label::sorted_pairs("classes", classes.into_iter().zip(0_usize..))?;
    if order.len() != scores.ncols() {
        let (found, expected) = (scores.ncols(), order.len());
        return Err(Error::ColumnMismatch {
            argument: "scores",
            found,
            expected,
            unit: "class",
        });
    }
    let mut sorted = memory::with_capacity("the result", scores.len())?;
    for row in scores.rows() {
        sorted.extend(order.iter().map(|&column| row[column]));
    }
    memory::matrix(scores.nrows(), scores.ncols(), sorted)
}
