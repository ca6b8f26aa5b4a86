//! The search on hard and real data: its time as a multiple of that on Gaussian data of the same
//! shape and k, and `Backend::Auto`'s time as a multiple of the better backend's.

use std::ops::ControlFlow;
use std::time::Instant;

use counterweight::neighbors::{Backend, Search};
use ndarray::{Array2, Axis};
use test_data::bench::{K, duration, head, shape, time};
use test_data::{hard, raw};

const CASES: [(usize, usize, usize); 6] = [
    (200_000, 3, K),
    (50_000, 8, K),
    (20_000, 30, K),
    (20_000, 30, 200),
    (20_000, 128, K),
    (5_000, 768, K),
];

fn seconds(search: &Search, x: &Array2<f64>, k: usize) -> f64 {
    time(|| search.nearest(x, k).unwrap()).0
}

/// The time of `Auto`, and that over the better backend's.
fn compare(search: &Search, x: &Array2<f64>, k: usize) -> (f64, f64) {
    let auto = seconds(search, x, k);
    let forced = |backend| {
        // The wrong backend can take minutes, so one that is plainly slower is cancelled.
        let (search, start) = (search.clone().backend(backend), Instant::now());
        let report = |_| match start.elapsed().as_secs_f64() < 3.0 * auto {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        (search.nearest_with(x, k, report)).map_or(f64::INFINITY, |_| seconds(&search, x, k))
    };
    let best = forced(Backend::Tree).min(forced(Backend::BruteForce));
    (auto, auto / best.min(3.0 * auto))
}

fn hard_data() {
    let mut titles = vec!["Data".to_owned()];
    let mut lines: Vec<[String; 2]> = Vec::new();
    for (rows, columns, k) in CASES {
        titles.push(format!("{}, k = {k}", shape(rows, columns)));
        let mut gaussian = None;
        for (at, (name, x)) in hard::kinds(rows, columns).into_iter().enumerate() {
            if at == lines.len() {
                lines.push([format!("| {name} |"), format!("| {name} |")]);
            }
            let (auto, over_best) = compare(&Search::new(), &x, k);
            lines[at][0] += &match gaussian {
                None => format!(" {} |", duration(*gaussian.insert(auto))),
                Some(gaussian) => format!(" {:.1} |", auto / gaussian),
            };
            lines[at][1] += &format!(" {over_best:.1} |");
        }
    }
    for (table, title) in ["Against Gaussian", "Auto against the better backend"]
        .iter()
        .enumerate()
    {
        titles[0] = title.to_string();
        head(&titles.iter().map(String::as_str).collect::<Vec<_>>());
        lines.iter().for_each(|line| println!("{}", line[table]));
    }
}

fn real_row(name: &str, search: &Search, x: &Array2<f64>) {
    let (rows, columns) = x.dim();
    let (auto, over_best) = compare(search, x, K);
    let gaussian = seconds(&Search::new(), &test_data::gaussian(rows, columns, 1), K);
    let (shape, time) = (shape(rows, columns), duration(auto));
    println!(
        "| {name} | {shape} | {time} | {:.1} | {over_best:.1} |",
        auto / gaussian
    );
}

fn real_data(folder: &std::ffi::OsStr) {
    head(&[
        "Data set",
        "Shape",
        "Time",
        "Against Gaussian",
        "Auto against the better backend",
    ]);
    for path in hard::data_files(folder) {
        let name = path.file_stem().unwrap().to_string_lossy();
        real_row(&name, &Search::new(), &hard::features(&path));
    }
    let (whole, standardized) = (raw::flights().0, Search::new().standardize(true));
    let mut numeric = whole.select(Axis(1), &Vec::from_iter(0..raw::FLIGHT_CATEGORIES[0]));
    for mut column in numeric.columns_mut() {
        let mut present: Vec<f64> = column.iter().copied().filter(|v| !v.is_nan()).collect();
        let middle = present.len() / 2;
        let median = *present.select_nth_unstable_by(middle, f64::total_cmp).1;
        column.mapv_inplace(|value| if value.is_nan() { median } else { value });
    }
    let numeric = numeric.as_standard_layout().into_owned();
    real_row("flights, 13 numeric columns", &Search::new(), &numeric);
    real_row("the same, standardised", &standardized, &numeric);
    let search = standardized
        .allow_missing(true)
        .categorical_columns(&raw::FLIGHT_CATEGORIES);
    real_row("with missing values and categories", &search, &whole);
}

fn main() {
    hard_data();
    if let Some(folder) = std::env::var_os("COUNTERWEIGHT_DATA") {
        real_data(&folder);
    }
}
