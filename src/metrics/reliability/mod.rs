//! Predicted probabilities against observed frequencies.

mod binning;

use std::borrow::Borrow;
use std::fmt;

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

pub use self::binning::Binning;
use super::moments::Moments;
use super::{columns, report};
use crate::base::weights::Weights;
use crate::base::{memory, table};
use crate::{Float, Interval, Label, Result};

/// Whether probabilities mean what they say: the data of a reliability diagram.
///
/// Rows are binned by probability, and each bin's mean probability is set against the share of its
/// rows that are positive. For a calibrated model the two agree but for noise.
///
/// ```
/// use counterweight::metrics::{Binning, Reliability};
///
/// let actual = [0, 0, 0, 1, 0, 1, 1, 0];
/// let p = [0.25, 0.25, 0.25, 0.25, 0.75, 0.75, 0.75, 0.75];
/// let reliability = Reliability::new(&actual, &p, &1, Binning::Quantile(2))?;
/// let high = reliability.bins()[1];
/// assert_eq!((high.predicted(), high.observed(), high.mass()), (0.75, 0.5, 4.0));
/// assert_eq!(reliability.expected_calibration_error(), 0.125);
/// println!("{reliability}");
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias = "calibration_curve")]
#[derive(Debug, Clone, PartialEq)]
pub struct Reliability {
    bins: Vec<ReliabilityBin>,
}

impl Reliability {
    /// Bins the probabilities of class `positive`, which need not occur. For one class of many,
    /// pass its column.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a value is not a
    /// [probability](crate#probabilities), or `binning` is not valid.
    pub fn new<'a, 'p, L: Label + Borrow<Q> + 'a, Q: Ord + ?Sized, F: Float>(
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F>,
        positive: &Q,
        binning: Binning,
    ) -> Result<Self> {
        let (actual, p) = columns::read_binary(actual.into(), probabilities.into(), positive)?;
        Self::of_rows(&actual, p.iter(), binning, &Weights::UNIT)
    }

    /// As [`new`](Self::new), with a weight for each row.
    ///
    /// # Errors
    ///
    /// Also if the [weights](crate#sample-weights) are not valid.
    pub fn weighted<'a, 'p, 'w, L, Q, F, W>(
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F>,
        positive: &Q,
        binning: Binning,
        weights: impl AsArray<'w, W>,
    ) -> Result<Self>
    where
        L: Label + Borrow<Q> + 'a,
        Q: Ord + ?Sized,
        F: Float,
        W: Float,
    {
        let (actual, p) = columns::read_binary(actual.into(), probabilities.into(), positive)?;
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?;
        Self::of_rows(&actual, p.iter(), binning, &weights)
    }

    /// Bins each row's highest probability against whether that class, the first on a tie, is the
    /// actual one. The columns are `classes` in sorted order.
    ///
    /// This is the usual measure for many classes. A rare class is seldom the most probable, so
    /// check its column with [`new`](Self::new) as well.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a row is not
    /// [probabilities](crate#probabilities) of `classes`, an actual class is not among them, or
    /// `binning` is not valid.
    pub fn top_class<'a, 'p, L: Label + 'a, F: Float>(
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        binning: Binning,
    ) -> Result<Self> {
        let (actual, probabilities) = (actual.into(), probabilities.into());
        Self::of_matrix(actual, probabilities, classes, binning, &Weights::UNIT)
    }

    /// As [`top_class`](Self::top_class), with a weight for each row.
    ///
    /// # Errors
    ///
    /// Also if the [weights](crate#sample-weights) are not valid.
    pub fn top_class_weighted<'a, 'p, 'w, L: Label + 'a, F: Float, W: Float>(
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        binning: Binning,
        weights: impl AsArray<'w, W>,
    ) -> Result<Self> {
        let actual = actual.into();
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?;
        Self::of_matrix(actual, probabilities.into(), classes, binning, &weights)
    }

    fn of_matrix<L: Label, F: Float>(
        actual: ArrayView1<'_, L>,
        probabilities: ArrayView2<'_, F>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        binning: Binning,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        const WHAT: &str = "the predictions";
        let (actual, probabilities) = columns::read_probabilities(actual, probabilities, classes)?;
        let rows = 0..probabilities.nrows();
        let is_right = |row| probabilities.most_probable(row) == actual.codes[row] as usize;
        let right = memory::collect(WHAT, rows.clone().map(is_right))?;
        let highest = rows.map(|row| probabilities.row(row).fold(0.0, f64::max));
        let highest = memory::collect(WHAT, highest)?;
        Self::of_rows(&right, highest.iter().copied(), binning, weights)
    }

    fn of_rows(
        is_positive: &[bool],
        probabilities: impl ExactSizeIterator<Item = f64> + Clone,
        binning: Binning,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let edges = binning.upper_edges(probabilities.clone(), weights)?;
        let mut tallies = memory::filled("the bins", edges.len(), (Moments::default(), 0.0))?;
        for (row, (&positive, p)) in is_positive.iter().zip(probabilities).enumerate() {
            let (predicted, positives) = &mut tallies[edges.partition_point(|&edge| edge < p)];
            predicted.add(p, weights.get(row));
            *positives += f64::from(positive) * weights.get(row);
        }
        let lower_edges = [0.0].into_iter().chain(edges.iter().copied());
        let bins = lower_edges
            .zip(&edges)
            .zip(tallies)
            .filter(|(_, (predicted, _))| predicted.mass > 0.0)
            .map(|((lower, &upper), (predicted, positives))| ReliabilityBin {
                lower,
                upper,
                mass: predicted.mass,
                predicted: predicted.mean,
                observed: positives / predicted.mass,
            });
        Ok(Self {
            bins: bins.collect(),
        })
    }

    /// The bins that hold rows, ascending.
    pub fn bins(&self) -> &[ReliabilityBin] {
        &self.bins
    }

    /// The points to plot, as (predicted, observed).
    pub fn points(
        &self,
    ) -> impl ExactSizeIterator<Item = (f64, f64)> + DoubleEndedIterator + Clone {
        self.bins.iter().map(|bin| (bin.predicted, bin.observed))
    }

    /// The mean of |observed − predicted| over the bins, each weighted by its mass.
    ///
    /// Noise alone keeps it above 0, and more so with more bins: compare models on the same rows
    /// with the same binning.
    #[doc(alias = "ece")]
    pub fn expected_calibration_error(&self) -> f64 {
        let gap = |bin: &ReliabilityBin| ((bin.observed - bin.predicted).abs(), bin.mass);
        Moments::of(self.bins.iter().map(gap)).mean
    }
}

impl fmt::Display for Reliability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = ["from", "to", "predicted", "observed", "mass"];
        let mut rows = vec![headings.map(String::from).to_vec()];
        for bin in &self.bins {
            let numbers = [bin.lower, bin.upper, bin.predicted, bin.observed];
            let numbers = numbers.map(|value| table::number(f, value));
            rows.push([&numbers[..], &[report::count(f, bin.mass)]].concat());
        }
        table::write(f, &rows)?;
        let error = table::number(f, self.expected_calibration_error());
        write!(f, "\nexpected calibration error {error}")
    }
}

/// The rows whose probabilities fall in one range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ReliabilityBin {
    lower: f64,
    upper: f64,
    mass: f64,
    predicted: f64,
    observed: f64,
}

impl ReliabilityBin {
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
        self.mass
    }

    /// The rows' mean probability.
    pub fn predicted(&self) -> f64 {
        self.predicted
    }

    /// The share of the rows that are positive.
    pub fn observed(&self) -> f64 {
        self.observed
    }

    /// Wilson's interval for the observed share, reading the mass as a number of independent rows.
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1).
    pub fn interval(&self, level: f64) -> Result<Interval> {
        Interval::wilson(self.observed, self.mass, level)
    }
}
