//! Oversample or undersample training rows, and get the correction that undoes the effect on a
//! model's predicted probabilities.
//!
//! ```
//! use counterweight::ndarray::Array2;
//! use counterweight::resampling::{Resample, Smote, Target};
//!
//! // The training rows only: 950 are fine and 50 are fraud.
//! let x = Array2::from_shape_fn((1000, 3), |(row, column)| ((row * (column + 7)) % 101) as f64);
//! let y: Vec<&str> = (0..1000).map(|row| if row % 20 == 0 { "fraud" } else { "ok" }).collect();
//!
//! let out = Smote::new().resample(&x, &y, 42)?;
//! assert_eq!(out.counts_after().counts(), [950, 950]);
//!
//! // A model trained on `out.x()` and `out.y()` believes that half of all cases are fraud.
//! // A prediction of 0.7 becomes about 0.11 at the true prevalence of 5%.
//! let corrected = out.correction().apply_binary(&[0.7_f64], &"fraud")?;
//! assert!((corrected[0] - 0.109375).abs() < 1e-12);
//!
//! // Balance is only the default.
//! let out = Smote::new().target(Target::Ratio(0.2)).resample(&x, &y, 42)?;
//! assert_eq!(out.counts_after().counts(), [190, 950]);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! **Split first.** Resample only the rows that a model is trained on, never test or calibration
//! rows: a new row carries information from two old ones. A [`Pipeline`](crate::pipeline::Pipeline)
//! does this inside each fold.
//!
//! Resampling is not always needed. A [cost threshold](crate::cost) on good probabilities, or
//! [class weights](crate::weighting), aim at the same decisions and leave the data alone.
//!
//! # Samplers
//!
//! | To | Use |
//! |---|---|
//! | repeat or drop rows at random | [`RandomOver`], [`RandomUnder`] |
//! | add rows between neighbours | [`Smote`] |
//! | … mostly where classes meet | [`BorderlineSmote`], [`Adasyn`] |
//! | … only in clusters that the class dominates | [`KMeansSmote`] |
//! | … with some or all columns categorical | [`SmoteNc`], [`SmoteN`] |
//! | repeat rows with added noise | [`Rose`] |
//! | remove rows that lie among another class | [`TomekLinks`], [`EditedNeighbors`], [`NeighborhoodCleaning`] |
//! | remove redundant rows | [`CondensedNeighbors`], [`OneSidedSelection`] |
//! | shrink a class to a size, by its features | [`NearMiss`], [`NearMiss3`], [`ClusterCentroids`] |
//! | run one sampler after another | [`Chain`] |
//! | draw balanced batches, or bags for an ensemble | [`BalancedSampler`], [`BalancedBags`] |
//! | make new rows in batches, without holding them all | [`Synthesize`] |
//! | sample a stream or partitions in one pass | [`KeyedSampler`], [`LocalCaseControl`] |
//! | write a sampler of your own | [`Resampler`] |
//!
//! # What the samplers have in common
//!
//! - [`Resample::resample`] takes an `f32` or `f64` array in any memory layout, a
//!   [`Table`](crate::data::Table) or [`SparseRows`], labels of any ordered type, and a seed. The
//!   same input and seed give the same bits for any layout, thread count and feature set, and for
//!   any names of the classes.
//! - A [`Target`] is met exactly, or there is an error that names the class and says what to do. No
//!   class ever loses all its rows.
//! - The result, [`Resampled`], has the kept rows first, in input order and bit for bit, and then
//!   the new ones. Each has an [`Origin`], by which weights, groups and ids
//!   [follow the rows](Resampled::carry).
//! - The [correction](Resampled::correction) is exact after random sampling. Other samplers change
//!   the distribution of a class as well as its size, so their correction is
//!   [approximate](Resampled::correction_is_exact).
//! - Neighbours are exact. Within a class, a tie in distance goes to the earlier row. Where
//!   neighbours vote, all rows tied at the k-th distance share the remaining votes, so the order of
//!   the rows decides no vote. Duplicate rows cost time linear in their number.
//! - On a bare array, distance is measured on the columns as they are. In a table or a
//!   pipeline they are [standardised](crate::neighbors::Search::standardize) first.
//! - A [`Context`] reports the progress of a long search and can cancel it.
//! - A result too large to hold is an [error](crate::Error::TooLarge). That check counts the memory
//!   that labels such as `String` own, up to a few kilobytes each, but not all working memory.
//!
//! # Limits
//!
//! A larger size returns an error before the work starts.
//!
//! | Size | At most |
//! |---|---|
//! | neighbours in use | 10,000 |
//! | bags, clusters, iterations of k-means | 1,000,000 |
//! | rows in a batch of a [`BalancedSampler`] | 100,000,000 |
//! | rows of a [`Target`] | what can be allocated, or `isize::MAX` for [`NewRows`], which holds none |
//!
//! # Tables
//!
//! A [`Table`](crate::data::Table) needs no options. Every sampler, and every stage of a chain,
//! reads its schema: a new row has only levels that its input has, integer columns stay whole, and
//! NaN is a missing value. A pipeline's sampler reads the pipeline's schema in the same way.
//!
//! ```
//! use counterweight::data::Table;
//! use counterweight::resampling::{Resample, Smote};
//!
//! let x = Table::builder()
//!     .number("amount", (0..100).map(|i| (i % 9 > 0).then_some(i * 7)))
//!     .category("carrier", (0..100).map(|i| if i % 4 == 0 { "UA" } else { "AA" }))
//!     .build()?;
//! let y: Vec<bool> = (0..100).map(|i| i % 8 == 0).collect();
//!
//! let (balanced, _labels) = Smote::new().resample(&x, &y, 42)?.into_table()?;
//! assert_eq!(balanced.schema(), x.schema());
//! assert!(balanced.category("carrier")?[100..].iter().all(|&level| level == "ua"));
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! # Sparse rows
//!
//! [`SparseRows`], such as the TF-IDF of texts, are resampled in memory linear in the stored
//! values. The result equals that of the same rows written out in full, and a new row stores at
//! most the columns of its two parents. A pipeline does not standardise them.
//!
//! [`Rose`], [`SmoteNc`], [`SmoteN`], [`KMeansSmote`], [`ClusterCentroids`] and NearMiss-2 return
//! an error for sparse rows, and so does a search that declares categories or missing values.
//!
//! ```
//! use counterweight::neighbors::{Metric, Search};
//! use counterweight::resampling::{Resample, Smote, SparseRows};
//!
//! // Six texts of unit length, over a vocabulary of 50,000 words.
//! let row_starts = [0, 1, 2, 3, 4, 6, 8];
//! let columns = [3, 3, 12, 40, 7, 49_999, 7, 900];
//! let values = [1.0, 1.0, 1.0, 1.0, 0.6, 0.8, 0.8, 0.6_f64];
//! let x = SparseRows::new(50_000, &row_starts, &columns, &values)?;
//! let y = ["ok", "ok", "ok", "ok", "spam", "spam"];
//!
//! let smote = Smote::new().neighbors(1).search(Search::new().metric(Metric::Cosine));
//! let (balanced, _labels) = smote.resample(&x, &y, 42)?.into_sparse()?;
//! let (columns, values) = balanced.row(6);
//! assert_eq!(columns, [7, 900, 49_999]);
//! assert!((values.iter().map(|value| value * value).sum::<f64>() - 1.0).abs() < 1e-12);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! # Categories, missing values and embeddings
//!
//! Every sampler that takes a [`Search`](crate::neighbors::Search) follows its options, both in
//! finding neighbours and in making rows:
//!
//! | Option | A new row |
//! |---|---|
//! | [`categorical_columns`](crate::neighbors::Search::categorical_columns) | takes all its categories from the nearer of its two parents, so dummy columns stay valid |
//! | [`allow_missing`](crate::neighbors::Search::allow_missing) | takes the nearer parent's value where either has NaN, so missing values stay about as common as in its class |
//! | [`standardize`](crate::neighbors::Search::standardize) | takes the nearer parent's value where only one is an outlier, so no value is invented between a sentinel such as −999 and the rest of its column; not with cosine distance or a kept length |
//! | [`keep_length`](crate::neighbors::Search::keep_length) | is scaled to a length between its parents', so unit embeddings stay unit; the default with cosine distance |
//!
//! ```
//! use counterweight::ndarray::array;
//! use counterweight::neighbors::Search;
//! use counterweight::resampling::{Chain, Resample, Smote, TomekLinks};
//!
//! // An amount, an age that may be missing, and a country code.
//! let x = array![
//!     [1.0, 30.0, 7.0], [2.0, f64::NAN, 7.0], [3.0, 41.0, 44.0], [4.0, 52.0, 1.0],
//!     [80.0, f64::NAN, 44.0], [90.0, 23.0, 1.0],
//! ];
//! let y = ["ok", "ok", "ok", "ok", "fraud", "fraud"];
//!
//! let search = Search::new().standardize(true).categorical_columns(&[2]).allow_missing(true);
//! let smote = Smote::new().neighbors(1).search(search.clone());
//! let out = Chain::new(smote, TomekLinks::new().search(search)).resample(&x, &y, 42)?;
//! for row in out.x().rows().into_iter().filter(|row| row[0] >= 80.0) {
//!     assert!((row[1].is_nan() && row[2] == 44.0) || (row[1] == 23.0 && row[2] == 1.0));
//! }
//! # Ok::<(), counterweight::Error>(())
//! ```

mod builder;
mod categories;
mod chain;
mod change;
mod clustering;
mod growth;
mod indices;
mod input;
mod keyed;
mod labels;
mod length;
mod limits;
mod origin;
mod origins;
mod over;
mod plan;
mod random;
mod resampled;
mod resampler;
mod selection;
mod target;
mod under;
mod votes;
mod write;
mod write_sparse;

pub use crate::base::context::Context;
pub use crate::neighbors::SparseRows;
pub use chain::Chain;
pub use clustering::*;
pub use growth::{NewRows, Synthesize};
pub use indices::*;
pub use keyed::*;
pub use origin::Origin;
pub use over::*;
pub use random::{RandomOver, RandomUnder};
pub use resampled::Resampled;
pub use resampler::{Resample, Resampler};
pub use selection::Selection;
pub use target::Target;
pub use under::*;
