//! Measures a classifier in ways that a rare class cannot hide from.

mod agreement;
mod auc;
mod binary;
mod columns;
mod confusion;
mod placement;
mod ranking;
mod report;
mod scale;
mod scored;
mod value;

pub use auc::{roc_auc, roc_auc_weighted};
pub use binary::{BinaryCounts, Rate};
pub use confusion::{ConfusionMatrix, Undefined};
pub use ranking::{BestThreshold, PrecisionRecallCurve, Ranking, RocCurve};
pub use report::Report;
pub use value::MetricValue;
