//! What only samplers can ask for, on rows with category codes: shuffled ties, the farthest rows,
//! the nearest of a few, and centres.

use std::ops::ControlFlow::Continue;
use std::sync::Mutex;

use ndarray::Array2;

use crate::base::input::Matrix;
use crate::neighbors::lanes::InstructionSet;
use crate::neighbors::{
    Backend, Centers, Distances, InputRows, Metric, Poll, Progress, Search, TieOrder, Voters,
};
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
    all.sort_by_cached_key(|&(squared, row)| (squared.to_bits(), TieOrder::Shuffled.rank(row)));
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
                    Distances::new(&search.clone().backend(backend), InputRows::dense(&x)).unwrap();
                for simd in InstructionSet::all() {
                    distances.simd = simd;
                    let found =
                        distances.nearest(queries, candidates, k, TieOrder::Shuffled, &|_| {
                            Continue(())
                        });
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

/// Each column of codes has about this many levels, and half of the last is one common level.
fn many_levels(rows: usize, numeric: usize, levels: [usize; 3]) -> Matrix<'static, f64> {
    let noise = gaussian(rows, numeric + 3, 9);
    let cell = |at: usize| {
        let (column, value) = (at % (numeric + 3), noise.as_slice().unwrap()[at]);
        match column.checked_sub(numeric) {
            // Tenths give sums that differ by a rounding, which a mismatch then absorbs.
            None => (3.0 * value).round() / 10.0,
            Some(2) if value < 0.0 => 0.0,
            Some(category) => ((1e9 * value.abs()) as usize % levels[category]) as f64,
        }
    };
    Matrix::from_values(Vec::from_iter((0..noise.len()).map(cell)), numeric + 3)
}

#[test]
fn a_search_split_by_category_equals_the_naive_one() {
    let all: Vec<usize> = (0..1200).collect();
    let rows = |keep: fn(&usize) -> bool| Vec::from_iter((0..1200).filter(keep));
    let (thirds, most) = (rows(|row| row % 3 == 0), rows(|row| row % 5 > 0));
    for (numeric, levels) in [
        (0, [1 << 20, 3, 1]),
        (0, [25, 300, 60]),
        (2, [22, 2, 900]),
        (5, [3, 22, 40]),
        (6, [1 << 30, 25, 2]),
    ] {
        let x = many_levels(all.len(), numeric, levels);
        let search = Search::new().categorical_columns(&[numeric, numeric + 1, numeric + 2]);
        let mut distances =
            Distances::new(&search.backend(Backend::Tree), InputRows::dense(&x)).unwrap();
        for (queries, candidates) in [(&all, &all), (&thirds, &most)] {
            let lists: Vec<_> = queries
                .iter()
                .map(|&query| ranked(&x, query, candidates))
                .collect();
            for (k, simd) in [1, 5, 20]
                .into_iter()
                .flat_map(|k| InstructionSet::all().into_iter().map(move |simd| (k, simd)))
            {
                distances.simd = simd;
                let last = Mutex::new(Progress::new(0, 1));
                let report = |progress| {
                    *last.lock().unwrap() = progress;
                    Continue(())
                };
                let found = distances.nearest(queries, candidates, k, TieOrder::Shuffled, &report);
                let expected = lists.iter().flat_map(|list| list[..k].iter().copied());
                assert!(
                    found.unwrap().into_entries().eq(expected),
                    "{levels:?}, {k}, {simd:?}"
                );
                let last = last.into_inner().unwrap();
                assert_eq!(last.done(), last.total());
            }
        }
    }
}

/// Rows of two words each, most of which share none with another row.
#[test]
fn rows_at_a_right_angle_all_vote() {
    let mut x = Array2::zeros((90, 400));
    for (row, word) in
        (0..90).flat_map(|row| [(row, row % 80 * 7 % 131), (row, 200 + row % 80 * 3 % 173)])
    {
        x[[row, word]] = 0.1 + (word % 7) as f64;
    }
    (0..5).for_each(|row| x[[row * 11 + 1, 399]] = 0.3);
    let x = Matrix::finite("x", x.view()).unwrap();
    let distances =
        Distances::new(&Search::new().metric(Metric::Cosine), InputRows::dense(&x)).unwrap();
    let classes: Vec<u32> = (0..90).map(|row| row % 5 / 2).collect();
    let all: Vec<usize> = (0..90).collect();
    for (queries, candidates) in [(&all[..], &all[..]), (&all[..30], &all[30..])] {
        let poll = Poll {
            distances: &distances,
            classes: &classes,
            candidates,
            k: 3,
            report: &|_| Continue(()),
        };
        let (mut visited, mut runs) = (0, 0);
        let mut visit = |rows: &[usize], voters: &[Voters<'_>]| {
            let squared = |other: usize| distances.squared(rows[0], other).unwrap();
            let others = candidates.iter().filter(|&&other| other != rows[0]);
            let mut expected: Vec<_> = others
                .map(|&other| (squared(other).to_bits(), other))
                .collect();
            expected.sort_unstable();
            expected.truncate(expected.partition_point(|near| near.0 <= expected[2].0));
            let mut found = Vec::new();
            for voters in voters {
                assert!(
                    voters
                        .rows
                        .iter()
                        .all(|&row| classes[row] == classes[voters.rows[0]])
                );
                found.extend(
                    voters
                        .rows
                        .iter()
                        .map(|&row| (voters.squared.to_bits(), row)),
                );
            }
            found.retain(|near| near.1 != rows[0]);
            found.sort_unstable();
            assert_eq!(found, expected);
            assert_eq!(
                voters.iter().map(|voters| voters.votes).sum::<usize>(),
                found.len()
            );
            (visited, runs) = (visited + rows.len(), runs.max(voters.len()));
        };
        poll.run(queries, &mut visit).unwrap();
        assert!(visited == queries.len() && runs < 12, "{visited}, {runs}");
    }
}

#[test]
fn the_farthest_rows_and_single_pairs_count_categories() {
    let all: Vec<usize> = (0..150).collect();
    for (numeric, spread) in TABLES {
        let (x, search) = table(all.len(), numeric, spread);
        let distances = Distances::new(&search, InputRows::dense(&x)).unwrap();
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
    const MISSING: f64 = f64::NAN;
    // The numbers have a mean of 5 and a variance of 16.
    let rows = [
        [7.0, 1.0],
        [3.0, MISSING],
        [7.0, 1.0],
        [MISSING, 9.0],
        [MISSING, 9.0],
        [2.0, 9.0],
        [2.0, 1.0],
    ];
    let x = Matrix::from_values(rows.as_flattened(), 2);
    let search = Search::new().categorical_columns(&[0]).allow_missing(true);
    let distances = Distances::new(&search, InputRows::dense(&x)).unwrap();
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
    // The first centre lies at 7/3, and is one third missing.
    let expected = 1.0 + (5.0_f64 - 7.0 / 3.0).powi(2) + 16.0 * 4.0 / 9.0;
    approx::assert_relative_eq!(
        centers.squared_distance(1, 0).unwrap(),
        expected,
        max_relative = 1e-12
    );
}
