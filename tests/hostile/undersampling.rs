//! Edge values for undersampling.
