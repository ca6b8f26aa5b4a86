//! A column's mean, standard deviation and range, without its outliers and its rounding error.
//!
//! The sums are of whole numbers, so they have the same bits for any order of the rows, and the
//! zeros of a sparse column cost no time.

use std::cmp::Ordering;

use crate::base::float::{self, Precision};
use crate::{Error, Result};

/// A value is an outlier at this many times the typical distance from the median. In a normal
/// column that is 25 standard deviations.
const FENCE: f64 = 15.0;
/// Fewer values cannot tell an outlier from a wide distribution.
const FEWEST: usize = 5;
/// The most deviations from the mean that a standardised outlier counts for.
const FARTHEST: f64 = 1e100;
/// A value is counted in steps of which a range has one to two times this many. The squares of 2³²
/// values then fit 128 bits.
const STEPS: f64 = (1_u64 << 46) as f64;

/// A column's statistics, without its outliers. All are 0 if there are no values.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ColumnStats {
    pub(super) mean: f64,
    /// With divisor n. It is 0 if the values differ only by rounding.
    pub(crate) deviation: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// The least and the greatest value, if there are outliers.
    extremes: Option<(f64, f64)>,
}

/// The range of the other values in a column that has outliers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Inliers {
    pub(crate) column: usize,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Inliers {
    /// Whether `value` is below the range, in it or above it. A missing value is in it.
    #[inline]
    pub(crate) fn side(&self, value: f64) -> Ordering {
        (value > self.high).cmp(&(value < self.low))
    }
}

impl ColumnStats {
    /// The statistics of finite `values` and a further number of `zeros`.
    pub(super) fn new(mut values: Vec<f64>, mut zeros: usize) -> Self {
        // Zeros stay apart only where they are the median, and so cannot be outliers.
        if zeros <= values.len() {
            values.resize(values.len() + std::mem::take(&mut zeros), 0.0);
        }
        let mut extremes = None;
        if values.len() + zeros >= FEWEST {
            extremes = drop_outliers(&mut values, zeros);
        }
        let (low, high) = range(&values, zeros);
        if low > high {
            return Self::default();
        }
        let mut stats = Self {
            mean: low,
            deviation: 0.0,
            low,
            high,
            extremes,
        };
        if !differ_by_rounding(low, high) {
            (stats.mean, stats.deviation) = moments(&values, zeros, low, high);
        }
        stats
    }

    /// `None` if the `column` has no outliers.
    pub(super) fn inliers(&self, column: usize) -> Option<Inliers> {
        let (low, high) = (self.low, self.high);
        self.extremes.map(|_| Inliers { column, low, high })
    }

    /// The range to clamp the values to, if a standardised distance could otherwise overflow.
    pub(super) fn bounds(&self) -> Option<(f64, f64)> {
        let ((least, greatest), reach) = (self.extremes?, FARTHEST * self.deviation);
        let (low, high) = (self.mean - reach, self.mean + reach);
        (reach > 0.0 && (least < low || greatest > high)).then_some((low, high))
    }

    /// The reciprocal of the standard deviation, or 0 for a constant column.
    pub(super) fn standardizing(&self) -> Result<f64> {
        match self.deviation.recip() {
            _ if self.deviation == 0.0 => Ok(0.0),
            scale if scale.is_finite() => Ok(scale),
            _ => Err(Error::OutOfRange {
                quantity: "the standard deviation of a column",
                remedy: "rescale the columns",
            }),
        }
    }
}

/// The typical distance is the 90th percentile among the values that differ from the median, so a
/// column of mostly zeros is judged by the rest. The least and the greatest value count once each,
/// so a sentinel may be common. Returns those two if any value is dropped.
fn drop_outliers(values: &mut Vec<f64>, zeros: usize) -> Option<(f64, f64)> {
    let (low, high) = range(values, zeros);
    let median = match zeros {
        0 => select(values.len() / 2, values),
        _ => 0.0,
    };
    let distance = |value: f64| (value - median).abs();
    let inner = values.iter().filter(|&&value| low < value && value < high);
    let differing = (inner.chain([&low, &high])).filter(|&&v| !differ_by_rounding(v, median));
    let mut distances = Vec::with_capacity(values.len() + 2);
    distances.extend(differing.map(|&value| distance(value)));
    let last = distances.len().checked_sub(1)?;
    let decile = last - last.div_ceil(10);
    // In most columns too many values are near the ends for any to be an outlier.
    let farthest = distance(low).max(distance(high));
    if distances.iter().filter(|&&d| FENCE * d < farthest).count() > decile {
        let fence = FENCE * select(decile, &mut distances);
        values.retain(|&value| distance(value) <= fence);
        return (farthest > fence).then_some((low, high));
    }
    None
}

/// The value that sorting would put at `rank`.
fn select(rank: usize, values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

fn range(values: &[f64], zeros: usize) -> (f64, f64) {
    let start = match zeros {
        0 => (f64::INFINITY, f64::NEG_INFINITY),
        _ => (0.0, 0.0),
    };
    let (low, high) = values.iter().fold(start, |(low, high), &value| {
        (
            if value < low { value } else { low },
            if value > high { value } else { high },
        )
    });
    // Adding 0 makes the two zeros one.
    (low + 0.0, high + 0.0)
}

/// Whether two values are a few roundings apart: those of `f64`, or those of `f32` if one is a
/// fraction that has been through that type. Large whole numbers, such as times, are exact.
#[inline]
fn differ_by_rounding(a: f64, b: f64) -> bool {
    let (apart, size) = ((a - b).abs(), a.abs());
    let is_single = |value: f64| f64::from(value as f32) == value && value.fract() != 0.0;
    let precision = || match is_single(a) || is_single(b) {
        true => Precision::Single,
        false => Precision::Double,
    };
    // The first test is cheap, and settles nearly every pair.
    apart <= 4.0 * f64::from(f32::EPSILON) * size && apart <= precision().rounding_error(a)
}

/// The mean and the standard deviation. It works on halves, whose range cannot overflow.
fn moments(values: &[f64], zeros: usize, low: f64, high: f64) -> (f64, f64) {
    let unit = float::power_of_two_below(high / 2.0 - low / 2.0);
    let per_unit = unit.recip();
    let steps = |value: f64| ((value / 2.0 - low / 2.0) * per_unit * STEPS) as i64 as u64;
    let (mut sum, mut squares) = (0_u128, 0_u128);
    if zeros > 0 {
        sum = u128::from(steps(0.0)) * zeros as u128;
        squares = u128::from(steps(0.0)) * sum;
    }
    for &value in values {
        let steps = u128::from(steps(value));
        sum += steps;
        squares += steps * steps;
    }
    // Centring on the whole part of the mean is exact, and leaves nothing that could cancel.
    let count = (values.len() + zeros) as u128;
    let (whole, rest) = (sum / count, sum % count);
    let centered = (squares - whole * (sum + rest)) as f64 / count as f64;
    let fraction = rest as f64 / count as f64;
    let deviation = (centered - fraction * fraction).sqrt();
    let mean = low / 2.0 + (whole as f64 + fraction) / STEPS * unit;
    (2.0 * mean, 2.0 * deviation / STEPS * unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_zeros_of_a_sparse_column_cost_no_time() {
        let rows = 1 << 30;
        let stats = ColumnStats::new(vec![3.0], rows - 1);
        assert_eq!(stats.mean, 3.0 / rows as f64);
        assert!((stats.deviation * 32768.0 - 3.0).abs() < 1e-8);
    }

    #[test]
    fn zeros_count_the_same_written_out() {
        let values = [0.3, -1.7, 2.9, 0.4, -9999.0];
        for zeros in 0..12 {
            let written = [&vec![0.0; zeros][..], &values].concat();
            let both = [
                ColumnStats::new(values.to_vec(), zeros),
                ColumnStats::new(written, 0),
            ];
            assert_eq!(format!("{:?}", both[0]), format!("{:?}", both[1]));
            assert_eq!((both[0].low, both[0].high), (-1.7, 2.9));
        }
    }
}
