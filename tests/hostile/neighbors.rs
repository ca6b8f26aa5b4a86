//! Edge values for neighbors.
