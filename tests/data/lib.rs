//! What the tests, benchmarks and examples share: drawn and real data, and reference methods.
//!
//! It does not depend on the crate, so the crate's unit tests can use it, and so can a program
//! that is built against an earlier release.

pub mod bench;
#[cfg(feature = "formats")]
pub mod formats;
pub mod hard;
pub mod naive;
pub mod posteriors;
pub mod raw;
mod rows;
pub mod trees;
mod variants;

pub use rows::*;
pub use variants::*;
