//! Samplers that choose which rows to keep by their distances to other rows.

mod clean;
mod cleaner;
mod condensed;
mod edited;
mod near_miss;
mod near_miss_3;
mod neighborhood;
mod one_sided;
mod remaining;
mod sift;
mod store;
mod tomek;
mod vote;
mod witnesses;

pub use clean::Clean;
pub use condensed::CondensedNeighbors;
pub use edited::{EditedNeighbors, Editing};
pub use near_miss::NearMiss;
pub use near_miss_3::NearMiss3;
pub use neighborhood::NeighborhoodCleaning;
pub use one_sided::OneSidedSelection;
pub use tomek::TomekLinks;
pub use vote::Vote;
