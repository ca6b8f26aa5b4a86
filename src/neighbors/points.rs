//! The rows that take part in one search, and the distance between them.

use super::lanes::{InstructionSet, Kernel, Lanes};
use super::lists::{self, Entry, Ranked};
use crate::Float;
use crate::base::input::Matrix;
use crate::base::parallel;

/// Between rows of length 1, a sum this close to 2 counts as exactly 2. Rows at a right angle then
/// tie, whatever the order in which their terms were rounded.
pub(super) const RIGHT_ANGLE_TOLERANCE: f64 = 1.0 / (1_u64 << 36) as f64;

/// The squared distance of two rows of length 1, from the sum of its terms.
#[inline(always)]
pub(super) fn snap_right_angle(sum: f64) -> f64 {
    if (sum - 2.0).abs() <= RIGHT_ANGLE_TOLERANCE {
        2.0
    } else {
        sum
    }
}

/// Whether rounding always stays within the tolerance, for rows of at most `values` non-zero values.
pub(super) fn always_snaps(values: usize) -> bool {
    (8 * values + 32) as f64 * f64::EPSILON < RIGHT_ANGLE_TOLERANCE / 2.0
}

/// Whether a row with this squared length has length 1 but for rounding, or is all zeros.
pub(super) fn is_unit_or_zero(squared_length: f64) -> bool {
    squared_length == 0.0 || (squared_length - 1.0).abs() <= RIGHT_ANGLE_TOLERANCE / 8.0
}

/// The exact squared distance, which decides the order: the terms are added from left to right, with no fused
/// operation.
#[inline]
pub(super) fn exact_squared<F: Float>(a: &[F], b: &[F], scales: &[f64]) -> f64 {
    let differences = a.iter().zip(b).map(|(a, b)| a.to_f64() - b.to_f64());
    differences
        .zip(scales)
        .map(|(difference, scale)| difference * scale)
        .fold(0.0, |sum, scaled| sum + scaled * scaled)
}

/// The same for points whose columns from `numeric` on hold category codes.
pub(super) fn squared_mixed(a: &[f64], b: &[f64], scales: &[f64], numeric: usize) -> f64 {
    let (numbers, categories) = scales.split_at(numeric);
    let codes = a[numeric..].iter().zip(&b[numeric..]).zip(categories);
    let differing = codes.filter(|((a, b), _)| a != b);
    differing.fold(exact_squared(a, b, numbers), |sum, (_, scale)| {
        sum + scale * scale
    })
}

/// Categorical columns that are left out of the points, and that count as differing for every pair.
///
/// All categorical columns have one scale, so adding their terms last gives the exact distance.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Mismatches<'a> {
    /// The whole points, one after another, and their width.
    whole: (&'a [f64], usize),
    columns: &'a [usize],
    /// What each column adds to a squared distance.
    cost: f64,
}

impl<'a> Mismatches<'a> {
    pub(super) fn new(whole: Points<'a>, columns: &'a [usize]) -> Self {
        let scale = whole.scales[whole.numeric];
        Self {
            whole: (whole.x.values(), whole.columns()),
            columns,
            cost: scale * scale,
        }
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    #[inline(always)]
    pub(super) fn add_to(&self, sum: f64) -> f64 {
        self.columns.iter().fold(sum, |sum, _| sum + self.cost)
    }

    /// Whether two rows really differ in all these columns.
    #[inline(always)]
    pub(super) fn hold(&self, row: u32, other: u32) -> bool {
        let code = |row: u32, column: usize| self.whole.0[row as usize * self.whole.1 + column];
        (self.columns.iter()).all(|&column| code(row, column) != code(other, column))
    }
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
    /// Whether the rows have length 1, so that [`snap_right_angle`] applies.
    pub(super) are_unit: bool,
    /// Empty, except in the trees of a search that is split by category.
    pub(super) mismatches: Mismatches<'a>,
}

impl<'a> Points<'a> {
    /// Points that hold only numbers.
    pub(super) fn plain(x: &'a Matrix<'a, f64>, scales: &'a [f64], ranks: &'a [u32]) -> Self {
        Self {
            x,
            scales,
            numeric: scales.len(),
            simd: InstructionSet::best(),
            ranks,
            are_unit: false,
            mismatches: Mismatches::default(),
        }
    }

    #[inline(always)]
    pub(super) fn columns(&self) -> usize {
        self.scales.len()
    }

    #[inline(always)]
    pub(super) fn row(&self, row: u32) -> &'a [f64] {
        self.x.row(row as usize)
    }

    /// The exact squared distance.
    pub(super) fn between(&self, a: &[f64], b: &[f64]) -> f64 {
        self.finish(squared_mixed(a, b, self.scales, self.numeric))
    }

    /// The exact squared distance, from the sum over the points' own columns. It is monotone.
    #[inline(always)]
    pub(super) fn finish(&self, sum: f64) -> f64 {
        match self.are_unit {
            true => snap_right_angle(sum),
            false => self.mismatches.add_to(sum),
        }
    }

    /// Bounds on the sums that [`finish`](Self::finish) turns into `squared`.
    #[inline(always)]
    pub(super) fn sums_at(&self, squared: f64) -> [f64; 2] {
        let relative = match self.are_unit {
            true => RIGHT_ANGLE_TOLERANCE,
            false => 4.0 * f64::EPSILON * self.mismatches.columns.len() as f64,
        };
        let (sum, error) = (squared - self.mismatches.add_to(0.0), relative * squared);
        [(sum - error).max(0.0), (sum + error).clamp(0.0, f64::MAX)]
    }

    /// The median of each column over some rows, of which there is at least one.
    pub(super) fn median(&self, rows: &[u32]) -> Vec<f64> {
        let mut values = Vec::new();
        let median = |column: usize| {
            values.clear();
            values.extend(rows.iter().map(|&row| self.row(row)[column]));
            *values
                .select_nth_unstable_by(rows.len() / 2, f64::total_cmp)
                .1
        };
        (0..self.columns()).map(median).collect()
    }

    #[inline(always)]
    pub(super) fn ranked(&self, row: u32) -> Ranked {
        Ranked {
            row,
            rank: self.ranks[row as usize],
        }
    }

    /// Offers `others` to the list of `row`, by the exact distance.
    ///
    /// It is kept out of the kernels, where the compiler would use slow gather instructions.
    #[inline(never)]
    pub(super) fn measure(&self, row: u32, others: &[Ranked], list: &mut [Entry]) {
        for others in others.chunks(4) {
            let four = std::array::from_fn(|at| others[at.min(others.len() - 1)].row);
            for (squared, other) in self.sums_to_four(row, four).into_iter().zip(others) {
                lists::offer(list, other.at(self.finish(squared)));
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

    /// The sums from one row to four others, side by side to hide the latency of the additions.
    #[inline(always)]
    fn sums_to_four(&self, row: u32, others: [u32; 4]) -> [f64; 4] {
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
    pub(super) fn approximate(&self, a: &[f64], b: &[f64]) -> f64 {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
        let (scales, scales_rest) = self.scales.as_chunks::<8>();
        let mut sums = [0.0; 8];
        for ((a, b), scales) in a.iter().zip(b).zip(scales) {
            for lane in 0..8 {
                let scaled = (a[lane] - b[lane]) * scales[lane];
                sums[lane] += scaled * scaled;
            }
        }
        (sums.iter().sum::<f64>() + exact_squared(a_rest, b_rest, scales_rest)).sqrt()
    }

    /// The [`approximate`](Self::approximate) distance from each of `rows` to `point`.
    pub(super) fn distances(&self, rows: &[u32], point: &[f64]) -> Vec<f64> {
        let chunks = rows.chunks(parallel::rows_per_chunk(self.columns()));
        parallel::map(chunks, |rows| self.simd.run(FromPoint(self, rows, point))).concat()
    }

    pub(super) fn rounding(&self) -> Rounding {
        let terms = self.columns() as f64 + 16.0;
        let snapped = if self.are_unit {
            RIGHT_ANGLE_TOLERANCE
        } else {
            0.0
        };
        Rounding {
            factor: 1.0 + terms * f64::EPSILON + snapped,
            floor: terms.sqrt() * 1e-161,
        }
    }
}

/// At most `count` items, one from each of `count` equal parts. The offsets are irregular, so
/// periodic data does not bias the sample.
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
            distances.push(points.approximate(points.row(row), point));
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
