//! Thresholds and sets that keep a promise on new rows.

pub(super) mod allowance;
mod guarantee;
mod precision;
mod sets;
mod threshold;

pub use guarantee::Guarantee;
pub(crate) use guarantee::Promised;
pub use sets::PredictionSets;
pub(crate) use threshold::Evidence;
pub use threshold::GuaranteedThreshold;
