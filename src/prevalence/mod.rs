//! How common each class is, and how to move probabilities from one class mix to another.

mod columns;
mod counts;
mod likelihood;
mod sample;
mod shares;
mod shift;
mod uncertainty;

pub use columns::sort_columns;
pub use counts::ClassCounts;
pub use likelihood::{LikelihoodEstimate, MaximumLikelihood};
pub use shares::Prevalence;
pub use shift::PriorShift;
