//! Rows converted to `f32`, and the bound on the exact distance that this gives.
//!
//! A row's coordinates are its scaled offsets from a typical row, in units of a typical distance.
//! With u = 2⁻²⁴, rounding moves a row r by at most u‖r‖ ≤ u(‖q‖ + D), where q is the query and D
//! their true distance. A sum of d squares adds a relative error of (d + 2)u. So the root of a
//! computed sum and the root of the exact one are each at most (1 + ρ) times the other, plus a,
//! for ρ = (d + 8)u and a = 3u‖q‖ and a floor for what underflows.
//!
//! A row as near as one with the sum s thus has a root of at most (1 + ρ)²√s + (2 + ρ)a, and
//! (x + y)² ≤ (1 + η)x² + (1 + 1/η)y² turns that into a *cutoff* that is linear in s.

use crate::neighbors::points::{Points, sample, squared_mixed};

const UNIT_ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;
const ETA: f64 = 1.0 / 1024.0;
/// Smaller coordinates become 0, which keeps slow subnormal numbers out of the sums.
const TINY: f64 = 1e-12;
/// Larger coordinates are clamped to this. That only shortens distances.
const HUGE: f64 = 1e15;
/// A cutoff or a squared norm below this is not affected by a clamped coordinate.
pub(super) const TRUSTED: f32 = 1e28;
/// With more columns a sum could overflow, and ρ is no longer small.
const MAX_COLUMNS: usize = 1 << 16;
const SAMPLE: usize = 15;

#[derive(Debug)]
pub(super) struct Frame {
    origin: Vec<f64>,
    /// Each numeric column's scale, over the typical distance.
    factors: Vec<f64>,
    /// The same for each categorical column, whose codes are kept as they are.
    pub(super) weights: Vec<f32>,
    pub(super) slope: f32,
    /// What turns a sum of the points into one of the frame.
    per_squared: f64,
    tie_width: f64,
    floor: f64,
}

impl Frame {
    /// A frame around `rows`, unless `f32` cannot hold the points.
    pub(super) fn new(points: Points<'_>, rows: &[u32]) -> Option<Self> {
        let sample: Vec<u32> = sample(rows, SAMPLE).copied().collect();
        let mut origin = points.median(&sample);
        let sum =
            |&row: &u32| squared_mixed(points.row(row), &origin, points.scales, points.numeric);
        let mut apart: Vec<f64> = sample.iter().map(sum).collect();
        apart.retain(|squared| squared.is_normal());
        apart.sort_unstable_by(f64::total_cmp);
        let typical = apart
            .get(apart.len() / 2)
            .map_or(1.0, |squared| squared.sqrt());
        origin.truncate(points.numeric);

        let mut factors: Vec<f64> = points.scales.iter().map(|scale| scale / typical).collect();
        let is_held = |(factor, scale): (&f64, &f64)| factor.is_normal() || *scale == 0.0;
        // No offset from such an origin overflows.
        let fits = origin.iter().all(|value| value.abs() < 1e290)
            && factors.iter().zip(points.scales).all(is_held)
            && points.columns() <= MAX_COLUMNS
            && (points.numeric == points.columns()
                || rows.iter().all(|&row| holds_codes(points, row)));
        let columns = points.columns() as f64;
        let growth = 1.0 + (columns + 8.0) * UNIT_ROUNDOFF;
        fits.then(|| Self {
            weights: factors.drain(points.numeric..).map(narrow).collect(),
            origin,
            factors,
            // The fifth power covers the rounding of the cutoff itself.
            slope: (growth.powi(5) * (1.0 + ETA)) as f32,
            per_squared: (typical * typical).recip(),
            // Sums that differ by less may give one distance, once the mismatches are added.
            tie_width: 4.0 * points.sums_at(points.mismatches.add_to(0.0))[1],
            floor: 3.0 * TINY * columns.sqrt() + 2.0 * points.rounding().widen(0.0) / typical,
        })
    }

    #[inline(always)]
    pub(super) fn convert(&self, row: &[f64], out: &mut [f32]) {
        let (numbers, codes) = out.split_at_mut(self.origin.len());
        let columns = row.iter().zip(&self.origin).zip(&self.factors);
        for (out, ((value, origin), factor)) in numbers.iter_mut().zip(columns) {
            *out = narrow((value - origin) * factor);
        }
        for (out, &code) in codes.iter_mut().zip(&row[self.origin.len()..]) {
            *out = code as f32;
        }
    }

    /// The cutoff at a sum s is `slope` × s plus this, which is infinite for a query too far out.
    #[inline(always)]
    pub(super) fn intercept(&self, query: &[f32]) -> f32 {
        let norm: f32 = query[..self.origin.len()].iter().map(|v| v * v).sum();
        if norm >= TRUSTED {
            return f32::INFINITY;
        }
        let error = 3.0 * UNIT_ROUNDOFF * f64::from(norm.sqrt()) + self.floor;
        (4.1 * (1.0 + 1.0 / ETA) * error * error + self.tie_width * self.per_squared) as f32
    }

    /// A sum over the points' columns, in this frame's units.
    #[inline(always)]
    pub(super) fn convert_sum(&self, sum: f64) -> f32 {
        (sum * self.per_squared) as f32
    }
}

/// Whether `f32` holds the row's category codes exactly.
#[inline(always)]
pub(super) fn holds_codes(points: Points<'_>, row: u32) -> bool {
    let codes = &points.row(row)[points.numeric..];
    codes.iter().all(|&code| f64::from(code as f32) == code)
}

#[inline(always)]
fn narrow(value: f64) -> f32 {
    let value = if value.abs() < TINY { 0.0 } else { value };
    value.clamp(-HUGE, HUGE) as f32
}
