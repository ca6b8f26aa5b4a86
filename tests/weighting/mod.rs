//! Class weights, logit adjustment and training losses.

mod adjustment;
mod loss;
mod minimize;
mod odds;
mod real_data;
mod scikit_learn;
mod stored;
mod weights;
