//! The k-means++ start (Arthur and Vassilvitskii, 2007), with its distances updated in batches.
//!
//! Each new seed is a row drawn in proportion to its squared distance from the nearest seed so far.
//! Updating every row for every seed would be a scalar pass each time. Instead rows are proposed by
//! distances that may be stale, and so too large, and accepted with probability true / stale. That
//! is rejection sampling from the same distribution. One search brings all rows up to date once
//! rejections become frequent.

use std::ops::ControlFlow::{Break, Continue};

use crate::base::float;
use crate::base::progress::{Callback, Meter};
use crate::base::seed::Stream;
use crate::neighbors::Centers;
use crate::{Error, Result};

/// The rows that k-means starts from.
pub(super) struct Seeds {
    /// The positions of distinct rows, at least one.
    pub(super) positions: Vec<usize>,
    /// Each row's squared distance to its nearest seed, perhaps without the last batch of seeds.
    pub(super) squared: Vec<f64>,
}

/// Draws `count` seeds among the rows of `centers`, or one for each distinct row if those are
/// fewer.
pub(super) fn seeds(
    centers: &mut Centers<'_>,
    count: usize,
    stream: &mut Stream,
    report: Callback<'_>,
) -> Result<Seeds> {
    let rows = centers.nrows();
    let count = count.min(rows);
    // A proposal is measured against each seed of its batch, and each batch costs one search of
    // all rows. This size balances the two.
    let batch_size = 4 * rows.isqrt();
    let meter = Meter::start(report, count)?;
    let within = |_| meter.advance(0).map_or(Break(()), Continue);
    let mut squared = vec![f64::INFINITY; rows];
    let (mut nearest, mut to_batch) = (vec![0; rows], vec![0.0; rows]);
    let mut batch = vec![stream.below(rows)];
    let (mut positions, mut searched) = (batch.clone(), 0);
    loop {
        centers.move_to_rows(&batch);
        let outcome = centers.nearest((&mut nearest, &mut to_batch), &within);
        if let Err(Error::OutOfRange { .. }) = outcome {
            // Seeds are rows, so a better error can name the two rows.
            centers.check_distances_from(batch[0])?;
        }
        outcome?;
        (squared.iter_mut().zip(&to_batch)).for_each(|(old, new)| *old = old.min(*new));
        searched += batch.len();
        meter.advance(batch.len())?;
        batch = draw(
            centers,
            &squared,
            (count - searched).min(batch_size),
            stream,
        );
        batch.sort_unstable();
        positions.extend(&batch);
        if batch.is_empty() || positions.len() == count {
            meter.advance(count - searched)?;
            return Ok(Seeds { positions, squared });
        }
    }
}

/// The positions of up to `wanted` more seeds, given each row's `squared` distance to the earlier
/// seeds. The result is empty only if `wanted` is 0 or every row coincides with a seed.
fn draw(centers: &Centers<'_>, squared: &[f64], wanted: usize, stream: &mut Stream) -> Vec<usize> {
    let mut drawn = Vec::new();
    let largest = if wanted > 0 { float::max(squared) } else { 0.0 };
    if largest == 0.0 {
        return drawn;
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
        let threshold = stream.unit() * squared[at];
        if (drawn.iter()).all(|&seed| centers.between_rows(at, seed) > threshold) {
            drawn.push(at);
        } else {
            rejected += 1;
        }
    }
    drawn
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::input::Matrix;
    use crate::neighbors::{Distances, InputRows, Search};

    #[test]
    fn stale_distances_give_the_distribution_of_fresh_ones() {
        let x = Matrix::from_values(vec![0.0, 1.0, 3.0, 4.0], 1);
        let distances = Distances::new(&Search::new(), InputRows::dense(&x)).unwrap();
        let mut stream = Stream::new(1, &[]);
        let (rows, from_row_0, runs) = ([0, 1, 2, 3], [0.0, 1.0, 9.0, 16.0], 40_000);
        let centers = Centers::new(&distances, &rows, &[]).unwrap();
        let mut pairs = [[0.0; 4]; 4];
        for _ in 0..runs {
            let mut drawn = draw(&centers, &from_row_0, 2, &mut stream);
            if let [first] = drawn[..] {
                let fresh = |row| distances.squared(row, first).unwrap();
                let fresh = rows.map(|row| fresh(row).min(from_row_0[row]));
                drawn.extend(draw(&centers, &fresh, 1, &mut stream));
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
