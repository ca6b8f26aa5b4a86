//! Flattens the tails of the scores, so that extreme rows cannot dominate a fit.
//!
//! The log loss of a confident mistake grows with its distance, so one row can outweigh all the
//! others. Winsorising prevents that, but ties the rows that it moves. Here a score beyond a *knee*
//! is compressed to less than a short *reach* past it, which keeps the order.

use std::fmt;

use super::evidence::CONVINCING;
use super::sorted_scores::LabelledScores;
use crate::Result;
use crate::base::float::sigmoid;
use crate::base::table;
use crate::base::ties::{ScoreGroup, Tie};

/// The reach of a tail, as a fraction of its knee's distance from the middle of the scores.
pub(super) const REACH: f64 = 1.0 / 8.0;
/// A score is an outlier if it lies this many widths outside the bulk of the scores (Tukey's
/// fence).
pub(super) const FENCE: f64 = 3.0;

/// Keeps rounding from deciding a share of the weight that is met exactly.
const SLACK: f64 = 1e-9;

/// A strictly increasing map that changes nothing between its knees. Pairs are low, then high.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Tails", try_from = "stored::Tails")
)]
pub(super) struct Tails {
    /// Infinite for a tail that is left alone.
    pub(super) knees: [f64; 2],
    pub(super) reaches: [f64; 2],
}

/// A knee to try, and the log likelihood that it has to gain.
#[derive(Debug, Clone, Copy, PartialEq)]
struct KneeCandidate {
    knee: f64,
    penalty: f64,
}

impl Tails {
    pub(super) const NONE: Self = Self {
        knees: [f64::NEG_INFINITY, f64::INFINITY],
        reaches: [0.0; 2],
    };

    #[inline]
    pub(super) fn flatten(self, score: f64) -> f64 {
        let compressed = |excess: f64, reach: f64| reach / (1.0 + reach / excess);
        let [low, high] = self.knees;
        if score < low {
            (low - compressed(low - score, self.reaches[0])).max(score)
        } else if score > high {
            (high + compressed(score - high, self.reaches[1])).min(score)
        } else {
            score
        }
    }

    /// Ends a calibrator's description with its knees, if it has any. `scale` names their unit.
    pub(super) fn describe(self, f: &mut fmt::Formatter<'_>, scale: &str) -> fmt::Result {
        for (side, knee) in ["below", "above"].into_iter().zip(self.knees) {
            if knee.is_finite() {
                write!(f, ", {scale} flattened {side} {}", table::number(f, knee))?;
            }
        }
        Ok(())
    }

    /// The same map for negated scores.
    pub(super) fn mirrored(self) -> Self {
        Self {
            knees: [-self.knees[1], -self.knees[0]],
            reaches: [self.reaches[1], self.reaches[0]],
        }
    }

    /// The tails that give the highest likelihood. `log_loss` fits finite scores and returns the
    /// mean loss.
    ///
    /// A tail is left alone unless that is convincingly worse, or it holds outliers.
    pub(super) fn choose(
        sorted: &LabelledScores,
        log_loss: &dyn Fn(&LabelledScores) -> Result<f64>,
    ) -> Self {
        let sorted = sorted.condensed();
        let Some((middle, candidates)) = candidates(&sorted) else {
            return Self::NONE;
        };
        let tails = |pair: [KneeCandidate; 2]| Self {
            knees: pair.map(|end| end.knee),
            reaches: pair.map(|end| match end.knee.is_finite() {
                true => (REACH * end.knee - REACH * middle).abs(),
                false => 0.0,
            }),
        };
        let penalized_loss = |pair: [KneeCandidate; 2]| {
            let tails = tails(pair);
            let flattened = sorted
                .copy()
                .map(|copy| copy.map(|score| tails.flatten(score)));
            // A fit can fail on extreme scores, and then a flatter candidate wins.
            let loss = flattened.and_then(|flattened| log_loss(&flattened));
            loss.unwrap_or(f64::INFINITY) * sorted.rows + pair[0].penalty + pair[1].penalty
        };

        // An outlier at one end hides what the other end gains, so both start flattened.
        let mut best = candidates.each_ref().map(|list| list[list.len() / 2]);
        let (mut least, mut tried) = (f64::INFINITY, Vec::new());
        for end in [0, 1, 0] {
            let other = best[1 - end];
            for &candidate in &candidates[end] {
                let mut pair = [other; 2];
                pair[end] = candidate;
                if tried.contains(&pair) {
                    continue;
                }
                tried.push(pair);
                let found = penalized_loss(pair);
                if found < least {
                    (best, least) = (pair, found);
                }
            }
        }
        match penalized_loss(candidates.each_ref().map(|list| list[0])) <= least {
            true => Self::NONE,
            false => tails(best),
        }
    }
}

/// The middle of the scores, and the knees to try below and above it, the first of them infinite.
/// `None` for constant scores.
///
/// Both classes weigh the same here, so the middle lies where they meet, however rare one is.
fn candidates(sorted: &LabelledScores) -> Option<(f64, [Vec<KneeCandidate>; 2])> {
    let masses = |weights: [f64; 2]| -> Vec<Tie> {
        let tie = |group: ScoreGroup| Tie {
            score: group.score,
            mass: group.negatives / weights[0] + group.positives / weights[1],
        };
        sorted.groups().map(tie).collect()
    };
    let (balanced, all) = (masses(sorted.masses), masses([sorted.total(); 2]));
    // The masses sum to 2.
    let mut below = 0.0;
    let cuts = balanced.windows(2).map(|pair| {
        below += pair[0].mass;
        (
            (below - 1.0 + SLACK).abs(),
            pair[0].score.midpoint(pair[1].score),
        )
    });
    let (_, middle) = cuts.min_by(|a, b| a.0.total_cmp(&b.0))?;

    // The bulk is the interquartile range, extended to the median of a rare class.
    let lowest =
        quantile(all.iter(), 0.25).min(quantile(sorted.class_ties(false).iter().rev(), 0.5));
    let highest =
        quantile(all.iter().rev(), 0.25).max(quantile(sorted.class_ties(true).iter(), 0.5));
    let fences = (lowest - FENCE * (highest - lowest))..=(highest + FENCE * (highest - lowest));

    let from_end = |inwards: Vec<Tie>, sign: f64| {
        let free = |knee| KneeCandidate { knee, penalty: 0.0 };
        let mut list = vec![free(sign * f64::INFINITY)];
        let edge = inwards.iter().position(|tie| fences.contains(&tie.score));
        list.extend(edge.filter(|&at| at > 0).map(|at| free(inwards[at].score)));
        // These quantiles are dense at the end, for single mistakes, and in the middle, for classes
        // far apart.
        list.extend((-4..=4).map(|step| KneeCandidate {
            knee: quantile(inwards.iter(), sigmoid(f64::from(step)) / 2.0),
            penalty: CONVINCING,
        }));
        list.retain(|candidate| sign * candidate.knee > sign * middle);
        list.dedup_by_key(|candidate| candidate.knee);
        list
    };
    let descending = balanced.iter().rev().copied().collect();
    Some((
        middle,
        [from_end(balanced, -1.0), from_end(descending, 1.0)],
    ))
}

/// The weighted quantile: the first score at which the cumulative weight reaches `share` of the
/// total.
pub(super) fn quantile<'a>(ties: impl Iterator<Item = &'a Tie> + Clone, share: f64) -> f64 {
    let mut left = (share - SLACK) * ties.clone().map(|tie| tie.mass).sum::<f64>();
    let mut score = f64::NAN;
    for tie in ties {
        (score, left) = (tie.score, left - tie.mass);
        if left <= 0.0 {
            break;
        }
    }
    score
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::input;
    use crate::base::stored::Exact;
    use crate::{Error, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    pub(super) struct Tails {
        knees: [Exact; 2],
        reaches: [Exact; 2],
    }

    impl From<super::Tails> for Tails {
        fn from(value: super::Tails) -> Self {
            Self {
                knees: value.knees.map(Exact),
                reaches: value.reaches.map(Exact),
            }
        }
    }

    impl TryFrom<Tails> for super::Tails {
        type Error = Error;

        fn try_from(stored: Tails) -> Result<Self> {
            let [knees, reaches] = [stored.knees, stored.reaches].map(|pair| pair.map(|x| x.0));
            if knees[0] >= knees[1] {
                return Err(Error::parameter("knees", knees, "two rising numbers"));
            }
            for reach in reaches {
                input::non_negative("reaches", reach)?;
            }
            Ok(Self { knees, reaches })
        }
    }
}
