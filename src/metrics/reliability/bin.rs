//! One bin of a reliability diagram.

use crate::metrics::moments::Mean;
use crate::metrics::share;
use crate::{Interval, Result};

/// The rows whose probabilities fall in one range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ReliabilityBin {
    lower: f64,
    upper: f64,
    pub(super) predicted: Mean,
    pub(super) positives: f64,
    /// For sampled rows, the sizes that [`Interval::weighted_wilson`] takes.
    pub(super) sizes: Option<[f64; 2]>,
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
        }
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

    /// Wilson's interval for the observed share, with a continuity correction. It reads the mass as a
    /// number of independent rows, unless the bin comes from
    /// [`SamplingWeights`](crate::metrics::SamplingWeights).
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1).
    pub fn interval(&self, level: f64) -> Result<Interval> {
        let sizes = self.sizes.unwrap_or([self.mass(); 2]);
        share::interval(self.observed(), sizes, level)
    }
}
