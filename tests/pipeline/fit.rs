//! What a fitted pipeline delivers on new rows.

use approx::assert_relative_eq;
use counterweight::Error;
use counterweight::cost::CostMatrix;
use counterweight::metrics::{BinaryCounts, Guarantee};
use counterweight::pipeline::{
    FitOptions, Fitted, Logistic, LogisticModel, MulticlassFitted, Pipeline, Rule, Transform,
};
use counterweight::prevalence::Monitor;
use counterweight::resampling::{BalancedBags, RandomOver, RandomUnder, Smote, Target};
use counterweight::validation::Split;
use counterweight::weighting::ClassWeights;
use ndarray::{Array2, ArrayView2, array, s};

use super::{Memoriser, Otherwise, costs, sample, truth};
use crate::common;

fn every_path<M>(plain: Pipeline<'_, f64, bool, M>) -> Vec<Pipeline<'_, f64, bool, M>> {
    vec![
        plain.clone().sampler(RandomOver::new()),
        plain.clone().sampler(RandomUnder::new()),
        plain.clone().sampler(Smote::new()),
        plain.clone().balanced_weights(),
        plain
            .clone()
            .class_weights(ClassWeights::new([(false, 1.0), (true, 30.0)]).unwrap()),
        plain.clone().bags(BalancedBags::new().bags(3)),
        plain,
    ]
}

#[test]
fn every_path_gives_the_true_probabilities() {
    let ((x, y), (new, _)) = (sample(3000, 1), sample(300, 2));
    let (x, new) = (x.slice(s![.., ..2]), new.slice(s![.., ..2]));
    for pipeline in every_path(Pipeline::new(Logistic::new())) {
        for (calibrate, rule) in [
            (true, Rule::from(costs())),
            (false, costs().into()),
            (true, Guarantee::recall(0.9).into()),
            (false, Guarantee::recall(0.9).into()),
        ] {
            let pipeline = pipeline.clone().calibrate(calibrate);
            let p = pipeline
                .fit_binary(x, &y, &true, rule, 3)
                .unwrap()
                .probabilities(new)
                .unwrap();
            let error = (p - new.column(0).mapv(truth)).abs().mean().unwrap();
            assert!(error < 0.025, "{error}: {pipeline:?}, {rule:?}");
        }
    }
}

#[test]
fn the_folds_stand_for_a_final_model_that_learns_another_mix() {
    let (x, y) = sample(1000, 12);
    let share = y.iter().filter(|&&rare| rare).count() as f64 / 1000.0;
    // The folds have four fifths of the rare rows, beside as many common ones.
    for common in [30, 600] {
        let sampler = RandomUnder::new().target(Target::Counts(vec![(false, common)]));
        let pipeline = Pipeline::new(Logistic::new()).sampler(sampler);
        let mean = |seed: u64| {
            let fitted = pipeline
                .fit_binary(x.slice(s![.., ..1]), &y, &true, costs(), seed)
                .unwrap();
            fitted
                .probabilities(x.slice(s![.., ..1]))
                .unwrap()
                .mean()
                .unwrap()
        };
        let ratio = (0..12).map(mean).sum::<f64>() / 12.0 / share;
        assert!((ratio - 1.0).abs() < 0.07, "{ratio}");
    }
}

#[test]
fn the_folds_stand_for_a_final_model_that_is_shrunk_less() {
    let (x, y) = sample(2000, 14);
    let x = x.slice(s![.., ..2]);
    let share = y.iter().filter(|&&rare| rare).count() as f64 / 2000.0;
    let days = Vec::from_iter(0..2000_i64);
    let in_time = counterweight::validation::TimeSplit::new()
        .split(&days)
        .unwrap();
    let strong = Pipeline::new(Logistic::new().penalty(2000.0));
    for pipeline in [strong.clone(), strong.balanced_weights()] {
        for (options, tolerance) in [
            (FitOptions::new(1), 0.03),
            (FitOptions::new(1).splits(&in_time), 0.1),
        ] {
            let fitted = pipeline.fit_binary(x, &y, &true, costs(), options).unwrap();
            let p = fitted.probabilities(x).unwrap();
            let ratio = p.mean().unwrap() / share;
            let error = (p - x.column(0).mapv(truth)).abs().mean().unwrap();
            assert!(
                (ratio - 1.0).abs() < tolerance && error < 0.015,
                "{ratio}, {error}"
            );
        }
    }
}

#[test]
fn a_memoriser_fools_no_path() {
    let ((x, y), (new, actual)) = (sample(1500, 4), sample(4000, 5));
    let share = y.iter().filter(|&&rare| rare).count() as f64 / 1500.0;
    let promise = Guarantee::recall(0.8).confidence(0.999);
    for otherwise in [Otherwise::Truth, Otherwise::Half, Otherwise::TrainingMix] {
        for pipeline in every_path(Pipeline::new(Memoriser(otherwise))) {
            // A model that knows nothing of new rows could only flag them all.
            let promised = pipeline.fit_binary(&x, &y, &true, promise, 6).ok();
            assert_eq!(promised.is_some(), matches!(otherwise, Otherwise::Truth));
            if let Some(promised) = &promised {
                let counts =
                    BinaryCounts::from_decisions(&actual, &promised.decide(&new).unwrap(), &true);
                assert!(counts.unwrap().recall() > Some(0.8), "{pipeline:?}");
            }

            let cheapest = pipeline.fit_binary(&x, &y, &true, costs(), 6).unwrap();
            for fitted in promised.into_iter().chain([cheapest]) {
                let mean = fitted.probabilities(&new).unwrap().mean().unwrap();
                assert!(
                    (mean - share).abs() < 0.02,
                    "{mean}: {otherwise:?}, {pipeline:?}"
                );
            }
        }
    }
}

#[test]
fn a_guarantee_is_set_by_the_served_model_on_the_last_split() {
    let (x, y) = sample(1500, 7);
    let split = |cut, end| Split::new((0..cut).collect(), (cut..end).collect()).unwrap();
    let splits = [split(300, 600), split(600, 1500)];
    let pipeline = Pipeline::new(Memoriser(Otherwise::Truth));
    let promise = Guarantee::recall(0.9);
    let fitted = pipeline.fit_binary(&x, &y, &true, promise, FitOptions::new(1).splits(&splits));
    let fitted = fitted.unwrap();
    assert_eq!(fitted.models()[0].rows.len(), 600);
    let said = x.slice(s![600.., 0]).mapv(truth);
    let by_hand = counterweight::pipeline::Policy::fit(&y[600..], &said, &true, promise);
    let observed = fitted.observe(&mut fitted.monitor().unwrap(), x.slice(s![600.., ..]));
    let mut monitor = Monitor::fit(&y[600..], &said, &true).unwrap();
    assert_eq!(observed.unwrap(), monitor.update(&said).unwrap());
    assert_eq!(fitted.into_policy().unwrap(), by_hand.unwrap());

    let refitted = pipeline.fit_binary(&x, &y, &true, costs(), FitOptions::new(1).splits(&splits));
    let refitted = refitted.unwrap();
    assert_eq!(refitted.models()[0].rows.len(), 1500);
    // Its monitor watches the last fold's model, which has not memorised these rows.
    let status = refitted.observe(&mut refitted.monitor().unwrap(), x.slice(s![600.., ..]));
    assert_eq!(status.unwrap().prevalence(), monitor.status().prevalence());
}

#[test]
fn the_held_out_part_grows_to_half_if_the_promise_needs_it() {
    let fit = |positives| {
        let y: Vec<bool> = (0..500).map(|row| row < positives).collect();
        let pipeline = Pipeline::new(Memoriser(Otherwise::Truth));
        pipeline.fit_binary(&sample(500, 8).0, &y, &true, Guarantee::recall(0.9), 1)
    };
    for positives in 58..90 {
        assert!(fit(positives).is_ok());
    }
    assert!(matches!(
        fit(57),
        Err(Error::TooFewRows {
            found: 57,
            needed: 58,
            ..
        })
    ));
}

#[test]
fn the_seed_alone_decides_the_result() {
    let (x, y) = sample(400, 9);
    let pipeline = Pipeline::new(Logistic::new()).bags(BalancedBags::new().bags(4));
    let fit =
        |x: &Array2<f64>, seed: u64| pipeline.fit_binary(x, &y, &true, costs(), seed).unwrap();
    let expected = fit(&x, 1);
    for (layout, threads) in common::layouts(&x).iter().zip([1, 2, 3, 8]) {
        assert_eq!(common::on_threads(threads, || fit(layout, 1)), expected);
        assert_eq!(
            expected.decide(layout).unwrap(),
            expected.decide(&x).unwrap()
        );
    }
    assert_ne!(fit(&x, 2), expected);
    assert_ne!(expected.models()[0], expected.models()[1]);

    assert!(expected.decide(x.slice(s![..0, ..])).unwrap().is_empty());
    let narrow = expected.decide(x.slice(s![.., ..2]));
    assert!(matches!(
        narrow,
        Err(Error::ColumnMismatch {
            found: 2,
            expected: 3,
            ..
        })
    ));
}

#[test]
fn many_classes_are_calibrated_with_a_class_of_one_row() {
    let (x, rare) = sample(1500, 10);
    let mut y: Vec<u8> = (0..1500)
        .map(|row| {
            if rare[row] {
                0
            } else {
                1 + u8::from(row % 4 == 0)
            }
        })
        .collect();
    y[3] = 3;
    let x = x.slice(s![.., ..2]);
    let costs = CostMatrix::from_fn(0..4_u8, [false, true], |&class, &flag| {
        match (class, flag) {
            (0, false) => 9.0,
            (1.., true) => 1.0,
            _ => 0.0,
        }
    });
    let costs = costs.unwrap();
    let pipeline = Pipeline::new(Logistic::new())
        .class_weights(ClassWeights::new([(0, 10.0), (1, 1.0), (2, 3.0), (3, 1.0)]).unwrap());
    for calibrate in [true, false] {
        let fitted = pipeline
            .clone()
            .calibrate(calibrate)
            .fit(x, &y, &costs, 1)
            .unwrap();
        let p = fitted.probabilities(x).unwrap();
        assert!((&p.column(0) - x.column(0).mapv(truth)).abs().mean() < Some(0.02));
        assert!((p.column(2).sum() / p.column(1).sum() - 1.0 / 3.0).abs() < 0.03);
        assert_eq!(fitted.decide(x).unwrap(), costs.decide(&p).unwrap());
        let saved = postcard::to_extend(&fitted, Vec::new()).unwrap();
        let loaded: MulticlassFitted<u8, bool, LogisticModel> =
            postcard::from_bytes(&saved).unwrap();
        assert_eq!(loaded, fitted);
    }
    y[3] = 1;
    assert!(matches!(
        pipeline.fit(x, &y, &costs, 1),
        Err(Error::MissingClass { .. })
    ));
}

#[test]
fn single_rows_and_the_monitor_get_what_a_batch_does() {
    let ((x, y), (new, _)) = (sample(3000, 12), sample(2000, 13));
    let (x, new) = (x.slice(s![.., ..2]), new.slice(s![.., ..2]));
    let pipeline = Pipeline::new(Logistic::new()).balanced_weights();
    let fitted = pipeline
        .fit_binary(x, &y, &true, Guarantee::recall(0.8), 1)
        .unwrap();
    let (p, flags) = (
        fitted.probabilities(new).unwrap(),
        fitted.decide(new).unwrap(),
    );
    for (at, row) in new.rows().into_iter().enumerate().take(50) {
        assert_eq!(fitted.probability(row).unwrap(), p[at]);
        assert_eq!(fitted.flags(&row.to_vec()).unwrap(), flags[at]);
    }
    assert!(matches!(
        fitted.flags(&[0.0]),
        Err(Error::ColumnMismatch { .. })
    ));

    let status = fitted.observe(&mut fitted.monitor().unwrap(), new).unwrap();
    assert!(
        !status.drifted() && (status.prevalence() - 0.09).abs() < 0.04,
        "{status}"
    );
    // The final probabilities are not what the monitor was fitted on.
    let error = fitted.monitor().unwrap().update(&p).unwrap_err();
    assert!(error.to_string().contains("Fitted::observe"), "{error}");
}

/// JSON writes it as `null`, as it does a missing value.
#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Negate;

impl Transform<f64> for Negate {
    fn transform(&self, x: ArrayView2<'_, f64>) -> counterweight::Result<Array2<f64>> {
        Ok(-&x)
    }
}

#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Scaled(f64);

impl counterweight::pipeline::Classifier<f64> for Scaled {
    fn probabilities(&self, x: ArrayView2<'_, f64>) -> counterweight::Result<Array2<f64>> {
        super::two_columns(x.column(0).iter().map(|first| first * self.0))
    }
}

#[test]
fn the_fitted_whole_is_saved() {
    let (x, y) = sample(900, 11);
    let pipeline = Pipeline::new(Logistic::new()).prepare(|_| Ok(Negate));
    let fitted = pipeline
        .fit_binary(&x, &y, &true, Guarantee::recall(0.8), 1)
        .unwrap();
    let saved = postcard::to_extend(&fitted, Vec::new()).unwrap();
    let loaded: Fitted<bool, LogisticModel, Negate> = postcard::from_bytes(&saved).unwrap();
    assert_eq!(loaded, fitted);
    let saved = serde_json::to_string(&fitted).unwrap();
    let loaded: Fitted<bool, LogisticModel, Negate> = serde_json::from_str(&saved).unwrap();
    assert_eq!(loaded.decide(&x).unwrap(), fitted.decide(&x).unwrap());

    let load = |name: &str| common::fixture(&format!("stored/v1/{name}.json"));
    let fitted: Fitted<String, Scaled, Negate> = serde_json::from_value(load("fitted")).unwrap();
    common::assert_stored("fitted", &fitted);
    assert_relative_eq!(fitted.scores(&array![[-1.0]]).unwrap()[0], 0.625);
    let none = serde_json::json!({"columns": 1, "preparation": [], "members": []});
    assert!(common::refusal::<Fitted<String, Scaled>>("fitted", "model", none).contains("members"));
    let fitted: MulticlassFitted<u8, u8, Scaled> =
        serde_json::from_value(load("multiclass_fitted")).unwrap();
    common::assert_stored("multiclass_fitted", &fitted);
    assert_relative_eq!(
        fitted.probabilities(&array![[1.0]]).unwrap(),
        array![[0.75, 0.25]]
    );
}

#[test]
fn a_fit_that_only_corrects_is_saved_in_every_format() {
    let (x, y) = sample(300, 15);
    let pipeline = Pipeline::new(Logistic::new())
        .balanced_weights()
        .calibrate(false);
    let fitted = pipeline.fit_binary(&x, &y, &true, costs(), 1).unwrap();
    for (format, loaded) in common::round_trips(&fitted) {
        assert_eq!(
            loaded.decide(&x).unwrap(),
            fitted.decide(&x).unwrap(),
            "{format:?}"
        );
    }
}

#[test]
fn a_damaged_number_of_preparations_is_refused() {
    let (x, y) = sample(300, 16);
    let fitted = Pipeline::new(Logistic::new()).fit_binary(&x, &y, &true, costs(), 1);
    let mut saved = postcard::to_extend(&fitted.unwrap(), Vec::new()).unwrap();
    saved.splice(2..3, [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f]);
    assert!(postcard::from_bytes::<Fitted<bool, LogisticModel>>(&saved).is_err());
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_floor_on_recall_holds_on_all_flights() {
    let (x, y) = common::raw::flights();
    let split = counterweight::validation::StratifiedSplit::new()
        .split(&y, 1)
        .unwrap();
    let ((x, new), (y, actual)) = (split.take(&x).unwrap(), split.take(&y).unwrap());
    let logistic = Logistic::new().categorical_columns(&common::raw::FLIGHT_CATEGORIES);
    let fitted = Pipeline::new(logistic).fit_binary(&x, &y, &true, Guarantee::recall(0.8), 1);
    let flagged = fitted.unwrap().decide(&new).unwrap();
    let counts = BinaryCounts::from_decisions(&actual, &flagged, &true).unwrap();
    let recall = counts
        .interval(counterweight::metrics::Rate::Recall, 0.95)
        .unwrap();
    assert!(recall.upper() > 0.8 && recall.lower() < 0.83, "{counts}");
    assert!(counts.false_positive_rate() < Some(0.35), "{counts}");
}
