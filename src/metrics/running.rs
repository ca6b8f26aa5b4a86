//! A metric over batches, which can start empty.

use super::{BinaryCounts, ConfusionMatrix, Losses, Reliability};
use crate::{Error, Label, Result};

/// [`BinaryCounts`], a [`ConfusionMatrix`], [`Losses`] or a [`Reliability`] diagram of all the
/// batches so far, which may be none.
///
/// Those types always hold some rows, so that their metrics are defined. This one starts empty,
/// takes empty batches, merges and is saved. For curves and AUC, use a
/// [`ScoreTally`](super::ScoreTally).
///
/// ```
/// use counterweight::metrics::{Losses, Running};
///
/// let batches = [(vec!["ok", "fraud"], vec![0.0, 0.5]), (vec![], vec![]), (vec!["ok"], vec![0.5])];
/// let mut losses = Running::new();
/// for (actual, p) in &batches {
///     losses.add(Losses::binary(actual, p, &"fraud"))?;
/// }
/// let brier = losses.get().map(Losses::brier_score);
/// assert!(brier.is_some_and(|brier| (brier - 1.0 / 6.0).abs() < 1e-15));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Running<T>", from = "stored::Running<T>")
)]
pub struct Running<T: Mergeable>(Option<T>);

impl<T: Mergeable> Running<T> {
    /// No rows.
    pub fn new() -> Self {
        Self(None)
    }

    /// Adds what any constructor of `T` returns for a batch. Pass it without `?`, so that a batch
    /// with no rows is passed over.
    ///
    /// # Errors
    ///
    /// Any other error of the batch, and as for [`merge`](Self::merge). Nothing changes then.
    pub fn add(&mut self, batch: Result<T>) -> Result<()> {
        match batch {
            Ok(batch) => self.merge(&Self(Some(batch))),
            Err(Error::Empty { unit: "row", .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Adds the rows of another. Whole counts are the same in any order, and means but for
    /// rounding.
    ///
    /// # Errors
    ///
    /// As for the `merge` of `T`. Nothing changes then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        match (&mut self.0, &other.0) {
            (Some(ours), Some(theirs)) => return T::merge_into(ours, theirs),
            (None, theirs) => self.0.clone_from(theirs),
            (Some(_), None) => {}
        }
        Ok(())
    }

    /// The metric of all rows so far, or `None` if there are none.
    pub fn get(&self) -> Option<&T> {
        self.0.as_ref()
    }
}

impl<T: Mergeable> Default for Running<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// What a [`Running`] can hold. The trait is sealed.
pub trait Mergeable: sealed::Sealed + Clone {}

impl Mergeable for BinaryCounts {}
impl<L: Label> Mergeable for ConfusionMatrix<L> {}
impl Mergeable for Losses {}
impl Mergeable for Reliability {}

mod sealed {
    use super::{BinaryCounts, ConfusionMatrix, Label, Losses, Reliability, Result};

    pub trait Sealed {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()>;
    }

    impl Sealed for BinaryCounts {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()> {
            ours.merge(theirs)
        }
    }

    impl<L: Label> Sealed for ConfusionMatrix<L> {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()> {
            ours.merge(theirs)
        }
    }

    impl Sealed for Losses {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()> {
            ours.merge(theirs)
        }
    }

    impl Sealed for Reliability {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()> {
            ours.merge(theirs)
        }
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::Mergeable;
    use crate::base::stored::Version;

    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(deny_unknown_fields, bound(deserialize = "T: serde::Deserialize<'de>"))]
    pub(super) struct Running<T> {
        version: Version<1>,
        /// Named, so that a missing field is an error and not an empty value.
        #[serde(deserialize_with = "serde::Deserialize::deserialize")]
        value: Option<T>,
    }

    impl<T: Mergeable> From<super::Running<T>> for Running<T> {
        fn from(running: super::Running<T>) -> Self {
            Self {
                version: Version,
                value: running.0,
            }
        }
    }

    impl<T: Mergeable> From<Running<T>> for super::Running<T> {
        fn from(stored: Running<T>) -> Self {
            Self(stored.value)
        }
    }
}
