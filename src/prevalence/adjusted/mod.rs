//! Counts of predictions, adjusted for the errors that the model made on validation rows.

mod caps;
mod estimate;
mod hard;
mod response;
mod soft;

pub use estimate::CountEstimate;
pub use hard::AdjustedCount;
pub use soft::SoftAdjustedCount;
