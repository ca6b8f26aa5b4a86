//! How thinly a class fills each cluster.

use crate::Result;
use crate::base::progress::{Callback, Meter};
use crate::base::seed::Stream;
use crate::base::{float, parallel};
use crate::neighbors::Distances;

/// The most rows of which every pair is measured.
const EXACT: usize = 1000;

/// Beyond that the rows are shuffled into a ring, and each is measured against this many after it.
/// Every row then counts equally, so an outlier is neither missed nor counted twice.
const FOLLOWERS: usize = 64;

/// Whole numbers in proportion to the sparsity of each pool, not all 0.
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
    let spreads = pools
        .iter()
        .map(|pool| mean_distance(distances, pool, seed, &meter));
    let spreads: Vec<f64> = spreads.collect::<Result<_>>()?;
    let widest = float::max(&spreads);
    if widest == 0.0 {
        return Ok(pools.iter().map(Vec::len).collect());
    }
    // Relative to the widest, so that no power overflows.
    let sparsity = |(&spread, pool): (&f64, &Vec<usize>)| {
        if spread > 0.0 {
            libm::pow(spread / widest, exponent) / pool.len() as f64
        } else {
            0.0
        }
    };
    let sparsities: Vec<f64> = spreads.iter().zip(pools).map(sparsity).collect();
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
    let len = rows.len();
    let mut ring = rows.to_vec();
    if len > EXACT {
        // A growth of these rows takes the streams that end in 0 and 1.
        Stream::new(seed, &[rows[0], 2]).shuffle(&mut ring);
        ring.extend_from_within(..FOLLOWERS);
    }
    let partners = |at: usize| {
        if len > EXACT {
            &ring[at + 1..][..FOLLOWERS]
        } else {
            &ring[..at]
        }
    };
    let size = parallel::rows_per_chunk(len.min(EXACT));
    let sums = parallel::try_map_ranges(len, size, |range| {
        meter.advance(range.len())?;
        let mut sum = 0.0;
        for at in range {
            for &other in partners(at) {
                sum += distances.squared(ring[at], other)?.sqrt();
            }
        }
        Ok(sum)
    })?;
    let pairs: f64 = (0..len).map(|at| partners(at).len() as f64).sum();
    Ok(sums.iter().sum::<f64>() / pairs.max(1.0))
}
