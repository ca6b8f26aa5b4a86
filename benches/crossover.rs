//! The tree's time over brute force's on Gaussian rows, the tree's worst case.

use counterweight::neighbors::{Backend, Search};
use test_data::bench::{grouped, head, time};
use test_data::gaussian;

fn main() {
    head(&["Rows", "k", "3 columns", "4", "5", "6", "7", "8", "9", "10"]);
    for (rows, k) in [
        (500, 5),
        (5_000, 5),
        (50_000, 1),
        (50_000, 5),
        (50_000, 50),
        (250_000, 5),
    ] {
        print!("| {} | {k} |", grouped(rows));
        for columns in 3..=10 {
            let x = gaussian(rows, columns, 1);
            let seconds = |backend| time(|| Search::new().backend(backend).nearest(&x, k)).0;
            print!(
                " {:.2} |",
                seconds(Backend::Tree) / seconds(Backend::BruteForce)
            );
        }
        println!();
    }
}
