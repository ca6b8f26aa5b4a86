//! What the synthetic oversamplers share. Each is only a choice of base rows, partners and steps.
//!
//! A sampler asks its [`Options`] which classes must grow, makes a [`Growth`] for each, or for each
//! cluster of one, and hands those back for a plan. A new row is a function of its growth and its
//! position alone. So threads fill the output in any order, batches equal the whole, and origins
//! are worked out on demand instead of stored.

mod blend;
mod growths;
mod new_rows;
mod noise;
mod options;
mod quotas;
mod rule;
mod synthesize;
mod votes;

pub(super) use growths::Growths;
pub use new_rows::NewRows;
pub(super) use noise::Noise;
pub(super) use options::{Options, sorted};
pub(super) use quotas::apportion;
pub(super) use rule::Growth;
pub use synthesize::Synthesize;
pub(super) use votes::ColumnSets;
