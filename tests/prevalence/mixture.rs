//! The test of whether only the prevalence has changed.

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::prevalence::{GoodnessOfFit, MixtureTest};
use ndarray::{Axis, array};
use rand::RngExt;

use super::gaussian::{self, USUAL, new_rows};
use super::{assert_close, repeats};
use crate::common;

/// Tests histograms over the scores 0.1, 0.4, 0.6 and 0.9.
fn on_histograms(
    negative: [f64; 4],
    positive: [f64; 4],
    new: [f64; 4],
) -> Result<GoodnessOfFit, Error> {
    let scores = [0.1, 0.4, 0.6, 0.9];
    let actual = [[false; 4], [true; 4]].concat();
    let (validation, weights) = ([scores; 2].concat(), [negative, positive].concat());
    let test = MixtureTest::new().bins(1_000);
    test.test_binary(
        Weighted::counts(&actual, &weights),
        &validation,
        Weighted::counts(&scores, &new),
        &true,
    )
}

#[test]
fn an_exact_mixture_fits_perfectly() {
    let fit = on_histograms(
        [50.0, 30.0, 20.0, 0.0],
        [0.0, 10.0, 30.0, 60.0],
        [400.0, 260.0, 220.0, 120.0],
    )
    .unwrap();
    assert!(fit.statistic() < 1e-9);
    assert_eq!(
        fit.to_string(),
        "G = 0.0 on 2 degrees of freedom, p = 1.0000"
    );
}

#[test]
fn classes_that_never_overlap_give_g_tests_of_two_samples() {
    let g = |[a, b, c, d]: [f64; 4]| {
        let entropy = |counts: &[f64]| counts.iter().map(|n| n * n.ln()).sum::<f64>();
        2.0 * (entropy(&[a, b, c, d, a + b + c + d]) - entropy(&[a + b, c + d, a + c, b + d]))
    };
    let fit = on_histograms(
        [60.0, 40.0, 0.0, 0.0],
        [0.0, 0.0, 30.0, 20.0],
        [400.0, 400.0, 150.0, 50.0],
    )
    .unwrap();
    let expected = g([60.0, 40.0, 400.0, 400.0]) + g([30.0, 20.0, 150.0, 50.0]);
    assert_close(
        &[fit.statistic(), fit.p_value()],
        &[expected, (-expected / 2.0).exp()],
        1e-6,
    );
}

#[test]
fn an_absent_class_takes_no_degree_of_freedom() {
    let fit = on_histograms(
        [50.0, 30.0, 15.0, 5.0],
        [5.0, 15.0, 30.0, 50.0],
        [550.0, 300.0, 120.0, 30.0],
    )
    .unwrap();
    assert_eq!(fit.degrees_of_freedom(), 3);
}

#[test]
fn scores_that_no_validation_row_had_are_rejected() {
    let fit = on_histograms(
        [80.0, 0.0, 0.0, 20.0],
        [20.0, 0.0, 0.0, 80.0],
        [300.0, 200.0, 200.0, 300.0],
    )
    .unwrap();
    assert!(fit.p_value() < 1e-10);
}

#[test]
fn decisions_alone_cannot_be_tested() {
    let error = on_histograms(
        [80.0, 0.0, 0.0, 20.0],
        [20.0, 0.0, 0.0, 80.0],
        [700.0, 0.0, 0.0, 300.0],
    );
    assert!(matches!(error, Err(Error::Undefined { .. })));
}

#[test]
fn every_form_layout_and_class_order_agrees() {
    let (actual, validation) = gaussian::validation(2, 300, USUAL, 1);
    let new = new_rows(&[0.3, 0.7], 300, USUAL, 1);
    let (w, rows) = repeats(300);
    let long_actual: Vec<usize> = rows.iter().map(|&row| actual[row]).collect();
    let (long_validation, long_new) = (
        validation.select(Axis(0), &rows),
        new.select(Axis(0), &rows),
    );
    let renamed: Vec<usize> = long_actual.iter().map(|class| 1 - class).collect();

    let test = MixtureTest::new();
    let expected = test
        .test(&long_actual, &long_validation, &long_new)
        .unwrap();
    for found in [
        test.test(
            Weighted::counts(&actual, &w),
            &validation,
            Weighted::counts(&new, &w),
        ),
        test.test_binary(
            &long_actual,
            long_validation.column(0),
            long_new.column(0),
            &0,
        ),
        test.test_binary(&renamed, long_validation.column(0), long_new.column(0), &1),
        test.test_binary(
            Weighted::counts(&actual, &w),
            validation.column(1),
            Weighted::counts(new.column(1), &w),
            &1,
        ),
    ] {
        assert_close(&[found.unwrap().p_value()], &[expected.p_value()], 1e-7);
    }
    for layout in common::layouts(&long_new) {
        assert_eq!(
            test.test(&long_actual, &long_validation, &layout).unwrap(),
            expected
        );
    }
}

#[test]
fn an_absent_class_beside_a_billion_new_rows_raises_no_alarm() {
    let scores = array![
        [1.0, 0.0, 0.0],
        [0.0, 0.9, 0.1],
        [0.0, 0.6, 0.4],
        [0.0, 0.1, 0.9]
    ];
    let validation = scores.select(Axis(0), &[0, 1, 2, 2, 3]);
    let (actual, counts) = ([0, 1, 1, 2, 2], [100.0, 80.0, 20.0, 20.0, 80.0]);
    let new_counts = [0.0, 0.72e9, 0.2e9, 0.08e9];
    let fit = MixtureTest::new().test(
        Weighted::counts(&actual, &counts),
        &validation,
        Weighted::counts(&scores, &new_counts),
    );
    assert!(fit.unwrap().statistic() < 1e-3);
}

/// The fit with weights, with repeated rows, and with weights and `f32` scores. The last rows are
/// also the new ones, with weights `new_w`.
fn three_ways(actual: &[bool], p: &[f64], w: &[f64], new_w: &[f64]) -> [Option<GoodnessOfFit>; 3] {
    fn repeated<T: Copy>(values: &[T], w: &[f64]) -> Vec<T> {
        let copies = |(&value, &w): (&T, &f64)| vec![value; w as usize];
        values.iter().zip(w).flat_map(copies).collect()
    }
    let narrow: Vec<f32> = p.iter().map(|&p| p as f32).collect();
    let (test, first) = (MixtureTest::new(), p.len() - new_w.len());
    let (long, long_new) = (repeated(p, w), repeated(&p[first..], new_w));
    [
        test.test_binary(
            Weighted::counts(actual, w),
            p,
            Weighted::counts(&p[first..], new_w),
            &true,
        ),
        test.test_binary(&repeated(actual, w), &long, &long_new, &true),
        test.test_binary(
            Weighted::counts(actual, w),
            &narrow,
            Weighted::counts(&narrow[first..], new_w),
            &true,
        ),
    ]
    .map(Result::ok)
}

#[test]
fn a_share_of_exactly_zero_is_absent_however_it_was_rounded() {
    let actual = [true, true, false, false, false, false];
    let (p, w) = (
        [1.0, 0.7, 0.2, 0.4, 0.1, 0.2],
        [3.0, 1.0, 2.0, 3.0, 1.0, 3.0],
    );
    let fits = three_ways(&actual, &p, &w, &[1.0; 4]);
    assert_eq!(fits.map(|fit| fit.unwrap().degrees_of_freedom()), [2; 3]);
}

#[test]
fn weights_repeats_and_float_types_agree_on_tied_scores() {
    let mut rng = common::rng(1);
    for case in 0..300 {
        let rows = rng.random_range(5..9);
        let actual: Vec<bool> = (0..rows).map(|row| row < 2).collect();
        let p: Vec<f64> = (0..rows)
            .map(|_| f64::from(rng.random_range(0..=10)) / 10.0)
            .collect();
        let w: Vec<f64> = (0..rows)
            .map(|_| f64::from(rng.random_range(1..4)))
            .collect();
        let fits = three_ways(&actual, &p, &w, &w[rng.random_range(0..4)..]);
        let summary = |fit: GoodnessOfFit| [fit.degrees_of_freedom() as f64, fit.statistic()];
        let [expected, rest @ ..] = fits.map(|fit| fit.map_or([-1.0; 2], summary));
        for found in rest {
            let close = (0..2).all(|at| (found[at] - expected[at]).abs() < 1e-5);
            assert!(
                close,
                "{case}: {found:?} against {expected:?} for {p:?}, {w:?}"
            );
        }
    }
}
