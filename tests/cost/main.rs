//! Costs, the decisions that follow from them, and their curves.

mod binary;
#[path = "../common/mod.rs"]
mod common;
mod curves;
mod matrix;
mod naive;
mod real_data;
mod rows;
#[cfg(feature = "serde")]
mod stored;
