//! One bin of a reliability diagram.

use crate::metrics::moments::Mean;
use crate::metrics::sample::{self, Load};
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
    /// For sampled rows: the positive and the negative ones, and the weight of an unseen one of each.
    pub(super) sample: Option<([Load; 2], [f64; 2])>,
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

    /// The positive and the negative rows, where one that was counted weighs 1.
    pub(super) fn loads(&self) -> [Load; 2] {
        let counted = [self.positives, (self.mass() - self.positives).max(0.0)].map(Load::counted);
        self.sample.map_or(counted, |(loads, _)| loads)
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

    /// The interval for the observed share, by the methods of
    /// [`BinaryCounts::interval`](crate::metrics::BinaryCounts::interval).
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1).
    pub fn interval(&self, level: f64) -> Result<Interval> {
        if let Some((loads, unseen)) = self.sample {
            return sample::interval(self.observed(), loads, unseen, level);
        }
        let sizes = self.sizes.unwrap_or([self.mass(); 2]);
        share::interval(self.observed(), sizes, level)
    }
}
