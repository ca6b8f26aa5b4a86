//! Counts of predictions with no adjustment.

use ndarray::Ix2;

use super::sample::{ProbabilityRows, first_largest};
use super::uncertainty::NewRows;
use super::{Prevalence, floor};
use crate::base::label;
use crate::data::Weighted;
use crate::{Float, Label, Result};

/// Counts a model's predictions as if they were the truth: the baseline that the other estimators
/// improve on.
///
/// The result is biased towards the class prior that the model was trained on. A model that flags
/// 10% of the negatives reports at least 10% positives, however few there are. For labels that are
/// already predicted, [`Prevalence::from_labels`] is the hard count. As in every
/// [estimate](super#without-labels), no share is 0.
///
/// ```
/// use counterweight::{ndarray::array, prevalence::ClassifyAndCount};
///
/// let probabilities = array![[0.75, 0.25], [0.25, 0.75], [0.25, 0.75], [0.25, 0.75]];
/// let hard = ClassifyAndCount::hard().estimate(&probabilities, ["fraud", "ok"])?;
/// assert_eq!(hard.get(&"fraud"), Some(0.25));
/// let soft = ClassifyAndCount::soft().estimate(&probabilities, ["fraud", "ok"])?;
/// assert_eq!(soft.get(&"fraud"), Some(0.375));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ClassifyAndCount {
    soft: bool,
}

impl ClassifyAndCount {
    /// Counts each row for its most probable class; on a tie, that of the first column. Known as CC.
    pub fn hard() -> Self {
        Self { soft: false }
    }

    /// Takes the mean of each class's probability. Known as PCC.
    pub fn soft() -> Self {
        Self { soft: true }
    }

    /// Counts [probabilities](crate#probabilities), which may be [`Weighted`]. `classes` names their
    /// columns, in the order given.
    ///
    /// # Errors
    ///
    /// If a class is named twice, or `probabilities` is empty, has the wrong number of columns or
    /// does not hold probabilities.
    pub fn estimate<'a, F: Float, L: Label>(
        &self,
        probabilities: impl Into<Weighted<'a, F, Ix2>>,
        classes: impl IntoIterator<Item = L>,
    ) -> Result<Prevalence<L>> {
        let (classes, columns) =
            label::sorted_pairs("classes", classes.into_iter().zip(0_usize..))?;
        let sample = ProbabilityRows::matrix("probabilities", probabilities.into(), classes.len())?;
        let by_column = self.masses(&sample);
        let masses = Vec::from_iter(columns.iter().map(|&column| by_column[column]));
        let size = sample.design().sizes(0, &mut |_| ())[0];
        let new_rows = NewRows::new(&sample.weights, size);
        Ok(floor::prevalence(&classes, &masses, new_rows, |_| 0.0))
    }

    fn masses(&self, sample: &ProbabilityRows<'_>) -> Vec<f64> {
        if self.soft {
            return sample.mean(|_| ());
        }
        sample.sum(sample.classes, |rows, masses| {
            let mut values = vec![0.0; sample.classes];
            for row in rows {
                sample.read_row(row, &mut values);
                masses[first_largest(&values)] += sample.weights.get(row);
            }
        })
    }
}
