//! Samplers that decide each row alone, from its id.

mod draw;
mod local;
mod rates;

pub use draw::hash_id;
pub use local::LocalCaseControl;
pub use rates::KeyedSampler;
