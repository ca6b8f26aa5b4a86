//! The rows that take part in one search, and the distance between them.

use super::lanes::{InstructionSet, Kernel, Lanes};
use super::lists::{self, Entry, Ranked};
use crate::Float;
use crate::base::input::Matrix;
use crate::base::parallel;

/// The squared distance that decides: the terms are added from left to right, with no fused
/// operation.
#[inline]
pub(super) fn deciding<F: Float>(a: &[F], b: &[F], scales: &[f64]) -> f64 {
    let differences = a.iter().zip(b).map(|(a, b)| a.to_f64() - b.to_f64());
    differences
        .zip(scales)
        .map(|(difference, scale)| difference * scale)
        .fold(0.0, |sum, scaled| sum + scaled * scaled)
}

/// The same for points whose columns from `numeric` on hold category codes.
pub(super) fn deciding_mixed(a: &[f64], b: &[f64], scales: &[f64], numeric: usize) -> f64 {
    let (numbers, categories) = scales.split_at(numeric);
    let codes = a[numeric..].iter().zip(&b[numeric..]).zip(categories);
    let differing = codes.filter(|((a, b), _)| a != b);
    differing.fold(deciding(a, b, numbers), |sum, (_, scale)| {
        sum + scale * scale
    })
}

/// Rows in `f64`, the factor of each column, and the instructions to measure them with.
#[derive(Debug, Clone, Copy)]
pub(super) struct Points<'a> {
    pub(super) x: &'a Matrix<'a, f64>,
    pub(super) scales: &'a [f64],
    /// The columns from this one on hold whole-number codes, and any two that differ are 1 apart.
    pub(super) numeric: usize,
    pub(super) simd: InstructionSet,
    /// Of rows at one distance, that of lower rank is nearer.
    pub(super) ranks: &'a [u32],
}

impl<'a> Points<'a> {
    #[inline(always)]
    pub(super) fn columns(&self) -> usize {
        self.scales.len()
    }

    #[inline(always)]
    pub(super) fn row(&self, row: u32) -> &'a [f64] {
        self.x.row(row as usize)
    }

    /// The deciding squared distance.
    pub(super) fn between(&self, a: &[f64], b: &[f64]) -> f64 {
        deciding_mixed(a, b, self.scales, self.numeric)
    }

    #[inline(always)]
    pub(super) fn ranked(&self, row: u32) -> Ranked {
        Ranked {
            row,
            rank: self.ranks[row as usize],
        }
    }

    /// Offers `others` to the list of `row`, by the deciding distance.
    ///
    /// It is kept out of the kernels, where the compiler would use slow gather instructions.
    #[inline(never)]
    pub(super) fn measure(&self, row: u32, others: &[Ranked], list: &mut [Entry]) {
        for others in others.chunks(4) {
            let four = std::array::from_fn(|at| others[at.min(others.len() - 1)].row);
            for (squared, other) in self.deciding_four(row, four).into_iter().zip(others) {
                lists::offer(list, other.at(squared));
            }
        }
    }

    /// Brings rows into the cache. They are scattered in memory, and a tight loop overlaps the waits.
    #[inline(always)]
    pub(super) fn touch(&self, rows: impl Iterator<Item = u32>) {
        let mut bits = 0;
        for row in rows {
            let row = self.row(row);
            bits = row
                .iter()
                .step_by(8)
                .fold(bits, |bits, value| bits ^ value.to_bits());
            bits ^= row[row.len() - 1].to_bits();
        }
        std::hint::black_box(bits);
    }

    /// From one row to four, side by side to hide the latency of the additions.
    #[inline(always)]
    fn deciding_four(&self, row: u32, others: [u32; 4]) -> [f64; 4] {
        let (numeric, row) = (self.numeric, self.row(row));
        let others = [
            self.row(others[0]),
            self.row(others[1]),
            self.row(others[2]),
            self.row(others[3]),
        ];
        let numbers = [
            &others[0][..numeric],
            &others[1][..numeric],
            &others[2][..numeric],
            &others[3][..numeric],
        ];
        let mut sums = [0.0; 4];
        for (column, (value, scale)) in row[..numeric].iter().zip(self.scales).enumerate() {
            for (sum, other) in sums.iter_mut().zip(numbers) {
                let scaled = (value - other[column]) * scale;
                *sum += scaled * scaled;
            }
        }
        for (column, scale) in self.scales.iter().enumerate().skip(numeric) {
            for (sum, other) in sums.iter_mut().zip(others) {
                *sum += if row[column] == other[column] {
                    0.0
                } else {
                    scale * scale
                };
            }
        }
        sums
    }

    /// The distance, not squared, with its terms added in a faster order.
    #[inline(always)]
    pub(super) fn rough(&self, a: &[f64], b: &[f64]) -> f64 {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
        let (scales, scales_rest) = self.scales.as_chunks::<8>();
        let mut sums = [0.0; 8];
        for ((a, b), scales) in a.iter().zip(b).zip(scales) {
            for lane in 0..8 {
                let scaled = (a[lane] - b[lane]) * scales[lane];
                sums[lane] += scaled * scaled;
            }
        }
        (sums.iter().sum::<f64>() + deciding(a_rest, b_rest, scales_rest)).sqrt()
    }

    /// The [`rough`](Self::rough) distance from each of `rows` to `point`.
    pub(super) fn distances(&self, rows: &[u32], point: &[f64]) -> Vec<f64> {
        let chunks = rows.chunks(parallel::rows_per_chunk(self.columns()));
        parallel::map(chunks, |rows| self.simd.run(FromPoint(self, rows, point))).concat()
    }

    pub(super) fn rounding(&self) -> Rounding {
        let terms = self.columns() as f64 + 16.0;
        Rounding {
            factor: 1.0 + terms * f64::EPSILON,
            floor: terms.sqrt() * 1e-161,
        }
    }
}

/// At most `count` items, one from each of as many equal stretches, at offsets that no period in the
/// data follows.
pub(super) fn sample<T>(items: &[T], count: usize) -> impl ExactSizeIterator<Item = &T> {
    let count = count.min(items.len());
    (0..count).map(move |i| {
        let end = |i: usize| (i as u64 * items.len() as u64 / count as u64) as usize;
        let offset = (i as u32).wrapping_mul(0x9e37_79b9) as usize / 256;
        &items[end(i) + offset % (end(i + 1) - end(i))]
    })
}

struct FromPoint<'a>(&'a Points<'a>, &'a [u32], &'a [f64]);

impl Kernel for FromPoint<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn run<L: Lanes>(self, _: L) -> Vec<f64> {
        let Self(points, rows, point) = self;
        let mut distances = Vec::with_capacity(rows.len());
        for &row in rows {
            distances.push(points.rough(points.row(row), point));
        }
        distances
    }
}

/// How far a computed distance and the true one can be from each other.
///
/// With u = ε / 2, a term of the squared distance carries a relative error of at most 5u, and a
/// sum of d terms, none negative, adds (d − 1)u in any order. The root halves that. `factor`
/// allows four times as much, which leaves room for the few roundings in the bounds built on it.
/// A term that underflows is off by at most 2⁻¹⁰⁷⁵ instead, so the root by √d × 1.6e-162.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rounding {
    factor: f64,
    floor: f64,
}

impl Rounding {
    /// An upper bound on the true distance given a computed one, or the reverse.
    #[inline(always)]
    pub(super) fn widen(self, distance: f64) -> f64 {
        distance * self.factor + self.floor
    }
}
