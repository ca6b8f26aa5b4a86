//! Edge values for validation.
