//! Costs along a ranking, for scores that need not be probabilities.

use super::BinaryCosts;
use crate::base::{float, input};
use crate::metrics::{BestThreshold, BinaryCounts, Ranking};
use crate::{Error, Result};

impl BinaryCosts {
    /// The threshold with the least realised cost on ranked validation rows. Its
    /// [`value`](BestThreshold::value) is the mean cost there.
    ///
    /// Every distinct score is tried, and so is flagging nothing; the highest threshold wins a tie.
    /// The scores need not be calibrated. If they are, prefer [`threshold`](Self::threshold), which
    /// is not fitted to a few positive rows. Sample weights and a
    /// [deployment prevalence](Ranking::at_prevalence) come with the ranking.
    ///
    /// ```
    /// use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
    /// use counterweight::metrics::Ranking;
    ///
    /// let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
    /// let ranking = Ranking::new(&[0, 1, 0, 1], &[-3.0, -1.0, 0.5, 2.0], &1)?;
    ///
    /// let best = costs.cheapest_threshold(&ranking);
    /// assert_eq!((best.threshold(), best.value()), (-1.0, 0.25));
    /// assert_eq!(best.decide(&[-2.0, 0.0])?.to_vec(), [false, true]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    pub fn cheapest_threshold(&self, ranking: &Ranking) -> BestThreshold {
        let unit = float::power_of_two_below(ranking.total());
        // Totals are compared rather than means, whose rounding could make two different costs
        // equal.
        let (total, threshold, counts) = ranking
            .thresholds()
            .map(|(threshold, counts)| (self.total_in(unit, &counts), threshold, counts))
            .reduce(|best, next| if next.0 < best.0 { next } else { best })
            .expect("flagging nothing is always a candidate");
        BestThreshold::new(threshold, total / (ranking.total() / unit), counts)
    }

    /// Each of the ranking's [thresholds](Ranking::thresholds), highest first, with the mean cost
    /// of flagging the scores at or above it. The first is +∞, which flags nothing.
    pub fn cost_by_threshold<'r>(
        &self,
        ranking: &'r Ranking,
    ) -> impl ExactSizeIterator<Item = (f64, f64)> + Clone + use<'r> {
        let (costs, unit) = (*self, float::power_of_two_below(ranking.total()));
        let mean = move |counts| costs.total_in(unit, &counts) / (ranking.total() / unit);
        let points = ranking.thresholds();
        points.map(move |(threshold, counts)| (threshold, mean(counts)))
    }

    /// Where these costs lie on a [`CostCurve`](crate::cost::CostCurve) when a `share` of the cases
    /// is positive: the part of the worst possible cost that is due to false negatives.
    ///
    /// ```text
    /// share c_FN / (share c_FN + (1 − share) c_FP)
    /// ```
    ///
    /// # Errors
    ///
    /// If `share` is outside [0, 1], or no error is possible that costs anything.
    pub fn probability_cost(&self, share: f64) -> Result<f64> {
        let share = input::unit_closed("share", share)?;
        let unit = float::power_of_two_below(self.false_positive + self.false_negative);
        let false_negatives = share * (self.false_negative / unit);
        let false_positives = (1.0 - share) * (self.false_positive / unit);
        float::ratio(false_negatives, false_negatives + false_positives).ok_or(Error::Undefined {
            quantity: "the probability cost",
            class: None,
            cause: "the only error that can occur costs nothing, so use a share between 0 and 1",
        })
    }

    fn total_in(&self, unit: f64, counts: &BinaryCounts) -> f64 {
        counts.false_positives() / unit * self.false_positive
            + counts.false_negatives() / unit * self.false_negative
    }
}
