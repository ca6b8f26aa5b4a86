//! Measures, by simulation, how often the prevalence intervals cover the truth and how often the
//! mixture test raises the alarm.
//!
//! `cargo run --release --example coverage [RUNS]`

use counterweight::calibration::TemperatureScaling;
use counterweight::ndarray::{Array2, Axis};
use counterweight::prevalence::{
    AdjustedCount, ClassCounts, MaximumLikelihood, MixtureTest, SoftAdjustedCount,
};
use counterweight::{Interval, Result};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

const VALIDATION_ROWS: usize = 1_000;
const NEW_ROWS: usize = 20_000;

/// The class whose prevalence is estimated. The others share the rest equally.
const RARE: usize = 0;

/// Class k is Gaussian with unit variance, this far out along axis k. Any two classes then have an
/// AUC of Φ(1.036) = 0.85.
const SEPARATION: f64 = 1.036;

const ESTIMATORS: [&str; 3] = [
    "hard adjusted count",
    "soft adjusted count",
    "maximum likelihood",
];

/// What happens to the new rows of one class.
#[derive(Clone, Copy)]
struct Change {
    name: &'static str,
    class: usize,
    /// In standard deviations, from class 1 towards the rare class.
    moved: f64,
    scale: f64,
}

const fn change(name: &'static str, class: usize, moved: f64, scale: f64) -> Change {
    Change {
        name,
        class,
        moved,
        scale,
    }
}

const UNCHANGED: Change = change("only the prevalence changes", 1, 0.0, 1.0);
const CHANGES: [Change; 7] = [
    UNCHANGED,
    change("common class 1.5 times as wide", 1, 0.0, 1.5),
    change("common class 1.5 times as narrow", 1, 0.0, 1.0 / 1.5),
    change("common class 0.5 sd away from rare", 1, -0.5, 1.0),
    change("common class 0.5 sd towards rare", 1, 0.5, 1.0),
    change("rare class 1.5 sd away from common", RARE, 1.5, 1.0),
    change("rare class 1 sd towards common", RARE, -1.0, 1.0),
];

struct World {
    classes: usize,
    share: f64,
    rng: Xoshiro256PlusPlus,
}

impl World {
    /// The true posteriors, at equal priors, of rows drawn from the given classes.
    fn probabilities(&mut self, actual: &[usize], change: Change) -> Array2<f64> {
        let mut p = Array2::from_shape_simple_fn((actual.len(), self.classes), || {
            self.rng.sample::<f64, _>(StandardNormal)
        });
        for (mut row, &class) in p.rows_mut().into_iter().zip(actual) {
            if class == change.class {
                row *= change.scale;
                row[RARE] += change.moved / 2_f64.sqrt();
                row[1] -= change.moved / 2_f64.sqrt();
            }
            row[class] += SEPARATION;
            row.mapv_inplace(|x| (SEPARATION * x).exp());
            row /= row.sum();
        }
        p
    }

    fn new_rows(&mut self, change: Change) -> Array2<f64> {
        let draw = |_| {
            if self.rng.random_bool(self.share) {
                RARE
            } else {
                self.rng.random_range(1..self.classes)
            }
        };
        let actual: Vec<usize> = (0..NEW_ROWS).map(draw).collect();
        self.probabilities(&actual, change)
    }

    /// An interval for each of [`ESTIMATORS`], and a p-value for each of [`CHANGES`].
    fn run(mut self) -> Result<([Interval; 3], Vec<f64>)> {
        let actual: Vec<usize> = (0..VALIDATION_ROWS).map(|row| row % self.classes).collect();
        let validation = self.probabilities(&actual, UNCHANGED);
        let new = self.new_rows(UNCHANGED);

        let hard = AdjustedCount::fit(&actual, &most_probable(&validation))?
            .estimate(&most_probable(&new))?;
        let soft = SoftAdjustedCount::fit(&actual, &validation)?.estimate(&new)?;
        // In practice the true posteriors are unknown, so calibrate as for a real model.
        let counts = ClassCounts::from_labels(&actual)?;
        let calibrator = TemperatureScaling::new().fit(&actual, &validation)?;
        let likelihood =
            MaximumLikelihood::new().estimate(&calibrator.apply(&new)?, &counts.prevalence())?;
        let intervals = [
            hard.interval(&RARE, 0.95)?,
            soft.interval(&RARE, 0.95)?,
            likelihood.interval(&RARE, &actual, &calibrator.apply(&validation)?, 0.95)?,
        ];

        let mut p_values = Vec::new();
        for change in CHANGES {
            let fit = MixtureTest::new().test(&actual, &validation, &self.new_rows(change))?;
            p_values.push(fit.p_value());
        }
        Ok((intervals, p_values))
    }
}

fn most_probable(probabilities: &Array2<f64>) -> Vec<usize> {
    let classes = probabilities.map_axis(Axis(1), |row| {
        (1..row.len()).fold(0, |best, k| if row[k] > row[best] { k } else { best })
    });
    classes.to_vec()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn report(classes: usize, share: f64, runs: u64) -> Result<()> {
    let run = |seed| {
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        World {
            classes,
            share,
            rng,
        }
        .run()
    };
    let results: Vec<_> = (0..runs).into_par_iter().map(run).collect::<Result<_>>()?;

    println!(
        "\n{classes} classes, one of them at {}%, {runs} runs",
        100.0 * share
    );
    println!(
        "{:<36}{:>8}{:>12}{:>11}",
        "95% interval", "covers", "mean width", "RMS error"
    );
    for (at, name) in ESTIMATORS.into_iter().enumerate() {
        let over_runs =
            |value: &dyn Fn(Interval) -> f64| mean(results.iter().map(|run| value(run.0[at])));
        let covers = 100.0 * over_runs(&|found| found.contains(share).into());
        let width = over_runs(&|found| found.upper() - found.lower());
        let error = over_runs(&|found| (found.estimate() - share).powi(2)).sqrt();
        println!("{name:<36}{covers:>7.1}%{width:>12.4}{error:>11.4}");
    }
    println!(
        "{:<36}{:>8}",
        "mixture test at 5%, after a change of", "rejects"
    );
    for (at, change) in CHANGES.into_iter().enumerate() {
        let rejects = 100.0 * mean(results.iter().map(|run| f64::from(run.1[at] < 0.05)));
        println!("{:<36}{rejects:>7.1}%", change.name);
    }
    Ok(())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let runs: std::num::NonZeroU64 = std::env::args()
        .nth(1)
        .unwrap_or("1000".into())
        .parse()
        .map_err(|_| "the argument is the number of runs, 1 or more")?;
    for (classes, share) in [(2, 0.1), (2, 0.01), (5, 0.01)] {
        report(classes, share, runs.get())?;
    }
    Ok(())
}
