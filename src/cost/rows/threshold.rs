//! The cheapest threshold under per-row costs.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{ArrayView1, AsArray, aview1};

use super::RowCosts;
use crate::base::weights::Weights;
use crate::base::{float, input, memory, parallel};
use crate::cost::decisions::for_each_row;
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
    /// If there is not one label and one finite score for each row, `positive` does not occur, or
    /// the total does not fit `f64`.
    pub fn cheapest_threshold<'a, 's, L, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        actual: impl AsArray<'a, L>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
    ) -> Result<BestThreshold>
    where
        L: Label + Borrow<Q> + 'a,
    {
        let positives = self.positives("actual", actual.into(), positive)?;
        self.cheapest(&positives, scores.into(), Weights::UNIT)
    }

    /// As [`cheapest_threshold`](Self::cheapest_threshold), with a weight for each row.
    ///
    /// # Errors
    ///
    /// As for [`cheapest_threshold`](Self::cheapest_threshold), and if the
    /// [weights](crate#sample-weights) are not valid.
    pub fn cheapest_threshold_weighted<'a, 's, 'w, L, F, Q, W>(
        &self,
        actual: impl AsArray<'a, L>,
        scores: impl AsArray<'s, F>,
        positive: &Q,
        weights: impl AsArray<'w, W>,
    ) -> Result<BestThreshold>
    where
        L: Label + Borrow<Q> + 'a,
        F: Float,
        Q: Ord + Debug + ?Sized,
        W: Float,
    {
        let positives = self.positives("actual", actual.into(), positive)?;
        let weights = Weights::new(weights.into(), ("actual", positives.len()))?;
        self.cheapest(&positives, scores.into(), weights)
    }

    fn cheapest<F: Float>(
        &self,
        positives: &[bool],
        scores: ArrayView1<'_, F>,
        weights: Weights<'_>,
    ) -> Result<BestThreshold> {
        self.check_rows("scores", scores.len())?;
        let scores = input::finite_vector("scores", scores)?;
        let unit = float::power_of_two_below(weights.total(self.nrows()));
        let gains = scores.iter().enumerate().map(|(row, score)| {
            let gain = self.stakes[row].gain(positives[row]);
            // Adding 0 turns −0 into 0.
            (score.to_f64() + 0.0, weights.get(row) / unit * gain)
        });
        let threshold = most_gainful(memory::collect("the ranking", gains)?);

        let flagged = for_each_row(self.nrows(), 1, |row| scores[row].to_f64() >= threshold)?;
        let (positives, flagged) = (aview1(positives), aview1(&flagged));
        let counts = match weights.values() {
            Some(all) => BinaryCounts::from_decisions_weighted(positives, flagged, &true, all),
            None => BinaryCounts::from_decisions(positives, flagged, &true),
        }?;
        let cost = self
            .outcomes(flagged, weights)?
            .realized(positives, &true)?;
        Ok(BestThreshold::new(threshold, cost.mean(), counts))
    }
}

/// The highest threshold that maximises the gain of the `(score, gain)` rows at or above it.
fn most_gainful(mut rows: Vec<(f64, f64)>) -> f64 {
    parallel::sort_by(&mut rows, |a, b| {
        b.0.total_cmp(&a.0).then(a.1.total_cmp(&b.1))
    });
    // Counting from the best so far keeps a large gain from hiding the small ones after it.
    let (mut threshold, mut since_best) = (f64::INFINITY, 0.0);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        since_best += tied.iter().map(|&(_, gain)| gain).sum::<f64>();
        if since_best > 0.0 {
            (threshold, since_best) = (tied[0].0, 0.0);
        }
    }
    threshold
}
