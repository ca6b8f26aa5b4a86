//! Every public entry point, given edge values: each returns a right answer or a clear error,
//! and answers on a share of its inputs.

mod answers;
mod batches;
mod calibration;
mod context;
mod cost;
mod data;
mod inputs;
mod keyed;
mod metrics;
mod monitor;
mod multilabel;
mod neighbors;
mod ordinary;
mod oversampling;
mod pipeline;
#[cfg(feature = "plot")]
mod plot;
mod prevalence;
mod promises;
mod tables;
mod undersampling;
mod validation;
mod weighting;
