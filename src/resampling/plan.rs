//! What a sampler decides, before any row of its result is written.

use super::Origin;
use super::growth::Growths;
use super::labels::GroupedLabels;
use super::origins::Origins;
use crate::Result;

#[derive(Debug)]
pub(super) struct Plan {
    pub(super) origins: Origins,
    /// The values of the rows that cannot be computed from their origins. These rows come last.
    pub(super) centroids: Vec<f64>,
    /// For each class, its number of rows in the result.
    pub(super) sizes: Vec<usize>,
    /// Whether each class keeps its own distribution.
    pub(super) exact: bool,
}

impl Plan {
    /// Rows that were drawn without regard to their features.
    pub(super) fn drawn(labels: &GroupedLabels, rows: Vec<usize>) -> Self {
        Self {
            sizes: labels.count(rows.iter().copied()),
            origins: Origins::InputRows(rows),
            centroids: Vec::new(),
            exact: true,
        }
    }

    /// Rows chosen by their features. The correction is exact only if nothing changed.
    pub(super) fn kept(labels: &GroupedLabels, rows: Vec<usize>) -> Self {
        Self {
            exact: rows.iter().copied().eq(0..labels.nrows()),
            ..Self::drawn(labels, rows)
        }
    }

    /// The whole input, and then new rows that bring the classes to these `sizes`.
    pub(super) fn grown(labels: &GroupedLabels, new: Growths, sizes: &[usize]) -> Self {
        let kept = labels.nrows();
        debug_assert_eq!(kept + new.len(), sizes.iter().sum::<usize>());
        Self {
            exact: new.len() == 0,
            origins: Origins::Grown { kept, new },
            centroids: Vec::new(),
            sizes: sizes.to_vec(),
        }
    }

    /// The `kept` rows and then the row-major `centroids`, each with the class of its source.
    pub(super) fn with_centroids(
        labels: &GroupedLabels,
        kept: Vec<usize>,
        centroids: Vec<f64>,
        sources: &[usize],
    ) -> Result<Self> {
        if sources.is_empty() {
            return Ok(Self::kept(labels, kept));
        }
        let origin = |at| match kept.get(at) {
            Some(&row) => Origin::Row(row),
            None => Origin::derived(sources[at - kept.len()]),
        };
        Ok(Self {
            origins: Origins::listed((0..kept.len() + sources.len()).map(origin))?,
            centroids,
            sizes: labels.count(kept.iter().chain(sources).copied()),
            exact: false,
        })
    }
}
