//! Tests of `prevalence`.

#[path = "../common/mod.rs"]
mod common;
