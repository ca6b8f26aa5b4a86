//! Monitors a served model's scores for label shift, and for other drift.

mod alarm;
mod follow;
mod limits;
mod reference;
mod sketch;
mod status;
#[cfg(feature = "serde")]
mod stored;
mod stream;

use std::borrow::Borrow;
use std::fmt::Debug;
use std::sync::Arc;

use ndarray::{ArrayView2, AsArray, aview1};

use self::reference::Reference;
pub use self::status::Status;
use self::stream::ServedRows;
use super::Prevalence;
use super::mixture::two_classes::MARGIN;
use crate::base::input::Empty;
use crate::base::label::{self, Encoded};
use crate::base::probability::ProbabilityVector;
use crate::base::sides::Sides;
use crate::data::{Profile, Schema, Weighted};
use crate::{Error, Float, Label, Result};

/// Tracks the prevalence among the rows that a two-class model serves, without their labels, and
/// raises an alarm when more than the prevalence has changed.
///
/// ```
/// use counterweight::prevalence::Monitor;
///
/// let scores = |low, middle, high| [vec![0.1; low], vec![0.5; middle], vec![0.9; high]].concat();
/// let actual = [vec!["ok"; 2000], vec!["fraud"; 500]].concat();
/// let held_out = [scores(1400, 400, 200), scores(50, 100, 350)].concat();
/// let mut monitor = Monitor::fit(&actual, &held_out, &"fraud")?;
///
/// // Any mixture of these classes has a fifth of its scores in the middle.
/// let status = monitor.update(&scores(6400, 2000, 1600))?;
/// assert!(!status.drifted() && (status.prevalence() - 0.1).abs() < 0.01);
/// assert!(monitor.update(&scores(400, 500, 100))?.drifted());
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # The reference
///
/// The *reference* is a set of labelled rows that **the served model itself** scored and was not
/// trained on. Out-of-fold scores are not a valid reference for a model that was then refitted:
/// they come from other models, and will raise the alarm. The scores need not be calibrated. The
/// reference may have any prevalence, and [`prevalence`](Self::prevalence) falls back on that one.
/// With the `serde` feature a monitor is saved in a few kilobytes, including its counts of served
/// rows.
///
/// # The alarm
///
/// While the rows are independent and each class's scores stay as in the reference, the probability
/// that a stream *ever* alarms is at most 5%, in the chi-squared approximation. That holds however
/// long it runs, however it is divided into batches and however the prevalence moves. Most false
/// alarms come from an unlucky reference, so they tend to recur until the reference is replaced.
///
/// The monitor cannot detect drift that looks like a change of prevalence, such as positives that
/// come to score as negatives do, nor one that is small beside the noise of the reference.
/// Correlated rows, such as those of one day, count as drift. The manual has the [method and the
/// measured rates](crate::manual::estimation#monitor-a-served-model).
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Monitor<L>", try_from = "stored::Monitor<L>")
)]
pub struct Monitor<L: Label> {
    /// Two, sorted.
    classes: Vec<L>,
    positive: usize,
    stream: ServedRows,
    /// Whether it came from a `Fitted`, whose calibrated probabilities could be mistaken for
    /// scores.
    of_fitted: bool,
    /// One for each column of the table that a pipeline was fitted on, if it was.
    pub(crate) columns: Vec<Profile>,
}

impl<L: Label> Monitor<L> {
    /// Takes as its reference the served model's `scores` on held-out rows: its own
    /// [probabilities](crate#probabilities) of the `positive` one of two classes, before any
    /// [`Policy`](crate::pipeline::Policy) has moved them.
    ///
    /// The rows may be [`Weighted`] to stand for the served ones. Sampled rows count at their
    /// [effective sample size](crate::manual::estimation#weighted-rows) in the interval and the
    /// alarm.
    ///
    /// # Errors
    ///
    /// - If the inputs are empty or differ in length, `actual` does not have two classes with
    ///   `positive` among them, or `scores` are not probabilities.
    /// - If the weights are not valid or leave a class less than a billionth of their total, or a
    ///   class's counts add up to less than 1e-6 or more than 1e13.
    /// - [`Error::Undefined`] if the scores take only two values, as decisions do. Any change would
    ///   then look like a change of prevalence.
    pub fn fit<'a, 'p, F: Float, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'p, F>,
        positive: &Q,
    ) -> Result<Self>
    where
        L: Borrow<Q> + 'a,
    {
        let (actual, weights) = actual.into().read("actual")?;
        let Encoded { classes, codes, .. } = Encoded::new("actual", actual)?;
        let expected =
            "2 (to monitor one class of many, give `true` for it and `false` for the others)";
        let positive = label::positive_of_two("actual", &classes, positive, expected)?;
        let scores = ProbabilityVector::new("scores", scores.into(), Empty::Reject)?;
        let sides = Sides::of_codes(&codes, Some(positive))?;
        Reference::fit(&sides, &scores, &weights).map(|rows| Self::new(classes, positive, rows))
    }

    /// As [`fit`](Self::fit), given the two sorted classes and the position of the positive one.
    pub(crate) fn fit_flags<'a>(
        classes: Vec<L>,
        positive: usize,
        is_positive: impl Into<Weighted<'a, bool>>,
        scores: &[f64],
    ) -> Result<Self> {
        reference_of(is_positive.into(), scores).map(|rows| Self::new(classes, positive, rows))
    }

    fn new(classes: Vec<L>, positive: usize, reference: Reference) -> Self {
        Self {
            classes,
            positive,
            stream: ServedRows::new(reference),
            of_fitted: false,
            columns: Vec::new(),
        }
    }

    /// The copy that a `Fitted` returns. It falls back on `prevalence`, unless that rules a class
    /// out.
    pub(crate) fn for_fitted(&self, prevalence: &Prevalence<L>) -> Self {
        let mut monitor = self.clone();
        monitor.of_fitted = true;
        let share = prevalence.get(&self.classes[self.positive]);
        if let Some(share) = share.filter(|share| (MARGIN..=1.0 - MARGIN).contains(share)) {
            Arc::make_mut(&mut monitor.stream.reference).fallback = share;
        }
        monitor
    }

    /// Sets how many of the latest rows the prevalence is estimated from. The default is 16,000.
    ///
    /// A shorter window follows a change sooner and is noisier. The alarm is tested whenever a
    /// sixteenth of a window has arrived, on up to two windows of rows. In between, the newest rows
    /// are tested alone, once there are 16 and whenever their number has grown by up to a quarter.
    ///
    /// # Errors
    ///
    /// If `rows` is below 160 or above 10¹².
    pub fn window(mut self, rows: usize) -> Result<Self> {
        self.stream.window = stream::check_window(rows as u64)?;
        Ok(self)
    }

    /// Adds the scores of a batch of served rows, of any size and in any order. Give it every row or
    /// a random sample, not just those that were flagged.
    ///
    /// They must be of the same kind as the reference's.
    ///
    /// # Errors
    ///
    /// If `scores` are not probabilities, or the monitor came from
    /// [`Fitted::monitor`](crate::pipeline::Fitted::monitor): that one takes rows, through
    /// [`Fitted::observe`](crate::pipeline::Fitted::observe). Nothing changes then.
    pub fn update<'p, F: Float>(&mut self, scores: impl AsArray<'p, F>) -> Result<Status> {
        if self.of_fitted {
            return Err(Error::Undefined {
                quantity: "`update` on the monitor of a `Fitted`",
                class: None,
                cause: "it monitors the model's own scores, which are not the fitted probabilities, \
                        so give the rows to `Fitted::observe`",
            });
        }
        self.add(scores)
    }

    /// As [`update`](Self::update), for scores that are known to be the model's own.
    pub(crate) fn add<'p, F: Float>(&mut self, scores: impl AsArray<'p, F>) -> Result<Status> {
        let scores = ProbabilityVector::new("scores", scores.into(), Empty::Allow)?;
        self.stream.add(&scores);
        Ok(self.status())
    }

    /// Adds served cells of this `schema`, if it monitors those columns.
    pub(crate) fn add_cells<F: Float>(&mut self, x: ArrayView2<'_, F>, schema: &Schema) {
        if schema
            .names()
            .eq(self.columns.iter().map(|column| column.name.as_str()))
        {
            for (profile, cells) in self.columns.iter_mut().zip(x.columns()) {
                profile.add(
                    cells.iter().map(|cell| cell.to_f64()),
                    self.stream.window as f64,
                );
            }
        }
    }

    /// The status after the last [`update`](Self::update).
    pub fn status(&self) -> Status {
        let changes = self
            .columns
            .iter()
            .filter_map(|column| Some((column.name.clone(), column.change()?)));
        self.stream.status().with_changes(changes.collect())
    }

    /// The prevalence to shift a policy or probabilities to. No share is 0.
    ///
    /// | The estimate from the latest rows | Result |
    /// |---|---|
    /// | is within 3 standard errors of the reference's prevalence | the reference's prevalence |
    /// | is 3 to 5 standard errors away | between that and the [estimate](Status::prevalence) |
    /// | is further away | the estimate, kept 2 standard errors clear of 0 and 1 |
    /// | fails the mixture test at the 5% level, or the scores have [drifted](Status::drifted) | the reference's prevalence |
    ///
    /// So neither noise nor drift moves a policy that was fitted on the same rows. The monitor of a
    /// [`Fitted`](crate::pipeline::Fitted::monitor) uses that model's prevalence in place of the
    /// reference's.
    pub fn prevalence(&self) -> Prevalence<L> {
        let share = self.status().share_to_follow();
        let mut shares = vec![1.0 - share; 2];
        shares[self.positive] = share;
        Prevalence::from_masses(self.classes.clone(), shares)
    }

    /// Forgets the served rows and clears the alarm, once its cause has been fixed. The limit on
    /// false alarms holds across restarts.
    pub fn restart(&mut self) {
        self.stream.restart();
        self.columns
            .iter_mut()
            .for_each(|column| column.served = [0.0; 3]);
    }
}

/// Not generic in the label, so that dependents do not compile it again.
fn reference_of(is_positive: Weighted<'_, bool>, scores: &[f64]) -> Result<Reference> {
    let (is_positive, weights) = is_positive.read("actual")?;
    let scores = ProbabilityVector::new("scores", aview1(scores), Empty::Reject)?;
    Reference::fit(&Sides::of_flags(is_positive.to_vec()), &scores, &weights)
}
