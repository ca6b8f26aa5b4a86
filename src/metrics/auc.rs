//! ROC AUC that sorts only the smaller class.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::ops::Range;

use ndarray::{ArrayView1, AsArray};

use super::placement::{Placements, REGIONS};
use super::{Ranking, labelled_rows};
use crate::base::float::power_of_two_below;
use crate::base::floats::{BLOCK, Floats};
use crate::base::parallel;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::data::Weighted;
use crate::{Float, Label, Result};

/// With more rows than this in the smaller class, lookups miss the cache and sorting both classes
/// is faster.
const MAX_SEARCHED_ROWS: usize = 1 << 20;

/// With more distinct scores than this in the smaller class, its tables outgrow the cache, and rows
/// are looked up region by region.
const MAX_CACHED_SCORES: usize = 1 << 18;

/// The rows that wait in a region's queue before they are looked up together.
const QUEUE_ROWS: usize = 1 << 14;

/// The most ranges of rows that fill queues of their own.
const MAX_STRIPES: usize = 32;

/// The area under the ROC curve: the chance that a row of class `positive` outscores a row of
/// another class, with a tie counting half. With [weights](Weighted), a pair of rows has the
/// product of their weights.
///
/// Any [scores](super#scores-and-thresholds) will do. The result is that of [`Ranking::roc_auc`],
/// but only the smaller class is sorted, which is several times faster when that class is rare.
///
/// ```
/// use counterweight::metrics::roc_auc;
///
/// assert_eq!(roc_auc(&[0, 0, 1, 1], &[-2.0, 0.4, 0.3, 1.5], &1)?, 0.75);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// If the inputs are empty or differ in length, a score is NaN, or there are no positive or
/// no negative rows.
#[doc(alias = "roc_auc_score")]
pub fn roc_auc<'a, 's, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized, F: Float>(
    actual: impl Into<Weighted<'a, L>>,
    scores: impl AsArray<'s, F>,
    positive: &Q,
) -> Result<f64> {
    let (actual, weights) = actual.into().read("actual")?;
    of_rows(actual, scores.into(), positive, &weights)
}

fn of_rows<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized, F: Float>(
    actual: ArrayView1<'_, L>,
    scores: ArrayView1<'_, F>,
    positive: &Q,
    weights: &Weights<'_>,
) -> Result<f64> {
    let scores = labelled_rows::read_scores("scores", scores, actual.len())?;
    of_sides(&Sides::both(actual, positive, weights)?, &scores, weights)
}

pub(super) fn of_sides(sides: &Sides, scores: &Floats<'_>, weights: &Weights<'_>) -> Result<f64> {
    let larger = sides.size(true) > sides.size(false);
    if sides.size(!larger) > MAX_SEARCHED_ROWS {
        return Ok(Ranking::of_sides(sides, scores, weights)?.roc_auc());
    }
    let placements = Placements::new(&sides.sorted(!larger, scores, weights)?, larger)?;
    // Every row is looked up, since skipping those of the smaller class would cost a branch.
    let weight = |row: usize| f64::from(sides.is_positive[row] == larger) * weights.get(row);
    let per_unit = match weights.values() {
        Some(_) => power_of_two_below((0..scores.len()).map(weight).sum()).recip(),
        None => 1.0,
    };
    let sums = if placements.len() > MAX_CACHED_SCORES {
        let stripe = (scores.len().div_ceil(MAX_STRIPES)).max(MAX_CACHED_SCORES);
        parallel::map_ranges(scores.len(), stripe, |rows| {
            let flags = (&sides.is_positive[..], larger);
            sum_by_region(&placements, scores, flags, (weights, per_unit), rows)
        })
    } else {
        parallel::map_ranges(scores.len(), parallel::CHUNK, |rows| {
            let mut pairs = Pairs::default();
            scores.for_each_block(rows, |start, scores| {
                pairs.add(&placements, scores, |at| weight(start + at) * per_unit);
            });
            pairs
        })
    };
    let ordered: f64 = sums.iter().map(|pairs| pairs.ordered).sum();
    Ok(ordered / sums.iter().map(|pairs| pairs.all).sum::<f64>())
}

/// The weight of the correctly ordered pairs of a positive and a negative row, and of all pairs.
#[derive(Default)]
struct Pairs {
    ordered: f64,
    all: f64,
}

impl Pairs {
    /// Adds the pairs of rows that have these scores, and a weight by their position.
    #[inline]
    fn add(&mut self, placements: &Placements, scores: &[f64], weight: impl Fn(usize) -> f64) {
        let Self {
            mut ordered,
            mut all,
        } = *self;
        placements.for_each(
            0..scores.len(),
            |at| scores[at],
            |at, placement| {
                let weight = weight(at);
                ordered += weight * placement;
                all += weight * placements.total();
            },
        );
        *self = Self { ordered, all };
    }
}

/// The pairs of those `rows` whose flag is `class`. Each row waits in the queue of its score's
/// [region](Placements::region), so that the lookups of a full queue share their cache lines.
fn sum_by_region(
    placements: &Placements,
    scores: &Floats<'_>,
    (flags, class): (&[bool], bool),
    (weights, per_unit): (&Weights<'_>, f64),
    rows: Range<usize>,
) -> Pairs {
    let mut pairs = Pairs::default();
    // A queue has scores, and their weights if there are any.
    let mut queues = [const { (Vec::new(), Vec::new()) }; REGIONS];
    let mut look_up = |(scores, weights): &mut (Vec<f64>, Vec<f64>)| {
        pairs.add(placements, scores, |at| {
            weights.get(at).copied().unwrap_or(1.0)
        });
        scores.clear();
        weights.clear();
    };
    let (weights, mut regions) = (weights.values(), [0; BLOCK]);
    scores.for_each_block(rows, |start, scores| {
        // In a loop of their own, the regions do not hold up the writes to the queues.
        for (region, &score) in regions.iter_mut().zip(scores) {
            *region = placements.region(score) as u8;
        }
        let rows = scores.iter().zip(&regions).zip(&flags[start..]);
        for (((&score, &region), &flag), row) in rows.zip(start..) {
            if flag == class {
                let queue = &mut queues[usize::from(region) % REGIONS];
                queue.0.push(score);
                if let Some(weights) = weights {
                    queue.1.push(weights[row] * per_unit);
                }
                if queue.0.len() == QUEUE_ROWS {
                    look_up(queue);
                }
            }
        }
    });
    queues.iter_mut().for_each(look_up);
    pairs
}
