//! Edge values for calibration.
