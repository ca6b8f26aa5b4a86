//! What trains a model: the traits that a pipeline calls, and the built-in learners. They are public
//! under `pipeline`.

mod any;
mod boosted;
pub(crate) mod folds;
mod learner;
mod logistic;
pub(crate) mod rows;
mod training;

pub use any::AnyModel;
pub(crate) use boosted::Fold;
pub use boosted::{Boosted, BoostedModel};
pub(crate) use learner::PREDICTIONS;
pub use learner::{Classifier, Learner, Transform};
pub use logistic::{Logistic, LogisticModel};
pub use training::Training;
