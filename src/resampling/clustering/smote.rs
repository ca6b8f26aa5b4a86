//! k-means SMOTE.

use ndarray::{ArrayView1, ArrayView2};

use super::k_means::{Clusters, MAX_ITERATIONS};
use crate::base::progress::{Callback, Meter};
use crate::base::seed::Stream;
use crate::base::{float, input, parallel};
use crate::neighbors::{Search, Space};
use crate::resampling::growth::{self, Columns, Grow, Growth, Need, Options, apportion};
use crate::resampling::input::{Input, Labels};
use crate::resampling::{Context, Resampled, Resampler, Synthesize, Target};
use crate::{Error, Float, Label, Result};

/// SMOTE within the k-means clusters that a class dominates (Douzas, Bação and Last, 2018).
///
/// All rows are clustered once, as in [`ClusterCentroids`](super::ClusterCentroids). A class grows
/// only in clusters of which it is at least `min_share` and where it has more than `neighbors`
/// rows, so no new row is made from noise or across a gap. Sparse clusters get more:
///
/// ```text
/// weight = (mean distance between the class's rows in the cluster) ^ exponent / (their number)
/// ```
///
/// Weights become whole rows by largest remainder, so the target is met exactly. A cluster of
/// identical rows has weight 0; if all have, they grow in proportion to their rows.
///
/// The rarer a class, the more `clusters` or the lower a `min_share` it takes to find one that
/// qualifies. That test is imbalanced-learn's. The authors' own code asks for a strict majority and
/// 2 rows, and shrinks k to fit.
///
/// imbalanced-learn's `KMeansSMOTE` takes its default exponent from the number of rows, not of
/// columns, defaults to 2 neighbours, and rounds each cluster's rows up. Its automatic share is
/// half the class's part of all new rows: 0.5 if one class grows, and less if several do.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{KMeansSmote, Resample};
///
/// // The fraud at 2.5 is noise among the "ok" rows.
/// let x = array![[0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [2.5], [90.0], [91.0], [93.0]];
/// let y = ["ok", "ok", "ok", "ok", "ok", "ok", "ok", "fraud", "fraud", "fraud", "fraud"];
/// let out = KMeansSmote::new().clusters(2).neighbors(2).resample(&x, &y, 42)?;
/// assert_eq!(out.counts_after().counts(), [7, 7]);
/// assert!(out.x().iter().skip(11).all(|value| (90.0..=93.0).contains(value)));
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling refuses what [`Smote`](crate::resampling::Smote) does, an option out of its range,
/// and a class that must grow but has no cluster that qualifies ([`Error::NoBaseRows`]).
#[derive(Debug, Clone, PartialEq)]
pub struct KMeansSmote<L: Label> {
    options: Options<L>,
    clusters: usize,
    min_share: f64,
    density_exponent: Option<f64>,
    max_iterations: usize,
    fall_back: bool,
}

impl<L: Label> KMeansSmote<L> {
    /// Brings every class up to the size of the largest, with 8 clusters and k = 5.
    pub fn new() -> Self {
        Self {
            options: Options::new(),
            clusters: 8,
            min_share: 0.5,
            density_exponent: None,
            max_iterations: MAX_ITERATIONS,
            fall_back: false,
        }
    }

    /// Sets the class sizes to reach.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.options.target = target;
        self
    }

    /// Sets the number of clusters. There are never more than there are distinct rows.
    #[must_use]
    pub fn clusters(mut self, clusters: usize) -> Self {
        self.clusters = clusters;
        self
    }

    /// Sets the least share of a cluster, from 0 to 1, that a class needs in order to grow there.
    /// The default is 0.5.
    #[must_use]
    pub fn min_share(mut self, min_share: f64) -> Self {
        self.min_share = min_share;
        self
    }

    /// Sets the exponent in a cluster's weight, 0 or more. The default is the paper's, the number
    /// of columns; with many columns it sends nearly every new row to the sparsest cluster.
    #[must_use]
    pub fn density_exponent(mut self, exponent: f64) -> Self {
        self.density_exponent = Some(exponent);
        self
    }

    /// Sets the most steps that k-means takes, 100 by default. Reaching it is not an error.
    #[must_use]
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.max_iterations = max_iterations;
        self
    }

    /// Sets k: the number of nearest rows of its class and cluster that a row may step toward.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    /// Whether a cluster with too few of a class's rows for k uses those that it has, instead of
    /// being passed over, and a class too small for k is accepted. A lone row is copied.
    #[must_use]
    pub fn shrink_neighbors(mut self, shrink: bool) -> Self {
        self.options.shrink_neighbors = shrink;
        self
    }

    /// Whether a class with no cluster to grow in gets plain SMOTE instead of being refused.
    #[must_use]
    pub fn fall_back_to_smote(mut self, fall_back: bool) -> Self {
        self.fall_back = fall_back;
        self
    }

    /// Sets how distance is measured. New rows are in the units of the input either way.
    #[must_use]
    pub fn search(mut self, search: Search) -> Self {
        self.options.search = search;
        self
    }

    /// Declares the columns that hold whole numbers, which are rounded to the nearest in new rows.
    #[must_use]
    pub fn integer_columns(mut self, columns: &[usize]) -> Self {
        self.options.columns.set_integer(columns);
        self
    }

    /// The class's rows in each cluster that qualifies, ascending. `sizes` are the clusters'.
    fn pools(
        &self,
        labels: &Labels<L>,
        class: usize,
        assigned: &[usize],
        sizes: &[usize],
    ) -> Result<Vec<Vec<usize>>> {
        let qualifies = |pool: &&[usize]| {
            pool.len() as f64 / sizes[assigned[pool[0]]] as f64 >= self.min_share
                && (self.options.shrink_neighbors || pool.len() > self.options.neighbors)
        };
        let mut rows = labels.rows[class].clone();
        rows.sort_by_key(|&row| assigned[row]);
        let pools = rows.chunk_by(|&a, &b| assigned[a] == assigned[b]);
        let pools: Vec<Vec<usize>> = pools.filter(qualifies).map(Vec::from).collect();
        if !pools.is_empty() {
            Ok(pools)
        } else if self.fall_back {
            Ok(vec![labels.rows[class].clone()])
        } else {
            Err(Error::NoBaseRows {
                class: labels.name(class),
                cause: "no cluster has enough of it, so change `clusters`, lower `min_share` or \
                        `neighbors`, or set `fall_back_to_smote(true)`",
            })
        }
    }
}

/// Whole numbers in proportion to the sparsity of each pool, not all 0.
fn weights<F: Float>(
    space: &Space<'_, F>,
    pools: &[Vec<usize>],
    exponent: f64,
    report: Callback<'_>,
) -> Result<Vec<usize>> {
    const RESOLUTION: f64 = u32::MAX as f64;
    if pools.len() == 1 {
        return Ok(vec![1]);
    }
    let meter = Meter::start(report, pools.iter().map(Vec::len).sum::<usize>())?;
    let spreads = pools.iter().map(|pool| mean_distance(space, pool, &meter));
    let spreads: Vec<f64> = spreads.collect::<Result<_>>()?;
    let widest = float::max(&spreads);
    if widest == 0.0 {
        return Ok(pools.iter().map(Vec::len).collect());
    }
    // Relative to the widest, so that no power overflows.
    let sparsity = |(&spread, pool): (&f64, &Vec<usize>)| {
        let power = libm::pow(spread / widest, exponent);
        if spread > 0.0 {
            power / pool.len() as f64
        } else {
            0.0
        }
    };
    let sparsities: Vec<f64> = spreads.iter().zip(pools).map(sparsity).collect();
    let largest = float::max(&sparsities);
    let whole = |sparsity: &f64| (sparsity / largest * RESOLUTION).round() as usize;
    Ok(sparsities.iter().map(whole).collect())
}

/// The mean distance over all pairs of `rows`, or 0 for a single row.
fn mean_distance<F: Float>(space: &Space<'_, F>, rows: &[usize], meter: &Meter<'_>) -> Result<f64> {
    let size = parallel::rows_per_chunk(rows.len());
    let sums = parallel::try_map_ranges(rows.len(), size, |range| {
        meter.advance(range.len())?;
        let mut sum = 0.0;
        for at in range {
            for &other in &rows[..at] {
                sum += space.squared_distance(rows[at], other)?.sqrt();
            }
        }
        Ok(sum)
    })?;
    let pairs = rows.len() as f64 * (rows.len() - 1) as f64 / 2.0;
    Ok(sums.iter().sum::<f64>() / pairs.max(1.0))
}

impl<L: Label> Default for KMeansSmote<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Grow<L> for KMeansSmote<L> {
    fn goal(&self) -> (&Target<L>, &Columns) {
        (&self.options.target, &self.options.columns)
    }

    fn grow<F: Float>(
        &self,
        input: &Input<'_, F, L>,
        needs: &[Need],
        context: &Context<'_>,
    ) -> Result<Vec<Growth>> {
        let (labels, seed, report) = (&input.labels, context.seed(), context.callback());
        let count = input::at_least("clusters", self.clusters, 1)?;
        let steps = input::at_least("max_iterations", self.max_iterations, 1)?;
        input::unit_closed("min_share", self.min_share)?;
        let exponent = self.density_exponent.unwrap_or(input.x.ncols() as f64);
        input::non_negative("density_exponent", exponent)?;
        self.options.check(labels, needs)?;
        if needs.is_empty() {
            return Ok(Vec::new());
        }

        let space = Space::new(&self.options.search, &input.x)?;
        let rows: Vec<usize> = (0..labels.nrows()).collect();
        let (data, mut stream) = ((&input.x, &space), Stream::new(seed, &[]));
        let assigned = Clusters::fit(data, &rows, count, steps, &mut stream, report)?.assigned;
        let mut sizes = vec![0; count.min(rows.len())];
        assigned.iter().for_each(|&cluster| sizes[cluster] += 1);

        let mut growths = Vec::new();
        for &Need { class, count } in needs {
            let pools = self.pools(labels, class, &assigned, &sizes)?;
            let weights = weights(&space, &pools, exponent, report)?;
            let quotas = apportion(count, &weights, &mut labels.stream(class, seed));
            for (pool, quota) in pools.iter().zip(quotas).filter(|pair| pair.1 > 0) {
                let k = self.options.neighbors_among(pool.len());
                let growth = Growth::even(class, pool, quota, seed);
                growths.push(growth.toward_nearest(&space, pool, k, context)?);
            }
        }
        Ok(growths)
    }
}

impl<F: Float, L: Label> Resampler<F, L> for KMeansSmote<L> {
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        growth::resample(self, x, y, context)
    }
}

impl<F: Float, L: Label> Synthesize<F, L> for KMeansSmote<L> {}
