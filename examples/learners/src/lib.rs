//! A [`Learner`](counterweight::pipeline::Learner) for each of three crates. Each file stands
//! alone, so copy the one that you need.

pub mod forust;
pub mod linfa;
pub mod smartcore;
