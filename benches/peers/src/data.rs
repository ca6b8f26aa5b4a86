//! The real tables, and generated ones with a structure that real tables have.

use ndarray::{Array1, Array2, Axis, s};
use rand::RngExt;

use test_data::{gaussian, raw, rng};

/// All 16 columns, with NaN for a missing value and a code for a category. A cancelled flight is class 1.
pub fn flights() -> (Array2<f64>, Array1<i64>) {
    let (x, cancelled) = raw::flights();
    (x, cancelled.into_iter().map(i64::from).collect())
}

/// The 13 numeric columns, with each missing value filled by its column's median.
pub fn numeric_flights() -> (Array2<f64>, Array1<i64>) {
    let (x, y) = flights();
    let mut x = x.slice(s![.., ..13]).to_owned();
    for mut column in x.columns_mut() {
        let mut present: Vec<f64> = column.iter().copied().filter(|v| !v.is_nan()).collect();
        present.sort_by(f64::total_cmp);
        let median = present[present.len() / 2];
        column.mapv_inplace(|value| if value.is_nan() { median } else { value });
    }
    (x, y)
}

pub fn standardized(x: Array2<f64>) -> Array2<f64> {
    (&x - x.mean_axis(Axis(0)).unwrap()) / x.std_axis(Axis(0), 0.0)
}

/// 400,000 × 30, in clusters that each span 4 dimensions of their own, apart from the noise.
pub fn flat_clusters(clusters: usize, noise: f64) -> Array2<f64> {
    let within = gaussian(400_000, 4, 1);
    let axes = gaussian(4 * clusters, 30, 2);
    let centres = 5.0 * gaussian(clusters, 30, 4);
    let mut x = noise * gaussian(within.nrows(), 30, 3);
    for (at, mut row) in x.rows_mut().into_iter().enumerate() {
        let cluster = at % clusters;
        row += &centres.row(cluster);
        row += &within
            .row(at)
            .dot(&axes.slice(s![4 * cluster..4 * cluster + 4, ..]));
    }
    x
}

/// 4,000 × 2,000 with a single 1 in each row, so that nearly all distances tie.
pub fn one_hot() -> Array2<f64> {
    let (mut x, mut rng) = (Array2::zeros((4_000, 2_000)), rng(5));
    for mut row in x.rows_mut() {
        row[rng.random_range(0..2_000)] = 1.0;
    }
    x
}
