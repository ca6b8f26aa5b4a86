//! How often each promise holds, on populations whose true rates are known.

use counterweight::metrics::{Guarantee, Ranking};
use rand::RngExt;

use crate::common;

const RUNS: usize = 1000;

/// Scores 0, 1, … that are equally likely, each with its chance of being positive.
struct Population(Vec<f64>);

impl Population {
    fn new(scores: u32, chance: impl Fn(f64) -> f64) -> Self {
        Self(
            (0..scores)
                .map(|at| chance((f64::from(at) + 0.5) / f64::from(scores)))
                .collect(),
        )
    }

    /// Recall, the false-positive rate and precision.
    fn rates(&self, threshold: f64) -> [f64; 3] {
        let flagged = &self.0[(threshold.ceil().max(0.0) as usize).min(self.0.len())..];
        let (hits, all): (f64, f64) = (flagged.iter().sum(), self.0.iter().sum());
        let alarms = flagged.len() as f64 - hits;
        [
            hits / all,
            alarms / (self.0.len() as f64 - all),
            hits / flagged.len() as f64,
        ]
    }

    /// The share of samples whose threshold breaks the promise, and the mean rate achieved.
    fn outcome(&self, promise: Guarantee, rate: usize, breaks: fn(f64) -> bool) -> (f64, f64) {
        let mut rng = common::rng(7);
        let achieved = (0..RUNS).filter_map(|_| {
            let scores: Vec<usize> = (0..300)
                .map(|_| rng.random_range(0..self.0.len()))
                .collect();
            let actual: Vec<bool> = scores
                .iter()
                .map(|&at| rng.random_bool(self.0[at]))
                .collect();
            let scores: Vec<f64> = scores.into_iter().map(|score| score as f64).collect();
            let cut = Ranking::new(&actual, &scores, &true)
                .unwrap()
                .guaranteed_threshold(promise);
            Some(self.rates(cut.ok()?.threshold())[rate])
        });
        let achieved: Vec<f64> = achieved.collect();
        let broken = achieved.iter().filter(|&&rate| breaks(rate)).count();
        (
            broken as f64 / RUNS as f64,
            achieved.iter().sum::<f64>() / achieved.len() as f64,
        )
    }
}

/// 10% and three standard errors of that many runs.
const MOST_BROKEN: f64 = 0.1285;

#[test]
fn recall_and_false_positives_hold_and_use_most_of_their_risk() {
    for (scores, least_broken) in [(2000, 0.05), (12, 0.0)] {
        let population = Population::new(scores, |at| at * at);
        let floor = Guarantee::recall(0.8).confidence(0.9);
        let ceiling = Guarantee::false_positive_rate(0.2).confidence(0.9);
        for (broken, _) in [
            population.outcome(floor, 0, |rate| rate < 0.8),
            population.outcome(ceiling, 1, |rate| rate > 0.2),
        ] {
            assert!((least_broken..MOST_BROKEN).contains(&broken), "{broken}");
        }
    }
}

#[test]
fn precision_holds_whatever_the_shape_of_its_curve() {
    let promise = Guarantee::precision(0.7).confidence(0.9);
    let outcome = |scores, chance: fn(f64) -> f64| {
        Population::new(scores, chance).outcome(promise, 2, |rate| rate < 0.7)
    };
    let (broken, mean) = outcome(2000, |at| at.powi(2));
    assert!(broken < MOST_BROKEN && mean < 0.83, "{broken} {mean}");
    // Every threshold falls just short, so each one that is tried is a chance to err.
    let hardest: [fn(f64) -> f64; 3] = [
        |_| 0.699,
        |at| 0.699 + 0.25 * (40.0 * (1.0 - at)).sin(),
        |at| if at > 0.9 { 1.0 } else { 0.6 },
    ];
    for chance in hardest {
        for scores in [2000, 10] {
            let (broken, _) = outcome(scores, chance);
            assert!(broken < MOST_BROKEN, "{broken}");
        }
    }
}

#[test]
fn refusing_to_flag_everything_breaks_no_more_promises() {
    // Just over a fifth of the positives have the lowest score, so every threshold falls short.
    let population = Population(vec![0.41, 0.53, 0.53, 0.53]);
    let floor = Guarantee::recall(0.8).confidence(0.9);
    let (broken, mean) = population.outcome(floor, 0, |rate| rate < 0.8);
    assert!(broken < MOST_BROKEN && mean < 0.8, "{broken} {mean}");
}
