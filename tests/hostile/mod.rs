//! Every public entry point, given edge values: each returns a right answer or a clear error,
//! and answers on a share of its inputs.

mod answers;
mod calibration;
mod context;
mod cost;
mod inputs;
mod metrics;
mod neighbors;
mod ordinary;
mod oversampling;
mod pipeline;
mod prevalence;
mod promises;
mod undersampling;
mod validation;
mod weighting;
