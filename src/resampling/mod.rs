//! Oversampling, undersampling and cleaning, each with the correction that undoes its effect.

mod chain;
mod change;
mod clustering;
mod context;
mod gather;
mod growth;
mod indices;
mod input;
mod origin;
mod over;
mod random;
mod resampled;
mod resampler;
mod selection;
mod target;
mod under;

#[allow(unused_imports)]
pub use clustering::*;
pub use chain::Chain;
pub use context::Context;
pub use growth::{NewRows, Synthesize};
#[allow(unused_imports)]
pub use indices::*;
pub use origin::Origin;
pub use over::*;
pub use random::{RandomOver, RandomUnder};
pub use resampled::Resampled;
pub use resampler::{Resample, Resampler};
pub use selection::Selection;
pub use target::Target;
#[allow(unused_imports)]
pub use under::*;
