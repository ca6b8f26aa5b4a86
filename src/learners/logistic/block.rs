//! The features of a few rows, and the products with them that take most of a fit's time.
//!
//! Numeric features are stored column by column, so that every loop runs along the rows and
//! vectorises however few the columns are. Only the flags that are set are stored.

use crate::base::solve::dot;

/// The rows of a full block. A column of them is 1 KB, so a block stays in cache.
pub(super) const ROWS: usize = 128;

/// A flag that is set.
#[derive(Debug, Clone, Copy)]
pub(super) struct Flag {
    pub(super) row: u32,
    pub(super) feature: u32,
}

#[derive(Debug)]
pub(super) struct FeatureBlock {
    rows: usize,
    numbers: Vec<f64>,
    /// The numeric features that are not 0 in every row. Those of outliers mostly are.
    nonzero: Vec<usize>,
    /// By row, then by feature.
    flags: Vec<Flag>,
    /// The flags' values, for sparse rows. Empty if all are 1.
    values: Vec<f64>,
}

impl FeatureBlock {
    /// Each row's flags must be `given` in the order of their features.
    pub(super) fn new(rows: usize, numbers: Vec<f64>, given: &[Flag]) -> Self {
        let mut next = [0; ROWS + 1];
        given
            .iter()
            .for_each(|flag| next[flag.row as usize + 1] += 1);
        (1..rows).for_each(|row| next[row] += next[row - 1]);
        let mut flags = given.to_vec();
        for &flag in given {
            flags[next[flag.row as usize]] = flag;
            next[flag.row as usize] += 1;
        }
        let columns = numbers.chunks_exact(rows).enumerate();
        let nonzero = columns.filter(|(_, column)| column.iter().any(|&value| value != 0.0));
        Self {
            rows,
            nonzero: nonzero.map(|(feature, _)| feature).collect(),
            numbers,
            flags,
            values: Vec::new(),
        }
    }

    /// Sparse rows, whose only numeric feature is the `constant`. The flags are in order, and each
    /// has a value.
    pub(super) fn with_values(constant: Vec<f64>, flags: Vec<Flag>, values: Vec<f64>) -> Self {
        Self {
            rows: constant.len(),
            numbers: constant,
            nonzero: vec![0],
            flags,
            values,
        }
    }

    /// Visits each flag's row, feature and value.
    #[inline]
    pub(super) fn each_flag(&self, mut visit: impl FnMut(usize, usize, f64)) {
        let mut visit = |flag: &Flag, value| visit(flag.row as usize, flag.feature as usize, value);
        if self.values.is_empty() {
            self.flags.iter().for_each(|flag| visit(flag, 1.0));
        } else {
            (self.flags.iter().zip(&self.values)).for_each(|(flag, &value)| visit(flag, value));
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    /// The number of values stored.
    pub(super) fn len(&self) -> usize {
        self.numbers.len() + self.flags.len()
    }

    fn column(&self, feature: usize) -> &[f64] {
        &self.numbers[feature * self.rows..][..self.rows]
    }

    /// Adds to the sum of each of these numeric `features` its dot product with `values`.
    fn add_dots(&self, features: &[usize], values: &[f64], sums: &mut [f64]) {
        let (pairs, rest) = features.as_chunks::<2>();
        for &[a, b] in pairs {
            let dots = dot_both(values, self.column(a), self.column(b));
            sums[a] += dots[0];
            sums[b] += dots[1];
        }
        for &feature in rest {
            sums[feature] += dot(values, self.column(feature));
        }
    }

    /// Adds X β to `logits`, for each output. `coefficients` has `width` values for each.
    pub(super) fn add_logits(&self, coefficients: &[f64], width: usize, logits: &mut [f64]) {
        let outputs = coefficients.chunks_exact(width);
        for (coefficients, logits) in outputs.zip(logits.chunks_exact_mut(self.rows)) {
            // Four columns at a time, to load and store each logit less often.
            let fours = self.numbers.chunks_exact(4 * self.rows);
            let (rest, done) = (fours.remainder(), 4 * fours.len());
            for (four, [p, q, r, s]) in fours.zip(coefficients.as_chunks::<4>().0) {
                let [a, b, c, d] = [0, 1, 2, 3].map(|at| &four[at * self.rows..][..logits.len()]);
                for row in 0..logits.len() {
                    logits[row] += (p * a[row] + q * b[row]) + (r * c[row] + s * d[row]);
                }
            }
            for (column, coefficient) in rest.chunks_exact(self.rows).zip(&coefficients[done..]) {
                for (logit, value) in logits.iter_mut().zip(column) {
                    *logit += coefficient * value;
                }
            }
            self.each_flag(|row, feature, value| logits[row] += coefficients[feature] * value);
        }
    }

    /// Adds Xᵀ v to `sums`, for each output. `values` has one for each row and output.
    pub(super) fn add_transposed(&self, values: &[f64], width: usize, sums: &mut [f64]) {
        let outputs = values.chunks_exact(self.rows);
        for (values, sums) in outputs.zip(sums.chunks_exact_mut(width)) {
            self.add_dots(&self.nonzero, values, sums);
            self.each_flag(|row, feature, value| sums[feature] += values[row] * value);
        }
    }

    /// Adds parts of Xᵀ diag(`weights`) X: to `corner` the lower triangle of the first `size`
    /// features, and to `diagonal` the diagonal of the others.
    ///
    /// The corner covers either no flag or every feature.
    pub(super) fn add_gram(
        &self,
        weights: &[f64],
        size: usize,
        corner: &mut [f64],
        diagonal: &mut [f64],
    ) {
        let mut weighted = [0.0; ROWS];
        let weighted = &mut weighted[..self.rows];
        for (at, &feature) in self.nonzero.iter().enumerate() {
            let column = self.column(feature);
            for ((weighted, value), weight) in weighted.iter_mut().zip(column).zip(weights) {
                *weighted = weight * value;
            }
            if feature < size {
                self.add_dots(
                    &self.nonzero[..=at],
                    weighted,
                    &mut corner[feature * size..],
                );
            } else {
                diagonal[feature - size] += dot(weighted, column);
            }
        }
        if !diagonal.is_empty() {
            return self
                .each_flag(|row, at, value| diagonal[at - size] += weights[row] * value * value);
        }
        let (mut numbers, mut first) = (vec![0.0; self.numbers.len() / self.rows], 0);
        for flags in self.flags.chunk_by(|a, b| a.row == b.row) {
            let row = flags[0].row as usize;
            for &feature in &self.nonzero {
                numbers[feature] = weights[row] * self.numbers[feature * self.rows + row];
            }
            let value = |at: usize| self.values.get(first + at).copied().unwrap_or(1.0);
            for (at, flag) in flags.iter().enumerate() {
                let (sums, own) = (
                    &mut corner[flag.feature as usize * size..][..size],
                    value(at),
                );
                sums.iter_mut()
                    .zip(&numbers)
                    .for_each(|(sum, n)| *sum += own * n);
                for (before, other) in flags[..=at].iter().enumerate() {
                    sums[other.feature as usize] += weights[row] * own * value(before);
                }
            }
            first += flags.len();
        }
    }
}

/// The dot products of `shared` with `a` and with `b`. Each value of `shared` is loaded once.
fn dot_both(shared: &[f64], a: &[f64], b: &[f64]) -> [f64; 2] {
    const LANES: usize = 8;
    let [(shared, shared_rest), (a, a_rest), (b, b_rest)] =
        [shared, a, b].map(<[f64]>::as_chunks::<LANES>);
    let (mut with_a, mut with_b) = ([0.0; LANES], [0.0; LANES]);
    for ((shared, a), b) in shared.iter().zip(a).zip(b) {
        for lane in 0..LANES {
            with_a[lane] += shared[lane] * a[lane];
            with_b[lane] += shared[lane] * b[lane];
        }
    }
    [
        total(&with_a) + dot(shared_rest, a_rest),
        total(&with_b) + dot(shared_rest, b_rest),
    ]
}

/// Not inlined, or the compiler would vectorise across the two products and not along the rows.
#[inline(never)]
fn total([a, b, c, d, e, f, g, h]: &[f64; 8]) -> f64 {
    ((a + c) + (e + g)) + ((b + d) + (f + h))
}
