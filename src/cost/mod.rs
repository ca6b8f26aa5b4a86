//! Turn probabilities into the decisions that cost least, and measure what decisions cost.
//!
//! A threshold of 1/2 is right only if both errors cost the same. Say what they cost, and the
//! threshold follows:
//!
//! ```
//! use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
//!
//! // A missed fraud costs as much as nine false positives.
//! let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
//! assert_eq!(costs.threshold(), 0.1);
//!
//! let flagged = costs.decide(&[0.02, 0.05, 0.15, 0.30])?;
//! assert_eq!(flagged.to_vec(), [false, false, true, true]);
//!
//! let cost = costs.realized_cost(&["ok", "ok", "ok", "fraud"], &flagged, &"fraud")?;
//! assert_eq!(cost.total(), 1.0);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! | You have | Use |
//! |---|---|
//! | two errors, each with one cost | [`BinaryCosts`] |
//! | more classes, benefits, or actions such as "send to review" | [`CostMatrix`] |
//! | costs that differ from row to row | [`RowCosts`] |
//! | room to act on only some cases | `select` on any of the three |
//! | scores that are not calibrated probabilities | [`BinaryCosts::cheapest_threshold`] |
//! | a model that gives only labels | [`BinaryCosts::class_weights`] |
//! | costs or a prevalence that are not known yet | [`CostCurve`], [`NetBenefitCurve`] |
//!
//! The decisions are the best possible if the probabilities are calibrated for the population being
//! decided. After weighting or resampling, apply the `correction()` first. Use the costs once: in
//! training or at the threshold, not in both.
//!
//! Labels, or probabilities where there are none, may be [`Weighted`](crate::data::Weighted). Both
//! kinds of weight give the same costs.

mod binary;
mod curve;
mod decisions;
mod matrix;
mod net_benefit;
mod rows;
mod stakes;
mod summary;

pub use binary::{BinaryCosts, FalseNegative, FalsePositive};
pub use curve::CostCurve;
pub(crate) use decisions::MAX_COST;
pub use matrix::CostMatrix;
pub use net_benefit::{NetBenefit, NetBenefitCurve};
pub use rows::{RowCosts, TrainingWeights};
pub use summary::CostSummary;
