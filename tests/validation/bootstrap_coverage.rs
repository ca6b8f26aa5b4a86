//! How often the bootstrap's 95% interval covers the truth, and how wide it is on many rows.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::BinaryCounts;
use counterweight::validation::Bootstrap;
use counterweight::{Error, Interval};
use rand::RngExt;

use crate::common;

/// A function of TP, FP, FN and TN.
type Metric = fn([f64; 4]) -> f64;

const RECALL: Metric = |[tp, _, fn_, _]| tp / (tp + fn_);
const PRECISION: Metric = |[tp, fp, ..]| tp / (tp + fp).max(1e-9);
const F1: Metric = |[tp, fp, fn_, _]| 2.0 * tp / (2.0 * tp + fp + fn_);
const BALANCED: Metric = |[tp, fp, fn_, tn]| (tp / (tp + fn_) + tn / (tn + fp)) / 2.0;
const COST: Metric = |[tp, fp, fn_, tn]| (fp + 10.0 * fn_) / (tp + fp + fn_ + tn);

/// The shares of the four cells where a tenth of the cases is positive.
fn shares(recall: f64) -> [f64; 4] {
    [0.1 * recall, 0.045, 0.1 * (1.0 - recall), 0.855]
}

/// The interval on a sample whose rows fall into the four cells with these `shares`.
fn interval(
    metric: Metric,
    shares: [f64; 4],
    [rows, resamples]: [usize; 2],
    seed: u64,
) -> Interval {
    let mut rng = common::rng(seed);
    let mut draw = |_| {
        let mut left: f64 = rng.random();
        let falls_in = |share: &f64| {
            left -= share;
            left < 0.0
        };
        shares.iter().position(falls_in).unwrap_or(3)
    };
    let mut samples = std::iter::repeat_with(|| Vec::from_iter((0..rows).map(&mut draw)));
    let cells = samples
        .find(|cells| cells.iter().any(|cell| cell % 2 == 0))
        .unwrap();
    let y: Vec<bool> = cells.iter().map(|cell| cell % 2 == 0).collect();
    let measure = |rows: &[usize]| {
        let mut counts = [0.0; 4];
        for &row in rows {
            counts[cells[row]] += 1.0;
        }
        Ok::<_, Error>(metric(counts))
    };
    let bootstrap = Bootstrap::new().resamples(resamples);
    bootstrap.interval(&y, measure, seed).unwrap()
}

fn covered(metric: Metric, recall: f64, sizes: [usize; 2], runs: u64) -> f64 {
    let truth = metric(shares(recall));
    let covers = |&seed: &u64| interval(metric, shares(recall), sizes, seed).contains(truth);
    (0..runs).filter(covers).count() as f64 / runs as f64
}

#[test]
fn ten_positives_cover_a_recall_of_nine_in_ten() {
    for metric in [RECALL, BALANCED, COST] {
        let share = covered(metric, 0.9, [100, 200], 200);
        assert!(share >= 0.93, "{share}");
    }
}

/// With 10 positives and a recall of 0.9, a third of the samples have no false negative.
#[test]
fn both_documented_ways_cover_a_cost_whose_expensive_error_is_rarely_seen() {
    const SCALED: Metric = |[tp, fp, fn_, tn]| (fp / 200.0 + fn_) / (tp + fp + fn_ + tn);
    let by_bootstrap = covered(SCALED, 0.9, [100, 200], 300);

    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(200.0)).unwrap();
    let covers = |&seed: &u64| {
        let mut rng = common::rng(seed);
        let y = Vec::from_iter((0..100).map(|_| rng.random_bool(0.1)));
        let flagged = Vec::from_iter(
            y.iter()
                .map(|&y| rng.random_bool(if y { 0.9 } else { 0.05 })),
        );
        let counts = BinaryCounts::from_decisions(&y, &flagged, &true).unwrap();
        let interval = costs.mean_cost_interval(&counts, 0.95).unwrap();
        interval.contains(200.0 * SCALED(shares(0.9)))
    };
    let by_counts = (0..300).filter(covers).count() as f64 / 300.0;
    let unscaled = covered(|cells| 200.0 * SCALED(cells), 0.9, [100, 200], 300);
    println!("scaled {by_bootstrap}, from counts {by_counts}, unscaled {unscaled}");
    assert!(by_bootstrap >= 0.93 && by_counts >= 0.93);
}

#[test]
fn precision_is_covered_though_the_prevalence_varies() {
    let share = covered(PRECISION, 0.9, [200, 300], 300);
    assert!(share >= 0.93, "{share}");
}

#[test]
fn finding_every_positive_proves_what_wilsons_interval_does() {
    let y = super::blocks(&[990, 10]);
    let interval = Bootstrap::new()
        .resamples(40)
        .interval(&y, |_| Ok::<_, Error>(1.0), 0);
    assert_eq!(
        format!("{:.2}", interval.unwrap()),
        "1.00 (95% interval 0.72 to 1.00)"
    );
}

#[test]
fn on_many_rows_the_width_is_the_normal_one() {
    let found = interval(RECALL, [0.4, 0.1, 0.1, 0.4], [4000, 2000], 0);
    let ratio = (found.upper() - found.lower()) / (2.0 * 1.96 * (0.16_f64 / 2000.0).sqrt());
    assert!((0.93..1.07).contains(&ratio), "{ratio}");
}

#[test]
#[ignore = "a simulation of some seconds"]
fn five_positives_are_enough_for_every_metric() {
    let mut least = 1.0_f64;
    for rows in [50, 100] {
        for recall in [0.5, 0.9] {
            let metrics = [RECALL, PRECISION, F1, BALANCED, COST];
            let shares = metrics.map(|metric| covered(metric, recall, [rows, 300], 400));
            println!("{} positives, recall {recall}: {shares:.3?}", rows / 10);
            least = shares.into_iter().fold(least, f64::min);
        }
    }
    assert!(least >= 0.93);
}
