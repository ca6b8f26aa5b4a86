//! Predicted probabilities against observed frequencies.

mod bin;
mod binning;
#[cfg(feature = "serde")]
mod stored;

use std::borrow::Borrow;
use std::fmt;

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

pub use self::bin::ReliabilityBin;
pub use self::binning::Binning;
use super::moments::{self, Mean};
use super::{labelled_rows, report};
use crate::base::float::Precision;
use crate::base::input::Empty;
use crate::base::probability::{ProbabilityTable, ProbabilityVector};
use crate::base::sides::Sides;
use crate::base::weights::{self, Weights};
use crate::base::{memory, order, table};
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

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
#[derive(Debug, Clone)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Reliability", try_from = "stored::Reliability")
)]
pub struct Reliability {
    bins: Vec<ReliabilityBin>,
    /// The upper edges of all bins, if other rows can be added to them.
    edges: Option<Vec<f64>>,
}

/// Diagrams are equal if the bins that hold rows are.
impl PartialEq for Reliability {
    fn eq(&self, other: &Self) -> bool {
        self.bins == other.bins
    }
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
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F>,
        positive: &Q,
        binning: Binning,
    ) -> Result<Self> {
        let probabilities = probabilities.into();
        let (actual, weights) = actual
            .into()
            .read_paired(("probabilities", probabilities.len()))?;
        let (sides, p) =
            labelled_rows::read_binary(actual, probabilities, positive, Empty::Refuse)?;
        Self::of_sides(&sides, &p, binning, &weights)
    }

    /// Bins each row's highest probability against whether that class, the first on a tie, is the
    /// actual one. **The columns must be in sorted class order**,
    /// however `classes` lists them. [`ClassScores`](super::ClassScores) takes them in the model's
    /// own order, and is the safer call.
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
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        binning: Binning,
    ) -> Result<Self> {
        let probabilities = probabilities.into();
        let (actual, weights) = actual
            .into()
            .read_paired(("probabilities", probabilities.nrows()))?;
        Self::of_matrix(actual, probabilities, classes, binning, &weights)
    }

    fn of_matrix<L: Label, F: Float>(
        actual: ArrayView1<'_, L>,
        probabilities: ArrayView2<'_, F>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        binning: Binning,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let (actual, table) =
            labelled_rows::read_probabilities(actual, probabilities, classes, weights)?;
        Self::of_table(&actual.codes, &table, binning, weights)
    }

    pub(super) fn of_table(
        actual: &[u32],
        probabilities: &ProbabilityTable<'_>,
        binning: Binning,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        const WHAT: &str = "the predictions";
        let mut right = memory::with_capacity(WHAT, actual.len())?;
        let highest = actual.iter().enumerate().map(|(row, &class)| {
            let predicted = probabilities.most_probable(row);
            right.push(predicted == class as usize);
            probabilities.for_cut(row, predicted)
        });
        let highest = memory::collect(WHAT, highest)?;
        let precision = probabilities.given().precision();
        Self::of_rows(&right, highest.iter().copied(), precision, binning, weights)
    }

    pub(super) fn of_sides(
        sides: &Sides,
        probabilities: &ProbabilityVector<'_>,
        binning: Binning,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let precision = probabilities.given().precision();
        Self::of_rows(
            &sides.is_positive,
            probabilities.iter(),
            precision,
            binning,
            weights,
        )
    }

    fn of_rows(
        is_positive: &[bool],
        probabilities: impl ExactSizeIterator<Item = f64> + Clone,
        precision: Precision,
        binning: Binning,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let is_fixed = binning.is_fixed();
        let edges = binning.upper_edges(probabilities.clone(), weights)?;
        // Quantiles are among the probabilities already.
        let cut = |&edge: &f64| if is_fixed { precision.cut(edge) } else { edge };
        let cuts = memory::collect("the bins", edges.iter().map(cut))?;
        let mut sums = memory::filled("the bins", edges.len(), (Mean::default(), 0.0))?;
        for (row, (&positive, p)) in is_positive.iter().zip(probabilities).enumerate() {
            let (predicted, positives) = &mut sums[cuts.partition_point(|&cut| cut < p)];
            predicted.add(p, weights.get(row));
            *positives += f64::from(positive) * weights.get(row);
        }
        let occupied = sums
            .into_iter()
            .enumerate()
            .filter(|(_, sums)| sums.0.mass > 0.0);
        let bins = occupied.map(|(at, (predicted, positives))| {
            let lower = at.checked_sub(1).map_or(0.0, |below| edges[below]);
            ReliabilityBin::new([lower, edges[at]], predicted, positives)
        });
        Ok(Self {
            bins: bins.collect(),
            edges: is_fixed.then_some(edges),
        })
    }

    /// Gives each bin the sizes that `of_bins` finds, from their number and each row's bin.
    pub(super) fn with_sample_sizes(
        mut self,
        probabilities: &ProbabilityVector<'_>,
        of_bins: impl FnOnce(usize, &dyn Fn(usize) -> usize) -> Vec<[f64; 2]>,
    ) -> Self {
        let precision = probabilities.given().precision();
        let below = |bin: &ReliabilityBin, row| precision.cut(bin.upper()) < probabilities.get(row);
        let bin_of = |row| self.bins.partition_point(|bin| below(bin, row));
        let sizes = of_bins(self.bins.len(), &bin_of);
        for (bin, sizes) in self.bins.iter_mut().zip(sizes) {
            bin.sizes = Some(sizes);
        }
        self.edges = None;
        self
    }

    /// Adds the rows of another batch. [`Running`](super::Running) can also start empty.
    ///
    /// # Errors
    ///
    /// Unless both have the same fixed edges, so for [`Binning::Quantile`]; for a diagram from
    /// [`SamplingWeights`](super::SamplingWeights); and if the total weight would pass 1e300.
    /// Nothing changes then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.edges.is_none() || self.edges != other.edges {
            let expected =
                "the same `Binning::Uniform` or `Binning::Edges` in both, and no `SamplingWeights`";
            return Err(Error::parameter(
                "other",
                format_args!("binned differently"),
                expected,
            ));
        }
        weights::check_total(self.mass() + other.mass())?;
        self.bins.extend(&other.bins);
        order::by_key(&mut self.bins, |bin| order::float_key(bin.upper()));
        self.bins.dedup_by(|next, kept| {
            let same = next.upper() == kept.upper();
            if same {
                kept.predicted.merge(next.predicted);
                kept.positives += next.positives;
            }
            same
        });
        Ok(())
    }

    fn mass(&self) -> f64 {
        self.bins.iter().map(ReliabilityBin::mass).sum()
    }

    /// The bins that hold rows, ascending.
    pub fn bins(&self) -> &[ReliabilityBin] {
        &self.bins
    }

    /// The points to plot, as (predicted, observed).
    pub fn points(
        &self,
    ) -> impl ExactSizeIterator<Item = (f64, f64)> + DoubleEndedIterator + Clone {
        self.bins
            .iter()
            .map(|bin| (bin.predicted(), bin.observed()))
    }

    /// The mean of |observed − predicted| over the bins, each weighted by its mass.
    ///
    /// Noise alone keeps it above 0, and more so with more bins: compare models on the same rows
    /// with the same binning.
    #[doc(alias = "ece")]
    pub fn expected_calibration_error(&self) -> f64 {
        let gap = |bin: &ReliabilityBin| ((bin.observed() - bin.predicted()).abs(), bin.mass());
        moments::mean(self.bins.iter().map(gap))
    }
}

impl fmt::Display for Reliability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = ["from", "to", "predicted", "observed", "mass"];
        let mut rows = vec![headings.map(String::from).to_vec()];
        for bin in &self.bins {
            let numbers = [bin.lower(), bin.upper(), bin.predicted(), bin.observed()];
            let numbers = numbers.map(|value| table::number(f, value));
            rows.push([&numbers[..], &[report::count(f, bin.mass())]].concat());
        }
        table::write(f, &rows)?;
        let error = table::number(f, self.expected_calibration_error());
        write!(f, "\nexpected calibration error {error}")
    }
}
