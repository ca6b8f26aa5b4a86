//! Values with a weight for each row, and what the weights mean.

use std::fmt;

use ndarray::{ArrayView, AsArray, Dimension, Ix1};

use crate::base::float::FloatView;
use crate::base::input;
use crate::base::weights::{WeightKind, Weights};
use crate::{Float, Result};

/// Labels with a sample weight for each row. Pass it in place of the labels or, in a call without
/// labels, in place of the scores. A call that takes `impl Into<Weighted>` also takes a plain
/// array.
///
/// Both kinds give the same rates, areas and mean costs. They differ in how much evidence a row is:
///
/// | ColumnKind | A weight of 3 means | Intervals and fits |
/// |---|---|---|
/// | [`counts`](Self::counts) | three such rows were seen | as for the row repeated |
/// | [`sampled`](Self::sampled) | one row was seen, and it stands for three | rest on the rows seen, and are the same at any scale of the weights |
///
/// Weights are finite and at least 0, with a total above 0 and at most 1e300; the call that reads
/// them checks that. A row of weight 0 keeps its class in the list and adds nothing else. Where the
/// classes are given, such a row may carry any label, as padding does.
///
/// ```
/// use counterweight::data::Weighted;
/// use counterweight::metrics::{BinaryCounts, Rate};
///
/// let (actual, flagged) = (["fraud", "fraud", "ok"], [true, false, false]);
/// let weights = [300.0, 100.0, 9600.0];
/// let seen = BinaryCounts::from_decisions(Weighted::counts(&actual, &weights), &flagged, &"fraud")?;
/// let drawn = BinaryCounts::from_decisions(Weighted::sampled(&actual, &weights), &flagged, &"fraud")?;
/// assert_eq!((seen.recall(), drawn.recall()), (Some(0.75), Some(0.75)));
///
/// // 400 frauds say a good deal about recall, and two say little.
/// assert!(seen.interval(Rate::Recall, 0.95)?.lower() > 0.7);
/// assert!(drawn.interval(Rate::Recall, 0.95)?.lower() < 0.3);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias("sample_weight", "importance_weights", "case_weights"))]
pub struct Weighted<'a, T, D: Dimension = Ix1> {
    pub(crate) values: ArrayView<'a, T, D>,
    weights: Option<FloatView<'a, Ix1>>,
    kind: WeightKind,
}

impl<'a, T, D: Dimension> Weighted<'a, T, D> {
    /// Frequency weights: each is the number of such rows that were seen, as in an aggregated
    /// table.
    #[doc(alias = "frequency_weights")]
    pub fn counts<'v: 'a, 'w: 'a, W: Float>(
        values: impl AsArray<'v, T, D>,
        counts: impl AsArray<'w, W>,
    ) -> Self
    where
        T: 'v,
    {
        Self {
            values: values.into().reborrow(),
            weights: Some(W::erase(counts.into().reborrow())),
            kind: WeightKind::Counts,
        }
    }

    /// Sampling or importance weights: each says how many rows its row stands for, such as 1 over
    /// its inclusion probability, or how much the row matters. The rows were drawn independently.
    pub fn sampled<'v: 'a, 'w: 'a, W: Float>(
        values: impl AsArray<'v, T, D>,
        weights: impl AsArray<'w, W>,
    ) -> Self
    where
        T: 'v,
    {
        Self {
            kind: WeightKind::Sampled,
            ..Self::counts(values, weights)
        }
    }

    /// The values and their checked weights. Errors call the values `argument`.
    pub(crate) fn read(self, argument: &'static str) -> Result<(ArrayView<'a, T, D>, Weights<'a>)> {
        self.read_by(argument, Weights::read)
    }

    /// As [`read`](Self::read), for the labels `actual`, once `other` is known to have as many rows.
    /// So an [`Error::Empty`](crate::Error::Empty) means that all are empty.
    pub(crate) fn read_paired(
        self,
        other: (&'static str, usize),
    ) -> Result<(ArrayView<'a, T, D>, Weights<'a>)> {
        input::same_length(other, ("actual", self.values.len()))?;
        self.read("actual")
    }

    /// As [`read`](Self::read), for a batch, which may have no rows or no weight at all.
    pub(crate) fn read_batch(
        self,
        argument: &'static str,
    ) -> Result<(ArrayView<'a, T, D>, Weights<'a>)> {
        self.read_by(argument, Weights::read_batch)
    }

    fn read_by(
        self,
        argument: &'static str,
        check: fn(FloatView<'a, Ix1>, (&'static str, usize)) -> Result<Weights<'a>>,
    ) -> Result<(ArrayView<'a, T, D>, Weights<'a>)> {
        let rows = self.values.shape().first().copied().unwrap_or(0);
        let weights = match self.weights {
            Some(weights) => check(weights, (argument, rows))?.of_kind(self.kind),
            None => Weights::UNIT,
        };
        Ok((self.values, weights))
    }
}

/// Every row counts once.
impl<'a, T: 'a, D: Dimension, A: AsArray<'a, T, D>> From<A> for Weighted<'a, T, D> {
    fn from(values: A) -> Self {
        Self {
            values: values.into(),
            weights: None,
            kind: WeightKind::Counts,
        }
    }
}

impl<T, D: Dimension> Clone for Weighted<'_, T, D> {
    fn clone(&self) -> Self {
        Self {
            values: self.values.clone(),
            weights: self.weights,
            kind: self.kind,
        }
    }
}

impl<T, D: Dimension + Copy> Copy for Weighted<'_, T, D> {}

/// Leaves out the rows.
impl<T, D: Dimension> fmt::Debug for Weighted<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Weighted")
            .field("shape", &self.values.shape())
            .field("weights", &self.weights.map(|_| self.kind))
            .finish_non_exhaustive()
    }
}
