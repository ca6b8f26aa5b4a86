//! The search against kiddo, scipy, scikit-learn and faiss.

use std::num::NonZero;

use counterweight::neighbors::Search;
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use ndarray::Array2;

use crate::python;
use crate::support::{K, hard, head, shape, time};
use crate::table::Row;

pub fn few_columns<const COLUMNS: usize>(rows: usize) -> Row {
    let x = hard::gaussian(rows, COLUMNS, 1);
    let (ours, expected) = search(&x);
    let points = x.as_slice().unwrap().as_chunks::<COLUMNS>().0;
    let (kiddo, found) = time(|| {
        let tree = ImmutableKdTree::<f64, COLUMNS>::new_from_slice_parallel(points).unwrap();
        let with_itself = NonZero::new(K + 1).unwrap();
        (tree.query_batch(points))
            .nearest_n::<SquaredEuclidean<f64>>(with_itself)
            .execute()
    });
    let found = found
        .iter()
        .flat_map(|list| list[1..].iter().map(|hit| hit.item as f64));
    assert!(found.eq(expected.iter().copied()), "kiddo disagrees");
    Row {
        ours,
        peers: vec![("kiddo", kiddo), exact_peer("scipy", &x, &expected)],
        agreement: "same rows".into(),
    }
}

pub fn many_columns(rows: usize, columns: usize) -> Row {
    let x = hard::gaussian(rows, columns, 1);
    let (ours, expected) = search(&x);
    let (faiss, found) = python::run("faiss", x.view(), &[]);
    assert_eq!(found.len(), expected.len());
    let differing = found.iter().zip(&expected).filter(|(a, b)| a != b).count();
    assert!(
        differing < found.len() / 500,
        "faiss differs by more than f32 explains"
    );
    Row {
        ours,
        peers: vec![("faiss", faiss), exact_peer("scikit-learn", &x, &expected)],
        agreement: format!("same rows; faiss (`f32`) misplaces {differing}"),
    }
}

/// The whole search's multiply-adds a second, counting each pair once, against BLAS.
pub fn kernel_share() {
    const SIDE: usize = 3000;
    let (seconds, _) = python::run("multiply", hard::gaussian(SIDE, SIDE, 1).view(), &[]);
    let blas = (SIDE as f64).powi(3) / seconds / 1e9;
    head(&["Work", "10⁹ multiply-adds a second", "Share"]);
    println!("| numpy, `f32` product of side {SIDE} | {blas:.0} | 100% |");
    for (rows, columns) in [(20_000, 30), (20_000, 128), (20_000, 768)] {
        let (seconds, _) = search(&hard::gaussian(rows, columns, 1));
        let rate = (rows * (rows - 1) / 2 * columns) as f64 / seconds / 1e9;
        let share = 100.0 * rate / blas;
        println!(
            "| neighbours, {} | {rate:.0} | {share:.0}% |",
            shape(rows, columns)
        );
    }
}

fn search(x: &Array2<f64>) -> (f64, Vec<f64>) {
    let (seconds, found) = time(|| Search::new().nearest(x, K).unwrap());
    (
        seconds,
        found.indices().iter().map(|&row| row as f64).collect(),
    )
}

fn exact_peer(name: &'static str, x: &Array2<f64>, expected: &[f64]) -> (&'static str, f64) {
    let (seconds, found) = python::run(name, x.view(), &[]);
    assert!(found == expected, "{name} disagrees");
    (name, seconds)
}
