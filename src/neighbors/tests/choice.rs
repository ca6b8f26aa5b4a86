//! What `Backend::Auto` picks, and how much the tree visits. Both are counts, not times.

use std::ops::ControlFlow::Continue;

use ndarray::{Array2, Axis};

use crate::base::input::Matrix;
use crate::base::progress::Meter;
use crate::neighbors::choice::{Method, choose};
use crate::neighbors::lists::{Entry, Member};
use crate::neighbors::points::Points;
use crate::neighbors::tree::Tree;
use crate::neighbors::{Backend, TieOrder};
use test_data::gaussian;

fn with_points<T>(x: &Array2<f64>, then: impl FnOnce(Points<'_>) -> T) -> T {
    let ranks: Vec<u32> = (0..x.nrows())
        .map(|row| TieOrder::Shuffled.rank(row))
        .collect();
    let (x, scales) = (Matrix::new("x", x.view()).unwrap(), vec![1.0; x.ncols()]);
    then(Points::plain(&x, &scales, &ranks))
}

fn method(x: &Array2<f64>, backend: Backend) -> &'static str {
    method_with_codes(x, 0, backend)
}

/// The last `codes` columns are categorical.
fn method_with_codes(x: &Array2<f64>, codes: usize, backend: Backend) -> &'static str {
    let member = |row| Member {
        row,
        list: Some(row),
        candidate: true,
    };
    let members: Vec<Member> = (0..x.nrows() as u32).map(member).collect();
    with_points(x, |points| {
        let numeric = points.numeric - codes;
        let points = Points { numeric, ..points };
        match choose(points, &members, 5, backend).unwrap() {
            Method::Tree(_) => "tree",
            Method::Categories(_) => "categories",
            Method::BruteForce => "brute force",
            Method::Sparse => "sparse",
        }
    })
}

/// Spread evenly over the exponents from 1e-300 to 1.
fn p_values(rows: usize) -> Array2<f64> {
    gaussian(rows, 1, 1).mapv(|value| 10_f64.powf(-300.0 * (1e3 * value).fract().abs()))
}

#[test]
fn the_choice_follows_the_data_and_not_its_shape() {
    let x = gaussian(30_000, 24, 1);
    assert_eq!(method(&x, Backend::Auto), "brute force");
    let plane = gaussian(30_000, 2, 1).dot(&gaussian(2, 24, 2));
    assert_eq!(method(&plane, Backend::Auto), "tree");
    assert_eq!(method(&plane, Backend::BruteForce), "brute force");
    let one_hot = Array2::from_shape_fn((600, 300), |(row, column)| f64::from(row / 2 == column));
    assert_eq!(method(&one_hot, Backend::Auto), "sparse");
    let members: Vec<usize> = (0..5000).map(|row| row / 100).collect();
    let clusters = gaussian(5000, 400, 1) + gaussian(50, 400, 2).select(Axis(0), &members) * 1e6;
    assert_eq!(method(&clusters, Backend::Auto), "brute force");
    assert_eq!(method(&p_values(1000), Backend::BruteForce), "tree");
}

#[test]
fn a_category_with_many_levels_splits_the_search() {
    for (numeric, levels, expected) in [
        (3, 20_000, "categories"),
        (3, 500, "categories"),
        (3, 4, "tree"),
        (100, 500, "brute force"),
    ] {
        let mut x = gaussian(20_000, numeric + 1, 1);
        x.column_mut(numeric)
            .mapv_inplace(|value| ((1e9 * value.abs()) as u64 % levels) as f64);
        assert_eq!(method_with_codes(&x, 1, Backend::Auto), expected);
    }
}

/// Without its id, each row here ties with a third of the others.
#[test]
fn rows_that_tie_at_the_last_distance_are_not_all_visited() {
    let visited = leaves_visited(&Array2::from_shape_fn((6000, 1), |(row, _)| {
        (row % 3) as f64
    }));
    assert!(visited[0] + visited[1] < 30, "{visited:?}");
}

/// The mean number of leaves that a query visits in `f32` and in `f64`.
fn leaves_visited(x: &Array2<f64>) -> [usize; 2] {
    let rows = 0..x.nrows() as u32;
    let mut entries = vec![Entry::VACANT; 5 * x.nrows()];
    let queries = rows.clone().zip(entries.chunks_mut(5)).collect();
    let meter = Meter::start(&|_| Continue(()), 0).unwrap();
    let work = with_points(x, |points| {
        Tree::new(points, rows.collect()).answer(queries, &meter, 0)
    });
    work.unwrap().map(|work| work.leaves.div_ceil(x.nrows()))
}

#[test]
fn ordinary_rows_need_no_exact_walk() {
    let [rounded, exact] = leaves_visited(&(gaussian(2000, 5, 1) + 1e9));
    assert!(rounded < 30 && exact == 0, "{rounded}, {exact}");
}

/// Half of these rows tie at 0, in some 180 leaves.
#[test]
fn many_distances_that_underflow_are_not_searched() {
    let visited = leaves_visited(&p_values(4000));
    assert!(visited[0] + visited[1] < 20, "{visited:?}");
}
