//! The sampling weights above and below every threshold.

use crate::Result;
use crate::base::floats::Floats;
use crate::base::sides::Sides;
use crate::base::weights::Weights;
use crate::base::{memory, order, ties};
use crate::metrics::sample::Load;

const WHAT: &str = "the sampling weights";

/// The positive and the negative rows that have weight.
pub(super) struct Sample([Class; 2]);

struct Class {
    /// Each row's score, ascending.
    scores: Vec<f64>,
    /// For each row and one more, the rows before it, and the rest.
    below: Vec<Load>,
    above: Vec<Load>,
}

impl Sample {
    pub(super) fn new(sides: &Sides, scores: &Floats, weights: &Weights) -> Result<Self> {
        let class = |side: bool| -> Result<Class> {
            let mut rows = memory::with_capacity(WHAT, sides.size(side))?;
            let weighted = sides.side(side).filter(|&row| weights.get(row) > 0.0);
            rows.extend(weighted.map(|row| (ties::rank(scores.get(row)), weights.get(row))));
            order::by_key(&mut rows, |row| order::float_key(row.0));
            let mut below = memory::filled(WHAT, rows.len() + 1, Load::default())?;
            let mut above = memory::filled(WHAT, rows.len() + 1, Load::default())?;
            for (up, down) in (0..rows.len()).zip((0..rows.len()).rev()) {
                below[up + 1] = below[up].with_rows(1.0, rows[up].1);
                above[down] = above[down + 1].with_rows(1.0, rows[down].1);
            }
            Ok(Class {
                scores: memory::collect(WHAT, rows.iter().map(|row| row.0))?,
                below,
                above,
            })
        };
        Ok(Self([class(true)?, class(false)?]))
    }

    /// All positive and all negative rows.
    pub(super) fn classes(&self) -> [Load; 2] {
        self.0.each_ref().map(|class| class.above[0])
    }

    /// Whether neither class outscores all of the other.
    pub(super) fn overlap(&self) -> bool {
        let [positives, negatives] = self.0.each_ref().map(|class| &class.scores);
        positives.first() <= negatives.last() && negatives.first() <= positives.last()
    }

    /// The cells TP, FP, FN and TN, where rows are flagged from the first score up and passed below
    /// the second. Rows between the two are in both.
    pub(super) fn cells(&self, [flagged, passed]: [f64; 2]) -> [Load; 4] {
        let [[tp, fn_], [fp, tn]] = self.0.each_ref().map(|class| {
            let before = |cut| class.scores.partition_point(|&score| score < cut);
            [class.above[before(flagged)], class.below[before(passed)]]
        });
        [tp, fp, fn_, tn]
    }

    /// Whether the rows of both classes weigh the same down to the lowest positive one, and heavier
    /// rows lie below it. Then the chances went by score, and heavy positive rows may be unseen.
    pub(super) fn hides_positives(&self) -> bool {
        let [tp, fp, _, tn] = self.cells([self.0[0].scores[0]; 2]);
        fp.total > 0.0 && fp.all_weigh(tp.heaviest) && tn.heaviest > fp.heaviest
    }
}
