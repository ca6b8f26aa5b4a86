//! The counts from flagging a fixed number of the highest scores.

use super::{Ranking, add};
use crate::base::input;
use crate::metrics::BinaryCounts;
use crate::{Error, Result};

/// How far rounding may leave a sum of weights short of the whole number that it stands for.
const ROUNDING: f64 = 1e-9;

impl Ranking {
    /// The counts from flagging the `k` highest scores, which give precision, recall and lift at k.
    ///
    /// A tie at the k-th place counts in proportion, which is the mean result of breaking it at
    /// random. With [weights](crate::data::Weighted), `k` is an amount of weight.
    ///
    /// ```
    /// use counterweight::metrics::Ranking;
    ///
    /// let ranking = Ranking::new(&[1, 1, 0, 0], &[0.9, 0.5, 0.5, 0.1], &1)?;
    /// let top = ranking.top_k(2)?;
    /// assert_eq!((top.precision(), top.lift()), (Some(0.75), Some(1.5)));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `k` is more than the [total](Self::total).
    #[doc(alias = "precision_at_k", alias = "recall_at_k", alias = "lift_at_k")]
    pub fn top_k(&self, k: usize) -> Result<BinaryCounts> {
        if k as f64 > self.total() * (1.0 + ROUNDING) {
            let expected = format!("at most the {:?} rows that are ranked", self.total());
            return Err(Error::parameter("k", k, expected));
        }
        Ok(self.top(k as f64))
    }

    /// As [`top_k`](Self::top_k), for a share of the rows such as the top 1%.
    ///
    /// # Errors
    ///
    /// If `share` is outside [0, 1].
    pub fn top_share(&self, share: f64) -> Result<BinaryCounts> {
        Ok(self.top(input::unit_closed("share", share)? * self.total()))
    }

    fn top(&self, amount: f64) -> BinaryCounts {
        let (mut groups, mut above) = (self.groups(), [0.0; 2]);
        let last = loop {
            let Some(group) = groups.next() else {
                return self.outcome(above, [0.0; 2], [f64::NEG_INFINITY; 2]);
            };
            let [tp, fp] = add(above, group);
            if tp + fp > amount && amount < self.total() {
                break group;
            }
            above = [tp, fp];
        };
        let ([tp, fp], [fn_, tn]) = (above, groups.rfold([0.0; 2], add));
        let taken = ((amount - (tp + fp)) / (last.positives + last.negatives)).min(1.0);
        let (positives, negatives) = (taken * last.positives, taken * last.negatives);
        let flagged_from = if taken > 0.0 {
            last.score
        } else {
            last.score.next_up()
        };
        self.outcome(
            [tp + positives, fp + negatives],
            [
                fn_ + (last.positives - positives),
                tn + (last.negatives - negatives),
            ],
            [flagged_from, last.score.next_up()],
        )
    }
}
