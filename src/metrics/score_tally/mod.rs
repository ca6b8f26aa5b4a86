//! A ranking of any number of rows, in bounded memory.

mod bins;
mod position;
#[cfg(feature = "serde")]
mod stored;

use std::borrow::Borrow;
use std::fmt::{self, Debug};
use std::ops::Range;

use ndarray::AsArray;

use self::bins::TallyBins;
pub(super) use self::position::above_bin;
use super::{Ranking, labelled_rows};
use crate::base::class_key::ClassKey;
use crate::base::float::Precision;
use crate::base::input::Empty;
use crate::base::probability::{self, ProbabilityVector};
use crate::base::sides::Sides;
use crate::base::ties::ScoreGroup;
use crate::base::weights::Weights;
use crate::base::{floats, parallel};
use crate::{Error, Float, Label, Result};

/// Up to here, counts are exact as `f64`.
const MAX_ROWS: u64 = 1 << 53;

/// Rows that find no room wait until there are this many, so that the bins are seldom rebuilt.
const MAX_WAITING: usize = 1 << 13;

/// The fewest rows for which it pays to give a thread bins of its own.
const SHORTEST_STRIPE: usize = 1 << 18;
const MAX_STRIPES: usize = 16;

/// A fine histogram of the probabilities of positive and negative rows. It gives curves and AUC for
/// a stream, or for more rows than one machine holds.
///
/// It takes batches of any size and holds under 1 MB. Tallies merge, and the result is the same
/// however the rows were ordered and divided.
///
/// ```
/// use counterweight::metrics::ScoreTally;
///
/// let (mut monday, mut tuesday) = (ScoreTally::new(), ScoreTally::new());
/// monday.add(&["ok", "ok", "ok"], &[0.01, 0.02, 0.40], &"fraud")?;
/// tuesday.add(&["fraud", "ok", "fraud"], &[0.30, 0.10, 0.90], &"fraud")?;
/// monday.merge(&tuesday)?;
///
/// assert_eq!(monday.roc_auc_bounds()?, (0.875, 0.875));
/// assert_eq!(monday.ranking()?.at_threshold(0.25)?.recall(), Some(1.0));
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Bins
///
/// The bins are as fine as the memory allows for the probabilities seen, so up to 1,800 distinct
/// values each have their own bin. A bin's width is in proportion to its distance from the nearer
/// of 0 and 1, and at most 1/256 of that distance; below 2⁻⁶³ bins are 16 times wider. Every
/// multiple of 1/1024 is an edge.
///
/// It takes no weights, because their sums would depend on their order. If whole classes were
/// sampled, [restate](Ranking::at_prevalence) the ranking. For logits, apply a sigmoid first.
#[derive(Clone, Default)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::ScoreTally", try_from = "stored::ScoreTally")
)]
pub struct ScoreTally {
    bins: TallyBins,
    positives: u64,
    negatives: u64,
    /// Whether any batch was `f64`. If not, thresholds are rounded as for any `f32` scores.
    has_f64: bool,
    key: ClassKey,
}

impl ScoreTally {
    /// A tally of no rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts a batch of probabilities of class `positive`. It may be empty or hold only one class.
    ///
    /// # Errors
    ///
    /// If the inputs differ in length, a value is not a [probability](crate#probabilities), or
    /// there would be more than 2⁵³ rows. Also if `positive` is not that of earlier batches, or
    /// does not occur and two other labels do. Nothing changes then.
    pub fn add<'a, 'p, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized, F: Float>(
        &mut self,
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F>,
        positive: &Q,
    ) -> Result<()> {
        let (actual, p) = (actual.into(), probabilities.into());
        let (sides, p) =
            labelled_rows::read_binary(actual, p, positive, &Weights::UNIT, Empty::Allow)?;
        self.add_sides(&sides, &p)
    }

    fn add_sides(&mut self, sides: &Sides, p: &ProbabilityVector<'_>) -> Result<()> {
        let key = self.key.merged(sides.key)?;
        self.count_rows(sides.size(true) as u64, sides.size(false) as u64)?;
        self.key = key;
        self.has_f64 |= p.len() > 0 && p.given().precision() == Precision::Double;
        if p.len() < 2 * SHORTEST_STRIPE {
            count(&mut self.bins, sides, p, 0..p.len());
            return Ok(());
        }
        // The first rows tell the threads about how fine their bins can be.
        let first = 2 * MAX_WAITING;
        count(&mut self.bins, sides, p, 0..first);
        let (rest, shift) = (p.len() - first, self.bins.shift());
        let stripe = rest.div_ceil((p.len() / SHORTEST_STRIPE).min(MAX_STRIPES));
        let parts = parallel::map_ranges(rest, stripe, |rows| {
            let mut bins = TallyBins::with_shift(shift);
            count(&mut bins, sides, p, first + rows.start..first + rows.end);
            bins
        });
        parts.iter().for_each(|part| self.bins.merge(part));
        Ok(())
    }

    /// Adds the rows of another tally.
    ///
    /// # Errors
    ///
    /// If the two have different positive classes, or there would be more than 2⁵³ rows. Nothing
    /// changes then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let key = self.key.merged(other.key)?;
        self.count_rows(other.positives, other.negatives)?;
        self.key = key;
        self.has_f64 |= other.has_f64;
        self.bins.merge(&other.bins);
        Ok(())
    }

    fn count_rows(&mut self, positives: u64, negatives: u64) -> Result<()> {
        if positives.saturating_add(negatives) > MAX_ROWS - self.positives - self.negatives {
            return Err(Error::OutOfRange {
                quantity: "the number of rows",
                remedy: "tally at most 2^53 together",
            });
        }
        self.positives += positives;
        self.negatives += negatives;
        Ok(())
    }

    /// The bytes that it has allocated, for a query engine that accounts for memory.
    pub fn heap_size(&self) -> usize {
        self.bins.heap_size()
    }

    /// The positive rows.
    pub fn positives(&self) -> u64 {
        self.positives
    }

    /// The negative rows.
    pub fn negatives(&self) -> u64 {
        self.negatives
    }

    /// The lowest and highest ROC AUC that the rows can have. These are certain, not an
    /// [interval](Ranking::roc_auc_interval) for the population.
    ///
    /// Only the order within a bin is unknown. With P_b and N_b rows in bin b, the bounds are Σ P_b
    /// N_b / (P N) apart, and the [ranking](Self::ranking)'s AUC lies halfway. That is under 0.001
    /// for any smooth distribution of probabilities, however narrow or wide. It is more where many
    /// rows of both classes share a value, or crowd into a spike while the others span all
    /// magnitudes.
    ///
    /// # Errors
    ///
    /// If there are no positive or no negative rows.
    pub fn roc_auc_bounds(&self) -> Result<(f64, f64)> {
        self.require_both()?;
        let (mut below, mut ordered, mut unknown) = (0, 0, 0);
        for (_, counts) in self.bins.entries() {
            let [negatives, positives] = counts.map(u128::from);
            ordered += positives * below;
            unknown += positives * negatives;
            below += negatives;
        }
        let pairs = (u128::from(self.positives) * below) as f64;
        Ok((ordered as f64 / pairs, (ordered + unknown) as f64 / pairs))
    }

    /// The ranking in which each row scores its bin's lower edge.
    ///
    /// The counts at each of its [thresholds](Ranking::thresholds) are exactly those for the
    /// probabilities themselves. Any other threshold acts as the next edge above it.
    ///
    /// # Errors
    ///
    /// If there are no positive or no negative rows.
    pub fn ranking(&self) -> Result<Ranking> {
        self.require_both()?;
        let groups = self.bins.entries().rev().map(|(at, counts)| ScoreGroup {
            score: position::lower_edge(at),
            positives: counts[1] as f64,
            negatives: counts[0] as f64,
        });
        let precision = if self.has_f64 {
            Precision::Double
        } else {
            Precision::Single
        };
        Ok(Ranking::of_bins(
            &groups.collect::<Vec<_>>(),
            precision,
            self.bins.shift(),
        ))
    }

    fn require_both(&self) -> Result<()> {
        if self.positives > 0 && self.negatives > 0 {
            return Ok(());
        }
        Err(Error::Undefined {
            quantity: "the ranking",
            class: None,
            cause: "it needs positive and negative rows, so add more or check the positive class",
        })
    }
}

fn count(bins: &mut TallyBins, sides: &Sides, p: &ProbabilityVector<'_>, rows: Range<usize>) {
    let (mut positions, mut waiting) = ([0; floats::BLOCK], Vec::new());
    p.given().for_each_block(rows, |start, values| {
        for (at, &p) in positions.iter_mut().zip(values) {
            *at = position::of(probability::read(p));
        }
        for (&at, &positive) in positions[..values.len()]
            .iter()
            .zip(&sides.is_positive[start..])
        {
            match bins.counts_at(at) {
                Some(counts) => counts[usize::from(positive)] += 1,
                None => waiting.push((at, [u64::from(!positive), u64::from(positive)])),
            }
        }
        if waiting.len() >= MAX_WAITING {
            bins.add_all(std::mem::take(&mut waiting), 0);
        }
    });
    bins.add_all(waiting, 0);
}

impl PartialEq for ScoreTally {
    fn eq(&self, other: &Self) -> bool {
        (self.has_f64, self.bins.shift()) == (other.has_f64, other.bins.shift())
            && self.bins.entries().eq(other.bins.entries())
    }
}

/// Leaves out the bins, of which there can be tens of thousands.
impl Debug for ScoreTally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScoreTally")
            .field("positives", &self.positives)
            .field("negatives", &self.negatives)
            .finish_non_exhaustive()
    }
}
