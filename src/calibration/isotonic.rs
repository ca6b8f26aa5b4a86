//! Isotonic regression, by pooling adjacent violators.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{Array1, ArrayView1, AsArray};

use super::labelled::Labelled;
use super::map_rows;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::Empty;
use crate::base::table;
use crate::base::ties::ScoreGroup;
use crate::base::weights::Weights;
use crate::{Float, Label, Result};

/// Isotonic regression: the curve that fits the outcomes best and never falls.
///
/// The sorted scores are cut into runs, each of which gets its own share of positive rows. Equal
/// scores are always in one run. Between runs the curve is a straight line, and beyond the ends it
/// is flat. No other rising curve has a lower log loss or Brier score on the fitting rows.
///
/// It assumes no shape, so it needs many positive rows. The lowest run usually has none, and then
/// gets exactly 0: a new positive row there has infinite log loss, and no prior shift can move it.
/// It also ties the rows within a run, so rank by the original scores.
///
/// This is scikit-learn's `IsotonicRegression(out_of_bounds="clip")`, except that scores less than
/// 1e-15 apart are not merged.
///
/// ```
/// use counterweight::{calibration::Isotonic, ndarray::array};
///
/// let isotonic = Isotonic::fit(&[0, 1, 0, 1], &[1.0, 2.0, 3.0, 4.0], &1)?;
/// assert_eq!(isotonic.apply(&[0.0, 1.5, 2.5, 9.0])?, array![0.0, 0.25, 0.5, 1.0]);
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
    /// Finite and strictly rising. There is at least one.
    scores: Vec<f64>,
    /// One for each score, never falling.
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
    /// Fits to any scores that rise with the chance of the `positive` class, probabilities
    /// included. Every other class is negative. An infinite score, such as the logarithm of 0, is
    /// read as the finite number nearest to it.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a score is NaN, or there is no positive
    /// or no negative row.
    pub fn fit<'a, 's, L: Label + Borrow<Q> + 'a, F: Float, Q: Ord + Debug + ?Sized>(
        actual: impl AsArray<'a, L>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
    ) -> Result<Self> {
        Self::fit_views(actual.into(), scores.into(), positive, Weights::UNIT)
    }

    /// As [`fit`](Self::fit), with a weight for each row. Only the weights' ratios matter.
    ///
    /// # Errors
    ///
    /// As for [`fit`](Self::fit), counting only rows with a weight above 0, and if a weight is
    /// negative or not finite.
    pub fn fit_weighted<'a, 's, 'w, L, F: Float, Q: Ord + Debug + ?Sized, W: Float>(
        actual: impl AsArray<'a, L>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
        weights: impl AsArray<'w, W>,
    ) -> Result<Self>
    where
        L: Label + Borrow<Q> + 'a,
    {
        let actual = actual.into();
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?;
        Self::fit_views(actual, scores.into(), positive, weights)
    }

    fn fit_views<L: Label + Borrow<Q>, F: Float, Q: Ord + Debug + ?Sized>(
        actual: ArrayView1<'_, L>,
        scores: ArrayView1<'_, F>,
        positive: &Q,
        weights: Weights<'_>,
    ) -> Result<Self> {
        let scores = Floats::vector("scores", scores, Allowed::SCORE, Empty::Refuse)?;
        let labelled = Labelled::new(actual, ("scores", scores.len()), positive, weights)?;
        let groups = labelled.sides.groups(&scores, &labelled.weights)?;
        Ok(Self::through(&pool(&groups)))
    }

    fn through(runs: &[Run]) -> Self {
        let (mut scores, mut probabilities) = (Vec::new(), Vec::new());
        for run in runs {
            scores.push(run.first);
            scores.extend((run.last > run.first).then_some(run.last));
            probabilities.resize(scores.len(), run.rate());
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

    fn at(&self, score: f64) -> f64 {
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

    /// The scores at the corners of the curve, rising.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// The calibrated probability at each of the [`scores`](Self::scores).
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }
}

/// Merges groups of descending score into ascending runs whose rates strictly rise.
fn pool(groups: &[ScoreGroup]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for group in groups.iter().rev() {
        let score = group.score.max(f64::MIN);
        let mut run = Run {
            first: score,
            last: score,
            positive: group.positives,
            total: group.positives + group.negatives,
        };
        // −∞ and the lowest finite score have become one corner.
        let breaks_order =
            |earlier: &Run, run: &Run| earlier.rate() >= run.rate() || earlier.last == run.first;
        while let Some(earlier) = runs.pop_if(|earlier| breaks_order(earlier, &run)) {
            run.first = earlier.first;
            run.positive += earlier.positive;
            run.total += earlier.total;
        }
        runs.push(run);
    }
    runs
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
    use crate::base::stored::Version;
    use crate::{Error, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    pub(super) struct Isotonic {
        version: Version<1>,
        scores: Vec<f64>,
        probabilities: Vec<f64>,
    }

    impl From<super::Isotonic> for Isotonic {
        fn from(value: super::Isotonic) -> Self {
            Self {
                version: Version,
                scores: value.scores,
                probabilities: value.probabilities,
            }
        }
    }

    impl TryFrom<Isotonic> for super::Isotonic {
        type Error = Error;

        fn try_from(stored: Isotonic) -> Result<Self> {
            let (scores, probabilities) = (stored.scores, stored.probabilities);
            Floats::vector("scores", (&scores).into(), Allowed::FINITE, Empty::Refuse)?;
            let lengths = (probabilities.len(), scores.len());
            input::same_length(("probabilities", lengths.0), ("scores", lengths.1))?;
            let allowed = |p| (0.0..=1.0).contains(&p);
            let expected = "a number from 0 to 1";
            input::check_each("probabilities", &probabilities, None, expected, allowed)?;
            let unsorted =
                |argument, expected| Error::parameter(argument, format_args!("unsorted"), expected);
            if !scores.is_sorted_by(|a, b| a < b) {
                return Err(unsorted("scores", "strictly rising numbers"));
            }
            if !probabilities.is_sorted() {
                return Err(unsorted("probabilities", "numbers that never fall"));
            }
            Ok(Self {
                scores,
                probabilities,
            })
        }
    }
}
