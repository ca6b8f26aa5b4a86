//! k-means SMOTE.

use super::k_means::{Clusters, MAX_ITERATIONS, cluster_sizes};
use super::{outlying, sparsity};
use crate::base::input;
use crate::base::order;
use crate::base::seed::Stream;
use crate::resampling::Target;
use crate::resampling::builder::setter;
use crate::resampling::growth::{Growth, GrowthOptions, apportion, oversampler};
use crate::resampling::input::SamplerInput;
use crate::resampling::limits;
use crate::resampling::plan::Plan;
use crate::{Error, Label, Result};

/// SMOTE within the k-means clusters that a class dominates (Douzas, Bação and Last, 2018).
///
/// All rows are clustered once, as in [`ClusterCentroids`](super::ClusterCentroids). A class grows
/// only in clusters where its share of the rows is at least `min_share` and it has more than
/// `neighbors` rows, so no new row is made from noise or between separate clusters. Sparse clusters
/// get more new rows:
///
/// ```text
/// weight = (mean distance between the class's rows in the cluster) ^ exponent / (their number)
/// ```
///
/// The mean is over all pairs of up to 250 rows. If the class has more in a cluster, it is over a
/// sample of pairs, drawn by the seed, in which each row is paired with 128 others.
///
/// Weights are rounded to row counts by the largest remainder method, so the target is met exactly.
/// A cluster of identical rows has weight 0; if all clusters do, they grow in proportion to their
/// sizes.
///
/// If the search [standardises](crate::neighbors::Search::standardize), the rows with an outlier at
/// one end of one column form an extra cluster, unless they would fill a cluster of the mean size.
/// A rare sentinel value then takes no centre from the other rows.
///
/// The rarer a class, the more `clusters` or the lower a `min_share` it takes to find a cluster
/// that qualifies. The test for qualifying is imbalanced-learn's. The authors' own code asks for a
/// strict majority and 2 rows, and shrinks k to fit.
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
/// Resampling returns an error wherever [`Smote`](crate::resampling::Smote) does, for an option out
/// of its range, and for a class that must grow but has no cluster that qualifies
/// ([`Error::NoBaseRows`]).
#[derive(Debug, Clone, PartialEq)]
pub struct KMeansSmote<L: Label> {
    target: Target<L>,
    options: GrowthOptions,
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
            options: GrowthOptions::new(),
            clustering: Clustering {
                clusters: 8,
                min_share: 0.5,
                density_exponent: None,
                max_iterations: MAX_ITERATIONS,
                fall_back: false,
            },
        }
    }

    /// Sets the number of clusters, at most 1,000,000. There are never more clusters than distinct
    /// rows.
    #[must_use]
    pub fn clusters(mut self, clusters: usize) -> Self {
        self.clustering.clusters = clusters;
        self
    }

    /// Sets the minimum share of a cluster, from 0 to 1, that a class needs in order to grow there.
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

    /// Sets the maximum number of k-means iterations, 100 by default. Reaching it is not an error.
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

    /// Sets whether a cluster with no more than k rows of a class uses them all as neighbours
    /// instead of being skipped, and whether a class that small is accepted. A single row is
    /// repeated.
    #[must_use]
    pub fn shrink_neighbors(mut self, shrink: bool) -> Self {
        self.options.shrink_neighbors = shrink;
        self
    }

    /// Sets whether a class with no cluster to grow in gets plain SMOTE instead of causing an
    /// error.
    #[must_use]
    pub fn fall_back_to_smote(mut self, fall_back: bool) -> Self {
        self.clustering.fall_back = fall_back;
        self
    }

    setter!(target);
    setter!(search in options);
    setter!(integer_columns in options);

    fn grow(&self, input: &SamplerInput<'_>, sizes: &[usize]) -> Result<Plan> {
        self.clustering.plan(&self.options, input, sizes)
    }
}

oversampler!(KMeansSmote::new(), takes_sparse_rows: false);

impl Clustering {
    fn plan(
        &self,
        options: &GrowthOptions,
        input: &SamplerInput<'_>,
        sizes: &[usize],
    ) -> Result<Plan> {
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
        let cluster_sizes = cluster_sizes(&assigned, count + apart.len());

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

    /// The class's rows in each cluster that qualifies, ascending. `sizes` has each cluster's
    /// number of rows.
    fn pools(
        &self,
        options: &GrowthOptions,
        input: &SamplerInput<'_>,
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
