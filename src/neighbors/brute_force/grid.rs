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
    rounding: Rounding,
}

impl Grid {
    /// The finest grid that holds `ball`. Its gates hold only for blocks that it has `admit`ted.
    pub(super) fn new(points: Points<'_>, ball: &Ball) -> Self {
        // Rounding adds at most √d / 2 to a norm, and never more than doubles it.
        let room = (MAX_NORM - (points.columns() as f64).sqrt() / 2.0).max(MAX_NORM / 2.0);
        Self {
            steps_per_unit: room / ball.radius,
            margin: 0.0,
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
        self.gate(self.rounding.widen(farthest))
    }

    #[inline(always)]
    fn gate(&self, deciding: f64) -> i32 {
        let steps = self.rounding.widen(deciding) * self.steps_per_unit + self.margin;
        (steps * steps / 2.0 + 2.0).min(OPEN.into()) as i32
    }
}
