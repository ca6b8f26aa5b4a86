//! Samplers that choose which rows to keep by their distances to other rows.

mod classes;
mod cleaning;
mod cleaning_rule;
mod condensed;
mod edited;
mod farthest;
mod near_miss;
mod near_miss_3;
mod one_sided;
mod sift;
mod tomek;
mod vote;

pub use classes::Clean;
pub use cleaning_rule::NeighborhoodCleaning;
pub use condensed::CondensedNeighbors;
pub use edited::{EditedNeighbors, Editing};
pub use near_miss::NearMiss;
pub use near_miss_3::NearMiss3;
pub use one_sided::OneSidedSelection;
pub use tomek::TomekLinks;
pub use vote::Vote;
