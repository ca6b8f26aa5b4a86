//! Thresholds and sets that keep a promise on new rows.

mod allowance;
mod guarantee;
mod precision;
mod sets;
mod threshold;

pub use guarantee::Guarantee;
pub(crate) use guarantee::Promised;
pub use sets::PredictionSets;
pub use threshold::GuaranteedThreshold;
