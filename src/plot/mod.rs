//! Pictures of how a model ranks, is calibrated and costs.
