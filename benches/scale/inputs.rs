//! Seeded inputs that are quick to make, since every run makes its own.

use counterweight::cost::{BinaryCosts, CostMatrix, FalseNegative, FalsePositive};
use counterweight::data::Table;
use counterweight::neighbors::SparseRows;
use ndarray::{Array1, Array2};
use rand::RngExt;
use rand_distr::StandardNormal;
use test_data::{gaussian, rng};

/// `rows` numbers drawn evenly from `0..levels`.
pub fn codes(rows: usize, levels: usize, seed: u64) -> Vec<usize> {
    let mut rng = rng(seed);
    (0..rows).map(|_| rng.random_range(0..levels)).collect()
}

/// Labels of which `share` are positive, and their scores.
pub fn scores(rows: usize, share: f64) -> (Vec<bool>, Vec<f64>) {
    let mut rng = rng(1);
    let row = |_| {
        let is_positive = rng.random_bool(share);
        let noise: f64 = rng.sample(StandardNormal);
        (is_positive, noise + 1.5 * f64::from(is_positive))
    };
    (0..rows).map(row).unzip()
}

/// Labels of which 5% are positive, and their calibrated probabilities.
pub fn probabilities(rows: usize) -> (Vec<bool>, Vec<f64>) {
    let (y, mut scores) = scores(rows, 0.05);
    for score in &mut scores {
        *score = 1.0 / (1.0 + 19.0 * (1.125 - 1.5 * *score).exp());
    }
    (y, scores)
}

/// Labels of equally common classes, each of which occurs, and probabilities that favour them.
pub fn class_probabilities(rows: usize, classes: usize) -> (Vec<usize>, Array2<f64>) {
    let (mut y, mut rng) = (codes(rows, classes, 2), rng(3));
    (0..classes.min(rows)).for_each(|class| y[class] = class);
    let mut p =
        Array2::from_shape_simple_fn((rows, classes), || rng.random::<f64>().powi(3) + 1e-3);
    for (mut row, &class) in p.rows_mut().into_iter().zip(&y) {
        row[class] += rng.random::<f64>();
        row /= row.sum();
    }
    (y, p)
}

/// Sampling weights from 1 to 10.
pub fn weights(rows: usize) -> Vec<f64> {
    let mut rng = rng(4);
    (0..rows).map(|_| rng.random_range(1.0..10.0)).collect()
}

/// Tags that each 5% of the rows have, and their scores.
pub fn tags(rows: usize, tags: usize) -> (Array2<bool>, Array2<f64>) {
    let (y, scores) = scores(rows * tags, 0.05);
    (
        Array2::from_shape_vec((rows, tags), y).unwrap(),
        Array2::from_shape_vec((rows, tags), scores).unwrap(),
    )
}

/// Gaussian columns, followed by a column of category codes for each number of `levels`.
pub fn with_categories(rows: usize, numbers: usize, levels: &[usize]) -> Array2<f64> {
    let mut x = gaussian(rows, numbers + levels.len(), 1);
    for (column, &levels) in (numbers..).zip(levels) {
        let codes = Array1::from(codes(rows, levels, column as u64 + 5));
        x.column_mut(column).assign(&codes.mapv(|code| code as f64));
    }
    x
}

/// Sparse rows with up to `words` of `columns` columns each.
pub fn sparse(rows: usize, columns: usize, words: usize) -> SparseRows<'static, f64> {
    let (mut starts, mut indices, mut rng) = (vec![0], Vec::new(), rng(6));
    for _ in 0..rows {
        let mut row: Vec<usize> = (0..words).map(|_| rng.random_range(0..columns)).collect();
        row.sort_unstable();
        row.dedup();
        indices.extend(row);
        starts.push(indices.len());
    }
    let values = weights(indices.len());
    SparseRows::from_vecs(columns, starts, indices, values).unwrap()
}

/// The columns of a table as they are read from a file, with labels of which 5% are positive.
pub struct Columns {
    pub y: Vec<bool>,
    numbers: Array2<f64>,
    regions: Vec<String>,
    customers: Vec<String>,
}

impl Columns {
    /// Eight numbers of which 2% are missing, a category of 20 levels, and a customer id with a
    /// level for every five rows.
    pub fn new(rows: usize) -> Self {
        let (y, scores) = scores(rows, 0.05);
        let (mut numbers, mut rng) = (gaussian(8, rows, 7), rng(8));
        numbers.row_mut(0).assign(&Array1::from(scores));
        numbers.mapv_inplace(|value| {
            if rng.random_bool(0.02) {
                f64::NAN
            } else {
                value
            }
        });
        let names = |levels: usize| {
            let codes = codes(rows, levels, levels as u64);
            codes.iter().map(|code| format!("c{code}")).collect()
        };
        Self {
            y,
            numbers,
            regions: names(20),
            customers: names(rows / 5),
        }
    }

    pub fn table(&self) -> counterweight::Result<Table> {
        let mut builder = Table::builder();
        for (at, column) in self.numbers.rows().into_iter().enumerate() {
            builder = builder.number(&format!("x{at}"), column);
        }
        builder
            .category("region", &self.regions)
            .category("customer", &self.customers)
            .build()
    }
}

/// The table and labels of [`Columns`].
pub fn table(rows: usize) -> (Table, Vec<bool>) {
    let columns = Columns::new(rows);
    (columns.table().unwrap(), columns.y)
}

pub fn costs() -> BinaryCosts {
    BinaryCosts::new(FalsePositive(1.0), FalseNegative(10.0)).unwrap()
}

/// An error costs from 1 to 7, by its actual class.
pub fn cost_matrix(classes: usize) -> CostMatrix<usize> {
    let cost =
        |&class: &usize, &action: &usize| f64::from(class != action) * (1 + class % 7) as f64;
    CostMatrix::from_fn(0..classes, 0..classes, cost).unwrap()
}
