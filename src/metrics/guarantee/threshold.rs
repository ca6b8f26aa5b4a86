//! The threshold that meets a guarantee.

use std::fmt;

use ndarray::{Array1, AsArray};

use super::binomial::{errors_allowed, rows_needed};
use super::precision::PrecisionTests;
use super::{Guarantee, GuaranteedRate};
use crate::metrics::{BestThreshold, BinaryCounts, Ranking};
use crate::{Error, Float, Result};

/// A threshold that meets a [`Guarantee`] on new rows, for the scores of the same model.
///
/// Apply it to scores as the model gives them: shifting or calibrating them first voids the
/// guarantee. A [`Policy`](crate::pipeline::Policy) does both in the right order.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Threshold", from = "stored::Threshold")
)]
pub struct GuaranteedThreshold {
    threshold: f64,
    guarantee: Guarantee,
    counts: BinaryCounts,
    pub(crate) evidence: Evidence,
}

/// What a guarantee assumes to be independent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(crate) enum Evidence {
    Rows,
    /// Rows that were drawn with unequal chances.
    Sampled,
    /// This many groups.
    Groups(u64),
    /// This many periods of time, which the future need not resemble.
    Periods(u64),
}

/// The assumptions of the guarantee.
impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows => write!(
                f,
                "if rows are independent, and new ones are like the held-out ones"
            ),
            Self::Sampled => write!(
                f,
                "approximately, if rows are independent, their weights are true, and new ones are alike"
            ),
            Self::Groups(groups) => write!(
                f,
                "approximately, if groups are independent, and new ones are like the {groups} held out"
            ),
            Self::Periods(periods) => write!(
                f,
                "on {periods} past periods, with no confidence about the future: to keep it as labels arrive, use `Adaptive`"
            ),
        }
    }
}

impl GuaranteedThreshold {
    /// Returns an error if `counts` shows that the threshold is trivial.
    pub(crate) fn new(
        threshold: f64,
        guarantee: Guarantee,
        counts: BinaryCounts,
        evidence: Evidence,
    ) -> Result<Self> {
        check_decides(guarantee.rate, &counts).map(|()| Self {
            threshold,
            guarantee,
            counts,
            evidence,
        })
    }

    pub(crate) fn resting_on(self, evidence: Evidence) -> Self {
        Self { evidence, ..self }
    }

    /// The guarantee in words, with a confidence only where one is claimed.
    pub(crate) fn description(&self) -> String {
        match self.evidence {
            Evidence::Periods(_) => self.guarantee.target(),
            _ => self.guarantee.to_string(),
        }
    }

    /// The lowest score to flag.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// The guarantee that the threshold meets.
    pub fn guarantee(&self) -> Guarantee {
        self.guarantee
    }

    /// The counts on the rows that the threshold was set on, which show what the guarantee costs.
    pub fn counts(&self) -> BinaryCounts {
        self.counts
    }

    /// `threshold` must flag the same rows, and be no less safe.
    pub(crate) fn moved_to(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// Whether each score is at or above the threshold.
    ///
    /// # Errors
    ///
    /// If a score is NaN.
    pub fn decide<'s, F: Float>(&self, scores: impl AsArray<'s, F>) -> Result<Array1<bool>> {
        BestThreshold::new(self.threshold, 0.0, self.counts).decide(scores)
    }
}

impl fmt::Display for GuaranteedThreshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "threshold {:?}: {}", self.threshold, self.description())
    }
}

impl Ranking {
    /// The least conservative threshold that provably meets `guarantee` on the population.
    ///
    /// The rows must be independent draws from that population, on which the model was neither
    /// trained nor chosen. Nothing is assumed about the scores, and ties are fine. For rows that
    /// come in groups, use a [`GroupedRanking`](crate::metrics::GroupedRanking).
    ///
    /// | Guarantee | Threshold |
    /// |---|---|
    /// | recall r | the k-th lowest of n positive scores, for the largest k with P\[Bin(n, 1 − r) < k\] ≤ 1 − confidence |
    /// | false positive rate | the mirror image: just above the k-th highest negative score (Tong, Feng and Li, 2018) |
    /// | precision | the lowest threshold that passes an exact binomial test, going down from the top with 1 − confidence divided among all thresholds |
    ///
    /// [Counts](crate::data::Weighted::counts) must be whole numbers, and stand for that many rows.
    /// [Sampling weights](crate::data::Weighted::sampled) must be equal among the rows that the
    /// rate counts: the positive rows for recall, the negative rows for a false positive rate, and
    /// all rows for precision. They must be equal by design, as after sampling by class. If rows
    /// were sampled by score and the positive ones happen to weigh the same, they prove nothing.
    /// That returns an error only if the negative rows' weights reveal it.
    ///
    /// If only flagging every negative row, or no row at all, would meet the guarantee, this
    /// returns an error. The confidence is over all samples, and a sample that gives an error
    /// counts as no violation. So after an error, change the guarantee or the model: drawing other
    /// rows until some pass voids the guarantee.
    ///
    /// ```
    /// use counterweight::metrics::{Guarantee, Ranking};
    ///
    /// let actual: Vec<bool> = (0..1000).map(|row| row >= 900).collect();
    /// let scores: Vec<f64> = (0..1000).map(f64::from).collect();
    /// let found = Ranking::new(&actual, &scores, &true)?.guaranteed_threshold(Guarantee::recall(0.9))?;
    ///
    /// // To guarantee 90%, it must catch 96 of these 100.
    /// assert_eq!((found.threshold(), found.counts().recall()), (904.0, Some(0.96)));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::TooFewRows`] says how many rows the guarantee needs, and [`Error::Infeasible`] that
    /// no threshold is precise enough. [`Error::Undefined`] if the threshold would flag every
    /// negative row or no row, the weights are not as above, or the ranking is
    /// [restated](Self::at_prevalence) or a [hull](Self::convex_hull). Also if the guarantee is not
    /// [valid](Guarantee::rows_needed).
    #[doc(alias("neyman_pearson", "learn_then_test"))]
    pub fn guaranteed_threshold(&self, guarantee: Guarantee) -> Result<GuaranteedThreshold> {
        guarantee.check()?;
        let [positive, negative] = self.row_weights();
        let weight = match guarantee.rate {
            GuaranteedRate::Recall => positive,
            GuaranteedRate::FalsePositiveRate => negative,
            GuaranteedRate::Precision => positive.filter(|_| positive == negative),
        };
        let Some(weight) = weight else {
            return Err(undefined(
                "the rows that the rate counts are sampled unequally or by score, or have counts that \
                 are not whole or pass 1e12, or the ranking is restated, pooled over tags or a hull, \
                 so set the threshold on rows that were drawn with equal chances (dropping the \
                 weights of rows drawn with unequal chances voids the guarantee)",
            ));
        };
        // Sums of weights other than 1 are rounded.
        let rows_in = |mass: f64| {
            if weight == 1.0 {
                mass
            } else {
                (mass / weight).round()
            }
        };
        let positives = rows_in(self.positives());
        let (rate, risk) = (guarantee.error_rate(), guarantee.risk());
        let too_few = |rows, found: f64, needed: f64| Error::TooFewRows {
            promise: guarantee.to_string(),
            rows,
            found: found as usize,
            needed: needed as usize,
        };
        let allowed = |rows, found| {
            errors_allowed(found, rate, risk)
                .ok_or_else(|| too_few(rows, found, rows_needed(rate, risk)))
        };
        let found = match guarantee.rate {
            GuaranteedRate::Recall => {
                let allowed = allowed("positive rows", positives)?;
                (self.thresholds()).find(|(_, counts)| rows_in(counts.false_negatives()) <= allowed)
            }
            GuaranteedRate::FalsePositiveRate => {
                let allowed = allowed("negative rows", rows_in(self.negatives()))?;
                self.lowest_passing(|counts, _| rows_in(counts.false_positives()) <= allowed)
            }
            GuaranteedRate::Precision => {
                let mut tests = PrecisionTests::new(rows_in(self.total()), rate, risk);
                let needed = tests.positives_needed();
                let found = self.lowest_passing(|counts, next_rows| {
                    let errors = rows_in(counts.false_positives());
                    tests.passes(rows_in(counts.flagged()), errors, rows_in(next_rows))
                });
                if found.is_none() && positives < needed {
                    return Err(too_few("positive rows", positives, needed));
                }
                found
            }
        };
        let (threshold, counts) = found.ok_or(Error::Infeasible {
            candidate: "threshold's provable precision",
        })?;
        GuaranteedThreshold::new(threshold, guarantee, counts, Evidence::Rows)
    }

    /// The lowest threshold that `passes`, placed just above a score or below them all. `passes`
    /// gets the counts at each threshold from the top down, and the number of rows that the next
    /// threshold flags.
    fn lowest_passing(
        &self,
        mut passes: impl FnMut(&BinaryCounts, f64) -> bool,
    ) -> Option<(f64, BinaryCounts)> {
        let mut outcomes = self.thresholds().peekable();
        let mut lowest = None;
        while let Some((_, counts)) = outcomes.next() {
            let below = outcomes
                .peek()
                .map(|(score, next)| (*score, next.flagged()));
            if passes(&counts, below.map_or(f64::INFINITY, |below| below.1)) {
                lowest = Some((below.map(|below| below.0), counts));
            }
        }
        let above = |below: Option<f64>| below.map_or(f64::NEG_INFINITY, |s| self.just_above(s));
        lowest.map(|(below, counts)| (above(below), counts))
    }
}

/// Returns an error for counts that meet the guarantee without any help from the scores.
fn check_decides(promised: GuaranteedRate, counts: &BinaryCounts) -> Result<()> {
    let flags_every_negative = counts.true_negatives() == 0.0;
    match promised {
        GuaranteedRate::Recall if flags_every_negative => Err(undefined(
            "it would flag every negative row, as too many positive rows score no higher than the \
             lowest of those, so lower the floor, label more positive rows, or use a model with \
             finer scores (a forest needs more trees or larger leaves)",
        )),
        GuaranteedRate::Precision if flags_every_negative => Err(undefined(
            "it would flag every negative row, as the share of positive rows is itself above the \
             floor, so raise the floor",
        )),
        GuaranteedRate::FalsePositiveRate if counts.flagged() == 0.0 => Err(undefined(
            "it would flag no row, as too many negative rows have the highest score, so raise the \
             ceiling, label more negative rows, or use a model with finer scores",
        )),
        _ => Ok(()),
    }
}

fn undefined(cause: &'static str) -> Error {
    Error::Undefined {
        quantity: "a guaranteed threshold",
        class: None,
        cause,
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::{BinaryCounts, Evidence, Guarantee, GuaranteedThreshold};
    use crate::base::stored::{Exact, versioned};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct Threshold {
            threshold: Exact,
            guarantee: Guarantee,
            counts: BinaryCounts,
            #[versions(2..)]
            evidence: Evidence,
        }
    }

    impl From<GuaranteedThreshold> for Threshold {
        fn from(value: GuaranteedThreshold) -> Self {
            Self {
                version: if value.evidence == Evidence::Rows {
                    1
                } else {
                    2
                },
                evidence: Some(value.evidence),
                threshold: Exact(value.threshold),
                guarantee: value.guarantee,
                counts: value.counts,
            }
        }
    }

    impl From<Threshold> for GuaranteedThreshold {
        fn from(stored: Threshold) -> Self {
            Self {
                threshold: stored.threshold.0,
                guarantee: stored.guarantee,
                counts: stored.counts,
                evidence: stored.evidence.unwrap_or(Evidence::Rows),
            }
        }
    }
}
