//! The neighbour search and whole SMOTE, each beside a naive version on one thread.

use counterweight::neighbors::Search;
use counterweight::resampling::{Resample, Smote};
use ndarray::{Array1, Array2};
use rand::RngExt;
use test_data::bench::{K, duration, grouped, head, imbalanced, shape, time};
use test_data::{gaussian, naive};

fn main() {
    head(&["Work", "counterweight", "Naive", "Ratio"]);
    let report = |work: String, ours: f64, naive: f64| {
        let ratio = naive / ours;
        println!(
            "| {work} | {} | {} | {ratio:.1}× |",
            duration(ours),
            duration(naive)
        );
    };
    for (rows, columns) in [
        (20_000, 3),
        (20_000, 8),
        (10_000, 30),
        (5_000, 128),
        (2_000, 768),
    ] {
        let x = gaussian(rows, columns, 1);
        let all: Vec<usize> = (0..rows).collect();
        let (ours, found) = time(|| Search::new().nearest(&x, K).unwrap());
        let (naive, expected) = time(|| naive::nearest(&x, &all, &all, K));
        assert!(
            found
                .indices()
                .iter()
                .eq(expected.iter().map(|pair| &pair.1))
        );
        report(format!("neighbours, {}", shape(rows, columns)), ours, naive);
    }
    for (rows, columns, rare) in [
        (284_807, 30, 492),
        (100_000, 30, 10_000),
        (400_000, 8, 20_000),
    ] {
        let (x, y) = imbalanced(rows, columns, rare);
        let (ours, out) = time(|| Smote::new().resample(&x, &y, 1).unwrap());
        let (naive, expected) = time(|| naive_smote(&x, &y));
        assert_eq!(out.x().dim(), expected.dim());
        report(
            format!("SMOTE, {}, {} rare", shape(rows, columns), grouped(rare)),
            ours,
            naive,
        );
    }
}

fn naive_smote(x: &Array2<f64>, y: &Array1<i64>) -> Array2<f64> {
    let rare: Vec<usize> = (0..y.len()).filter(|&row| y[row] == 1).collect();
    let near = naive::nearest(x, &rare, &rare, K);
    let mut rng = test_data::rng(1);
    let mut out = x.clone();
    for base in (0..rare.len()).cycle().take(y.len() - 2 * rare.len()) {
        let (from, to) = (
            x.row(rare[base]),
            x.row(near[base * K + rng.random_range(0..K)].1),
        );
        let row = &from + (&to - &from) * rng.random::<f64>();
        out.push_row(row.view()).unwrap();
    }
    out
}
