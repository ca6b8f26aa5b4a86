//! A threshold for each tag.

use std::fmt;

use ndarray::{Array2, AsArray, Ix2};

use super::column_per_tag;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::Empty;
use crate::base::{memory, table};
use crate::{Float, Result};

/// A threshold for each tag, as [`LabelScores`](super::LabelScores) chooses them.
///
/// They apply to untransformed scores of the same model.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Thresholds", try_from = "stored::Thresholds")
)]
pub struct LabelThresholds {
    pub(super) thresholds: Vec<f64>,
    pub(super) unfitted: Vec<usize>,
}

impl LabelThresholds {
    /// For each tag, the lowest score to flag. +∞ flags nothing.
    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// The tags, ascending, that every row or no row had, and which are therefore flagged always or
    /// never.
    pub fn unfitted(&self) -> &[usize] {
        &self.unfitted
    }

    /// Whether each score reaches its tag's threshold.
    ///
    /// # Errors
    ///
    /// If `scores` does not have a column for each tag, or a score is NaN.
    pub fn decide<'s, F: Float>(&self, scores: impl AsArray<'s, F, Ix2>) -> Result<Array2<bool>> {
        let scores = scores.into();
        column_per_tag("scores", scores.ncols(), self.thresholds.len())?;
        self.reached(&Floats::matrix(
            "scores",
            scores,
            Allowed::SCORE,
            Empty::Allow,
        )?)
    }

    fn reached(&self, scores: &Floats<'_>) -> Result<Array2<bool>> {
        let (tags, precision) = (self.thresholds.len(), scores.precision());
        let reaches = |(cell, score)| precision.reaches(score, self.thresholds[cell % tags]);
        let flags = memory::collect("the decisions", scores.iter().enumerate().map(reaches))?;
        memory::matrix(scores.nrows(), tags, flags)
    }
}

impl fmt::Display for LabelThresholds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![vec!["tag".into(), "threshold".into()]];
        for (tag, &threshold) in self.thresholds.iter().enumerate() {
            let text = match self.unfitted.binary_search(&tag) {
                Ok(_) if threshold < 0.0 => "unfitted: always".into(),
                Ok(_) => "unfitted: never".into(),
                Err(_) => format!("{threshold:?}"),
            };
            rows.push(vec![tag.to_string(), text]);
        }
        table::write(f, &rows)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::LabelThresholds;
    use crate::base::input;
    use crate::base::stored::{Exact, versioned};
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct Thresholds {
            thresholds: Vec<Exact>,
            unfitted: Vec<usize>,
        }
    }

    impl From<LabelThresholds> for Thresholds {
        fn from(value: LabelThresholds) -> Self {
            Self {
                version: 1,
                thresholds: value.thresholds.into_iter().map(Exact).collect(),
                unfitted: value.unfitted,
            }
        }
    }

    impl TryFrom<Thresholds> for LabelThresholds {
        type Error = Error;

        fn try_from(stored: Thresholds) -> Result<Self> {
            let thresholds: Vec<f64> = stored.thresholds.iter().map(|exact| exact.0).collect();
            input::at_least("thresholds", thresholds.len(), 1)?;
            let unfitted = stored.unfitted;
            let is_fixed = |&tag: &usize| thresholds.get(tag).is_some_and(|t| t.is_infinite());
            if !(unfitted.is_sorted_by(|a, b| a < b) && unfitted.iter().all(is_fixed)) {
                let expected = "ascending tags whose thresholds are infinite";
                return Err(Error::parameter("unfitted", unfitted, expected));
            }
            Ok(Self {
                thresholds,
                unfitted,
            })
        }
    }
}
