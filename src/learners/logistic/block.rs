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
    /// The feature of each column of `numbers`, ascending.
    features: Vec<usize>,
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
        Self {
            rows,
            features: (0..numbers.len() / rows).collect(),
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
            features: vec![0],
            flags,
            values,
        }
    }

    /// Drops the numeric features that are 0 in every row, as those of outliers mostly are. This
    /// changes how the logits are rounded, so prediction does not use it.
    pub(super) fn without_zero_columns(mut self) -> Self {
        let mut kept = 0;
        for at in 0..self.features.len() {
            if self.column(at).iter().any(|&value| value != 0.0) {
                (self.numbers).copy_within(at * self.rows..(at + 1) * self.rows, kept * self.rows);
                self.features[kept] = self.features[at];
                kept += 1;
            }
        }
        self.features.truncate(kept);
        self.numbers.truncate(kept * self.rows);
        self.numbers.shrink_to_fit();
        self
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

    fn column(&self, at: usize) -> &[f64] {
        &self.numbers[at * self.rows..][..self.rows]
    }

    /// Adds the dot product of `values` with each of the first `columns` to its feature's sum.
    fn add_dots(&self, columns: usize, values: &[f64], sums: &mut [f64]) {
        let (fours, rest) = self.features[..columns].as_chunks::<4>();
        for (features, first) in fours.iter().zip((0..).step_by(4)) {
            let four = &self.numbers[first * self.rows..][..4 * self.rows];
            for (&feature, dot) in features.iter().zip(four_dots(values, four)) {
                sums[feature] += dot;
            }
        }
        for (&feature, at) in rest.iter().zip(4 * fours.len()..) {
            sums[feature] += dot(values, self.column(at));
        }
    }

    /// Adds X β to `logits`, for each output. `coefficients` has `width` values for each.
    pub(super) fn add_logits(&self, coefficients: &[f64], width: usize, logits: &mut [f64]) {
        let outputs = coefficients.chunks_exact(width);
        for (coefficients, logits) in outputs.zip(logits.chunks_exact_mut(self.rows)) {
            // Four columns at a time, to load and store each logit less often.
            let fours = self.numbers.chunks_exact(4 * self.rows);
            let (rest, done) = (fours.remainder(), 4 * fours.len());
            for (four, features) in fours.zip(self.features.as_chunks::<4>().0) {
                let [p, q, r, s] = features.map(|feature| coefficients[feature]);
                let [a, b, c, d] = [0, 1, 2, 3].map(|at| &four[at * self.rows..][..logits.len()]);
                for row in 0..logits.len() {
                    logits[row] += (p * a[row] + q * b[row]) + (r * c[row] + s * d[row]);
                }
            }
            for (column, &feature) in rest.chunks_exact(self.rows).zip(&self.features[done..]) {
                let coefficient = coefficients[feature];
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
            self.add_dots(self.features.len(), values, sums);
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
        for (at, &feature) in self.features.iter().enumerate() {
            let column = self.column(at);
            for ((weighted, value), weight) in weighted.iter_mut().zip(column).zip(weights) {
                *weighted = weight * value;
            }
            if feature < size {
                self.add_dots(at + 1, weighted, &mut corner[feature * size..]);
            } else {
                diagonal[feature - size] += dot(weighted, column);
            }
        }
        if !diagonal.is_empty() {
            return self
                .each_flag(|row, at, value| diagonal[at - size] += weights[row] * value * value);
        }
        if !self.flags.is_empty() {
            self.add_flags_by_numbers(weights, size, corner);
            match &self.values[..] {
                [] => self.add_flags_by_flags(weights, size, corner, |_| 1.0),
                values => self.add_flags_by_flags(weights, size, corner, |at| values[at]),
            }
        }
    }

    /// Adds to the Gram matrix the products of flags with numeric features.
    ///
    /// It transposes a tile of `TILE` adjacent features at a time, so that each flag takes one
    /// vector addition of fixed length. Features that the block lacks are 0 there.
    fn add_flags_by_numbers(&self, weights: &[f64], size: usize, gram: &mut [f64]) {
        const TILE: usize = 8;
        let mut columns = self.numbers.chunks_exact(self.rows);
        for features in self.features.chunk_by(|a, b| a / TILE == b / TILE) {
            let (first, mut tile) = (features[0] / TILE * TILE, [[0.0; TILE]; ROWS]);
            for (feature, column) in features.iter().zip(&mut columns) {
                for ((row, value), weight) in tile.iter_mut().zip(column).zip(weights) {
                    row[feature % TILE] = weight * value;
                }
            }
            self.each_flag(|row, feature, value| {
                let add = |sums: &mut [f64]| {
                    (sums.iter_mut().zip(tile[row])).for_each(|(sum, x)| *sum += value * x)
                };
                let sums = &mut gram[feature * size + first..];
                match sums.first_chunk_mut::<TILE>() {
                    Some(sums) => add(sums),
                    None => add(sums),
                }
            });
        }
    }

    /// Adds to the Gram matrix the products of flags with flags. `value` takes a flag's position.
    fn add_flags_by_flags(
        &self,
        weights: &[f64],
        size: usize,
        gram: &mut [f64],
        value: impl Fn(usize) -> f64,
    ) {
        let mut first_of_row = 0;
        for (at, flag) in self.flags.iter().enumerate() {
            if flag.row != self.flags[first_of_row].row {
                first_of_row = at;
            }
            let weighted = weights[flag.row as usize] * value(at);
            let sums = &mut gram[flag.feature as usize * size..][..size];
            for (other, position) in self.flags[first_of_row..=at].iter().zip(first_of_row..) {
                sums[other.feature as usize] += weighted * value(position);
            }
        }
    }
}

/// The dot products of `values` with four adjacent `columns`. Each of `values` is loaded once.
fn four_dots(values: &[f64], columns: &[f64]) -> [f64; 4] {
    let rows = values.len();
    let mut dots = partial_dots(values, columns).map(|[a, b, c, d]| (a + c) + (b + d));
    for row in rows - rows % 4..rows {
        for (at, dot) in dots.iter_mut().enumerate() {
            *dot += values[row] * columns[at * rows + row];
        }
    }
    dots
}

/// Four running sums for each column, over whole groups of four rows. If this were inlined, the
/// compiler would vectorise across the columns and not along the rows.
#[inline(never)]
fn partial_dots(values: &[f64], columns: &[f64]) -> [[f64; 4]; 4] {
    let (rows, values) = (values.len(), values.as_chunks::<4>().0);
    let column = |at: usize| &columns[at * rows..].as_chunks::<4>().0[..values.len()];
    let columns = [column(0), column(1), column(2), column(3)];
    let mut sums = [[0.0; 4]; 4];
    for (group, values) in values.iter().enumerate() {
        for (sums, column) in sums.iter_mut().zip(columns) {
            for lane in 0..4 {
                sums[lane] += values[lane] * column[group][lane];
            }
        }
    }
    sums
}
