//! How common each class is, and how to move probabilities from one class mix to another.

mod columns;
mod counts;
mod shares;
mod shift;

pub use columns::sort_columns;
pub use counts::ClassCounts;
pub use shares::Prevalence;
pub use shift::PriorShift;
