//! Imbalanced classification: from a table with a rare class to a calibrated model that decides by
//! cost, or with a guarantee on recall or precision.
//!
//! ```
//! use counterweight::data::{Row, Table};
//! use counterweight::metrics::Guarantee;
//! use counterweight::pipeline::{Boosted, Pipeline};
//!
//! // Made-up orders, of which about 1 in 8 is a fraud.
//! let amount = |i: usize| i * 7 % 1009;
//! let x = Table::builder()
//!     .number("amount", (0..1000).map(amount))
//!     .category("channel", (0..1000).map(|i| ["shop", "web", "app"][i % 3]))
//!     .build()?;
//! let y = Vec::from_iter((0..1000).map(|i| if amount(i) + i % 200 > 980 { "fraud" } else { "ok" }));
//!
//! // Train, calibrate, and set a threshold that catches 90% of new frauds.
//! let pipeline = Pipeline::new(Boosted::new());
//! let fitted = pipeline.fit_binary(&x, &y, &"fraud", Guarantee::recall(0.9), 42)?;
//!
//! assert!(fitted.flags(Row::new().with("amount", 990).with("channel", "web"))?);
//! assert!(fitted.probability(Row::new().with("amount", 40).with("channel", "shop"))? < 0.02);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! Start with the [guide](manual::guide), or with the [equivalents](manual::migration) of
//! imbalanced-learn and scikit-learn. Both are pages of the [manual].
//!
//! A [`pipeline`] works with any learner, and a [`Policy`](pipeline::Policy) with a model trained
//! elsewhere. They are built from five modules, each of which also works alone, on [`ndarray`] views:
//!
//! | Module | For |
//! |---|---|
//! | **[`prevalence`]** | class priors: correcting probabilities for label shift, estimating and monitoring priors without labels |
//! | **[`metrics`]** | confusion matrices, ROC and precision-recall curves, thresholds, confidence intervals, audits |
//! | **[`weighting`]** | class weights, logit adjustment, focal loss |
//! | **[`resampling`]** | SMOTE and its variants, undersampling, cleaning, balanced bagging, sampling in one pass |
//! | **[`cost`]** | cost-sensitive decisions, and the cost of decisions made |
//! | [`data`] | tables with named columns, categories and missing values; sample weights |
//! | [`calibration`] | Platt, beta, isotonic and temperature scaling |
//! | [`validation`] | stratified, group and time splits; bootstrap intervals |
//! | [`neighbors`] | exact nearest neighbours, also with categories, missing values and sparse rows |
//! | [`multilabel`] | rows with several tags |
//!
//! Rebalancing distorts probabilities, so every sampler and set of class weights also returns its
//! correction, usually a [`PriorShift`](prevalence::PriorShift). After SMOTE that is approximate, so
//! [calibrate](calibration) if you can spare held-out rows.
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
//! A call that works row by row returns an empty result for no rows. Scores that are only ranked may
//! be infinite, and a logit of −∞ masks its class. An `f32` is compared with a threshold or the edge
//! of a bin as an `f32`, so `0.7_f32` reaches 0.7.
//!
//! # Labels
//!
//! A [`Label`] is any ordered type: an integer, `bool`, a string, an enum. Floats are not ordered,
//! so convert labels such as 0.0 and 1.0 to integers first. You always name the positive class, by
//! reference: `&"fraud"` for `&str` labels, and `"fraud"` for `String` labels.
//!
//! A list of classes passed with a matrix names its columns, in any order. Without a list, and in
//! every result, the columns are in the sorted order of the classes;
//! [`sort_columns`](prevalence::sort_columns) converts from another order.
//!
//! In a call that also takes labels, the list may hold values or references, so any `classes()` can
//! be passed as it is. A call that takes only the list, such as
//! [`Prevalence::uniform`](prevalence::Prevalence::uniform), infers its label type from the list:
//! pass `classes().to_vec()`, or the labels will be references.
//!
//! # Probabilities
//!
//! Probabilities are accepted as models emit them. Exact 0 and 1 are fine, and a value up to 1e-6
//! outside that range is clamped. A row of K probabilities may miss a sum of 1 by 0.005 × K, and by
//! at most 0.05, which allows for rounding to two decimals; the row is then renormalised. Logits,
//! percentages and NaN return an error that names the row and the likely cause.
//!
//! # Sample weights
//!
//! Pass weighted labels in place of the labels: [`Weighted::counts(&y, &w)`](data::Weighted::counts)
//! for frequency weights, where a row was observed that many times, or
//! [`Weighted::sampled(&y, &w)`](data::Weighted::sampled) for sampling weights, where one observed
//! row stands for that many. Both give the same rates. They differ in the sample size behind a
//! confidence interval or a fit.
//!
//! # Errors and randomness
//!
//! Bad input returns an [`Error`] that names the argument, row or class and says what to do. No value
//! makes a call panic, except a row past the end in [`SparseRows::row`](neighbors::SparseRows::row).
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
