//! How counts relate to the rows behind them, which their intervals rest on.

use crate::Error;

/// Where counts come from.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(super) enum Basis<Sizes, Spreads> {
    /// They are numbers of independent rows.
    Counted,
    /// Each class was rescaled to a stated share, from samples of these sizes.
    Restated(Sizes),
    /// They do not tell how many independent rows they rest on, so they have no interval.
    Derived,
    /// They are sums of sampling weights, which are spread like this in each cell.
    Sampled(Spreads),
}

impl<Sizes, Spreads> Basis<Sizes, Spreads> {
    /// The basis after restating counts that are worth these `sizes`.
    pub(super) fn restated(self, sizes: Sizes) -> Self {
        match self {
            Self::Counted | Self::Sampled(_) => Self::Restated(sizes),
            kept => kept,
        }
    }

    /// The basis of a sum, or `None` if that is a sample, whose weights must be added up.
    pub(super) fn plus(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Counted, Self::Counted) => Some(Self::Counted),
            (Self::Counted | Self::Sampled(_), Self::Counted | Self::Sampled(_)) => None,
            _ => Some(Self::Derived),
        }
    }
}

/// Why derived counts have no interval.
pub(super) fn no_interval() -> Error {
    Error::Undefined {
        quantity: "the interval",
        class: None,
        cause: "micro-averaged and expected counts, and sums of restated ones, are not numbers of \
                independent rows, so use `accuracy_interval` or `Bootstrap`, or merge before \
                restating",
    }
}

#[cfg(feature = "serde")]
impl<Sizes: AsRef<[f64]>, Spreads: AsRef<[super::sample::Spread]>> Basis<Sizes, Spreads> {
    /// Counted values keep the first format, which every release reads.
    pub(super) fn version(&self) -> u32 {
        if matches!(self, Self::Counted) { 1 } else { 2 }
    }

    /// Checks a loaded basis, which is absent from the first format. It has `len` sizes, or a
    /// spread for each of `cells`.
    pub(super) fn load(stored: Option<Self>, len: usize, cells: &[f64]) -> crate::Result<Self> {
        use crate::base::input;

        match &stored {
            Some(Self::Restated(sizes)) => {
                input::same_length(("basis", sizes.as_ref().len()), ("classes", len))?;
                for &size in sizes.as_ref() {
                    input::non_negative("basis", size)?;
                }
            }
            Some(Self::Sampled(spreads)) => {
                input::same_length(("basis", spreads.as_ref().len()), ("cells", cells.len()))?;
                for (&spread, &total) in spreads.as_ref().iter().zip(cells) {
                    super::sample::Load::new(total, spread).checked("basis")?;
                }
            }
            _ => {}
        }
        Ok(stored.unwrap_or(Self::Counted))
    }
}
