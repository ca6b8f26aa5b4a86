//! Hard input, refusals, threads and cancellation.

use std::ops::ControlFlow;
use std::sync::Mutex;

use approx::assert_abs_diff_eq;
use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::pipeline::{Classifier, Learner, Logistic, Training};
use counterweight::resampling::Context;
use ndarray::{Array2, array, s};
use rand::RngExt;

use super::{blobs, fit, predict};
use crate::common;

#[test]
fn separable_classes_give_a_finite_model() {
    // The second column repeats the first, and the third is the first as a category.
    let x = Array2::from_shape_fn((12, 3), |(row, _)| row as f64);
    for size in [6, 4] {
        let y: Vec<usize> = (0..12).map(|row| row / size).collect();
        for penalty in [1e-3, 1e-12, 1e-300] {
            let learner = Logistic::new().penalty(penalty).categorical_columns(&[2]);
            let p = predict(&fit(&learner, &x, &y).unwrap(), &x);
            let is_sure = |(row, &class): (usize, &usize)| p[[row, class]] > 0.98;
            assert!(y.iter().enumerate().all(is_sure), "{penalty}: {p}");
        }
    }
}

#[test]
fn the_units_of_a_column_do_not_matter() {
    let (x, y) = blobs(50, 2, 2);
    let x = (4.0 * x).round();
    let expected = predict(&fit(&Logistic::new(), &x, &y).unwrap(), &x);
    for moved in [&x * 1e307, &x * 1e-300, &x + 1e9, -&x] {
        let p = predict(&fit(&Logistic::new(), &moved, &y).unwrap(), &moved);
        assert_abs_diff_eq!(p, expected, epsilon = 1e-7);
    }
}

#[test]
fn columns_that_say_nothing_give_the_class_shares() {
    let x = Array2::from_shape_fn((10, 4), |(row, column)| {
        [0.1, f64::NAN, [0.0, -0.0][row / 5], f64::NAN][column]
    });
    let learner = Logistic::new().categorical_columns(&[2, 3]);
    let model = fit(&learner, &x, &[0, 0, 0, 0, 0, 0, 0, 1, 1, 2]).unwrap();
    let p = predict(&model, &array![[1e300, 5.0, 0.0, 1.0]]);
    assert_abs_diff_eq!(p, array![[0.7, 0.2, 0.1]], epsilon = 1e-9);
}

#[test]
fn extreme_weights_and_offsets_still_fit() {
    for classes in [2, 3] {
        let (x, y) = blobs(40, 2, classes);
        for [first, others] in [[5e-324; 2], [1e298; 2], [1e298, 1e-300], [1.0, 1e12]] {
            let weight = |&class: &usize| if class == 0 { first } else { others };
            let weights: Vec<f64> = y.iter().map(weight).collect();
            let rows = Training::new(&x, Weighted::sampled(&y, &weights));
            let model = Logistic::new().fit(&rows.unwrap());
            let p = predict(&model.unwrap_or_else(|e| panic!("{first}: {e}")), &x);
            // With a free intercept, the mean probability of a class is its share.
            let total: f64 = weights.iter().sum();
            let shares = weights.iter().map(|weight| weight / total);
            let excess = |(row, share)| share * (p[[row, 0]] - f64::from(y[row] == 0));
            assert!(shares.enumerate().map(excess).sum::<f64>().abs() < 1e-7);
        }
        let rows = Training::new(&x, &y).unwrap();
        let offsets = 50.0 * common::gaussian(40, 1, 6);
        Logistic::new()
            .fit_with_offsets(&rows, offsets.column(0), &1)
            .unwrap();
    }
}

#[test]
fn reports_a_failure_to_converge() {
    let (x, y) = blobs(50, 2, 2);
    let error = fit(&Logistic::new().max_iterations(2), &x, &y).unwrap_err();
    assert!(matches!(error, Error::NotConverged { iterations: 2, .. }));
}

#[test]
fn names_what_it_refuses() {
    let (x, y) = blobs(200, 2, 2);
    let refusal = |learner: Logistic, x: &Array2<f64>| fit(&learner, x, &y).unwrap_err();
    for (learner, name) in [
        (Logistic::new().penalty(0.0), "penalty"),
        (Logistic::new().penalty(f64::NAN), "penalty"),
        (Logistic::new().max_iterations(0), "max_iterations"),
        (Logistic::new().max_iterations(1_000_001), "max_iterations"),
        (
            Logistic::new().categorical_columns(&[2]),
            "categorical_columns",
        ),
    ] {
        let error = refusal(learner, &x);
        assert!(matches!(error, Error::InvalidParameter { argument, .. } if argument == name));
    }

    let rows = Training::new(&x, &y).unwrap();
    for (offsets, positive, message) in [
        (vec![0.0; 199], 1, "`offsets` has 199 rows"),
        (vec![0.0; 200], 2, "`positive` names class 2"),
        (vec![1e200; 200], 1, "`offsets` has 1e200"),
        (vec![f64::NAN; 200], 1, "`offsets` has NaN"),
    ] {
        let error = Logistic::new().fit_with_offsets(&rows, &offsets, &positive);
        assert!(error.unwrap_err().to_string().starts_with(message));
    }

    let model = fit(&Logistic::new(), &(&x / 100.0), &y).unwrap();
    assert_eq!(predict(&model, &Array2::zeros((0, 2))).dim(), (0, 2));
    let narrow = model.probabilities(x.slice(s![.., ..1]));
    assert!(matches!(narrow, Err(Error::ColumnMismatch { .. })));
    let mut x = x.clone();
    x[[150, 1]] = f64::NEG_INFINITY;
    let serving = model.probabilities(x.view()).unwrap_err();
    for error in [refusal(Logistic::new(), &x), serving] {
        let message = error.to_string();
        assert!(message.starts_with("`x` has -inf at row 150, column 1"));
    }
}

#[test]
fn refuses_a_model_too_large_to_hold() {
    let cell = array![[1.0]];
    let x = cell.broadcast((2, usize::MAX / 8)).unwrap();
    let error = Logistic::new().fit(&Training::new(x, &[0_usize, 1]).unwrap());
    assert!(matches!(error, Err(Error::TooLarge { .. })));
}

#[test]
fn gives_the_same_bits_on_any_threads() {
    // Enough work for several tasks.
    let (mut x, y) = blobs(3000, 10, 5);
    x.column_mut(0).mapv_inplace(f64::round);
    let learner = Logistic::new().penalty(1e4).categorical_columns(&[0]);
    let run = || predict(&fit(&learner, &x, &y).unwrap(), &x);
    assert_eq!(common::on_threads(1, run), common::on_threads(3, run));
}

#[test]
fn neither_layout_nor_batch_changes_a_bit() {
    let (mut x, y) = blobs(140, 6, 2);
    x.column_mut(0).mapv_inplace(f64::round);
    x[[135, 2]] = f64::NAN;
    let learner = Logistic::new().categorical_columns(&[0]);
    let model = fit(&learner, &x, &y).unwrap();
    let p = predict(&model, &x);
    for layout in common::layouts(&x) {
        assert_eq!(fit(&learner, &layout, &y).unwrap(), model);
        let alone = model.probabilities(layout.slice(s![135..136, ..]));
        assert_eq!(alone.unwrap().row(0), p.row(135));
    }
}

#[test]
fn reports_progress_and_stops_when_asked() {
    let (x, y) = blobs(30, 2, 3);
    let run = |allowed: usize| {
        let seen = Mutex::new(Vec::new());
        let context = Context::new(0).on_progress(|progress| {
            let mut seen = seen.lock().unwrap();
            seen.push(progress.fraction());
            if seen.len() > allowed {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let result = Logistic::new().fit(&Training::new(&x, &y).unwrap().with_context(context));
        (result, seen.into_inner().unwrap())
    };
    let (model, seen) = run(usize::MAX);
    assert_eq!(model.unwrap(), fit(&Logistic::new(), &x, &y).unwrap());
    assert!(seen.is_sorted() && seen.iter().any(|&part| 0.0 < part && part < 1.0));
    assert_eq!((seen[0], seen[seen.len() - 1]), (0.0, 1.0));
    for allowed in [0, 1, 2, 3, 4, seen.len() - 1] {
        let (result, seen) = run(allowed);
        assert!(matches!(result, Err(Error::Cancelled)));
        assert_eq!(seen.len(), allowed + 1);
    }
}

#[test]
fn any_mix_of_magnitudes_fits_and_is_saved() {
    let mut rng = common::rng(7);
    let sizes = [
        0.0,
        5e-324,
        1e-300,
        1e-17,
        0.3,
        1.0,
        9999.0,
        1e150,
        1e300,
        f64::MAX,
    ];
    for _ in 0..500 {
        let rows = rng.random_range(2..40);
        let values: Vec<f64> = (0..rng.random_range(1..8))
            .map(|_| sizes[rng.random_range(0..sizes.len())] * [1.0, -1.0][rng.random_range(0..2)])
            .collect();
        let x = Array2::from_shape_simple_fn((rows, 1), || {
            let factor = [1.0, 1.0, 1.0 - f64::EPSILON, rng.random()][rng.random_range(0..4)];
            values[rng.random_range(0..values.len())] * factor
        });
        let y: Vec<usize> = (0..rows).map(|row| row % 2).collect();
        let model = fit(&Logistic::new(), &x, &y).unwrap_or_else(|e| panic!("{x}: {e}"));
        for served in [x.clone(), -&x, array![[f64::MAX], [f64::MIN], [f64::NAN]]] {
            assert!(
                predict(&model, &served).iter().all(|&p| 0.0 < p && p < 1.0),
                "{x}"
            );
        }
        let bytes = common::Format::Postcard.save(&model).unwrap();
        assert_eq!(common::Format::Postcard.load(&bytes), Ok(model));
    }
}
