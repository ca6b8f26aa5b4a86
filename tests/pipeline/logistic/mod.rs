//! The built-in learner.
