//! What the test suites share: the fixtures, and all of the package `test-data`.

mod fixtures;

use proptest::test_runner::{Config, RngSeed};

pub use {fixtures::*, test_data::formats::*, test_data::*};

/// A seeded property-test configuration that writes no files.
pub fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
