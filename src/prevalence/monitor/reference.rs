//! The monitor's summary of the labelled rows.

use super::limits;
use super::sketch::RocSketch;
use crate::base::floats::Floats;
use crate::base::probability::ProbabilityVector;
use crate::base::sides::Sides;
use crate::base::ties::ScoreGroup;
use crate::base::weights::{WeightKind, Weights};
use crate::base::{float, input, memory};
use crate::prevalence::effective::{LEAST_SIZE, SamplingDesign};
use crate::prevalence::mixture::two_classes::{BinTable, MARGIN};
use crate::{Error, Result};

/// More bins would show finer changes, but each raises the limit that any change must exceed.
pub(super) const MAX_BINS: usize = 6;

/// The relative mass of each bin. Drift that resembles label shift differs from it in the tails, so
/// they get small bins.
const PARTS: [f64; MAX_BINS] = [1.0, 3.0, 5.0, 5.0, 3.0, 1.0];

/// The deviance multiplies rounding errors by the number of rows.
const MOST_ROWS: f64 = 1e13;

/// Rows in each bin. Places past the last bin hold 0.
pub(super) type BinCounts = [f64; MAX_BINS];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Reference {
    /// The lowest score of each bin but the first, ascending.
    pub(super) edges: Vec<f64>,
    /// The negative and the positive rows. Every bin has some of either. Sampled rows are scaled to
    /// their class's effective size.
    pub(super) counts: [BinCounts; 2],
    /// Each class's counts are whole multiples of this power of two, so their sums are exact.
    pub(super) units: [f64; 2],
    /// The two classes' masses in the population that the rows stand for.
    pub(super) class_masses: [f64; 2],
    /// The share of positives to decide by, unless the served rows exclude it.
    pub(super) fallback: f64,
    pub(super) sketch: RocSketch,
    /// See [`limits::reference_limit`].
    pub(super) limit: f64,
}

impl Reference {
    pub(super) fn fit(
        sides: &Sides,
        scores: &ProbabilityVector<'_>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        input::same_length(("scores", scores.len()), ("actual", sides.len()))?;
        sides.require_both(&true, weights)?;
        let values = Floats::from_values(memory::collect("a copy of the input", scores.iter())?);
        let mut groups = sides.groups(&values, weights)?;
        // A weight can vanish in a running total.
        groups.retain(|group| group.negatives + group.positives > 0.0);
        if groups.len() < 3 {
            return Err(Error::Undefined {
                quantity: "the monitor",
                class: None,
                cause: "the scores take fewer than 3 values, so give probabilities rather than \
                        decisions",
            });
        }
        let totals = [false, true].map(|class| sides.mass(class, weights));
        let edges = edges(&groups, totals);
        let (mut sizes, mut units) = (totals, [1.0; 2]);
        if weights.values().is_some() {
            let design = SamplingDesign {
                weights,
                class_of: &|row| usize::from(sides.is_positive[row]),
                totals: &totals,
            };
            let worth = design.sizes(MAX_BINS, &mut |add| {
                (0..values.len()).for_each(|row| add(row, bin(&edges, values.get(row)), 1.0));
            });
            check_sizes(totals, &worth)?;
            for class in 0..2 {
                (sizes[class], units[class]) =
                    rescale(&mut groups, class, totals[class], worth[class]);
            }
        }
        let mut counts = [[0.0; MAX_BINS]; 2];
        for group in &groups {
            let bin = bin(&edges, group.score);
            counts[0][bin] += group.negatives;
            counts[1][bin] += group.positives;
        }
        let sketch = RocSketch::new(&groups, sizes, scores.given().precision());
        let class_masses = match weights.kind() {
            WeightKind::Counts => sizes,
            WeightKind::Sampled => totals.map(|total| total / (totals[0] + totals[1])),
        };
        Ok(Self::new(edges, counts, units, class_masses, sketch))
    }

    pub(super) fn new(
        edges: Vec<f64>,
        counts: [BinCounts; 2],
        units: [f64; 2],
        class_masses: [f64; 2],
        sketch: RocSketch,
    ) -> Self {
        Self {
            limit: limits::reference_limit(edges.len() + 1),
            fallback: class_masses[1] / (class_masses[0] + class_masses[1]),
            edges,
            counts,
            units,
            class_masses,
            sketch,
        }
    }

    pub(super) fn bins(&self) -> usize {
        self.edges.len() + 1
    }

    #[inline]
    pub(super) fn bin(&self, score: f64) -> usize {
        bin(&self.edges, score)
    }

    /// The table of the reference and the `served` rows, with each reference row given this
    /// `weight`.
    pub(super) fn table(&self, weight: f64, served: &BinCounts) -> BinTable {
        let [negatives, positives] = &self.counts;
        let bin = |at: usize| [weight * negatives[at], weight * positives[at], served[at]];
        BinTable::new((0..self.bins()).map(bin).collect())
    }

    /// The number of negative and of positive rows.
    pub(super) fn sizes(&self) -> [f64; 2] {
        self.counts.map(|counts| counts.iter().sum())
    }
}

#[inline]
fn bin(edges: &[f64], score: f64) -> usize {
    edges.iter().filter(|&&edge| edge <= score).count()
}

/// Checks the classes' total weights, and their effective sample sizes.
fn check_sizes(totals: [f64; 2], sizes: &[f64]) -> Result<()> {
    if totals[0].min(totals[1]) < MARGIN * (totals[0] + totals[1]) {
        return Err(Error::OutOfRange {
            quantity: "the ratio between the two classes' weights",
            remedy: "give each class at least a billionth of the weight",
        });
    }
    if !(sizes.iter()).all(|size| (LEAST_SIZE..=MOST_ROWS).contains(size)) {
        return Err(Error::OutOfRange {
            quantity: "the number of rows in the reference",
            remedy: "if the weights are not numbers of rows, give them as `Weighted::sampled`",
        });
    }
    Ok(())
}

/// Scales one class's mass in the groups from a `total` to about `size`, in whole multiples of a
/// unit. Returns the new total and that unit.
fn rescale(groups: &mut [ScoreGroup], class: usize, total: f64, size: f64) -> (f64, f64) {
    let is_whole = |group: &ScoreGroup| [group.negatives, group.positives][class].fract() == 0.0;
    if size == total && groups.iter().all(is_whole) {
        return (total, 1.0);
    }
    // Sums stay below 2⁵³ units, with room for rounding up.
    let unit = float::power_of_two_below(size) * 4.0 * f64::EPSILON;
    let mut sum = 0.0;
    for group in groups {
        let mass = match class {
            0 => &mut group.negatives,
            _ => &mut group.positives,
        };
        if *mass > 0.0 {
            *mass = (*mass / total * size / unit).round().max(1.0) * unit;
            sum += *mass;
        }
    }
    (sum, unit)
}

/// The edges that divide descending groups into bins by mass, of which each class has half. After a
/// large tie, the remaining mass is divided among the remaining bins.
fn edges(groups: &[ScoreGroup], [negatives, positives]: [f64; 2]) -> Vec<f64> {
    let mass = |group: &ScoreGroup| group.negatives / negatives + group.positives / positives;
    let (mut edges, mut left, mut filled) = (Vec::new(), 2.0, 0.0);
    for (at, pair) in groups.windows(2).enumerate() {
        filled += mass(&pair[0]);
        let parts = &PARTS[edges.len()..];
        let is_full = filled + mass(&pair[1]) / 2.0 >= left * parts[0] / parts.iter().sum::<f64>();
        let needs_every_tie = groups.len() - at <= parts.len();
        if parts.len() > 1 && (is_full || needs_every_tie) {
            // Halfway, so that a score which was rounded differently falls in the same bin.
            let (upper, lower) = (pair[0].score, pair[1].score);
            edges.push(upper.midpoint(lower).max(lower.next_up()));
            (left, filled) = (left - filled, 0.0);
        }
    }
    edges.reverse();
    edges
}
