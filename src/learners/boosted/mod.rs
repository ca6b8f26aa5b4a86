//! Gradient-boosted trees, grown on histograms.
//!
//! | Term | Meaning |
//! |---|---|
//! | feature | a column as the trees see it: each cell is one of at most 256 *bins* |
//! | block | the bins of up to 256 rows, feature by feature, so that one split routes them together |
//! | cut | a boundary between two bins of a numeric feature |
//! | output | a logit. Two classes have one, the log odds of the second; more have one each |
//! | round | one tree for each output, fitted to the derivatives of the loss |
//! | sample | the rows that one tree is grown on, drawn by the size of their gradients |
//! | histogram | a leaf's sums of gradients and Hessians, for each bin of each feature |
//!
//! The sums are integers, so they do not depend on the order in which threads add them, and a
//! child's histogram is exactly its parent's minus its sibling's.

mod binning;
mod block;
mod booster;
mod cases;
mod cuts;
mod draw;
mod feature;
mod fit;
mod grow;
mod learner;
mod model;
mod options;
mod rates;
mod sample;
mod scored;
mod split;
mod stopping;
#[cfg(feature = "serde")]
mod stored;
mod tree;

pub use model::BoostedModel;
pub use options::Boosted;
pub(crate) use stopping::Fold;
