//! A model's scores for every tag.

use std::fmt;

use ndarray::{ArrayView2, AsArray, Ix2};

use super::{LabelThresholds, mean, same_shape};
use crate::base::floats::{Allowed, Floats};
use crate::base::input::{Empty, Matrix};
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::base::{memory, parallel};
use crate::cost::BinaryCosts;
use crate::data::Weighted;
use crate::metrics::{
    BinaryCounts, Guarantee, MetricValue, Ranking, Undefined, columns_per_task, copy_columns,
};
use crate::{Error, Float, Result};

/// How well scores rank the rows of each tag, and the thresholds that follow.
///
/// Any scores will do, as long as higher means more likely. A tag that no row has, or that every
/// row has, has no ranking. The [module](super) has an example.
#[derive(Clone, PartialEq)]
pub struct LabelScores {
    per_tag: Vec<TagRanking>,
    micro: TagRanking,
}

#[derive(Clone, PartialEq)]
enum TagRanking {
    Ranked(Box<Ranking>),
    /// `true` if every row has the tag, and `false` if none has.
    Constant(bool),
}

impl LabelScores {
    /// Ranks the rows by their `scores`, for each of the actual `tags`.
    ///
    /// # Errors
    ///
    /// If the matrices are empty or differ in shape, or a score is NaN.
    pub fn new<'a, 's, F: Float>(
        tags: impl Into<Weighted<'a, bool, Ix2>>,
        scores: impl AsArray<'s, F, Ix2>,
    ) -> Result<Self> {
        let (tags, weights) = tags.into().read("tags")?;
        let scores = Floats::matrix("scores", scores.into(), Allowed::SCORE, Empty::Reject)?;
        Self::rank(tags, &scores, &weights)
    }

    fn rank(
        tags: ArrayView2<'_, bool>,
        scores: &Floats<'_>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        same_shape("scores", (scores.nrows(), scores.ncols()), tags.dim())?;
        let tags = Matrix::new("tags", tags)?;
        let (rows, columns) = (tags.nrows(), tags.ncols());
        let per_tag = parallel::try_map_ranges(columns, columns_per_task(columns), |some| {
            let flags = copy_columns(0..rows, some.clone(), |row, tag| tags.row(row)[tag])?;
            let copies = copy_columns(0..rows, some, |row, tag| scores.get(row * columns + tag))?;
            let ranked = flags.into_iter().zip(copies).map(|(has, column)| {
                TagRanking::new(has, weights, |sides| {
                    Ranking::of_column(sides, column, scores.precision(), weights)
                })
            });
            ranked.collect::<Result<Vec<_>>>()
        })?;
        let per_cell = |weights: &[f64]| {
            let cells = (0..scores.len()).map(|cell| weights[cell / tags.ncols()]);
            memory::collect("the weights", cells)
        };
        let per_cell = weights.values().map(per_cell).transpose()?;
        let per_cell = match &per_cell {
            Some(weights) => Weights::new(weights.into(), ("tags", scores.len()))?,
            None => Weights::UNIT,
        };
        let all = memory::collect("the tags", tags.values().iter().copied())?;
        Ok(Self {
            per_tag: per_tag.into_iter().flatten().collect(),
            micro: TagRanking::new(all, &per_cell, |sides| {
                Ranking::of_sides(sides, scores, &per_cell).map(Ranking::without_independence)
            })?,
        })
    }

    /// Each tag's ranking, if it has one.
    pub fn per_tag(&self) -> impl ExactSizeIterator<Item = Option<&Ranking>> + Clone {
        self.per_tag.iter().map(TagRanking::ranking)
    }

    /// The ranking of all pairs of a row and a tag together. Its metrics are the micro averages.
    /// `None` if no row has a tag, or every row has them all.
    ///
    /// A row's tags are not independent, so it gives no interval and no guarantee. Intervals come
    /// from a [`Bootstrap`](crate::validation::Bootstrap).
    pub fn micro(&self) -> Option<&Ranking> {
        self.micro.ranking()
    }

    /// The mean of `metric` over the tags, each counting once. It is undefined for a tag with no
    /// ranking.
    ///
    /// # Errors
    ///
    /// If `metric` fails, a value is undefined under [`Undefined::Error`], or every tag is skipped.
    pub fn macro_average<V: MetricValue>(
        &self,
        mut metric: impl FnMut(&Ranking) -> V,
        undefined: Undefined,
    ) -> Result<f64> {
        mean(self.per_tag().map(|tag| tag.map(&mut metric)), undefined)
    }

    /// For each tag, the [threshold that maximises](Ranking::best_threshold) `metric`. A tag that
    /// every row has is always flagged, and a tag that no row has is never flagged.
    ///
    /// # Errors
    ///
    /// If `metric` fails, or is undefined at every threshold of a tag.
    pub fn best_thresholds<V: MetricValue>(
        &self,
        mut metric: impl FnMut(&BinaryCounts) -> V,
    ) -> Result<LabelThresholds> {
        self.thresholds(&mut |_, tag| Ok(tag.best_threshold(&mut metric)?.threshold()))
    }

    /// For each tag, the [threshold of least cost](BinaryCosts::cheapest_threshold) on these rows.
    /// A tag that every row has is always flagged, and a tag that no row has is never flagged.
    ///
    /// # Errors
    ///
    /// If `costs` has neither one entry for each tag nor one for all.
    pub fn cheapest_thresholds(&self, costs: &[BinaryCosts]) -> Result<LabelThresholds> {
        if costs.len() != 1 && costs.len() != self.per_tag.len() {
            let expected = format!(
                "one for all tags, or one for each of the {}",
                self.per_tag.len()
            );
            return Err(Error::parameter(
                "costs",
                format_args!("a list of {}", costs.len()),
                expected,
            ));
        }
        self.thresholds(&mut |at, tag| {
            let costs = costs[at % costs.len()];
            Ok(costs.cheapest_threshold(tag).threshold())
        })
    }

    /// For each tag, the [threshold that meets](Ranking::guaranteed_threshold) `guarantee`. The
    /// confidence holds for each tag separately, not for all together.
    ///
    /// # Errors
    ///
    /// If the guarantee is not valid, or a tag cannot meet it for any of the reasons of
    /// [`Ranking::guaranteed_threshold`] or has no ranking. The error names the first such tag. For
    /// a weaker guarantee on rare tags, set each threshold on its [own ranking](Self::per_tag).
    pub fn guaranteed_thresholds(&self, guarantee: Guarantee) -> Result<LabelThresholds> {
        guarantee.check()?;
        let threshold = |(at, tag): (usize, &TagRanking)| {
            let cause = match tag {
                TagRanking::Constant(true) => "every row has it, so leave its column out".into(),
                TagRanking::Constant(false) => "no row has it, so leave its column out".into(),
                TagRanking::Ranked(ranking) => match ranking.guaranteed_threshold(guarantee) {
                    Ok(found) => return Ok(found.threshold()),
                    Err(error) => error.to_string(),
                },
            };
            let expected = format!("one that tag {at} can keep, but {cause}");
            Err(Error::parameter(
                "guarantee",
                format_args!("{guarantee}"),
                expected,
            ))
        };
        let thresholds = self.per_tag.iter().enumerate().map(threshold);
        Ok(LabelThresholds {
            thresholds: thresholds.collect::<Result<_>>()?,
            unfitted: Vec::new(),
        })
    }

    /// Calls `fit` for each tag that has a ranking.
    fn thresholds(
        &self,
        fit: &mut dyn FnMut(usize, &Ranking) -> Result<f64>,
    ) -> Result<LabelThresholds> {
        let (mut thresholds, mut unfitted) = (Vec::new(), Vec::new());
        for (at, tag) in self.per_tag.iter().enumerate() {
            thresholds.push(match tag {
                TagRanking::Ranked(ranking) => fit(at, ranking)?,
                TagRanking::Constant(true) => f64::NEG_INFINITY,
                TagRanking::Constant(false) => f64::INFINITY,
            });
            unfitted.extend(tag.ranking().is_none().then_some(at));
        }
        Ok(LabelThresholds {
            thresholds,
            unfitted,
        })
    }
}

impl TagRanking {
    /// Calls `rank` only if the rows with the tag and those without it both have weight.
    fn new(
        has: Vec<bool>,
        weights: &Weights<'_>,
        rank: impl FnOnce(&Sides) -> Result<Ranking>,
    ) -> Result<Self> {
        let sides = Sides::of_flags(has);
        match [true, false].map(|side| sides.has_weight(side, weights)) {
            [true, true] => rank(&sides).map(Box::new).map(Self::Ranked),
            [has_it, _] => Ok(Self::Constant(has_it)),
        }
    }

    fn ranking(&self) -> Option<&Ranking> {
        match self {
            Self::Ranked(ranking) => Some(ranking),
            Self::Constant(_) => None,
        }
    }
}

/// Leaves out the rankings.
impl fmt::Debug for LabelScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LabelScores")
            .field("tags", &self.per_tag.len())
            .field("micro", &self.micro())
            .finish_non_exhaustive()
    }
}
