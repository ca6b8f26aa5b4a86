//! The calibrators, against scikit-learn and against their definitions.

mod binary;
mod defaults;
mod extremes;
mod peers;
mod policies;
mod real_data;
mod simulated;
mod stored;
mod temperature;
mod weights;
