//! Every backend on every instruction set against the naive search. Only the crate can choose a set.

mod choice;
mod mixed;

use std::ops::ControlFlow;
use std::sync::Mutex;

use ndarray::Array2;
use test_data::{gaussian, hard, naive};

use super::lanes::InstructionSet;
use super::{Backend, Distances, InputRows, Progress, Search, TieOrder};
use crate::base::input::Matrix;

#[track_caller]
fn check(name: &str, x: &Array2<f64>, queries: &[usize], candidates: &[usize], k: usize) {
    let expected = naive::nearest(x, queries, candidates, k);
    let matrix = Matrix::finite("x", x.view()).unwrap();
    for backend in [Backend::Tree, Backend::BruteForce] {
        for simd in InstructionSet::all() {
            let case = format!("{name}, {:?}, k = {k}, {backend:?}, {simd:?}", x.dim());
            let last = Mutex::new(Progress::new(0, 1));
            let report = |progress| {
                *last.lock().unwrap() = progress;
                ControlFlow::Continue(())
            };
            let mut distances =
                Distances::new(&Search::new().backend(backend), InputRows::dense(&matrix)).unwrap();
            distances.simd = simd;
            let found = distances.nearest(queries, candidates, k, TieOrder::ByRow, &report);
            let (rows, squared) = found.expect(&case).into_parts();
            assert_eq!(rows.dim(), (queries.len(), k));
            let mut pairs = squared.into_iter().zip(rows).zip(&expected);
            assert_eq!(pairs.find(|(a, b)| a != *b), None, "{case}");
            let last = last.into_inner().unwrap();
            assert_eq!(last.done(), last.total(), "{case}");
        }
    }
}

fn check_all_rows(name: &str, x: &Array2<f64>, k: usize) {
    let rows: Vec<usize> = (0..x.nrows()).collect();
    check(name, x, &rows, &rows, k);
}

#[test]
fn hard_data_in_few_columns() {
    for (name, x) in hard::kinds(1500, 3).into_iter().chain(hard::kinds(300, 1)) {
        check_all_rows(name, &x, 5);
    }
}

#[test]
fn hard_data_in_many_columns() {
    for (name, x) in hard::kinds(700, 19)
        .into_iter()
        .chain(hard::kinds(150, 130))
    {
        check_all_rows(name, &x, 5);
    }
}

#[test]
fn every_size_of_list() {
    for (name, x) in hard::kinds(200, 6) {
        for k in [1, 6, 7, 12, 13, 15, 16, 70, 199] {
            check_all_rows(name, &x, k);
        }
    }
}

#[test]
fn every_size_around_a_leaf_panel_or_block() {
    for rows in [2, 3, 16, 17, 31, 32, 33, 64, 65, 128, 129, 257, 1025, 4200] {
        check_all_rows("Gaussian", &gaussian(rows, 4, 3), 3.min(rows - 1));
    }
}

#[test]
fn queries_and_candidates_that_differ() {
    let rows = |keep: fn(usize) -> bool| (0..600).filter(|&row| keep(row)).collect::<Vec<_>>();
    for (name, x) in hard::kinds(600, 7) {
        check(name, &x, &rows(|i| i % 17 == 0), &rows(|_| true), 3);
        check(name, &x, &rows(|_| true), &rows(|i| i % 41 == 0), 1);
        check(name, &x, &rows(|i| i % 2 == 0), &rows(|i| i % 2 == 1), 5);
        check(name, &x, &rows(|i| i % 3 != 0), &rows(|i| i % 5 > 1), 5);
        check(name, &x, &[], &rows(|i| i < 9), 2);
    }
}

/// Rows on a shell around the first, so that 16 bits alone would often pick the wrong ones.
#[test]
fn distances_closer_together_than_16_bits_resolve() {
    for thickness in [1e-3, 1e-4, 1e-5, 1e-9, 1e-15] {
        for columns in [2, 3, 9] {
            let mut x = gaussian(400, columns, 4);
            let radii = gaussian(400, 1, 5);
            for (mut row, radius) in x.outer_iter_mut().zip(radii) {
                row *= (1.0 + thickness * radius) / row.dot(&row).sqrt();
            }
            x.row_mut(0).fill(0.01 * thickness);
            check_all_rows("shell", &x, 5);
        }
    }
}

#[test]
fn clusters_so_far_apart_that_only_distances_within_them_are_finite() {
    let mut x = gaussian(200, 8, 6);
    for (row, value) in x.column_mut(0).iter_mut().enumerate() {
        *value = if row % 2 == 0 { f64::MAX } else { f64::MIN };
    }
    check_all_rows("overflow", &x, 5);
}

#[test]
fn distances_that_underflow_tie_at_zero() {
    for columns in [1, 3] {
        let exponents = gaussian(400, 1, 1).mapv(|value| -300.0 * (1e3 * value).fract().abs());
        check_all_rows(
            "p-values",
            &(gaussian(400, columns, 2) * exponents.mapv(|e| 10_f64.powf(e))),
            5,
        );
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn real_data() {
    let folder = std::env::var_os("COUNTERWEIGHT_DATA").expect("set COUNTERWEIGHT_DATA");
    for path in hard::data_files(&folder) {
        check_all_rows(&path.to_string_lossy(), &hard::features(&path), 5);
    }
}

/// The first row and its 15 nearest fill the 16 lanes that the first cutoff is taken from.
#[test]
fn evenly_spaced_rows_with_lists_about_a_vector_long() {
    let x = Array2::from_shape_fn((64, 1), |(row, _)| row as f64);
    for k in 14..=17 {
        check_all_rows("evenly spaced", &x, k);
    }
}
