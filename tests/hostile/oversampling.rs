//! Edge values for oversampling.
