//! Layer 0: what every module shares.

pub(crate) mod class_key;
pub(crate) mod class_list;
pub(crate) mod context;
mod encode;
pub(crate) mod error;
pub(crate) mod float;
pub(crate) mod floats;
pub(crate) mod input;
pub(crate) mod interval;
pub(crate) mod label;
pub(crate) mod memory;
pub(crate) mod order;
pub(crate) mod parallel;
pub(crate) mod per_class;
pub(crate) mod probability;
pub(crate) mod progress;
pub(crate) mod seed;
pub(crate) mod sides;
pub(crate) mod solve;
mod sort;
pub(crate) mod special;
#[cfg(feature = "serde")]
pub(crate) mod stored;
pub(crate) mod table;
pub(crate) mod ties;
pub(crate) mod weights;
mod write_rows;
