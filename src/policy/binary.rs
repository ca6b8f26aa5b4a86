//! The policy for two classes.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{Array1, ArrayView1, AsArray};

use super::decider::Decider;
use super::{BinaryScores, FittedRule, GroupIds, Rule, check_classes, check_shares, class_prior};
use crate::base::error::name;
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::probability::{self, ProbabilityVector};
use crate::base::sides::Sides;
use crate::base::weights::{WeightKind, Weights};
use crate::base::{floats, memory};
use crate::calibration::Calibration;
use crate::data::Weighted;
use crate::metrics::GuaranteedRate;
use crate::prevalence::Prevalence;
use crate::{Error, Float, Label, Result};

/// Turns a two-class model's scores into probabilities and decisions. It holds the classes, the
/// calibration, the prevalence and the rule, in one value that can be saved.
///
/// Every method takes *scores*: the model's raw probabilities of the positive class. The model can
/// be trained anywhere, also on rebalanced rows. Printing a policy shows what it does and
/// guarantees.
///
/// ```
/// use counterweight::metrics::Guarantee;
/// use counterweight::pipeline::Policy;
/// use counterweight::prevalence::Prevalence;
///
/// // Held-out rows, and a model's scores for them.
/// let scores: Vec<f64> = (0..1000).map(|row| f64::from(row) / 1000.0).collect();
/// let actual: Vec<_> =
///     (0..1000).map(|row| if row >= 600 && row % 4 == 0 { "fraud" } else { "ok" }).collect();
///
/// let policy = Policy::fit(&actual, &scores, &"fraud", Guarantee::recall(0.9))?;
/// assert!(policy.flags(0.7)? && !policy.flags(0.5)?);
///
/// // Where fraud is rarer its probabilities fall, and the guarantee still holds.
/// let moved = policy.at_prevalence(&Prevalence::new([("fraud", 0.01), ("ok", 0.99)])?)?;
/// assert!(moved.probability(0.7)? < policy.probability(0.7)? / 5.0);
/// assert!(moved.flags(0.7)?);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Policy<L>", try_from = "stored::Policy<L>")
)]
pub struct Policy<L: Label> {
    pub(crate) positive: usize,
    /// The class prior that the scores assume, after any calibration.
    source: Prevalence<L>,
    prevalence: Prevalence<L>,
    decider: Decider,
}

impl<L: Label> Policy<L> {
    /// Fits to a model's `scores` on rows that it was not trained on and that were never
    /// resampled. `rule` is [`BinaryCosts`](crate::cost::BinaryCosts) or a
    /// [`Guarantee`](crate::metrics::Guarantee).
    ///
    /// The scores are calibrated at the prevalence of these rows, which also undoes any
    /// rebalancing. The calibration is strictly increasing, so it keeps the ranking, and never
    /// gives 0 or 1.
    ///
    /// - It starts as [`Platt`](crate::calibration::Platt) scaling of the log odds, and is as
    ///   robust to [confident mistakes](crate::calibration#confident-mistakes).
    /// - The fewer the rows, the more the slope is shrunk towards 1. With up to about 10 positive
    ///   rows, the scores are mostly just corrected for the prevalence. With many, uninformative
    ///   scores give nearly constant probabilities.
    /// - With 20 rows of each class or more, [`Isotonic`](crate::calibration::Isotonic) regression
    ///   is blended in if that clearly lowers the cross-validated log loss.
    ///
    /// A guarantee holds only for the model that gave the scores, so do not refit that model. The
    /// threshold stays a relative 1e-9 away from every held-out score, so rounding in a saved model
    /// cannot move tied scores across it.
    ///
    /// `actual` may be [`Weighted`]. Counts give the policy of the rows repeated, and must be whole
    /// numbers for a guarantee. Sampling weights give the same policy at any scale. Where they
    /// differ among the rows that a guarantee is about, as after an [`Audit`](crate::metrics::Audit), it
    /// rests on the approximate [gamma bound](crate::metrics::BinaryCounts::interval).
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, `scores` are not probabilities or plainly
    /// [rank the rows backwards](crate::calibration#backward-scores), or `actual` does not have two
    /// classes with `positive` among them. For a guarantee, as for
    /// [`guaranteed_threshold`](crate::metrics::Ranking::guaranteed_threshold).
    pub fn fit<'a, 's, F: Float, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
        rule: impl Into<Rule>,
    ) -> Result<Self>
    where
        L: Borrow<Q> + 'a,
    {
        Self::fit_rows(actual.into(), scores.into(), positive, rule.into(), None)
    }

    /// As [`fit`](Self::fit), for rows that come in `groups`. A guarantee then [treats groups as
    /// independent](crate::metrics::GroupedRanking), not rows.
    ///
    /// # Errors
    ///
    /// As for [`fit`](Self::fit), if there is not one group for each row, and if the groups are too few
    /// for the guarantee.
    pub fn fit_groups<'a, 's, 'g, F: Float, Q: Ord + Debug + ?Sized, G: Label + 'g>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
        rule: impl Into<Rule>,
        groups: impl AsArray<'g, G>,
    ) -> Result<Self>
    where
        L: Borrow<Q> + 'a,
    {
        let (actual, groups) = (actual.into(), groups.into());
        input::same_length(("groups", groups.len()), ("actual", actual.values.len()))?;
        let groups = Encoded::new("groups", groups)?.codes;
        Self::fit_rows(actual, scores.into(), positive, rule.into(), Some(groups))
    }

    fn fit_rows<F: Float, Q: Ord + Debug + ?Sized>(
        actual: Weighted<'_, L>,
        scores: ArrayView1<'_, F>,
        positive: &Q,
        rule: Rule,
        groups: Option<Vec<u32>>,
    ) -> Result<Self>
    where
        L: Borrow<Q>,
    {
        let (actual, weights) = actual.read("actual")?;
        let labels = Encoded::new("actual", actual)?;
        let positive = find_positive("actual", &labels.classes, positive)?;
        let scores = ProbabilityVector::new("scores", scores, Empty::Reject)?;
        input::same_length(("scores", scores.len()), ("actual", labels.codes.len()))?;
        let sides = Sides::of_codes(&labels.codes, Some(positive))?;
        sides.require_both(&labels.classes[positive], &weights)?;
        let rows = with_weight(sides, &scores, &weights)?;
        let units = groups.map(|groups| {
            let with_weight = (0..).zip(groups).filter(|&(row, _)| weights.get(row) > 0.0);
            GroupIds {
                ids: with_weight.map(|row| row.1).collect(),
                are_periods: false,
            }
        });
        let cut = rows.fit_rule(rule, units.as_ref())?;
        let prevalence = class_prior(&labels.classes, &labels.masses(&weights));
        let calibration = Some(rows.calibrate()?);
        Self::new(positive, calibration, prevalence.clone(), prevalence, cut)
    }

    /// `source` has two classes.
    pub(crate) fn new(
        positive: usize,
        calibration: Option<Calibration>,
        source: Prevalence<L>,
        prevalence: Prevalence<L>,
        cut: FittedRule,
    ) -> Result<Self> {
        check_classes(("prevalence", prevalence.classes()), source.classes())?;
        check_shares(&prevalence).and(check_shares(&source))?;
        let log_odds = |prior: &Prevalence<L>| {
            prior.shares()[positive].ln() - prior.shares()[1 - positive].ln()
        };
        let decider = Decider::new(calibration, log_odds(&prevalence) - log_odds(&source), cut);
        Ok(Self {
            positive,
            source,
            prevalence,
            decider,
        })
    }

    /// Returns the policy for a population with another class prior, assuming label shift: the rows
    /// of each class look as before.
    ///
    /// The probabilities move, and a cost rule's decisions with them. A floor on recall or a
    /// ceiling on false positives holds at any prevalence, so its decisions stay as they are.
    ///
    /// # Errors
    ///
    /// If `prevalence` has other classes or a share of 0, or would void a floor on precision, which
    /// holds at one prevalence only.
    pub fn at_prevalence(&self, prevalence: &Prevalence<L>) -> Result<Self> {
        let (calibration, cut) = (self.decider.calibration.clone(), self.decider.rule);
        let (source, prevalence) = (self.source.clone(), prevalence.clone());
        let moved = Self::new(self.positive, calibration, source, prevalence, cut)?;
        let is_about_precision = matches!(cut, FittedRule::Guarantee(cut) if cut.guarantee().rate == GuaranteedRate::Precision);
        if is_about_precision && (moved.decider.shift - self.decider.shift).abs() > 1e-9 {
            return Err(Error::Undefined {
                quantity: "the policy at another prevalence",
                class: None,
                cause: "its floor on precision would no longer hold, so fit it again on rows \
                        from the new population",
            });
        }
        Ok(moved)
    }

    /// The probability that a case with this score is positive. It does not allocate.
    ///
    /// # Errors
    ///
    /// If `score` is not a probability.
    #[inline]
    pub fn probability(&self, score: f64) -> Result<f64> {
        Ok(self.decider.probability(probability::one("score", score)?))
    }

    /// Whether to flag a case with this score. It does not allocate.
    ///
    /// # Errors
    ///
    /// If `score` is not a probability.
    #[inline]
    pub fn flags(&self, score: f64) -> Result<bool> {
        Ok(self.decider.flags(probability::one("score", score)?))
    }

    /// The [`probability`](Self::probability) of each score.
    ///
    /// # Errors
    ///
    /// If a score is not a probability.
    pub fn probabilities<'s, F: Float>(&self, scores: impl AsArray<'s, F>) -> Result<Array1<F>> {
        let scores = ProbabilityVector::new("scores", scores.into(), Empty::Allow)?;
        let decider = &self.decider;
        let all = floats::collect(scores.len(), 1, &|rows, out| {
            (rows.zip(out)).for_each(|(row, p)| *p = decider.probability(scores.get(row)));
            Ok(())
        });
        all.map(Array1::from)
    }

    /// Whether to [flag](Self::flags) each score.
    ///
    /// # Errors
    ///
    /// If a score is not a probability.
    pub fn decide<'s, F: Float>(&self, scores: impl AsArray<'s, F>) -> Result<Array1<bool>> {
        let scores = ProbabilityVector::new("scores", scores.into(), Empty::Allow)?;
        self.decider.decide(&scores)
    }

    /// The lowest score that is flagged, or +∞ if none is. `None` only for a policy from format
    /// version 1 with a decreasing calibration, which flags the low scores.
    pub fn threshold(&self) -> Option<f64> {
        self.decider.lowest_flagged
    }

    /// The two classes, sorted.
    pub fn classes(&self) -> &[L] {
        self.prevalence.classes()
    }

    /// The positive class, which is the one flagged.
    pub fn positive(&self) -> &L {
        &self.classes()[self.positive]
    }

    /// The class prior that the probabilities assume.
    pub fn prevalence(&self) -> &Prevalence<L> {
        &self.prevalence
    }

    /// The decision rule.
    pub fn rule(&self) -> Rule {
        match self.decider.rule {
            FittedRule::Costs(costs) => Rule::Costs(costs),
            FittedRule::Guarantee(cut) => Rule::Guarantee(cut.guarantee()),
        }
    }
}

/// The rows whose weight is above 0.
fn with_weight(
    sides: Sides,
    scores: &ProbabilityVector,
    weights: &Weights,
) -> Result<BinaryScores> {
    let mut rows = BinaryScores {
        is_positive: sides.is_positive,
        scores: memory::collect("the scores", scores.iter())?,
        weights: None,
        weights_count: weights.kind() == WeightKind::Counts,
    };
    if let Some(weights) = weights.values() {
        let has_weight = || weights.iter().map(|&weight| weight > 0.0);
        let (mut of_flags, mut of_scores) = (has_weight(), has_weight());
        rows.is_positive.retain(|_| of_flags.next() == Some(true));
        rows.scores.retain(|_| of_scores.next() == Some(true));
        rows.weights = Some(weights.iter().copied().filter(|&w| w > 0.0).collect());
    }
    Ok(rows)
}

/// The position of `positive` among the classes of `argument`, which must be two.
pub(crate) fn find_positive<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
    argument: &'static str,
    classes: &[L],
    positive: &Q,
) -> Result<usize> {
    let expected = "2 (for more, decide by a `CostMatrix`, or relabel as one class and the rest)";
    label::require_in_rows("positive", (argument, classes), positive)?;
    label::positive_of_two(argument, classes, positive, expected)
}

impl<L: Label> fmt::Display for Policy<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (classes, at) = (self.classes(), self.positive);
        let prevalences = [self.source.shares()[at], self.prevalence.shares()[at]];
        self.decider.describe(
            f,
            [&name(&classes[at]), &name(&classes[1 - at])],
            prevalences,
        )
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::{Calibration, FittedRule, Prevalence, find_positive};
    use crate::base::stored::versioned;
    use crate::calibration::Platt;
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct Policy<L: Label> {
            positive: L,
            #[versions(1..=1)]
            calibration: Option<Platt>,
            #[versions(2..)]
            scores: Scores,
            source: Prevalence<L>,
            prevalence: Prevalence<L>,
            rule: FittedRule,
        }
    }

    /// Not an `Option`, which would load a missing field as no calibration.
    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Scores {
        AsGiven,
        Calibrated(Calibration),
    }

    impl<L: Label> From<super::Policy<L>> for Policy<L> {
        fn from(value: super::Policy<L>) -> Self {
            Self {
                version: 2,
                positive: value.positive().clone(),
                calibration: None,
                scores: Some(
                    (value.decider.calibration).map_or(Scores::AsGiven, Scores::Calibrated),
                ),
                source: value.source,
                prevalence: value.prevalence,
                rule: value.decider.rule,
            }
        }
    }

    impl<L: Label> TryFrom<Policy<L>> for super::Policy<L> {
        type Error = Error;

        fn try_from(stored: Policy<L>) -> Result<Self> {
            let calibration = match stored.scores {
                Some(Scores::AsGiven) => None,
                Some(Scores::Calibrated(calibration)) => Some(calibration),
                None => stored
                    .calibration
                    .flatten()
                    .map(Platt::try_into)
                    .transpose()?,
            };
            let (source, prevalence) = (stored.source, stored.prevalence);
            let positive = find_positive("source", source.classes(), &stored.positive)?;
            Self::new(positive, calibration, source, prevalence, stored.rule)
        }
    }
}
