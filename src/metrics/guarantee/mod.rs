//! Thresholds and prediction sets with a guarantee on new rows.

pub(super) mod binomial;
mod precision;
mod sets;
mod target;
mod threshold;

pub use sets::PredictionSets;
pub use target::Guarantee;
pub(crate) use target::GuaranteedRate;
pub(crate) use threshold::Evidence;
pub use threshold::GuaranteedThreshold;
