//! Samplers that hand out row indices, for training loops and ensembles.

mod bags;
mod stream;

pub use bags::{Bags, BalancedBags};
pub use stream::{BalancedBatches, BalancedRows, BalancedSampler};
