//! From labelled rows to a saved classifier, with calibrated probabilities and decisions by cost or
//! with a guarantee.
//!
//! ```
//! use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
//! use counterweight::ndarray::{Array2, array};
//! use counterweight::pipeline::{Logistic, Pipeline};
//!
//! let x = Array2::from_shape_fn((2000, 1), |(i, _)| (i % 101) as f64);
//! let y: Vec<bool> = (0..2000).map(|i| i % 101 + i % 40 > 110).collect();
//! let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
//!
//! let fitted = Pipeline::new(Logistic::new()).balanced_weights().fit_binary(&x, &y, &true, costs, 42)?;
//! println!("{fitted}");
//! assert_eq!(fitted.decide(&array![[50.0], [90.0]])?, array![false, true]);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! | You have | Use | It gives |
//! |---|---|---|
//! | labelled rows, and several ideas | [`compare`] or [`compare_multiclass`] | a [`Comparison`], which fits its choice |
//! | one idea to measure | [`Pipeline::cross_validate`] | an [`OutOfFold`] for each repeat |
//! | labelled rows | [`Pipeline`], over [`Logistic`], [`Boosted`] or any [`Learner`] | [`Fitted`] or [`MulticlassFitted`] |
//! | the scores of a model trained elsewhere | [`Policy`] or [`MulticlassPolicy`] | probabilities and decisions |
//! | labels that arrive in production | [`Adaptive`] | a threshold that follows them |
//!
//! Combining these steps by hand invites data leakage and other silent errors, so a pipeline always
//! does the following:
//!
//! - Preparation, samplers and class weights see training rows only.
//! - Every step knows the categories of the table, and those that any other step declares.
//! - Duplicate rows stay in the same fold, and count once as evidence.
//! - Samplers standardise the columns. The learner gets shuffled rows, with sampling weights scaled
//!   to a mean of 1.
//! - Probabilities are either calibrated on held-out rows or corrected for the rebalancing, never
//!   both.
//! - Out-of-fold scores are brought to the served model's scale before they are pooled.
//! - A guarantee is set on held-out rows scored by the served model itself. It applies to that
//!   model's raw scores, so no later adjustment of the probabilities can void it.

mod alignment;
mod backtest;
mod batch;
mod checks;
mod compare;
mod cross_fit;
mod fit;
mod fitted;
mod model;
mod notes;
mod options;
mod out_of_fold;
mod pooled;
mod recipe;
mod run;
mod run_rows;
mod steps;

pub use compare::{Comparison, Measure, compare, compare_multiclass};
pub use fitted::{Fitted, MulticlassFitted};
pub use options::FitOptions;
pub use out_of_fold::OutOfFold;
pub use recipe::Pipeline;

pub use crate::learners::{
    AnyModel, Boosted, BoostedModel, Classifier, Learner, Logistic, LogisticModel, Training,
    Transform,
};
pub use crate::policy::{Adaptive, ColumnCosts, MulticlassPolicy, Policy, RecallFloors, Rule};
