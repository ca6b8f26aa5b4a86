//! Edge values for metrics.
