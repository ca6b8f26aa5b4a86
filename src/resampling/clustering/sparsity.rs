//! The sparsity of a class in each cluster, by which k-means SMOTE divides its new rows.

use crate::Result;
use crate::base::float;
use crate::base::progress::{Callback, Meter};
use crate::base::seed::Stream;
use crate::neighbors::Distances;

/// Up to this many rows, every pair is measured.
const EXACT: usize = 250;

/// Beyond [`EXACT`], the rows are shuffled into a ring, and each is measured against this many
/// after it. Every row then counts equally, so an outlier is neither missed nor counted twice.
const FOLLOWERS: usize = 64;

/// Integer weights in proportion to the sparsity of each pool, not all 0. A pool is the class's
/// rows in one cluster.
pub(super) fn weights(
    distances: &Distances<'_>,
    pools: &[Vec<usize>],
    exponent: f64,
    seed: u64,
    report: Callback<'_>,
) -> Result<Vec<usize>> {
    const RESOLUTION: f64 = u32::MAX as f64;
    if pools.len() == 1 {
        return Ok(vec![1]);
    }
    let meter = Meter::start(report, pools.iter().map(Vec::len).sum::<usize>())?;
    let means = pools
        .iter()
        .map(|pool| mean_distance(distances, pool, seed, &meter));
    let means: Vec<f64> = means.collect::<Result<_>>()?;
    let largest_mean = float::max(&means);
    if largest_mean == 0.0 {
        return Ok(pools.iter().map(Vec::len).collect());
    }
    // Relative to the largest, so that no power overflows.
    let sparsity = |(&mean, pool): (&f64, &Vec<usize>)| {
        if mean > 0.0 {
            libm::pow(mean / largest_mean, exponent) / pool.len() as f64
        } else {
            0.0
        }
    };
    let sparsities: Vec<f64> = means.iter().zip(pools).map(sparsity).collect();
    let largest = float::max(&sparsities);
    let whole = |sparsity: &f64| (sparsity / largest * RESOLUTION).round() as usize;
    Ok(sparsities.iter().map(whole).collect())
}

/// The mean distance between two of `rows`, or 0 for a single row.
fn mean_distance(
    distances: &Distances<'_>,
    rows: &[usize],
    seed: u64,
    meter: &Meter<'_>,
) -> Result<f64> {
    let mut sequence: Vec<usize> = (0..rows.len()).collect();
    if rows.len() <= EXACT {
        return distances.mean_to_followers(rows, &sequence, rows.len(), meter);
    }
    // The `Growth` of these rows uses the streams that end in 0 and 1.
    Stream::new(seed, &[rows[0], 2]).shuffle(&mut sequence);
    sequence.extend_from_within(..FOLLOWERS);
    distances.mean_to_followers(rows, &sequence, FOLLOWERS, meter)
}
