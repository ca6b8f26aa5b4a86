//! Each learner, alone and in a pipeline, on the wine data.

#[path = "../../wine/mod.rs"]
mod wine;

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::Ranking;
use counterweight::ndarray::{Array2, Axis, s};
use counterweight::pipeline::{Classifier, Fitted, Learner, Logistic, Pipeline, Training};
use counterweight::prevalence::Prevalence;
use counterweight::resampling::{RandomUnder, Target};
use learners::forust::{Boosted, BoostedModel};
use learners::linfa::LinfaLogistic;
use learners::smartcore::{Forest, SmartcoreLogistic};
use wine::{GOOD, ORDINARY, Wines};

const TREES: Boosted = Boosted {
    trees: 20,
    depth: 3,
    learning_rate: 0.3,
};

/// Training and test wines, standardised for linfa's sake.
fn wines() -> [Wines; 2] {
    let mut parts = Wines::load().unwrap().split(0.4, 1).unwrap();
    let x = &parts[0].x;
    let (mean, deviation) = (x.mean_axis(Axis(0)).unwrap(), x.std_axis(Axis(0), 0.0));
    for part in &mut parts {
        part.x = (&part.x - &mean) / &deviation;
    }
    parts
}

fn costs() -> BinaryCosts {
    BinaryCosts::new(FalsePositive(1.0), FalseNegative(4.0)).unwrap()
}

/// Whichever class is the more frequent in training, column 0 must be the good wines.
fn check(learner: impl Learner<f64, &'static str> + Clone) {
    let [train, test] = wines();
    for share in [0.6, 0.2] {
        let mix = Prevalence::new([(GOOD, share), (ORDINARY, 1.0 - share)]).unwrap();
        let under = RandomUnder::new().target(Target::Prevalence(mix));
        let pipeline = Pipeline::new(learner.clone()).sampler(under);
        let fitted = pipeline
            .fit_binary(&train.x, &train.y, &GOOD, costs(), 1)
            .unwrap();
        let scores = fitted.scores(&test.x).unwrap();
        assert!(Ranking::new(&test.y, &scores, &GOOD).unwrap().roc_auc() > 0.82);
        let mean = fitted.probabilities(&test.x).unwrap().mean().unwrap();
        assert!((mean - 217.0 / 1599.0).abs() < 0.03, "{mean}");
        let narrow = fitted.models()[0].probabilities(test.x.slice(s![.., 1..]));
        assert!(narrow.is_err());
    }

    let weighted = Pipeline::new(learner.clone()).balanced_weights();
    let fitted = weighted.fit_binary(&train.x, &train.y, &GOOD, costs(), 1);
    assert_eq!(fitted.is_ok(), learner.supports_weights());

    let three = ["a", "b", "c"].repeat(4);
    let rows = Training::new(train.x.slice(s![..12, ..]), &three).unwrap();
    assert!(learner.fit(&rows).is_err());
}

#[test]
fn linfa() {
    check(LinfaLogistic::default());
}

#[test]
fn smartcore() {
    check(Forest::default());
    check(SmartcoreLogistic);
}

#[test]
fn forust() {
    check(TREES);
}

#[test]
fn the_logistic_regressions_agree_with_the_built_in_one() {
    fn predict(learner: impl Learner<f64, &'static str>) -> Array2<f64> {
        let [train, test] = wines();
        let model = learner.fit(&Training::new(&train.x, &train.y).unwrap());
        model.unwrap().probabilities(test.x.view()).unwrap()
    }
    let expected = predict(Logistic::new());
    for p in [
        predict(LinfaLogistic::default()),
        predict(SmartcoreLogistic),
    ] {
        assert!((p - &expected).iter().all(|gap| gap.abs() < 1e-3));
    }
}

#[test]
fn boosted_trees_honour_weights_take_gaps_and_are_saved() {
    let [mut train, test] = wines();
    train.x.slice_mut(s![..;7, 3]).fill(f64::NAN);
    let fit = |pipeline: Pipeline<_, _, _>| {
        let fitted = pipeline.fit_binary(&train.x, &train.y, &GOOD, costs(), 1);
        fitted.unwrap()
    };
    let plain = fit(Pipeline::new(TREES)).scores(&test.x).unwrap();
    let weighted = fit(Pipeline::new(TREES).balanced_weights());
    assert!(weighted.scores(&test.x).unwrap().sum() > 1.5 * plain.sum());

    let saved = serde_json::to_string(&weighted).unwrap();
    let loaded: Fitted<String, BoostedModel> = serde_json::from_str(&saved).unwrap();
    let expected = weighted.probabilities(&test.x).unwrap();
    assert_eq!(loaded.probabilities(&test.x).unwrap(), expected);
}
