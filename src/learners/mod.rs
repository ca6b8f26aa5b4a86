//! What trains a model: the traits that a pipeline calls, and the built-in learner. They are public
//! under `pipeline`.

mod learner;
mod logistic;
mod rows;
mod training;

pub use learner::{Classifier, Learner, Transform};
pub use logistic::{Logistic, LogisticModel};
pub use training::Training;
