//! Metrics for classification with rare classes: confusion matrices, curves, thresholds and
//! confidence intervals.
//!
//! Where 1 case in 100 is a fraud, flagging nothing is 99% accurate. These metrics show what
//! accuracy hides:
//!
//! ```
//! use counterweight::metrics::{BinaryCounts, Ranking, Rate};
//!
//! let actual = ["ok", "ok", "ok", "fraud", "ok", "ok", "fraud", "fraud"];
//! let scores = [0.02, 0.05, 0.10, 0.15, 0.20, 0.40, 0.60, 0.90];
//! let ranking = Ranking::new(&actual, &scores, &"fraud")?;
//! println!("AUC {}", ranking.roc_auc_interval(0.95)?);
//!
//! // Catch at least 9 in 10 of these frauds, with as few false positives as that allows.
//! let best = ranking.best_threshold_where(BinaryCounts::precision, |counts| {
//!     counts.recall() >= Some(0.9)
//! })?;
//! assert_eq!((best.threshold(), best.value()), (0.15, 0.6));
//!
//! // In production only 1 case in 100 is a fraud, and the same threshold is far less precise.
//! let deployed = best.counts().at_prevalence(0.01)?;
//! assert!(deployed.precision() < Some(0.03));
//!
//! // Three frauds caught out of three prove little.
//! assert!(best.counts().interval(Rate::Recall, 0.95)?.lower() < 0.5);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! Start from what the model gives you:
//!
//! | You have | Use | For |
//! |---|---|---|
//! | predicted classes | [`ConfusionMatrix`] | balanced accuracy, G-mean, MCC, averages, a report |
//! | yes-or-no decisions | [`BinaryCounts`] | precision, recall, F-beta, intervals |
//! | scores | [`Ranking`], [`roc_auc`] | curves, AUC, average precision, top k, the best threshold |
//! | scores, and a rate to meet on new rows | [`Guarantee`] | a threshold with a guaranteed recall, precision or false positive rate |
//! | probabilities of many classes | [`ClassScores`] | all of these by class, top-k accuracy, head and tail recall |
//! | the same, and no class may be missed | [`PredictionSets`] | conformal prediction sets with the same coverage for every class |
//! | other scores for many classes | [`MulticlassAuc`] | one-vs-rest and one-vs-one AUC |
//! | two models' scores | [`AucComparison`] | a paired test of their AUCs |
//! | probabilities | [`Losses`], [`Reliability`] | log loss, Brier score, calibration error |
//! | batches, or many machines | [`ScoreTally`], [`Running`] | metrics that start empty, merge and are saved |
//! | scores of rows that come in groups | [`GroupedRanking`] | guarantees and intervals with the group as the unit |
//! | labels only for the rows that you review | [`Audit`] | which rows to label, and recall from those labels |
//! | decisions, and each row's group | [`SubgroupRates`] | a table of the rates by subgroup, with intervals |
//!
//! # Conventions
//!
//! - Actual classes come before predictions, and are the rows of a matrix.
//! - The caller names the positive class, and every other class is negative.
//! - A score at or above the threshold is flagged.
//! - Undefined is not zero. A ratio with an empty denominator is `None`, and [`Undefined`] tells an
//!   average how to treat it.
//! - A positive class that does not occur is an error if two other labels do, as it is likely
//!   misspelt. Results for different positive classes do not merge.
//! - A list of classes beside a matrix names its columns, in the order given.
//! - Every call that reads labels, except those of [`ScoreTally`] and [`PredictionSets`], takes
//!   [`Weighted`](crate::data::Weighted) labels. Scaling all weights changes no rate, and scaling
//!   sampling weights changes no interval or test. [`Ranking::top_k`] takes k as an amount of
//!   weight.
//! - Where the classes are given, a row of weight 0 may carry any label, as padding does.
//!
//! # Scores and thresholds
//!
//! Only the order of scores counts, so they may be infinite, as the logarithm of 0 is. −∞ ranks
//! last. +∞ ranks first and is read as [`f64::MAX`], so that a threshold of +∞ flags nothing. NaN
//! is an error.
//!
//! Thresholds and bin edges are `f64`. Against `f32` scores they are first rounded to `f32`, so
//! `0.7_f32`, which lies just below 0.7, still reaches a threshold of 0.7. To flag only what is
//! above a score, use [`f64::next_up`] of it, which is not rounded back.
//!
//! # Differences from scikit-learn and imbalanced-learn
//!
//! | Case | There | Here |
//! |---|---|---|
//! | undefined precision, recall, F1 or MCC | 0 | `None` |
//! | a class missing from the class list | its rows are dropped | an error |
//! | balanced accuracy with one actual class | that class's recall | `None` |
//! | AUC with one actual class | NaN and a warning | an error |
//! | probability 0 for the actual class | clipped | infinite, or [clipped](Losses::clipped_log_loss) on request |
//! | ROC curve | drops collinear points by default | keeps every threshold |
//! | precision-recall curve | ascending thresholds, and a last point (0, 1) | descending, with no added point |
//! | AUC limited by `max_fpr` | standardised | [raw](Ranking::partial_roc_auc) or [standardised](Ranking::standardized_partial_roc_auc) |
//! | one-vs-one AUC with weights | an error | computed |
//! | averaged G-mean | the root of mean recall times mean specificity | the mean of each class's G-mean |

mod agreement;
mod auc;
mod auc_comparison;
mod audit;
mod average;
mod basis;
mod binary;
mod class_scores;
mod columns;
mod confusion;
mod delong;
mod expected;
mod grouped;
mod guarantee;
mod insert;
mod labelled_rows;
mod loss;
mod metric_value;
mod moments;
mod multiclass;
mod placement;
mod ranking;
mod reliability;
mod report;
mod restate;
mod running;
mod sample;
mod score_tally;
mod share;
mod subgroups;

pub use auc::roc_auc;
pub use auc_comparison::AucComparison;
pub use audit::Audit;
pub(crate) use average::Average;
pub use average::Undefined;
pub use binary::{BinaryCounts, Rate};
pub use class_scores::ClassScores;
pub(crate) use columns::{columns_per_task, copy_columns};
pub use confusion::ConfusionMatrix;
pub use grouped::GroupedRanking;
pub(crate) use guarantee::{Evidence, GuaranteedRate};
pub use guarantee::{Guarantee, GuaranteedThreshold, PredictionSets};
pub use loss::Losses;
pub use metric_value::MetricValue;
pub use multiclass::{ClassAucs, MulticlassAuc};
pub use ranking::{BestThreshold, PrecisionRecallCurve, Ranking, RocCurve};
pub use reliability::{Binning, Reliability, ReliabilityBin};
pub use report::Report;
pub use running::Running;
pub(crate) use sample::WeightSummary;
pub use score_tally::ScoreTally;
pub use subgroups::SubgroupRates;
