//! ROC AUC that sorts only the smaller class.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{ArrayView1, AsArray};

use super::placement::Placements;
use super::{Ranking, labelled_rows};
use crate::base::float::power_of_two_below;
use crate::base::floats::Floats;
use crate::base::parallel;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::data::Weighted;
use crate::{Float, Label, Result};

/// Past this many rows on the smaller side, lookups miss the cache and sorting both sides wins.
const MAX_SEARCHED_ROWS: usize = 1 << 20;

/// The area under the ROC curve: the chance that a row of class `positive` outscores a row of
/// another class, with a tie counting half. With [weights](Weighted), a pair of rows counts as
/// their product.
///
/// Any [scores](super#scores-and-thresholds) will do. The result is that of [`Ranking::roc_auc`],
/// found several times faster when one side is rare by sorting only that side.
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
    // Every row is looked up, since skipping the smaller side's would cost a branch.
    let weight = |row: usize| f64::from(sides.is_positive[row] == larger) * weights.get(row);
    let per_unit = match weights.values() {
        Some(_) => power_of_two_below((0..scores.len()).map(weight).sum()).recip(),
        None => 1.0,
    };
    let sums = parallel::map_ranges(scores.len(), parallel::CHUNK, |rows| {
        let (mut ordered, mut all) = (0.0, 0.0);
        scores.for_each_block(rows, |start, scores| {
            placements.for_each(
                0..scores.len(),
                |at| scores[at],
                |at, placement| {
                    let weight = weight(start + at) * per_unit;
                    ordered += weight * placement;
                    all += weight * placements.total();
                },
            );
        });
        (ordered, all)
    });
    let ordered: f64 = sums.iter().map(|sums| sums.0).sum();
    Ok(ordered / sums.iter().map(|sums| sums.1).sum::<f64>())
}
