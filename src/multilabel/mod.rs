//! Multilabel classification: rows that each have any number of tags, most of them rare.
//!
//! Tags are a matrix of `bool`, with a row for each case and a column for each tag. Scores and
//! decisions have the same shape. Each tag is a two-class problem of its own, so a row's
//! probabilities need not sum to 1. An error names a tag by its column.
//!
//! ```
//! use counterweight::metrics::{BinaryCounts, Ranking, Undefined};
//! use counterweight::multilabel::{LabelCounts, LabelScores};
//! use counterweight::ndarray::array;
//!
//! // No row has the last tag.
//! let tags = array![[true, false, false], [true, true, false], [false, false, false]];
//! let proba = array![[0.9, 0.1, 0.2], [0.8, 0.3, 0.1], [0.4, 0.2, 0.1]];
//!
//! let scores = LabelScores::new(&tags, &proba)?;
//! assert_eq!(scores.macro_average(Ranking::average_precision, Undefined::Skip)?, 1.0);
//!
//! let thresholds = scores.best_thresholds(BinaryCounts::f1)?;
//! assert_eq!(thresholds.thresholds(), [0.8, 0.3, f64::INFINITY]);
//! let counts = LabelCounts::new(&tags, &thresholds.decide(&proba)?)?;
//! assert_eq!(counts.micro().f1(), Some(1.0));
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | split, so that every part has its share of each tag | [`LabelFolds`] |
//! | weight rare tags in training, and correct the probabilities | [`balanced_weights`], [`correct_for_weights`] |
//! | evaluate scores, and choose a threshold for each tag | [`LabelScores`], [`LabelThresholds`] |
//! | evaluate decisions | [`LabelCounts`] |

mod counts;
mod folds;
mod scores;
mod thresholds;
mod weights;

pub use counts::LabelCounts;
pub use folds::LabelFolds;
pub use scores::LabelScores;
pub use thresholds::LabelThresholds;
pub use weights::{balanced_weights, correct_for_weights};

use crate::base::input;
use crate::metrics::{Average, MetricValue, Undefined};
use crate::{Error, Result};

/// Checks that `argument` has a column for each of `tags` tags.
fn column_per_tag(argument: &'static str, found: usize, tags: usize) -> Result<()> {
    if found == tags {
        return Ok(());
    }
    Err(Error::ColumnMismatch {
        argument,
        found,
        expected: tags,
        unit: "tag",
    })
}

/// Checks that `argument` has the shape of `tags`.
fn same_shape(argument: &'static str, found: (usize, usize), tags: (usize, usize)) -> Result<()> {
    input::same_length((argument, found.0), ("tags", tags.0))?;
    column_per_tag(argument, found.1, tags.1)
}

/// The mean of one value for each tag.
fn mean(
    values: impl Iterator<Item = Option<impl MetricValue>>,
    undefined: Undefined,
) -> Result<f64> {
    let mut average = Average::new(undefined);
    for (tag, value) in values.enumerate() {
        average.add(&tag, value, 1.0)?;
    }
    average.finish()
}
