//! A preparation and the models behind it, as one scorer.

use ndarray::{Array2, ArrayView2};

use super::{Classifier, Transform};
use crate::base::input::{self, Empty, Matrix};
use crate::base::memory;
use crate::base::probability::ProbabilityTable;
use crate::{Error, Float, Result};

/// How errors name what a model returned.
const PREDICTIONS: &str = "the model's probabilities";

/// What training leaves.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub(super) struct Trained<M, T> {
    /// Those of the input, before any preparation.
    pub(super) columns: usize,
    /// Applied in order. A list, because in JSON `Some` of a unit struct loads as `None`.
    pub(super) preparation: Vec<T>,
    /// One, or one for each bag.
    #[cfg_attr(
        feature = "serde",
        serde(
            deserialize_with = "not_empty",
            bound(deserialize = "M: serde::Deserialize<'de>")
        )
    )]
    pub(super) members: Vec<M>,
}

impl<M, T> Trained<M, T> {
    /// The members' mean probabilities of `classes` classes, checked.
    pub(super) fn scores<F: Float>(
        &self,
        x: ArrayView2<'_, F>,
        classes: usize,
    ) -> Result<Array2<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        const WHAT: &str = "the scores";
        if x.ncols() != self.columns {
            return Err(Error::ColumnMismatch {
                argument: "x",
                found: x.ncols(),
                expected: self.columns,
                unit: "column that the pipeline was fitted on",
            });
        }
        let rows = x.nrows();
        let mut sums = memory::filled(WHAT, memory::area(WHAT, rows, classes)?, 0.0)?;
        // Few models expect an empty batch.
        if rows > 0 {
            let mut x = Matrix::new("x", x)?;
            for step in &self.preparation {
                x = prepare(step, x.view())?;
            }
            for member in &self.members {
                add(&mut sums, member.probabilities(x.view())?.view(), classes)?;
            }
        }
        Ok(memory::matrix(rows, classes, sums)? / self.members.len() as f64)
    }
}

/// The prepared rows, row-major.
pub(super) fn prepare<F: Float>(
    step: &impl Transform<F>,
    x: ArrayView2<'_, F>,
) -> Result<Matrix<'static, F>> {
    const PREPARED: &str = "the prepared rows";
    let prepared = step.transform(x)?;
    input::same_length((PREPARED, prepared.nrows()), ("x", x.nrows()))?;
    let prepared = Matrix::new(PREPARED, prepared.view())?;
    let values = memory::collect(PREPARED, prepared.values().iter().copied())?;
    Ok(Matrix::from_values(values, prepared.ncols()))
}

fn add(sums: &mut [f64], said: ArrayView2<'_, f64>, classes: usize) -> Result<()> {
    input::same_length((PREDICTIONS, said.nrows()), ("x", sums.len() / classes))?;
    let said = ProbabilityTable::matrix(PREDICTIONS, said, classes, Empty::Refuse)?;
    for (row, sums) in sums.chunks_exact_mut(classes).enumerate() {
        (sums.iter_mut().zip(said.unnormalized(row))).for_each(|(sum, p)| *sum += p);
    }
    Ok(())
}

#[cfg(feature = "serde")]
fn not_empty<'de, D: serde::Deserializer<'de>, M: serde::Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<M>, D::Error> {
    let members: Vec<M> = serde::Deserialize::deserialize(deserializer)?;
    input::at_least("members", members.len(), 1).map_err(serde::de::Error::custom)?;
    Ok(members)
}
