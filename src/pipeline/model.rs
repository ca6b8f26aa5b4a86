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
    /// None or one. A list, because in JSON `Some` of a unit struct loads as `None`.
    #[cfg_attr(
        feature = "serde",
        serde(
            deserialize_with = "stored::list::<_, _, 0, 1>",
            bound(deserialize = "T: serde::Deserialize<'de>")
        )
    )]
    pub(super) preparation: Vec<T>,
    /// One, or one for each bag.
    #[cfg_attr(
        feature = "serde",
        serde(
            deserialize_with = "stored::list::<_, _, 1, { stored::MOST_MEMBERS }>",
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
            let x = Matrix::new("x", x)?;
            let prepared = self.preparation.first().map(|step| prepare(step, x.view()));
            let prepared = prepared.transpose()?;
            let x = prepared
                .as_ref()
                .map_or(x.view(), |prepared| prepared.view());
            for member in &self.members {
                add(&mut sums, member.probabilities(x)?.view(), classes)?;
            }
        }
        Ok(memory::matrix(rows, classes, sums)? / self.members.len() as f64)
    }
}

/// The prepared rows, row-major.
pub(super) fn prepare<F: Float>(
    step: &impl Transform<F>,
    x: ArrayView2<'_, F>,
) -> Result<Array2<F>> {
    const PREPARED: &str = "the prepared rows";
    let prepared = step.transform(x)?;
    input::same_length((PREPARED, prepared.nrows()), ("x", x.nrows()))?;
    input::has_columns(PREPARED, prepared.ncols())?;
    Ok(row_major(prepared))
}

pub(super) fn row_major<F: Float>(x: Array2<F>) -> Array2<F> {
    match x.is_standard_layout() {
        true => x,
        false => x.as_standard_layout().into_owned(),
    }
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
mod stored {
    use std::fmt;
    use std::marker::PhantomData;

    use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

    /// Far more than the bags that anyone trains.
    pub(super) const MOST_MEMBERS: usize = 1 << 20;

    /// A list of `LEAST` to `MOST` values. A user's type may take no bytes, and then the end of the
    /// file would not stop a list whose length is damaged.
    pub(super) fn list<'de, D, T, const LEAST: usize, const MOST: usize>(
        deserializer: D,
    ) -> Result<Vec<T>, D::Error>
    where
        D: Deserializer<'de>,
        T: Deserialize<'de>,
    {
        deserializer.deserialize_seq(List::<T, LEAST, MOST>(PhantomData))
    }

    struct List<T, const LEAST: usize, const MOST: usize>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>, const LEAST: usize, const MOST: usize> Visitor<'de>
        for List<T, LEAST, MOST>
    {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "a list of {LEAST} to {MOST} members")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut saved: A) -> Result<Vec<T>, A::Error> {
            let values = std::iter::from_fn(|| saved.next_element().transpose());
            let values = values.take(MOST + 1).collect::<Result<Vec<T>, _>>()?;
            match (LEAST..=MOST).contains(&values.len()) {
                true => Ok(values),
                false => Err(A::Error::invalid_length(values.len(), &self)),
            }
        }
    }
}
