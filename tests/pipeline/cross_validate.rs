//! Out-of-fold predictions.

use std::ops::ControlFlow;
use std::sync::Mutex;

use approx::assert_relative_eq;
use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{Ranking, roc_auc};
use counterweight::pipeline::{FitOptions, Learner, Logistic, OutOfFold, Pipeline, Training};
use counterweight::resampling::*;
use counterweight::validation::{StratifiedKFold, TimeSplit};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::learners::Forest;
use super::{Memoriser, Otherwise, sample, truth, two_columns};
use crate::common;

fn positives(repeat: &OutOfFold<bool>) -> Array1<f64> {
    repeat.probabilities_of(&true).unwrap().to_owned()
}

/// The mean prediction of an oversampled forest, over the share of positives.
fn forest_ratio(x: &Array2<f64>, y: &[bool], calibrate: bool) -> f64 {
    let pipeline = Pipeline::new(Forest::GROWN)
        .sampler(RandomOver::new())
        .calibrate(calibrate);
    let repeats = pipeline.cross_validate(x, y, 1).unwrap();
    positives(&repeats[0]).sum() / y.iter().filter(|&&rare| rare).count() as f64
}

#[test]
fn an_oversampled_forest_predicts_the_prevalence() {
    let (x, y) = sample(800, 1);
    assert_relative_eq!(forest_ratio(&x, &y, true), 1.0, epsilon = 0.05);
    assert!(forest_ratio(&x, &y, false) < 0.5);
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn an_oversampled_forest_predicts_the_prevalence_of_abalone() {
    let set = common::data_set("abalone19");
    let y = Vec::from_iter(set.y.iter().map(|label| *label != set.y[0]));
    let ratio = forest_ratio(&set.x, &y, true);
    println!("{ratio}");
    assert_relative_eq!(ratio, 1.0, epsilon = 0.05);
}

#[test]
fn a_model_that_knows_nothing_of_three_positives_ranks_at_chance() {
    let (x, y) = (
        sample(100, 2).0,
        Vec::from_iter((0..100).map(|row| row < 3)),
    );
    let splits = StratifiedKFold::new().split(&y, 0).unwrap();
    let mix = Pipeline::new(Memoriser(Otherwise::TrainingMix));
    for pipeline in [mix.clone().sampler(RandomOver::new()), mix] {
        for calibrate in [true, false] {
            for options in [FitOptions::new(1), FitOptions::new(1).splits(&splits)] {
                let repeats = pipeline
                    .clone()
                    .calibrate(calibrate)
                    .cross_validate(&x, &y, options);
                let p = positives(&repeats.unwrap()[0]);
                assert_eq!(roc_auc(&y, &p, &true).unwrap(), 0.5);
                assert_relative_eq!(p[0], 0.03, epsilon = 0.01);
            }
        }
    }
}

#[test]
fn each_repeat_on_wine_has_the_interval_of_its_rows() {
    let (x, y) = common::raw::wine();
    let splits = StratifiedKFold::new().repeats(10).split(&y, 1).unwrap();
    let repeats =
        Pipeline::new(Logistic::new()).cross_validate(&x, &y, FitOptions::new(1).splits(&splits));
    let repeats = repeats.unwrap();
    assert_eq!(repeats.len(), 10);
    assert_ne!(repeats[0], repeats[1]);
    for repeat in repeats {
        assert!(repeat.rows().iter().copied().eq(0..1599));
        let ranking = Ranking::new(repeat.actual(), &positives(&repeat), &true).unwrap();
        let interval = ranking.roc_auc_interval(0.95).unwrap();
        println!("{interval:?}");
        // Pooling the repeats would make it 0.016.
        assert_relative_eq!(interval.upper() - interval.lower(), 0.052, epsilon = 0.004);
    }
}

#[test]
fn predictions_line_up_with_their_rows() {
    let (x, y) = sample(600, 3);
    let pipeline = Pipeline::new(Memoriser(Otherwise::Truth));
    let check = |repeats: Vec<OutOfFold<bool>>, x: &Array2<f64>, y: &[bool], rows: Vec<usize>| {
        assert_eq!((repeats.len(), repeats[0].rows()), (1, &rows[..]));
        assert!(
            repeats[0]
                .actual()
                .iter()
                .eq(rows.iter().map(|&row| &y[row]))
        );
        let expected = x.column(0).select(Axis(0), &rows).mapv(truth);
        assert!((positives(&repeats[0]) - expected).abs().mean() < Some(0.03));
    };
    check(
        pipeline.cross_validate(&x, &y, 1).unwrap(),
        &x,
        &y,
        (0..600).collect(),
    );

    let splits = TimeSplit::new()
        .folds(2)
        .split(&Vec::from_iter(0..600_i64))
        .unwrap();
    let in_time = pipeline.cross_validate(&x, &y, FitOptions::new(1).splits(&splits));
    check(in_time.unwrap(), &x, &y, (200..600).collect());

    let weights = Array1::from_shape_fn(600, |row| f64::from(row >= 50));
    let weighted = pipeline.cross_validate(&x, Weighted::sampled(&y, &weights), 1);
    check(weighted.unwrap(), &x, &y, (50..600).collect());

    // The model would know a copy of a row that it was trained on.
    let (x, y) = (ndarray::concatenate![Axis(0), x, x], y.repeat(2));
    check(
        pipeline.cross_validate(&x, &y, 1).unwrap(),
        &x,
        &y,
        (0..1200).collect(),
    );
}

#[test]
fn many_classes_get_their_own_shares_in_sorted_order() {
    let (x, rare) = sample(900, 4);
    let name = |row: usize| {
        if rare[row] {
            "rare"
        } else {
            ["x", "common", "common"][row % 3]
        }
    };
    let y = Vec::from_iter((0..900).map(name));
    let pipeline = Pipeline::new(Logistic::new()).balanced_weights();
    let repeat = pipeline
        .cross_validate(x.slice(s![.., ..2]), &y, 1)
        .unwrap()
        .remove(0);
    assert_eq!(repeat.classes(), ["common", "rare", "x"]);
    for (class, total) in repeat
        .classes()
        .iter()
        .zip(repeat.probabilities().sum_axis(Axis(0)))
    {
        let rows = y.iter().filter(|&label| label == class).count();
        assert_relative_eq!(total, rows as f64, max_relative = 0.03);
    }
    assert!(matches!(
        repeat.probabilities_of(&"Rare"),
        Err(Error::UnknownClass { .. })
    ));
}

/// Whatever training took from a test row, be it a copy, a blend, a neighbour's vote or a column's
/// scale, would change when the test rows are replaced.
#[test]
fn nothing_made_from_a_test_row_reaches_training() {
    let (x, y) = (
        common::gaussian(100, 3, 1),
        Vec::from_iter((0..100).map(|row| row < 25)),
    );
    let splits = StratifiedKFold::new().split(&y, 0).unwrap();
    let mut altered = x.clone();
    for &row in splits[0].test() {
        altered.row_mut(row).mapv_inplace(|value| 0.1 - value);
    }
    let samplers: [Box<dyn Resampler<f64, bool>>; 5] = [
        Box::new(RandomOver::new()),
        Box::new(Adasyn::new()),
        Box::new(NearMiss::new()),
        Box::new(ClusterCentroids::new()),
        Box::new(Chain::new(Smote::new(), EditedNeighbors::new())),
    ];
    for sampler in &samplers {
        let [before, after] = [&x, &altered].map(|x| {
            let sets = Mutex::new(Vec::new());
            let spy = Pipeline::new(|rows: &Training<f64, bool>| {
                sets.lock().unwrap().push(rows.x().to_owned());
                Memoriser(Otherwise::Half).fit(rows)
            });
            spy.sampler(sampler)
                .cross_validate(x, &y, FitOptions::new(1).splits(&splits))
                .unwrap();
            sets.into_inner().unwrap()
        });
        assert!(
            before[0] == after[0] && before[1] != after[1],
            "{sampler:?}"
        );
    }
}

#[test]
fn a_callback_follows_it_and_an_error_ends_it() {
    let (x, y) = sample(200, 5);
    let pipeline = Pipeline::new(Logistic::new());
    let run = |stop_at: f64| {
        let context =
            Context::new(1).on_progress(move |progress| match progress.fraction() < stop_at {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            });
        pipeline.cross_validate(&x, &y, context)
    };
    let expected = common::on_threads(3, || pipeline.cross_validate(&x, &y, 1));
    assert_eq!(run(2.0).unwrap(), expected.unwrap());
    for stop_at in [0.3, 1.0] {
        assert!(matches!(run(stop_at), Err(Error::Cancelled)));
    }

    let broken = |_: &Training<f64, bool>| {
        Ok(|x: ArrayView2<f64>| two_columns(x.column(0).iter().map(|_| 2.0)))
    };
    let error = Pipeline::new(broken).cross_validate(&x, &y, 1).unwrap_err();
    assert!(
        error.to_string().contains("the model's probabilities"),
        "{error}"
    );
}
