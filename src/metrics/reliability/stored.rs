//! The serialised form of a reliability diagram.

use super::ReliabilityBin;
use crate::base::stored::Version;
use crate::base::weights;
use crate::metrics::moments::Mean;
use crate::{Error, Result};

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reliability {
    version: Version<1>,
    edges: Option<Vec<f64>>,
    bins: Vec<Bin>,
}

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Bin {
    lower: f64,
    upper: f64,
    mass: f64,
    predicted: f64,
    positives: f64,
    sample_sizes: Option<[f64; 2]>,
}

impl Bin {
    /// Whether rows could have made it, above a bin that ends at `previous`.
    fn is_valid(&self, previous: Option<f64>) -> bool {
        [
            previous.unwrap_or(0.0),
            self.lower,
            self.predicted,
            self.upper,
            1.0,
        ]
        .is_sorted()
            && previous < Some(self.upper)
            && self.mass > 0.0
            && (0.0..=self.mass).contains(&self.positives)
            && (self.sample_sizes.iter().flatten()).all(|&size| size > 0.0 && size.is_finite())
    }

    fn lies_between(&self, edges: &[f64]) -> bool {
        let at = edges.partition_point(|&edge| edge < self.upper);
        edges.get(at) == Some(&self.upper) && self.lower == *edges[..at].last().unwrap_or(&0.0)
    }
}

impl From<super::Reliability> for Reliability {
    fn from(value: super::Reliability) -> Self {
        let written = |bin: &ReliabilityBin| Bin {
            lower: bin.lower(),
            upper: bin.upper(),
            mass: bin.mass(),
            predicted: bin.predicted(),
            positives: bin.positives,
            sample_sizes: bin.sizes,
        };
        Self {
            version: Version,
            bins: value.bins.iter().map(written).collect(),
            edges: value.edges,
        }
    }
}

impl TryFrom<Reliability> for super::Reliability {
    type Error = Error;

    fn try_from(
        Reliability {
            edges,
            bins: stored,
            ..
        }: Reliability,
    ) -> Result<Self> {
        if let Some(edges) = &edges
            && !(edges.is_sorted() && edges.first() >= Some(&0.0) && edges.last() == Some(&1.0))
        {
            let expected = "ascending probabilities that end at 1";
            return Err(Error::parameter(
                "edges",
                format_args!("not valid"),
                expected,
            ));
        }
        let mut bins: Vec<ReliabilityBin> = Vec::new();
        for bin in stored {
            let ends = [bin.lower, bin.upper];
            let fits = edges.as_ref().is_none_or(|edges| bin.lies_between(edges));
            if !(fits && bin.is_valid(bins.last().map(ReliabilityBin::upper))) {
                let expected = "bins that hold rows, ascending, each between two of the edges";
                return Err(Error::parameter("bins", ends, expected));
            }
            let predicted = Mean {
                mass: bin.mass,
                value: bin.predicted,
            };
            let mut loaded = ReliabilityBin::new(ends, predicted, bin.positives);
            loaded.sizes = bin.sample_sizes;
            bins.push(loaded);
        }
        let loaded = Self { bins, edges };
        weights::check_total_of("bins", loaded.mass()).map(|()| loaded)
    }
}
