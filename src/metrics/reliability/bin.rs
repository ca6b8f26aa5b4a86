//! One bin of a reliability diagram.

use crate::metrics::moments::Mean;
use crate::metrics::sample::{self, WeightSummary};
use crate::metrics::share;
use crate::{Interval, Result};

/// The rows whose probabilities fall in one range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ReliabilityBin {
    lower: f64,
    upper: f64,
    pub(super) predicted: Mean,
    pub(super) positives: f64,
    /// The sizes that [`Interval::weighted_wilson`] takes: all that the first stored format says
    /// of sampled rows.
    pub(super) sizes: Option<[f64; 2]>,
    /// With sampling weights: those of the positive and the negative rows, and the weight of an
    /// unseen row of each class.
    pub(super) sample: Option<([WeightSummary; 2], [f64; 2])>,
}

impl ReliabilityBin {
    /// `predicted` has some weight.
    pub(super) fn new([lower, upper]: [f64; 2], mut predicted: Mean, positives: f64) -> Self {
        // An `f32` that stands for an edge can lie just past it.
        predicted.value = predicted.value.clamp(lower, upper);
        Self {
            lower,
            upper,
            predicted,
            positives,
            sizes: None,
            sample: None,
        }
    }

    /// The weights of the positive and the negative rows. A row without a sampling weight weighs 1.
    pub(super) fn summaries(&self) -> [WeightSummary; 2] {
        let counted =
            [self.positives, (self.mass() - self.positives).max(0.0)].map(WeightSummary::counted);
        self.sample.map_or(counted, |(summaries, _)| summaries)
    }

    /// Adds the rows of a bin with the same edges. With sampling weights, the caller must then set
    /// the weights of unseen rows, which depend on all bins.
    pub(super) fn merge(&mut self, other: &Self) {
        if self.sample.is_some() || other.sample.is_some() {
            let (ours, theirs) = (self.summaries(), other.summaries());
            self.sample = Some((
                [0, 1].map(|class| ours[class].plus(theirs[class])),
                [0.0; 2],
            ));
        }
        self.predicted.merge(other.predicted);
        self.positives += other.positives;
    }

    /// The lower edge, which belongs to the bin below if there is one.
    pub fn lower(&self) -> f64 {
        self.lower
    }

    /// The upper edge, which belongs to this bin.
    pub fn upper(&self) -> f64 {
        self.upper
    }

    /// The number of rows, or their weight. It is above 0.
    pub fn mass(&self) -> f64 {
        self.predicted.mass
    }

    /// The rows' mean probability.
    pub fn predicted(&self) -> f64 {
        self.predicted.value
    }

    /// The share of the rows that are positive.
    pub fn observed(&self) -> f64 {
        self.positives / self.mass()
    }

    /// The confidence interval for the observed share, by the methods of
    /// [`BinaryCounts::interval`](crate::metrics::BinaryCounts::interval).
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1).
    pub fn interval(&self, level: f64) -> Result<Interval> {
        if let Some((summaries, unseen)) = self.sample {
            return sample::interval(self.observed(), summaries, unseen, level);
        }
        let sizes = self.sizes.unwrap_or([self.mass(); 2]);
        share::interval(self.observed(), sizes, level)
    }
}
