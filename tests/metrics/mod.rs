//! The `metrics` module, against definitions, worked examples and scikit-learn.

mod batches;
mod class_scores;
mod confusion;
mod counts;
mod coverage;
mod edges;
mod intervals;
mod large;
mod merging;
mod names;
mod peers;
mod probabilities;
mod ranking;
mod real_data;
mod sample;
mod sampling;
mod stored;
mod subgroups;
