use std::ops::ControlFlow;
use std::sync::Mutex;

use approx::assert_abs_diff_eq;
use counterweight::prevalence::Prevalence;
use counterweight::resampling::*;
use counterweight::validation::{CrossValidation, Fold, Split, StratifiedKFold};
use counterweight::{Error, Label, Result};
use ndarray::{Array1, Array2, Axis, array};

use super::blocks;
use crate::common;

/// A model that learns only the class mix of its training rows.
pub fn class_mix<L: Label>(fold: &Fold<f64, L>) -> Result<Array2<f64>> {
    let y = fold.y_train();
    let share = |class| y.iter().filter(|&label| label == class).count() as f64 / y.len() as f64;
    let shares: Vec<f64> = fold.classes().iter().map(share).collect();
    let shape = (fold.x_test().nrows(), shares.len());
    Ok(Array2::from_shape_fn(shape, |(_, class)| shares[class]))
}

fn samplers() -> Vec<Box<dyn Resampler<f64, usize>>> {
    vec![
        Box::new(RandomOver::new()),
        Box::new(RandomUnder::new()),
        Box::new(Smote::new()),
        Box::new(Adasyn::new()),
        Box::new(TomekLinks::new()),
        Box::new(NearMiss::new()),
        Box::new(ClusterCentroids::new()),
        Box::new(Chain::new(Smote::new(), EditedNeighbors::new())),
    ]
}

/// Whatever a training set took from a test row, be it a copy, a blend, a neighbour's vote or a
/// column's scale, would change when the test rows are replaced.
#[test]
fn no_test_row_nor_anything_made_from_one_reaches_training() {
    let (x, y) = (common::gaussian(100, 3, 1), blocks(&[75, 25]));
    let splits = StratifiedKFold::new().split(&y, 0).unwrap();
    for sampler in samplers() {
        let training_sets = |x: &Array2<f64>| {
            let mut sets = Vec::new();
            let record = |fold: &Fold<f64, usize>| {
                let split = &splits[fold.index()];
                assert_eq!(fold.split(), split);
                assert_eq!(fold.x_test(), x.select(Axis(0), split.test()));
                assert!(
                    fold.train_rows()
                        .iter()
                        .all(|row| split.train().contains(row))
                );
                assert!(
                    fold.train_rows()
                        .iter()
                        .map(|&row| &y[row])
                        .eq(fold.y_train())
                );
                assert_ne!(
                    fold.x_train(),
                    x.select(Axis(0), split.train()),
                    "{sampler:?}"
                );
                sets.push((fold.x_train().to_owned(), fold.y_train().to_owned()));
                class_mix(fold)
            };
            let validation = CrossValidation::new(&splits).sampler(&sampler);
            validation.predict(x, &y, record, 1).unwrap();
            sets
        };
        let before = training_sets(&x);
        for (index, split) in splits.iter().enumerate() {
            let mut altered = x.clone();
            for &row in split.test() {
                altered.row_mut(row).mapv_inplace(|value| 0.1 - value);
            }
            let after = training_sets(&altered);
            assert_eq!(after[index], before[index], "{sampler:?}");
            assert_ne!(after[(index + 1) % 5], before[(index + 1) % 5]);
        }
    }
}

#[test]
fn a_model_that_memorises_scores_only_when_resampling_comes_first() {
    let recall = |x: &Array2<f64>, y: &[usize], inside: bool| {
        let splits = StratifiedKFold::new().split(y, 0).unwrap();
        let memorize = |fold: &Fold<f64, usize>| -> Result<Vec<f32>> {
            let seen = |value| fold.x_train().iter().any(|trained| trained == value);
            Ok(fold.x_test().iter().map(|v| f32::from(seen(v))).collect())
        };
        let mut validation = CrossValidation::new(&splits);
        if inside {
            validation = validation.sampler(RandomOver::new());
        }
        let predicted = validation.predict_binary(x, y, &1, memorize, 0).unwrap();
        predicted.probabilities_of(&1).unwrap().sum() / y.iter().sum::<usize>() as f32
    };
    let (x, y) = (common::gaussian(100, 1, 1), blocks(&[90, 10]));
    assert_eq!(recall(&x, &y, true), 0.0);
    let (x, y) = RandomOver::new().resample(&x, &y, 0).unwrap().into_parts();
    assert_eq!(recall(&x, &y.to_vec(), false), 1.0);
}

#[test]
fn the_correction_restores_the_prevalence() {
    let (x, y) = (Array2::zeros((100, 1)), blocks(&[5, 95]));
    let splits = StratifiedKFold::new().split(&y, 0).unwrap();
    let halves = |fold: &Fold<f64, usize>| Ok::<_, Error>(vec![0.5; fold.x_test().nrows()]);
    for (correct, expected) in [(true, [0.05, 0.95]), (false, [0.5, 0.5])] {
        let validation = CrossValidation::new(&splits)
            .sampler(RandomUnder::new())
            .correct(correct);
        for predicted in [
            validation.predict(&x, &y, class_mix, 0),
            validation.predict_binary(&x, &y, &0, halves, 0),
            validation.predict_binary(&x, &y, &1, halves, 0),
        ] {
            let expected = Array2::from(vec![expected; 100]);
            assert_abs_diff_eq!(
                predicted.unwrap().probabilities(),
                expected,
                epsilon = 1e-12
            );
        }
    }
}

#[test]
fn predictions_come_in_row_order_one_repeat_after_another() {
    let x = Array2::from_shape_fn((20, 1), |(row, _)| row as f32 / 32.0);
    let y: Vec<String> = (0..20).map(|row| ["ok", "fraud"][row % 2].into()).collect();
    let echo = |fold: &Fold<f32, String>| Ok::<_, Error>(fold.x_test().to_owned());
    let run = |splits: &[Split]| {
        CrossValidation::new(splits)
            .predict_binary(&x, &y, "ok", echo, 0)
            .unwrap()
    };
    let splits = StratifiedKFold::new().repeats(2).split(&y, 0).unwrap();
    let predicted = run(&splits);
    assert!(predicted.rows().iter().copied().eq((0..20).chain(0..20)));
    for (at, &row) in predicted.rows().iter().enumerate() {
        assert_eq!(predicted.probabilities_of("ok").unwrap()[at], x[[row, 0]]);
        assert_eq!(predicted.actual()[at], y[row]);
        let index = predicted.split_indices()[at];
        assert!(splits[index].test().contains(&row) && index / 5 == at / 20);
    }

    let own = [vec![9, 4], vec![4, 7]].map(|test| Split::new(vec![0, 1], test).unwrap());
    let predicted = run(&own);
    assert_eq!(predicted.rows(), [4, 7, 9, 4]);
    assert_eq!(predicted.split_indices(), [0, 1, 0, 1]);
    assert_eq!(
        predicted.into_parts().0,
        array!["ok", "fraud", "fraud", "ok"]
    );
}

#[test]
fn the_callers_error_passes_through_and_ends_the_run() {
    #[derive(Debug, PartialEq)]
    enum Mine {
        Diverged(usize),
        Library,
    }
    impl From<Error> for Mine {
        fn from(_: Error) -> Self {
            Self::Library
        }
    }
    let (x, y) = (Array2::zeros((10, 1)), blocks(&[5, 5]));
    let splits = StratifiedKFold::new().split(&y, 0).unwrap();
    let mut calls = 0;
    let mut model = |fold: &Fold<f64, usize>| {
        calls += 1;
        if fold.index() < 2 {
            Ok(class_mix(fold)?)
        } else {
            Err(Mine::Diverged(fold.index()))
        }
    };
    let mut run = |splits| CrossValidation::new(splits).predict(&x, &y, &mut model, 0);
    assert_eq!(run(&splits), Err(Mine::Diverged(2)));
    assert_eq!(run(&[]), Err(Mine::Library));
    assert_eq!(calls, 3);
}

#[test]
fn bad_splits_are_found_before_any_model_runs() {
    let (x, y) = (Array2::zeros((4, 1)), [0, 1, 0, 1]);
    let never = |_: &Fold<f64, i32>| -> Result<Array2<f64>> { unreachable!() };
    for (train, test, cause) in [([0, 2], 3, "class 1"), ([0, 1], 4, "row 4")] {
        let splits = [([0, 1], 2), (train, test)];
        let splits = splits.map(|(train, test)| Split::new(train.into(), vec![test]).unwrap());
        let error = CrossValidation::new(&splits)
            .predict(&x, &y, never, 0)
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn bad_predictions_are_refused() {
    let (x, y) = (Array2::<f64>::zeros((10, 1)), blocks(&[5, 5]));
    let splits = StratifiedKFold::new().split(&y, 0).unwrap();
    let validation = CrossValidation::new(&splits);
    let error = |shape, value: f64| -> Error {
        let model = |_: &Fold<_, _>| Ok(Array2::from_elem(shape, value));
        validation.predict(&x, &y, model, 0).unwrap_err()
    };
    assert!(matches!(
        error((8, 2), 0.5),
        Error::LengthMismatch {
            found: 8,
            expected: 2,
            ..
        }
    ));
    assert!(matches!(error((2, 1), 1.0), Error::ColumnMismatch { .. }));
    assert!(matches!(error((2, 2), -3.0), Error::NotProbability { .. }));
    let endless = validation.predict_binary(&x, &y, &1, |_| Ok(std::iter::repeat(0.5)), 0);
    assert!(matches!(endless, Err(Error::LengthMismatch { .. })));
}

#[test]
fn a_missing_value_is_reported_by_its_input_row() {
    let (mut x, y) = (common::gaussian(60, 2, 1), blocks(&[40, 20]));
    x[[57, 1]] = f64::NAN;
    let splits = StratifiedKFold::new().split(&y, 0).unwrap();
    let run = |sampler: &dyn Resampler<f64, usize>| {
        CrossValidation::new(&splits)
            .sampler(sampler)
            .predict(&x, &y, class_mix, 0)
    };
    assert!(run(&RandomOver::new()).is_ok());
    for error in [
        run(&Smote::new()),
        run(&Chain::new(RandomUnder::new(), TomekLinks::new())),
    ] {
        assert!(matches!(
            error,
            Err(Error::InvalidValue {
                row: 57,
                column: Some(1),
                ..
            })
        ));
    }
}

#[test]
fn each_round_has_its_own_seeds_and_layout_plays_no_part() {
    let (x, y) = (common::gaussian(40, 2, 1), Array1::from(blocks(&[30, 10])));
    let same_twice = vec![Split::new((1..40).collect(), vec![0]).unwrap(); 2];
    let rounds = |x: &Array2<f64>, seed| {
        let mut rounds = Vec::new();
        let record = |fold: &Fold<f64, usize>| {
            assert!(fold.x_train().is_standard_layout());
            rounds.push((fold.seed(), fold.x_train().to_owned()));
            class_mix(fold)
        };
        let validation = CrossValidation::new(&same_twice).sampler(Smote::new());
        validation.predict(x, &y, record, seed).unwrap();
        rounds
    };
    let expected = rounds(&x, 1);
    assert!(expected[0].0 != expected[1].0 && expected[0].1 != expected[1].1);
    assert_ne!(rounds(&x, 2)[0].1, expected[0].1);
    for x in common::layouts(&x) {
        assert_eq!(rounds(&x, 1), expected);
    }
}

#[test]
fn one_prevalence_keeps_the_test_labels_out_of_pooled_scores() {
    let (x, y) = (Array2::zeros((100, 1)), blocks(&[97, 3]));
    let splits = StratifiedKFold::new().split(&y, 0).unwrap();
    let run = |validation: CrossValidation<f64, usize>| {
        let predicted = validation.predict(&x, &y, class_mix, 0)?;
        predicted.probabilities_of(&1).map(|p| p.to_owned())
    };
    let auc = |p: &Array1<f64>| counterweight::metrics::roc_auc(&y, p, &1).unwrap();
    let plain = CrossValidation::new(&splits);
    let balanced = plain.clone().sampler(RandomOver::new());
    assert_abs_diff_eq!(auc(&run(balanced.clone()).unwrap()), 0.294, epsilon = 1e-3);

    let whole = Prevalence::from_labels(&y).unwrap();
    let p = run(balanced.clone().at_prevalence(&whole)).unwrap();
    assert_eq!(auc(&p), 0.5);
    for p in [p, run(plain.clone().at_prevalence(&whole)).unwrap()] {
        assert_abs_diff_eq!(p, Array1::from_elem(100, 0.03), epsilon = 1e-15);
    }
    // Uncorrected, the model is taken to be calibrated at its training part's 3 in 80.
    let p = run(balanced.correct(false).at_prevalence(&whole)).unwrap();
    let odds = (3.0 / 97.0) / (3.0 / 77.0);
    let row = splits[0].test()[0];
    assert_abs_diff_eq!(p[row], odds / (1.0 + odds), epsilon = 1e-15);

    let at = |classes| {
        run(plain
            .clone()
            .at_prevalence(&Prevalence::uniform(classes).unwrap()))
    };
    assert!(matches!(at(0..1), Err(Error::MissingClass { .. })));
    assert!(matches!(at(0..3), Err(Error::UnknownClass { .. })));
}

#[test]
fn a_context_follows_the_rounds_and_can_stop_them() {
    let (x, y) = (common::gaussian(100, 3, 1), blocks(&[75, 25]));
    let splits = StratifiedKFold::new().folds(3).split(&y, 0).unwrap();
    let validation = CrossValidation::new(&splits).sampler(Smote::new());
    let seen = Mutex::new(Vec::new());
    let stopping_at = |calls: usize| {
        let seen = &seen;
        seen.lock().unwrap().clear();
        Context::new(7).on_progress(move |progress| {
            let mut seen = seen.lock().unwrap();
            seen.push((progress.done(), progress.total()));
            if seen.len() < calls {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })
    };
    let model = |fold: &Fold<f64, usize>| {
        let p = (fold.x_train().sum() + (fold.seed() % 1000) as f64)
            .sin()
            .abs();
        Ok::<_, Error>(vec![p; fold.x_test().nrows()])
    };
    let expected = validation.predict_binary(&x, &y, &1, model, 7).unwrap();
    let found = validation.predict_binary_with(&x, &y, &1, model, &stopping_at(usize::MAX));
    assert_eq!(found.unwrap(), expected);
    let mut reports = seen.lock().unwrap().clone();
    reports.dedup();
    assert_eq!(reports, [(0, 3), (1, 3), (2, 3), (3, 3)]);

    // The second report comes from within the first round's sampler.
    let never = |_: &Fold<f64, usize>| -> Result<Array2<f64>> { panic!("a model ran") };
    let stopped = validation.predict_with(&x, &y, never, &stopping_at(2));
    assert!(matches!(stopped, Err(Error::Cancelled)));
}

#[test]
fn a_split_that_cannot_train_is_named() {
    let (x, y) = (Array2::zeros((6, 1)), [0, 0, 0, 1, 0, 1]);
    let splits = [4, 3].map(|rows| Split::new((0..rows).collect(), vec![5]).unwrap());
    let error = CrossValidation::new(&splits).predict(&x, &y, class_mix, 0);
    let said = error.unwrap_err().to_string();
    assert!(
        said.contains("split 1 has no training row for class 1"),
        "{said}"
    );
}
