//! The spread of a column within a class.

use crate::Float;
use crate::base::input::Matrix;

/// The standard deviation of a column over the non-empty `rows`, dividing by their number. It is
/// exactly 0 for a constant column, and neither overflows nor underflows on the way.
pub(super) fn deviation<F: Float>(x: &Matrix<'_, F>, rows: &[usize], column: usize) -> f64 {
    let values: Vec<f64> = rows
        .iter()
        .map(|&row| x.row(row)[column].to_f64())
        .collect();
    let low = values.iter().copied().fold(f64::INFINITY, f64::min);
    let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if low == high {
        return 0.0;
    }
    let middle = low.midpoint(high);
    let unit = (high - middle).max(middle - low);
    let scaled = || values.iter().map(|value| (value - middle) / unit);
    let mean = scaled().sum::<f64>() / values.len() as f64;
    let squares: f64 = scaled().map(|value| (value - mean) * (value - mean)).sum();
    unit * (squares / values.len() as f64).sqrt()
}
