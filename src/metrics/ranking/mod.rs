//! Scores sorted once, for every curve and threshold.

mod area;
mod curves;
mod hull;
mod interval;
mod sample;
mod threshold;
mod top;

use std::borrow::Borrow;
use std::fmt::{self, Debug};
use std::sync::Arc;

use ndarray::{ArrayView1, AsArray};

pub use self::curves::{PrecisionRecallCurve, RocCurve};
use self::sample::SampledScores;
pub use self::threshold::BestThreshold;
use super::basis::Basis;
use super::binary::{CountsBasis, check_threshold, restated_sizes};
use super::{BinaryCounts, delong, labelled_rows, restate, score_tally};
use crate::base::float::Precision;
use crate::base::floats::Floats;
use crate::base::input;
use crate::base::sides::Sides;
use crate::base::ties::{ScoreGroup, ScoreGroups, SortedScores, Tie};
use crate::base::weights::{WeightKind, Weights};
use crate::data::Weighted;
use crate::{Float, Label, Result};

/// The most rows that counts may stand for in a guarantee. Past it, binomial sums lose their
/// digits.
const MAX_COUNTED_ROWS: f64 = 1e12;

/// How well scores put the positive rows first: curves, their areas, and the choice of a threshold.
///
/// The scores are sorted once, and every method is then one pass over the distinct ones. Any
/// [scores](super#scores-and-thresholds) will do, logits and −∞ included, as long as higher means
/// more likely positive. Only exactly equal scores are a tie. A row is flagged when its score is at
/// or above the threshold.
///
/// ```
/// use counterweight::metrics::{BinaryCounts, Ranking};
///
/// let actual = ["ok", "ok", "fraud", "ok", "fraud", "ok"];
/// let scores = [0.1, 0.2, 0.4, 0.5, 0.9, 0.3];
/// let ranking = Ranking::new(&actual, &scores, &"fraud")?;
/// assert_eq!(ranking.roc_auc(), 0.875);
/// assert_eq!(ranking.top_k(2)?.precision(), Some(0.5));
/// assert_eq!(ranking.best_threshold(BinaryCounts::f1)?.threshold(), 0.4);
///
/// // Precision falls with the prevalence, and ROC AUC does not.
/// let deployed = ranking.at_prevalence(0.01)?;
/// assert!(deployed.average_precision() < ranking.average_precision());
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Clone)]
pub struct Ranking {
    /// The scores of the positive and of the negative rows.
    sides: [SortedScores; 2],
    positives: f64,
    negatives: f64,
    /// The effective sample sizes of the positive and the negative class. Restating does not change
    /// them.
    sample_sizes: [f64; 2],
    /// The basis of the counts at a threshold, apart from any sampling weights.
    basis: CountsBasis,
    /// The sampling weights as they were given, if any.
    sample: Option<Arc<SampledScores>>,
    /// For each class, the weight of one row, if the class is a whole number of equally weighted,
    /// observed rows.
    row_weights: [Option<f64>; 2],
    /// Why the AUC has no variance or interval, if it has none.
    no_variance: Option<&'static str>,
    precision: Precision,
    is_unweighted: bool,
    /// If the scores are the lower edges of a tally's bins, how coarse those are.
    bin_shift: Option<u32>,
}

impl Ranking {
    /// Ranks the rows of class `positive` against those of all other classes. A row of
    /// [weight](Weighted) 0 gives no threshold.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a score is NaN, or there are no positive
    /// or no negative rows.
    pub fn new<'a, 's, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized, F: Float>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
    ) -> Result<Self> {
        let (actual, weights) = actual.into().read("actual")?;
        Self::of_rows(actual, scores.into(), positive, &weights)
    }

    fn of_rows<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized, F: Float>(
        actual: ArrayView1<'_, L>,
        scores: ArrayView1<'_, F>,
        positive: &Q,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let scores = labelled_rows::read_scores("scores", scores, actual.len())?;
        Self::of_sides(&Sides::both(actual, positive, weights)?, &scores, weights)
    }

    /// Both classes must have weight.
    pub(crate) fn of_sides(sides: &Sides, scores: &Floats, weights: &Weights) -> Result<Self> {
        let mut ranking = Self {
            is_unweighted: weights.values().is_none(),
            ..Self::from_sorted(sides.both_sorted(scores, weights)?, scores.precision())
        };
        if weights.kind() == WeightKind::Sampled {
            let sample = SampledScores::new(sides, scores, weights)?;
            ranking.row_weights = (sample.classes())
                .map(|class| (class.lightest == class.heaviest).then_some(class.heaviest));
            ranking.sample_sizes = delong::sample_sizes(sides, scores, weights)?;
            ranking.sample = Some(Arc::new(sample));
        } else {
            let is_whole = |&count: &f64| count == count as u64 as f64;
            let are_rows = weights.values().is_none_or(|counts| {
                ranking.total() <= MAX_COUNTED_ROWS && counts.iter().all(is_whole)
            });
            ranking.row_weights = [are_rows.then_some(1.0); 2];
        }
        Ok(ranking)
    }

    /// As [`of_sides`](Self::of_sides), for scores that were widened from this `precision`.
    pub(crate) fn of_column(
        sides: &Sides,
        scores: Vec<f64>,
        precision: Precision,
        weights: &Weights,
    ) -> Result<Self> {
        let ranking = Self::of_sides(sides, &Floats::from_values(scores), weights)?;
        Ok(Self {
            precision,
            ..ranking
        })
    }

    /// The rows of a [`ScoreTally`](super::ScoreTally), in descending groups that together hold
    /// both classes.
    pub(super) fn of_bins(groups: &[ScoreGroup], precision: Precision, shift: u32) -> Self {
        Self {
            is_unweighted: true,
            row_weights: [Some(1.0); 2],
            bin_shift: Some(shift),
            ..Self::from_sorted(SortedScores::from_groups(groups), precision)
        }
    }

    fn from_sorted(sides: [SortedScores; 2], precision: Precision) -> Self {
        let [positives, negatives] = sides.each_ref().map(|side| side.ties().total());
        Self {
            sides,
            positives,
            negatives,
            sample_sizes: [positives, negatives],
            basis: Basis::Counted,
            no_variance: None,
            precision,
            is_unweighted: false,
            sample: None,
            row_weights: [None; 2],
            bin_shift: None,
        }
    }

    /// The same sample, with these scores and weights for its positive and negative class.
    fn rearranged(&self, sides: [SortedScores; 2]) -> Self {
        Self {
            sample_sizes: self.sample_sizes,
            basis: self.basis,
            sample: self.sample.clone(),
            no_variance: self.no_variance,
            ..Self::from_sorted(sides, self.precision)
        }
    }

    /// Marks rows that are not independent, so that they give no interval and no guarantee.
    pub(crate) fn without_independence(self) -> Self {
        Self {
            basis: Basis::Derived,
            row_weights: [None; 2],
            no_variance: Some("a row's tags are not independent, so use `Bootstrap` on the rows"),
            ..self
        }
    }

    /// Restates the ranking for a population in which positives make up `share` of the cases.
    ///
    /// Each class's weight is rescaled and the total is kept. The ROC curve stays as it is, while
    /// precision, lift and the best thresholds move. Thresholds still apply to the scores as given.
    /// This assumes label shift: only the prevalence changes, not the scores within a class.
    ///
    /// # Errors
    ///
    /// If `share` is outside (0, 1), or so small that the positives' weight underflows.
    pub fn at_prevalence(&self, share: f64) -> Result<Self> {
        let share = input::unit_open("share", share)?;
        let restated = |side: &SortedScores, from: f64, share: f64| {
            let to = restate::restated(share, self.total())?;
            let ties = side.ties().map(|tie| Tie {
                mass: tie.mass / from * to,
                ..tie
            });
            SortedScores::from_ties(ties, side.ties().most())
        };
        let sides = [
            restated(&self.sides[0], self.positives, share)?,
            restated(&self.sides[1], self.negatives, 1.0 - share)?,
        ];
        let [positives, negatives] = self.sample_sizes;
        Ok(Self {
            basis: self
                .basis
                .restated([positives, negatives, positives, negatives]),
            ..self.rearranged(sides)
        })
    }

    /// The weight of one positive and of one negative row, for each class whose rows are
    /// independent, observed, and drawn with equal chances.
    pub(super) fn row_weights(&self) -> [Option<f64>; 2] {
        let [positive, negative] = self.row_weights;
        let is_hidden = (self.sample.as_deref()).is_some_and(SampledScores::hides_positives);
        [positive.filter(|_| !is_hidden), negative]
    }

    /// The lowest threshold that flags no row at `score`, which is one of the
    /// [thresholds](Self::thresholds).
    pub(crate) fn just_above(&self, score: f64) -> f64 {
        match self.bin_shift {
            Some(shift) => score_tally::above_bin(score, shift, self.precision),
            None => score.next_up(),
        }
    }

    /// The positive rows.
    pub fn positives(&self) -> f64 {
        self.positives
    }

    /// The negative rows.
    pub fn negatives(&self) -> f64 {
        self.negatives
    }

    /// All rows.
    pub fn total(&self) -> f64 {
        self.positives + self.negatives
    }

    /// The share of rows that are positive: the precision of flagging at random.
    pub fn prevalence(&self) -> f64 {
        self.positives / self.total()
    }

    /// The counts from flagging every score at or above `threshold`.
    ///
    /// Each call is a pass over the scores. [`thresholds`](Self::thresholds) gives the counts at
    /// every threshold in one pass.
    ///
    /// # Errors
    ///
    /// If `threshold` is NaN.
    pub fn at_threshold(&self, threshold: f64) -> Result<BinaryCounts> {
        check_threshold(threshold)?;
        let threshold = self.precision.cut(threshold);
        let [[tp, fn_], [fp, tn]] = self.sides.each_ref().map(|side| {
            let above = side.ties().rev().take_while(|tie| tie.score >= threshold);
            let below = side.ties().take_while(|tie| tie.score < threshold);
            let add = |sum, tie: Tie| sum + tie.mass;
            [above.fold(0.0, add), below.fold(0.0, add)]
        });
        // A hull flags all rows down to a corner, and no others.
        let lowest = || {
            self.groups()
                .take_while(|group| group.score >= threshold)
                .last()
        };
        let lowest = self.sample.as_ref().and_then(|_| lowest());
        let threshold = lowest.map_or(f64::INFINITY, |group| group.score);
        Ok(self.outcome([tp, fp], [fn_, tn], [threshold; 2]))
    }

    /// Every threshold that gives different counts, with those counts, from the highest down.
    ///
    /// The first is +∞, which flags nothing. The rest are the distinct scores, and the last of them
    /// flags everything. Any curve can be drawn from these:
    ///
    /// ```
    /// use counterweight::metrics::Ranking;
    ///
    /// let ranking = Ranking::new(&[1, 0, 1, 0], &[0.9, 0.6, 0.6, 0.1], &1)?;
    /// let gains: Vec<_> = ranking
    ///     .thresholds()
    ///     .filter_map(|(_, counts)| Some((counts.flagged_rate(), counts.recall()?)))
    ///     .collect();
    /// assert_eq!(gains, [(0.0, 0.0), (0.25, 0.5), (0.75, 1.0), (1.0, 1.0)]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    pub fn thresholds(&self) -> impl ExactSizeIterator<Item = (f64, BinaryCounts)> + Clone {
        let (len, below) = self.weights_below();
        let (mut threshold, mut above) = (f64::INFINITY, [0.0; 2]);
        let mut groups = self.groups();
        (0..len + 1).map(move |at| {
            let rest = || [self.positives - above[0], self.negatives - above[1]];
            let below = below.get(len - at).copied().unwrap_or_else(rest);
            let point = (threshold, self.outcome(above, below, [threshold; 2]));
            if let Some(group) = groups.next() {
                (threshold, above) = (group.score, add(above, group));
            }
            point
        })
    }

    /// The number of groups, and the weight of the lowest 0, 1, 2 … of them.
    ///
    /// Subtracting from the total would lose a light row below a heavy one. For unweighted rows
    /// subtraction is exact, so the list is empty.
    fn weights_below(&self) -> (usize, Vec<[f64; 2]>) {
        if self.is_unweighted {
            return (self.groups().count(), Vec::new());
        }
        let mut below = Vec::with_capacity(self.groups().most() + 1);
        below.push([0.0; 2]);
        for (at, group) in self.groups().rev().enumerate() {
            below.push(add(below[at], group));
        }
        (below.len() - 1, below)
    }

    /// `limits` are as for [`SampledScores::cells`].
    #[inline]
    fn outcome(&self, [tp, fp]: [f64; 2], [fn_, tn]: [f64; 2], limits: [f64; 2]) -> BinaryCounts {
        let basis = match &self.sample {
            None => self.basis,
            Some(sample) => self.sampled_basis(sample, limits),
        };
        BinaryCounts::from_cells([tp, fp, fn_, tn]).with_basis(basis)
    }

    fn sampled_basis(&self, sample: &SampledScores, limits: [f64; 2]) -> CountsBasis {
        match self.basis {
            Basis::Counted => Basis::Sampled(sample.cells(limits).map(|summary| summary.profile())),
            Basis::Restated(_) => Basis::Restated(restated_sizes(sample.cells(limits))),
            other => other,
        }
    }

    /// The distinct scores, descending, each with some weight.
    fn groups(&self) -> ScoreGroups<'_> {
        ScoreGroups::new(&self.sides)
    }

    /// Each group, with the positive and negative weight down to and including it.
    fn descent(&self) -> impl Iterator<Item = (ScoreGroup, [f64; 2])> {
        self.groups().scan([0.0; 2], |above, group| {
            *above = add(*above, group);
            Some((group, *above))
        })
    }
}

/// Equal rankings have the same weights at the same scores, however those were given.
impl PartialEq for Ranking {
    fn eq(&self, other: &Self) -> bool {
        self.sample_sizes == other.sample_sizes && self.groups().eq(other.groups())
    }
}

/// Leaves out the scores, which can run to millions.
impl Debug for Ranking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ranking")
            .field("positives", &self.positives)
            .field("negatives", &self.negatives)
            .field("distinct_scores", &self.groups().count())
            .finish_non_exhaustive()
    }
}

#[inline]
fn add([positives, negatives]: [f64; 2], group: ScoreGroup) -> [f64; 2] {
    [positives + group.positives, negatives + group.negatives]
}
