//! Rows quantised to 16-bit integers, and the bounds on their distance that this gives.
//!
//! Let u be a row's offset from the centre, and h = ‖u‖² / 2. Half the squared distance of two rows
//! is G = h + h′ − u · u′. Each row has its own step s, and q is u / s rounded to integers. If no
//! ‖u / s‖ exceeds N and no ‖u / s − q‖ exceeds e, then by Cauchy–Schwarz
//!
//! ```text
//! |u · u′ − s s′ (q · q′)|  ≤  s s′ E,    where the slack E = e (2N + e).
//! ```
//!
//! So h + h′ − s s′ (q · q′ + E) is a lower bound on G, and adding 2 s s′ E gives an upper bound.
//! The error is in proportion to both rows' lengths, so a long row can still tell short ones apart.
//!
//! The integer product is exact: e ≤ √d / 2 and N ≤ 46,300 − √d, so |q · q′| + E ≤ (N + 2e)² fits
//! an `i32`. The rest is computed in `f32`, whose roundings add up to less than 4ε (h + h′).
//! Lowering h by 8ε of itself covers them. [`Rounding`] links G to the exact distance.

use super::groups::Ball;
use crate::Result;
use crate::base::memory;
use crate::neighbors::points::{Points, Rounding};

const MAX_NORM: f64 = 46_300.0;
/// The kernel adds two coordinates in 16 bits.
const MAX_COORDINATE: f64 = 16_383.0;
/// The ball's radius in the units of u. With [`MIN_STEP`], it keeps all products normal in `f32`.
const RADIUS: f64 = (1_u64 << 50) as f64;
const MIN_STEP: f64 = 1.0 / (1_u64 << 55) as f64;
/// A smaller h is stored as 0.
const MIN_HALF: f64 = 1e-30;
const EPSILON: f64 = f32::EPSILON as f64;

/// The cutoff that every pair of rows passes.
pub(super) const OPEN: i32 = f32::MAX.to_bits() as i32;
/// The number of rows that are stored side by side.
pub(super) const PANEL: usize = 32;

/// The number of queries that are compared with a block at a time.
pub(super) const BATCH: usize = 8;

/// One 32-bit word for each row of a panel.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Strip(pub(super) [i32; PANEL]);

impl Strip {
    /// The words of the batch that starts at a block's row `first`.
    #[inline(always)]
    pub(super) fn batch(&self, first: usize) -> [i32; BATCH] {
        self.0.as_chunks().0[first % PANEL / BATCH]
    }
}

/// Four columns of a batch.
pub(super) type BatchColumns = [[i32; BATCH]; 2];

/// The strips of a panel. A lane with no row has an infinite h, and so passes no cutoff.
#[derive(Clone, Copy)]
pub(super) struct PanelStrips<'a> {
    /// The bits of the lowered h.
    pub(super) halves: &'a Strip,
    /// The bits of s.
    pub(super) steps: &'a Strip,
    /// Minus the row's own term in Winograd's inner product: see `kernel`.
    pub(super) own_terms: &'a Strip,
    /// The coordinates q, two columns to a strip.
    pub(super) coordinates: &'a [[Strip; 2]],
}

const HEADER: usize = 3;

/// A few panels of quantised rows.
#[derive(Debug)]
pub(super) struct Block {
    pub(super) rows: Vec<u32>,
    strips: Vec<Strip>,
    strips_per_panel: usize,
    /// Empty unless the rows are queries.
    pub(super) batches: Vec<BatchColumns>,
    /// N and e for these rows.
    norm: f64,
    residual: f64,
}

impl Block {
    #[inline(always)]
    pub(super) fn panels(&self) -> impl ExactSizeIterator<Item = PanelStrips<'_>> {
        let panels = self.strips.chunks_exact(self.strips_per_panel);
        panels.map(|strips| PanelStrips {
            halves: &strips[0],
            steps: &strips[1],
            own_terms: &strips[2],
            coordinates: strips[HEADER..].as_chunks().0,
        })
    }

    /// Copies the coordinates batch by batch, so that a batch fits the first-level cache.
    pub(super) fn with_batches(self) -> Result<Self> {
        let mut batches =
            memory::with_capacity("the quantised rows", self.strips.len() * PANEL / BATCH / 2)?;
        for panel in self.panels() {
            for first in (0..PANEL).step_by(BATCH) {
                let columns = panel.coordinates.iter();
                batches.extend(columns.map(|[a, b]| [a.batch(first), b.batch(first)]));
            }
        }
        Ok(Self { batches, ..self })
    }

    /// Each row's lowered h.
    pub(super) fn halves(&self) -> Vec<f32> {
        let bits = self.panels().flat_map(|panel| panel.halves.0);
        bits.map(from_bits).collect()
    }
}

/// Bounds and cutoffs are held as the bits of an `f32`. No cutoff is negative, so comparing the
/// bits as integers compares the values.
#[inline(always)]
pub(super) fn from_bits(bits: i32) -> f32 {
    f32::from_bits(bits as u32)
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Quantizer {
    /// The length in the units of u of a distance of 1.
    unit: f64,
    /// E.
    pub(super) slack: i32,
    shortfall: f64,
    rounding: Rounding,
}

impl Quantizer {
    /// A quantiser for rows in `ball`. It gives no bounds until [`for_blocks`](Self::for_blocks).
    pub(super) fn new(points: Points<'_>, ball: &Ball, shortfall: f64) -> Self {
        Self {
            unit: RADIUS / ball.radius,
            slack: 0,
            shortfall,
            rounding: points.rounding(),
        }
    }

    /// Quantises rows that lie in the ball around `center`.
    #[inline(always)]
    pub(super) fn block(&self, points: Points<'_>, center: &[f64], rows: &[u32]) -> Result<Block> {
        // Adding this leaves the nearest integer in a float's low bits.
        const SHIFT: f64 = 1.5 * (1_u64 << 52) as f64;
        let columns = points.columns();
        let strips_per_panel = HEADER + 2 * columns.div_ceil(4);
        let len = rows.len().div_ceil(PANEL) * strips_per_panel;
        let mut strips = memory::filled("the quantised rows", len, Strip([0; PANEL]))?;
        let mut offsets = vec![0.0; columns.next_multiple_of(8)];
        let mut rounded = vec![0_i16; offsets.len()];
        let per_norm = (MAX_NORM - (columns as f64).sqrt()).recip();
        let (mut norm, mut residual) = (0.0_f64, 0.0_f64);
        for (panel, rows) in strips.chunks_mut(strips_per_panel).zip(rows.chunks(PANEL)) {
            panel[0] = Strip([f32::INFINITY.to_bits() as i32; PANEL]);
            for (lane, &row) in rows.iter().enumerate() {
                let inputs = points.row(row).iter().zip(center).zip(points.scales);
                for (((value, center), scale), offset) in inputs.zip(&mut offsets) {
                    *offset = (value - center) * scale * self.unit;
                }
                let (squared, largest) = squared_norm_and_largest(&offsets);
                let step = (squared.sqrt() * per_norm).max(largest * MAX_COORDINATE.recip());
                let step = step.max(MIN_STEP) as f32;
                let per_step = f64::from(step).recip();
                for (offset, rounded) in offsets.iter_mut().zip(&mut rounded) {
                    let steps = *offset * per_step;
                    *rounded = (steps + SHIFT).to_bits() as i16;
                    *offset = steps - (steps + SHIFT - SHIFT);
                }
                norm = norm.max(squared * per_step * per_step);
                residual = residual.max(squared_norm_and_largest(&offsets).0);

                let half = squared / 2.0 * (1.0 - 8.0 * EPSILON);
                let half = if half < MIN_HALF { 0.0 } else { half as f32 };
                panel[0].0[lane] = half.to_bits() as i32;
                panel[1].0[lane] = step.to_bits() as i32;
                let mut own_term = 0;
                let pairs = panel[HEADER..].as_chunks_mut().0.iter_mut();
                for ([first, second], &[a, b, c, d]) in pairs.zip(rounded.as_chunks().0) {
                    first.0[lane] = i32::from(b) << 16 | i32::from(a as u16);
                    second.0[lane] = i32::from(d) << 16 | i32::from(c as u16);
                    own_term -= i32::from(a) * i32::from(c) + i32::from(b) * i32::from(d);
                }
                panel[2].0[lane] = own_term;
            }
        }
        Ok(Block {
            rows: rows.to_vec(),
            strips,
            strips_per_panel,
            batches: Vec::new(),
            norm: norm.sqrt(),
            residual: residual.sqrt(),
        })
    }

    /// Sets the slack, so that the bounds hold for any two rows of `blocks`.
    pub(super) fn for_blocks(self, blocks: &[Block]) -> Self {
        let most = |of: fn(&Block) -> f64| blocks.iter().map(of).fold(0.0, f64::max);
        let (norm, residual) = (most(|block| block.norm), most(|block| block.residual));
        // The factor and the 2 cover the roundings of N, e and the slack's own products.
        let slack = residual * (2.0 * norm + residual) * 1.0001 + 2.0;
        Self {
            slack: slack as i32,
            ..self
        }
    }

    /// The upper bound of two rows, from their lower bound and their steps.
    #[inline(always)]
    pub(super) fn upper(&self, lower: i32, [ours, theirs]: [i32; 2]) -> i32 {
        let width = 2.0 * self.slack as f32 * from_bits(ours);
        (from_bits(lower) + width * from_bits(theirs)).to_bits() as i32
    }

    /// The largest lower bound of a row whose exact squared distance is at most `limit`.
    #[inline(always)]
    pub(super) fn cutoff_at_limit(&self, limit: f64) -> i32 {
        if limit < f64::MAX {
            self.cutoff(limit.sqrt())
        } else {
            OPEN
        }
    }

    /// The largest lower bound of a row that may be as near to a query as a row with the bound
    /// `upper`. `half` is the query's h.
    #[inline(always)]
    pub(super) fn cutoff_at_upper(&self, upper: i32, half: f32) -> i32 {
        // The bound may be short by 16ε (h + h′), and h′ ≤ 2h + 2G.
        let upper = f64::from(from_bits(upper.max(0))) + 64.0 * EPSILON * f64::from(half);
        let upper = upper * (1.0 + 64.0 * EPSILON) + 4.0 * MIN_HALF;
        let mut farthest = (2.0 * upper).sqrt() / self.unit;
        if self.shortfall > 0.0 {
            farthest = (farthest * farthest + self.shortfall).sqrt();
        }
        self.cutoff(self.rounding.widen(farthest))
    }

    #[inline(always)]
    fn cutoff(&self, distance: f64) -> i32 {
        let length = self.rounding.widen(distance) * self.unit;
        let cutoff = length * length * (0.5 + EPSILON) + MIN_HALF;
        ((cutoff as f32).to_bits() as i32).min(OPEN)
    }
}

/// The squared norm and the largest magnitude of a multiple of eight values.
#[inline(always)]
fn squared_norm_and_largest(values: &[f64]) -> (f64, f64) {
    let larger = |a: f64, b: f64| if a > b { a } else { b };
    let (mut sums, mut largest) = ([0.0; 8], [0.0; 8]);
    for values in values.as_chunks::<8>().0 {
        for lane in 0..8 {
            sums[lane] += values[lane] * values[lane];
            largest[lane] = larger(largest[lane], values[lane].abs());
        }
    }
    (sums.iter().sum(), largest.into_iter().fold(0.0, larger))
}

// A bound that is a little too tight spoils a search only on rare data, so each is checked here.
#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::base::input::Matrix;
    use crate::base::seed::Stream;

    const ROWS: usize = 40;

    /// A row's lowered h, the bits of its step, and its q.
    fn unpack(block: &Block, row: usize) -> (f32, i32, Vec<i64>) {
        let (panel, lane) = (block.panels().nth(row / PANEL).unwrap(), row % PANEL);
        let pairs = panel.coordinates.as_flattened().iter();
        let pairs = pairs.map(|strip| strip.0[lane]);
        let q = pairs.flat_map(|pair| [i64::from(pair as i16), i64::from(pair >> 16)]);
        let half = from_bits(panel.halves.0[lane]);
        (half, panel.steps.0[lane], q.collect())
    }

    /// Checks every pair's bounds, and returns the largest width of a pair's bounds over h + h′.
    fn check(x: &Array2<f64>) -> f64 {
        let (matrix, scales) = (Matrix::finite("x", x.view()).unwrap(), vec![1.5; x.ncols()]);
        let points = Points::plain(&matrix, &scales, &[]);
        let rows: Vec<u32> = (0..ROWS as u32).collect();
        let center = vec![0.0; x.ncols()];
        let radius = crate::base::float::max(&points.distances(&rows, &center));
        let ball = Ball { center, radius };
        let quantizer = Quantizer::new(points, &ball, 0.0);
        let blocks = [quantizer.block(points, &ball.center, &rows).unwrap()];
        let (quantizer, block) = (quantizer.for_blocks(&blocks), &blocks[0]);
        assert_eq!(unpack(block, ROWS).0, f32::INFINITY);

        let mut widest = 0.0_f64;
        for (a, b) in (0..ROWS).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            let ((h, s, q), (other_h, other_s, other_q)) = (unpack(block, a), unpack(block, b));
            assert!(q.iter().all(|q| q.abs() <= MAX_COORDINATE as i64));
            let dot: i64 = q.iter().zip(&other_q).map(|(a, b)| a * b).sum();
            let dot = i32::try_from(dot + i64::from(quantizer.slack)).unwrap();
            let lower = h + other_h - dot as f32 * from_bits(other_s) * from_bits(s);
            let lower = lower.to_bits() as i32;
            let upper = quantizer.upper(lower, [s, other_s]);
            let squared = points.between(points.row(rows[a]), points.row(rows[b]));
            let exact = squared * quantizer.unit * quantizer.unit / 2.0;
            assert!(lower <= quantizer.cutoff_at_limit(squared), "{a}, {b}");
            for half in [h, other_h] {
                let cutoff = from_bits(quantizer.cutoff_at_upper(upper, half));
                assert!(f64::from(cutoff) >= exact, "{a}, {b}");
            }
            widest = widest.max(f64::from(
                (from_bits(upper) - from_bits(lower)) / (h + other_h),
            ));
        }
        assert_eq!(quantizer.cutoff_at_limit(f64::INFINITY), OPEN);
        widest
    }

    #[test]
    fn the_bounds_hold_and_are_close_for_rows_of_any_length() {
        for columns in [1, 2, 3, 9, 40, 700] {
            let mut stream = Stream::new(columns as u64, &[]);
            let x = Array2::from_shape_simple_fn((ROWS, columns), || stream.unit() - 0.5);
            let lengths = |orders: f64| {
                let length = |(row, _)| 10_f64.powf(-orders * row as f64 / ROWS as f64);
                Array2::from_shape_fn((ROWS, 1), length)
            };
            assert!(check(&x) < 1e-3 && check(&(&x * lengths(20.0))) < 1e-3);
            check(&(&x * lengths(60.0)));
            check(&(&x * 1e-4 + 1.0));
        }
    }

    /// Rows along one line, whose rounding errors all point along it too.
    #[test]
    fn the_bounds_hold_where_cauchy_schwarz_is_tight() {
        for fraction in [0.499, 0.501] {
            let cell = |(row, column): (usize, usize)| {
                let steps = if column == 0 {
                    MAX_COORDINATE
                } else {
                    2000.0 + fraction
                };
                steps * [1.0, -2.0, 4.0][row % 3]
            };
            check(&Array2::from_shape_fn((ROWS, 400), cell));
        }
    }
}
