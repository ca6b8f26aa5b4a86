//! The search against kiddo, scipy, scikit-learn and faiss.

use std::num::NonZero;

use counterweight::neighbors::{Metric, Search, SparseRows};
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use ndarray::{Array2, Axis};

use crate::python;
use crate::table::Row;
use test_data::bench::{K, head, shape, time};
use test_data::{gaussian, raw};

pub fn few_columns<const COLUMNS: usize>(rows: usize) -> Row {
    let x = gaussian(rows, COLUMNS, 1);
    let mut row = against_kiddo::<COLUMNS>(&x);
    row.peers.push(exact_peer("scipy", &x, &search(&x).1));
    row
}

pub fn against_kiddo<const COLUMNS: usize>(x: &Array2<f64>) -> Row {
    let points = x.as_slice().unwrap().as_chunks::<COLUMNS>().0;
    let (seconds, found) = time(|| {
        let tree = ImmutableKdTree::<f64, COLUMNS>::new_from_slice_parallel(points).unwrap();
        let with_itself = NonZero::new(K + 1).unwrap();
        (tree.query_batch(points))
            .nearest_n::<SquaredEuclidean<f64>>(with_itself)
            .execute()
    });
    let found = found.iter().flat_map(|list| &list[1..]);
    let found: Vec<f64> = found.map(|hit| hit.item as f64).collect();
    compare(x, ("kiddo", seconds), &found)
}

pub fn against(peer: &'static str, x: &Array2<f64>) -> Row {
    let (seconds, found) = python::run(peer, x.view(), &[]);
    compare(x, (peer, seconds), &found)
}

/// Where distances tie, a peer may name other rows, which must be as near.
fn compare(x: &Array2<f64>, peer: (&'static str, f64), found: &[f64]) -> Row {
    let (ours, expected) = search(x);
    assert_eq!(found.len(), expected.len());
    for (at, (&a, &b)) in found.iter().zip(&expected).enumerate() {
        let squared = |other: f64| (&x.row(at / K) - &x.row(other as usize)).pow2().sum();
        let as_near = a == b || (squared(a) - squared(b)).abs() <= 1e-12 * squared(b);
        assert!(as_near, "{} disagrees at row {}", peer.0, at / K);
    }
    let same = if found == expected {
        "rows"
    } else {
        "distances"
    };
    Row {
        ours,
        peers: vec![peer],
        agreement: format!("same {same}"),
    }
}

pub fn many_columns(rows: usize, columns: usize) -> Row {
    let x = gaussian(rows, columns, 1);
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

pub fn sparse_cosine() -> Row {
    let raw::Packages {
        ncols,
        starts,
        columns,
        values,
        ..
    } = raw::packages();
    let (ours, near) = time(|| {
        let rows = SparseRows::new(ncols, &starts, &columns, &values).unwrap();
        Search::new()
            .metric(Metric::Cosine)
            .nearest(&rows, K)
            .unwrap()
    });
    let cells = Array2::from_shape_fn((values.len(), 2), |(at, side)| {
        [columns[at] as f64, values[at]][side]
    });
    let starts: Vec<i64> = starts.iter().map(|&start| start as i64).collect();
    let (peer, found) = python::run("sparse-cosine", cells.view(), &starts);
    assert_eq!(found.len(), near.indices().len());
    // Between rows of length 1, the squared distance is twice the cosine distance.
    let mut pairs = near.squared_distances().into_iter().zip(found);
    assert!(
        pairs.all(|(squared, cosine)| (squared - 2.0 * cosine).abs() < 1e-9),
        "scikit-learn disagrees"
    );
    Row {
        ours,
        peers: vec![("scikit-learn", peer)],
        agreement: "same distances".into(),
    }
}

pub fn dense_cosine() -> Row {
    let x = gaussian(20_000, 128, 1);
    let cosine = Search::new().metric(Metric::Cosine);
    let (ours, near) = time(|| cosine.nearest(&x, K).unwrap());
    let lengths = x.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    let (euclidean, expected) = search(&(&x / &lengths));
    assert!(near.indices().iter().map(|&row| row as f64).eq(expected));
    Row {
        ours,
        peers: vec![("its Euclidean search, on rows of length 1", euclidean)],
        agreement: "same rows".into(),
    }
}

/// The whole search's multiply-adds a second, counting each pair once, against BLAS.
pub fn kernel_share() {
    const SIDE: usize = 3000;
    let (seconds, _) = python::run("multiply", gaussian(SIDE, SIDE, 1).view(), &[]);
    let blas = (SIDE as f64).powi(3) / seconds / 1e9;
    head(&["Work", "10⁹ multiply-adds a second", "Share"]);
    println!("| numpy, `f32` product of side {SIDE} | {blas:.0} | 100% |");
    for (rows, columns) in [(20_000, 30), (20_000, 128), (20_000, 768)] {
        let (seconds, _) = search(&gaussian(rows, columns, 1));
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
