//! Each class's share of rows at or above any threshold, from a few dozen knots.

use crate::base::float::Precision;
use crate::base::ties::ScoreGroup;

/// There are at most this many knots besides the two ends.
pub(super) const MAX_STEPS: usize = 64;

/// A score of the reference, with the negative and the positive rows that reach it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Knot {
    pub(super) score: f64,
    pub(super) above: [f64; 2],
    pub(super) at_or_above: [f64; 2],
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct RocSketch {
    /// Descending, from the highest score to the lowest.
    pub(super) knots: Vec<Knot>,
    pub(super) precision: Precision,
}

impl RocSketch {
    /// Knots are spaced evenly in recall and in the logarithm of the false positives, whose
    /// relative error decides that of precision.
    pub(super) fn new(groups: &[ScoreGroup], sizes: [f64; 2], precision: Precision) -> Self {
        let step = |[negatives, positives]: [f64; 2]| {
            let along = negatives.ln_1p() / sizes[0].ln_1p() + positives / sizes[1];
            (along / 2.0 * MAX_STEPS as f64) as usize
        };
        let (mut knots, mut above) = (Vec::new(), [0.0; 2]);
        for (at, group) in groups.iter().enumerate() {
            let at_or_above = [above[0] + group.negatives, above[1] + group.positives];
            let is_end = at == 0 || at == groups.len() - 1;
            if is_end || groups.len() <= MAX_STEPS || step(at_or_above) > step(above) {
                knots.push(Knot {
                    score: group.score,
                    above,
                    at_or_above,
                });
            }
            above = at_or_above;
        }
        Self { knots, precision }
    }

    /// The false-positive rate and the recall: exact at the knots, and a straight line between.
    pub(super) fn rates(&self, threshold: f64) -> [f64; 2] {
        let threshold = self.precision.cut(threshold);
        let reached = self.knots.partition_point(|knot| knot.score >= threshold);
        let Some(lower) = self.knots.get(reached) else {
            return [1.0; 2];
        };
        let Some(upper) = self.knots[..reached].last() else {
            return [0.0; 2];
        };
        let along = (upper.score - threshold) / (upper.score - lower.score);
        let sizes = self.knots[self.knots.len() - 1].at_or_above;
        [0, 1].map(|class| {
            let between = lower.above[class] - upper.at_or_above[class];
            (upper.at_or_above[class] + along * between) / sizes[class]
        })
    }
}
