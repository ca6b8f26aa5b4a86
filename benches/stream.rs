//! Streams a billion generated rows through a keyed sampler and a score tally, and checks that
//! memory stays small. Linux only. An argument sets the number of rows.

use std::time::Instant;

use counterweight::Result;
use counterweight::metrics::ScoreTally;
use counterweight::resampling::KeyedSampler;
use rand::RngExt;

use test_data::bench::{duration, grouped, head};
use test_data::rng;

const BATCH: usize = 65_536;
const PREVALENCE: f64 = 0.01;
const RATE: f64 = 0.01;
/// A positive row's score is the larger of two uniform draws, and a negative row's the smaller.
const AUC: f64 = 5.0 / 6.0;

/// The tally of some batches of the stream, and how many of their rows the sampler keeps.
fn partition(
    sampler: &KeyedSampler<bool>,
    starts: impl Iterator<Item = usize>,
    rows: usize,
) -> Result<(ScoreTally, usize)> {
    let (mut tally, mut kept) = (ScoreTally::new(), 0);
    let (mut y, mut p) = (Vec::new(), Vec::new());
    for start in starts {
        let mut rng = rng(start as u64);
        y.clear();
        p.clear();
        for id in start..rows.min(start + BATCH) {
            let (class, a, b): (f64, f64, f64) = rng.random();
            let positive = class < PREVALENCE;
            kept += usize::from(sampler.keeps(&positive, id as u64)?);
            y.push(positive);
            p.push(if positive { a.max(b) } else { a.min(b) });
        }
        tally.add(&y, &p, &true)?;
    }
    Ok((tally, kept))
}

fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM"));
    let kibibytes = line.and_then(|line| line.split_whitespace().nth(1));
    kibibytes.unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}

fn stream(rows: usize) -> Result<()> {
    let sampler = &KeyedSampler::new([(true, 1.0), (false, RATE)], 42)?;
    let start = Instant::now();
    let [first, second] = std::thread::scope(|scope| {
        let threads = [0, BATCH].map(|offset| {
            scope.spawn(move || partition(sampler, (offset..rows).step_by(2 * BATCH), rows))
        });
        threads.map(|thread| thread.join().unwrap())
    });
    let ((mut tally, kept), (other, also_kept)) = (first?, second?);
    tally.merge(&other)?;
    let (low, high) = tally.roc_auc_bounds()?;
    let (seconds, kept, peak) = (
        start.elapsed().as_secs_f64(),
        kept + also_kept,
        peak_megabytes(),
    );
    println!(
        "| {} | {} | {} | {low:.5} to {high:.5} | {peak:.1} MB |",
        grouped(rows),
        duration(seconds),
        grouped(kept)
    );

    // Both margins are over five standard errors.
    let expected = rows as f64 * (PREVALENCE + (1.0 - PREVALENCE) * RATE);
    assert!((kept as f64 - expected).abs() < 6.0 * expected.sqrt());
    let margin = 2.0 / (rows as f64 * PREVALENCE).sqrt();
    assert!(low - margin < AUC && AUC < high + margin && high - low <= 0.001);
    assert!(peak < 50.0);
    Ok(())
}

fn main() -> Result<()> {
    let asked = std::env::args().find_map(|argument| argument.parse().ok());
    let rows: usize = asked.unwrap_or(1_000_000_000);
    head(&["Rows", "Time", "Kept", "AUC", "Peak memory of the process"]);
    [rows / 100, rows].into_iter().try_for_each(stream)
}
