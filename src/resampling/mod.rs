//! The `resampling` module.
