//! The panels that the `plot` feature draws.
