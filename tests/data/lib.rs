//! The data that the tests draw or read.

pub mod posteriors;
mod rows;

pub use rows::*;
