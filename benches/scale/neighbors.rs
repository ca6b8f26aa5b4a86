//! The search for each row's nearest neighbours.

use counterweight::neighbors::{Metric, Search};
use test_data::bench::K;
use test_data::{gaussian, on_threads};

use crate::Case;
use crate::inputs::{sparse, with_categories};
use crate::measure::{Measurement, measure};

pub const NEIGHBORS: &[Case] = &[
    ("{} rows × 3", 50_000, |n| numbers(n, 3)),
    ("{} rows × 8", 10_000, |n| numbers(n, 8)),
    (
        "{} rows × 30, where every pair must be compared",
        5000,
        |n| numbers(n, 30),
    ),
    ("5,000 rows × {} columns", 77, |n| numbers(5000, n)),
    ("500,000 rows × 3, on {} threads", 6, |n| {
        on_threads(n, || numbers(500_000, 3))
    }),
    ("{} rows of 3 numbers and an id", 10_000, |n| {
        categories(n, 3, &[n / 2])
    }),
    (
        "{} rows of 3 numbers and a category of 1,000 levels",
        10_000,
        |n| categories(n, 3, &[1000]),
    ),
    ("{} rows of an id and a category of 3 levels", 5000, |n| {
        categories(n, 0, &[n / 2, 3])
    }),
    ("sparse cosine, {} rows of 3 rare words", 5000, |n| {
        let x = sparse(n, 10 * n, 3);
        measure(|| Search::new().metric(Metric::Cosine).nearest(&x, K))
    }),
];

fn numbers(rows: usize, columns: usize) -> Measurement {
    let x = gaussian(rows, columns, 1);
    measure(|| Search::new().nearest(&x, K))
}

fn categories(rows: usize, numbers: usize, levels: &[usize]) -> Measurement {
    let x = with_categories(rows, numbers, levels);
    let categorical: Vec<usize> = (numbers..x.ncols()).collect();
    measure(|| {
        Search::new()
            .categorical_columns(&categorical)
            .nearest(&x, K)
    })
}
