//! Measures a model on rows that it has not seen, without losing rare classes.
//!
//! Split first, and resample only the training part. Oversampling before the split puts copies and
//! blends of test rows into training, and the scores then reward memory. [`CrossValidation`] does
//! these in the right order and undoes the sampler's effect on the probabilities:
//!
//! ```
//! use counterweight::metrics;
//! use counterweight::ndarray::{Array1, Array2, Axis};
//! use counterweight::resampling::Smote;
//! use counterweight::validation::{Bootstrap, CrossValidation, Fold, StratifiedKFold};
//!
//! /// Any model goes here. This one is the share of positives among the nearby training rows.
//! fn model(fold: &Fold<f64, bool>) -> counterweight::Result<Array1<f64>> {
//!     let (x, y) = (fold.x_train(), fold.y_train());
//!     Ok(fold.x_test().column(0).mapv(|at| {
//!         let near = || (0..y.len()).filter(|&row| (x[[row, 0]] - at).abs() < 20.0);
//!         near().filter(|&row| y[row]).count() as f64 / near().count() as f64
//!     }))
//! }
//!
//! let x = Array2::from_shape_fn((200, 1), |(row, _)| row as f64);
//! let y = Array1::from_shape_fn(200, |row| row > 140 && row % 3 == 0);
//!
//! let splits = StratifiedKFold::new().folds(5).split(&y, 1)?;
//! let predicted = CrossValidation::new(&splits)
//!     .sampler(Smote::new())
//!     .predict_binary(&x, &y, &true, model, 2)?;
//!
//! let p = predicted.probabilities_of(&true)?;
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
//! | predict the test rows, resampling inside each training part | [`CrossValidation`] |
//! | put an interval on any metric, or on the gap between two models | [`Bootstrap`] |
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
mod time;

pub use bootstrap::Bootstrap;
pub use holdout::StratifiedSplit;
pub use k_fold::StratifiedKFold;
pub use split::Split;
pub use time::TimeSplit;
