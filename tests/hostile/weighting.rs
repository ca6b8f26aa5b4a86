//! Edge values for weighting.
