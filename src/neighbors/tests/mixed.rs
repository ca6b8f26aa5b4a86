//! What only samplers can ask for, on rows with category codes: shuffled ties, the farthest rows,
//! the nearest of a few, and centres.

use std::ops::ControlFlow::Continue;

use ndarray::Array2;

use crate::base::input::Matrix;
use crate::neighbors::lanes::InstructionSet;
use crate::neighbors::{Backend, Centers, Distances, Rows, Search, Ties};
use test_data::gaussian;

/// `numeric` columns in steps of 1/4, so that sums are exact and ties many, and then three of codes.
fn table(rows: usize, numeric: usize, spread: f64) -> (Matrix<'static, f64>, Search) {
    let noise = gaussian(rows, numeric + 3, 7);
    let x = Array2::from_shape_fn(noise.dim(), |(row, column)| {
        match column.checked_sub(numeric) {
            None => (4.0 * noise[[row, column]]).round() / 4.0,
            Some(category) => (noise[[row, column]] * [0.5, 2.0, spread][category]).round(),
        }
    });
    let search = Search::new().categorical_columns(&[numeric, numeric + 1, numeric + 2]);
    (
        Matrix::from_values(x.into_raw_vec_and_offset().0, numeric + 3),
        search,
    )
}

/// The query's other candidates with their squared distances, nearest first.
fn ranked(x: &Matrix<'_, f64>, query: usize, candidates: &[usize]) -> Vec<(f64, usize)> {
    let term = |(column, (a, b)): (usize, (&f64, &f64))| match column + 3 < x.ncols() {
        true => (a - b) * (a - b),
        false => f64::from(a != b),
    };
    let squared = |row| {
        x.row(query)
            .iter()
            .zip(x.row(row))
            .enumerate()
            .map(term)
            .sum()
    };
    let others = candidates.iter().filter(|&&row| row != query);
    let mut all: Vec<(f64, usize)> = others.map(|&row| (squared(row), row)).collect();
    all.sort_by_cached_key(|&(squared, row)| (squared.to_bits(), Ties::Shuffled.rank(row)));
    all
}

/// A spread of 30 gives more levels than dummy columns, and one of 1e9 codes that `f32` confuses.
const TABLES: [(usize, f64); 5] = [(0, 0.1), (1, 1.0), (2, 30.0), (5, 30.0), (2, 1e9)];

#[test]
fn every_method_breaks_ties_in_the_shuffled_order() {
    let all: Vec<usize> = (0..300).collect();
    let (few, rest): (Vec<usize>, Vec<usize>) = all.iter().partition(|&row| row % 27 == 0);
    for (numeric, spread) in TABLES {
        let (x, search) = table(all.len(), numeric, spread);
        for (queries, candidates, k) in [(&all, &all, 4), (&rest, &few, 1)] {
            let lists = queries.iter().map(|&query| ranked(&x, query, candidates));
            let expected: Vec<_> = lists.flat_map(|list| list.into_iter().take(k)).collect();
            for backend in [Backend::Auto, Backend::Tree, Backend::BruteForce] {
                let mut distances =
                    Distances::new(&search.clone().backend(backend), Rows::dense(&x)).unwrap();
                for simd in InstructionSet::all() {
                    distances.simd = simd;
                    let found = distances
                        .nearest(queries, candidates, k, Ties::Shuffled, &|_| Continue(()));
                    let (rows, squared) = found.unwrap().into_parts();
                    let found: Vec<_> = squared.into_iter().zip(rows).collect();
                    assert!(
                        found == expected,
                        "{numeric}, {spread}, {backend:?}, {simd:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_farthest_rows_and_single_pairs_count_categories() {
    let all: Vec<usize> = (0..150).collect();
    for (numeric, spread) in TABLES {
        let (x, search) = table(all.len(), numeric, spread);
        let distances = Distances::new(&search, Rows::dense(&x)).unwrap();
        let found = distances
            .farthest(&all, &all, 3, &|_| Continue(()))
            .unwrap();
        for &query in &all {
            let expected = ranked(&x, query, &all).split_off(all.len() - 4);
            assert!(
                found
                    .row(query)
                    .iter()
                    .eq(expected.iter().map(|pair| &pair.0))
            );
            assert_eq!(
                distances.squared(query, expected[0].1).unwrap(),
                expected[0].0
            );
        }
    }
}

#[test]
fn a_centre_has_the_mean_of_what_is_present_and_the_commonest_category() {
    const GAP: f64 = f64::NAN;
    // The numbers have a mean of 5 and a variance of 16.
    let rows = [
        [7.0, 1.0],
        [3.0, GAP],
        [7.0, 1.0],
        [GAP, 9.0],
        [GAP, 9.0],
        [2.0, 9.0],
        [2.0, 1.0],
    ];
    let x = Matrix::from_values(rows.as_flattened(), 2);
    let search = Search::new().categorical_columns(&[0]).allow_missing(true);
    let distances = Distances::new(&search, Rows::dense(&x)).unwrap();
    let (rows, assigned) = ([0, 1, 2, 3, 4, 5], [0, 0, 0, 1, 1, 1]);
    let mut centers = Centers::new(&distances, &rows, &[]).unwrap();
    centers.move_to_means(&assigned, 2).unwrap();
    assert_eq!(
        format!("{:?}", centers.to_rows(&assigned).unwrap()),
        "[7.0, 1.0, NaN, 9.0]"
    );
    let (mut nearest, mut squared) = ([0; 6], [0.0; 6]);
    let found = (&mut nearest[..], &mut squared[..]);
    centers.nearest(found, &|_| Continue(())).unwrap();
    assert_eq!(
        (&nearest[..], &squared[3..]),
        (&assigned[..], &[0.0, 0.0, 1.0][..])
    );
    // The first centre lies at 7/3, and is a third of a gap.
    let expected = 1.0 + (5.0_f64 - 7.0 / 3.0).powi(2) + 16.0 * 4.0 / 9.0;
    approx::assert_relative_eq!(
        centers.squared_distance(1, 0).unwrap(),
        expected,
        max_relative = 1e-12
    );
}
