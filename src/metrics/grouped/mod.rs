//! Scores of rows that come in groups.

mod size;
mod threshold;

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::AsArray;

use self::size::Shares;
use super::{BinaryCounts, Ranking, Rate, share};
use crate::base::float::Precision;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::interval::critical_value;
use crate::base::label::Encoded;
use crate::base::sides::Sides;
use crate::base::weights::{self, WeightKind, Weights};
use crate::base::{float, memory, order};
use crate::data::Weighted;
use crate::{Error, Float, Interval, Label, Result};

/// A [`Ranking`] of rows that come in groups, such as the payments of one account or the flights of
/// one day. Its guarantees and intervals take the groups for independent, and not the rows.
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
/// let cut = grouped.guaranteed_threshold(Guarantee::recall(0.8))?;
/// let by_rows = grouped.ranking().guaranteed_threshold(Guarantee::recall(0.8))?;
/// assert!(cut.threshold() < by_rows.threshold());
/// assert!(grouped.interval(Rate::Recall, 80.0, 0.95)?.lower() < 0.7);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// A rate is taken to rest on an *effective* number of rows: the cube root of a × b². Here a is
/// Kish's, (Σn)² / Σn² over the groups' numbers n of rows that the rate is about, which would be
/// right if all rows of a group went alike. And b is the size that the leave-one-group-out
/// jackknife variance implies, held between Kish's and the number of rows. This is approximate: the
/// manual has the [measured rates](crate::manual::evidence#groups).
#[derive(Clone, PartialEq)]
#[doc(alias("cluster", "clustered"))]
pub struct GroupedRanking {
    ranking: Ranking,
    /// By descending score. None weighs 0.
    rows: Vec<Row>,
    /// The groups are numbered below this. It is 0 if every row stands alone.
    groups: usize,
    kind: WeightKind,
    precision: Precision,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Row {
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
        let scores = Floats::vector("scores", scores, Allowed::SCORE, Empty::Refuse)?;
        Self::of_sides(
            &sides,
            &scores,
            weights,
            Some(&Encoded::new("groups", groups)?.codes),
        )
    }

    /// Both sides have weight. Without `groups` it serves for rows that were sampled unequally.
    pub(crate) fn of_sides(
        sides: &Sides,
        scores: &Floats<'_>,
        weights: Weights<'_>,
        groups: Option<&[u32]>,
    ) -> Result<Self> {
        let ranking = Ranking::of_sides(sides, scores, &weights)?;
        let weights = weights.for_fit();
        let row = |at: usize| Row {
            score: scores.get(at).min(f64::MAX) + 0.0,
            weight: weights.get(at),
            group: groups.map_or(0, |groups| groups[at]),
            is_positive: sides.is_positive[at],
        };
        let mut rows = memory::collect("the ranking", (0..sides.len()).map(row))?;
        rows.retain(|row| row.weight > 0.0);
        order::by_key(&mut rows, |row| !order::float_key(row.score));
        let last = groups.and_then(|groups| groups.iter().max());
        Ok(Self {
            ranking,
            rows,
            groups: last.map_or(0, |&last| last as usize + 1),
            kind: weights.kind(),
            precision: scores.precision(),
        })
    }

    /// The curves, areas and outcomes. Its own intervals and guarantees take the rows for independent.
    pub fn ranking(&self) -> &Ranking {
        &self.ranking
    }

    /// An interval for a rate at `threshold`: [Wilson's](BinaryCounts::interval) at the effective
    /// size, or that for independent rows where it is wider.
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), `threshold` is NaN, or the rate is undefined.
    pub fn interval(&self, rate: Rate, threshold: f64, level: f64) -> Result<Interval> {
        let counts = self.ranking.at_threshold(threshold)?;
        let alone = counts.interval(rate, level)?;
        let (_, part, rest) = rate.cells();
        let mut shares = Shares::new(self.groups, self.kind);
        for row in &self.rows {
            let cell = BinaryCounts::cell_of(
                row.is_positive,
                self.precision.reaches(row.score, threshold),
            );
            if part.contains(&cell) || rest.contains(&cell) {
                shares.add(row.group, row.weight, part.contains(&cell));
            }
        }
        let size = shares.effective_size(critical_value(level)?);
        let found = share::interval(alone.estimate(), [size; 2], level)?;
        let (lower, upper) = (
            found.lower().min(alone.lower()),
            found.upper().max(alone.upper()),
        );
        Ok(Interval::new(alone.estimate(), lower, upper, level))
    }

    /// [The interval for the AUC](Ranking::roc_auc_interval), with each class at its effective size.
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1), or a class has fewer than two effective rows.
    pub fn roc_auc_interval(&self, level: f64) -> Result<Interval> {
        let (z, alone) = (critical_value(level)?, self.ranking.roc_auc_variance()?);
        let mut classes = [(); 2].map(|()| Shares::new(self.groups, self.kind));
        for row in &self.rows {
            classes[usize::from(row.is_positive)].add(row.group, row.weight, false);
        }
        // What each group adds to the error of the AUC, to first order.
        let (totals, auc) = (
            classes.each_ref().map(Shares::total),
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
        let ratio = float::ratio(alone, influence.iter().map(|part| part * part).sum());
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

    /// Whether these rows all weigh the same, or count.
    fn are_drawn_alike<'r>(&self, rows: impl Iterator<Item = &'r Row> + Clone) -> bool {
        let size = weights::effective_size(rows.clone().map(|row| row.weight));
        self.kind == WeightKind::Counts || size >= rows.count() as f64 * (1.0 - 1e-12)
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
