//! Make rare classes count for more in training, and undo what that does to probabilities.
//!
//! Weights rebalance a training set without copying or dropping a row. Pass them to any model
//! that takes sample weights, then correct the probabilities that it gives:
//!
//! ```
//! use counterweight::weighting::ClassWeights;
//!
//! let y = [vec!["ok"; 95], vec!["fraud"; 5]].concat();
//! let weights = ClassWeights::balanced(&y)?;
//! let per_row = weights.sample_weights(&y)?;
//! assert_eq!(per_row[99], 10.0);
//!
//! // With no features, a model trained with these weights predicts 0.5 for every row.
//! let corrected = weights.correction().apply_binary(&[0.5_f64], &"fraud")?;
//! assert!((corrected[0] - 0.05).abs() < 1e-15);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! | Training with | Use | Back to probabilities |
//! |---|---|---|
//! | sample or class weights | [`ClassWeights`] | [`ClassWeights::correction`] |
//! | offsets added to the logits | [`LogitAdjustment`] | [`LogitAdjustment::correction`] |
//! | a loop or booster objective of your own | [`Loss::log`] | the correction of its weights |
//! | focal loss | [`Loss::focal`] | [`calibration`](crate::calibration) |

mod class_weights;
mod logit_adjustment;
mod loss;
mod schemes;

pub use class_weights::ClassWeights;
pub use logit_adjustment::LogitAdjustment;
pub use loss::{Loss, LossTerms};
