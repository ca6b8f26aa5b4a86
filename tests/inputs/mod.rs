//! Tables and rows: building, splitting, serving and saving them.

mod building;
mod reshaping;
mod serving;
mod stored;

use counterweight::data::{Table, Weighted};
use counterweight::metrics::{BinaryCounts, Guarantee};
use counterweight::pipeline::{FitOptions, Fitted, Logistic, LogisticModel, Pipeline, compare};
use counterweight::{Error, Result};
use ndarray::Array1;
use rand::RngExt;

use crate::common;
use crate::pipeline::costs;

/// Sorted, so that a position here is a code.
const CARRIERS: [&str; 4] = ["air one", "b6", "straße", "ua"];

/// Columns as a user has them.
struct Flights {
    wind: Vec<f64>,
    day: Vec<i64>,
    carrier: Vec<&'static str>,
    cancelled: Vec<bool>,
}

impl Flights {
    fn draw(rows: usize, seed: u64) -> Self {
        let mut rng = common::rng(seed);
        let mut wind = common::gaussian(rows, 1, !seed).into_flat().to_vec();
        let codes = Vec::from_iter((0..rows).map(|_| rng.random_range(0..4)));
        let log_odds = |row: usize| wind[row] + [-3.0, -0.5, -4.0, -2.0][codes[row]];
        let cancelled = (0..rows).map(|row| rng.random_bool(1.0 / (1.0 + (-log_odds(row)).exp())));
        let cancelled = cancelled.collect();
        wind.iter_mut().step_by(9).for_each(|cell| *cell = f64::NAN);
        let name = |(row, &code): (usize, &usize)| if row % 13 == 0 { "" } else { CARRIERS[code] };
        Self {
            carrier: codes.iter().enumerate().map(name).collect(),
            day: (0..rows as i64).map(|row| row % 7).collect(),
            wind,
            cancelled,
        }
    }

    fn table(&self) -> Table {
        let builder = Table::builder()
            .number("wind", &self.wind)
            .integer("day", &self.day);
        builder.category("carrier", &self.carrier).build().unwrap()
    }

    fn fit(&self) -> Fitted<bool, LogisticModel> {
        fit(&self.table(), &self.cancelled)
    }
}

fn fit(x: &Table, y: &[bool]) -> Fitted<bool, LogisticModel> {
    Pipeline::new(Logistic::new())
        .fit_binary(x, y, &true, costs(), 1)
        .unwrap()
}

/// Checks that the error is about `column`, and says each of `causes`.
#[track_caller]
fn assert_names<T>(result: Result<T>, column: &str, causes: &[&str]) {
    let error = result.map(drop).unwrap_err();
    assert!(
        matches!(&error, Error::Column { name, .. } if name == column),
        "{error}"
    );
    assert!(
        causes.iter().all(|cause| error.to_string().contains(cause)),
        "{error}"
    );
}

/// Each kind of input goes in as it is, with nothing to spell out.
#[test]
fn tables_weights_and_comparisons_go_together() -> Result<()> {
    let flights = Flights::draw(900, 1);
    let (amounts, y, costs) = (flights.wind, flights.cancelled, costs());
    let carriers: Vec<String> = flights.carrier.into_iter().map(String::from).collect();
    let x: Table = Table::builder()
        .number("amount", &amounts)
        .category("carrier", &carriers)
        .build()?;
    let x_new = Table::builder()
        .category("carrier", &carriers)
        .number("amount", &amounts)
        .build()?;
    let pipeline = Pipeline::new(Logistic::new());
    let fitted: Fitted<bool, LogisticModel> = pipeline.fit_binary(&x, &y, &true, costs, 42)?;
    let p: Array1<f64> = fitted.probabilities(&x_new)?;

    let w = vec![0.25; 900];
    let fitted = pipeline.fit_binary(&x, Weighted::sampled(&y, &w), &true, costs, 42)?;
    approx::assert_relative_eq!(fitted.probabilities(&x)?, p, epsilon = 1e-9);

    let (candidates, promise) = ([("plain", pipeline)], Guarantee::recall(0.8));
    let options = FitOptions::new(42);
    let fitted = compare(&candidates, &x, &y, &true, promise, options)?.fit()?;
    let flagged = fitted.decide(&x_new)?;
    let counts = BinaryCounts::from_decisions(Weighted::sampled(&y, &w), &flagged, &true)?;
    assert!(counts.recall() > Some(0.8));
    Ok(())
}
