//! What the synthetic oversamplers share. Each is only a choice of base rows, partners and steps.
//!
//! A new row starts from a *base* row and moves a *step* of the way toward a *partner*. A base's
//! *quota* is its number of new rows. A [`Growth`] describes the new rows of one class or cluster,
//! and a *turn* is the position of a new row within its growth.
//!
//! A sampler asks its [`GrowthOptions`] which classes must grow, makes a [`Growth`] for each, or
//! for each cluster of one, and returns the growths as a plan. A new row is a function of its
//! growth and its position alone. So threads fill the output in any order, batches equal the whole,
//! and origins are worked out on demand instead of stored.

mod blend;
mod growths;
mod new_rows;
mod noise;
mod options;
mod oversampler;
mod quotas;
mod rule;
mod synthesize;
mod votes;

pub(super) use growths::Growths;
pub use new_rows::NewRows;
pub(super) use noise::Noise;
pub(super) use options::{GrowthOptions, sorted};
pub(super) use oversampler::oversampler;
pub(super) use quotas::apportion;
pub(super) use rule::Growth;
pub use synthesize::Synthesize;
pub(super) use votes::ColumnSets;
