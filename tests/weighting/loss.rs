//! Log loss and focal loss, against their definitions and finite differences.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::weighting::Loss;
use ndarray::{Array2, array};
use proptest::collection::vec;
use proptest::prelude::*;

use super::minimize::{least_between, softmax};
use crate::common::{cases, gaussian, layouts, on_threads};

fn by_definition(gamma: f64, logits: &[f64], class: usize) -> f64 {
    let p = softmax(logits)[class];
    -(1.0 - p).powf(gamma) * p.ln()
}

/// The first and second central differences of `f` at 0.
fn differences(f: impl Fn(f64) -> f64) -> (f64, f64) {
    let h = 1e-3;
    let (below, above) = (f(-h), f(h));
    (
        (above - below) / (2.0 * h),
        (above - 2.0 * f(0.0) + below) / (h * h),
    )
}

/// What the floor adds to the second derivative of a row whose own class has the probability `p`.
fn lift(gamma: f64, p: f64) -> f64 {
    let margin = (p / (1.0 - p)).ln();
    let (slope, curvature) = differences(|h| by_definition(gamma, &[0.0, margin + h], 1));
    (-slope * (gamma + p) / (gamma + 1.0) - curvature).max(0.0)
}

fn gamma() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), Just(2.0), 0.0..5.0]
}

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn binary_terms_match_finite_differences(
        gamma in gamma(), logit in -8.0..8.0, class in 0..2_usize, weight in 0.1..3.0,
    ) {
        let terms = Loss::focal(gamma)
            .evaluate_binary(Weighted::counts(&[class], &[weight]), &[logit], &1)
            .unwrap();
        let loss = |h| weight * by_definition(gamma, &[0.0, logit + h], class);
        let (slope, curvature) = differences(loss);
        let curvature = curvature + weight * lift(gamma, softmax(&[0.0, logit])[class]);
        assert_abs_diff_eq!(terms.total(), loss(0.0), epsilon = 1e-12);
        assert_abs_diff_eq!(terms.gradient()[0], slope, epsilon = 1e-5);
        assert_abs_diff_eq!(terms.hessian()[0], curvature, epsilon = 1e-5);
    }

    #[test]
    fn softmax_terms_match_finite_differences(
        gamma in gamma(), logits in vec(-4.0..4.0, 2..7), class: usize, weight in 0.1..3.0,
    ) {
        let (classes, class) = (logits.len(), class % logits.len());
        let row = Array2::from_shape_vec((1, classes), logits.clone()).unwrap();
        let terms = Loss::focal(gamma)
            .evaluate(Weighted::counts(&[class], &[weight]), &row, 0..classes)
            .unwrap();
        for column in 0..classes {
            let loss = |h| {
                let mut moved = logits.clone();
                moved[column] += h;
                weight * by_definition(gamma, &moved, class)
            };
            let (slope, curvature) = differences(loss);
            // The rate at which this logit moves the log odds of the row's class.
            let p = softmax(&logits);
            let rate = if column == class { 1.0 } else { p[column] / (1.0 - p[class]) };
            let curvature = curvature + weight * rate * rate * lift(gamma, p[class]);
            assert_abs_diff_eq!(terms.losses()[0], loss(0.0), epsilon = 1e-12);
            assert_abs_diff_eq!(terms.gradient()[[0, column]], slope, epsilon = 1e-5);
            assert_abs_diff_eq!(terms.hessian()[[0, column]], curvature, epsilon = 1e-5);
        }
    }

    #[test]
    fn integer_weights_equal_repeated_rows(
        gamma in gamma(), rows in vec((any::<bool>(), -5.0..5.0, 1..4_usize), 1..20),
    ) {
        let (y, z): (Vec<bool>, Vec<f64>) = rows.iter().map(|row| (row.0, row.1)).unzip();
        let w: Vec<f64> = rows.iter().map(|row| row.2 as f64).collect();
        let (long_y, long_z): (Vec<bool>, Vec<f64>) =
            rows.iter().flat_map(|&(y, z, n)| vec![(y, z); n]).unzip();
        let short = Loss::focal(gamma).evaluate_binary(Weighted::counts(&y, &w), &z, &true).unwrap();
        let long = Loss::focal(gamma).evaluate_binary(&long_y, &long_z, &true).unwrap();
        assert_eq!(short.weight(), long.weight());
        assert_relative_eq!(short.mean(), long.mean(), max_relative = 1e-12);
        assert_abs_diff_eq!(short.gradient().sum(), long.gradient().sum(), epsilon = 1e-12);
    }
}

#[test]
fn a_newton_step_on_focal_loss_goes_downhill_by_a_bounded_length() {
    for gamma in [0.1, 0.5, 2.0, 5.0] {
        let (loss, longest) = (Loss::focal(gamma), 1.0 + 1.0 / gamma + 1e-12);
        for logit in [-800.0, -30.0, -4.6, -2.8, -1.0, 0.0, 3.0, 30.0] {
            let binary = loss.evaluate_binary(&[1], &[logit], &1).unwrap();
            let step = -binary.gradient()[0] / binary.hessian()[0];
            assert!(0.0 < step && step <= longest, "{gamma}, {logit}: {step}");

            let softmax = loss
                .evaluate(&[1], &array![[0.0, logit, -3.0]], 0..3)
                .unwrap();
            let steps = -&softmax.gradient() / softmax.hessian() * array![-1.0, 1.0, -1.0];
            assert!(
                steps.iter().all(|&step| 0.0 < step && step <= longest),
                "{steps}"
            );
        }
    }
}

#[test]
fn the_focal_hessian_is_exact_above_the_documented_probability() {
    assert!(lift(2.0, 0.32) > 0.0);
    assert!((33..100).all(|percent| lift(2.0, f64::from(percent) / 100.0) == 0.0));
}

#[test]
fn newton_steps_from_the_class_prior_reach_the_least_focal_loss() {
    for gamma in [0.5, 2.0, 5.0] {
        for share in [0.001, 0.01, 0.1, 0.9] {
            let terms = |logit: f64| {
                let (loss, weights) = (Loss::focal(gamma), [1.0 - share, share]);
                loss.evaluate_binary(Weighted::counts(&[0, 1], &weights), &[logit; 2], &1)
                    .unwrap()
            };
            // One leaf of a booster, in a table with 1% positives.
            let mut logit = (0.01_f64 / 0.99).ln();
            for _ in 0..30 {
                logit -= terms(logit).gradient().sum() / terms(logit).hessian().sum();
            }
            let best = least_between(-20.0, 20.0, |logit| terms(logit).total());
            assert_abs_diff_eq!(logit, best, epsilon = 1e-5);
        }
    }
}

#[test]
fn confident_rows_keep_their_precision() {
    let terms = Loss::log()
        .evaluate_binary(&[1, 1], &[50.0, -800.0], &1)
        .unwrap();
    let tiny = (-50.0_f64).exp();
    assert_relative_eq!(terms.losses()[0] / tiny, 1.0, max_relative = 1e-14);
    assert_relative_eq!(terms.gradient()[0] / tiny, -1.0, max_relative = 1e-14);
    assert_eq!((terms.losses()[1], terms.gradient()[1]), (800.0, -1.0));
}

#[test]
fn a_common_offset_changes_nothing() {
    let logits = array![[0.5, -1.25, 2.0]];
    let terms = |logits| Loss::focal(2.0).evaluate(&[1], &logits, 0..3).unwrap();
    assert_eq!(terms(&logits + 1e12), terms(logits));
}

#[test]
fn layouts_and_thread_counts_give_the_same_bits_in_the_right_rows() {
    let logits = gaussian(9_000, 3, 1);
    let y: Vec<usize> = (0..9_000).map(|row| row % 3).collect();
    let terms = |logits: &Array2<f64>| Loss::focal(1.5).evaluate(&y, logits, 0..3).unwrap();
    let first = on_threads(1, || terms(&logits));
    for layout in layouts(&logits) {
        assert_eq!(on_threads(3, || terms(&layout)), first);
    }
    for (row, logits) in logits.rows().into_iter().enumerate() {
        let expected = by_definition(1.5, &logits.to_vec(), y[row]);
        assert_abs_diff_eq!(first.losses()[row], expected, epsilon = 1e-12);
    }
    assert_relative_eq!(first.total(), first.losses().sum(), max_relative = 1e-12);
}

#[test]
fn options_and_logits_are_checked() {
    let refusal = |loss: Loss, logit: f32| {
        loss.evaluate_binary(Weighted::counts(&[1], &[4.0]), &[logit], &1)
            .unwrap_err()
    };
    for (loss, option) in [
        (Loss::focal(-1.0), "gamma"),
        (Loss::focal(f64::NAN), "gamma"),
    ] {
        let error = refusal(loss, 0.0);
        assert!(matches!(error, Error::InvalidParameter { argument, .. } if argument == option));
    }
    let error = refusal(Loss::log(), f32::NAN);
    assert!(matches!(error, Error::InvalidValue { row: 0, .. }));
    let error = refusal(Loss::log(), f32::MIN);
    assert!(matches!(error, Error::OutOfRange { .. }));
}

#[test]
fn each_row_has_its_own_weighted_derivatives() {
    let (actual, weights) = ([2, 0, 1, 0], [1.0, 0.5, 3.0, 2.0]);
    let logits = gaussian(4, 3, 1);
    let terms = Loss::log().evaluate(Weighted::counts(&actual, &weights), &logits, 0..3);
    let terms = terms.unwrap();
    assert_eq!(terms.weight(), 6.5);
    let (gradient, hessian) = terms.into_derivatives();
    assert_eq!((gradient.dim(), hessian.dim()), ((4, 3), (4, 3)));
    for ((row, class), &slope) in gradient.indexed_iter() {
        let (p, w) = (softmax(&logits.row(row).to_vec())[class], weights[row]);
        let target = f64::from(class == actual[row]);
        assert_abs_diff_eq!(slope, w * (p - target), epsilon = 1e-14);
        assert_abs_diff_eq!(hessian[[row, class]], w * p * (1.0 - p), epsilon = 1e-14);
    }
}

#[test]
fn a_total_that_overflows_is_refused_though_each_row_fits() {
    let error = Loss::log().evaluate_binary(Weighted::counts(&[1, 1], &[1e299; 2]), &[-1e9; 2], &1);
    assert!(matches!(error, Err(Error::OutOfRange { .. })));
}

#[test]
fn a_masked_class_is_as_if_the_model_lacked_it() {
    const MASK: f64 = f64::NEG_INFINITY;
    let terms = Loss::log().evaluate(&[0], &array![[1.0, MASK, 1.0]], 0..3);
    assert_abs_diff_eq!(terms.unwrap().mean(), 2.0_f64.ln(), epsilon = 1e-15);
    for loss in [Loss::log(), Loss::focal(2.0)] {
        let logits = array![[0.3, MASK, 1.0], [MASK, MASK, 2.0]];
        let masked = loss.evaluate(&[0, 2], &logits, 0..3).unwrap();
        let plain = loss.evaluate(&[0], &array![[0.3, 1.0]], 0..2).unwrap();
        assert_eq!(masked.total(), plain.total());
        for (found, two) in [
            (masked.gradient(), plain.gradient()),
            (masked.hessian(), plain.hessian()),
        ] {
            assert_eq!(found, array![[two[[0, 0]], 0.0, two[[0, 1]]], [0.0; 3]]);
        }
        let error = loss.evaluate(&[0, 1], &logits, 0..3).unwrap_err();
        assert!(matches!(
            error,
            Error::InvalidValue {
                row: 1,
                column: Some(1),
                ..
            }
        ));

        let certain = loss.evaluate_binary(&[0, 1], &[MASK, -MASK], &1).unwrap();
        assert_eq!(
            (certain.total(), certain.gradient().abs().sum()),
            (0.0, 0.0)
        );
        let error = loss
            .evaluate_binary(&[0, 0], &[MASK, -MASK], &1)
            .unwrap_err();
        assert!(matches!(error, Error::InvalidValue { row: 1, .. }));
    }
}

#[test]
fn padding_may_carry_any_label_and_mask() {
    let evaluate = |logits: &Array2<f64>, last: f64| {
        Loss::focal(2.0).evaluate(
            Weighted::counts(&[0, 1, -100], &[1.0, 1.0, last]),
            logits,
            [0, 1],
        )
    };
    for padding in [0.0, f64::NEG_INFINITY] {
        let logits = array![[0.0, 0.0], [0.0, 0.0], [padding, padding]];
        let terms = evaluate(&logits, 0.0).unwrap();
        assert_abs_diff_eq!(terms.mean(), 0.173287, epsilon = 1e-6);
        assert_eq!(terms.gradient().row(2), array![0.0, 0.0]);
        assert!(matches!(
            evaluate(&logits, 0.1),
            Err(Error::UnknownClass { .. })
        ));
    }
}

#[test]
fn the_class_list_names_the_columns() -> counterweight::Result<()> {
    let (classes, logits) = (["ok", "fraud", "late"], [2.0, -1.0, 0.5]);
    for (column, class) in classes.into_iter().enumerate() {
        let terms = Loss::log().evaluate(&[class], &ndarray::arr2(&[logits]), classes)?;
        assert_relative_eq!(
            terms.mean(),
            by_definition(0.0, &logits, column),
            max_relative = 1e-12
        );
        for (at, p) in softmax(&logits).into_iter().enumerate() {
            let slope = p - f64::from(at == column);
            assert_abs_diff_eq!(terms.gradient()[[0, at]], slope, epsilon = 1e-12);
        }
    }
    Ok(())
}

#[test]
fn a_misspelt_positive_class_is_an_error_but_a_batch_of_one_class_is_not() {
    let evaluate = |actual: [&str; 2]| {
        Loss::log()
            .evaluate_binary(&actual, &[0.0, 0.0], &"Fraud")
            .map(|terms| terms.mean())
    };
    let error = evaluate(["ok", "fraud"]).unwrap_err();
    assert!(error.to_string().contains("Fraud"), "{error}");
    assert_abs_diff_eq!(evaluate(["ok", "ok"]).unwrap(), 2_f64.ln());
}
