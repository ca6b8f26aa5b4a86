//! What the synthetic oversamplers share. Each is only a choice of base rows, partners and steps.
//!
//! A sampler implements [`Grow`] and returns a [`Growth`] for each class, or for each cluster of
//! one. A new row is a function of its growth and its position alone. So threads fill the output in
//! any order, batches equal the whole, and origins are worked out on demand instead of stored.

mod columns;
mod new_rows;
mod options;
mod plan;
mod quotas;
mod rule;
mod synthesize;
mod votes;

pub(super) use columns::Columns;
pub use new_rows::NewRows;
pub(super) use options::Options;
pub(super) use plan::{Plan, resample};
pub(super) use quotas::apportion;
pub(super) use rule::Growth;
pub use synthesize::Synthesize;
pub(super) use synthesize::{Grow, Need};
