//! How counts relate to the rows that were observed, which decides their confidence intervals.

use crate::Error;

/// Where counts come from.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(super) enum Basis<Sizes, Profiles> {
    /// They are numbers of independent rows.
    Counted,
    /// Each class was rescaled to a given prevalence, from samples of these effective sizes.
    Restated(Sizes),
    /// The number of independent rows is unknown, so there is no confidence interval.
    Derived,
    /// They are sums of sampling weights, with this profile in each cell.
    Sampled(Profiles),
}

impl<Sizes, Profiles> Basis<Sizes, Profiles> {
    /// The basis after restating counts whose effective sample sizes are `sizes`.
    pub(super) fn restated(self, sizes: Sizes) -> Self {
        match self {
            Self::Counted | Self::Sampled(_) => Self::Restated(sizes),
            kept => kept,
        }
    }

    /// The same variant without its data.
    pub(super) fn kind(&self) -> Basis<(), ()> {
        match self {
            Self::Counted => Basis::Counted,
            Self::Restated(_) => Basis::Restated(()),
            Self::Derived => Basis::Derived,
            Self::Sampled(_) => Basis::Sampled(()),
        }
    }

    /// The basis of a sum, or `None` if the sum is `Sampled` and the caller must combine the
    /// profiles.
    pub(super) fn plus(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Counted, Self::Counted) => Some(Self::Counted),
            (Self::Counted | Self::Sampled(_), Self::Counted | Self::Sampled(_)) => None,
            _ => Some(Self::Derived),
        }
    }
}

/// The error for a confidence interval on derived counts.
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
impl<Sizes: AsRef<[f64]>, Profiles: AsRef<[super::sample::WeightProfile]>> Basis<Sizes, Profiles> {
    /// Counted values keep the first format, which every release reads.
    pub(super) fn version(&self) -> u32 {
        if matches!(self, Self::Counted) { 1 } else { 2 }
    }

    /// Checks a loaded basis, which is absent from the first format. It has `len` sizes, or a
    /// profile for each of `cells`.
    pub(super) fn load(stored: Option<Self>, len: usize, cells: &[f64]) -> crate::Result<Self> {
        use crate::base::input;

        match &stored {
            Some(Self::Restated(sizes)) => {
                input::same_length(("basis", sizes.as_ref().len()), ("classes", len))?;
                for &size in sizes.as_ref() {
                    input::non_negative("basis", size)?;
                }
            }
            Some(Self::Sampled(profiles)) => {
                input::same_length(("basis", profiles.as_ref().len()), ("cells", cells.len()))?;
                for (&profile, &total) in profiles.as_ref().iter().zip(cells) {
                    super::sample::WeightSummary::new(total, profile).checked("basis")?;
                }
            }
            _ => {}
        }
        Ok(stored.unwrap_or(Self::Counted))
    }
}
