//! Labelled rows of probabilities or scores, checked.

use std::borrow::Borrow;

use ndarray::{ArrayView1, ArrayView2};

use crate::base::floats::{Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::probability::{ProbabilityTable, ProbabilityVector};
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::{Float, Label, Result};

/// Reads one score, which may be infinite, for each of the `rows` of `actual`.
pub(super) fn read_scores<'s, F: Float>(
    argument: &'static str,
    scores: ArrayView1<'s, F>,
    rows: usize,
) -> Result<Floats<'s>> {
    input::same_length((argument, scores.len()), ("actual", rows))?;
    input::non_empty("actual", rows)?;
    Floats::vector(argument, scores, Allowed::SCORE, Empty::Refuse)
}

/// Reads which rows are positive, and the probability that each was given of being so.
pub(super) fn read_binary<'p, L: Label + Borrow<Q>, Q: Ord + ?Sized, F: Float>(
    actual: ArrayView1<'_, L>,
    probabilities: ArrayView1<'p, F>,
    positive: &Q,
    empty: Empty,
) -> Result<(Sides, ProbabilityVector<'p>)> {
    let rows = ("probabilities", probabilities.len());
    input::same_length(rows, ("actual", actual.len()))?;
    Ok((
        Sides::new("actual", actual, positive, empty)?,
        ProbabilityVector::new("probabilities", probabilities, empty)?,
    ))
}

/// Reads the actual classes and a matrix with a column of probabilities for each of `classes`.
pub(super) fn read_probabilities<'p, L: Label, F: Float>(
    actual: ArrayView1<'_, L>,
    probabilities: ArrayView2<'p, F>,
    classes: impl IntoIterator<Item: Borrow<L>>,
    weights: &Weights<'_>,
) -> Result<(Encoded<L>, ProbabilityTable<'p>)> {
    let matrix = ("probabilities", probabilities.dim());
    let actual = read_actual(actual, matrix, classes, weights)?;
    let classes = actual.classes.len();
    let table = ProbabilityTable::matrix(matrix.0, probabilities, classes, Empty::Refuse)?;
    Ok((actual, table))
}

/// Reads the actual classes that go with a matrix of this name and shape.
pub(super) fn read_actual<L: Label>(
    actual: ArrayView1<'_, L>,
    (matrix, (rows, columns)): (&'static str, (usize, usize)),
    classes: impl IntoIterator<Item: Borrow<L>>,
    weights: &Weights<'_>,
) -> Result<Encoded<L>> {
    input::same_length((matrix, rows), ("actual", actual.len()))?;
    let classes = label::sorted_copies("classes", classes)?;
    input::column_per_class(matrix, columns, classes.len())?;
    Encoded::among("actual", actual, &classes, weights, Empty::Refuse)
}
