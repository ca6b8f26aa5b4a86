//! The cheapest threshold under per-row costs.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{ArrayView1, AsArray, aview1};

use super::RowCosts;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::Empty;
use crate::base::sides::Sides;
use crate::base::ties::{self, Tie};
use crate::base::weights::Weights;
use crate::base::{float, memory};
use crate::data::Weighted;
use crate::metrics::{BestThreshold, BinaryCounts};
use crate::{Float, Label, Result};

impl RowCosts {
    /// The one threshold on `scores` with the least realised cost on these rows. Its
    /// [`value`](BestThreshold::value) is the mean cost there.
    ///
    /// Every distinct score is tried, and so is flagging nothing; the highest threshold wins a tie.
    /// One threshold cannot favour the rows with more at stake unless the scores do, so with
    /// calibrated probabilities prefer [`decide`](Self::decide).
    ///
    /// # Errors
    ///
    /// If there is not one label and one score for each row, a score is NaN, `positive` does not
    /// occur, or the total does not fit `f64`.
    pub fn cheapest_threshold<'a, 's, L, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
    ) -> Result<BestThreshold>
    where
        L: Label + Borrow<Q> + 'a,
    {
        let (actual, weights) = actual.into().read("actual")?;
        let sides = self.sides("actual", actual, positive)?;
        self.cheapest(&sides, &self.scores(scores.into())?, weights)
    }

    fn scores<'s, F: Float>(&self, scores: ArrayView1<'s, F>) -> Result<Floats<'s>> {
        self.check_rows("scores", scores.len())?;
        Floats::vector("scores", scores, Allowed::SCORE, Empty::Reject)
    }

    fn cheapest(&self, sides: &Sides, scores: &Floats, weights: Weights) -> Result<BestThreshold> {
        let unit = float::power_of_two_below(weights.total(self.nrows()));
        let gains = scores.iter().enumerate().map(|(row, score)| Tie {
            score,
            mass: weights.get(row) / unit * self.stakes[row].gain(sides.is_positive[row]),
        });
        let threshold = most_gainful(&ties::group(memory::collect("the ranking", gains)?));

        let flagged = scores.reaching(threshold)?;
        let counts = BinaryCounts::of_sides(sides, &flagged, &weights);
        let cost = self.pricing(aview1(&flagged), weights)?.of_sides(sides)?;
        Ok(BestThreshold::new(threshold, cost.mean(), counts))
    }
}

/// The highest threshold that maximises the total gain at or above it. The scores ascend, and each
/// one's mass is its gain.
fn most_gainful(gains: &[Tie]) -> f64 {
    // Counting from the best so far keeps a large gain from hiding the small ones after it.
    let (mut threshold, mut since_best) = (f64::INFINITY, 0.0);
    for tie in gains.iter().rev() {
        since_best += tie.mass;
        if since_best > 0.0 {
            (threshold, since_best) = (tie.score, 0.0);
        }
    }
    threshold
}
