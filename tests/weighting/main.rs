//! Class weights, logit adjustment and training losses.

mod adjustment;
#[path = "../common/mod.rs"]
mod common;
mod loss;
mod minimize;
mod odds;
mod real_data;
mod scikit_learn;
#[cfg(feature = "serde")]
mod stored;
mod weights;
