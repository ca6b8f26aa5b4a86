//! The four counts of a yes-or-no decision.

mod interval;
mod rates;
mod sample;

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{ArrayView1, AsArray};

pub use self::interval::Rate;
pub(super) use self::sample::restated_sizes;
use super::basis::Basis;
use super::sample::{WeightProfile, WeightSummary};
use super::{labelled_rows, restate};
use crate::base::class_key::ClassKey;
use crate::base::input::Empty;
use crate::base::sides::Sides;
use crate::base::weights::{WeightKind, Weights};
use crate::base::{input, table};
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

/// Room for the summed counts of millions of classes, and for doubling them.
const MAX_TOTAL: f64 = 1e307;

/// True and false positives and negatives, with every metric that is a function of them.
///
/// The counts are sums of [weights](Weighted), so they are `f64`. Their total is above 0. A metric
/// whose denominator is empty is `None`. Formulas write the counts as TP, FP, FN and TN.
///
/// ```
/// use counterweight::metrics::BinaryCounts;
///
/// let actual = ["fraud", "fraud", "ok", "ok", "ok", "ok"];
/// let scores = [0.9, 0.2, 0.7, 0.1, 0.1, 0.3];
/// let counts = BinaryCounts::from_scores(&actual, &scores, &"fraud", 0.5)?;
/// assert_eq!(counts.recall(), Some(0.5));
/// assert_eq!(counts.precision(), Some(0.5));
///
/// // The same classifier where 1 case in 100 is a fraud.
/// assert!(counts.at_prevalence(0.01)?.precision() < Some(0.02));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::BinaryCounts", try_from = "stored::BinaryCounts")
)]
pub struct BinaryCounts {
    true_positives: f64,
    false_positives: f64,
    false_negatives: f64,
    true_negatives: f64,
    basis: CountsBasis,
    key: ClassKey,
}

/// If restated: for each cell, the effective sample size of its class if all rows of the class
/// weighed like those in the cell.
pub(super) type CountsBasis = Basis<[f64; 4], [WeightProfile; 4]>;

/// Counts are equal if their four cells are.
impl PartialEq for BinaryCounts {
    fn eq(&self, other: &Self) -> bool {
        self.cells() == other.cells()
    }
}

impl BinaryCounts {
    /// Creates the counts from four numbers.
    ///
    /// # Errors
    ///
    /// If a count is negative or not finite, or the total is 0 or above 1e307.
    pub fn new(
        true_positives: f64,
        false_positives: f64,
        false_negatives: f64,
        true_negatives: f64,
    ) -> Result<Self> {
        // Adding 0 turns −0 into 0.
        let counts = Self::from_cells([
            input::non_negative("true_positives", true_positives)? + 0.0,
            input::non_negative("false_positives", false_positives)? + 0.0,
            input::non_negative("false_negatives", false_negatives)? + 0.0,
            input::non_negative("true_negatives", true_negatives)? + 0.0,
        ]);
        let total = counts.total();
        if total > 0.0 && total <= MAX_TOTAL {
            Ok(counts)
        } else {
            Err(Error::parameter(
                "counts",
                format_args!("{total:?} in total"),
                "a total above 0 and at most 1e307",
            ))
        }
    }

    /// Counts decisions, `true` for a flagged row.
    ///
    /// Every class but `positive` is negative. A batch may be all of one other class, and recall
    /// is then `None`. For a batch of several classes that may lack the positive one, pass labels
    /// that say whether each row is positive.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, or the [weights](Weighted) are not valid. Also
    /// if `positive` does not occur and two other labels do, as it is then likely misspelt.
    pub fn from_decisions<'a, 'd, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        decisions: impl AsArray<'d, bool>,
        positive: &Q,
    ) -> Result<Self> {
        let decisions = decisions.into();
        let (actual, weights) = actual.into().read_paired(("decisions", decisions.len()))?;
        Self::of_decisions(actual, decisions, positive, &weights)
    }

    /// Counts the decisions made by flagging each score at or above `threshold`.
    ///
    /// Classes are read as in [`from_decisions`](Self::from_decisions). A threshold of +∞ flags
    /// nothing, and `0.7_f32` [reaches](super#scores-and-thresholds) a threshold of `0.7`.
    ///
    /// # Errors
    ///
    /// As for [`from_decisions`](Self::from_decisions), and if a score or `threshold` is NaN.
    pub fn from_scores<'a, 's, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized, F: Float>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
        threshold: f64,
    ) -> Result<Self> {
        let scores = scores.into();
        let (actual, weights) = actual.into().read_paired(("scores", scores.len()))?;
        Self::of_scores(actual, scores, positive, threshold, &weights)
    }

    fn of_decisions<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        actual: ArrayView1<'_, L>,
        decisions: ArrayView1<'_, bool>,
        positive: &Q,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        input::same_length(("decisions", decisions.len()), ("actual", actual.len()))?;
        let sides = Sides::named("actual", actual, positive, weights, Empty::Reject)?;
        Ok(Self::of_sides(
            &sides,
            &input::contiguous(decisions)?,
            weights,
        ))
    }

    fn of_scores<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized, F: Float>(
        actual: ArrayView1<'_, L>,
        scores: ArrayView1<'_, F>,
        positive: &Q,
        threshold: f64,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        check_threshold(threshold)?;
        let scores = labelled_rows::read_scores("scores", scores, actual.len())?;
        let sides = Sides::named("actual", actual, positive, weights, Empty::Reject)?;
        Ok(Self::of_sides(
            &sides,
            &scores.reaching(threshold)?,
            weights,
        ))
    }

    /// Counts one decision for each row. The total weight must be above 0.
    pub(crate) fn of_sides(sides: &Sides, decisions: &[bool], weights: &Weights<'_>) -> Self {
        let rows = sides.is_positive.iter().zip(decisions);
        let rows = rows.map(|(&positive, &flagged)| Self::cell_of(positive, flagged));
        let counts = if weights.kind() == WeightKind::Sampled {
            let mut summaries = [WeightSummary::default(); 4];
            (rows.enumerate()).for_each(|(row, cell)| summaries[cell].add(weights.get(row)));
            Self::from_summaries(summaries)
        } else {
            let mut cells = [0.0; 4];
            (rows.enumerate()).for_each(|(row, cell)| cells[cell] += weights.get(row));
            Self::from_cells(cells)
        };
        counts.of_class(sides.key)
    }

    pub(super) fn of_class(self, key: ClassKey) -> Self {
        Self { key, ..self }
    }

    /// Where a row is counted in the order TP, FP, FN, TN.
    #[inline]
    pub(crate) fn cell_of(positive: bool, flagged: bool) -> usize {
        2 * usize::from(!flagged) + usize::from(!positive)
    }

    /// Wraps valid counts in the order TP, FP, FN, TN.
    #[inline]
    pub(crate) fn from_cells([tp, fp, fn_, tn]: [f64; 4]) -> Self {
        Self {
            true_positives: tp,
            false_positives: fp,
            false_negatives: fn_,
            true_negatives: tn,
            basis: Basis::Counted,
            key: ClassKey::UNKNOWN,
        }
    }

    #[inline]
    pub(super) fn with_basis(self, basis: CountsBasis) -> Self {
        Self { basis, ..self }
    }

    /// The same counts, marked as not being numbers of independent rows, so that they give no
    /// confidence interval.
    pub(crate) fn derived(self) -> Self {
        self.with_basis(Basis::Derived)
    }

    /// The counts in the order TP, FP, FN, TN.
    #[inline]
    pub(crate) fn cells(&self) -> [f64; 4] {
        [
            self.true_positives,
            self.false_positives,
            self.false_negatives,
            self.true_negatives,
        ]
    }

    pub(super) fn plus(self, other: &Self) -> Self {
        let (ours, theirs) = (self.cells(), other.cells());
        match (
            self.basis.plus(&other.basis),
            self.summaries(),
            other.summaries(),
        ) {
            (None, Some(ours), Some(theirs)) => {
                Self::from_summaries(std::array::from_fn(|cell| ours[cell].plus(theirs[cell])))
            }
            (basis, ..) => Self::from_cells(std::array::from_fn(|cell| ours[cell] + theirs[cell]))
                .with_basis(basis.unwrap_or(Basis::Derived)),
        }
    }

    /// Adds the counts of another batch. [`Running`](super::Running) can also start empty.
    ///
    /// Sampling weights must be on the same scale in all batches. A row without a sampling weight
    /// weighs 1.
    ///
    /// # Errors
    ///
    /// If the two were counted from labels with different positive classes, or the total would pass
    /// 1e307. Nothing changes then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let (key, sum) = (self.key.merged(other.key)?, self.plus(other));
        let [tp, fp, fn_, tn] = sum.cells();
        Self::new(tp, fp, fn_, tn)?;
        *self = sum.of_class(key);
        Ok(())
    }

    /// Restates the counts for a population in which positives make up `share` of the cases.
    ///
    /// Recall, specificity and the total stay as they are; precision, NPV, F1 and accuracy move.
    /// This assumes label shift: only the prevalence changes, not the cases within a class.
    /// [Intervals](Self::interval) still use the number of rows that were counted.
    ///
    /// # Errors
    ///
    /// If `share` is outside [0, 1], or gives weight to a class that has no rows here.
    pub fn at_prevalence(&self, share: f64) -> Result<Self> {
        let share = input::unit_closed("share", share)? + 0.0;
        let restate = |right: f64, wrong: f64, share: f64| {
            let (from, to) = (right + wrong, restate::restated(share, self.total())?);
            if to == 0.0 {
                Ok([0.0; 2])
            } else if from > 0.0 {
                Ok([right / from * to, wrong / from * to])
            } else {
                Err(Error::Undefined {
                    quantity: "the outcome at another prevalence",
                    class: None,
                    cause: "it needs both positive and negative rows",
                })
            }
        };
        let [tp, fn_] = restate(self.true_positives, self.false_negatives, share)?;
        let [tn, fp] = restate(self.true_negatives, self.false_positives, 1.0 - share)?;
        let sizes = match (self.basis, self.summaries()) {
            (Basis::Sampled(_), Some(summaries)) => restated_sizes(summaries),
            _ => [0, 1, 0, 1].map(|side| [self.positives(), self.negatives()][side]),
        };
        let counts = Self::from_cells([tp, fp, fn_, tn]).of_class(self.key);
        Ok(counts.with_basis(self.basis.restated(sizes)))
    }

    /// Positive rows that were flagged: TP.
    #[inline]
    pub fn true_positives(&self) -> f64 {
        self.true_positives
    }

    /// Negative rows that were flagged: FP.
    #[inline]
    pub fn false_positives(&self) -> f64 {
        self.false_positives
    }

    /// Positive rows that were missed: FN.
    #[inline]
    pub fn false_negatives(&self) -> f64 {
        self.false_negatives
    }

    /// Negative rows that were not flagged: TN.
    #[inline]
    pub fn true_negatives(&self) -> f64 {
        self.true_negatives
    }

    /// The actual positives, TP + FN.
    #[doc(alias = "support")]
    #[inline]
    pub fn positives(&self) -> f64 {
        self.true_positives + self.false_negatives
    }

    /// The actual negatives, FP + TN.
    #[inline]
    pub fn negatives(&self) -> f64 {
        self.false_positives + self.true_negatives
    }

    /// The rows predicted positive, TP + FP.
    #[inline]
    pub fn flagged(&self) -> f64 {
        self.true_positives + self.false_positives
    }

    /// All rows.
    #[inline]
    pub fn total(&self) -> f64 {
        self.positives() + self.negatives()
    }
}

pub(super) fn check_threshold(threshold: f64) -> Result<()> {
    if threshold.is_nan() {
        let expected = "a number, or infinity to flag nothing";
        Err(Error::parameter("threshold", threshold, expected))
    } else {
        Ok(())
    }
}

impl fmt::Display for BinaryCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [tp, fp, fn_, tn] = self.cells().map(|count| table::count(f, count));
        let rows = [
            ["actual", "flagged", "not flagged"].map(String::from),
            ["positive".into(), tp, fn_],
            ["negative".into(), fp, tn],
        ];
        table::write(f, &rows.map(Vec::from))
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::{ClassKey, CountsBasis};
    use crate::base::stored::versioned;
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct BinaryCounts {
            true_positives: f64,
            false_positives: f64,
            false_negatives: f64,
            true_negatives: f64,
            #[versions(2..)]
            basis: CountsBasis,
            #[versions(2..)]
            class_key: Option<u32>,
        }
    }

    impl From<super::BinaryCounts> for BinaryCounts {
        fn from(value: super::BinaryCounts) -> Self {
            Self {
                version: value.key.0.map_or(value.basis.version(), |_| 2),
                true_positives: value.true_positives,
                false_positives: value.false_positives,
                false_negatives: value.false_negatives,
                true_negatives: value.true_negatives,
                basis: Some(value.basis),
                class_key: Some(value.key.0),
            }
        }
    }

    impl TryFrom<BinaryCounts> for super::BinaryCounts {
        type Error = Error;

        fn try_from(stored: BinaryCounts) -> Result<Self> {
            let counts = Self::new(
                stored.true_positives,
                stored.false_positives,
                stored.false_negatives,
                stored.true_negatives,
            )?;
            let basis = CountsBasis::load(stored.basis, 4, &counts.cells())?;
            let key = ClassKey(stored.class_key.flatten());
            Ok(counts.with_basis(basis).of_class(key))
        }
    }
}
