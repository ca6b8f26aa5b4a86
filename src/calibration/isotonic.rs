//! Isotonic regression, by pooling adjacent violators.

use std::borrow::Borrow;
use std::fmt::{self, Debug};
use std::ops::RangeInclusive;

use ndarray::{Array1, AsArray};

use super::labelled::BinaryLabels;
use super::map_rows;
use super::sorted_scores::LabelledScores;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::Empty;
use crate::base::table;
use crate::data::Weighted;
use crate::{Float, Label, Result};

/// The probabilities nearest to 0 and 1 that stay apart from them as an `f32`.
const UNCERTAIN: [f64; 2] = [f32::MIN_POSITIVE as f64, 1.0_f32.next_down() as f64];

/// Isotonic regression: the non-decreasing curve that fits the labels best.
///
/// The sorted scores are divided into runs, and each run is calibrated to its share of positive
/// rows. Equal scores are always in one run. Between runs the curve is a straight line, and beyond
/// the ends it is flat.
///
/// A run of n rows with no positive row gets ½ / (n + 1), the estimate under Jeffreys' prior, and
/// at most half of what the next run gets. A run with no negative row is treated symmetrically, so
/// log loss is always finite. With [weights](super#weights), the added half row has the mean weight
/// of the absent class.
///
/// It assumes no shape, so it needs many positive rows, and it ties the rows within a run. A
/// [`Policy`](crate::pipeline::Policy) blends it with a line, which keeps the ranking.
///
/// This is scikit-learn's `IsotonicRegression(out_of_bounds="clip")`, except in those two runs, and
/// that scores less than 1e-15 apart are not merged.
///
/// ```
/// use counterweight::{calibration::Isotonic, ndarray::array};
///
/// let isotonic = Isotonic::fit(&[0, 1, 0, 1], &[1.0, 2.0, 3.0, 4.0], &1)?;
/// assert_eq!(isotonic.apply(&[0.0, 1.5, 2.5, 9.0])?, array![0.25, 0.375, 0.5, 0.75]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Isotonic", try_from = "stored::Isotonic")
)]
pub struct Isotonic {
    /// Finite and strictly increasing. There is at least one.
    scores: Vec<f64>,
    /// One for each score, non-decreasing.
    probabilities: Vec<f64>,
}

/// Consecutive scores that share one probability.
#[derive(Debug, Clone, Copy)]
struct Run {
    first: f64,
    last: f64,
    positive: f64,
    total: f64,
}

impl Run {
    fn rate(&self) -> f64 {
        self.positive / self.total
    }
}

impl Isotonic {
    /// Fits to any scores that increase with the probability of the `positive` class, probabilities
    /// included. Every other class is negative. An infinite score, such as the logarithm of 0, is
    /// read as the finite number nearest to it.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a score is NaN, there is no positive or no
    /// negative row, or the scores [rank backwards](super#backward-scores).
    pub fn fit<'a, 's, L: Label + Borrow<Q> + 'a, F: Float, Q: Ord + Debug + ?Sized>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
    ) -> Result<Self> {
        let (labels, scores) =
            BinaryLabels::with_scores(actual.into(), (scores.into(), Allowed::SCORE), positive)?;
        Self::on_scores(&labels, &scores)
    }

    fn on_scores(labels: &BinaryLabels<'_>, scores: &Floats<'_>) -> Result<Self> {
        let sorted = labels.sorted(scores)?;
        sorted.direction().check("the calibration")?;
        Ok(Self::of_sample(
            &sorted.map(|score| score.clamp(f64::MIN, f64::MAX)),
        ))
    }

    /// The scores are finite.
    pub(super) fn of_sample(sorted: &LabelledScores) -> Self {
        let runs = pool(sorted);
        let (mut scores, mut probabilities) = (Vec::new(), Vec::new());
        for (run, rate) in runs.iter().zip(uncertain_rates(&runs, sorted)) {
            scores.push(run.first);
            scores.extend((run.last > run.first).then_some(run.last));
            probabilities.resize(scores.len(), rate);
        }
        Self {
            scores,
            probabilities,
        }
    }

    /// The calibrated probabilities of the positive class.
    ///
    /// # Errors
    ///
    /// If a score is NaN.
    pub fn apply<'a, F: Float>(&self, scores: impl AsArray<'a, F>) -> Result<Array1<F>> {
        let scores = Floats::vector("scores", scores.into(), Allowed::SCORE, Empty::Allow)?;
        map_rows(scores.len(), |row| self.at(scores.get(row)))
    }

    pub(super) fn at(&self, score: f64) -> f64 {
        let next = self.scores.partition_point(|&corner| corner <= score);
        if next == 0 || next == self.scores.len() {
            return self.probabilities[next.saturating_sub(1)];
        }
        let (left, right) = (self.scores[next - 1], self.scores[next]);
        let (low, high) = (self.probabilities[next - 1], self.probabilities[next]);
        let scale = if (right - left).is_finite() { 1.0 } else { 0.5 };
        let along = (scale * score - scale * left) / (scale * right - scale * left);
        (low + along * (high - low)).min(high)
    }

    /// A range from `score` upwards on which the curve is flat. It may hold only `score`.
    pub(super) fn flat_from(&self, score: f64) -> RangeInclusive<f64> {
        match self.scores.partition_point(|&corner| corner <= score) {
            next if next == self.scores.len() => score..=f64::INFINITY,
            next if self.probabilities[next.saturating_sub(1)] == self.probabilities[next] => {
                score..=self.scores[next]
            }
            _ => score..=score,
        }
    }

    /// The scores at the corners of the curve, ascending.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// The calibrated probability at each of the [`scores`](Self::scores).
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }
}

/// Merges the distinct scores into ascending runs whose rates strictly increase.
fn pool(sorted: &LabelledScores) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for group in sorted.groups() {
        match runs.last_mut() {
            // Negative rows cannot raise the rate, so they always join the run before them.
            Some(run) if group.positives == 0.0 => {
                (run.last, run.total) = (group.score, run.total + group.negatives);
            }
            _ => {
                pool_last(&mut runs);
                runs.push(Run {
                    first: group.score,
                    last: group.score,
                    positive: group.positives,
                    total: group.positives + group.negatives,
                });
            }
        }
    }
    pool_last(&mut runs);
    runs
}

/// Merges the last run with those before it until its rate is the highest.
fn pool_last(runs: &mut Vec<Run>) {
    let Some(mut run) = runs.pop() else { return };
    while let Some(earlier) = runs.pop_if(|earlier| earlier.rate() >= run.rate()) {
        run.first = earlier.first;
        run.positive += earlier.positive;
        run.total += earlier.total;
    }
    runs.push(run);
}

/// The rate of each run, with those of 0 and 1 moved inwards.
fn uncertain_rates(runs: &[Run], sorted: &LabelledScores) -> Vec<f64> {
    let mut rates: Vec<f64> = runs.iter().map(Run::rate).collect();
    // Half a row of the class that the run lacks.
    let unseen = |run: &Run, class: usize| {
        0.5 / (run.total / (sorted.masses[class] / sorted.counts[class]) + 1.0)
    };
    if let [lowest, next, ..] = &mut rates[..]
        && *lowest == 0.0
    {
        *lowest = unseen(&runs[0], 1).min(*next / 2.0);
    }
    if let [.., previous, highest] = &mut rates[..]
        && *highest == 1.0
    {
        *highest -= unseen(&runs[runs.len() - 1], 0).min((1.0 - *previous) / 2.0);
    }
    (rates.iter_mut()).for_each(|rate| *rate = rate.clamp(UNCERTAIN[0], UNCERTAIN[1]));
    rates
}

impl fmt::Display for Isotonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![vec!["score".to_owned(), "probability".to_owned()]];
        let corners = self.scores.iter().zip(&self.probabilities);
        rows.extend(corners.map(|(&score, &p)| vec![table::number(f, score), table::number(f, p)]));
        table::write(f, &rows)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::floats::{Allowed, Floats};
    use crate::base::input::{self, Empty};
    use crate::base::stored::{Exact, versioned};
    use crate::{Error, Result};

    versioned! {
        /// Version 1 wrote plain numbers.
        #[versions(1..=2)]
        pub(super) struct Isotonic {
            scores: Vec<Exact>,
            probabilities: Vec<Exact>,
        }
    }

    impl From<super::Isotonic> for Isotonic {
        fn from(value: super::Isotonic) -> Self {
            Self {
                version: 2,
                scores: value.scores.into_iter().map(Exact).collect(),
                probabilities: value.probabilities.into_iter().map(Exact).collect(),
            }
        }
    }

    impl TryFrom<Isotonic> for super::Isotonic {
        type Error = Error;

        fn try_from(stored: Isotonic) -> Result<Self> {
            let [scores, probabilities] = [stored.scores, stored.probabilities]
                .map(|list| list.iter().map(|number| number.0).collect::<Vec<_>>());
            Floats::vector("scores", (&scores).into(), Allowed::FINITE, Empty::Reject)?;
            let lengths = (probabilities.len(), scores.len());
            input::same_length(("probabilities", lengths.0), ("scores", lengths.1))?;
            let allowed = |p| (0.0..=1.0).contains(&p);
            let expected = "a number from 0 to 1";
            input::check_each("probabilities", &probabilities, None, expected, allowed)?;
            let unsorted =
                |argument, expected| Error::parameter(argument, format_args!("unsorted"), expected);
            // From version 1, `serde_json` may read two neighbouring numbers as one.
            if !scores.is_sorted_by(|a, b| a < b || (a == b && stored.version == 1)) {
                return Err(unsorted("scores", "strictly rising numbers"));
            }
            if !probabilities.is_sorted() {
                return Err(unsorted("probabilities", "numbers that never fall"));
            }
            let mut corners: Vec<(f64, f64)> = scores.into_iter().zip(probabilities).collect();
            for at in (1..corners.len()).rev() {
                corners[at - 1].0 = corners[at - 1]
                    .0
                    .min(corners[at].0.next_down().max(f64::MIN));
            }
            corners.dedup_by_key(|corner| corner.0);
            let (scores, probabilities) = corners.into_iter().unzip();
            Ok(Self {
                scores,
                probabilities,
            })
        }
    }
}
