//! Measures, by simulation, how often a `Monitor` raises a false alarm, how soon it sees a change
//! and how well it follows the prevalence. Given `flights.csv`, it monitors a model through 2013.
//!
//! `cargo run --release --example monitor [STREAMS] [FLIGHTS]`

use std::error::Error;

use counterweight::Result;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::BinaryCounts;
use counterweight::ndarray::{Array2, Axis};
use counterweight::pipeline::{Classifier, Learner, Logistic, Policy, Training};
use counterweight::prevalence::Monitor;
use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

const BATCH: usize = 1000;
const QUIET_BATCHES: usize = 1000;
const PATIENCE: usize = 20;

/// The negative and positive rows of a reference, and how far apart the two Gaussian classes lie:
/// 1.466 for an AUC of 0.85, and 2.326 for 0.95.
const SETTINGS: [(usize, usize, f64); 6] = [
    (480, 20, 1.466),
    (500, 500, 1.466),
    (1900, 100, 1.466),
    (1900, 100, 2.326),
    (4750, 250, 1.466),
    (19_000, 1000, 1.466),
];

/// A name, and the change in mean and standard deviation of the negatives and of the positives.
const CHANGES: [(&str, [(f64, f64); 2]); 5] = [
    ("common +0.5", [(0.5, 0.0), (0.0, 0.0)]),
    ("common −0.5", [(-0.5, 0.0), (0.0, 0.0)]),
    ("common +0.25", [(0.25, 0.0), (0.0, 0.0)]),
    ("common 1.5× as wide", [(0.0, 0.5), (0.0, 0.0)]),
    ("rare −1", [(0.0, 0.0), (-1.0, 0.0)]),
];

struct Source {
    rng: Rng,
    separation: f64,
    change: [(f64, f64); 2],
}

impl Source {
    /// An increasing function of a Gaussian, so the score is not calibrated.
    fn score(&mut self, is_positive: bool) -> f64 {
        let (moved, widened) = self.change[usize::from(is_positive)];
        let noise: f64 = self.rng.sample(StandardNormal);
        let z = self.separation * f64::from(is_positive) + moved + (1.0 + widened) * noise;
        0.5 + 0.5 * z / (1.0 + z.abs())
    }

    fn batch(&mut self, share: f64) -> Vec<f64> {
        let row = |_| {
            let is_positive = self.rng.random_bool(share);
            self.score(is_positive)
        };
        (0..BATCH).map(row).collect()
    }
}

/// One stream: whether it alarmed while only the prevalence moved, whether the interval covered
/// 5%, its width, the estimate's squared error, and whether each change was then detected in time.
fn stream((negatives, positives, separation): (usize, usize, f64), seed: u64) -> Result<Vec<f64>> {
    let mut source = Source {
        rng: Rng::seed_from_u64(seed),
        separation,
        change: [(0.0, 0.0); 2],
    };
    let actual = [vec![false; negatives], vec![true; positives]].concat();
    let scores: Vec<f64> = actual.iter().map(|&class| source.score(class)).collect();
    let mut monitor = Monitor::fit(&actual, &scores, &true)?;
    let mut share = 0.0;
    for batch in 0..QUIET_BATCHES {
        if batch % 70 == 0 {
            share = 0.5 * 0.004_f64.powf(source.rng.random());
        }
        monitor.update(&source.batch(if batch < QUIET_BATCHES - PATIENCE {
            share
        } else {
            0.05
        }))?;
    }
    let (status, interval) = (monitor.status(), monitor.status().interval(0.95)?);
    let mut found = vec![
        f64::from(status.drifted()),
        f64::from(interval.contains(0.05)),
        interval.upper() - interval.lower(),
        (status.prevalence() - 0.05).powi(2),
    ];
    for (_, change) in CHANGES {
        source.change = change;
        let mut monitor = monitor.clone();
        for _ in 0..PATIENCE {
            monitor.update(&source.batch(0.05))?;
        }
        found.push(f64::from(monitor.status().drifted() && !status.drifted()));
    }
    Ok(found)
}

fn simulate(streams: u64) -> Result<()> {
    let names = CHANGES.map(|(name, _)| name).join(" | ");
    println!("| Reference | Apart | False alarms | Covers | Width | RMS error | {names} |");
    for (index, setting) in (0..).zip(SETTINGS) {
        let seeds = (index * streams..(index + 1) * streams).into_par_iter();
        let runs: Vec<_> = seeds
            .map(|seed| stream(setting, seed))
            .collect::<Result<_>>()?;
        let mean = |at: usize| runs.iter().map(|run| run[at]).sum::<f64>() / streams as f64;
        print!("| {} + {} | {} ", setting.0, setting.1, setting.2);
        print!("| {:.1}% | {:.1}% ", 100.0 * mean(0), 100.0 * mean(1));
        print!("| {:.3} | {:.3} |", mean(2), mean(3).sqrt());
        for at in 0..CHANGES.len() {
            print!(" {:.0}% |", 100.0 * mean(4 + at) / (1.0 - mean(0)));
        }
        println!();
    }
    Ok(())
}

/// The features, with text as codes, and whether each flight was cancelled.
fn read_flights(path: &str) -> Result<(Array2<f64>, Vec<bool>), Box<dyn Error>> {
    let (mut cells, mut y) = (Vec::new(), Vec::new());
    for line in std::fs::read_to_string(path)?.lines().skip(1) {
        let (features, label) = line.rsplit_once(',').ok_or("a line without a label")?;
        cells.extend(features.split(',').enumerate().map(|(column, cell)| {
            match column {
                ..13 => cell.parse().unwrap_or(f64::NAN),
                _ => cell
                    .bytes()
                    .fold(0.0, |code, byte| 256.0 * code + f64::from(byte)),
            }
        }));
        y.push(label != "flown");
    }
    Ok((Array2::from_shape_vec((y.len(), 16), cells)?, y))
}

/// A tenth of the year's flights trains a model and another tenth is the reference. The rest are
/// served, a day at a time.
fn monitor_flights(path: &str) -> Result<(), Box<dyn Error>> {
    const MONTH_ENDS: [f64; 12] = [
        31., 59., 90., 120., 151., 181., 212., 243., 273., 304., 334., 365.,
    ];
    const THRESHOLD: f64 = 0.1;
    let (x, y) = read_flights(path)?;
    let mut rng = Rng::seed_from_u64(1);
    let mut rows: Vec<usize> = (0..y.len()).collect();
    rows.shuffle(&mut rng);
    let (train, rest) = rows.split_at(y.len() / 10);
    let (held_out, served) = rest.split_at(y.len() / 10);
    let labels = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| y[row]));
    let logistic = Logistic::new().categorical_columns(&[13, 14, 15]);
    let model = logistic.fit(&Training::new(&x.select(Axis(0), train), &labels(train))?)?;
    let p = model.probabilities(x.view())?;
    let scores_of = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| p[[row, 1]]));
    let fitted = Monitor::fit(&labels(held_out), &scores_of(held_out), &true)?;
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(19.0))?;
    let policy = Policy::fit(&labels(held_out), &scores_of(held_out), &true, costs)?;
    // Adds what a batch costs at the monitor's prevalence, and with the policy left alone.
    let charge = |totals: &mut [f64; 2], monitor: &Monitor<bool>, rows: &[usize]| -> Result<()> {
        let moved = policy.at_prevalence(&monitor.prevalence())?;
        for (total, policy) in totals.iter_mut().zip([&moved, &policy]) {
            let flagged = policy.decide(&scores_of(rows))?;
            *total += costs.realized_cost(&labels(rows), &flagged, &true)?.total();
        }
        Ok(())
    };

    let mut in_time = served.to_vec();
    in_time.sort_unstable();
    let day = |row: usize| x[[row, 0]];
    let month = |row: usize| MONTH_ENDS.partition_point(|&end| end < day(row));
    let mut monitor = fitted.clone().window(25_000)?;
    println!(
        "\n| Month | Cancelled | Estimate | Precision | Expected | First alarm, on day | Cost |"
    );
    for rows in in_time.chunk_by(|&a, &b| month(a) == month(b)) {
        monitor.restart();
        let (mut alarm, mut totals) = (None, [0.0; 2]);
        for (date, rows) in (1..).zip(rows.chunk_by(|&a, &b| day(a) == day(b))) {
            charge(&mut totals, &monitor, rows)?;
            alarm = alarm.or(monitor.update(&scores_of(rows))?.drifted().then_some(date));
        }
        let alarm = alarm.map_or("none".into(), |date: u32| date.to_string());
        let seen = BinaryCounts::from_scores(&labels(rows), &scores_of(rows), &true, THRESHOLD)?;
        report(
            &(month(rows[0]) + 1).to_string(),
            &monitor,
            &seen,
            THRESHOLD,
            &alarm,
            totals,
        )?;
    }
    for (name, kept_flown, kept_cancelled) in [
        ("as they are", 1.0, 1.0),
        ("a quarter of the flown", 0.25, 1.0),
        ("a quarter of the cancelled", 1.0, 0.25),
    ] {
        let mut rows = served.to_vec();
        rows.retain(|&row| rng.random_bool(if y[row] { kept_cancelled } else { kept_flown }));
        let (mut monitor, mut totals) = (fitted.clone(), [0.0; 2]);
        for rows in rows.chunks(BATCH) {
            charge(&mut totals, &monitor, rows)?;
            monitor.update(&scores_of(rows))?;
        }
        let seen = BinaryCounts::from_scores(&labels(&rows), &scores_of(&rows), &true, THRESHOLD)?;
        let alarm = if monitor.status().drifted() {
            "raised"
        } else {
            "none"
        };
        report(
            &format!("shuffled, {name}"),
            &monitor,
            &seen,
            THRESHOLD,
            alarm,
            totals,
        )?;
    }
    Ok(())
}

fn report(
    name: &str,
    monitor: &Monitor<bool>,
    seen: &BinaryCounts,
    threshold: f64,
    alarm: &str,
    [followed, alone]: [f64; 2],
) -> Result<()> {
    let status = monitor.status();
    let (interval, expected) = (status.interval(0.95)?, status.expected(threshold, BATCH)?);
    let [share, estimate, lower, upper] = [
        seen.positives() / seen.total(),
        interval.estimate(),
        interval.lower(),
        interval.upper(),
    ]
    .map(|share| 100.0 * share);
    let [precision, expected] =
        [seen, &expected].map(|counts| counts.precision().unwrap_or(f64::NAN));
    print!("| {name} | {share:.1}% | {estimate:.1}% ({lower:.1} to {upper:.1}) ");
    println!(
        "| {precision:.2} | {expected:.2} | {alarm} | {:.2} |",
        followed / alone
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    simulate(arguments.next().map_or(Ok(20), |streams| streams.parse())?)?;
    arguments
        .next()
        .map_or(Ok(()), |path| monitor_flights(&path))
}
