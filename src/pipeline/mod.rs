//! From labelled rows to a saved decision that keeps its promise.

mod logistic;

pub use logistic::*;
