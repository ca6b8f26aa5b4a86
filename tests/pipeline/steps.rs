//! What each step of a pipeline is shown, and which compositions are refused.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use counterweight::data::Weighted;
use counterweight::metrics::Guarantee;
use counterweight::neighbors::Search;
use counterweight::pipeline::{
    FitOptions, Learner, Logistic, Measure, Pipeline, Training, compare,
};
use counterweight::resampling::{
    BalancedBags, Context, EditedNeighbors, RandomOver, Resample, Smote,
};
use counterweight::validation::{Split, StratifiedKFold, TimeSplit};
use counterweight::{Error, Result};
use ndarray::{Array1, Array2, ArrayView2};

use super::{Memoriser, Memory, Otherwise, costs, sample, two_columns};

const HALF: Memoriser = Memoriser(Otherwise::Half);

#[test]
fn the_preparation_sees_training_rows_only_and_comes_before_the_sampler() {
    let (mut x, y) = sample(300, 1);
    x[[17, 1]] = f64::NAN;
    let splits = StratifiedKFold::new().folds(3).split(&y, 1).unwrap();
    let options = FitOptions::new(2).splits(&splits);
    let strict = Search::new().allow_missing(false);
    let smote = Pipeline::new(HALF).sampler(Smote::new().search(strict));
    let unprepared = smote
        .fit_binary(&x, &y, &true, costs(), options.clone())
        .map(drop);
    assert!(matches!(
        unprepared,
        Err(Error::InvalidValue {
            row: 17,
            column: Some(1),
            ..
        })
    ));

    let seen = Mutex::new(Vec::new());
    let pipeline = smote.clone().prepare(|rows| {
        seen.lock()
            .unwrap()
            .push(rows.x().column(2).mapv(|row| row as usize).to_vec());
        Ok(|x: ArrayView2<f64>| Ok(x.mapv(|value| if value.is_nan() { 0.0 } else { value })))
    });
    pipeline
        .fit_binary(&x, &y, &true, costs(), options)
        .unwrap();
    let mut expected: Vec<_> = splits.iter().map(|split| split.train().to_vec()).collect();
    expected.push((0..300).collect());
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[test]
fn weights_follow_their_rows_and_set_the_prevalence() {
    let (x, y) = sample(300, 3);
    let weight = |row: usize| (row % 3) as f64 * if y[row] { 4.0 } else { 1.0 };
    let weights = Array1::from_shape_fn(300, weight);
    let share = (0..300).filter(|&row| y[row]).map(weight).sum::<f64>() / weights.sum();
    let checked = Pipeline::new(|rows: &Training<f64, bool>| {
        let own = rows.x().column(2).mapv(|row| weight(row as usize));
        let factors = &rows.weights().unwrap() / &own;
        // At most one factor for each class, and no row of weight 0.
        for (factor, label) in factors.iter().zip(rows.y()) {
            let first = rows.y().iter().position(|other| other == label).unwrap();
            assert!((factor / factors[first] - 1.0).abs() < 1e-12);
        }
        Memoriser(Otherwise::TrainingMix).fit(rows)
    });
    let checked = checked.learner_supports_weights(true);
    for pipeline in [
        checked.clone().sampler(RandomOver::new()),
        checked.clone().bags(BalancedBags::new().bags(2)),
        checked.clone().balanced_weights(),
    ] {
        for (calibrate, tolerance) in [(false, 1e-12), (true, 0.005)] {
            let y = Weighted::sampled(&y, &weights);
            let fitted = pipeline
                .clone()
                .calibrate(calibrate)
                .fit_binary(&x, y, &true, costs(), 4);
            let p = fitted
                .unwrap()
                .probabilities(&Array2::zeros((1, 3)))
                .unwrap()[0];
            assert!((p - share).abs() < tolerance, "{p} against {share}");
        }
    }
}

#[test]
fn a_guarantee_is_exact_only_under_weights_that_leave_its_rate_alone() {
    let (x, y) = sample(900, 5);
    let weights = Array1::from_shape_fn(900, |row| if y[row] { 2.0 } else { 1.0 + row as f64 });
    let y = Weighted::sampled(&y, &weights);
    let pipeline = Pipeline::new(Memoriser(Otherwise::Truth));
    let fit = |promise| pipeline.fit_binary(&x, y, &true, promise, 1);
    let is_approximate = |promise| fit(promise).unwrap().to_string().contains("approximately");
    assert!(
        !is_approximate(Guarantee::recall(0.8))
            && is_approximate(Guarantee::false_positive_rate(0.2))
    );
}

#[test]
fn a_sampler_makes_up_no_category() {
    struct Checked;
    impl Learner<f64, bool> for Checked {
        type Model = Memory;

        fn fit(&self, rows: &Training<'_, f64, bool>) -> Result<Memory> {
            assert!(rows.x().column(1).iter().all(|code| code.fract() == 0.0));
            assert!(
                rows.x()
                    .column(2)
                    .iter()
                    .any(|number| number.fract() != 0.0)
            );
            HALF.fit(rows)
        }

        fn category_columns(&self) -> &[usize] {
            &[1]
        }
    }
    let (mut x, y) = sample(300, 6);
    x.column_mut(1).mapv_inplace(f64::round);
    Pipeline::new(Checked)
        .sampler(Smote::new())
        .fit_binary(&x, &y, &true, costs(), 1)
        .unwrap();
}

#[test]
fn a_wrong_composition_is_refused_before_any_training() {
    let (x, y) = sample(100, 7);
    let never = Pipeline::new(|_: &Training<f64, bool>| -> Result<Memory> { panic!("trained") });
    let message = |pipeline: &Pipeline<'_, f64, bool, Memory>, options: FitOptions<'_>| {
        let fitted = pipeline.fit_binary(&x, &y, &true, costs(), options);
        fitted.map(drop).unwrap_err().to_string()
    };
    let seed = FitOptions::new(1);
    let twice = never
        .clone()
        .sampler(Smote::new())
        .bags(BalancedBags::new());
    assert!(message(&twice, seed.clone()).contains("rebalances in 2 ways"));
    assert!(
        message(&never.clone().balanced_weights(), seed.clone()).contains("support for weights")
    );
    for weigh in [Weighted::sampled, Weighted::counts] {
        let fitted = never.fit_binary(&x, weigh(&y, &[1.0; 100]), &true, costs(), 1);
        assert!(
            fitted
                .map(drop)
                .unwrap_err()
                .to_string()
                .contains("support for weights")
        );
    }

    let (rare, common): (Vec<usize>, Vec<usize>) = (0..100).partition(|&row| y[row]);
    let mixed = [&rare[..], &common[1..]].concat();
    for (train, test, expected) in [
        (common.clone(), rare, "no split in use has every class"),
        (mixed.clone(), vec![common[0]], "must be held out"),
        (mixed, vec![100], "row 100"),
    ] {
        let splits = [Split::new(train, test).unwrap()];
        assert!(message(&never, FitOptions::new(1).splits(&splits)).contains(expected));
    }
    let unknown = Pipeline::new(Logistic::new()).fit_binary(
        &x,
        &y,
        &true,
        costs(),
        FitOptions::new(1).splits(&[]),
    );
    assert!(matches!(
        unknown,
        Err(Error::Empty {
            argument: "splits",
            ..
        })
    ));
}

#[test]
fn a_model_that_gives_no_probabilities_is_an_error() {
    let (x, y) = sample(100, 8);
    type Output = fn(usize) -> Result<Array2<f64>>;
    let outputs: [Output; 4] = [
        |rows| two_columns((0..rows).map(|_| 3.0)),
        |rows| two_columns((0..rows).map(|_| f64::NAN)),
        |rows| two_columns((1..rows).map(|_| 0.5)),
        |rows| Ok(Array2::ones((rows, 1))),
    ];
    for output in outputs {
        let learner = |_: &Training<f64, bool>| Ok(move |x: ArrayView2<f64>| output(x.nrows()));
        let fitted = Pipeline::new(learner)
            .fit_binary(&x, &y, &true, costs(), 1)
            .map(drop);
        assert!(
            fitted
                .unwrap_err()
                .to_string()
                .contains("the model's probabilities")
        );
    }
}

#[test]
fn progress_rises_to_all_and_stops_when_told() {
    let (x, y) = sample(300, 9);
    let plain = Pipeline::new(Logistic::new());
    for pipeline in [
        plain.clone().sampler(Smote::new()),
        plain.bags(BalancedBags::new().bags(3)),
    ] {
        let run = |stop_at: f64| {
            let seen = Mutex::new(Vec::new());
            let context = Context::new(1).on_progress(|progress| {
                seen.lock().unwrap().push(progress.fraction());
                match progress.fraction() < stop_at {
                    true => ControlFlow::Continue(()),
                    false => ControlFlow::Break(()),
                }
            });
            (
                pipeline.fit_binary(&x, &y, &true, costs(), context),
                seen.into_inner().unwrap(),
            )
        };
        let (fitted, seen) = run(2.0);
        assert_eq!(
            fitted.unwrap(),
            pipeline.fit_binary(&x, &y, &true, costs(), 1).unwrap()
        );
        assert!(seen.is_sorted() && seen.len() > 12);
        assert_eq!((seen[0], seen[seen.len() - 1]), (0.0, 1.0));

        let (fitted, seen) = run(0.3);
        assert!(matches!(fitted, Err(Error::Cancelled)));
        assert_eq!(seen.iter().filter(|&&fraction| fraction >= 0.3).count(), 1);
    }
}

/// The rows that the final model of a fit on `x` is trained on.
fn seen_by_the_learner(
    steps: impl for<'a> Fn(Pipeline<'a, f64, bool, Memory>) -> Pipeline<'a, f64, bool, Memory>,
    x: &Array2<f64>,
    y: &[bool],
) -> (Array2<f64>, Array1<bool>) {
    let seen = Mutex::new(None);
    let spy = Pipeline::new(|rows: &Training<f64, bool>| {
        *seen.lock().unwrap() = Some((rows.x().to_owned(), rows.y().to_owned()));
        HALF.fit(rows)
    });
    steps(spy).fit_binary(x, y, &true, costs(), 1).unwrap();
    seen.into_inner().unwrap().unwrap()
}

#[test]
fn the_learner_gets_the_classes_mixed_and_each_row_with_its_label() {
    let x = sample(1000, 10).0;
    let y: Vec<bool> = (0..1000).map(|row| row >= 900).collect();
    for (x, y) in [
        seen_by_the_learner(|plain| plain, &x, &y),
        seen_by_the_learner(|plain| plain.sampler(Smote::new()), &x, &y),
        seen_by_the_learner(|plain| plain.bags(BalancedBags::new().bags(1)), &x, &y),
    ] {
        assert_eq!(x.column(2).mapv(|row| row >= 900.0), y);
        let share = |from: usize| y.slice(ndarray::s![from..]).mapv(f64::from).mean().unwrap();
        assert!((share(y.len() - 100) - share(0)).abs() < 0.15);
    }
}

#[test]
fn units_do_not_decide_the_neighbours() {
    let (x, y) = sample(600, 11);
    let kept = |units: [f64; 3]| {
        let x = &x * &ndarray::aview1(&units);
        let (x, _) = seen_by_the_learner(|plain| plain.sampler(EditedNeighbors::new()), &x, &y);
        x.column(2).mapv(|row| (row / units[2]).round())
    };
    let expected = kept([1.0; 3]);
    assert!(expected.len() < 595);
    assert_eq!(kept([1e-3, 1e5, 0.01]), expected);
}

#[test]
fn the_scale_of_weights_changes_nothing() {
    let (x, y) = sample(400, 12);
    let pipeline = Pipeline::new(|rows: &Training<f64, bool>| {
        assert!((rows.weights().unwrap().mean().unwrap() - 1.0).abs() < 1e-12);
        Logistic::new().fit(rows)
    });
    let pipeline = pipeline.learner_supports_weights(true);
    let plain = Pipeline::new(Logistic::new()).fit_binary(&x, &y, &true, costs(), 1);
    let plain = plain.unwrap().probabilities(&x).unwrap();
    for weight in [1e-200, 1.0 / 400.0, 1e9] {
        let weights = [weight; 400];
        let y = Weighted::sampled(&y, &weights);
        let fitted = pipeline.fit_binary(&x, y, &true, costs(), 1);
        let p = fitted.unwrap().probabilities(&x).unwrap();
        approx::assert_relative_eq!(p, plain, epsilon = 1e-9);
    }
}

#[test]
fn unequal_sampling_weights_give_one_result_at_any_scale() {
    let (x, y) = sample(400, 17);
    let plain = Pipeline::new(Logistic::new());
    let candidates = [
        ("plain", plain.clone()),
        ("weights", plain.clone().balanced_weights()),
        ("copies", plain.clone().sampler(RandomOver::new())),
        ("bags", plain.bags(BalancedBags::new().bags(2))),
    ];
    let at_scale = |scale: f64| {
        let weights = Array1::from_shape_fn(400, |row| scale * (1 + row % 7) as f64);
        let y = Weighted::sampled(&y, &weights);
        let comparison = compare(&candidates, &x, y, &true, costs(), 1).unwrap();
        let mut all = Vec::new();
        for (at, (_, pipeline)) in candidates.iter().enumerate() {
            let fitted = pipeline.fit_binary(&x, y, &true, costs(), 1).unwrap();
            all.extend(fitted.probabilities(&x).unwrap());
            all.extend(pipeline.cross_validate(&x, y, 1).unwrap()[0].probabilities());
            all.push(comparison.difference(at, Measure::LogLoss).unwrap().upper());
        }
        Array1::from(all)
    };
    let expected = at_scale(1.0);
    for scale in [1e-200, 1e9] {
        approx::assert_relative_eq!(at_scale(scale), expected, epsilon = 1e-7);
    }
}

#[test]
fn a_refused_cell_is_named_by_its_input_row_after_any_step() {
    // Equal values abound, so only the row's origin can tell which is meant.
    let (mut x, y) = sample(200, 18);
    x.column_mut(1).fill(7.0);
    let refused = y.iter().rposition(|&rare| rare).unwrap();
    let picky = Pipeline::new(|rows: &Training<f64, bool>| {
        let Some(row) = rows
            .x()
            .column(2)
            .iter()
            .position(|&id| id == refused as f64)
        else {
            return HALF.fit(rows);
        };
        let mut x = rows.x().to_owned();
        x[[row, 1]] = f64::INFINITY;
        Smote::new().resample(&x, rows.y(), 0)?;
        unreachable!("an infinite cell is refused")
    });
    for pipeline in [
        picky.clone().sampler(RandomOver::new()),
        picky.clone().bags(BalancedBags::new().bags(2)),
        picky,
    ] {
        let error = pipeline.fit_binary(&x, &y, &true, costs(), 1).map(drop);
        assert!(
            matches!(error, Err(Error::InvalidValue { row, .. }) if row == refused),
            "{error:?}"
        );
    }
}

#[test]
fn periods_without_a_class_are_skipped_and_counted() {
    let (x, mut y) = sample(1200, 13);
    y[..450].fill(false);
    let days = Vec::from_iter((0..1200_i64).map(|row| row / 10));
    let splits = TimeSplit::new().folds(5).split(&days).unwrap();
    let options = FitOptions::new(1).splits(&splits);
    let pipeline = Pipeline::new(Logistic::new());
    let fitted = pipeline
        .fit_binary(&x, &y, &true, costs(), options.clone())
        .unwrap();
    let comparison = compare(&[("plain", pipeline)], &x, &y, &true, costs(), options).unwrap();
    let loaded = crate::common::round_trips(&fitted).pop().unwrap().1;
    for printed in [
        fitted.to_string(),
        comparison.to_string(),
        loaded.to_string(),
    ] {
        assert!(printed.contains("used 3 of 5 splits"), "{printed}");
    }
}

#[test]
fn an_error_says_that_it_counts_a_fold_and_names_the_candidate() {
    let x = sample(100, 14).0;
    let y: Vec<bool> = (0..100).map(|row| row < 6).collect();
    let plain = Pipeline::new(Logistic::new());
    let candidates = [
        ("plain", plain.clone()),
        ("SMOTE", plain.sampler(Smote::new())),
    ];
    let alone = candidates[1]
        .1
        .fit_binary(&x, &y, &true, costs(), 1)
        .unwrap_err();
    assert!(matches!(alone, Error::ClassTooSmall { size: 4 | 5, .. }));
    assert!(alone.to_string().contains("one training fold"), "{alone}");
    let compared = compare(&candidates, &x, &y, &true, costs(), 1).unwrap_err();
    assert_eq!(
        compared.to_string(),
        format!("candidate \"SMOTE\": {alone}")
    );
}

#[test]
fn no_bag_is_started_after_one_has_failed() {
    let (x, y) = sample(200, 15);
    let started = AtomicUsize::new(0);
    let pipeline =
        Pipeline::new(
            |rows: &Training<f64, bool>| match started.fetch_add(1, Ordering::Relaxed) {
                3 => Err(Error::custom("full disk")),
                _ => HALF.fit(rows),
            },
        );
    let bagged = pipeline.bags(BalancedBags::new().bags(500));
    let fitted =
        crate::common::on_threads(1, || bagged.fit_binary(&x, &y, &true, costs(), 1).map(drop));
    assert_eq!(fitted.unwrap_err().to_string(), "full disk");
    assert_eq!(started.load(Ordering::Relaxed), 4);
}

#[test]
fn a_comparison_can_be_cancelled_after_its_last_fit() {
    let (x, y) = sample(300, 16);
    let (fits, asked_since) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let pipeline = Pipeline::new(|rows: &Training<f64, bool>| {
        fits.fetch_add(1, Ordering::Relaxed);
        HALF.fit(rows)
    });
    let context = Context::new(1).on_progress(|progress| {
        let is_late = fits.load(Ordering::Relaxed) == 5 && progress.fraction() < 1.0;
        match is_late && asked_since.fetch_add(1, Ordering::Relaxed) == 4 {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    });
    let compared = compare(&[("half", pipeline)], &x, &y, &true, costs(), context);
    assert!(matches!(compared, Err(Error::Cancelled)));
}
