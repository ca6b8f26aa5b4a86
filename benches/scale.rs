//! Time and peak memory at the sizes of the peer comparison and at ten times those.
//!
//! Each case runs once in a process of its own. Memory is read from `/proc`, so this needs Linux.

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use counterweight::metrics::{self, ConfusionMatrix};
use counterweight::neighbors::Search;
use counterweight::prevalence::{MaximumLikelihood, Prevalence};
use counterweight::resampling::{Resample, Smote, Synthesize};
use test_data::bench::{K, duration, grouped, head, imbalanced, shape};
use test_data::gaussian;

const CASES: [fn(usize); 12] = [
    |times| search(200_000 * times, 3, 0),
    |times| search(50_000 * times, 8, 0),
    |times| smote(284_807 * times, 30, 492 * times),
    |times| smote(200_000 * times, 30, 20_000 * times),
    |times| smote(1_000_000 * times, 8, 50_000 * times),
    |times| streamed(284_807 * times, 30, 492 * times),
    |times| auc(10_000_000 * times),
    |times| confusion(10_000_000 * times),
    |times| prevalence(1_000_000 * times, 2),
    |times| prevalence(1_000_000 * times, 10),
    |times| search(200_000, 3, if times == 1 { 1 } else { 64 }),
    |times| search(50_000, 30, if times == 1 { 1 } else { 64 }),
];

fn main() {
    let numbers: Vec<usize> = std::env::args()
        .filter_map(|text| text.parse().ok())
        .collect();
    if let [case, times] = numbers[..] {
        return CASES[case](times);
    }
    head(&["Work", "Time", "Output", "Peak memory beyond the input"]);
    for case in 0..CASES.len() {
        for times in [1, 10] {
            let mut child = Command::new(std::env::current_exe().unwrap());
            child.args([case.to_string(), times.to_string()]);
            assert!(child.status().unwrap().success());
        }
    }
}

/// `work` returns the bytes of its output.
fn measure(name: &str, work: impl FnOnce() -> usize) {
    let megabytes = |field: &str| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<f64>()
            .unwrap()
            * 1024.0
            / 1e6
    };
    // Forgets the peak that making the input reached.
    std::fs::write("/proc/self/clear_refs", "5").unwrap();
    let (before, start) = (megabytes("VmRSS"), Instant::now());
    let output = work() as f64 / 1e6;
    let time = duration(start.elapsed().as_secs_f64());
    println!(
        "| {name} | {time} | {output:.0} MB | {:.0} MB |",
        megabytes("VmHWM") - before
    );
}

/// 0 `threads` means one for each core.
fn search(rows: usize, columns: usize, threads: usize) {
    let x = gaussian(rows, columns, 1);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap();
    let on = if threads > 0 {
        format!(", pool of {threads}")
    } else {
        String::new()
    };
    measure(&format!("neighbours, {}{on}", shape(rows, columns)), || {
        16 * pool
            .install(|| Search::new().nearest(&x, K).unwrap())
            .indices()
            .len()
    });
}

fn smote(rows: usize, columns: usize, rare: usize) {
    let (x, y) = imbalanced(rows, columns, rare);
    measure(
        &format!("SMOTE, {}, {} rare", shape(rows, columns), grouped(rare)),
        || {
            let out = Smote::new().resample(&x, &y, 1).unwrap();
            8 * (out.x().len() + out.y().len())
        },
    );
}

fn streamed(rows: usize, columns: usize, rare: usize) {
    let (x, y) = imbalanced(rows, columns, rare);
    measure(
        &format!("SMOTE in batches of 4,096, {}", shape(rows, columns)),
        || {
            let new = Smote::new().new_rows(&x, &y, 1).unwrap();
            let batches = new
                .batches(4096)
                .unwrap()
                .map(|batch| black_box(batch.unwrap()));
            batches.map(|(x, y)| 8 * (x.len() + y.len())).sum()
        },
    );
}

fn auc(rows: usize) {
    let (y, scores) = test_data::bench::scored(rows);
    measure(&format!("ROC AUC, {} rows", grouped(rows)), || {
        size_of_val(&black_box(metrics::roc_auc(&y, &scores, &1).unwrap()))
    });
}

fn confusion(rows: usize) {
    let (actual, predicted) = test_data::bench::predicted(rows);
    measure(&format!("confusion matrix, {} rows", grouped(rows)), || {
        size_of_val(&black_box(
            ConfusionMatrix::new(&actual, &predicted).unwrap(),
        ))
    });
}

fn prevalence(rows: usize, classes: usize) {
    let proba = test_data::bench::posteriors(rows, classes);
    let prior = Prevalence::uniform(0..classes).unwrap();
    measure(&format!("prevalence, {}", shape(rows, classes)), || {
        size_of_val(&black_box(
            MaximumLikelihood::new().estimate(&proba, &prior).unwrap(),
        ))
    });
}
