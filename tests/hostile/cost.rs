//! Edge values for cost.
