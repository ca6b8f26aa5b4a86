//! Each learner, alone and in a pipeline, on the wine data.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::data::Weighted;
use counterweight::metrics::Ranking;
use counterweight::ndarray::{Array1, Array2, Axis, s};
use counterweight::pipeline::{Classifier, Fitted, Learner, Logistic, Pipeline, Training};
use counterweight::prevalence::Prevalence;
use counterweight::resampling::{RandomUnder, Target};
use counterweight::validation::StratifiedSplit;
use learners::forust::{Boosted, BoostedModel};
use learners::linfa::LinfaLogistic;
use learners::smartcore::{Forest, SmartcoreLogistic};

const GOOD: &str = "good";
const ORDINARY: &str = "ordinary";

struct Wines {
    x: Array2<f64>,
    y: Array1<&'static str>,
}

const TREES: Boosted = Boosted {
    trees: 20,
    depth: 3,
    learning_rate: 0.3,
};

/// Training and test wines, standardised for linfa's sake.
fn wines() -> [Wines; 2] {
    let (x, is_good) = test_data::raw::wine();
    let y = Array1::from(is_good).mapv(|is_good| if is_good { GOOD } else { ORDINARY });
    let split = StratifiedSplit::new().test_share(0.4).split(&y, 1).unwrap();
    let mut parts = [split.train(), split.test()].map(|rows| Wines {
        x: x.select(Axis(0), rows),
        y: y.select(Axis(0), rows),
    });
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
        let prior = Prevalence::new([(GOOD, share), (ORDINARY, 1.0 - share)]).unwrap();
        let under = RandomUnder::new().target(Target::Prevalence(prior));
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
        assert!((p - &expected).iter().all(|error| error.abs() < 1e-3));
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

/// The probability of a good wine for the test rows, after training with these weights.
fn with_weights(learner: &impl Learner<f64, &'static str>, good: f64, other: f64) -> Array1<f64> {
    let [train, test] = wines();
    let weight = |&class: &&str| if class == GOOD { good } else { other };
    let weights: Vec<f64> = train.y.iter().map(weight).collect();
    let rows = Training::new(&train.x, Weighted::sampled(&train.y, &weights));
    let model = learner.fit(&rows.unwrap()).unwrap();
    let p = model.probabilities(test.x.view()).unwrap();
    p.column(0).to_owned()
}

fn check_weights(learner: impl Learner<f64, &'static str>) {
    assert!(learner.supports_weights());
    let (equal, uneven) = (
        with_weights(&learner, 1.0, 1.0),
        with_weights(&learner, 8.0, 1.0),
    );
    assert!(uneven.sum() > 1.2 * equal.sum());
    // The first makes equal weights sum to about 1.
    for scale in [1.0 / 1024.0, 1048576.0] {
        assert_eq!(with_weights(&learner, scale, scale), equal);
        assert_eq!(with_weights(&learner, 8.0 * scale, scale), uneven);
    }
}

#[test]
fn boosted_trees_ignore_the_scale_of_weights() {
    check_weights(TREES);
}

#[test]
fn the_forest_honours_weights_and_ignores_their_scale() {
    check_weights(Forest::default());
}

#[test]
fn boosted_trees_load_from_postcard_and_json_after_infinite_cells() {
    let [mut train, _] = wines();
    let good = (0..train.y.len()).filter(|&row| train.y[row] == GOOD);
    for (at, row) in good.enumerate() {
        train.x[[row, at % 2]] = [f64::INFINITY, f64::NEG_INFINITY][at % 2];
    }
    let rows = Training::new(&train.x, &train.y).unwrap();
    let model = TREES.fit(&rows).unwrap();
    let expected = model.probabilities(train.x.view()).unwrap();
    let ranking = Ranking::new(&train.y, expected.column(0), &GOOD).unwrap();
    assert!(ranking.roc_auc() > 0.99);

    let json = serde_json::to_string(&model).unwrap();
    let bytes = postcard::to_extend(&model, Vec::new()).unwrap();
    let from_json = serde_json::from_str::<BoostedModel>(&json).map_err(|e| e.to_string());
    let from_postcard = postcard::from_bytes(&bytes).map_err(|e| e.to_string());
    assert_eq!(
        [from_json.as_ref().err(), from_postcard.as_ref().err()],
        [None; 2]
    );
    for loaded in [from_json, from_postcard] {
        assert_eq!(
            loaded.unwrap().probabilities(train.x.view()).unwrap(),
            expected
        );
    }
}

#[test]
fn boosted_trees_load_from_json_that_holds_the_booster_as_an_object() {
    let [train, test] = wines();
    let rows = Training::new(&train.x, &train.y).unwrap();
    let model = TREES.fit(&rows).unwrap();
    let mut saved = serde_json::to_value(&model).unwrap();
    saved["booster"] = serde_json::from_str(saved["booster"].as_str().unwrap()).unwrap();
    let loaded: BoostedModel = serde_json::from_str(&saved.to_string()).unwrap();
    let [p, expected] = [loaded, model].map(|model| model.probabilities(test.x.view()).unwrap());
    assert_eq!(p, expected);
}

#[test]
fn smartcore_logistic_ignores_a_column_that_varies_only_by_rounding() {
    let [mut train, mut test] = wines();
    test.x.column_mut(0).fill(f64::from(0.3_f32));
    let [p, expected] = [0.1 + 0.2, 0.3].map(|other| {
        train.x.column_mut(0).fill(0.3);
        train.x.slice_mut(s![..;2, 0]).fill(other);
        let model = SmartcoreLogistic.fit(&Training::new(&train.x, &train.y).unwrap());
        model.unwrap().probabilities(test.x.view()).unwrap()
    });
    assert_eq!(p, expected);
    assert!(Ranking::new(&test.y, p.column(0), &GOOD).unwrap().roc_auc() > 0.82);
}
