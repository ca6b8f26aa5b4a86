//! Samplers that decide on each row independently, from its id.

mod draw;
mod local;
mod rates;

pub use draw::hash_id;
pub use local::LocalCaseControl;
pub use rates::KeyedSampler;
