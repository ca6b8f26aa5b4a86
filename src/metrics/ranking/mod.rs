//! Scores sorted once, for every curve and threshold.

mod area;
mod curves;
mod hull;
mod interval;
mod threshold;
mod top;

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{ArrayView1, AsArray};

pub use self::curves::{PrecisionRecallCurve, RocCurve};
pub use self::threshold::BestThreshold;
use super::binary::check_threshold;
use super::scored::{self, Sides, Tie};
use super::{BinaryCounts, scale};
use crate::base::weights::Weights;
use crate::base::{input, memory};
use crate::{Float, Label, Result};

/// How well scores put the positive rows first: curves, their areas, and the choice of a threshold.
///
/// The scores are sorted once, and every method is then one pass over the distinct ones. Any finite
/// scores will do, logits included, as long as higher means more likely positive. Equal scores are
/// a tie and no others are. A row is flagged when its score is at or above the threshold.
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
#[derive(Clone, PartialEq)]
pub struct Ranking {
    /// Descending by score, each with some weight.
    levels: Vec<Level>,
    positives: f64,
    negatives: f64,
    /// The positive and negative weight as observed, which restating leaves alone.
    sample_sizes: [f64; 2],
    counts_rows: Uncompared<bool>,
}

/// What `==` passes over.
#[derive(Debug, Clone, Copy)]
struct Uncompared<T>(T);

impl<T> PartialEq for Uncompared<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// The rows that share a score.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Level {
    score: f64,
    positives: f64,
    negatives: f64,
}

impl Ranking {
    /// Ranks the rows of class `positive` against those of all other classes.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a score is not finite, or there are no positive
    /// or no negative rows.
    pub fn new<'a, 's, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized, F: Float>(
        actual: impl AsArray<'a, L>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
    ) -> Result<Self> {
        Self::of_rows(actual.into(), scores.into(), positive, &Weights::UNIT)
    }

    /// As [`new`](Self::new), with a weight for each row. A row of weight 0 gives no threshold.
    ///
    /// # Errors
    ///
    /// Also if the [weights](crate#sample-weights) are not valid, or one side has none.
    pub fn weighted<'a, 's, 'w, L, Q, F, W>(
        actual: impl AsArray<'a, L>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
        weights: impl AsArray<'w, W>,
    ) -> Result<Self>
    where
        L: Label + Borrow<Q> + 'a,
        Q: Ord + Debug + ?Sized,
        F: Float,
        W: Float,
    {
        let actual = actual.into();
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?;
        Self::of_rows(actual, scores.into(), positive, &weights)
    }

    pub(crate) fn of_rows<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized, F: Float>(
        actual: ArrayView1<'_, L>,
        scores: ArrayView1<'_, F>,
        positive: &Q,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let scores = scored::read_scores("scores", scores, actual.len())?;
        Self::of_sides(&Sides::new(actual, positive, weights)?, &scores, weights)
    }

    pub(super) fn of_sides<F: Float>(
        sides: &Sides,
        scores: &[F],
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let levels = interleave(
            sides.ties(true, scores, weights)?,
            sides.ties(false, scores, weights)?,
        )?;
        let sample_sizes = totals(levels.iter());
        Ok(Self {
            counts_rows: Uncompared(weights.values().is_none()),
            ..Self::from_levels(levels, sample_sizes)
        })
    }

    fn from_levels(levels: Vec<Level>, sample_sizes: [f64; 2]) -> Self {
        let [positives, negatives] = totals(levels.iter());
        Self {
            levels,
            positives,
            negatives,
            sample_sizes,
            counts_rows: Uncompared(false),
        }
    }

    /// The ranking to expect where positives make up `share` of the cases.
    ///
    /// Each side's weight is rescaled and the total is kept. The ROC curve stays as it is, while
    /// precision, lift and the best thresholds move. Thresholds still apply to the scores as given.
    /// This assumes that only the class mix changes, not the scores within a class.
    ///
    /// # Errors
    ///
    /// If `share` is outside (0, 1), or so small that the positives' weight underflows.
    pub fn at_prevalence(&self, share: f64) -> Result<Self> {
        let share = input::unit_open("share", share)?;
        let positives = scale::restated(share, self.total())?;
        let negatives = scale::restated(1.0 - share, self.total())?;
        let restated = self.levels.iter().map(|level| Level {
            score: level.score,
            positives: level.positives / self.positives * positives,
            negatives: level.negatives / self.negatives * negatives,
        });
        let mut levels = memory::collect("the ranking", restated)?;
        levels.retain(|level| level.positives + level.negatives > 0.0);
        Ok(Self::from_levels(levels, self.sample_sizes))
    }

    /// Whether the counts are numbers of independent rows as observed.
    pub(crate) fn counts_rows(&self) -> bool {
        self.counts_rows.0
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

    /// The outcome of flagging every score at or above `threshold`.
    ///
    /// Each call is a pass over the scores. [`thresholds`](Self::thresholds) gives every outcome in
    /// one pass.
    ///
    /// # Errors
    ///
    /// If `threshold` is NaN.
    pub fn at_threshold(&self, threshold: f64) -> Result<BinaryCounts> {
        check_threshold(threshold)?;
        let flagged = self.levels.partition_point(|l| l.score >= threshold);
        let (above, below) = self.levels.split_at(flagged);
        Ok(outcome(totals(above.iter()), totals(below.iter().rev())))
    }

    /// Every threshold that gives a different outcome, with that outcome, from the highest down.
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
        // What lies below a threshold is summed from the bottom. Taken from the total instead, a
        // light row beneath a heavy one would vanish.
        let mut below = vec![[0.0; 2]; self.levels.len() + 1];
        for (at, level) in self.levels.iter().enumerate().rev() {
            below[at] = add(below[at + 1], level);
        }
        let (mut threshold, mut above) = (f64::INFINITY, [0.0; 2]);
        let mut levels = self.levels.iter();
        below.into_iter().map(move |below| {
            let point = (threshold, outcome(above, below));
            if let Some(level) = levels.next() {
                (threshold, above) = (level.score, add(above, level));
            }
            point
        })
    }

    /// Each level, with the positive and negative weight down to and including it.
    fn descent(&self) -> impl Iterator<Item = (&Level, [f64; 2])> {
        self.levels.iter().scan([0.0; 2], |above, level| {
            *above = add(*above, level);
            Some((level, *above))
        })
    }
}

/// Leaves out the scores, which can run to millions.
impl Debug for Ranking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ranking")
            .field("positives", &self.positives)
            .field("negatives", &self.negatives)
            .field("distinct_scores", &self.levels.len())
            .finish_non_exhaustive()
    }
}

#[inline]
fn add([positives, negatives]: [f64; 2], level: &Level) -> [f64; 2] {
    [positives + level.positives, negatives + level.negatives]
}

fn totals<'a>(levels: impl Iterator<Item = &'a Level>) -> [f64; 2] {
    levels.fold([0.0; 2], add)
}

#[inline]
fn outcome([tp, fp]: [f64; 2], [fn_, tn]: [f64; 2]) -> BinaryCounts {
    BinaryCounts::from_cells([tp, fp, fn_, tn])
}

/// Merges the two sides' ascending scores into descending levels.
fn interleave(mut positives: Vec<Tie>, mut negatives: Vec<Tie>) -> Result<Vec<Level>> {
    let mut levels = memory::with_capacity("the ranking", positives.len() + negatives.len())?;
    let highest = |side: &[Tie]| side.last().map_or(f64::NEG_INFINITY, |tie| tie.score);
    while !(positives.is_empty() && negatives.is_empty()) {
        let score = highest(&positives).max(highest(&negatives));
        let take = |side: &mut Vec<Tie>| {
            let tie = side.pop_if(|tie| tie.score == score);
            tie.map_or(0.0, |tie| tie.mass)
        };
        levels.push(Level {
            score,
            positives: take(&mut positives),
            negatives: take(&mut negatives),
        });
    }
    Ok(levels)
}
