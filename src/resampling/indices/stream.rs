//! Class-balanced sampling as an endless stream.

use std::iter::FusedIterator;
use std::sync::Arc;

use ndarray::AsArray;

use crate::base::seed::Stream;
use crate::base::{label, memory};
use crate::prevalence::{Prevalence, PriorShift};
use crate::resampling::labels::GroupedLabels;
use crate::resampling::limits;
use crate::{Error, Label, Result};

/// Draws an endless stream of row indices for a training loop. Each draw picks a class uniformly,
/// and then a row of that class uniformly.
///
/// Only the labels are read and no features are copied, so the data can be of any kind and size.
/// Draws are with replacement. Each class keeps its own distribution, so the correction is exact.
///
/// ```
/// use counterweight::resampling::BalancedSampler;
///
/// let y: Vec<&str> = (0..1000).map(|row| if row < 50 { "fraud" } else { "ok" }).collect();
/// let sampler = BalancedSampler::new(&y)?;
///
/// for batch in sampler.stratified_batches(32, 42)?.take(100) {
///     // Take one training step on these rows.
///     assert_eq!(batch.iter().filter(|&&row| y[row] == "fraud").count(), 16);
/// }
///
/// // A model that learnt nothing predicts 0.5. In the data that is 5%.
/// let p = sampler.correction().apply_binary(&[0.5_f64], &"fraud")?;
/// assert!((p[0] - 0.05).abs() < 1e-15);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias("WeightedRandomSampler", "BalancedBatchGenerator"))]
#[derive(Debug, Clone, PartialEq)]
pub struct BalancedSampler<L: Label> {
    intervals: Arc<ClassIntervals>,
    prevalence: Prevalence<L>,
    correction: PriorShift<L>,
}

impl<L: Label> BalancedSampler<L> {
    /// Draws every class of `y` equally often.
    ///
    /// # Errors
    ///
    /// If `y` is empty or has one class.
    pub fn new<'a>(y: impl AsArray<'a, L>) -> Result<Self>
    where
        L: 'a,
    {
        let (classes, labels) = GroupedLabels::encode(y.into())?;
        if classes.len() < 2 {
            return Err(Error::ClassCount {
                argument: "y",
                found: classes.len(),
                expected: "2 or more, to balance one against another",
            });
        }
        let uniform = Prevalence::uniform(classes.iter().cloned())?;
        Self::from_labels(classes, labels, &uniform)
    }

    /// Draws each class of `y` with its share in `prevalence`, to rebalance only part of the way.
    ///
    /// ```
    /// use counterweight::prevalence::Prevalence;
    /// use counterweight::resampling::BalancedSampler;
    ///
    /// let y: Vec<bool> = (0..1000).map(|row| row < 10).collect();
    /// let prevalence = Prevalence::new([(true, 0.25), (false, 0.75)])?;
    /// let sampler = BalancedSampler::with_prevalence(&y, &prevalence)?;
    /// let rare = sampler.rows(42).take(10_000).filter(|&row| y[row]).count();
    /// assert!((2300..2700).contains(&rare));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `y` is empty, one of its classes has no share, or a class with a share is not in `y`.
    pub fn with_prevalence<'a>(y: impl AsArray<'a, L>, prevalence: &Prevalence<L>) -> Result<Self>
    where
        L: 'a,
    {
        let (classes, labels) = GroupedLabels::encode(y.into())?;
        Self::from_labels(classes, labels, prevalence)
    }

    fn from_labels(
        classes: Vec<L>,
        mut labels: GroupedLabels,
        prevalence: &Prevalence<L>,
    ) -> Result<Self> {
        for (class, _) in prevalence.iter().filter(|&(_, share)| share > 0.0) {
            label::require("prevalence", &classes, class)?;
        }
        let share = |class| match prevalence.get(class) {
            Some(share) if share > 0.0 => Ok(share),
            _ => {
                let remedy = "give it a share above 0, or remove its rows first";
                Err(Error::missing_class("prevalence", class, remedy))
            }
        };
        let shares: Vec<f64> = classes.iter().map(share).collect::<Result<_>>()?;
        let sizes = labels.counts.iter().zip(&shares);
        let factors = sizes.map(|(&size, share)| size as f64 / share).collect();
        let correction = PriorShift::from_sorted(classes.clone(), factors)?;

        let mut intervals = ClassIntervals::default();
        let mut end = 0.0;
        for class in labels.by_first_row() {
            end += shares[class];
            intervals.ends.push(end);
            intervals.rows.push(std::mem::take(&mut labels.rows[class]));
        }
        // The last class takes all that is left, whatever rounding did to the sum.
        intervals.ends.pop();
        Ok(Self {
            intervals: Arc::new(intervals),
            prevalence: Prevalence::from_masses(classes, shares),
            correction,
        })
    }

    /// An endless stream of independent rows. Give each worker of a data loader its own seed.
    pub fn rows(&self, seed: u64) -> BalancedRows {
        BalancedRows {
            intervals: Arc::clone(&self.intervals),
            stream: Stream::new(seed, &[]),
        }
    }

    /// The stream of [`rows`](Self::rows) with this seed, split into batches of `size`. The classes
    /// have their shares on average, and vary from batch to batch.
    ///
    /// # Errors
    ///
    /// If `size` is not from 1 to 100,000,000, or is too large to allocate.
    pub fn batches(&self, size: usize, seed: u64) -> Result<BalancedBatches> {
        memory::probe::<usize>("a batch", limits::size("size", size, limits::BATCH)?)?;
        Ok(BalancedBatches {
            rows: self.rows(seed),
            size,
            stratified: false,
        })
    }

    /// Endless shuffled batches in each of which every class has its share of `size`, rounded up or
    /// down at random so that the mean is exact.
    ///
    /// # Errors
    ///
    /// If `size` is not from 1 to 100,000,000, or is too large to allocate.
    pub fn stratified_batches(&self, size: usize, seed: u64) -> Result<BalancedBatches> {
        Ok(BalancedBatches {
            stratified: true,
            ..self.batches(size, seed)?
        })
    }

    /// The share of the draws that each class gets.
    pub fn prevalence(&self) -> &Prevalence<L> {
        &self.prevalence
    }

    /// The prior shift that moves the probabilities of a model trained on these draws back to the
    /// prevalence of the labels.
    pub fn correction(&self) -> PriorShift<L> {
        self.correction.clone()
    }
}

/// The classes in order of their first rows, each owning an interval of [0, 1] as long as its
/// share.
#[derive(Debug, Default, PartialEq)]
struct ClassIntervals {
    rows: Vec<Vec<usize>>,
    /// Where each interval but the last ends.
    ends: Vec<f64>,
}

impl ClassIntervals {
    /// A uniform row of the class that owns `point`.
    fn draw(&self, point: f64, stream: &mut Stream) -> usize {
        let rows = &self.rows[self.ends.partition_point(|&end| end <= point)];
        rows[stream.below(rows.len())]
    }
}

/// The endless iterator of [`BalancedSampler::rows`]. A clone continues from the same position.
#[derive(Debug, Clone)]
#[must_use = "iterators are lazy"]
pub struct BalancedRows {
    intervals: Arc<ClassIntervals>,
    stream: Stream,
}

impl Iterator for BalancedRows {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        Some(self.intervals.draw(self.stream.unit(), &mut self.stream))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}

impl FusedIterator for BalancedRows {}

/// The endless iterator of [`BalancedSampler::batches`] and
/// [`stratified_batches`](BalancedSampler::stratified_batches). A clone continues from the same
/// position.
#[derive(Debug, Clone)]
#[must_use = "iterators are lazy"]
pub struct BalancedBatches {
    rows: BalancedRows,
    size: usize,
    stratified: bool,
}

impl Iterator for BalancedBatches {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        if !self.stratified {
            return Some(self.rows.by_ref().take(self.size).collect());
        }
        // Evenly spaced points with one random offset: systematic sampling.
        let BalancedRows { intervals, stream } = &mut self.rows;
        let offset = stream.unit();
        let points = (0..self.size).map(|at| (at as f64 + offset) / self.size as f64);
        let mut batch: Vec<usize> = points.map(|point| intervals.draw(point, stream)).collect();
        stream.shuffle(&mut batch);
        Some(batch)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}

impl FusedIterator for BalancedBatches {}
