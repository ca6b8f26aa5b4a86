//! The calibrators, against scikit-learn and against their definitions.

mod binary;
#[path = "../common/mod.rs"]
mod common;
mod peers;
#[cfg(feature = "serde")]
mod stored;
mod temperature;
