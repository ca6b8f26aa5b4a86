//! Guaranteed thresholds and prediction sets.

mod sets;
mod simulated;
mod thresholds;
