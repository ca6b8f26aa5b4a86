//! Classification when some classes are rare: measure it fairly, rebalance the training data, undo
//! what that does to probabilities, and decide by cost or with a promise that holds on new rows.
//!
//! ```
//! use counterweight::metrics::Guarantee;
//! use counterweight::ndarray::Array2;
//! use counterweight::pipeline::{Logistic, Pipeline};
//! use counterweight::resampling::Smote;
//!
//! // Labelled rows, of which about 1 in 10 is a fraud.
//! let x = Array2::from_shape_fn((2000, 3), |(i, j)| (i * (j + 7) % 101) as f64);
//! let label = |i: usize| if x[[i, 0]] + (i % 40) as f64 > 110.0 { "fraud" } else { "ok" };
//! let y: Vec<&str> = (0..2000).map(label).collect();
//!
//! // Rebalance, train, calibrate, and set a threshold that catches 90% of new frauds.
//! let pipeline = Pipeline::new(Logistic::new()).sampler(Smote::new());
//! let fitted = pipeline.fit_binary(&x, &y, &"fraud", Guarantee::recall(0.9), 42)?;
//!
//! let new = Array2::from_shape_vec((2, 3), vec![7.0, 8.0, 9.0, 98.0, 11.0, 25.0])?;
//! assert_eq!(fitted.decide(&new)?.to_vec(), [false, true]);
//! assert!(fitted.probabilities(&new)?[0] < 0.01);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`pipeline`] works with any learner, and a [`Policy`](pipeline::Policy) with a model trained
//! anywhere. They compose five modules, each of which can be used alone, over [`ndarray`] views:
//!
//! | Module | For |
//! |---|---|
//! | **[`prevalence`]** | class shares, moving probabilities between them, estimating and monitoring them without labels |
//! | **[`metrics`]** | confusion matrices, curves, best and guaranteed thresholds, intervals, audits |
//! | **[`weighting`]** | class weights, logit adjustment, focal loss |
//! | **[`resampling`]** | SMOTE and its family, undersampling, cleaning, balanced bags, sampling in one pass |
//! | **[`cost`]** | decisions of least expected cost, and what decisions did cost |
//! | [`data`] | tables with named columns, categories and missing values; weights |
//! | [`calibration`] | Platt, beta, isotonic and temperature scaling |
//! | [`validation`] | stratified, group and time splits, bootstrap intervals |
//! | [`neighbors`] | exact search, also among categories, missing values, embeddings and sparse rows |
//! | [`multilabel`] | rows with several tags |
//!
//! Rebalancing distorts probabilities, so whatever rebalances also hands back its correction, as a
//! rule a [`PriorShift`](prevalence::PriorShift). After SMOTE it is an approximation, so
//! [calibrate](calibration) if you can spare held-out rows.
//!
//! The [manual] says [which tool to use when](manual::guide), and maps the names of
//! [imbalanced-learn and scikit-learn](manual::migration) to these.
//!
//! # Arrays
//!
//! An argument of type `impl AsArray` takes `&array`, a view, `&vec` or a slice. An `&ArrayRef`
//! needs `.view()`. Every memory layout gives the same result. Features, scores and probabilities
//! are `f32` or `f64` and come back in the same type, row-major. Sums, metrics and the output of a
//! pipeline's model are `f64`.
//!
//! An argument of type `impl Into<Features>` also takes a [`&Table`](data::Table) or
//! [`&SparseRows`](resampling::SparseRows).
//!
//! A call that works row by row gives an empty result for no rows. Scores of which only the order
//! counts may be infinite, and a logit of −∞ masks its class. An `f32` is compared with a threshold
//! or the edge of a bin as an `f32`, so `0.7_f32` reaches 0.7.
//!
//! # Labels
//!
//! A [`Label`] is any ordered type: an integer, `bool`, a string, an enum. A list of classes given
//! beside a matrix names its columns, in any order. Without such a list the columns are in sorted
//! order, as are those of every result; [`sort_columns`](prevalence::sort_columns) converts from
//! another. You always name the positive class, by reference: `&"fraud"` for `&str` labels, and
//! `"fraud"` for `String` labels.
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
//! Weights go where the labels do, as [`Weighted::counts(&y, &w)`](data::Weighted::counts) if a row
//! was seen that many times, or [`Weighted::sampled(&y, &w)`](data::Weighted::sampled) if one row
//! stands for that many. Both give the same rates. Intervals and fits rest on the rows that were seen.
//!
//! # Errors and randomness
//!
//! Bad input gives an [`Error`] that names the argument, row or class and says what to do. No value
//! makes a call panic, but for a row past the end in [`SparseRows::row`](neighbors::SparseRows::row).
//! A ratio with an empty denominator is `None`, never 0.
//!
//! Randomness comes from a `seed: u64` argument. The same input and seed give the same bits for any
//! thread count, SIMD level and feature set. Samplers and splits also give them on any platform,
//! while fitted values may differ there in their last digits.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `parallel` | yes | threads, on the `rayon` pool that you call from |
//! | `simd` | yes | vector instructions for the neighbour search, chosen at run time by `fearless_simd` |
//! | `serde` | no | saving and loading what you fit: see [stored values](manual::interop#saving-what-you-fit) |
//! | `plot` | no | the module `plot`, which draws a model's curves as SVG, by `plotters` |

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod base;
mod learners;
mod policy;

pub mod calibration;
pub mod cost;
pub mod data;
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
