//! Moving probabilities from one prior to another.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use counterweight::Error;
use counterweight::prevalence::{Prevalence, PriorShift};
use ndarray::{Array2, Axis, array};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{assert_close, gaussian};
use crate::common;

fn prior(masses: &[f64]) -> Prevalence<usize> {
    let total: f64 = masses.iter().sum();
    Prevalence::new(masses.iter().map(|mass| mass / total).enumerate()).unwrap()
}

fn shift(from: &[f64], to: &[f64]) -> PriorShift<usize> {
    PriorShift::new(&prior(from), &prior(to)).unwrap()
}

fn normalized(values: Array2<f64>) -> Array2<f64> {
    &values / &values.sum_axis(Axis(1)).insert_axis(Axis(1))
}

/// Three priors with shares down to 1e-9, and probabilities for their classes.
fn problem() -> impl Strategy<Value = (Vec<Vec<f64>>, Array2<f64>)> {
    (2..6_usize, 0..1000_u64).prop_flat_map(|(classes, seed)| {
        let mass = (-9.0..0.0).prop_map(|power| 10_f64.powf(power));
        let p = gaussian::validation(classes, 8, 2.0, seed).1;
        (vec(vec(mass, classes), 3), Just(p))
    })
}

#[track_caller]
fn assert_same(found: &Array2<f64>, expected: &Array2<f64>) {
    assert_relative_eq!(found, expected, epsilon = 0.0, max_relative = 1e-12);
}

proptest! {
    #![proptest_config(common::cases(128))]

    #[test]
    fn follows_the_formula((priors, p) in problem()) {
        let (a, b) = (ndarray::arr1(&priors[0]), ndarray::arr1(&priors[1]));
        assert_same(&shift(&priors[0], &priors[1]).apply(&p)?, &normalized(&p * &b / &a));
        let uniform = vec![1.0; p.ncols()];
        assert_same(&shift(&uniform, &priors[1]).apply(&p)?, &normalized(&p * &b));
    }

    #[test]
    fn composes_and_inverts((priors, p) in problem()) {
        let [a, b, c] = [&priors[0], &priors[1], &priors[2]];
        let (moved, direct) = (shift(a, b).apply(&p)?, shift(a, c).apply(&p)?);
        assert_same(&shift(b, c).apply(&moved)?, &direct);
        assert_same(&shift(a, b).then(&shift(b, c))?.apply(&p)?, &direct);
        assert_same(&shift(b, a).apply(&moved)?, &p);
        assert_same(&shift(a, b).inverse()?.apply(&moved)?, &p);
    }

    #[test]
    fn logits_and_every_layout_agree((priors, p) in problem()) {
        let shift = shift(&priors[0], &priors[1]);
        let moved = shift.apply(&p)?;
        let logits = shift.apply_logits(&p.ln())?;
        assert_same(&normalized(logits.exp()), &moved);
        for layout in common::layouts(&p) {
            prop_assert_eq!(&shift.apply(&layout)?, &moved);
        }
        for layout in common::layouts(&p.ln()) {
            prop_assert_eq!(&shift.apply_logits(&layout)?, &logits);
        }
    }
}

#[test]
fn matches_the_worked_example_in_every_form() {
    let shift = shift(&[1.0, 1.0], &[0.05, 0.95]);
    let logit = |p: f64| (p / (1.0 - p)).ln();
    assert_abs_diff_eq!(shift.apply(&array![[0.7, 0.3]]).unwrap()[[0, 0]], 0.109375);
    assert_abs_diff_eq!(shift.apply_binary(&[0.7], &0).unwrap()[0], 0.109375);
    assert_abs_diff_eq!(shift.apply_binary(&[0.3_f32], &1).unwrap()[0], 0.890625);
    let moved = shift.apply_binary_logits(&[logit(0.7)], &0).unwrap();
    assert_close(&[moved[0]], &[logit(0.109375)], 1e-14);

    let p = shift.apply_binary(&[0.5, 0.0, 1.0], &0).unwrap();
    assert_close(&p.to_vec(), &[0.05, 0.0, 1.0], 1e-15);
}

#[test]
fn turns_posteriors_at_one_prior_into_calibrated_ones_at_another() {
    let actual = gaussian::draw(&[0.02, 0.98], 100_000, 1);
    let p = gaussian::posteriors(&actual, 2, 1.5, 1);
    let moved = shift(&[1.0, 1.0], &[0.02, 0.98]).apply(&p).unwrap();
    let flagged = || (0..actual.len()).filter(|&row| p[[row, 0]] > 0.7);
    let expected: f64 = flagged().map(|row| moved[[row, 0]]).sum();
    let found = flagged().filter(|&row| actual[row] == 0).count() as f64;
    assert!((found - expected).abs() < 3.0 * expected.sqrt());
}

#[test]
fn a_class_that_the_target_lacks_goes_to_zero() {
    let shift = shift(&[1.0, 1.0, 1.0], &[1.0, 1.0]);
    let moved = shift.apply(&array![[0.125, 0.375, 0.5]]).unwrap();
    assert_eq!(moved, array![[0.25, 0.75, 0.0]]);
    assert!(matches!(shift.inverse(), Err(Error::Undefined { .. })));

    let p = array![[0.125, 0.375, 0.5], [0.0, 0.0, 1.0]];
    assert!(matches!(shift.apply(&p), Err(Error::NoMass { row: 1, .. })));
    assert!(matches!(
        shift.apply_logits(&p.ln()),
        Err(Error::NoMass { row: 1, .. })
    ));
}

#[test]
fn a_class_that_the_source_lacks_is_an_error() {
    for source in [&[1.0, 1.0][..], &[1.0, 1.0, 0.0]] {
        let error = PriorShift::new(&prior(source), &prior(&[1.0; 3])).unwrap_err();
        assert!(matches!(error, Error::MissingClass { class, .. } if class == "2"));
    }
}

#[test]
fn shifts_that_rule_out_everything_do_not_compose() {
    let (first, second) = (
        shift(&[1.0, 1.0], &[1.0, 0.0]),
        shift(&[1.0, 1.0], &[0.0, 1.0]),
    );
    assert!(matches!(first.then(&second), Err(Error::Undefined { .. })));
}

#[test]
fn stated_factors_matter_only_by_their_ratios() {
    let stated = PriorShift::from_factors([(1, 40.0), (0, 10.0)]).unwrap();
    assert_eq!(stated.factors(), [0.25, 1.0]);
    assert_eq!(stated, shift(&[1.0, 1.0], &[1.0, 4.0]));
}

#[test]
fn rounded_rows_pass_and_other_scores_are_refused() {
    let shift = shift(&[1.0; 3], &[1.0; 3]);
    let moved = shift.apply(&array![[0.33, 0.33, 0.33]]).unwrap();
    assert_abs_diff_eq!(moved.sum(), 1.0);
    for (row, cause) in [
        ([-1.0, 2.0, 0.0], "logits"),
        ([20.0, 30.0, 50.0], "percentages"),
        ([f64::NAN, 0.5, 0.5], "diverged"),
        ([0.9, 0.9, 0.9], "one-vs-rest"),
    ] {
        let message = shift
            .apply(&ndarray::arr2(&[[1.0, 0.0, 0.0], row]))
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("row 1") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn log_odds_move_by_the_odds_ratio_whichever_class_is_positive() {
    // The odds of class 0 fall from 1 to 1/9.
    let shift = shift(&[1.0, 1.0], &[1.0, 9.0]);
    for (positive, offset) in [(0, -9_f64.ln()), (1, 9_f64.ln())] {
        let moved = shift.apply_binary_logits(&[0.5, f64::INFINITY], &positive);
        let moved = moved.unwrap();
        assert_abs_diff_eq!(moved[0], 0.5 + offset, epsilon = 1e-14);
        assert_eq!(moved[1], f64::INFINITY);
    }
}

#[test]
fn logits_with_no_mass_left_or_of_infinity_are_refused() {
    let rules_out = shift(&[1.0, 1.0], &[0.0, 1.0]);
    let error = rules_out.apply_binary_logits(&[0.0, f64::INFINITY], &0);
    assert!(matches!(error, Err(Error::NoMass { row: 1, .. })));
    let error = rules_out.apply_logits(&array![[0.0, f64::INFINITY]]);
    assert!(matches!(error, Err(Error::InvalidValue { .. })));
}

#[test]
fn the_next_shift_may_lack_only_classes_that_are_ruled_out() {
    let next = PriorShift::from_factors([(1, 1.0), (2, 4.0)]).unwrap();
    let first = |factor| PriorShift::from_factors([(0, factor), (1, 2.0), (2, 1.0)]).unwrap();
    let both = first(0.0).then(&next).unwrap();
    let moved = both.apply(&array![[0.5, 0.25, 0.25]]).unwrap();
    assert_abs_diff_eq!(moved, array![[0.0, 1.0, 2.0]] / 3.0, epsilon = 1e-15);
    let error = first(1.0).then(&next);
    assert!(matches!(error, Err(Error::MissingClass { .. })));
}

#[test]
fn every_one_of_many_rows_is_moved_in_its_place() {
    let p = Array2::from_shape_fn((30_000, 3), |(row, class)| (1 + row * class) as f64);
    let p = normalized(p);
    let moved = shift(&[1.0; 3], &[1.0, 2.0, 5.0]).apply(&p).unwrap();
    let expected = normalized(p * array![1.0, 2.0, 5.0]);
    assert!(moved.abs_diff_eq(&expected, 1e-14));
}

#[test]
fn a_factor_is_not_silently_rounded_to_zero() {
    let error = PriorShift::from_factors([(0, 1e-200), (1, 1e200)]);
    assert!(matches!(error, Err(Error::OutOfRange { .. })));
}

#[test]
fn an_empty_batch_gives_an_empty_result() {
    let shift = shift(&[1.0, 1.0], &[1.0, 9.0]);
    let (matrix, vector) = (
        Array2::<f32>::zeros((0, 2)),
        ndarray::Array1::<f32>::zeros(0),
    );
    assert_eq!(shift.apply(&matrix).unwrap(), matrix);
    assert_eq!(shift.apply_logits(&matrix).unwrap(), matrix);
    assert_eq!(shift.apply_binary(&vector, &1).unwrap(), vector);
    assert_eq!(shift.apply_binary_logits(&vector, &1).unwrap(), vector);
    let sorted = counterweight::prevalence::sort_columns(&matrix, [1, 0]);
    assert_eq!(sorted.unwrap(), matrix);
    let error = shift.apply(&Array2::<f32>::zeros((0, 3))).unwrap_err();
    assert!(matches!(error, Error::ColumnMismatch { .. }));
}
