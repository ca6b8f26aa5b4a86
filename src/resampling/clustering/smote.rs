//! k-means SMOTE.

use super::k_means::{Clusters, MAX_ITERATIONS};
use super::{outlying, sparsity};
use crate::base::input;
use crate::base::order;
use crate::base::seed::Stream;
use crate::neighbors::Search;
use crate::resampling::growth::{Growth, Options, apportion, sorted};
use crate::resampling::input::{Input, Sampler};
use crate::resampling::limits;
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::resampling::{Synthesize, Target};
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
/// The mean is over all pairs of up to 1,000 rows. If the class has more in a cluster, it is over a
/// sample of pairs, drawn by the seed, in which each row meets 128 others.
///
/// Weights become whole rows by largest remainder, so the target is met exactly. A cluster of
/// identical rows has weight 0; if all have, they grow in proportion to their rows.
///
/// If the search [standardises](Search::standardize), the rows that are outliers at one end of one
/// column form a cluster beside the `clusters`, unless they are enough to fill one of mean size. A
/// rare sentinel then takes no centre from the other rows.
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
    target: Target<L>,
    options: Options,
    clustering: Clustering,
}

#[derive(Debug, Clone, PartialEq)]
struct Clustering {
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
            target: Target::Balance,
            options: Options::new(),
            clustering: Clustering {
                clusters: 8,
                min_share: 0.5,
                density_exponent: None,
                max_iterations: MAX_ITERATIONS,
                fall_back: false,
            },
        }
    }

    /// Sets the class sizes to reach.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.target = target;
        self
    }

    /// Sets the number of clusters, at most 1,000,000. There are never more than distinct rows.
    #[must_use]
    pub fn clusters(mut self, clusters: usize) -> Self {
        self.clustering.clusters = clusters;
        self
    }

    /// Sets the least share of a cluster, from 0 to 1, that a class needs in order to grow there.
    /// The default is 0.5.
    #[must_use]
    pub fn min_share(mut self, min_share: f64) -> Self {
        self.clustering.min_share = min_share;
        self
    }

    /// Sets the exponent in a cluster's weight, 0 or more. The default is the paper's, the number
    /// of columns; with many columns it sends nearly every new row to the sparsest cluster.
    #[must_use]
    pub fn density_exponent(mut self, exponent: f64) -> Self {
        self.clustering.density_exponent = Some(exponent);
        self
    }

    /// Sets the most steps that k-means takes, 100 by default. Reaching it is not an error.
    #[must_use]
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.clustering.max_iterations = max_iterations;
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
        self.clustering.fall_back = fall_back;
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
        self.options.integer = sorted(columns);
        self
    }
}

impl<L: Label> Default for KMeansSmote<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for KMeansSmote<L> {
    fn plan(&self, classes: &[L], input: &Input<'_>) -> Result<Plan> {
        let sizes = self.target.over(classes, input.counts())?;
        self.clustering.plan(&self.options, input, &sizes)
    }

    fn grown_rows(&self, classes: &[L], counts: &[usize]) -> Result<usize> {
        Ok(self.target.over(classes, counts)?.iter().sum())
    }

    fn needs_dense_rows(&self) -> Option<&'static str> {
        Some("`KMeansSmote`")
    }

    fn stated_search(&self) -> Search {
        self.options.stated_search()
    }
}

resampler!(KMeansSmote);

impl<F: Float, L: Label> Synthesize<F, L> for KMeansSmote<L> {}

impl Clustering {
    fn plan(&self, options: &Options, input: &Input<'_>, sizes: &[usize]) -> Result<Plan> {
        let (labels, seed) = (input.labels, input.seed());
        let count = limits::size("clusters", self.clusters, limits::COUNT)?;
        let steps = limits::size("max_iterations", self.max_iterations, limits::COUNT)?;
        input::unit_closed("min_share", self.min_share)?;
        let exponent = self.density_exponent.unwrap_or(input.x.ncols() as f64);
        input::non_negative("density_exponent", exponent)?;
        let needs = options.needs_with_neighbors(input, sizes)?;
        if needs.is_empty() {
            return Ok(options.plan(input, Vec::new(), sizes, &[]));
        }

        let distances = input.distances()?;
        let (rows, apart) = outlying::set_apart(input.x, distances.inliers(), count);
        let mut stream = Stream::new(seed, &[]);
        let fitted = Clusters::fit(&distances, &rows, count, steps, &mut stream, input.report())?;
        let (mut assigned, count) = (vec![0; labels.nrows()], count.min(rows.len()));
        (rows.iter().zip(fitted.assigned)).for_each(|(&row, cluster)| assigned[row] = cluster);
        for (cluster, group) in (count..).zip(&apart) {
            group.iter().for_each(|&row| assigned[row] = cluster);
        }
        let mut cluster_sizes = vec![0; count + apart.len()];
        assigned
            .iter()
            .for_each(|&cluster| cluster_sizes[cluster] += 1);

        let mut growths = Vec::new();
        for (class, count) in needs {
            let pools = self.pools(options, input, class, &assigned, &cluster_sizes)?;
            let weights = sparsity::weights(&distances, &pools, exponent, seed, input.report())?;
            let quotas = apportion(count, &weights, &mut labels.stream(class, seed));
            for (pool, quota) in pools.iter().zip(quotas).filter(|pair| pair.1 > 0) {
                let growth = Growth::even(class, pool, quota, seed);
                growths.push(options.toward_nearest(growth, pool, &distances, input)?);
            }
        }
        Ok(options.plan(input, growths, sizes, distances.inliers()))
    }

    /// The class's rows in each cluster that qualifies, ascending. `sizes` are the clusters'.
    fn pools(
        &self,
        options: &Options,
        input: &Input<'_>,
        class: usize,
        assigned: &[usize],
        sizes: &[usize],
    ) -> Result<Vec<Vec<usize>>> {
        let qualifies = |pool: &&[usize]| {
            pool.len() as f64 / sizes[assigned[pool[0]]] as f64 >= self.min_share
                && (options.shrink_neighbors || pool.len() > options.neighbors)
        };
        let members = &input.labels.rows[class];
        let mut rows = members.clone();
        order::by_key(&mut rows, |&row| assigned[row] as u64);
        let pools = rows.chunk_by(|&a, &b| assigned[a] == assigned[b]);
        let pools: Vec<Vec<usize>> = pools.filter(qualifies).map(Vec::from).collect();
        if !pools.is_empty() {
            Ok(pools)
        } else if self.fall_back {
            Ok(vec![members.clone()])
        } else {
            Err(Error::NoBaseRows {
                class: input.name(class),
                cause: "no cluster has enough of it, so change `clusters`, lower `min_share` or \
                        `neighbors`, or set `fall_back_to_smote(true)`",
            })
        }
    }
}
