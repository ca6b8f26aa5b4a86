//! From labelled rows to a saved decision that keeps its promise.

mod learner;
mod logistic;
mod training;

pub use learner::{Classifier, Learner, Transform};
pub use logistic::*;
pub use training::Training;
