//! A weight for each tag, and the correction that it needs.

use std::fmt;

use ndarray::{Array2, ArrayView2, AsArray, Ix2};

use super::column_per_tag;
use crate::base::floats::{self, Allowed, Floats};
use crate::base::input::{Empty, Matrix};
use crate::base::{memory, probability, table};
use crate::{Float, Result};

/// For each tag, how much a row that has it counts in training against a row that lacks it. This is
/// the `pos_weight` of PyTorch's binary cross-entropy.
///
/// A weight w multiplies the odds that a model learns by w, and [`correct`](Self::correct) divides
/// them again.
///
/// ```
/// use counterweight::multilabel::LabelWeights;
/// use counterweight::ndarray::array;
///
/// let tags = array![[true, true], [false, true], [false, false], [false, false]];
/// let weights = LabelWeights::balanced(&tags)?;
/// assert_eq!(weights.weights(), [3.0, 1.0]);
///
/// // A model that learnt nothing says 0.5 under these weights.
/// assert_eq!(weights.correct(&array![[0.5, 0.5]])?, array![[0.25, 0.5]]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias = "pos_weight")]
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Weights", try_from = "stored::Weights")
)]
pub struct LabelWeights {
    weights: Vec<f64>,
}

impl LabelWeights {
    /// Weights of your own, such as the square roots of the balanced ones.
    ///
    /// # Errors
    ///
    /// If there is none, or one is outside 1e-100 to 1e100.
    pub fn new<'a, F: Float>(weights: impl AsArray<'a, F>) -> Result<Self> {
        let allowed = Allowed {
            lowest: 1e-100,
            highest: 1e100,
            expected: "a weight from 1e-100 to 1e100",
        };
        let weights = Floats::vector("weights", weights.into(), allowed, Empty::Refuse)?;
        Ok(Self {
            weights: weights.into_f64()?.into_owned(),
        })
    }

    /// The rows that lack each tag over those that have it, so that both sides count alike. A tag
    /// that no row has, or that every row has, gets 1.
    ///
    /// # Errors
    ///
    /// If `tags` is empty.
    pub fn balanced<'a>(tags: impl AsArray<'a, bool, Ix2>) -> Result<Self> {
        Self::balance(tags.into())
    }

    fn balance(tags: ArrayView2<'_, bool>) -> Result<Self> {
        let tags = Matrix::new("tags", tags)?;
        let mut sizes = memory::filled("the weights", tags.ncols(), 0_usize)?;
        for row in tags.rows() {
            (sizes.iter_mut().zip(row)).for_each(|(size, &has)| *size += usize::from(has));
        }
        let weight = |size: usize| match (tags.nrows() - size, size) {
            (0, _) | (_, 0) => 1.0,
            (lack, have) => lack as f64 / have as f64,
        };
        Ok(Self {
            weights: sizes.into_iter().map(weight).collect(),
        })
    }

    /// The weight of each tag.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Moves the probabilities of a model trained with these weights back to the tags' own
    /// prevalences. For logits, subtract the logarithm of each weight.
    ///
    /// # Errors
    ///
    /// If `probabilities` does not hold a probability for each tag.
    pub fn correct<'p, F: Float>(
        &self,
        probabilities: impl AsArray<'p, F, Ix2>,
    ) -> Result<Array2<F>> {
        let (view, tags) = (probabilities.into(), self.weights.len());
        column_per_tag("probabilities", view.ncols(), tags)?;
        let said = Floats::matrix("probabilities", view, probability::RANGE, Empty::Allow)?;
        let corrected = floats::collect(said.nrows(), tags, &|rows, out| {
            for (cell, out) in (rows.start * tags..).zip(out) {
                let p = probability::read(said.get(cell));
                *out = p / (p + (1.0 - p) * self.weights[cell % tags]);
            }
            Ok(())
        })?;
        memory::matrix(said.nrows(), tags, corrected)
    }
}

impl fmt::Display for LabelWeights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![vec!["tag".into(), "weight".into()]];
        let line = |(tag, &weight): (usize, &f64)| vec![tag.to_string(), table::number(f, weight)];
        rows.extend(self.weights.iter().enumerate().map(line));
        table::write(f, &rows)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::LabelWeights;
    use crate::base::stored::Version;
    use crate::{Error, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    pub(super) struct Weights {
        version: Version<1>,
        weights: Vec<f64>,
    }

    impl From<LabelWeights> for Weights {
        fn from(value: LabelWeights) -> Self {
            Self {
                version: Version,
                weights: value.weights,
            }
        }
    }

    impl TryFrom<Weights> for LabelWeights {
        type Error = Error;

        fn try_from(stored: Weights) -> Result<Self> {
            Self::new(&stored.weights)
        }
    }
}
