//! Counts behave as the rows repeated.

use std::collections::BTreeMap;
use std::sync::Mutex;

use counterweight::data::Weighted;
use counterweight::metrics::{Guarantee, Losses};
use counterweight::pipeline::{
    Classifier, Learner, Logistic, Measure, Pipeline, Training, compare,
};
use counterweight::resampling::{BalancedBags, RandomOver, RandomUnder};
use counterweight::{Error, Result};
use ndarray::{Array1, Array2, ArrayView2};
use rand::RngExt;

use super::{costs, two_columns};
use crate::common;

/// Rows of one column, and the same with each distinct row once.
struct Cases {
    x: Array2<f64>,
    y: Vec<bool>,
    distinct: Array2<f64>,
    labels: Vec<bool>,
    counts: Vec<f64>,
}

fn chance(level: f64, levels: u32) -> f64 {
    0.4 * ((level + 1.0) / f64::from(levels)).powi(3)
}

impl Cases {
    fn draw(rows: usize, levels: u32, seed: u64) -> Self {
        let mut rng = common::rng(seed);
        let x = Array2::from_shape_simple_fn((rows, 1), || f64::from(rng.random_range(0..levels)));
        let y = Vec::from_iter(
            x.iter()
                .map(|&level| rng.random_bool(chance(level, levels))),
        );
        let mut tally = BTreeMap::new();
        for (&level, &label) in x.iter().zip(&y) {
            *tally.entry((level as u32, label)).or_insert(0.0) += 1.0;
        }
        Self {
            distinct: Vec::from_iter(tally.keys().map(|key| [f64::from(key.0)])).into(),
            labels: tally.keys().map(|key| key.1).collect(),
            counts: tally.into_values().collect(),
            x,
            y,
        }
    }

    fn counted(&self) -> Weighted<'_, bool> {
        Weighted::counts(&self.labels, &self.counts)
    }
}

/// Remembers the share of positives at each level.
struct Tabulate;
struct Shares(BTreeMap<u32, [f64; 2]>);

impl Learner<f64, bool> for Tabulate {
    type Model = Shares;

    fn fit(&self, rows: &Training<'_, f64, bool>) -> Result<Shares> {
        let mut tally = BTreeMap::<u32, [f64; 2]>::new();
        for (row, (&level, &label)) in rows.x().iter().zip(rows.y()).enumerate() {
            let weight = rows.weights().map_or(1.0, |weights| weights[row]);
            tally.entry(level as u32).or_default()[usize::from(label)] += weight;
        }
        Ok(Shares(tally))
    }

    fn supports_weights(&self) -> bool {
        true
    }
}

impl Classifier<f64> for Shares {
    fn probabilities(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        two_columns(x.iter().map(|&level| {
            let [no, yes] = self.0.get(&(level as u32)).copied().unwrap_or_default();
            (yes + 0.1) / (no + yes + 1.0)
        }))
    }
}

fn levels(levels: u32) -> Array2<f64> {
    Array2::from_shape_fn((levels as usize, 1), |(level, _)| level as f64)
}

#[test]
fn a_learner_that_memorises_learns_an_aggregated_table_on_every_path() {
    let (cases, all) = (Cases::draw(8000, 8, 1), levels(8));
    let plain = Pipeline::new(Tabulate);
    for pipeline in [
        plain.clone().balanced_weights(),
        plain.clone().sampler(RandomUnder::new()),
        plain.clone().bags(BalancedBags::new().bags(2)),
        plain,
    ] {
        let fitted = pipeline.fit_binary(&cases.distinct, cases.counted(), &true, costs(), 1);
        let p = fitted.unwrap().probabilities(&all).unwrap();
        let error = (p - all.column(0).mapv(|level| chance(level, 8)))
            .abs()
            .mean()
            .unwrap();
        assert!(error < 0.02, "{error}: {pipeline:?}");
    }
}

#[test]
fn a_penalty_meets_the_total_of_the_counts() {
    let (cases, all) = (Cases::draw(500, 8, 2), levels(8));
    let plain = Pipeline::new(Logistic::new().penalty(50.0)).calibrate(false);
    for pipeline in [plain.clone().balanced_weights(), plain] {
        let counted = pipeline.fit_binary(&cases.distinct, cases.counted(), &true, costs(), 1);
        let repeated = pipeline.fit_binary(&cases.x, &cases.y, &true, costs(), 1);
        let [counted, repeated] =
            [counted, repeated].map(|fitted| fitted.unwrap().probabilities(&all).unwrap());
        approx::assert_relative_eq!(counted, repeated, epsilon = 1e-6);
    }
}

#[test]
fn a_sampler_balances_the_cases_and_needs_no_weights_of_the_learner() {
    let cases = Cases::draw(500, 8, 3);
    let seen = Mutex::new(Vec::new());
    let spy = Pipeline::new(|rows: &Training<f64, bool>| {
        assert!(rows.weights().is_none());
        *seen.lock().unwrap() = rows.y().to_vec();
        Tabulate.fit(rows)
    });
    let spy = spy.sampler(RandomOver::new());
    spy.fit_binary(&cases.distinct, cases.counted(), &true, costs(), 1)
        .unwrap();
    let count = |y: &[bool], class| y.iter().filter(|&&label| label == class).count();
    let sizes = [false, true].map(|class| count(&seen.lock().unwrap(), class));
    assert_eq!(sizes, [count(&cases.y, false); 2]);

    let huge = Array1::from(cases.counts) * 1e9;
    let refused = spy.fit_binary(
        &cases.distinct,
        Weighted::counts(&cases.labels, &huge),
        &true,
        costs(),
        1,
    );
    assert!(
        refused
            .map(drop)
            .unwrap_err()
            .to_string()
            .contains("class weights do not")
    );
}

#[test]
fn every_case_is_tested_once_and_each_fold_has_its_share_of_each_class() {
    let (x, y) = (levels(4), [false, true, false, true]);
    for counts in [[70.0, 4.0, 30.0, 6.0], [1e12, 999.0, 1e6, 1.0]] {
        let trained = Mutex::new(Vec::new());
        let spy = Pipeline::new(|rows: &Training<f64, bool>| {
            let model = Tabulate.fit(rows)?;
            let count = |level| model.0.get(&level).map_or(0.0, |[no, yes]| no + yes);
            trained.lock().unwrap().push([0, 1, 2, 3].map(count));
            Ok(model)
        });
        let spy = spy.learner_supports_weights(true);
        spy.cross_validate(&x, Weighted::counts(&y, &counts), 1)
            .unwrap();
        let tested =
            ndarray::aview1(&counts).to_owned() - Array2::from(trained.lock().unwrap().clone());
        assert_eq!(tested.sum_axis(ndarray::Axis(0)).to_vec(), counts);
        for fold in tested.rows() {
            assert_eq!(5.0 * (fold[0] + fold[2]), counts[0] + counts[2]);
            assert_eq!(5.0 * (fold[1] + fold[3]), counts[1] + counts[3]);
        }
    }
}

#[test]
fn a_guarantee_holds_at_its_confidence() {
    // With three cases to a level, the model knows its own rows far better than new ones.
    let all = levels(300);
    let positives = all.column(0).mapv(|level| chance(level, 300));
    let fixed = |_: &Training<f64, bool>| {
        Ok(|x: ArrayView2<f64>| two_columns(x.iter().map(|&level| chance(level, 300))))
    };
    let memorising = |rows: &Training<f64, bool>| {
        let seen = Tabulate.fit(rows)?;
        Ok(move |x: ArrayView2<f64>| {
            let truth = two_columns(x.iter().map(|&level| chance(level, 300)))?;
            Ok((seen.probabilities(x)? + truth) / 2.0)
        })
    };
    for pipeline in [
        Pipeline::new(fixed).boxed(),
        Pipeline::new(memorising).boxed(),
    ] {
        let pipeline = pipeline.learner_supports_weights(true);
        let recall = |seed: u64| {
            let cases = Cases::draw(900, 300, seed);
            let fitted = pipeline.fit_binary(
                &cases.distinct,
                cases.counted(),
                &true,
                Guarantee::recall(0.7),
                seed,
            );
            fitted
                .unwrap()
                .decide(&all)
                .unwrap()
                .mapv(f64::from)
                .dot(&positives)
                / positives.sum()
        };
        let recalls = Array1::from_iter((0..200).map(recall));
        // At least 190 are expected, with a standard deviation of 3.1.
        let held = recalls.iter().filter(|&&recall| recall >= 0.7).count();
        assert!(
            held >= 184 && recalls.mean() < Some(0.88),
            "{held}, {:?}",
            recalls.mean()
        );
    }
}

#[test]
fn a_guarantee_needs_as_many_cases_as_it_would_rows() {
    let (x, y) = (levels(4), [false, false, true, true]);
    let model = |x: ArrayView2<f64>| two_columns(x.iter().map(|&level| chance(level, 4)));
    let pipeline =
        Pipeline::new(|_: &Training<f64, bool>| Ok(model)).learner_supports_weights(true);
    let fit = |positives: f64, seed: u64| {
        let counts = [300.0, 200.0, 20.0, positives - 20.0];
        pipeline
            .fit_binary(
                &x,
                Weighted::counts(&y, &counts),
                &true,
                Guarantee::recall(0.9),
                seed,
            )
            .map(drop)
    };
    (0..20).for_each(|seed| fit(58.0, seed).unwrap());
    assert!(matches!(
        fit(57.0, 0),
        Err(Error::TooFewRows {
            found: 57,
            needed: 58,
            ..
        })
    ));
    for counts in [57.5, 1e16] {
        assert!(
            fit(counts, 0)
                .unwrap_err()
                .to_string()
                .contains("Weighted::sampled")
        );
    }
}

#[test]
fn comparisons_and_cross_validation_measure_the_cases() {
    let cases = Cases::draw(6000, 8, 4);
    let half =
        |_: &Training<f64, bool>| Ok(|x: ArrayView2<f64>| two_columns(x.iter().map(|_| 0.5)));
    let candidates = [
        (
            "blind",
            Pipeline::new(half).learner_supports_weights(true).boxed(),
        ),
        ("table", Pipeline::new(Tabulate).boxed()),
    ];
    let ways = [
        (&cases.distinct, cases.counted()),
        (&cases.x, (&cases.y).into()),
    ];
    let [counted, repeated] =
        ways.map(|(x, y)| compare(&candidates, x, y, &true, costs(), 1).unwrap());
    for measure in [Measure::LogLoss, Measure::Cost, Measure::AveragePrecision] {
        let [a, b] = [&counted, &repeated].map(|of| of.difference(1, measure).unwrap());
        let widths = (a.upper() - a.lower()) / (b.upper() - b.lower());
        assert!(
            b.contains(a.estimate()) && (0.5..2.0).contains(&widths),
            "{counted}\n{repeated}"
        );
    }
    let tested = candidates[1]
        .1
        .cross_validate(&cases.distinct, cases.counted(), 1)
        .unwrap();
    let losses = Losses::binary(
        cases.counted(),
        tested[0].probabilities_of(&true).unwrap(),
        &true,
    );
    let expected = repeated.value(1, Measure::LogLoss).unwrap();
    approx::assert_relative_eq!(losses.unwrap().log_loss(), expected, max_relative = 0.02);
}
