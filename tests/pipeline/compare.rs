//! Comparing pipelines.

use std::sync::Mutex;

use approx::assert_relative_eq;
use counterweight::metrics::{BinaryCounts, Guarantee, Losses, Ranking};
use counterweight::pipeline::{
    Classifier, FitOptions, Learner, Logistic, Measure, Pipeline, Rule, Training, Transform,
    compare,
};
use counterweight::resampling::{RandomOver, Smote};
use counterweight::validation::{Split, StratifiedKFold, StratifiedSplit};
use ndarray::{Array2, ArrayView2, s};

use super::{Memoriser, Otherwise, costs, sample, truth, two_columns};
use crate::common;

#[test]
fn a_better_learner_of_another_type_is_chosen_and_can_be_fitted() {
    let (x, y) = sample(1500, 1);
    let x = x.slice(s![.., ..2]);
    let candidates = [
        ("memory", Pipeline::new(Memoriser(Otherwise::Half)).boxed()),
        (
            "copies",
            Pipeline::new(Memoriser(Otherwise::Half))
                .sampler(RandomOver::new())
                .boxed(),
        ),
        (
            "logistic",
            Pipeline::new(Logistic::new()).balanced_weights().boxed(),
        ),
    ];
    for rule in [Rule::from(costs()), Guarantee::recall(0.8).into()] {
        let comparison = compare(&candidates, x, &y, &true, rule, 2).unwrap();
        assert_eq!(comparison.chosen(), 2);
        for memoriser in 0..2 {
            assert!(comparison.value(memoriser, Measure::AveragePrecision) < Some(0.11));
            assert!(comparison.value(memoriser, Measure::LogLoss) > Some(0.27));
        }
        let has_cost = matches!(rule, Rule::Costs(_));
        assert_eq!(comparison.value(0, Measure::Cost).is_some(), has_cost);
        let printed = comparison.to_string();
        assert!(
            printed.contains("chosen: logistic, which is measurably better"),
            "{printed}"
        );
        assert_eq!(printed.lines().count(), 5);
        assert!(comparison.fit().unwrap().flags(&[3.0, 0.0]).unwrap());
    }
}

#[test]
fn the_values_are_those_of_the_metrics_and_repeats_narrow_no_interval() {
    let (x, y) = sample(600, 3);
    let fixed = |shrink: f64| {
        let model = move |x: ArrayView2<f64>| {
            two_columns(
                x.rows()
                    .into_iter()
                    .map(|row| truth(row[0] + shrink * row[1])),
            )
        };
        Pipeline::new(move |_: &Training<f64, bool>| Ok(model)).calibrate(false)
    };
    let candidates = [("noisy", fixed(1.0)), ("true", fixed(0.0))];
    // Halves with one class mix, so that the correction changes nothing.
    let mut order: Vec<usize> = (0..600).collect();
    order.sort_by_key(|&row| y[row]);
    order.retain({
        let odd = y.iter().filter(|&&rare| rare).count() % 2 == 1;
        let ends = [order[0], order[599]];
        move |row| !(odd && ends.contains(row))
    });
    let (x, y) = (
        x.select(ndarray::Axis(0), &order),
        order.iter().map(|&row| y[row]).collect::<Vec<_>>(),
    );
    let splits = StratifiedKFold::new().folds(2).split(&y, 1).unwrap();
    let splits: Vec<Split> = splits.iter().cycle().take(20).cloned().collect();
    let options = FitOptions::new(1).splits(&splits);
    let comparison = compare(&candidates, &x, &y, &true, costs(), options).unwrap();
    let p = x.column(0).mapv(truth);
    let flags = costs().decide(&p).unwrap();
    let cost = |row: usize| f64::from(flags[row] != y[row]) * if y[row] { 9.0 } else { 1.0 };
    for (measure, expected) in [
        (
            Measure::AveragePrecision,
            Ranking::new(&y, &p, &true).unwrap().average_precision(),
        ),
        (
            Measure::LogLoss,
            Losses::binary(&y, &p, &true).unwrap().log_loss(),
        ),
        (
            Measure::Cost,
            (0..y.len()).map(cost).sum::<f64>() / y.len() as f64,
        ),
    ] {
        assert_relative_eq!(
            comparison.value(1, measure).unwrap(),
            expected,
            epsilon = 1e-9
        );
    }
    let loss = |p: f64, rare: bool| -if rare { p.ln() } else { (1.0 - p).ln() };
    let gaps = x
        .rows()
        .into_iter()
        .zip(&y)
        .map(|(row, &rare)| loss(truth(row[0]), rare) - loss(truth(row[0] + row[1]), rare));
    let over_rows = 1.959964 * ndarray::Array1::from_iter(gaps).std(0.0) / (y.len() as f64).sqrt();
    let gap = comparison.difference(1, Measure::LogLoss).unwrap();
    assert_relative_eq!(gap.upper() - gap.estimate(), over_rows, max_relative = 1e-5);
}

#[test]
fn among_equals_another_is_seldom_chosen() {
    // Each sees the truth through noise of its own, whose size is the luck of its training.
    let noisy = |own: u64| {
        Pipeline::new(move |rows: &Training<f64, bool>| {
            let luck = (rows.seed().rotate_left(8 * own as u32) % 256) as f64 / 128.0;
            Ok(move |x: ArrayView2<f64>| {
                let noise = |row: &[f64]| (row[1] * 1000.0 * own as f64).sin() * luck;
                let rows = x.as_slice().unwrap().chunks(3);
                two_columns(rows.map(|row| truth(row[0] + noise(row))))
            })
        })
        .calibrate(false)
    };
    let candidates = [1, 2, 3, 4].map(|own| (own.to_string(), noisy(own)));
    for rule in [Rule::from(costs()), Guarantee::recall(0.5).into()] {
        let is_fooled = |&seed: &u64| {
            let (x, y) = sample(250, seed);
            compare(&candidates, &x, &y, &true, rule, seed)
                .unwrap()
                .chosen()
                != 0
        };
        let fooled = (0..400).filter(is_fooled).count();
        assert!(fooled <= 20, "{fooled}");
    }
}

#[test]
fn a_model_that_knows_nothing_ranks_at_chance_whatever_its_folds_hold() {
    // The folds hold 2, 6, 10, 14 and 18 positive rows in 100.
    let y: Vec<bool> = (0..500)
        .map(|row| row % 100 < 2 + 4 * (row / 100))
        .collect();
    let x = Array2::from_shape_fn((500, 1), |(row, _)| row as f64);
    let fold = |fold: usize| {
        let (test, train) = (0..500).partition(|row| row / 100 == fold);
        Split::new(train, test).unwrap()
    };
    let splits = [0, 1, 2, 3, 4].map(fold);
    let mix = Pipeline::new(Memoriser(Otherwise::TrainingMix));
    let candidates = [
        ("mix", mix.clone()),
        ("oversampled", mix.clone().sampler(RandomOver::new())),
        ("corrected", mix.sampler(RandomOver::new()).calibrate(false)),
        ("half", Pipeline::new(Memoriser(Otherwise::Half))),
        (
            "half, corrected",
            Pipeline::new(Memoriser(Otherwise::Half)).calibrate(false),
        ),
    ];
    let options = FitOptions::new(1).splits(&splits);
    let comparison = compare(&candidates, &x, &y, &true, costs(), options.clone()).unwrap();
    for (at, (_, pipeline)) in candidates.iter().enumerate() {
        assert_relative_eq!(
            comparison.value(at, Measure::AveragePrecision).unwrap(),
            0.1
        );
        let fitted = pipeline
            .fit_binary(&x, &y, &true, costs(), options.clone())
            .unwrap();
        let expected = if at == 4 { 0.5 } else { 0.1 };
        assert!((fitted.probabilities(&[[0.5]]).unwrap()[0] - expected).abs() < 0.005);
    }
}

#[test]
fn the_rows_of_a_guarantee_have_no_say_in_the_choice() {
    let (x, y) = sample(900, 4);
    let seen = Mutex::new(std::collections::BTreeSet::new());
    let spy = Pipeline::new(|rows: &Training<f64, bool>| {
        seen.lock()
            .unwrap()
            .extend(rows.x().column(2).mapv(|row| row as usize));
        Memoriser(Otherwise::Truth).fit(rows)
    });
    let promise = Guarantee::recall(0.8);
    spy.fit_binary(&x, &y, &true, promise, 5).unwrap();
    let trained = std::mem::take(&mut *seen.lock().unwrap());
    compare(&[("spy", spy.clone())], &x, &y, &true, promise, 5).unwrap();
    assert_eq!((trained.len(), &trained), (600, &*seen.lock().unwrap()));
}

type BoxedModel = Box<dyn Classifier<f64> + Send + Sync>;
type Boxed = Pipeline<'static, f64, bool, BoxedModel, Box<dyn Transform<f64> + Send + Sync>>;

/// A model that takes no notice of its training, and scores a row by `score`.
fn fixed(score: fn(&[f64]) -> f64) -> Boxed {
    let model = move |x: ArrayView2<f64>| two_columns(x.as_slice().unwrap().chunks(3).map(score));
    Pipeline::new(move |_: &Training<f64, bool>| Ok(model)).boxed()
}

#[test]
fn a_guarantee_chooses_by_what_keeping_it_costs() {
    let (x, y) = sample(9000, 5);
    // One is right at the top and loses a tenth of the rows. The other is right lower down.
    let top = fixed(|row| {
        if row[1] > 1.3 {
            1e-3 * truth(row[1] - 3.0)
        } else {
            truth(row[0])
        }
    });
    let bottom = fixed(|row| {
        truth(if row[0] > 0.4 {
            0.8 + 0.1 * row[1]
        } else {
            row[0]
        })
    });
    for (promise, measure, best) in [
        (Guarantee::recall(0.9), Measure::FalsePositiveRate, "bottom"),
        (
            Guarantee::false_positive_rate(0.05),
            Measure::MissRate,
            "top",
        ),
        (Guarantee::precision(0.4), Measure::MissRate, "top"),
    ] {
        let mut candidates = [("top", top.clone()), ("bottom", bottom.clone())];
        for _ in 0..2 {
            let comparison = compare(&candidates, &x, &y, &true, promise, 1).unwrap();
            assert_eq!(candidates[comparison.chosen()].0, best, "{comparison}");
            assert!(comparison.value(0, measure).is_some());
            candidates.reverse();
        }
    }
}

#[test]
fn the_loss_of_a_guarantee_is_what_fits_give_on_average() {
    let pipeline = fixed(|row| truth(row[0]));
    let (new, actual) = sample(10_000, 0);
    for (promise, measure, tolerance) in [
        (Guarantee::recall(0.8), Measure::FalsePositiveRate, 0.03),
        (Guarantee::false_positive_rate(0.1), Measure::MissRate, 0.03),
        (Guarantee::precision(0.2), Measure::MissRate, 0.06),
    ] {
        let mut gap = 0.0;
        for seed in 1..=30 {
            let (x, y) = sample(1500, seed);
            let comparison = compare(&[("true", pipeline.clone())], &x, &y, &true, promise, seed);
            let fitted = pipeline.fit_binary(&x, &y, &true, promise, seed).unwrap();
            let counts =
                BinaryCounts::from_decisions(&actual, &fitted.decide(&new).unwrap(), &true)
                    .unwrap();
            let loss = match measure {
                Measure::MissRate => counts.false_negatives() / counts.positives(),
                _ => counts.false_positives() / counts.negatives(),
            };
            gap += (comparison.unwrap().value(0, measure).unwrap() - loss) / 30.0;
        }
        assert!(gap.abs() < tolerance, "{gap} for {promise}");
    }
}

#[test]
fn where_the_cost_cannot_tell_log_loss_decides() {
    let (x, y) = sample(4000, 6);
    // Both cut at the same place, and one knows nothing more.
    let blunt = fixed(|row| if truth(row[0]) >= 0.1 { 0.25 } else { 0.03 });
    let candidates = [("blunt", blunt), ("true", fixed(|row| truth(row[0])))];
    let comparison = compare(&candidates, &x, &y, &true, costs(), 1).unwrap();
    assert!(
        comparison
            .difference(1, Measure::Cost)
            .unwrap()
            .contains(0.0)
    );
    let printed = comparison.to_string();
    assert!(
        printed.ends_with("chosen: true, which is measurably better in log loss"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_floor_on_recall_on_page_blocks_gets_the_fewer_false_positives() {
    let set = common::data_set("page-blocks");
    let y = set.y.mapv(|label| label != set.y[0]);
    let plain = Pipeline::new(Logistic::new());
    let candidates = [
        ("plain", plain.clone()),
        ("SMOTE", plain.sampler(Smote::new())),
    ];
    let (promise, mut chosen, mut each) = (Guarantee::recall(0.9), 0.0, [0.0; 2]);
    for seed in 0..10 {
        let split = StratifiedSplit::new().split(&y, seed).unwrap();
        let ((x, new), (y, actual)) = (split.take(&set.x).unwrap(), split.take(&y).unwrap());
        let choice = compare(&candidates, &x, &y, &true, promise, seed)
            .unwrap()
            .chosen();
        for (at, (_, pipeline)) in candidates.iter().enumerate() {
            let flagged = pipeline
                .fit_binary(&x, &y, &true, promise, seed)
                .unwrap()
                .decide(&new);
            let counts = BinaryCounts::from_decisions(&actual, &flagged.unwrap(), &true).unwrap();
            let rate = counts.false_positives() / counts.negatives() / 10.0;
            each[at] += rate;
            chosen += f64::from(at == choice) * rate;
        }
    }
    assert!(
        chosen < each[0].min(each[1]) + 0.03,
        "{chosen} among {each:?}"
    );
}
