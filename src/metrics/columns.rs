//! The classes that name a matrix's columns.

use ndarray::{ArrayView1, ArrayView2};

use crate::base::input;
use crate::base::label::{self, Encoded};
use crate::base::probability::ProbabilityRows;
use crate::{Float, Label, Result};

/// Reads the actual classes and a matrix with a column of probabilities for each of `classes`.
pub(super) fn read_probabilities<'p, L: Label, F: Float>(
    actual: ArrayView1<'_, L>,
    probabilities: ArrayView2<'p, F>,
    classes: impl IntoIterator<Item = L>,
) -> Result<(Encoded<L>, ProbabilityRows<'p, F>)> {
    let actual = read_actual(actual, ("probabilities", probabilities.nrows()), classes)?;
    let rows = ProbabilityRows::new("probabilities", probabilities, actual.classes.len())?;
    Ok((actual, rows))
}

/// Reads the actual classes that go with the rows of a matrix.
pub(super) fn read_actual<L: Label>(
    actual: ArrayView1<'_, L>,
    rows: (&'static str, usize),
    classes: impl IntoIterator<Item = L>,
) -> Result<Encoded<L>> {
    input::same_length(rows, ("actual", actual.len()))?;
    Encoded::with_classes(
        "actual",
        actual,
        &label::sorted_classes("classes", classes)?,
    )
}
