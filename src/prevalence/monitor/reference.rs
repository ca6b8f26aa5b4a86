//! What is kept of the labelled rows.

use super::alarm;
use super::sketch::Sketch;
use crate::base::floats::Floats;
use crate::base::probability::ProbabilityVector;
use crate::base::sides::Sides;
use crate::base::ties::ScoreGroup;
use crate::base::weights::Weights;
use crate::base::{input, memory};
use crate::prevalence::mixture::two_classes::Table;
use crate::{Error, Result};

/// More bins would show finer changes, but each raises the bar that every change must pass.
pub(super) const MAX_BINS: usize = 6;

/// The bins' parts of the mass. A change that imitates one of the mix gives itself away in the
/// tails, so they get small bins.
const PARTS: [f64; MAX_BINS] = [1.0, 3.0, 5.0, 5.0, 3.0, 1.0];

/// Rows in each bin. Places past the last bin hold 0.
pub(super) type Counts = [f64; MAX_BINS];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Reference {
    /// The lowest score of each bin but the first, ascending.
    pub(super) cuts: Vec<f64>,
    /// The negative and the positive rows. Every bin has some of either.
    pub(super) counts: [Counts; 2],
    pub(super) sketch: Sketch,
    /// See [`alarm::reference_limit`].
    pub(super) limit: f64,
}

impl Reference {
    pub(super) fn fit(sides: &Sides, scores: &ProbabilityVector<'_>) -> Result<Self> {
        input::same_length(("scores", scores.len()), ("actual", sides.len()))?;
        sides.require_both(&true, &Weights::UNIT)?;
        let values = Floats::from_values(memory::collect("a copy of the input", scores.iter())?);
        let groups = sides.groups(&values, &Weights::UNIT)?;
        if groups.len() < 3 {
            return Err(Error::Undefined {
                quantity: "the monitor",
                class: None,
                cause: "the scores take fewer than 3 values, so give probabilities rather than \
                        decisions",
            });
        }
        let sizes = [false, true].map(|side| sides.size(side) as f64);
        let sketch = Sketch::new(&groups, sizes, scores.given().precision());
        let mut reference = Self::new(cuts(&groups, sizes), [[0.0; MAX_BINS]; 2], sketch);
        for group in &groups {
            let bin = reference.bin(group.score);
            reference.counts[0][bin] += group.negatives;
            reference.counts[1][bin] += group.positives;
        }
        Ok(reference)
    }

    pub(super) fn new(cuts: Vec<f64>, counts: [Counts; 2], sketch: Sketch) -> Self {
        Self {
            limit: alarm::reference_limit(cuts.len() + 1),
            cuts,
            counts,
            sketch,
        }
    }

    pub(super) fn bins(&self) -> usize {
        self.cuts.len() + 1
    }

    #[inline]
    pub(super) fn bin(&self, score: f64) -> usize {
        self.cuts.iter().filter(|&&cut| cut <= score).count()
    }

    /// Sets `served` rows beside the reference, each row of which counts as `weight` of them.
    pub(super) fn table(&self, weight: f64, served: &Counts) -> Table {
        let [negatives, positives] = &self.counts;
        let bin = |at: usize| [weight * negatives[at], weight * positives[at], served[at]];
        Table::new((0..self.bins()).map(bin).collect())
    }

    /// The number of negative and of positive rows.
    pub(super) fn sizes(&self) -> [f64; 2] {
        self.counts.map(|counts| counts.iter().sum())
    }

    /// The share of positive rows.
    pub(super) fn share(&self) -> f64 {
        let [negatives, positives] = self.sizes();
        positives / (negatives + positives)
    }
}

/// Cuts descending groups into bins by mass, of which each class has half. What a large tie leaves
/// is shared out anew.
fn cuts(groups: &[ScoreGroup], [negatives, positives]: [f64; 2]) -> Vec<f64> {
    let mass = |group: &ScoreGroup| group.negatives / negatives + group.positives / positives;
    let (mut cuts, mut left, mut filled) = (Vec::new(), 2.0, 0.0);
    for (at, pair) in groups.windows(2).enumerate() {
        filled += mass(&pair[0]);
        let parts = &PARTS[cuts.len()..];
        let is_full = filled + mass(&pair[1]) / 2.0 >= left * parts[0] / parts.iter().sum::<f64>();
        let needs_every_tie = groups.len() - at <= parts.len();
        if parts.len() > 1 && (is_full || needs_every_tie) {
            // Halfway, so that a score which was rounded differently falls in the same bin.
            let (upper, lower) = (pair[0].score, pair[1].score);
            cuts.push(upper.midpoint(lower).max(lower.next_up()));
            (left, filled) = (left - filled, 0.0);
        }
    }
    cuts.reverse();
    cuts
}
