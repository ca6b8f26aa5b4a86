//! The counts to expect at an estimated prevalence.
