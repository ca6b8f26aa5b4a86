//! Samplers that read only the labels.

mod over;
mod under;

pub use over::RandomOver;
pub use under::RandomUnder;
