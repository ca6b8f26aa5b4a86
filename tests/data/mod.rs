//! The data that the tests draw or read.

pub mod posteriors;
pub mod raw;
mod rows;
pub mod trees;

pub use rows::*;
