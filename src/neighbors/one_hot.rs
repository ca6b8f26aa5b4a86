//! Points with their categories as dummy columns, for the methods that need plain geometry.

use super::points::Points;
use crate::Result;
use crate::base::input::Matrix;
use crate::base::memory;

/// The most dummy columns of one category. Further levels share them, so memory stays linear.
const WIDTH: usize = 24;

/// The squared distance between two of these points is at most the exact one, and at most
/// `shortfall` below it.
pub(super) struct OneHot {
    x: Matrix<'static, f64>,
    scales: Vec<f64>,
    pub(super) shortfall: f64,
}

impl OneHot {
    /// `None` if the points have no categories.
    pub(super) fn new(points: Points<'_>) -> Result<Option<Self>> {
        const WHAT: &str = "the rows to search";
        if points.numeric == points.columns() {
            return Ok(None);
        }
        let (mut scales, mut shortfall) = (points.scales[..points.numeric].to_vec(), 0.0);
        let mut categories = Vec::new();
        for (column, scale) in points.scales.iter().enumerate().skip(points.numeric) {
            let mut levels = memory::collect(WHAT, points.x.rows().map(|row| row[column]))?;
            levels.sort_unstable_by(f64::total_cmp);
            levels.dedup();
            levels.shrink_to_fit();
            if levels.len() > WIDTH {
                shortfall += scale * scale;
            }
            let start = scales.len();
            scales.resize(
                start + levels.len().min(WIDTH),
                scale * std::f64::consts::FRAC_1_SQRT_2,
            );
            categories.push((start, levels));
        }
        let mut values = memory::filled(
            WHAT,
            memory::area(WHAT, points.x.nrows(), scales.len())?,
            0.0,
        )?;
        for (out, row) in values.chunks_mut(scales.len()).zip(points.x.rows()) {
            let (numbers, codes) = row.split_at(points.numeric);
            out[..numbers.len()].copy_from_slice(numbers);
            for (&code, (start, levels)) in codes.iter().zip(&categories) {
                out[start + levels.partition_point(|&level| level < code) % WIDTH] = 1.0;
            }
        }
        Ok(Some(Self {
            x: Matrix::from_values(values, scales.len()),
            scales,
            shortfall,
        }))
    }

    /// About how many columns `points` would have here.
    pub(super) fn columns_for(points: Points<'_>) -> usize {
        points.numeric + (points.columns() - points.numeric) * WIDTH / 2
    }

    pub(super) fn points<'a>(&'a self, like: Points<'a>) -> Points<'a> {
        Points {
            x: &self.x,
            scales: &self.scales,
            numeric: self.scales.len(),
            ..like
        }
    }
}
