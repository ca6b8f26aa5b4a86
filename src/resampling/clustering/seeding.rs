//! The k-means++ start (Arthur and Vassilvitskii, 2007), with its distances updated in batches.
//!
//! Each new seed is a row drawn in proportion to its squared distance from the nearest seed so far.
//! Updating every row for every seed would be a scalar pass each time. Instead rows are proposed by
//! distances that may be stale, and so too large, and accepted with probability true / stale. That
//! is rejection sampling from the very same distribution. One search brings all rows up to date
//! when rejections mount.

use std::ops::ControlFlow::{Break, Continue};

use crate::Result;
use crate::base::float;
use crate::base::progress::{Callback, Meter};
use crate::base::seed::Stream;
use crate::neighbors::{Distances, Ties};

/// The most seeds that a proposal is measured against one by one.
const MAX_PENDING: usize = 512;

/// Draws up to `count` distinct seeds among the ascending `rows`. Returns each row's nearest seed,
/// numbered from 0, and how many there are.
pub(super) fn assign(
    distances: &Distances<'_>,
    rows: &[usize],
    count: usize,
    stream: &mut Stream,
    report: Callback<'_>,
) -> Result<(Vec<usize>, usize)> {
    let count = count.min(rows.len());
    let meter = Meter::start(report, count)?;
    let within = |_| meter.advance(0).map_or(Break(()), Continue);
    let mut squared = vec![f64::INFINITY; rows.len()];
    let mut assigned = vec![0; rows.len()];
    let mut seeds = 0;
    let mut pending = vec![rows[stream.below(rows.len())]];
    while !pending.is_empty() {
        pending.sort_unstable();
        let mut queries = Vec::with_capacity(rows.len());
        let mut positions = Vec::with_capacity(rows.len());
        for (at, row) in rows.iter().enumerate() {
            if let Ok(seed) = pending.binary_search(row) {
                (squared[at], assigned[at]) = (0.0, seeds + seed);
            } else if squared[at] > 0.0 {
                queries.push(*row);
                positions.push(at);
            }
        }
        let found = distances.nearest(&queries, &pending, 1, Ties::ByRow, &within)?;
        let (nearest, found) = found.into_parts();
        for ((at, row), found) in positions.into_iter().zip(nearest).zip(found) {
            if found < squared[at] {
                let seed = pending.partition_point(|&seed| seed < row);
                (squared[at], assigned[at]) = (found, seeds + seed);
            }
        }
        seeds += pending.len();
        meter.advance(pending.len())?;
        let wanted = (count - seeds).min(MAX_PENDING);
        pending = draw(distances, rows, &squared, wanted, stream)?;
    }
    meter.advance(count - seeds)?;
    Ok((assigned, seeds))
}

/// Up to `wanted` more seeds, given each row's `squared` distance to the earlier ones. It draws
/// none only if none is wanted or every row coincides with a seed.
fn draw(
    distances: &Distances<'_>,
    rows: &[usize],
    squared: &[f64],
    wanted: usize,
    stream: &mut Stream,
) -> Result<Vec<usize>> {
    let mut drawn = Vec::new();
    let largest = float::max(squared);
    if largest == 0.0 {
        return Ok(drawn);
    }
    let mut total = 0.0;
    let add = |distance: &f64| {
        total += distance / largest;
        total
    };
    let ends: Vec<f64> = squared.iter().map(add).collect();
    let mut rejected = 0;
    while drawn.len() < wanted && rejected < 32 + 4 * drawn.len() {
        // A draw below 1 times a total of at least 1 stays below the last end.
        let point = stream.unit() * total;
        let at = ends.partition_point(|&end| end <= point);
        let bar = stream.unit() * squared[at];
        let mut accepted = true;
        for &seed in &drawn {
            if distances.squared(rows[at], seed)? <= bar {
                accepted = false;
                break;
            }
        }
        if accepted {
            drawn.push(rows[at]);
        } else {
            rejected += 1;
        }
    }
    Ok(drawn)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::input::Matrix;
    use crate::neighbors::{Rows, Search};

    #[test]
    fn stale_distances_give_the_distribution_of_fresh_ones() {
        let x = Matrix::from_values(vec![0.0, 1.0, 3.0, 4.0], 1);
        let distances = Distances::new(&Search::new(), Rows::dense(&x)).unwrap();
        let mut stream = Stream::new(1, &[]);
        let (rows, from_row_0, runs) = ([0, 1, 2, 3], [0.0, 1.0, 9.0, 16.0], 40_000);
        let mut pairs = [[0.0; 4]; 4];
        for _ in 0..runs {
            let mut drawn = draw(&distances, &rows, &from_row_0, 2, &mut stream).unwrap();
            if let [first] = drawn[..] {
                let fresh = |row| distances.squared(row, first).unwrap();
                let fresh = rows.map(|row| fresh(row).min(from_row_0[row]));
                drawn.extend(draw(&distances, &rows, &fresh, 1, &mut stream).unwrap());
            }
            pairs[drawn[0]][drawn[1]] += 1.0 / f64::from(runs);
        }
        let expected = [
            [0.0; 4],
            [0.0, 0.0, 4.0 / 13.0, 9.0 / 13.0].map(|p| p / 26.0),
            [0.0, 0.5, 0.0, 0.5].map(|p| p * 9.0 / 26.0),
            [0.0, 0.5, 0.5, 0.0].map(|p| p * 16.0 / 26.0),
        ];
        for (found, expected) in pairs.as_flattened().iter().zip(expected.as_flattened()) {
            let error = (expected * (1.0 - expected) / f64::from(runs)).sqrt();
            assert!((found - expected).abs() <= 4.0 * error, "{pairs:?}");
        }
    }
}
