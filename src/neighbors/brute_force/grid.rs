//! Rows rounded to a grid of 16-bit integers, and what their distance there proves.
//!
//! Let u be a row's offset from the centre in grid steps, q its rounding, and h = ⌈‖q‖² / 2⌉. The
//! *gap* of two rows is h + h′ − q · q′. It is computed without error, and
//!
//! ```text
//! 2 gap − 2  ≤  ‖q − q′‖²  ≤  2 gap.
//! ```
//!
//! By the triangle inequality ‖u − u′‖ is within ‖u − q‖ + ‖u′ − q′‖ of ‖q − q′‖. Those residuals
//! are measured while rounding, and the `margin` is twice the largest. [`Rounding`] then links the
//! true distance ‖u − u′‖ to the deciding one.
//!
//! No ‖q‖ exceeds 23,000. So each coordinate fits an `i16`, each partial sum of q · q′ is at most
//! 23,000² in size by Cauchy–Schwarz, and no gap exceeds 2 × 23,000² + 1, which is below [`OPEN`].

use super::groups::Ball;
use crate::Result;
use crate::base::memory;
use crate::neighbors::points::{Points, Rounding};

const MAX_NORM: f64 = 22_999.0;
/// A gate that every pair of rows passes.
pub(super) const OPEN: i32 = 1_060_000_000;
/// The h of a lane with no row. It passes no gate, and two of them do not overflow.
const PADDING: i32 = 1_070_000_000;
/// The rows that are stored side by side.
pub(super) const PANEL: usize = 32;

/// One `i32` for each row of a panel.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Strip(pub(super) [i32; PANEL]);

/// A few panels of rounded rows.
#[derive(Debug)]
pub(super) struct Block {
    pub(super) rows: Vec<u32>,
    /// For each panel, the rows' −h and then their coordinates, two columns to a strip.
    strips: Vec<Strip>,
    strips_per_panel: usize,
    residual: f64,
}

impl Block {
    #[inline(always)]
    pub(super) fn panels(&self) -> std::slice::ChunksExact<'_, Strip> {
        self.strips.chunks_exact(self.strips_per_panel)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Grid {
    steps_per_unit: f64,
    margin: f64,
    shortfall: f64,
    rounding: Rounding,
}

impl Grid {
    /// The finest grid that holds `ball`. Its gates hold only for blocks that it has `admit`ted.
    pub(super) fn new(points: Points<'_>, ball: &Ball, shortfall: f64) -> Self {
        // Rounding adds at most √d / 2 to a norm, and never more than doubles it.
        let room = (MAX_NORM - (points.columns() as f64).sqrt() / 2.0).max(MAX_NORM / 2.0);
        Self {
            steps_per_unit: room / ball.radius,
            margin: 0.0,
            shortfall,
            rounding: points.rounding(),
        }
    }

    /// Rounds rows that lie in the ball around `center`.
    #[inline(always)]
    pub(super) fn round(&self, points: Points<'_>, center: &[f64], rows: &[u32]) -> Result<Block> {
        // Adding this leaves the nearest integer in a float's low bits.
        const SHIFT: f64 = 1.5 * (1_u64 << 52) as f64;
        let pairs = points.columns().div_ceil(2);
        let len = rows.len().div_ceil(PANEL) * (pairs + 1);
        let mut strips = memory::filled("the rounded rows", len, Strip([0; PANEL]))?;
        let mut rounded = vec![0_i16; 2 * pairs];
        let mut errors = vec![0_f32; points.columns().next_multiple_of(8)];
        let mut largest = 0_f32;
        for (panel, rows) in strips.chunks_mut(pairs + 1).zip(rows.chunks(PANEL)) {
            panel[0] = Strip([-PADDING; PANEL]);
            for (lane, &row) in rows.iter().enumerate() {
                let inputs = points.row(row).iter().zip(center).zip(points.scales);
                let outputs = rounded.iter_mut().zip(&mut errors);
                for (((value, center), scale), (rounded, error)) in inputs.zip(outputs) {
                    let steps = (value - center) * scale * self.steps_per_unit;
                    *rounded = (steps + SHIFT).to_bits() as i16;
                    *error = (steps - (steps + SHIFT - SHIFT)) as f32;
                }
                let norm: i32 = rounded.iter().map(|&q| i32::from(q) * i32::from(q)).sum();
                panel[0].0[lane] = -((norm + 1) / 2);
                for (strip, [low, high]) in panel[1..].iter_mut().zip(rounded.as_chunks().0) {
                    strip.0[lane] = i32::from(*high) << 16 | i32::from(*low as u16);
                }
                let mut sums = [0_f32; 8];
                for errors in errors.as_chunks::<8>().0 {
                    sums = std::array::from_fn(|i| sums[i] + errors[i] * errors[i]);
                }
                largest = largest.max(sums.iter().sum());
            }
        }
        // The factor covers the sum in `f32`; 1e-6 covers the three roundings of `steps`, which
        // move u by less than 23,000 × 2ε.
        let factor = (1.0 + f64::from(f32::EPSILON)).powf(errors.len() as f64 + 16.0);
        let worst = (points.columns() as f64).sqrt() / 2.0;
        Ok(Block {
            rows: rows.to_vec(),
            strips,
            strips_per_panel: pairs + 1,
            residual: (f64::from(largest).sqrt() * factor).min(worst) + 1e-6,
        })
    }

    pub(super) fn admit(&mut self, block: &Block) {
        self.margin = self.margin.max(2.0 * block.residual);
    }

    /// The largest gap to a row whose deciding squared distance is at most `limit`.
    #[inline(always)]
    pub(super) fn gate_at_limit(&self, limit: f64) -> i32 {
        self.gate(limit.sqrt())
    }

    /// The largest gap to a row that may be as near, by the deciding distance, as one at `gap`.
    #[inline(always)]
    pub(super) fn gate_at_gap(&self, gap: i32) -> i32 {
        let farthest = ((2.0 * f64::from(gap)).sqrt() + self.margin) / self.steps_per_unit;
        let farthest = if self.shortfall > 0.0 {
            (farthest * farthest + self.shortfall).sqrt()
        } else {
            farthest
        };
        self.gate(self.rounding.widen(farthest))
    }

    #[inline(always)]
    fn gate(&self, deciding: f64) -> i32 {
        let steps = self.rounding.widen(deciding) * self.steps_per_unit + self.margin;
        (steps * steps / 2.0 + 2.0).min(OPEN.into()) as i32
    }
}

// A bound that is a little too tight spoils a search only on rare data, so each is checked here.
#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::base::input::Matrix;
    use crate::base::seed::Stream;
    use crate::neighbors::lanes::InstructionSet;
    use crate::neighbors::points::deciding;

    const ROWS: usize = 40;

    /// A row's h and q.
    fn unpack(block: &Block, row: usize) -> (i64, Vec<i64>) {
        let panel = block.panels().nth(row / PANEL).unwrap();
        let pairs = panel[1..].iter().map(|strip| strip.0[row % PANEL]);
        let q = pairs.flat_map(|pair| [i64::from(pair as i16), i64::from(pair >> 16)]);
        (-i64::from(panel[0].0[row % PANEL]), q.collect())
    }

    fn dot(a: &[i64], b: &[i64]) -> i64 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    /// Checks the module's claims on a ball `slack` times as wide as the rows need.
    fn check(columns: usize, slack: f64) {
        let mut stream = Stream::new(columns as u64, &[]);
        let x = Array2::from_shape_simple_fn((ROWS, columns), || stream.unit());
        let scales: Vec<f64> = (0..columns).map(|_| 0.5 + 3.0 * stream.unit()).collect();
        let points = Points {
            x: &Matrix::finite("x", x.view()).unwrap(),
            scales: &scales,
            ranks: &[],
            numeric: columns,
            simd: InstructionSet::all().into_iter().next().unwrap(),
        };
        let rows: Vec<u32> = (0..ROWS as u32).collect();
        let center = vec![0.5; columns];
        let from_center = |&row: &u32| deciding(points.row(row), &center, &scales).sqrt();
        let radius = slack * rows.iter().map(from_center).fold(0.0, f64::max);
        let ball = Ball { center, radius };
        let mut grid = Grid::new(points, &ball, 0.0);
        let block = grid.round(points, &ball.center, &rows).unwrap();
        grid.admit(&block);
        assert!((22_900.0..23_000.0).contains(&(grid.steps_per_unit * radius)));
        assert_eq!(unpack(&block, ROWS).0, i64::from(PADDING));

        let (mut residual, mut pairs) = (0.0_f64, Vec::new());
        for a in 0..ROWS {
            let (h, q) = unpack(&block, a);
            assert!(dot(&q, &q) <= 23_000 * 23_000);
            assert!((0..=1).contains(&(2 * h - dot(&q, &q))));
            let u = |j: usize| (x[[a, j]] - 0.5) * scales[j] * grid.steps_per_unit;
            let errors = (0..columns).map(|j| u(j) - q[j] as f64);
            assert!(errors.clone().all(|error| error.abs() <= 0.5));
            residual = residual.max(errors.fold(0.0, f64::hypot));
            for b in 0..a {
                let (other_h, other_q) = unpack(&block, b);
                let squared = deciding(points.row(rows[a]), points.row(rows[b]), &scales);
                pairs.push((squared, (h + other_h - dot(&q, &other_q)) as i32));
            }
        }
        assert!((1e-7..1e-4).contains(&(grid.margin - 2.0 * residual)));

        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut largest_gap = 0;
        for (squared, gap) in pairs {
            largest_gap = gap.max(largest_gap);
            assert!(largest_gap <= grid.gate_at_limit(squared));
            assert!(largest_gap <= grid.gate_at_gap(gap));
            // The gates must also allow for the worst rounding, which these rows need not have.
            let allows = |gate: i32, steps: f64| {
                let worst = ((steps * steps / 2.0 + 1.0) as i32).min(OPEN);
                (worst..=worst + 2).contains(&gate)
            };
            let steps = squared.sqrt() * grid.steps_per_unit;
            assert!(allows(grid.gate_at_limit(squared), steps + grid.margin));
            let steps = (2.0 * f64::from(gap)).sqrt() + grid.margin;
            assert!(allows(grid.gate_at_gap(gap), steps + grid.margin));
        }
        assert_eq!(grid.gate_at_limit(f64::INFINITY), OPEN);
    }

    #[test]
    fn the_bounds_hold_on_fine_and_coarse_grids() {
        for columns in [1, 2, 3, 9, 40] {
            for slack in [1.0, 100.0, 5000.0] {
                check(columns, slack);
            }
        }
    }
}
