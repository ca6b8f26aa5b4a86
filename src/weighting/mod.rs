//! The `weighting` module.
