//! The calibrators, against scikit-learn and against their definitions.

mod binary;
mod extremes;
mod peers;
mod stored;
mod temperature;
