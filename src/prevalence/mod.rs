//! Class priors: state, estimate and monitor them, and shift probabilities from one to another.
//!
//! A model's probabilities hold only at the class prior, or *prevalence*, at which they were
//! calibrated. If the prevalence in production differs, state or estimate it, and shift them:
//!
//! ```
//! use counterweight::prevalence::{MaximumLikelihood, Prevalence, PriorShift};
//!
//! // The model was trained on balanced rows. These are its probabilities of fraud in production.
//! let calibrated_at = Prevalence::uniform(["fraud", "ok"])?;
//! let p = [vec![0.9_f64; 14], vec![0.1; 86]].concat();
//!
//! // If the prevalence there is known:
//! let deployed = Prevalence::new([("fraud", 0.05), ("ok", 0.95)])?;
//! let stated = PriorShift::new(&calibrated_at, &deployed)?.apply_binary(&p, &"fraud")?;
//! assert!((stated[0] - 0.3214).abs() < 1e-4);
//!
//! // If not, estimate it from the probabilities:
//! let estimate = MaximumLikelihood::new().estimate_binary(&p, &calibrated_at, &"fraud")?;
//! let estimated = estimate.shift().apply_binary(&p, &"fraud")?;
//! assert!((estimated[0] - stated[0]).abs() < 1e-9);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! # With labels
//!
//! - [`ClassCounts`]: rows in each class, mergeable across chunks, with intervals for the shares.
//! - [`Prevalence`]: each class's share of a population.
//! - [`PriorShift`]: moves probabilities or logits from one prevalence to another.
//! - [`sort_columns`]: sorts a model's columns by class, for calls that take no class list.
//!
//! # Without labels
//!
//! | Estimator | Needs | Choose it when |
//! |---|---|---|
//! | [`MaximumLikelihood`] | calibrated probabilities | the calibration is sound: it is the most precise |
//! | [`SoftAdjustedCount`] | any probabilities, and validation rows | the calibration is in doubt |
//! | [`AdjustedCount`] | predicted labels, and validation rows | there are only decisions |
//! | [`ClassifyAndCount`] | probabilities | you want a baseline: it is biased |
//!
//! The first three give confidence intervals that include the noise of the labelled rows, which is
//! usually the larger part. All assume *label shift*: each class looks as it did, and only the
//! prevalence has changed. [`MixtureTest`] checks that.
//!
//! Labelled rows and new rows may each be [`Weighted`](crate::data::Weighted). Intervals and tests
//! take counts as that many rows, and sampled rows at their [effective sample
//! size](crate::manual::estimation#weighted-rows).
//!
//! No estimate rules a class out. Each share is at least half a new row, or 0.2% of an equal share
//! if that is less, so it can go straight to a shift or to a policy's `at_prevalence`.
//!
//! In production, a [`Monitor`] estimates and checks a stream of batches, without the false alarms
//! that repeated tests would raise.

mod adjusted;
mod baseline;
mod columns;
mod counts;
mod effective;
mod floor;
mod likelihood;
mod mixture;
mod monitor;
mod sample;
mod shares;
mod shift;
mod uncertainty;

pub use adjusted::{AdjustedCount, CountEstimate, SoftAdjustedCount};
pub use baseline::ClassifyAndCount;
pub use columns::sort_columns;
pub use counts::ClassCounts;
pub use likelihood::{LikelihoodEstimate, MaximumLikelihood};
pub use mixture::{GoodnessOfFit, MixtureTest};
pub use monitor::{Monitor, Status};
pub use shares::Prevalence;
pub use shift::PriorShift;
pub(crate) use shift::extend_to_classes;
