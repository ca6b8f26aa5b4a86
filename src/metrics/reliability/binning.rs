//! Where reliability bins begin and end.

use crate::base::ties::SortedScores;
use crate::base::weights::Weights;
use crate::{Error, Result};

const MAX_BINS: usize = 1_000_000;

/// How far rounding may leave a running weight short of a quantile that it reaches.
const ROUNDING: f64 = 1e-12;

/// How [`Reliability`](super::Reliability) divides probabilities into bins.
///
/// A bin includes its upper edge, and the first bin also includes 0. An `f32` probability is [on an
/// edge](crate::metrics#scores-and-thresholds) if that edge rounds to it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Binning {
    /// This many bins of equal width, from 1 to a million. With a rare class nearly all rows fall
    /// in the first.
    Uniform(usize),
    /// This many bins of about equal weight, from 1 to a million.
    ///
    /// Of n bins, the j-th ends at the lowest probability that has j / n of the weight at or below
    /// it. Equal probabilities are never split, so there may be fewer bins.
    Quantile(usize),
    /// The edges between the bins, ascending within [0, 1]. `vec![0.01, 0.1]` makes three bins.
    Edges(Vec<f64>),
}

impl Binning {
    /// Whether the edges are the same for any rows.
    pub(super) fn is_fixed(&self) -> bool {
        !matches!(self, Self::Quantile(_))
    }

    /// The upper edge of each bin, ascending, with none of `probabilities` above the last.
    pub(super) fn upper_edges(
        self,
        probabilities: impl ExactSizeIterator<Item = f64>,
        weights: &Weights<'_>,
    ) -> Result<Vec<f64>> {
        let mut edges = match self {
            Self::Uniform(bins) => fractions(bins)?.collect(),
            Self::Quantile(bins) => {
                let (fractions, rows) = (fractions(bins)?, probabilities.len());
                let sorted = SortedScores::of_rows(probabilities.enumerate(), rows, weights)?;
                let total: f64 = sorted.ties().map(|tie| tie.mass).sum();
                let (mut ties, mut edge, mut reached) = (sorted.ties(), 0.0, 0.0);
                let quantile = |fraction: f64| {
                    while reached / total < fraction * (1.0 - ROUNDING)
                        && let Some(tie) = ties.next()
                    {
                        (edge, reached) = (tie.score, reached + tie.mass);
                    }
                    edge
                };
                fractions.map(quantile).collect()
            }
            Self::Edges(edges) => {
                let mut previous = f64::NEG_INFINITY;
                for &edge in &edges {
                    if !(edge > previous && (0.0..=1.0).contains(&edge)) {
                        let expected = "edges from 0 to 1, each above the one before";
                        let found = format_args!("an edge of {edge:?}");
                        return Err(Error::parameter("binning", found, expected));
                    }
                    previous = edge;
                }
                edges
            }
        };
        edges.push(1.0);
        Ok(edges)
    }
}

/// 1 / `bins`, 2 / `bins`, and so on, short of 1.
fn fractions(bins: usize) -> Result<impl Iterator<Item = f64>> {
    if (1..=MAX_BINS).contains(&bins) {
        Ok((1..bins).map(move |bin| bin as f64 / bins as f64))
    } else {
        Err(Error::parameter("binning", bins, "1 to 1000000 bins"))
    }
}
