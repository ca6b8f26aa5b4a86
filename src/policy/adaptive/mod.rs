//! A threshold that follows the labels as they arrive.

mod control;
mod record;
#[cfg(feature = "serde")]
mod stored;

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{Array1, AsArray};

use self::control::{Control, Debt, Shift};
use self::record::Record;
use super::{Policy, Rule};
use crate::base::error::name;
use crate::base::float::{logit, ratio, sigmoid};
use crate::base::input::{self, Empty};
use crate::base::label::Encoded;
use crate::base::probability::ProbabilityVector;
use crate::base::solve::bisect;
use crate::base::{memory, order, table};
use crate::data::Weighted;
use crate::metrics::{BinaryCounts, Guarantee, GuaranteedRate};
use crate::{Error, Float, Label, Result};

/// The most rows that the labels of one batch stand for.
const MOST_WEIGHT: f64 = 1e15;

/// A two-class decision whose threshold adapts as labels arrive, so that it needs no assumption
/// about future rows. Labels may come late, out of order, and in batches that are empty or of one
/// class.
///
/// ```
/// use counterweight::metrics::Guarantee;
/// use counterweight::pipeline::Adaptive;
///
/// // One row in ten is a fraud. From day 20, frauds score a third lower than the model learnt.
/// let fraud: Vec<bool> = (0..1000).map(|row| row % 10 == 0).collect();
/// let scores = |day: usize| -> Vec<f64> {
///     let lift = if day < 20 { 0.45 } else { 0.3 };
///     (0..1000).map(|row| (row * 7 % 101) as f64 / 200.0 + lift * f64::from(fraud[row])).collect()
/// };
///
/// let mut live = Adaptive::fit(&fraud, &scores(0), &true, Guarantee::recall(0.8))?;
/// for day in 1..100 {
///     let flagged = live.decide(&scores(day))?;
///     live.update(&fraud, &scores(day), &flagged)?;
/// }
/// println!("{live}");
/// assert!(live.counts().and_then(|counts| counts.recall()) > Some(0.8));
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// Every method takes the model's raw *scores*, as a [`Policy`] does. For a fitted pipeline, start
/// from [`Fitted::adaptive`](crate::pipeline::Fitted::adaptive). It uses at most about 60 kB of
/// memory.
///
/// # A floor on recall
///
/// Let ε be 1 minus the floor, and call a false negative a *miss*. The *debt* D is the labelled
/// misses minus ε times the labelled positives. It never falls below −3B, where B is the
/// [`slack`](Self::slack). The threshold is the quantile ε(1/2 − D/B) of the last 1,500 positives'
/// scores. When D ≥ B/2, every row is flagged. Without drift, D settles at −B/2, which is a reserve
/// against a burst of misses.
///
/// **On any sequence of rows, at any time, misses ≤ ε × positives + B/2 + U**, where U is the most
/// positives that were ever decided and not yet labelled.
///
/// Proof: take the last batch that had a miss. Not all its rows were flagged, so D was below B/2
/// then. D is at least the labelled misses minus ε times the labelled positives, as the bound at
/// −3B only raises it. Every other miss is among the positives that were unlabelled just after that
/// batch.
///
/// So cumulative recall reaches the floor as positives accumulate. The bound says nothing about a
/// single month, or about how many rows are flagged. The guarantee's confidence only sets the
/// starting threshold. With labels from an [`Audit`](crate::metrics::Audit), the bound applies to
/// the estimated counts. Compare Gibbs and Candès (2021), *Adaptive Conformal Inference Under
/// Distribution Shift*.
///
/// A **ceiling on false positives** is the mirror image, with ε the ceiling, negative rows in place of
/// positive ones, and no row flagged from D = B/2 on.
///
/// # Costs
///
/// With a cost rule it recalibrates online: it shifts the log odds until the expected number of
/// positives matches the labels, over about the last 1,500 positives. No bound holds for that. The
/// manual has [the results of both rules on flights](crate::manual::evidence#following-the-labels).
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Adaptive<L>", try_from = "stored::Adaptive<L>")
)]
pub struct Adaptive<L: Label> {
    start: Policy<L>,
    control: Control,
    budget: Option<usize>,
    record: Record,
    /// Computed from `start` and `control`.
    threshold: f64,
}

impl<L: Label> Adaptive<L> {
    /// Starts from held-out rows, as [`Policy::fit`] takes them, and remembers their scores.
    ///
    /// # Errors
    ///
    /// As for [`Policy::fit`] and [`new`](Self::new).
    pub fn fit<'a, 's, F: Float, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
        rule: impl Into<Rule>,
    ) -> Result<Self>
    where
        L: Borrow<Q> + 'a,
    {
        let (actual, scores) = (actual.into(), scores.into());
        let mut live = Self::new(Policy::fit(actual, scores, positive, rule)?)?;
        let (actual, weights) = actual.read("actual")?;
        let scores = ProbabilityVector::new("scores", scores, Empty::Reject)?;
        // The lightest row stands for itself, whatever the scale.
        let above_zero = weights
            .values()
            .into_iter()
            .flatten()
            .copied()
            .filter(|&weight| weight > 0.0);
        let unit = above_zero.fold(1.0, f64::min);
        let row = |at: usize| {
            (
                actual[at] == *live.start.positive(),
                scores.get(at),
                (weights.get(at) / unit).min(MOST_WEIGHT),
            )
        };
        live.remember(&Vec::from_iter((0..scores.len()).map(row)));
        live.threshold = live.find_threshold();
        Ok(live)
    }

    /// Starts from a policy. For a guarantee, the policy's threshold applies until 100 positives
    /// have been labelled, unless the debt requires flagging every row.
    ///
    /// # Errors
    ///
    /// If the rule is a floor on precision, which no threshold can keep on every sequence, or the
    /// policy has no [threshold](Policy::threshold).
    pub fn new(policy: Policy<L>) -> Result<Self> {
        let share = policy.prevalence().shares()[policy.positive];
        let control = match policy.rule() {
            Rule::Guarantee(guarantee) => {
                let unit = match guarantee.rate {
                    GuaranteedRate::Recall => 1.0,
                    GuaranteedRate::FalsePositiveRate => ((1.0 - share) / share).clamp(1.0, 1e6),
                    GuaranteedRate::Precision => {
                        let expected = "costs, a floor on recall or a ceiling on false positives";
                        return Err(Error::parameter(
                            "rule",
                            format_args!("a floor on precision"),
                            expected,
                        ));
                    }
                };
                Control::Debt(Debt::new(guarantee.error_rate(), unit))
            }
            _ => Control::Shift(Shift::START),
        };
        let threshold = policy.threshold().ok_or(Error::Undefined {
            quantity: "the adaptive threshold",
            class: None,
            cause: "the policy flags the low scores, so fit it again",
        })?;
        Ok(Self {
            start: policy,
            control,
            budget: None,
            record: Record::default(),
            threshold,
        })
    }

    /// Flags at most `alerts` rows in each call of [`decide`](Self::decide): the highest scores,
    /// and the earliest rows on a tie. The budget takes priority, so it voids the bound on recall.
    /// [`is_on_target`](Self::is_on_target) and printing show when the floor is not met.
    #[must_use]
    pub fn budget(mut self, alerts: usize) -> Self {
        self.budget = Some(alerts);
        self
    }

    /// Sets the slack B, as a number of errors. Less slack gives a tighter bound and a less stable
    /// threshold. The default is the number of errors allowed per 400 positives, and at least 20.
    /// For a recall of 0.8, that is 80.
    ///
    /// # Errors
    ///
    /// If `errors` is not from 1 to 1e15, or the rule is costs.
    pub fn slack(mut self, errors: f64) -> Result<Self> {
        match &mut self.control {
            Control::Debt(debt) if (1.0..=MOST_WEIGHT).contains(&errors) => {
                (debt.slack, debt.errors) = (errors, debt.errors.max(Debt::least(errors)));
            }
            _ => {
                return Err(Error::parameter(
                    "slack",
                    errors,
                    "a number from 1 to 1e15, and a guarantee to keep",
                ));
            }
        }
        self.threshold = self.find_threshold();
        Ok(self)
    }

    /// Returns whether to flag each row of a batch, and counts the decisions.
    ///
    /// # Errors
    ///
    /// If a score is not a probability. Nothing changes then.
    pub fn decide<'s, F: Float>(&mut self, scores: impl AsArray<'s, F>) -> Result<Array1<bool>> {
        let scores = ProbabilityVector::new("scores", scores.into(), Empty::Allow)?;
        let mut flags = memory::filled("the decisions", scores.len(), false)?;
        let mut wanted =
            Vec::from_iter((0..scores.len()).filter(|&row| scores.get(row) >= self.threshold));
        if let Some(budget) = self.budget.filter(|&budget| budget < wanted.len()) {
            order::by_key(&mut wanted, |&row| !order::float_key(scores.get(row)));
            self.record.turned_away += wanted.drain(budget..).count() as f64;
        }
        wanted.iter().for_each(|&row| flags[row] = true);
        if !flags.is_empty() {
            self.record.add_batch(flags.len(), wanted.len());
        }
        Ok(flags.into())
    }

    /// Learns from the labels of rows that were decided earlier, with their `scores` and whether they
    /// were `flagged` at the time. Give each row once.
    ///
    /// Rows that were not flagged need labels too. If only a sample of them is labelled, as by an
    /// [`Audit`](crate::metrics::Audit), give [`Weighted`] labels, where each weight is the number
    /// of rows that a labelled row stands for.
    ///
    /// # Errors
    ///
    /// If the lengths differ, a label is of neither class, a score is not a probability, or a
    /// weight lies between 0 and 1. If 100 rows have gone unflagged and 100 flagged rows have been
    /// labelled, but no unflagged row has. Nothing changes after an error.
    pub fn update<'a, 's, 'd, F: Float>(
        &mut self,
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        flagged: impl AsArray<'d, bool>,
    ) -> Result<()>
    where
        L: 'a,
    {
        let ((actual, weights), flagged) = (actual.into().read_batch("actual")?, flagged.into());
        let scores = ProbabilityVector::new("scores", scores.into(), Empty::Allow)?;
        input::same_length(("scores", scores.len()), ("actual", actual.len()))?;
        input::same_length(("flagged", flagged.len()), ("actual", actual.len()))?;
        let expected = "0, or the number of rows that this one stands for, from 1 to 1e15";
        let is_rows = |weight: f64| weight == 0.0 || (1.0..=MOST_WEIGHT).contains(&weight);
        input::check_each(
            "weights",
            weights.values().unwrap_or(&[]),
            None,
            expected,
            is_rows,
        )?;
        let codes = Encoded::among(
            "actual",
            actual,
            self.start.classes(),
            &weights,
            Empty::Allow,
        )?
        .codes;
        let row = |at: usize| {
            (
                codes[at] as usize == self.start.positive,
                scores.get(at),
                weights.get(at),
            )
        };
        let rows = memory::collect("the labels", (0..codes.len()).map(row))?;

        let mut added = [0.0; 4];
        for (&(is_positive, _, weight), &flagged) in rows.iter().zip(flagged) {
            added[BinaryCounts::cell_of(is_positive, flagged)] += weight;
        }
        let cells = std::array::from_fn(|at| self.record.cells[at] + added[at]);
        if self.record.ignores_unflagged_rows(cells) {
            return Err(Error::Undefined {
                quantity: "the update",
                class: None,
                cause: "only flagged rows have been labelled, so no miss could ever show: add the \
                        labels of rows that were not flagged, or of an `Audit` of them",
            });
        }
        self.record.cells = cells;
        self.learn(&rows, added);
        Ok(())
    }

    /// `rows` has each row's class (whether it is positive), score and weight. The array has their
    /// confusion counts.
    fn learn(&mut self, rows: &[(bool, f64, f64)], [tp, fp, fn_, tn]: [f64; 4]) {
        let guarantee = self.guarantee();
        match (&mut self.control, guarantee) {
            (Control::Debt(debt), Some(guarantee)) => {
                let (errors, right) = if guarantee.rate == GuaranteedRate::Recall {
                    (fn_, tp)
                } else {
                    (fp, tn)
                };
                debt.errors = (debt.errors + errors - guarantee.error_rate() * (errors + right))
                    .max(Debt::least(debt.slack));
            }
            (Control::Shift(shift), _) => {
                let (mut residual, mut information) = (0.0, 0.0);
                for &(is_positive, score, weight) in rows {
                    let p = shifted(&self.start, shift, score);
                    residual += weight * (f64::from(is_positive) - p);
                    information += weight * p * (1.0 - p);
                }
                shift.learn(residual, information);
            }
            (Control::Debt(_), None) => {}
        }
        if self.remember(rows) {
            self.threshold = self.find_threshold();
        }
    }

    /// Stores the rows' scores, and returns whether the threshold may have moved.
    fn remember(&mut self, rows: &[(bool, f64, f64)]) -> bool {
        let is_recall = self
            .guarantee()
            .is_some_and(|guarantee| guarantee.rate == GuaranteedRate::Recall);
        let Control::Debt(debt) = &mut self.control else {
            return true;
        };
        let counted = rows.iter().filter(|row| row.0 == is_recall && row.2 > 0.0);
        let counted =
            Vec::from_iter(counted.map(|row| (if is_recall { row.1 } else { -row.1 }, row.2)));
        let has_rows = !counted.is_empty();
        if has_rows {
            debt.remember(counted);
        }
        has_rows
    }

    pub(crate) fn guarantee(&self) -> Option<Guarantee> {
        match self.start.rule() {
            Rule::Guarantee(guarantee) => Some(guarantee),
            _ => None,
        }
    }

    fn find_threshold(&self) -> f64 {
        let found = match (&self.control, self.start.rule()) {
            (Control::Debt(debt), Rule::Guarantee(guarantee)) => debt
                .least_safety(guarantee.error_rate())
                .map(|boundary| match guarantee.rate {
                    GuaranteedRate::Recall => boundary.max(0.0),
                    _ => (-boundary).next_up(),
                }),
            (Control::Shift(shift), Rule::Costs(costs)) if shift.log_odds != 0.0 => {
                let passes = |score| shifted(&self.start, shift, score) < costs.threshold();
                Some(match (passes(0.0), passes(1.0)) {
                    (false, _) => 0.0,
                    (true, false) => bisect(0.0, 1.0, passes).next_up(),
                    (true, true) => f64::INFINITY,
                })
            }
            _ => None,
        };
        found.or_else(|| self.start.threshold()).unwrap_or(0.0)
    }

    /// The lowest score that is flagged now, ignoring the budget. It is +∞ if none is.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// The confusion counts of all rows labelled so far, if there are any. They have no confidence
    /// intervals, as these rows are not a sample of a population.
    pub fn counts(&self) -> Option<BinaryCounts> {
        (self.record.cells != [0.0; 4])
            .then(|| BinaryCounts::from_cells(self.record.cells).derived())
    }

    /// Whether the cumulative rate meets the floor or the ceiling. It is true for a cost rule, and
    /// until a row of the class that the rate concerns has been labelled.
    pub fn is_on_target(&self) -> bool {
        let keeps = |guarantee: Guarantee| {
            error_rate(guarantee, self.record.cells)
                .is_none_or(|rate| rate <= guarantee.error_rate() * (1.0 + 1e-12))
        };
        self.guarantee().is_none_or(keeps)
    }

    /// At up to 513 moments: the rows decided and flagged by then, and the labelled TP, FP, FN and TN.
    #[cfg(feature = "plot")]
    pub(crate) fn history(&self) -> Vec<[f64; 6]> {
        [&self.record.history[..], &[self.record.now()]].concat()
    }
}

/// The probability of a checked `score` after the `shift`.
fn shifted<L: Label>(policy: &Policy<L>, shift: &Shift, score: f64) -> f64 {
    sigmoid(logit(policy.probability(score).unwrap_or(score)) + shift.log_odds)
}

fn error_rate(guarantee: Guarantee, [tp, fp, fn_, tn]: [f64; 4]) -> Option<f64> {
    match guarantee.rate {
        GuaranteedRate::Recall => ratio(fn_, tp + fn_),
        _ => ratio(fp, fp + tn),
    }
}

impl<L: Label> fmt::Display for Adaptive<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Record {
            decided: [rows, flagged],
            cells: [tp, fp, fn_, tn],
            turned_away,
            ..
        } = self.record;
        writeln!(
            f,
            "flags {} from a score of {}",
            name(self.start.positive()),
            table::number(f, self.threshold)
        )?;
        writeln!(f, "has flagged {flagged:.0} of {rows:.0} rows")?;
        let (positives, negatives) = (tp + fn_, fp + tn);
        write!(
            f,
            "by the labels so far: {tp:.0} of {positives:.0} positives and {fp:.0} of {negatives:.0} negatives"
        )?;
        let standing = if self.is_on_target() {
            "kept"
        } else {
            "NOT KEPT"
        };
        match (&self.control, self.guarantee()) {
            (Control::Debt(debt), Some(guarantee)) => {
                write!(f, "\n{} is {standing} to date", guarantee.target())?;
                if turned_away == 0.0 || guarantee.rate != GuaranteedRate::Recall {
                    let most = debt.slack / 2.0;
                    write!(
                        f,
                        "\non any sequence of rows, the errors exceed that limit by at most {most:.0} plus the rows awaiting labels"
                    )?;
                }
            }
            (Control::Shift(shift), _) => {
                let shift = table::number(f, shift.log_odds);
                write!(
                    f,
                    "\naims at the least cost, with the log odds moved by {shift}, if the labelled rows are like the next"
                )?;
            }
            (Control::Debt(_), None) => {}
        }
        if let Some(budget) = self.budget.filter(|_| turned_away > 0.0) {
            write!(
                f,
                "\nthe budget of {budget} alerts a batch has turned away {turned_away:.0} rows"
            )?;
            if self
                .guarantee()
                .is_some_and(|guarantee| guarantee.rate == GuaranteedRate::Recall)
                && !self.is_on_target()
            {
                write!(
                    f,
                    ", so the floor cannot also be kept: raise the budget or lower the floor"
                )?;
            }
        }
        Ok(())
    }
}
