//! The serialised form of a reliability diagram.
//!
//! Edges are exact, since only diagrams with the very same ones merge.

use super::ReliabilityBin;
use crate::base::class_key::ClassKey;
use crate::base::stored::{Exact, versioned};
use crate::base::{input, weights};
use crate::metrics::moments::Mean;
use crate::metrics::sample::{WeightProfile, WeightSummary};
use crate::{Error, Result};

versioned! {
    #[versions(1..=2)]
    pub(super) struct Reliability {
        edges: Option<Vec<Exact>>,
        bins: Vec<Bin>,
        /// For sampled rows: the total and the profile of each bin's positive and negative weights.
        #[versions(2..)]
        sample: Option<Vec<[(f64, WeightProfile); 2]>>,
        #[versions(2..)]
        class_key: Option<u32>,
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Bin {
    lower: Exact,
    upper: Exact,
    mass: f64,
    predicted: Exact,
    positives: f64,
    sample_sizes: Option<[f64; 2]>,
}

impl Bin {
    /// Whether real rows could give this bin, above a bin that ends at `previous`.
    fn is_valid(&self, previous: Option<f64>) -> bool {
        [
            previous.unwrap_or(0.0),
            self.lower.0,
            self.predicted.0,
            self.upper.0,
            1.0,
        ]
        .is_sorted()
            && previous < Some(self.upper.0)
            && self.mass > 0.0
            // A text format may move each of the two by a bit.
            && (0.0..=self.mass * (1.0 + 1e-15)).contains(&self.positives)
            && (self.sample_sizes.iter().flatten()).all(|&size| size > 0.0 && size.is_finite())
    }

    fn lies_between(&self, edges: &[f64]) -> bool {
        let at = edges.partition_point(|&edge| edge < self.upper.0);
        edges.get(at) == Some(&self.upper.0) && self.lower.0 == *edges[..at].last().unwrap_or(&0.0)
    }
}

impl From<super::Reliability> for Reliability {
    fn from(value: super::Reliability) -> Self {
        let written = |bin: &ReliabilityBin| Bin {
            lower: Exact(bin.lower()),
            upper: Exact(bin.upper()),
            mass: bin.mass(),
            predicted: Exact(bin.predicted()),
            positives: bin.positives,
            sample_sizes: bin.sizes,
        };
        let summaries = |bin: &ReliabilityBin| {
            bin.summaries()
                .map(|summary| (summary.total, summary.profile()))
        };
        let sample = value
            .is_sampled()
            .then(|| value.bins.iter().map(summaries).collect());
        Self {
            version: 2,
            sample: Some(sample),
            class_key: Some(value.key.0),
            bins: value.bins.iter().map(written).collect(),
            edges: (value.edges).map(|edges| edges.into_iter().map(Exact).collect()),
        }
    }
}

impl TryFrom<Reliability> for super::Reliability {
    type Error = Error;

    fn try_from(stored: Reliability) -> Result<Self> {
        let read = |edges: Vec<Exact>| edges.iter().map(|edge| edge.0).collect();
        let edges: Option<Vec<f64>> = stored.edges.map(read);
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
        for bin in stored.bins {
            let ends = [bin.lower.0, bin.upper.0];
            let fits = edges.as_ref().is_none_or(|edges| bin.lies_between(edges));
            if !(fits && bin.is_valid(bins.last().map(ReliabilityBin::upper))) {
                let expected = "bins that hold rows, ascending, each between two of the edges";
                return Err(Error::parameter("bins", ends, expected));
            }
            let predicted = Mean {
                mass: bin.mass,
                value: bin.predicted.0,
            };
            let mut loaded = ReliabilityBin::new(ends, predicted, bin.positives.min(bin.mass));
            loaded.sizes = bin.sample_sizes;
            bins.push(loaded);
        }
        if let Some(sample) = stored.sample.flatten() {
            input::same_length(("sample", sample.len()), ("bins", bins.len()))?;
            let read = |(total, profile)| WeightSummary::new(total, profile).checked("sample");
            let read = |[positives, negatives]: [_; 2]| {
                let summaries = [read(positives)?, read(negatives)?];
                weights::check_total_of("sample", WeightSummary::sum(summaries).total)
                    .map(|()| summaries)
            };
            let summaries = sample.into_iter().map(read).collect::<Result<Vec<_>>>()?;
            super::set_summaries(&mut bins, &summaries);
        }
        let key = ClassKey(stored.class_key.flatten());
        let loaded = Self { bins, edges, key };
        weights::check_total_of("bins", loaded.mass()).map(|()| loaded)
    }
}
