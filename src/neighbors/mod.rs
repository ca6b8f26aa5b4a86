//! Exact nearest-neighbour search.

mod found;
mod progress;
mod search;
mod space;

pub use found::Neighbors;
pub use progress::Progress;
pub(crate) use progress::{Meter, Report};
pub use search::{Backend, Search};
pub(crate) use space::Space;
