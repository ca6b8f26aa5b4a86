//! Undersampling by cluster centroids.

use super::k_means::{Clusters, MAX_ITERATIONS};
use crate::neighbors::{InputRows, Search};
use crate::resampling::builder::setter;
use crate::resampling::input::{Sampler, SamplerInput};
use crate::resampling::labels::subset;
use crate::resampling::limits;
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::resampling::{Target, length};
use crate::{Label, Result};

/// Replaces each class that must shrink with the centroids of a k-means clustering of it.
///
/// Input rows that are kept come first, then the centroids. Each is
/// [`Derived`](crate::resampling::Origin::Derived) from the row of its cluster that is nearest to
/// it. Centroids cover a class more evenly than its own rows do and vary less, so the correction is
/// approximate.
///
/// A centroid takes its [categories and missing
/// values](crate::resampling#categories-missing-values-and-embeddings) from that row too. If the
/// search keeps length, the centroid has the mean length of its cluster's rows. A table's integer
/// columns are rounded.
///
/// The clustering starts from k-means++ and runs Lloyd's algorithm until no row moves, the sum of
/// squared distances falls by less than 1 part in 10,000, or `max_iterations` is reached. With more
/// than 1,000 rows for each centroid, the iterations use a weighted sample and stop at 5 parts in
/// 10,000, and every row then joins its nearest centre. A centroid is always the mean of all rows
/// in its cluster.
///
/// A class with fewer distinct rows than its target gets each distinct row once, and a random
/// sample of its other rows to make up the number.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{ClusterCentroids, Resample};
///
/// let x = array![[0.0], [1.0], [5.0], [100.0], [104.0], [50.0], [51.0]];
/// let y = ["ok", "ok", "ok", "ok", "ok", "fraud", "fraud"];
/// let out = ClusterCentroids::new().resample(&x, &y, 42)?;
/// assert_eq!(out.x().column(0), array![50.0, 51.0, 2.0, 102.0]);
///
/// let out = ClusterCentroids::new().nearest_rows(true).resample(&x, &y, 42)?;
/// assert_eq!(out.x().column(0), array![1.0, 100.0, 50.0, 51.0]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error if the search does not allow a value, the target is not valid, or
/// `max_iterations` is not from 1 to 1,000,000.
#[derive(Debug, Clone, PartialEq)]
pub struct ClusterCentroids<L: Label> {
    target: Target<L>,
    nearest_rows: bool,
    max_iterations: usize,
    search: Search,
}

impl<L: Label> ClusterCentroids<L> {
    /// Brings every class down to the size of the smallest.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            nearest_rows: false,
            max_iterations: MAX_ITERATIONS,
            search: Search::new(),
        }
    }

    /// Sets whether to keep each cluster's row nearest to its centroid, instead of the centroid.
    /// Use it for columns that cannot be averaged. No row is kept twice, as it can be by
    /// imbalanced-learn's `voting="hard"`.
    #[must_use]
    pub fn nearest_rows(mut self, nearest_rows: bool) -> Self {
        self.nearest_rows = nearest_rows;
        self
    }

    /// Sets the maximum number of k-means iterations, 100 by default. Reaching it is not an error.
    #[must_use]
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.max_iterations = max_iterations;
        self
    }

    setter!(target);
    setter!(search);
}

impl<L: Label> Default for ClusterCentroids<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for ClusterCentroids<L> {
    fn plan(&self, classes: &[L], input: &SamplerInput<'_>) -> Result<Plan> {
        let steps = limits::size("max_iterations", self.max_iterations, limits::COUNT)?;
        let sizes = self.target.under(classes, input.counts())?;
        plan(steps, self.nearest_rows, input, &sizes)
    }

    fn needs_dense_rows(&self) -> Option<&'static str> {
        Some("`ClusterCentroids`")
    }

    fn stated_search(&self) -> Search {
        self.search.clone()
    }
}

resampler!(ClusterCentroids);

fn plan(
    steps: usize,
    nearest_rows: bool,
    input: &SamplerInput<'_>,
    sizes: &[usize],
) -> Result<Plan> {
    input.check()?;
    let (search, mut integer) = (&input.search, input.integer_columns());
    integer.retain(|column| search.categorical().binary_search(column).is_err());
    let distances = input.distances()?;
    let (labels, columns) = (input.labels, input.x.ncols());
    let (mut kept, mut centroids, mut sources) = (Vec::new(), Vec::new(), Vec::new());
    for class in labels.by_first_row() {
        let (rows, size) = (&labels.rows[class], sizes[class]);
        if size == rows.len() {
            kept.extend(rows);
            continue;
        }
        let mut stream = labels.stream(class, input.seed());
        let mut clusters =
            Clusters::fit(&distances, rows, size, steps, &mut stream, input.report())?;
        clusters.update_centers()?;
        let mut chosen = clusters.representatives()?;
        chosen.sort_unstable();

        let is_spare = |at: &usize| chosen.binary_search(at).is_err();
        let spare: Vec<usize> = (0..rows.len()).filter(is_spare).collect();
        let extra = subset(spare.len(), size - chosen.len(), &mut stream);
        kept.extend(extra.into_iter().map(|at| rows[spare[at]]));

        if nearest_rows {
            kept.extend(chosen.into_iter().map(|at| rows[at]));
            continue;
        }
        let mut centers = clusters.centers.to_rows(&clusters.assigned)?;
        for &at in &chosen {
            let center = &mut centers[clusters.assigned[at] * columns..][..columns];
            take_categories_and_missing(center, input.x, rows[at], search);
        }
        if search.keeps_length() {
            restore_lengths(&mut centers, input.x, rows, &clusters.assigned, search);
        }
        for at in chosen {
            let center = &mut centers[clusters.assigned[at] * columns..][..columns];
            for &column in &integer {
                // Adding 0 turns −0 into 0.
                center[column] = center[column].round_ties_even() + 0.0;
            }
            centroids.extend_from_slice(center);
            sources.push(rows[at]);
        }
    }
    kept.sort();
    Plan::with_centroids(labels, kept, centroids, &sources)
}

fn take_categories_and_missing(center: &mut [f64], x: InputRows<'_>, row: usize, search: &Search) {
    for (column, cell) in center.iter_mut().enumerate() {
        let value = x.value(row, column);
        if value.is_nan() || search.categorical().binary_search(&column).is_ok() {
            *cell = value;
        }
    }
}

/// Scales the numeric columns of each centre to the mean length of the `rows` that are assigned to
/// it.
fn restore_lengths(
    centers: &mut [f64],
    x: InputRows<'_>,
    rows: &[usize],
    assigned: &[usize],
    search: &Search,
) {
    let (columns, categorical) = (x.ncols(), search.categorical());
    let mut means = vec![(0.0, 0.0); centers.len() / columns];
    let mut cells = vec![0.0; columns];
    for (&row, &cluster) in rows.iter().zip(assigned) {
        x.read(row, &mut cells);
        let pairs = cells
            .iter()
            .copied()
            .zip(centers[cluster * columns..].iter().copied());
        let length = length::of(length::shared_numbers(pairs, categorical).map(|pair| pair.0));
        let (mean, size) = &mut means[cluster];
        *size += 1.0;
        *mean += (length - *mean) / *size;
    }
    for (center, (mean, _)) in centers.chunks_exact_mut(columns).zip(means) {
        let numbers = length::shared_numbers(center.iter().map(|&cell| (cell, cell)), categorical);
        let stretch = length::stretch(numbers.map(|pair| pair.0), mean);
        for (column, cell) in center.iter_mut().enumerate() {
            if categorical.binary_search(&column).is_err() {
                *cell *= stretch;
            }
        }
    }
}
