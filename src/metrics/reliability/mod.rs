//! Predicted probabilities against observed frequencies.

mod bin;
mod binning;
#[cfg(feature = "serde")]
mod stored;

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::AsArray;

pub use self::bin::ReliabilityBin;
pub use self::binning::Binning;
use super::insert::insert_all;
use super::labelled_rows;
use super::moments::{self, Mean};
use super::sample::{self, WeightSummary};
use crate::base::class_key::ClassKey;
use crate::base::float::Precision;
use crate::base::input::Empty;
use crate::base::probability::{ProbabilityTable, ProbabilityVector};
use crate::base::sides::Sides;
use crate::base::weights::{self, WeightKind, Weights};
use crate::base::{memory, table};
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

/// A reliability diagram, or calibration curve: predicted probabilities against observed
/// frequencies.
///
/// Rows are binned by probability, and each bin's mean probability is set against the share of its
/// rows that are positive. For a calibrated model the two agree up to noise. For a matrix of
/// probabilities, use [`ClassScores::reliability`](super::ClassScores::reliability).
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
    key: ClassKey,
}

/// Diagrams are equal if the bins that hold rows are.
impl PartialEq for Reliability {
    fn eq(&self, other: &Self) -> bool {
        self.bins == other.bins
    }
}

impl Reliability {
    /// Bins the probabilities of class `positive`. For one class of many, pass its column. A batch
    /// may be all of one other class.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a value is not a
    /// [probability](crate#probabilities), `binning` is not valid, or `positive` does not occur and
    /// two other labels do.
    pub fn new<'a, 'p, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized, F: Float>(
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
            labelled_rows::read_binary(actual, probabilities, positive, &weights, Empty::Reject)?;
        Self::of_sides(&sides, &p, binning, &weights)
    }

    pub(super) fn of_table(
        actual: &[u32],
        probabilities: &ProbabilityTable<'_>,
        binning: Binning,
        weights: &Weights<'_>,
        key: ClassKey,
    ) -> Result<Self> {
        const WHAT: &str = "the predictions";
        let mut right = memory::with_capacity(WHAT, actual.len())?;
        let highest = actual.iter().enumerate().map(|(row, &class)| {
            let predicted = probabilities.most_probable(row);
            right.push(predicted == class as usize);
            probabilities.for_threshold(row, predicted)
        });
        let highest = memory::collect(WHAT, highest)?;
        let precision = probabilities.given().precision();
        Self::of_rows(
            &right,
            highest.iter().copied(),
            precision,
            binning,
            weights,
            key,
        )
    }

    fn of_sides(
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
            sides.key,
        )
    }

    fn of_rows(
        is_positive: &[bool],
        probabilities: impl ExactSizeIterator<Item = f64> + Clone,
        precision: Precision,
        binning: Binning,
        weights: &Weights<'_>,
        key: ClassKey,
    ) -> Result<Self> {
        let is_fixed = binning.is_fixed();
        let edges = binning.upper_edges(probabilities.clone(), weights)?;
        // Quantiles are among the probabilities already.
        let round = |&edge: &f64| if is_fixed { precision.cut(edge) } else { edge };
        let rounded_edges = memory::collect("the bins", edges.iter().map(round))?;
        let mut sums = memory::filled("the bins", edges.len(), (Mean::default(), 0.0))?;
        for (row, (&positive, p)) in is_positive.iter().zip(probabilities.clone()).enumerate() {
            let (predicted, positives) = &mut sums[rounded_edges.partition_point(|&edge| edge < p)];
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
        let mut bins: Vec<ReliabilityBin> = bins.collect();
        if weights.kind() == WeightKind::Sampled {
            let mut summaries =
                memory::filled("the bins", edges.len(), [WeightSummary::default(); 2])?;
            for (row, (&positive, p)) in is_positive.iter().zip(probabilities).enumerate() {
                let bin = rounded_edges.partition_point(|&edge| edge < p);
                summaries[bin][usize::from(!positive)].add(weights.get(row));
            }
            summaries.retain(|[positives, negatives]| positives.total + negatives.total > 0.0);
            set_summaries(&mut bins, &summaries);
        }
        Ok(Self {
            bins,
            edges: is_fixed.then_some(edges),
            key,
        })
    }

    /// Adds the rows of another batch. [`Running`](super::Running) can also start empty.
    ///
    /// Sampling weights must be on the same scale in all batches. A row without a sampling weight
    /// weighs 1.
    ///
    /// # Errors
    ///
    /// If the two do not have the same fixed edges, which rules out [`Binning::Quantile`]; if they
    /// are for different positive classes or lists of classes; and if the total weight would pass
    /// 1e300. Nothing changes then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.edges.is_none() || self.edges != other.edges {
            return Err(Error::parameter(
                "other",
                format_args!("binned differently"),
                "the same `Binning::Uniform` or `Binning::Edges` in both",
            ));
        }
        weights::check_total(self.mass() + other.mass())?;
        self.key = self.key.merged(other.key)?;
        let is_sampled = self.is_sampled() || other.is_sampled();
        let mut new = Vec::new();
        for theirs in &other.bins {
            let at = self
                .bins
                .partition_point(|bin| bin.upper() < theirs.upper());
            match self.bins.get_mut(at) {
                Some(ours) if ours.upper() == theirs.upper() => ours.merge(theirs),
                _ => new.push((at, *theirs)),
            }
        }
        insert_all(&mut self.bins, new.into_iter());
        if is_sampled {
            let summaries = Vec::from_iter(self.bins.iter().map(ReliabilityBin::summaries));
            set_summaries(&mut self.bins, &summaries);
        }
        Ok(())
    }

    fn is_sampled(&self) -> bool {
        self.bins.iter().any(|bin| bin.sample.is_some())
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
        let error = |bin: &ReliabilityBin| ((bin.observed() - bin.predicted()).abs(), bin.mass());
        moments::mean(self.bins.iter().map(error))
    }
}

/// Gives each bin the sampling weights of its positive and negative rows.
fn set_summaries(bins: &mut [ReliabilityBin], summaries: &[[WeightSummary; 2]]) {
    let samples = summaries
        .iter()
        .copied()
        .zip(sample::unseen_weights(summaries));
    for (bin, sample) in bins.iter_mut().zip(samples) {
        bin.sample = Some(sample);
    }
}

impl fmt::Display for Reliability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = ["from", "to", "predicted", "observed", "mass"];
        let mut rows = vec![headings.map(String::from).to_vec()];
        for bin in &self.bins {
            let numbers = [bin.lower(), bin.upper(), bin.predicted(), bin.observed()];
            let numbers = numbers.map(|value| table::number(f, value));
            rows.push([&numbers[..], &[table::count(f, bin.mass())]].concat());
        }
        table::write(f, &rows)?;
        let error = table::number(f, self.expected_calibration_error());
        write!(f, "\nexpected calibration error {error}")
    }
}
