//! How the time of every module's main calls grows from a usual size to ten times that size.
//!
//! Arguments choose the cases whose names contain any of them: `cargo bench --bench scale -- auc
//! smote`. A ratio above 15 is printed in bold.
//!
//! Each run is a process of its own, so that neither size reuses memory that an earlier run has
//! paged in. The two sizes alternate, and the least time of each counts. Memory is read from
//! `/proc`, so this needs Linux.

mod decisions;
mod inputs;
mod measure;
mod metrics;
mod models;
mod neighbors;
mod probabilities;
mod resampling;
mod splits;

use std::time::{Duration, Instant};

use test_data::bench::{duration, grouped, head};

use crate::measure::Measurement;

/// The name, in which `{}` stands for the size that grows; the usual size; and a function that
/// makes input of a given size and measures the work on it.
type Case = (&'static str, usize, fn(usize) -> Measurement);

const MODULES: [(&str, &[Case]); 12] = [
    ("prevalence", probabilities::PREVALENCE),
    ("metrics", metrics::METRICS),
    ("weighting", probabilities::WEIGHTING),
    ("resampling", resampling::RESAMPLING),
    ("cost", decisions::COST),
    ("calibration", probabilities::CALIBRATION),
    ("validation", splits::VALIDATION),
    ("neighbors", neighbors::NEIGHBORS),
    ("multilabel", metrics::MULTILABEL),
    ("data", models::DATA),
    ("pipeline", models::PIPELINE),
    ("pipeline", decisions::POLICIES),
];

/// The highest ratio that still counts as about linear.
const MAX_RATIO: f64 = 15.0;

/// After two rounds of a case, no further one starts once it has taken this long.
const TIME_PER_CASE: Duration = Duration::from_millis(1200);
const MAX_ROUNDS: usize = 5;

fn main() {
    let cases = MODULES
        .iter()
        .flat_map(|&(module, cases)| cases.iter().map(move |case| (module, case)));
    let cases: Vec<_> = cases.collect();
    if let Some((case, size)) = measure::requested() {
        let (_, (_, _, run)) = cases[case];
        return run(size).report();
    }

    let arguments = std::env::args().skip(1).map(|text| text.to_lowercase());
    let filters: Vec<_> = arguments.filter(|text| !text.starts_with("--")).collect();
    head(&[
        "Work, with the usual size that grows in bold",
        "Time",
        "At ten times",
        "Ratio",
        "Peak memory beyond the input, at ten times",
    ]);
    for (case, &(module, &(name, size, _))) in cases.iter().enumerate() {
        let size_in_bold = format!("**{}**", grouped(size));
        let name = format!("{module}: {}", name.replace("{}", &size_in_bold));
        if filters.is_empty()
            || filters
                .iter()
                .any(|text| name.to_lowercase().contains(text))
        {
            print_row(&name, least_of_rounds(case, size));
        }
    }
}

/// The fastest run at the usual size and at ten times that, or `None` if a run failed.
fn least_of_rounds(case: usize, size: usize) -> Option<[Measurement; 2]> {
    let start = Instant::now();
    let round = || {
        Some([
            measure::in_child(case, size)?,
            measure::in_child(case, 10 * size)?,
        ])
    };
    let mut least = round()?;
    for done in 1..MAX_ROUNDS {
        // A case that is far too slow needs no second look.
        let limit = TIME_PER_CASE * if done < 2 { 10 } else { 1 };
        if start.elapsed() > limit {
            break;
        }
        for (least, next) in least.iter_mut().zip(round()?) {
            if next.seconds < least.seconds {
                *least = next;
            }
        }
    }
    Some(least)
}

fn print_row(name: &str, measured: Option<[Measurement; 2]>) {
    let Some([usual, large]) = measured else {
        return println!("| {name} | **failed** | | | |");
    };
    let ratio = large.seconds / usual.seconds;
    let bold = if ratio > MAX_RATIO { "**" } else { "" };
    println!(
        "| {name} | {} | {} | {bold}{ratio:.1}{bold} | {:.0} MB |",
        duration(usual.seconds),
        duration(large.seconds),
        large.megabytes
    );
}
