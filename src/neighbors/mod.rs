//! Exact nearest-neighbour search.

mod brute_force;
mod copies;
mod found;
mod lanes;
mod lists;
mod points;
mod progress;
mod scales;
mod search;
mod solve;
mod space;
#[cfg(test)]
mod tests;
mod tree;

pub use found::Neighbors;
pub use progress::Progress;
pub(crate) use progress::{Meter, Report};
pub use search::{Backend, Search};
pub(crate) use space::Space;
