//! Splits that keep rare classes in every part.

mod groups;
mod holdout;
mod k_fold;
mod split;
mod strata;

pub use holdout::StratifiedSplit;
pub use k_fold::StratifiedKFold;
pub use split::Split;
