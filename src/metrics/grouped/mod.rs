//! Scores of rows that come in groups.

mod size;
mod threshold;

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::AsArray;

use self::size::GroupedRate;
use super::{BinaryCounts, Ranking, Rate, share};
use crate::base::float::Precision;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::interval::critical_value;
use crate::base::label::Encoded;
use crate::base::sides::Sides;
use crate::base::weights::{WeightKind, Weights};
use crate::base::{float, memory, order, ties};
use crate::data::Weighted;
use crate::{Error, Float, Interval, Label, Result};

/// A [`Ranking`] of rows that come in groups, such as the payments of one account or the flights of
/// one day. Its guarantees and confidence intervals assume that the groups are independent, not the
/// rows.
///
/// ```
/// use counterweight::metrics::{GroupedRanking, Guarantee, Rate};
///
/// // 200 accounts of 20 rows. The rows of an account have one label and nearly one score.
/// let account: Vec<usize> = (0..4000).map(|row| row / 20).collect();
/// let fraud: Vec<bool> = account.iter().map(|account| account % 4 == 0).collect();
/// let score = |row: usize| (account[row] * 7 % 100 + 60 * usize::from(fraud[row])) as f64;
/// let scores: Vec<f64> = (0..4000).map(score).collect();
///
/// let grouped = GroupedRanking::new(&fraud, &scores, &true, &account)?;
/// let by_groups = grouped.guaranteed_threshold(Guarantee::recall(0.8))?;
/// let by_rows = grouped.ranking().guaranteed_threshold(Guarantee::recall(0.8))?;
/// assert!(by_groups.threshold() < by_rows.threshold());
/// assert!(grouped.interval(Rate::Recall, 80.0, 0.95)?.lower() < 0.7);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// Each rate gets an *effective sample size*, the cube root of a × b². Here a is Kish's size, (Σn)²
/// / Σn², where n is a group's number of rows in the rate's denominator. It would be exact if all
/// rows of a group had the same outcome. And b is the size that the leave-one-group-out jackknife
/// variance implies, clamped between a and the number of rows. This is approximate: the manual has
/// the [measured rates](crate::manual::evidence#groups).
#[derive(Clone, PartialEq)]
#[doc(alias("cluster", "clustered"))]
pub struct GroupedRanking {
    ranking: Ranking,
    /// By descending score. Rows of weight 0 are left out.
    rows: Vec<GroupedRow>,
    /// The groups are numbered below this. It is 0 if the rows have no groups.
    groups: usize,
    kind: WeightKind,
    precision: Precision,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct GroupedRow {
    score: f64,
    /// Counts are as given, and sampling weights have a mean of 1.
    weight: f64,
    group: u32,
    is_positive: bool,
}

impl GroupedRanking {
    /// Ranks as [`Ranking::new`] does. `groups` has a label of any type for each row.
    ///
    /// # Errors
    ///
    /// As for [`Ranking::new`], and if there is not one group for each row.
    pub fn new<'a, 's, 'g, L, F: Float, Q: Ord + Debug + ?Sized, G: Label + 'g>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
        groups: impl AsArray<'g, G>,
    ) -> Result<Self>
    where
        L: Label + Borrow<Q> + 'a,
    {
        let (scores, groups) = (scores.into(), groups.into());
        let (actual, weights) = actual.into().read_paired(("scores", scores.len()))?;
        input::same_length(("groups", groups.len()), ("actual", actual.len()))?;
        let sides = Sides::both(actual, positive, &weights)?;
        let scores = Floats::vector("scores", scores, Allowed::SCORE, Empty::Reject)?;
        Self::of_sides(
            &sides,
            &scores,
            weights,
            Some(&Encoded::new("groups", groups)?.codes),
        )
    }

    /// Both classes must have weight. `groups` is `None` for independent rows with unequal sampling
    /// weights.
    pub(crate) fn of_sides(
        sides: &Sides,
        scores: &Floats<'_>,
        weights: Weights<'_>,
        groups: Option<&[u32]>,
    ) -> Result<Self> {
        let ranking = Ranking::of_sides(sides, scores, &weights)?;
        let weights = weights.for_fit();
        let row = |at: usize| GroupedRow {
            score: ties::rank(scores.get(at)),
            weight: weights.get(at),
            group: groups.map_or(0, |groups| groups[at]),
            is_positive: sides.is_positive[at],
        };
        let key = |at: usize| (!order::float_key(ties::rank(scores.get(at))), at);
        let mut keys = memory::collect("the ranking", (0..sides.len()).map(key))?;
        keys.retain(|&(_, at)| weights.get(at) > 0.0);
        order::sort_keys(&mut keys);
        let rows = memory::collect("the ranking", keys.into_iter().map(|(_, at)| row(at)))?;
        let last = groups.and_then(|groups| groups.iter().max());
        Ok(Self {
            ranking,
            rows,
            groups: last.map_or(0, |&last| last as usize + 1),
            kind: weights.kind(),
            precision: scores.precision(),
        })
    }

    /// The plain ranking, for curves, areas and counts. Its own intervals and guarantees assume
    /// independent rows.
    pub fn ranking(&self) -> &Ranking {
        &self.ranking
    }

    /// A confidence interval for a rate at `threshold`: [Wilson's](BinaryCounts::interval) at the
    /// effective sample size, but never narrower than the interval for independent rows.
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), `threshold` is NaN, or the rate is undefined.
    pub fn interval(&self, rate: Rate, threshold: f64, level: f64) -> Result<Interval> {
        let counts = self.ranking.at_threshold(threshold)?;
        let ungrouped = counts.interval(rate, level)?;
        let (_, part, rest) = rate.cells();
        let mut by_group = GroupedRate::new(self.groups, self.kind);
        for row in &self.rows {
            let cell = BinaryCounts::cell_of(
                row.is_positive,
                self.precision.reaches(row.score, threshold),
            );
            if part.contains(&cell) || rest.contains(&cell) {
                by_group.add(row.group, row.weight, part.contains(&cell));
            }
        }
        let size = by_group.effective_size(critical_value(level)?);
        let found = share::interval(ungrouped.estimate(), [size; 2], level)?;
        let (lower, upper) = (
            found.lower().min(ungrouped.lower()),
            found.upper().max(ungrouped.upper()),
        );
        Ok(Interval::new(ungrouped.estimate(), lower, upper, level))
    }

    /// The [confidence interval for the AUC](Ranking::roc_auc_interval), with each class at its
    /// effective sample size.
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), or a class has an effective sample size below two.
    pub fn roc_auc_interval(&self, level: f64) -> Result<Interval> {
        let (z, ungrouped) = (critical_value(level)?, self.ranking.roc_auc_variance()?);
        let mut classes = [(); 2].map(|()| GroupedRate::new(self.groups, self.kind));
        for row in &self.rows {
            classes[usize::from(row.is_positive)].add(row.group, row.weight, false);
        }
        // What each group adds to the error of the AUC, to first order.
        let (totals, auc) = (
            classes.each_ref().map(GroupedRate::total),
            self.ranking.roc_auc(),
        );
        let (mut influence, mut above) = (vec![0.0; self.groups], [0.0; 2]);
        for tied in self.rows.chunk_by(|a, b| a.score == b.score) {
            let mut own = [0.0; 2];
            tied.iter()
                .for_each(|row| own[usize::from(row.is_positive)] += row.weight);
            let higher = |class: usize| (above[class] + own[class] / 2.0) / totals[class];
            for row in tied {
                let placement = if row.is_positive {
                    1.0 - higher(0)
                } else {
                    higher(1)
                };
                influence[row.group as usize] +=
                    row.weight / totals[usize::from(row.is_positive)] * (placement - auc);
            }
            above = [above[0] + own[0], above[1] + own[1]];
        }
        let ratio = float::ratio(ungrouped, influence.iter().map(|part| part * part).sum());
        let sizes = [1, 0].map(|class| {
            let class = &classes[class];
            class.blend(ratio.map(|ratio| ratio * class.rows()), z)
        });
        if sizes[0].min(sizes[1]) < 2.0 {
            return Err(Error::Undefined {
                quantity: "the interval",
                class: None,
                cause: "one group holds nearly all rows of a class, so label more groups",
            });
        }
        self.ranking
            .clone()
            .with_sizes_at_most(sizes)
            .roc_auc_interval(level)
    }
}

/// Leaves out the rows.
impl Debug for GroupedRanking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GroupedRanking")
            .field("rows", &self.rows.len())
            .field("groups", &self.groups)
            .finish_non_exhaustive()
    }
}
