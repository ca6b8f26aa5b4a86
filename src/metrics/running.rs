//! A metric over batches, which can start empty.

use self::sealed::Merge;
use crate::{Error, Result};

/// [`BinaryCounts`](super::BinaryCounts), a [`ConfusionMatrix`](super::ConfusionMatrix),
/// [`Losses`](super::Losses) or a [`Reliability`](super::Reliability) diagram of all the batches so
/// far, which may be none.
///
/// Those types always hold some rows, so that their metrics are defined. A `Running` starts empty,
/// accepts empty batches, and can be merged and saved. For curves and AUC, use a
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
///
/// With a column for each class, go through [`ClassScores`](super::ClassScores):
///
/// ```
/// use counterweight::metrics::{ClassScores, Running};
/// use counterweight::ndarray::array;
///
/// let (mut losses, mut matrix) = (Running::new(), Running::new());
/// let batch = ClassScores::new(&["ok"], &array![[0.9, 0.1]], ["ok", "fraud"]);
/// losses.add(batch.clone().map(|scores| scores.losses()))?;
/// matrix.add(batch.and_then(|scores| scores.confusion_matrix()))?;
/// assert_eq!(matrix.get().map(|matrix| matrix.accuracy()), Some(1.0));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Running<T>", from = "stored::Running<T>")
)]
pub struct Running<T: Merge>(Option<T>);

impl<T: Merge> Running<T> {
    /// Starts with no rows.
    pub fn new() -> Self {
        Self(None)
    }

    /// Adds what any constructor of `T` returns for a batch. Pass it without `?`, so that a batch
    /// with no rows is skipped.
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

    /// Adds the rows of another `Running`. The order of merging does not change whole counts, and
    /// changes means only by rounding.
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

impl<T: Merge> Default for Running<T> {
    fn default() -> Self {
        Self::new()
    }
}

mod sealed {
    use crate::metrics::{BinaryCounts, ConfusionMatrix, Losses, Reliability};
    use crate::{Label, Result};

    pub trait Merge: Clone {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()>;
    }

    impl Merge for BinaryCounts {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()> {
            ours.merge(theirs)
        }
    }

    impl<L: Label> Merge for ConfusionMatrix<L> {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()> {
            ours.merge(theirs)
        }
    }

    impl Merge for Losses {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()> {
            ours.merge(theirs)
        }
    }

    impl Merge for Reliability {
        fn merge_into(ours: &mut Self, theirs: &Self) -> Result<()> {
            ours.merge(theirs)
        }
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::Merge;
    use crate::base::stored::versioned;

    versioned! {
        #[versions(1..=1)]
        pub(super) struct Running<T> {
            value: Option<T>,
        }
    }

    impl<T: Merge> From<super::Running<T>> for Running<T> {
        fn from(running: super::Running<T>) -> Self {
            Self {
                version: 1,
                value: running.0,
            }
        }
    }

    impl<T: Merge> From<Running<T>> for super::Running<T> {
        fn from(stored: Running<T>) -> Self {
            Self(stored.value)
        }
    }
}
