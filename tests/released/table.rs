//! The input of the pins.

use ndarray::Array2;

use super::mix;

pub const ROWS: usize = 3000;

/// Three classes in mixed order, with about 12%, 82% and 6% of the rows.
pub fn labels() -> Vec<u8> {
    let class = |row| match mix(row) % 100 {
        0..12 => 0,
        12..94 => 1,
        _ => 2,
    };
    (0..ROWS as u64).map(class).collect()
}

/// Overlapping bell-shaped classes, in columns of unequal spread. No two distances tie.
pub fn distinct(columns: usize) -> Array2<f64> {
    let labels = labels();
    let mut state = columns as u64;
    let mut uniform = || {
        state = mix(state);
        (state >> 11) as f64 / (1u64 << 53) as f64
    };
    Array2::from_shape_fn((ROWS, columns), |(row, column)| {
        let centre = match (labels[row], column) {
            (0, 0) | (2, 1) => 1.1,
            _ => 0.0,
        };
        let spread = [3.0, 2.0, 1.0, 0.5][column % 4];
        (uniform() + uniform() + uniform() + centre) * spread - column as f64
    })
}

/// Whole numbers, so that many distances tie and, in few columns, many rows are equal.
pub fn tied(columns: usize) -> Array2<f64> {
    distinct(columns).mapv(f64::round)
}

/// One way to put a table to a search or a sampler.
pub struct Case {
    pub columns: usize,
    pub single: bool,
    pub standardize: bool,
}

impl Case {
    pub fn name(&self) -> String {
        let float = if self.single { "f32" } else { "f64" };
        let scale = if self.standardize { "scaled" } else { "raw" };
        format!("{} {scale} {float}", self.columns)
    }
}

/// Few columns suit the tree and many the brute-force search. Any two settings meet in some case.
#[rustfmt::skip]
pub const CASES: [Case; 4] = [
    Case { columns: 3, single: false, standardize: true },
    Case { columns: 3, single: true, standardize: false },
    Case { columns: 11, single: false, standardize: false },
    Case { columns: 11, single: true, standardize: true },
];
