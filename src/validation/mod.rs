//! Measures a model on rows that it has not seen, without losing rare classes.
//!
//! Split first, and resample only the training part. Oversampling before the split leaks duplicates
//! and interpolations of test rows into training, and the metrics then reward memorising.
//! [`Pipeline::cross_validate`](crate::pipeline::Pipeline::cross_validate) does these in the right
//! order, on any splits from here, and undoes the sampler's effect on the probabilities:
//!
//! ```
//! use counterweight::metrics;
//! use counterweight::ndarray::{Array1, Array2, Axis};
//! use counterweight::pipeline::{FitOptions, Logistic, Pipeline};
//! use counterweight::resampling::Smote;
//! use counterweight::validation::{Bootstrap, StratifiedKFold};
//!
//! let x = Array2::from_shape_fn((200, 1), |(row, _)| row as f64);
//! let y = Array1::from_shape_fn(200, |row| row > 140 && row % 3 == 0);
//!
//! let splits = StratifiedKFold::new().folds(5).split(&y, 1)?;
//! let pipeline = Pipeline::new(Logistic::new()).sampler(Smote::new());
//! let repeats = pipeline.cross_validate(&x, &y, FitOptions::new(2).splits(&splits))?;
//!
//! let p = repeats[0].probabilities_of(&true)?;
//! let auc = |rows: &[usize]| {
//!     metrics::roc_auc(&y.select(Axis(0), rows), &p.select(Axis(0), rows), &true)
//! };
//! assert!(Bootstrap::new().interval(&y, auc, 3)?.lower() > 0.7);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | hold out one test set | [`StratifiedSplit`] |
//! | test on every row in turn, once or repeatedly | [`StratifiedKFold`] |
//! | keep the rows of a patient or an account together | `split_groups` on either |
//! | train on the past and test on what follows | [`TimeSplit`] |
//! | split in a way of your own | [`Split::new`] |
//! | predict the test rows, resampling inside each training part | [`Pipeline::cross_validate`](crate::pipeline::Pipeline::cross_validate) |
//! | put a confidence interval on any metric, or on the difference between two models | [`Bootstrap`] |
//!
//! Out-of-fold predictions are also the rows on which to fit a [calibrator](crate::calibration) or
//! choose a threshold. Once they have been used for that, judge the result on other rows.

mod bootstrap;
mod groups;
mod holdout;
mod k_fold;
pub(crate) mod limits;
mod split;
mod strata;
mod structure;
mod time;

pub use bootstrap::Bootstrap;
pub(crate) use groups::number_by_first_row;
pub use holdout::StratifiedSplit;
pub use k_fold::StratifiedKFold;
pub use split::Split;
pub(crate) use structure::{Structure, read_times};
pub use time::TimeSplit;
