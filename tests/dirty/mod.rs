//! The checks that every learner and every rebalancing must pass.
//!
//! Each takes a table, damages it in one way, fits with each rule, and compares the outcome on new
//! rows with that of the clean fit. A new learner gets a line in `subjects`, a new sampler comes
//! from `samplers::table`, and a new kind of damage gets a line in `damage`. Other ways to
//! fit or decide get a line in `entry_points`.

mod checks;
mod damage;
mod entry_points;
mod subjects;

use counterweight::data::Weighted;
use ndarray::{Array2, Axis};
use rand::RngExt;
use rayon::prelude::*;

use self::checks::Case;
use crate::common;

/// Rows with their labels, and any weights.
#[derive(Clone)]
pub struct Rows {
    x: Array2<f64>,
    y: Vec<bool>,
    weights: Option<Vec<f64>>,
}

impl Rows {
    fn new(x: Array2<f64>, y: Vec<bool>) -> Self {
        Self {
            x,
            y,
            weights: None,
        }
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self::new(
            self.x.select(Axis(0), rows),
            rows.iter().map(|&row| self.y[row]).collect(),
        )
    }

    fn labels(&self) -> Weighted<'_, bool> {
        (self.weights.as_ref()).map_or((&self.y).into(), |weights| {
            Weighted::sampled(&self.y, weights)
        })
    }

    fn of_class(&self, class: bool) -> Vec<usize> {
        (0..self.y.len())
            .filter(|&row| self.y[row] == class)
            .collect()
    }
}

/// An eighth are positive. The columns are strong, a category, weak and noise.
fn generated(rows: usize, seed: u64) -> Rows {
    let (mut x, mut rng) = (common::gaussian(rows, 4, seed), common::rng(!seed));
    let y: Vec<bool> = (0..rows).map(|row| row % 8 == 3).collect();
    for (mut row, &is_positive) in x.rows_mut().into_iter().zip(&y) {
        row[0] += 2.0 * f64::from(is_positive);
        row[1] = f64::from(rng.random_range(0..3));
        row[2] += 0.5 * f64::from(is_positive);
    }
    Rows::new(x, y)
}

fn generated_cases(count: u64) -> Vec<Case> {
    let case = |seed| Case {
        train: generated(800, 2 * seed),
        new: generated(1600, 2 * seed + 1),
        numeric: [0, 2],
    };
    (0..count).map(case).collect()
}

#[track_caller]
fn assert_passes(failures: Vec<String>) {
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn every_learner_withstands_dirty_data() {
    let cases = generated_cases(4);
    assert_passes(
        subjects::learners()
            .iter()
            .flat_map(|s| s.failures(&cases, 4))
            .collect(),
    );
}

#[test]
fn every_rebalancing_withstands_dirty_data() {
    let (cases, subjects) = (generated_cases(8), subjects::rebalancings());
    assert_passes(
        subjects
            .iter()
            .flat_map(|s| s.failures(&cases, 2))
            .collect(),
    );
}

#[test]
fn a_fragile_learner_fails() {
    let failures = subjects::fragile()
        .failures(&generated_cases(3), 3)
        .join("\n");
    for damage in ["a row of -9999", "a column constant but for rounding"] {
        assert!(failures.contains(damage), "{damage} in {failures}");
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn the_real_tables_withstand_damage() {
    let of_table = |(name, all): (&str, Rows)| {
        let mut failures = Vec::new();
        let half = |seed| {
            let splitter = counterweight::validation::StratifiedSplit::new().test_share(0.5);
            let split = splitter.split(&all.y, seed).unwrap();
            Case {
                train: all.select(split.train()),
                new: all.select(split.test()),
                numeric: [1, 4],
            }
        };
        let cases: Vec<Case> = (0..10).map(half).collect();
        for subject in subjects::for_real_tables() {
            let each = subject.failures(&cases, 2).into_iter();
            failures.extend(each.map(|failure| format!("{name}: {failure}")));
        }
        failures
    };
    let mut failures: Vec<String> = real_tables().into_par_iter().flat_map(of_table).collect();
    // A negative shortfall is a guarantee that holds.
    let is_safe = |failure: &str| failure.ends_with(" 0.0 short") || failure.contains("), -");
    failures.retain(|failure| {
        !(KNOWN.iter().any(|known| failure.starts_with(known)) && is_safe(failure))
    });
    assert_passes(failures);
}

/// Where copies cost more than the checks allow. They keep their share in training, so uneven ones
/// reweigh the rows, and they are each other's nearest neighbours for SMOTE.
const KNOWN: [&str; 5] = [
    "german: logistic(): Precision, a fifth of the rows five times",
    "page-blocks: logistic(): Cost, a fifth of the rows five times",
    "page-blocks: logistic(): FalsePositives, a fifth of the rows five times",
    "page-blocks: logistic().sampler(Smote::new()): Precision, each row twice",
    "page-blocks: logistic().sampler(Smote::new()): Precision, a fifth of the rows five times",
];

/// Wine, and of each data set the smallest class with 30 rows against the rest.
fn real_tables() -> Vec<(&'static str, Rows)> {
    let (x, y) = common::raw::wine();
    let mut tables = vec![("wine", Rows::new(x, y))];
    for set in common::data_sets() {
        let counts = counterweight::prevalence::ClassCounts::from_labels(&set.y).unwrap();
        let large_enough = counts.iter().filter(|&(_, count)| count >= 30);
        let (rare, _) = large_enough.min_by_key(|&(_, count)| count).unwrap();
        let y = set.y.iter().map(|label| label == rare).collect();
        tables.push((set.name, Rows::new(set.x, y)));
    }
    tables
}
