//! Categories, missing values and cosine distance, against their definitions.

use approx::assert_abs_diff_eq;
use counterweight::Error;
use counterweight::neighbors::{Metric, Neighbors, Search};
use ndarray::{Array2, ArrayView1, array};

use super::searches;
use crate::common::gaussian;

/// Checks `queries` against a formula that rounds differently, so near ties may go either way.
#[track_caller]
pub fn assert_nearest(
    found: &Neighbors,
    queries: impl Iterator<Item = usize>,
    squared: impl Fn(usize, usize) -> f64,
) {
    let (indices, reported) = (found.indices(), found.squared_distances());
    for query in queries {
        let others = (0..indices.nrows()).filter(|&other| other != query);
        let mut all: Vec<f64> = others.map(|other| squared(query, other)).collect();
        all.sort_by(f64::total_cmp);
        for (rank, &other) in indices.row(query).iter().enumerate() {
            let epsilon = 1e-10 * (1.0 + all[rank]);
            assert_abs_diff_eq!(reported[[query, rank]], all[rank], epsilon = epsilon);
            assert_abs_diff_eq!(squared(query, other), all[rank], epsilon = epsilon);
        }
    }
}

fn without_outliers(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    let [low, _, _, _, .., high] = values[..] else {
        return values;
    };
    let median = values[values.len() / 2];
    let inner = values.iter().filter(|&&value| low < value && value < high);
    let distances = inner.chain([&low, &high]).map(|v| (v - median).abs());
    let mut distances: Vec<f64> = distances.filter(|&distance| distance > 0.0).collect();
    distances.sort_by(f64::total_cmp);
    if let Some(last) = distances.len().checked_sub(1) {
        values.retain(|value| (value - median).abs() <= 15.0 * distances[9 * last / 10]);
    }
    values
}

/// The documented squared distance between two rows of a table.
pub fn table_distance(
    x: &Array2<f64>,
    categorical: &[usize],
    standardize: bool,
) -> impl Fn(usize, usize) -> f64 {
    let moments = |column: ArrayView1<'_, f64>| {
        let present = column.iter().copied().filter(|v| !v.is_nan());
        let present = ndarray::Array1::from(without_outliers(present.collect()));
        present
            .mean()
            .map_or((0.0, 0.0), |mean| (mean, present.var(0.0)))
    };
    let moments: Vec<(f64, f64)> = x.columns().into_iter().map(moments).collect();
    let (values, width) = (x.as_slice().unwrap(), x.ncols());
    move |row, other| {
        let term = |(column, &(mean, variance)): (usize, &(f64, f64))| {
            let (a, b) = (values[row * width + column], values[other * width + column]);
            let squared = match (a.is_nan(), b.is_nan()) {
                (true, true) => return 0.0,
                _ if categorical.contains(&column) => return f64::from(a != b),
                (true, false) => (b - mean).powi(2) + variance,
                (false, true) => (a - mean).powi(2) + variance,
                (false, false) => (a - b).powi(2),
            };
            if standardize && variance > 0.0 {
                squared / variance
            } else {
                squared
            }
        };
        moments.iter().enumerate().map(term).sum()
    }
}

#[test]
fn categories_and_missing_values_are_measured_as_documented() {
    let (mut x, chance) = (gaussian(150, 7, 1) * 2.0 + 5.0, gaussian(150, 7, 2));
    x.column_mut(0).mapv_inplace(|value| (value / 3.0).round());
    x.column_mut(3).mapv_inplace(|value| (value * 9.0).round());
    x.column_mut(4).fill(3.0);
    let missing_above = [1.0, -0.5, 9.0, 1.0, 0.0, -9.0, 2.0];
    for ((row, column), value) in x.indexed_iter_mut() {
        if chance[[row, column]] > missing_above[column] {
            *value = f64::NAN;
        }
    }
    for standardize in [false, true] {
        let [auto, tree, brute_force] = searches().map(|search| {
            let search = search.categorical_columns(&[3, 0, 3]).allow_missing(true);
            search.standardize(standardize).nearest(&x, 4).unwrap()
        });
        assert!(auto == tree && auto == brute_force);
        assert_nearest(&auto, 0..150, table_distance(&x, &[0, 3], standardize));
    }
}

#[test]
fn allowing_missing_values_changes_nothing_where_there_are_none() {
    let (x, search) = (gaussian(100, 4, 1), Search::new().standardize(true));
    let expected = search.nearest(&x, 3).unwrap();
    assert_eq!(
        search
            .allow_missing(true)
            .keep_length(true)
            .nearest(&x, 3)
            .unwrap(),
        expected
    );
}

#[test]
fn cosine_distance_ignores_lengths_of_any_size() {
    let x = gaussian(120, 11, 3);
    let cosine = |a: usize, b: usize| {
        let dot = |a: usize, b: usize| x.row(a).dot(&x.row(b));
        dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
    };
    let lengths = Array2::from_shape_fn((120, 1), |(row, _)| 10_f64.powi(5 * row as i32 - 300));
    for search in searches() {
        let found = search
            .metric(Metric::Cosine)
            .nearest(&(&x * &lengths), 5)
            .unwrap();
        assert_nearest(&found, 0..120, |a, b| 2.0 - 2.0 * cosine(a, b));
        assert_abs_diff_eq!(
            found.distances()[[0, 0]],
            1.0 - cosine(0, found.indices()[[0, 0]]),
            epsilon = 1e-12
        );
    }
}

#[test]
fn a_row_of_zeros_is_at_a_right_angle_to_all_but_its_like() {
    let x = array![[0.0, 0.0], [2.0, 0.0], [-1.0, 0.0], [0.0, 0.0]];
    let found = Search::new().metric(Metric::Cosine).nearest(&x, 3).unwrap();
    assert_eq!(found.distances().row(0), array![0.0, 1.0, 1.0]);
    assert_eq!(found.distances().row(1), array![1.0, 1.0, 2.0]);
    // Rows of one direction are not data that has underflowed.
    let x = array![[1.0, 1e-200], [3.0, 0.0]];
    assert!(Search::new().metric(Metric::Cosine).nearest(&x, 1).is_ok());
}

#[test]
fn what_the_options_do_not_allow_is_named() {
    let refusal = |search: Search, value: f64| {
        search
            .nearest(&array![[0.0, 1.0], [2.0, value]], 1)
            .unwrap_err()
    };
    let (codes, gaps) = (
        Search::new().categorical_columns(&[1]),
        Search::new().allow_missing(true),
    );
    let message = refusal(Search::new(), f64::NAN).to_string();
    assert!(message.contains("allow_missing") && message.contains("categorical_columns"));
    for (search, value) in [
        (&codes, 0.5),
        (&codes, f64::NAN),
        (&gaps, f64::INFINITY),
        (&codes.clone().allow_missing(true), f32::MIN.into()),
    ] {
        assert!(matches!(
            refusal(search.clone(), value),
            Error::InvalidValue {
                row: 1,
                column: Some(1),
                ..
            }
        ));
    }
    for (search, expected) in [
        (
            Search::new().categorical_columns(&[2]),
            "categorical_columns",
        ),
        (codes.metric(Metric::Cosine), "categorical_columns"),
        (gaps.metric(Metric::Cosine), "allow_missing"),
    ] {
        assert!(
            matches!(refusal(search, 1.0), Error::InvalidParameter { argument, .. } if argument == expected)
        );
    }
}
