//! Policies, pipelines and the built-in learner.

mod logistic;
