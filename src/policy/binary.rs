//! The policy for two classes.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{Array1, ArrayView1, AsArray};

use super::{Cut, Rule, Scored, Units, check_classes, check_shares, mix};
use crate::base::error::name;
use crate::base::float::{logit, sigmoid};
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::probability::{self, ProbabilityVector};
use crate::base::sides::Sides;
use crate::base::solve::bisect;
use crate::base::weights::{WeightKind, Weights};
use crate::base::{floats, memory, table};
use crate::calibration::Calibration;
use crate::data::Weighted;
use crate::metrics::{Evidence, Promised};
use crate::prevalence::Prevalence;
use crate::{Error, Float, Label, Result};

/// All that stands between a two-class model and a decision: the classes, the calibration, the
/// prevalence and the rule, in one value that can be saved.
///
/// Every method takes *scores*: the probabilities of the positive class as the model gives them,
/// with nothing applied. The model can be trained anywhere, on rebalanced rows too. Printing a
/// policy says what it does and promises.
///
/// ```
/// use counterweight::metrics::Guarantee;
/// use counterweight::pipeline::Policy;
/// use counterweight::prevalence::Prevalence;
///
/// // Held-out rows, and what a model said about them.
/// let said: Vec<f64> = (0..1000).map(|row| f64::from(row) / 1000.0).collect();
/// let actual: Vec<_> =
///     (0..1000).map(|row| if row >= 600 && row % 4 == 0 { "fraud" } else { "ok" }).collect();
///
/// let policy = Policy::fit(&actual, &said, &"fraud", Guarantee::recall(0.9))?;
/// assert!(policy.flags(0.7)? && !policy.flags(0.5)?);
///
/// // Where fraud is rarer its probabilities fall, and the promise still holds.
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
    /// The class mix at which the scores are true, after any calibration.
    source: Prevalence<L>,
    prevalence: Prevalence<L>,
    steps: Steps,
}

/// The arithmetic, which needs no labels.
#[derive(Debug, Clone, PartialEq)]
struct Steps {
    calibration: Option<Calibration>,
    /// The log odds that the move from `source` to `prevalence` adds.
    shift: f64,
    cut: Cut,
    /// That of `cut`, worked out once.
    threshold: f64,
}

impl Steps {
    #[inline]
    fn probability(&self, score: f64) -> f64 {
        let log_odds = match &self.calibration {
            Some(calibration) => calibration.log_odds(score),
            None if self.shift == 0.0 => return score,
            None => logit(score),
        };
        sigmoid(log_odds + self.shift)
    }

    #[inline]
    fn flags(&self, score: f64) -> bool {
        match self.cut {
            Cut::Costs(_) => self.probability(score) >= self.threshold,
            Cut::Guarantee(_) => score >= self.threshold,
        }
    }

    fn lowest_flagged(&self) -> Option<f64> {
        match (self.flags(0.0), self.flags(1.0)) {
            (true, true) => Some(0.0),
            (true, false) => None,
            (false, true) => Some(bisect(0.0, 1.0, |score| !self.flags(score)).next_up()),
            (false, false) => Some(f64::INFINITY),
        }
    }

    fn decide(&self, scores: &ProbabilityVector<'_>) -> Result<Array1<bool>> {
        let flags = scores.iter().map(|score| self.flags(score));
        memory::collect("the decisions", flags).map(Array1::from)
    }
}

impl<L: Label> Policy<L> {
    /// Fits to a model's `scores` on rows that it was not trained on and that were never
    /// resampled. `rule` is [`BinaryCosts`](crate::cost::BinaryCosts) or a
    /// [`Guarantee`](crate::metrics::Guarantee).
    ///
    /// The scores are calibrated at the prevalence of these rows, which also undoes any
    /// rebalancing. The calibration rises strictly, so it keeps the ranking, and never gives 0 or
    /// 1.
    ///
    /// - It starts from a line in the log odds, as [`Platt`](crate::calibration::Platt) does, and
    ///   is as safe from [confident mistakes](crate::calibration#confident-mistakes).
    /// - The slope is drawn towards 1 as far as the evidence is thin. With up to about 10 positive
    ///   rows, the scores are mostly just corrected for the prevalence. With many, scores that say
    ///   nothing come out nearly flat.
    /// - With 20 rows of each class or more, [`Isotonic`](crate::calibration::Isotonic) regression
    ///   is blended in if that clearly lowers the cross-validated log loss.
    ///
    /// A guarantee holds only for the model that gave the scores, so do not refit it.
    /// Its threshold keeps a billionth clear of them, so the rounding of a model that is saved and
    /// loaded cannot carry tied scores across.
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

    /// As [`fit`](Self::fit), for rows that come in `groups`. A guarantee then takes
    /// [the group as the unit](crate::metrics::GroupedRanking).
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
        let scores = ProbabilityVector::new("scores", scores, Empty::Refuse)?;
        input::same_length(("scores", scores.len()), ("actual", labels.codes.len()))?;
        let sides = Sides::of_codes(&labels.codes, Some(positive))?;
        sides.require_both(&labels.classes[positive], &weights)?;
        let rows = with_weight(sides, &scores, &weights)?;
        let units = groups.map(|groups| {
            let with_weight = (0..).zip(groups).filter(|&(row, _)| weights.get(row) > 0.0);
            Units {
                ids: with_weight.map(|row| row.1).collect(),
                are_periods: false,
            }
        });
        let cut = rows.cut(rule, units.as_ref())?;
        let prevalence = mix(&labels.classes, &labels.masses(&weights));
        let calibration = Some(rows.calibrate()?);
        Self::new(positive, calibration, prevalence.clone(), prevalence, cut)
    }

    /// `source` has two classes.
    pub(crate) fn new(
        positive: usize,
        calibration: Option<Calibration>,
        source: Prevalence<L>,
        prevalence: Prevalence<L>,
        cut: Cut,
    ) -> Result<Self> {
        check_classes(("prevalence", prevalence.classes()), source.classes())?;
        check_shares(&prevalence).and(check_shares(&source))?;
        let log_odds =
            |mix: &Prevalence<L>| mix.shares()[positive].ln() - mix.shares()[1 - positive].ln();
        let steps = Steps {
            calibration,
            shift: log_odds(&prevalence) - log_odds(&source),
            cut,
            threshold: match cut {
                Cut::Costs(costs) => costs.threshold(),
                Cut::Guarantee(cut) => cut.threshold(),
            },
        };
        Ok(Self {
            positive,
            source,
            prevalence,
            steps,
        })
    }

    /// The policy for a population with another class mix, in which each class looks as before.
    ///
    /// The probabilities move, and a cost rule's decisions with them. A floor on recall or a
    /// ceiling on false positives holds at any prevalence, so its decisions stay as they are.
    ///
    /// # Errors
    ///
    /// If `prevalence` has other classes or a share of 0, or would void a floor on precision, which
    /// holds at one prevalence only.
    pub fn at_prevalence(&self, prevalence: &Prevalence<L>) -> Result<Self> {
        let (calibration, cut) = (self.steps.calibration.clone(), self.steps.cut);
        let (source, prevalence) = (self.source.clone(), prevalence.clone());
        let moved = Self::new(self.positive, calibration, source, prevalence, cut)?;
        let is_about_precision =
            matches!(cut, Cut::Guarantee(cut) if cut.guarantee().promised == Promised::Precision);
        if is_about_precision && (moved.steps.shift - self.steps.shift).abs() > 1e-9 {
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
        Ok(self.steps.probability(probability::one("score", score)?))
    }

    /// Whether to flag a case with this score. It does not allocate.
    ///
    /// # Errors
    ///
    /// If `score` is not a probability.
    #[inline]
    pub fn flags(&self, score: f64) -> Result<bool> {
        Ok(self.steps.flags(probability::one("score", score)?))
    }

    /// The [`probability`](Self::probability) of each score.
    ///
    /// # Errors
    ///
    /// If a score is not a probability.
    pub fn probabilities<'s, F: Float>(&self, scores: impl AsArray<'s, F>) -> Result<Array1<F>> {
        let scores = ProbabilityVector::new("scores", scores.into(), Empty::Allow)?;
        let steps = &self.steps;
        let all = floats::collect(scores.len(), 1, &|rows, out| {
            (rows.zip(out)).for_each(|(row, p)| *p = steps.probability(scores.get(row)));
            Ok(())
        });
        all.map(Array1::from)
    }

    /// Whether it [`flags`](Self::flags) each score.
    ///
    /// # Errors
    ///
    /// If a score is not a probability.
    pub fn decide<'s, F: Float>(&self, scores: impl AsArray<'s, F>) -> Result<Array1<bool>> {
        let scores = ProbabilityVector::new("scores", scores.into(), Empty::Allow)?;
        self.steps.decide(&scores)
    }

    /// The lowest score that it flags, or +∞ if it flags none. `None` only for a policy loaded
    /// from format version 1 whose calibration falls, so that it flags the low scores.
    pub fn threshold(&self) -> Option<f64> {
        self.steps.lowest_flagged()
    }

    /// The two classes, sorted.
    pub fn classes(&self) -> &[L] {
        self.prevalence.classes()
    }

    /// The class that it flags.
    pub fn positive(&self) -> &L {
        &self.classes()[self.positive]
    }

    /// The class mix that its probabilities are for.
    pub fn prevalence(&self) -> &Prevalence<L> {
        &self.prevalence
    }

    /// What its decisions aim at.
    pub fn rule(&self) -> Rule {
        match self.steps.cut {
            Cut::Costs(costs) => Rule::Costs(costs),
            Cut::Guarantee(cut) => Rule::Guarantee(cut.guarantee()),
        }
    }
}

/// The rows whose weight is above 0.
fn with_weight(sides: Sides, scores: &ProbabilityVector, weights: &Weights) -> Result<Scored> {
    let mut rows = Scored {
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
        self.steps.describe(
            f,
            [&name(&classes[at]), &name(&classes[1 - at])],
            prevalences,
        )
    }
}

impl Steps {
    /// `prevalences` has the positive class's share where the scores are true, and in service.
    fn describe(
        &self,
        f: &mut fmt::Formatter<'_>,
        [positive, negative]: [&str; 2],
        prevalences: [f64; 2],
    ) -> fmt::Result {
        write!(f, "flags {positive} against {negative} from a ")?;
        match self.cut {
            Cut::Costs(costs) => {
                let (alarm, miss) = (costs.false_positive(), costs.false_negative());
                writeln!(f, "probability of {}", table::number(f, costs.threshold()))?;
                writeln!(
                    f,
                    "aims at the least cost: {alarm:?} a false alarm, {miss:?} a miss, if new rows are like the labelled ones"
                )?;
            }
            Cut::Guarantee(cut) => {
                let scope = match cut.guarantee().promised {
                    Promised::Precision => "this prevalence only",
                    _ => "any prevalence",
                };
                writeln!(f, "score of {}", table::number(f, cut.threshold()))?;
                match cut.evidence {
                    Evidence::Periods(_) => writeln!(f, "kept {}", cut.promise())?,
                    _ => writeln!(f, "promises {}, at {scope}", cut.promise())?,
                }
                writeln!(f, "  {}", cut.evidence)?;
                let counts = cut.counts();
                let hits = format!(
                    "{:.0} of {:.0}",
                    counts.true_positives(),
                    counts.positives()
                );
                let alarms = format!(
                    "{:.0} of {:.0}",
                    counts.false_positives(),
                    counts.negatives()
                );
                writeln!(
                    f,
                    "flagged {hits} positives and {alarms} negatives when held out"
                )?;
            }
        }
        let [from, to] = prevalences.map(|share| table::number(f, share));
        write!(f, "gives probabilities for a prevalence of {to}, ")?;
        match (&self.calibration, self.shift == 0.0) {
            (Some(_), true) => write!(f, "calibrated there"),
            (Some(_), false) => write!(f, "calibrated at {from}"),
            (None, true) => write!(f, "as the model does"),
            (None, false) => write!(f, "corrected from {from}"),
        }
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::{Calibration, Cut, Prevalence, find_positive};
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
            rule: Cut,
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
                scores: Some((value.steps.calibration).map_or(Scores::AsGiven, Scores::Calibrated)),
                source: value.source,
                prevalence: value.prevalence,
                rule: value.steps.cut,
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
