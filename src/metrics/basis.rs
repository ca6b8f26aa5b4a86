//! How counts relate to the rows behind them, which their intervals rest on.

use crate::{Error, Result};

/// Where counts come from.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(super) enum Basis<Sizes> {
    /// They are numbers of independent rows.
    Counted,
    /// Each class was rescaled to a stated share, from samples of these sizes.
    Restated(Sizes),
    /// They do not tell how many independent rows they rest on, so they have no interval.
    Derived,
}

impl<Sizes> Basis<Sizes> {
    /// The basis after restating counts that have these `sizes` now.
    pub(super) fn restated(self, sizes: Sizes) -> Self {
        match self {
            Self::Counted => Self::Restated(sizes),
            kept => kept,
        }
    }

    /// The basis of a sum.
    pub(super) fn plus(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Counted, Self::Counted) => Self::Counted,
            _ => Self::Derived,
        }
    }

    /// The sizes of restated counts, or `None` for counted ones.
    pub(super) fn sizes(&self) -> Result<Option<&Sizes>> {
        match self {
            Self::Counted => Ok(None),
            Self::Restated(sizes) => Ok(Some(sizes)),
            Self::Derived => Err(Error::Undefined {
                quantity: "the interval",
                class: None,
                cause: "micro-averaged, expected and sampled counts, and sums of restated ones, are \
                        not numbers of independent rows, so use `accuracy_interval`, `Bootstrap` or \
                        `SamplingWeights::interval`, or merge before restating",
            }),
        }
    }
}

#[cfg(feature = "serde")]
impl<Sizes: AsRef<[f64]>> Basis<Sizes> {
    /// Counted values keep the first format, which every release reads.
    pub(super) fn version(&self) -> u32 {
        if matches!(self, Self::Counted) { 1 } else { 2 }
    }

    /// Checks a loaded basis, which is absent from the first format and has `len` sizes.
    pub(super) fn load(stored: Option<Self>, len: usize) -> Result<Self> {
        if let Some(Self::Restated(sizes)) = &stored {
            let sizes = sizes.as_ref();
            crate::base::input::same_length(("basis", sizes.len()), ("classes", len))?;
            for &size in sizes {
                crate::base::input::non_negative("basis", size)?;
            }
        }
        Ok(stored.unwrap_or(Self::Counted))
    }
}
