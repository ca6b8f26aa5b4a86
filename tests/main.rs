//! The integration tests, in one executable so that generic code is compiled once.

mod api;
mod calibration;
mod common;
mod cost;
mod dirty;
mod fixed_names;
mod hostile;
mod inputs;
mod metrics;
mod multilabel;
mod neighbors;
mod oversampling;
mod pipeline;
#[cfg(feature = "plot")]
mod plot;
mod prevalence;
mod promises;
mod samplers;
mod service;
mod stored;
mod tables;
mod undersampling;
mod validation;
mod weighting;
