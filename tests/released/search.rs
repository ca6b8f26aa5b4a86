//! Neighbours and their distances, on every backend.

use counterweight::neighbors::{Backend, Search};
use ndarray::Array2;

use super::Pins;
use super::table::{self, CASES};

fn pin(test: &'static str, table: fn(usize) -> Array2<f64>) {
    for backend in [Backend::Auto, Backend::Tree, Backend::BruteForce] {
        let mut pins = Pins::new(test);
        for (case, k) in CASES.iter().zip([1, 20, 5, 9]) {
            let search = Search::new().standardize(case.standardize).backend(backend);
            let x = table(case.columns);
            let found = match case.single {
                true => search.nearest(&x.mapv(|value| value as f32), k),
                false => search.nearest(&x, k),
            };
            let (rows, squares) = found.unwrap().into_parts();
            let mut words: Vec<u64> = rows.iter().map(|&row| row as u64).collect();
            words.extend(squares.iter().map(|square| square.to_bits()));
            pins.add(&case.name(), &words);
        }
        println!("{backend:?}");
        pins.check();
    }
}

#[test]
fn distinct_distances() {
    pin("search", table::distinct);
}

#[test]
fn tied_distances() {
    pin("tied_search", table::tied);
}
