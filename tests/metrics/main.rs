//! The `metrics` module, against definitions, worked examples and scikit-learn.

#[path = "../common/mod.rs"]
mod common;
mod confusion;
mod counts;
mod intervals;
mod peers;
mod probabilities;
mod ranking;
mod real_data;
mod sample;
#[cfg(feature = "serde")]
mod stored;
