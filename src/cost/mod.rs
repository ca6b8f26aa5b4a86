//! The `cost` module.
