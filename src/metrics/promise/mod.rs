//! Thresholds and sets that keep a promise on new rows.
