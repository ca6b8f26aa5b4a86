//! The `validation` module.
