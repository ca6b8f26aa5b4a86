//! Every public entry point, given edge values: each returns a right answer or a clear error,
//! and answers on a share of its inputs.

mod answers;
mod calibration;
mod context;
mod cost;
mod inputs;
mod metrics;
mod neighbors;
mod oversampling;
mod prevalence;
mod undersampling;
mod validation;
mod weighting;
