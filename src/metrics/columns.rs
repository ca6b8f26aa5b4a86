//! Labelled rows of probabilities or scores, checked.

use std::borrow::Borrow;

use ndarray::{ArrayView1, ArrayView2};

use crate::base::input;
use crate::base::label::{self, Encoded};
use crate::base::probability::{Probabilities, ProbabilityRows};
use crate::{Float, Label, Result};

/// Reads which rows are positive, and the probability that each was given of being so.
pub(super) fn read_binary<'p, L: Label + Borrow<Q>, Q: Ord + ?Sized, F: Float>(
    actual: ArrayView1<'_, L>,
    probabilities: ArrayView1<'p, F>,
    positive: &Q,
) -> Result<(Vec<bool>, Probabilities<'p, F>)> {
    let rows = ("probabilities", probabilities.len());
    input::same_length(rows, ("actual", actual.len()))?;
    Ok((
        label::positives("actual", actual, positive)?,
        Probabilities::new("probabilities", probabilities)?,
    ))
}

/// Reads the actual classes and a matrix with a column of probabilities for each of `classes`.
pub(super) fn read_probabilities<'p, L: Label, F: Float>(
    actual: ArrayView1<'_, L>,
    probabilities: ArrayView2<'p, F>,
    classes: impl IntoIterator<Item: Borrow<L>>,
) -> Result<(Encoded<L>, ProbabilityRows<'p, F>)> {
    let actual = read_actual(actual, ("probabilities", probabilities.dim()), classes)?;
    let rows = ProbabilityRows::new("probabilities", probabilities, actual.classes.len())?;
    Ok((actual, rows))
}

/// Reads the actual classes that go with a matrix of this name and shape.
pub(super) fn read_actual<L: Label>(
    actual: ArrayView1<'_, L>,
    (matrix, (rows, columns)): (&'static str, (usize, usize)),
    classes: impl IntoIterator<Item: Borrow<L>>,
) -> Result<Encoded<L>> {
    input::same_length((matrix, rows), ("actual", actual.len()))?;
    let classes = label::sorted_copies("classes", classes)?;
    input::column_per_class(matrix, columns, classes.len())?;
    Encoded::with_classes("actual", actual, &classes)
}
