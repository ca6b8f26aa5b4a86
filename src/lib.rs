//! Classification when some classes are rare: measure it fairly, rebalance the training data, undo
//! what that does to probabilities, and decide by cost.
//!
//! The crate trains no models. It serves the steps around any model, over [`ndarray`] views:
//!
//! ```
//! use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
//! use counterweight::metrics::BinaryCounts;
//! use counterweight::ndarray::Array2;
//! use counterweight::resampling::{Resample, Smote};
//!
//! // Training rows, of which 1 in 20 is a fraud.
//! let x = Array2::from_shape_fn((1000, 3), |(i, j)| (i * (j + 7) % 101) as f64);
//! let y = [vec!["fraud"; 50], vec!["ok"; 950]].concat();
//! let balanced = Smote::new().resample(&x, &y, 42)?;
//!
//! // A model trained on `balanced.x()` and `balanced.y()` overstates fraud.
//! let said = [0.20_f64, 0.55, 0.70, 0.95];
//! let p = balanced.correction().apply_binary(&said, &"fraud")?;
//! assert!((p[2] - 0.109375).abs() < 1e-12);
//!
//! // A missed fraud costs as much as nine false alarms.
//! let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
//! let flagged = costs.decide(&p)?;
//!
//! let actual = ["ok", "ok", "ok", "fraud"];
//! let outcome = BinaryCounts::from_decisions(&actual, &flagged, &"fraud")?;
//! assert_eq!((outcome.recall(), outcome.precision()), (Some(1.0), Some(0.5)));
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! Rebalancing distorts probabilities, so whatever rebalances also hands back its `correction()`.
//! Weights, samplers and estimates all give the same type, a [`PriorShift`](prevalence::PriorShift).
//! After SMOTE it is an approximation, so [calibrate](calibration) if you can spare held-out rows.
//!
//! | Module | For |
//! |---|---|
//! | **[`prevalence`]** | class shares, moving probabilities between them, estimating them without labels |
//! | **[`metrics`]** | confusion matrices, curves, exact best thresholds, intervals |
//! | **[`weighting`]** | class weights, logit adjustment, focal loss |
//! | **[`resampling`]** | SMOTE and its family, undersampling, cleaning, balanced batches and bags |
//! | **[`cost`]** | decisions of least expected cost, and what decisions did cost |
//! | [`calibration`] | Platt, beta, isotonic and temperature scaling |
//! | [`validation`] | stratified splits, cross-validation that cannot leak, bootstrap intervals |
//! | [`neighbors`] | the exact search that the samplers share |
//!
//! The [manual] says [which tool to use when](manual::guide), and maps the names of
//! [imbalanced-learn and scikit-learn](manual::migration) to these.
//!
//! # Arrays
//!
//! An argument of type `impl AsArray` takes `&array`, a view, `&vec` or a slice. An `&ArrayRef`
//! needs `.view()`. Every memory layout gives the same result. Features, scores and probabilities
//! are `f32` or `f64` and come back in the same type, row-major. Sums and metrics are `f64`.
//!
//! # Labels
//!
//! A [`Label`] is any ordered type: an integer, `bool`, a string, an enum. Classes are kept in
//! sorted order, and a matrix of probabilities has its columns in that order;
//! [`sort_columns`](prevalence::sort_columns) converts from another. You always name the positive
//! class, by reference: `&"fraud"` for `&str` labels, and `"fraud"` for `String` labels.
//! Floats are not ordered, so convert labels such as 0.0 and 1.0 to integers first.
//!
//! Beside actual labels, a list of classes may hold values or references, so any `classes()` fits
//! as it is. A call that has only the list, such as
//! [`Prevalence::uniform`](prevalence::Prevalence::uniform), takes its label type from it: pass
//! `classes().to_vec()`, or the labels will be references.
//!
//! # Probabilities
//!
//! They are accepted as models emit them. Exact 0 and 1 are fine, and a value up to 1e-6 outside
//! that range is read as the nearer end. A row of K probabilities may miss a sum of 1 by 0.005 × K,
//! and by at most 0.05, which allows for rounding to two decimals; it is then renormalised. Logits,
//! percentages and NaN are refused, with the row and the likely cause.
//!
//! # Sample weights
//!
//! Whatever computes a statistic from rows has a form named `weighted` or `…_weighted`. Weights are
//! finite and at least 0, with a total above 0 and at most 1e300. A weight of 3 counts as three
//! copies of the row, and a row of weight 0 keeps its class in the list and adds nothing else.
//! Scaling all weights changes no rate. Methods that need a sample size, such as intervals, say how
//! they read weights.
//!
//! # Errors and randomness
//!
//! Bad input gives an [`Error`] that names the argument, row or class and says what to do. No value
//! makes a call panic, and a ratio with an empty denominator is `None`, never 0.
//!
//! Randomness comes from a `seed: u64` argument. The same input and seed give the same bits for any
//! thread count, SIMD level and feature set.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `parallel` | yes | threads, on the `rayon` pool that you call from |
//! | `simd` | yes | vector instructions for the neighbour search, chosen at run time by `fearless_simd` |
//! | `serde` | no | saving and loading what you fit: see [stored values](manual::interop#saving-what-you-fit) |

#![forbid(unsafe_code)]

mod base;

pub mod calibration;
pub mod cost;
#[cfg(any(doc, doctest))]
pub mod manual;
pub mod metrics;
pub mod multilabel;
pub mod neighbors;
pub mod pipeline;
#[cfg(feature = "plot")]
pub mod plot;
pub mod prevalence;
pub mod resampling;
pub mod validation;
pub mod weighting;

pub use base::error::{Error, Result};
pub use base::float::Float;
pub use base::interval::Interval;
pub use base::label::Label;
pub use ndarray;
