//! Choosing rows to label, so that false negatives can be counted too.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::AsArray;

use super::BinaryCounts;
use crate::base::input::{self, Empty};
use crate::base::probability::ProbabilityVector;
use crate::base::seed::Stream;
use crate::base::{memory, order};
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

/// The share of the draws that is uniform over the unflagged rows. It bounds the largest weight,
/// which sets the width of the interval when few false negatives are found.
const EVEN_SHARE: f64 = 0.5;

/// The rows of a batch to label: all that were flagged, and a random sample of the others.
///
/// Labels for the flagged rows alone give the precision, but show no false negatives. With the
/// sample they also give recall, prevalence and cost, each with a confidence interval.
///
/// ```
/// use counterweight::metrics::{Audit, Rate};
///
/// let scores: Vec<f64> = (0..20_000).map(|row| f64::from(row) / 20_000.0).collect();
/// let flagged: Vec<bool> = scores.iter().map(|&score| score >= 0.9).collect();
/// let audit = Audit::draw(&scores, &flagged, 2000, 42)?;
///
/// // Only these rows are looked at. In truth, half the frauds are flagged.
/// let is_fraud = |&row: &usize| row >= 16_000 && row % 7 < 2;
/// let labels: Vec<bool> = audit.rows().iter().map(is_fraud).collect();
/// assert!(audit.counts(&labels, &true)?.interval(Rate::Recall, 0.95)?.contains(0.5));
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// The counts of several days [merge](BinaryCounts::merge). To give the labels to
/// [`Adaptive`](crate::pipeline::Adaptive) or [`Policy::fit`](crate::pipeline::Policy::fit), pass
/// `Weighted::sampled(&labels, audit.weights())` with its [`scores`](Self::scores).
#[derive(Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Audit", try_from = "stored::Audit")
)]
pub struct Audit {
    rows: Vec<usize>,
    scores: Vec<f64>,
    flagged: Vec<bool>,
    weights: Vec<f64>,
}

impl Audit {
    /// Takes every flagged row and about `others` unflagged rows, or all of them if there are
    /// fewer.
    ///
    /// Half of the draws are uniform, and half are in proportion to the square root of the score,
    /// which must be a [probability](crate#probabilities). The sample is stratified by score. Give
    /// each batch its own `seed`.
    ///
    /// # Errors
    ///
    /// If the lengths differ, a score is not a probability, or `others` is 0 while some row is not
    /// flagged.
    pub fn draw<'s, 'd, F: Float>(
        scores: impl AsArray<'s, F>,
        flagged: impl AsArray<'d, bool>,
        others: usize,
        seed: u64,
    ) -> Result<Self> {
        let scores = ProbabilityVector::new("scores", scores.into(), Empty::Allow)?;
        let flagged = flagged.into();
        input::same_length(("flagged", flagged.len()), ("scores", scores.len()))?;
        Self::of_checked(&scores, &input::contiguous(flagged)?, others, seed)
    }

    fn of_checked(
        scores: &ProbabilityVector<'_>,
        flagged: &[bool],
        others: usize,
        seed: u64,
    ) -> Result<Self> {
        const WHAT: &str = "the audit";
        let keys = (0..flagged.len()).map(|row| (order::float_key(scores.get(row)), row));
        let mut unflagged = memory::collect(WHAT, keys)?;
        unflagged.retain(|&(_, row)| !flagged[row]);
        if others == 0 && !unflagged.is_empty() {
            let expected = "1 or more, as labels for flagged rows alone cannot show a miss";
            return Err(Error::parameter("others", others, expected));
        }
        order::sort_keys(&mut unflagged);
        let roots = unflagged.iter().map(|&(_, row)| scores.get(row).sqrt());
        let roots = memory::collect(WHAT, roots)?;
        let (sum_of_roots, even) = (roots.iter().sum::<f64>(), 1.0 / roots.len() as f64);
        // The chance of the unflagged row at this position in the order of scores.
        let chance = |rank: usize| {
            let by_score = if sum_of_roots > 0.0 {
                roots[rank] / sum_of_roots
            } else {
                even
            };
            let share = EVEN_SHARE * even + (1.0 - EVEN_SHARE) * by_score;
            if others >= roots.len() {
                1.0
            } else {
                (others as f64 * share).min(1.0)
            }
        };

        let sampled = pivotal_sample(roots.len(), &chance, Stream::new(seed, &[]));
        let sampled = (sampled.into_iter()).map(|rank| (unflagged[rank].1, 1.0 / chance(rank)));
        let certain = (0..flagged.len()).filter(|&row| flagged[row]);
        let mut drawn = Vec::from_iter(certain.map(|row| (row, 1.0)).chain(sampled));
        order::by_key(&mut drawn, |&(row, _)| row as u64);
        let (rows, weights): (Vec<usize>, Vec<f64>) = drawn.into_iter().unzip();
        Ok(Self {
            scores: rows.iter().map(|&row| scores.get(row)).collect(),
            flagged: rows.iter().map(|&row| flagged[row]).collect(),
            rows,
            weights,
        })
    }

    /// The rows to label, ascending.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The score of each of the [`rows`](Self::rows).
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// Whether each of the [`rows`](Self::rows) was flagged.
    pub fn flagged(&self) -> &[bool] {
        &self.flagged
    }

    /// How many rows of the batch each of the [`rows`](Self::rows) stands for.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The estimated counts for the whole batch, from a label for each of the [`rows`](Self::rows).
    /// Its [intervals](BinaryCounts::interval) allow for false negatives that the sample missed.
    ///
    /// # Errors
    ///
    /// If there is not one label for each of those rows, and as for
    /// [`BinaryCounts::from_decisions`].
    pub fn counts<'a, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized>(
        &self,
        labels: impl AsArray<'a, L>,
        positive: &Q,
    ) -> Result<BinaryCounts> {
        let labels = labels.into();
        let flagged = self.flagged.iter().filter(|&&flagged| flagged).count();
        if labels.len() == flagged && flagged < self.rows.len() {
            let found = format_args!("as many as the flagged rows");
            let expected =
                "one for each of `rows()`, as labels for flagged rows alone cannot show a miss";
            return Err(Error::parameter("labels", found, expected));
        }
        input::same_length(("labels", labels.len()), ("rows", self.rows.len()))?;
        BinaryCounts::from_decisions(
            Weighted::sampled(labels, &self.weights),
            &self.flagged,
            positive,
        )
    }
}

/// Draws from `0..len`, each with its `chance`, by the pivotal method.
///
/// Adjacent items compete for each draw, so the sample is stratified along their order. Unlike taking
/// every n-th item, this cannot line up with a periodic pattern.
fn pivotal_sample(len: usize, chance: &dyn Fn(usize) -> f64, mut stream: Stream) -> Vec<usize> {
    let (mut drawn, mut undecided) = (Vec::new(), None);
    for next in 0..len {
        let own = chance(next);
        if own == 1.0 {
            drawn.push(next);
            continue;
        }
        // Of two undecided items, one has its chance moved to 0 or 1, and the other carries the rest.
        undecided = Some(match undecided {
            None => (next, own),
            Some((other, carried)) => {
                let sum: f64 = carried + own;
                if sum < 1.0 {
                    let keeps_other = stream.unit() * sum < carried;
                    (if keeps_other { other } else { next }, sum)
                } else {
                    let takes_other = stream.unit() * (2.0 - sum) < 1.0 - own;
                    drawn.push(if takes_other { other } else { next });
                    (if takes_other { next } else { other }, sum - 1.0)
                }
            }
        });
    }
    let last = undecided.filter(|&(_, carried)| stream.unit() < carried);
    drawn.extend(last.map(|(item, _)| item));
    drawn
}

/// Leaves out the rows.
impl Debug for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Audit")
            .field("rows", &self.rows.len())
            .finish_non_exhaustive()
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::stored::{Exact, versioned};
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct Audit {
            /// The position, the score, whether it was flagged, and the weight.
            rows: Vec<(usize, Exact, bool, Exact)>,
        }
    }

    impl From<super::Audit> for Audit {
        fn from(audit: super::Audit) -> Self {
            let row = |at: usize| {
                (
                    audit.rows[at],
                    Exact(audit.scores[at]),
                    audit.flagged[at],
                    Exact(audit.weights[at]),
                )
            };
            Self {
                version: 1,
                rows: (0..audit.rows.len()).map(row).collect(),
            }
        }
    }

    impl TryFrom<Audit> for super::Audit {
        type Error = Error;

        fn try_from(Audit { rows, .. }: Audit) -> Result<Self> {
            let is_valid = |row: &(usize, Exact, bool, Exact)| {
                (0.0..=1.0).contains(&row.1.0)
                    && (1.0..=if row.2 { 1.0 } else { 1e30 }).contains(&row.3.0)
            };
            if !(rows.iter().all(is_valid) && rows.is_sorted_by(|a, b| a.0 < b.0)) {
                let expected = "ascending, with probabilities, and weights from 1 up";
                return Err(Error::parameter("rows", format_args!("damaged"), expected));
            }
            Ok(Self {
                scores: rows.iter().map(|row| row.1.0).collect(),
                flagged: rows.iter().map(|row| row.2).collect(),
                weights: rows.iter().map(|row| row.3.0).collect(),
                rows: rows.iter().map(|row| row.0).collect(),
            })
        }
    }
}
