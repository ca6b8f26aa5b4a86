//! Classification with rare classes.

#![forbid(unsafe_code)]
#![allow(dead_code)]

mod base;

pub mod calibration;
pub mod cost;
pub mod metrics;
pub mod neighbors;
pub mod prevalence;
pub mod resampling;
pub mod validation;
pub mod weighting;

pub use base::error::{Error, Result};
pub use base::float::Float;
pub use base::interval::Interval;
pub use base::label::Label;
pub use ndarray;
