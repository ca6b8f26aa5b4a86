//! Labelled rows of probabilities or scores, checked.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::ArrayView1;

use crate::base::floats::{Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::probability::ProbabilityVector;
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
    Floats::vector(argument, scores, Allowed::SCORE, Empty::Reject)
}

/// Reads which rows are positive, and each row's predicted probability of being positive.
pub(super) fn read_binary<'p, L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized, F: Float>(
    actual: ArrayView1<'_, L>,
    probabilities: ArrayView1<'p, F>,
    positive: &Q,
    weights: &Weights<'_>,
    empty: Empty,
) -> Result<(Sides, ProbabilityVector<'p>)> {
    let rows = ("probabilities", probabilities.len());
    input::same_length(rows, ("actual", actual.len()))?;
    Ok((
        Sides::named("actual", actual, positive, weights, empty)?,
        ProbabilityVector::new("probabilities", probabilities, empty)?,
    ))
}

/// Reads the actual classes that go with a matrix of this name and shape, whose columns `classes`
/// names. Also returns the column of each class, in sorted order.
pub(super) fn read_actual<L: Label>(
    actual: ArrayView1<'_, L>,
    (matrix, (rows, found)): (&'static str, (usize, usize)),
    classes: impl IntoIterator<Item: Borrow<L>>,
    weights: &Weights<'_>,
) -> Result<(Encoded<L>, Vec<usize>)> {
    input::same_length((matrix, rows), ("actual", actual.len()))?;
    let named = classes.into_iter().map(|class| L::clone(class.borrow()));
    let (classes, columns) = label::sorted_pairs("classes", named.zip(0..))?;
    input::column_per_class(matrix, found, classes.len())?;
    let actual = Encoded::among("actual", actual, &classes, weights, Empty::Reject)?;
    Ok((actual, columns))
}
