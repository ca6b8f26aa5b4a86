//! The sampling weights above and below every threshold.

use crate::Result;
use crate::base::floats::Floats;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::base::{memory, order, ties};
use crate::metrics::sample::WeightSummary;

const WHAT: &str = "the sampling weights";

/// The positive and the negative rows that have weight.
pub(super) struct SampledScores([SampledClass; 2]);

struct SampledClass {
    /// Each row's score, ascending.
    scores: Vec<f64>,
    /// For each position up to the number of rows: the weights of the rows before it, and of the
    /// rest.
    below: Vec<WeightSummary>,
    above: Vec<WeightSummary>,
}

impl SampledScores {
    pub(super) fn new(sides: &Sides, scores: &Floats, weights: &Weights) -> Result<Self> {
        let class = |side: bool| -> Result<SampledClass> {
            let mut rows = memory::with_capacity(WHAT, sides.size(side))?;
            let weighted = sides.side(side).filter(|&row| weights.get(row) > 0.0);
            rows.extend(weighted.map(|row| (ties::rank(scores.get(row)), weights.get(row))));
            order::by_key(&mut rows, |row| order::float_key(row.0));
            let mut below = memory::filled(WHAT, rows.len() + 1, WeightSummary::default())?;
            let mut above = memory::filled(WHAT, rows.len() + 1, WeightSummary::default())?;
            for (up, down) in (0..rows.len()).zip((0..rows.len()).rev()) {
                below[up + 1] = below[up].with_rows(1.0, rows[up].1);
                above[down] = above[down + 1].with_rows(1.0, rows[down].1);
            }
            Ok(SampledClass {
                scores: memory::collect(WHAT, rows.iter().map(|row| row.0))?,
                below,
                above,
            })
        };
        Ok(Self([class(true)?, class(false)?]))
    }

    /// All positive and all negative rows.
    pub(super) fn classes(&self) -> [WeightSummary; 2] {
        self.0.each_ref().map(|class| class.above[0])
    }

    /// Whether neither class outscores all of the other.
    pub(super) fn overlap(&self) -> bool {
        let [positives, negatives] = self.0.each_ref().map(|class| &class.scores);
        positives.first() <= negatives.last() && negatives.first() <= positives.last()
    }

    /// The cells TP, FP, FN and TN, where rows at or above the first limit are flagged, and rows
    /// below the second are not. Rows between the two count on both sides of the threshold.
    pub(super) fn cells(&self, [flagged, unflagged]: [f64; 2]) -> [WeightSummary; 4] {
        let [[tp, fn_], [fp, tn]] = self.0.each_ref().map(|class| {
            let before = |limit| class.scores.partition_point(|&score| score < limit);
            [class.above[before(flagged)], class.below[before(unflagged)]]
        });
        [tp, fp, fn_, tn]
    }

    /// Whether the rows of both classes weigh the same down to the lowest positive one, and heavier
    /// rows lie below it. Then the rows were sampled by score, and the sample may have missed heavy
    /// positive rows.
    pub(super) fn hides_positives(&self) -> bool {
        let [tp, fp, _, tn] = self.cells([self.0[0].scores[0]; 2]);
        fp.total > 0.0 && fp.all_weigh(tp.heaviest) && tn.heaviest > fp.heaviest
    }
}
