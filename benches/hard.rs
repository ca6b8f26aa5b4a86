//! The search on hard data, as a multiple of its time on Gaussian data of the same shape and k.

mod support;

use counterweight::neighbors::Search;
use ndarray::Array2;
use support::{K, duration, hard, head, shape, time};

const CASES: [(usize, usize, usize); 6] = [
    (200_000, 3, K),
    (50_000, 8, K),
    (20_000, 30, K),
    (20_000, 30, 200),
    (20_000, 128, K),
    (5_000, 768, K),
];

fn seconds(x: &Array2<f64>, k: usize) -> f64 {
    time(|| Search::new().nearest(x, k).unwrap()).0
}

fn main() {
    let mut titles = vec!["Data".to_owned()];
    let mut lines: Vec<String> = Vec::new();
    for (rows, columns, k) in CASES {
        titles.push(format!("{}, k = {k}", shape(rows, columns)));
        let kinds = hard::kinds(rows, columns);
        let gaussian = seconds(&kinds[0].1, k);
        if lines.is_empty() {
            lines.extend(kinds.iter().map(|(name, _)| format!("| {name} |")));
        }
        lines[0] += &format!(" {} |", duration(gaussian));
        for (line, (_, x)) in lines.iter_mut().zip(&kinds).skip(1) {
            *line += &format!(" {:.1} |", seconds(x, k) / gaussian);
        }
    }
    head(&titles.iter().map(String::as_str).collect::<Vec<_>>());
    println!("{}", lines.join("\n"));

    if let Some(folder) = std::env::var_os("COUNTERWEIGHT_DATA") {
        head(&["Data set", "Shape", "Time", "Against Gaussian"]);
        for path in hard::data_files(&folder) {
            let x = hard::features(&path);
            let (rows, columns) = x.dim();
            let (real, gaussian) = (
                seconds(&x, K),
                seconds(&hard::gaussian(rows, columns, 1), K),
            );
            let (name, shape) = (path.file_stem().unwrap().display(), shape(rows, columns));
            println!(
                "| {name} | {shape} | {} | {:.1} |",
                duration(real),
                real / gaussian
            );
        }
    }
}
