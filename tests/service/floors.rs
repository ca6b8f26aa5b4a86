//! Floors on the recall of several classes.

use counterweight::cost::CostMatrix;
use counterweight::pipeline::{Logistic, MulticlassPolicy, Pipeline, RecallFloors};
use counterweight::prevalence::Prevalence;
use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use crate::common;

const SHARES: [f64; 3] = [0.9, 0.06, 0.04];
const NAMES: [&str; 3] = ["text", "line", "picture"];

/// Each rare class is 2 higher in a column of its own.
fn sample(rows: usize, seed: u64) -> (Array2<f64>, Vec<&'static str>) {
    let (mut x, mut rng) = (common::gaussian(rows, 2, seed), common::rng(!seed));
    let class = |row: usize| {
        let draw = rng.random::<f64>();
        let class = usize::from(draw > SHARES[0]) + usize::from(draw > SHARES[0] + SHARES[1]);
        (1..=2).for_each(|rare| x[[row, rare - 1]] += 2.0 * f64::from(class == rare));
        NAMES[class]
    };
    let y = (0..rows).map(class).collect();
    (x, y)
}

/// The true probabilities, in the order of the names.
fn truth(x: &Array2<f64>) -> Array2<f64> {
    let odds = Array2::from_shape_fn((x.nrows(), 3), |(row, class)| {
        SHARES[class]
            * if class == 0 {
                1.0
            } else {
                (2.0 * x[[row, class - 1]] - 2.0).exp()
            }
    });
    &odds / odds.sum_axis(Axis(1)).insert_axis(Axis(1))
}

fn costs() -> CostMatrix<&'static str> {
    CostMatrix::from_fn(NAMES, NAMES, |actual, said| f64::from(actual != said)).unwrap()
}

fn recalls(y: &[&str], said: &Array1<&str>) -> [f64; 3] {
    NAMES.map(|class| {
        let own = y.iter().zip(said).filter(|row| *row.0 == class);
        own.clone().filter(|row| *row.1 == class).count() as f64 / own.count() as f64
    })
}

#[test]
fn the_floors_hold_together_and_give_little_away() {
    let rule = RecallFloors::new(&costs())
        .floor("picture", 0.7)
        .floor("line", 0.6)
        .confidence(0.9);
    let (new, actual) = sample(60_000, 0);
    let (new, mut held, mut mean) = (truth(&new), 0, [0.0; 3]);
    for seed in 1..=100 {
        let (x, y) = sample(4000, seed);
        let policy = MulticlassPolicy::fit(&y, &truth(&x), rule.clone()).unwrap();
        let found = recalls(&actual, &policy.decide(&new).unwrap());
        held += u32::from(found[1] >= 0.6 && found[2] >= 0.7);
        (0..3).for_each(|class| mean[class] += found[class] / 100.0);
    }
    assert!(
        held >= 85 && mean[1] < 0.68 && mean[2] < 0.78 && mean[0] > 0.8,
        "{held}, {mean:?}"
    );
    let (x, y) = sample(4000, 1);
    let by_costs = MulticlassPolicy::fit(&y, &truth(&x), &costs()).unwrap();
    assert!(recalls(&actual, &by_costs.decide(&new).unwrap())[2] < 0.4);
}

#[test]
fn a_pipeline_keeps_them_at_any_prevalence_and_when_saved() {
    let ((x, y), (new, actual)) = (sample(6000, 1), sample(30_000, 2));
    let rule = RecallFloors::new(&costs())
        .floor("picture", 0.7)
        .floor("line", 0.6);
    let mut fitted = Pipeline::new(Logistic::new()).fit(&x, &y, rule, 0).unwrap();
    fitted
        .set_prevalence(
            &Prevalence::new([("text", 0.998), ("line", 0.001), ("picture", 0.001)]).unwrap(),
        )
        .unwrap();
    let said = fitted.decide(&new).unwrap();
    assert!(recalls(&actual, &said)[1] >= 0.6 && recalls(&actual, &said)[2] >= 0.7);
    assert!(
        fitted.to_string().contains("recall at least 70%"),
        "{fitted}"
    );

    let saved = serde_json::to_string(&fitted).unwrap();
    let loaded: counterweight::pipeline::MulticlassFitted<
        String,
        String,
        counterweight::pipeline::LogisticModel,
    > = serde_json::from_str(&saved).unwrap();
    assert!(loaded.decide(&new).unwrap().iter().eq(&said));
}

#[test]
fn a_floor_that_cannot_be_proved_names_its_class() {
    let (x, y) = sample(1000, 1);
    let floors = RecallFloors::new(&costs());
    for (rule, said) in [
        (floors.clone().floor("picture", 0.99), "picture"),
        (floors.clone().floor("line", 0.5).floor("line", 0.6), "line"),
        (floors.clone().floor("pitcure", 0.5), "pitcure"),
        (floors.clone().floor("line", 1.5), "floor"),
        (floors.floor("line", 0.5).confidence(0.1), "confidence"),
    ] {
        for error in [
            Pipeline::new(Logistic::new())
                .fit(&x, &y, rule.clone(), 0)
                .unwrap_err(),
            MulticlassPolicy::fit(&y, &truth(&x), rule).unwrap_err(),
        ] {
            assert!(error.to_string().contains(said), "{error}");
        }
    }
}
