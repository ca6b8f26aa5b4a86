//! Edge values for prevalence.
