//! Sparse rows give what dense ones do.

use std::ops::ControlFlow;

use counterweight::Error;
use counterweight::neighbors::{Backend, Metric, Search, SparseRows};
use counterweight::resampling::{
    Clean, CondensedNeighbors, EditedNeighbors, Editing, NeighborhoodCleaning, OneSidedSelection,
    Resample, Resampler, TomekLinks, Vote,
};
use ndarray::Array2;
use proptest::prelude::*;

use super::{expected, pairs};
use crate::common::{cases, gaussian};

fn compress(x: &Array2<f64>) -> (Vec<usize>, Vec<usize>, Vec<f64>) {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (row, cells) in x.outer_iter().enumerate() {
        // Some zeros are stored, as other libraries allow.
        for (column, &value) in cells
            .iter()
            .enumerate()
            .filter(|cell| *cell.1 != 0.0 || cell.0 == row)
        {
            columns.push(column);
            values.push(value);
        }
        starts.push(columns.len());
    }
    (starts, columns, values)
}

#[track_caller]
fn assert_equals_dense(search: Search, x: &Array2<f64>, k: usize) {
    let (starts, columns, values) = compress(x);
    let rows = SparseRows::new(x.ncols(), &starts, &columns, &values).unwrap();
    let text = |error: Error| error.to_string();
    let dense = search.clone().backend(Backend::Tree).nearest(x, k);
    assert_eq!(search.nearest(&rows, k).map_err(text), dense.map_err(text));
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn equals_the_dense_search_to_the_bit(
        (rows, columns, k) in (2..90_usize, 1..30_usize, 1..20_usize),
        cut in prop::sample::select(vec![0.0, 1.0, 2.0, 2.5]),
        (levels, offset) in prop::sample::select(vec![(0.5, 0.0), (1e9, 0.0), (4.0, 1e9)]),
        scale in prop::sample::select(vec![1.0, 1.0, 1e-154, 1e-200, 1e151, 1e154]),
        (standardize, cosine, seed) in any::<(bool, bool, u64)>(),
    ) {
        let cell = |value: f64| ((value * levels).round() / levels + offset) * scale;
        let x = gaussian(rows, columns, seed).mapv(|v| if v.abs() > cut { cell(v) } else { 0.0 });
        let metric = if cosine { Metric::Cosine } else { Metric::Euclidean };
        assert_equals_dense(Search::new().standardize(standardize).metric(metric), &x, k.min(rows - 1));
    }
}

/// Deviations are summed in chunks of rows, which are shortest for wide rows.
#[test]
fn standardising_wide_rows_gives_the_dense_bits() {
    let x = gaussian(200, 1100, 1).mapv(|value| if value > 2.6 { value } else { 0.0 });
    assert_equals_dense(Search::new().standardize(true), &x, 2);
}

#[test]
fn dense_rows_that_are_nearly_all_zeros_equal_the_naive_search() {
    let x = Array2::from_shape_fn((130, 100), |(row, column)| {
        f64::from(row * row % 97 == column)
    });
    assert_eq!(
        pairs(Search::new().nearest(&x, 5).unwrap()),
        expected(&x, 5)
    );
}

/// Three rare words to a row, weighted as TF-IDF would.
fn rare_words(rows: usize, columns: usize) -> Array2<f64> {
    let mut x = Array2::zeros((rows, columns));
    for ((row, _), draw) in gaussian(rows, 3, 2).indexed_iter() {
        x[[row, (1e9 * draw.abs()) as usize % columns]] = 0.3 + draw.abs();
    }
    x
}

#[test]
fn rows_that_share_no_column_tie_and_go_by_index() {
    let x = rare_words(200, 900);
    let unit = &x
        / &x.pow2()
            .sum_axis(ndarray::Axis(1))
            .sqrt()
            .insert_axis(ndarray::Axis(1));
    let dots = x.dot(&x.t());
    for (search, x) in [
        (Search::new().metric(Metric::Cosine), &x),
        (Search::new(), &unit),
    ] {
        assert_equals_dense(search.clone(), x, 8);
        let found = search
            .clone()
            .backend(Backend::BruteForce)
            .nearest(x, 8)
            .unwrap();
        assert_eq!(found, search.nearest(x, 8).unwrap());
        for (row, list) in pairs(found).chunks(8).enumerate() {
            let disjoint = Vec::from_iter((0..200).filter(|&other| dots[[row, other]] == 0.0));
            let sharing = 199 - disjoint.len();
            assert!(list[..sharing].iter().all(|near| near.0 < 2.0));
            assert!(
                list[sharing..]
                    .iter()
                    .zip(disjoint)
                    .all(|(near, other)| *near == (2.0, other))
            );
        }
    }
}

#[test]
fn counts_that_share_no_column_equal_the_naive_search() {
    let x = rare_words(200, 900).mapv(f64::ceil);
    assert_eq!(
        pairs(Search::new().nearest(&x, 8).unwrap()),
        expected(&x, 8)
    );
    assert_equals_dense(Search::new(), &x, 8);
}

#[test]
fn neither_empty_columns_nor_a_mass_of_empty_rows_cost_anything() {
    let mut starts = vec![0; 50_000];
    starts.extend([1, 2]);
    let rows = SparseRows::new(usize::MAX, &starts, &[usize::MAX - 1; 2], &[3.0_f32, 4.0]).unwrap();
    let found = Search::new().nearest(&rows, 2).unwrap();
    assert_eq!(pairs(found)[100_000..], [(1.0, 49_999), (16.0, 0)]);
}

#[test]
fn unsorted_and_repeated_columns_are_put_right() {
    let rows = SparseRows::new(
        9,
        &[0, 3, 3, 5],
        &[7, 2, 7, 1, 1],
        &[1.0, 2.0, 4.0, 8.0, 16.0],
    )
    .unwrap();
    assert_eq!(
        rows.parts(),
        (&[0, 2, 2, 3][..], &[2, 7, 1][..], &[2.0, 5.0, 24.0][..])
    );
    assert_eq!((rows.nrows(), rows.ncols()), (3, 9));
}

#[test]
fn bad_sparse_input_is_named() {
    let message = |ncols, starts: &[usize], columns: &[usize]| {
        SparseRows::new(ncols, starts, columns, &[1.0, 2.0])
            .unwrap_err()
            .to_string()
    };
    assert!(message(3, &[0, 1, 2], &[0, 3]).contains("`columns` has 3.0 at row 1"));
    assert!(message(3, &[0, 1], &[0]).contains("`values`"));
    assert!(message(0, &[0, 2], &[0, 1]).contains("`ncols`"));
    for starts in [&[][..], &[0], &[1, 2], &[0, 1], &[0, 3, 2], &[0, 2, 1, 2]] {
        assert!(message(3, starts, &[0, 1]).contains("`row_starts`"));
    }
    let rows = SparseRows::new(9, &[0, 1, 1, 2], &[4, 6], &[1.0, f64::NAN]).unwrap();
    let refusal = |search: Search| search.nearest(&rows, 1).unwrap_err();
    assert!(matches!(
        refusal(Search::new()),
        Error::InvalidValue {
            row: 2,
            column: Some(6),
            ..
        }
    ));
    assert!(matches!(
        refusal(Search::new().allow_missing(true)),
        Error::InvalidParameter {
            argument: "allow_missing",
            ..
        }
    ));
}

#[test]
fn selected_rows_are_those_of_the_dense_array() {
    let x = gaussian(6, 5, 1).mapv(|cell| if cell > 0.3 { cell } else { 0.0 });
    let (starts, columns, values) = compress(&x);
    let rows = SparseRows::from_vecs(5, starts, columns, values).unwrap();
    let chosen = [4, 0, 4, 5];
    let (selected, mut dense) = (rows.select(&chosen).unwrap(), Array2::zeros((4, 5)));
    for row in 0..selected.nrows() {
        let (columns, values) = selected.row(row);
        (columns.iter().zip(values)).for_each(|(&column, &value)| dense[[row, column]] = value);
    }
    assert_eq!(dense, x.select(ndarray::Axis(0), &chosen));
    assert!(matches!(rows.select(&[]), Err(Error::Empty { .. })));
    assert!(
        rows.select(&[6])
            .unwrap_err()
            .to_string()
            .contains("rows below 6")
    );
}

#[test]
fn a_sparse_search_reports_progress_and_stops_when_told() {
    let (starts, columns) = (
        Vec::from_iter(0..=2000),
        Vec::from_iter((0..2000).map(|row| row % 50)),
    );
    let values = Vec::from_iter((0..2000).map(f64::from));
    let rows = SparseRows::new(50, &starts, &columns, &values).unwrap();
    let run = |stop_at: f64| {
        Search::new().nearest_with(&rows, 3, |progress| match progress.fraction() < stop_at {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        })
    };
    assert_eq!(run(2.0).unwrap(), Search::new().nearest(&rows, 3).unwrap());
    assert!(matches!(run(0.3), Err(counterweight::Error::Cancelled)));
}

/// Rows of length 1 vote as runs. Doubled, they tie just as exactly, and are measured one by one.
#[test]
fn samplers_treat_rows_at_a_right_angle_as_any_other_tie() {
    let mut x = Array2::zeros((150, 4 * 400));
    for ((row, word), draw) in gaussian(150, 4, 3).indexed_iter() {
        x[[row, 400 * word + (1e9 * draw.abs()) as usize % 400]] = 0.5;
    }
    let x = x.select(ndarray::Axis(0), &Vec::from_iter((0..150).chain(0..10)));
    let y = Vec::from_iter((0..160).map(|row| [0, 1, 2, 0, 1, 0, 2][row % 7]));
    let edited = EditedNeighbors::new()
        .vote(Vote::Majority)
        .clean(Clean::Only(vec![0]));
    let samplers: [&dyn Resampler<f64, usize>; 6] = [
        &TomekLinks::new().clean(Clean::All),
        &edited,
        &edited.clone().editing(Editing::Repeated),
        &NeighborhoodCleaning::new(),
        &CondensedNeighbors::new(),
        &OneSidedSelection::new(),
    ];
    for (at, sampler) in samplers.into_iter().enumerate() {
        let [unit, doubled] = [&x, &(&x * 2.0)].map(|x| sampler.resample(x, &y, 1).unwrap());
        assert!(unit.y().len() < y.len(), "{at}");
        assert_eq!(unit.x().to_owned() * 2.0, doubled.x(), "{at}");
    }
}
