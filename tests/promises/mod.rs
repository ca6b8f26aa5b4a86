//! Guaranteed thresholds and prediction sets.
