//! Raw data, on a sample of the queries.

use counterweight::neighbors::{Metric, Search, SparseRows};

use super::kinds::{assert_nearest, table_distance};
use crate::common::raw;

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn flights_with_their_gaps_and_categories() {
    let (x, _) = raw::flights();
    let x = x
        .slice(ndarray::s![..;8, ..])
        .as_standard_layout()
        .into_owned();
    let search = Search::new()
        .standardize(true)
        .allow_missing(true)
        .categorical_columns(&raw::FLIGHT_CATEGORIES);
    let queries = (0..x.nrows()).step_by(1009);
    assert_nearest(
        &search.nearest(&x, 5).unwrap(),
        queries,
        table_distance(&x, &raw::FLIGHT_CATEGORIES, true),
    );
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn packages_by_cosine_distance() {
    let all = raw::packages();
    let rows = SparseRows::new(all.ncols, &all.starts, &all.columns, &all.values).unwrap();
    let dot = |a: usize, b: usize| {
        let ((columns, values), (others, other_values)) = (rows.row(a), rows.row(b));
        let product = |(column, value): (&usize, &f64)| {
            others
                .binary_search(column)
                .map_or(0.0, |at| value * other_values[at])
        };
        columns.iter().zip(values).map(product).sum::<f64>()
    };
    let lengths: Vec<f64> = (0..rows.nrows()).map(|row| dot(row, row).sqrt()).collect();
    let found = Search::new()
        .metric(Metric::Cosine)
        .nearest(&rows, 5)
        .unwrap();
    assert_nearest(&found, (0..rows.nrows()).step_by(199), |a, b| {
        match (lengths[a] > 0.0, lengths[b] > 0.0) {
            (true, true) => 2.0 - 2.0 * dot(a, b) / (lengths[a] * lengths[b]),
            (a, b) => 2.0 * f64::from(a != b),
        }
    });
}
