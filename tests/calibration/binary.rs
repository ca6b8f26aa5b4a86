use approx::{assert_abs_diff_eq, assert_relative_eq};
use counterweight::calibration::{Beta, Isotonic, Platt};
use counterweight::data::Weighted;
use counterweight::{Error, Result};
use ndarray::{Array1, array};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::RngExt;
use serde_json::json;

use super::simulated::{logit, sigmoid};
use crate::common;

const GRID: [f64; 7] = [0.0, 0.01, 0.2, 0.5, 0.77, 0.99, 1.0];

/// Outcomes whose chance is `truth` of a uniform probability.
fn sample(rows: usize, truth: impl Fn(f64) -> f64) -> (Vec<bool>, Vec<f64>) {
    let mut rng = common::rng(1);
    let row = |_| {
        let p: f64 = rng.random();
        (rng.random::<f64>() < truth(p), p)
    };
    (0..rows).map(row).unzip()
}

/// What Platt on probabilities, Platt on scores, beta and isotonic each make of the grid.
fn curves(y: &[bool], p: &[f64], w: &[f64]) -> Result<[Array1<f64>; 4]> {
    Ok([
        Platt::fit(Weighted::counts(y, w), p, &true)?.apply(&GRID)?,
        Platt::fit_scores(Weighted::counts(y, w), p, &true)?.apply(&GRID)?,
        Beta::fit(Weighted::counts(y, w), p, &true)?.apply(&GRID)?,
        Isotonic::fit(Weighted::counts(y, w), p, &true)?.apply(&GRID)?,
    ])
}

fn unweighted_curves(y: &[bool], p: &[f64]) -> [Array1<f64>; 4] {
    [
        Platt::fit(y, p, &true).unwrap().apply(&GRID),
        Platt::fit_scores(y, p, &true).unwrap().apply(&GRID),
        Beta::fit(y, p, &true).unwrap().apply(&GRID),
        Isotonic::fit(y, p, &true).unwrap().apply(&GRID),
    ]
    .map(Result::unwrap)
}

#[test]
fn calibrated_input_stays_calibrated() {
    let (y, p) = sample(50_000, |p| p);
    let [platt, _, beta, _] = unweighted_curves(&y, &p);
    assert_abs_diff_eq!(platt, ndarray::arr1(&GRID), epsilon = 0.01);
    assert_abs_diff_eq!(beta, ndarray::arr1(&GRID), epsilon = 0.01);
}

#[test]
fn known_distortions_are_recovered() {
    let (y, p) = sample(100_000, |p| sigmoid(0.5 * logit(p) - 3.0));
    let platt = Platt::fit(&y, &p, &true).unwrap();
    assert_abs_diff_eq!(platt.slope(), 0.5, epsilon = 0.03);
    assert_abs_diff_eq!(platt.intercept(), -3.0, epsilon = 0.05);

    let (y, p) = sample(100_000, |p| {
        sigmoid(2.0 * p.ln() - 0.5 * (1.0 - p).ln() + 1.0)
    });
    let beta = Beta::fit(&y, &p, &true).unwrap();
    let found = array![beta.a(), beta.b(), beta.c()];
    assert_abs_diff_eq!(found, array![2.0, 0.5, 1.0], epsilon = 0.1);
}

#[test]
fn separable_rows_get_platts_targets() {
    let y = [false, false, false, true];
    let p = [0.0, 0.0, 0.0, 1.0];
    for curve in &unweighted_curves(&y, &p)[..3] {
        assert_abs_diff_eq!(curve[0], 1.0 / 5.0, epsilon = 1e-10);
        assert_abs_diff_eq!(curve[6], 2.0 / 3.0, epsilon = 1e-10);
    }
    for curve in &curves(&y, &p, &[1e9; 4]).unwrap()[..3] {
        assert_relative_eq!(curve[0], 1.0 / (3e9 + 2.0), max_relative = 1e-6);
    }
}

#[test]
fn an_exact_zero_is_read_as_half_the_next_value() {
    // The positive row has the 0.
    let (y, p) = ([1, 0, 0, 1, 1], [0.0, 0.02, 0.3, 0.6, 0.9]);
    let platt = Platt::fit(&y, &p, &1).unwrap();
    assert_eq!(platt.limits(), Some([0.01, 1.0 - 1e-15]));
    let same = Platt::fit(&y, &[0.01, 0.02, 0.3, 0.6, 0.9], &1).unwrap();
    assert_eq!(same.limits(), Some([1e-15, 1.0 - 1e-15]));
    assert_eq!(platt.apply(&[0.0]).unwrap(), same.apply(&[0.01]).unwrap());

    let beta = Beta::fit(&y, &[0.0, 0.5, 0.5, 0.875, 1.0], &1).unwrap();
    assert_eq!(beta.limits(), [0.1, 0.9375]);
}

#[test]
fn constant_scores_get_the_smoothed_prevalence() {
    let y: Vec<bool> = (0..100).map(|row| row < 5).collect();
    let smoothed = 0.05 * 6.0 / 7.0 + 0.95 / 97.0;
    let found = unweighted_curves(&y, &[0.3; 100]);
    for (curve, expected) in found.iter().zip([smoothed, smoothed, smoothed, 0.05]) {
        assert_abs_diff_eq!(*curve, Array1::from_elem(7, expected), epsilon = 1e-12);
    }
}

#[test]
fn the_units_of_scores_play_no_part() {
    let (y, p) = sample(300, |p| p);
    let calibrated = |s: Array1<f64>| Platt::fit_scores(&y, &s, &true).unwrap().apply(&s).unwrap();
    let p = Array1::from(p);
    for (scale, offset) in [(1e-300, 0.0), (f64::MAX, 0.0), (1.0, 1e9), (-1.0, 0.0)] {
        let moved = calibrated(&p * scale + offset);
        assert_abs_diff_eq!(moved, calibrated(p.clone()), epsilon = 1e-6);
    }
    let widest = Isotonic::fit(&[0, 1], &[f64::MIN, f64::MAX], &1).unwrap();
    assert_eq!(widest.apply(&[0.0]).unwrap()[0], 0.5);
}

#[test]
fn small_weights_are_not_taken_for_few_rows() {
    let (y, p) = sample(300, |p| p);
    let rarer = |scale: f64| -> Vec<f64> {
        let weight = |&positive: &bool| if positive { scale } else { 100.0 * scale };
        y.iter().map(weight).collect()
    };
    let counted = curves(&y, &p, &rarer(1.0)).unwrap();
    for (found, expected) in curves(&y, &p, &rarer(1e-7)).unwrap().iter().zip(counted) {
        assert_abs_diff_eq!(*found, expected, epsilon = 1e-10);
    }
}

#[test]
fn faults_are_named() {
    let error = Platt::fit(&["ok", "fraud"], &[0.1, 0.9], &"Fraud").unwrap_err();
    assert!(matches!(error, Error::MissingClass { class, .. } if class == "\"Fraud\""));
    let error = Isotonic::fit(Weighted::counts(&[0, 1], &[0.0, 1.0]), &[0.1, 0.9], &1).unwrap_err();
    assert!(matches!(error, Error::ClassCount { found: 1, .. }));
    let error = Beta::fit(&[0, 1], &[0.1], &1).unwrap_err();
    assert!(matches!(error, Error::LengthMismatch { found: 1, .. }));

    let platt = Platt::fit(&[0, 1], &[0.1, 0.9], &1).unwrap();
    let error = platt.apply(&[0.5, -2.0]).unwrap_err();
    assert!(matches!(error, Error::NotProbability { row: 1, .. }));
    let error = Platt::fit_scores(&[0, 1], &[0.0, 1e-320], &1).unwrap_err();
    assert!(matches!(error, Error::OutOfRange { .. }));
}

#[test]
fn layout_threads_and_float_type_change_nothing() {
    let (y, p) = sample(40_000, |p| p * p);
    let one = common::on_threads(1, || unweighted_curves(&y, &p));
    assert_eq!(common::on_threads(3, || unweighted_curves(&y, &p)), one);

    let narrow: Vec<f32> = p[..200].iter().map(|&p| p as f32).collect();
    let wide: Vec<f64> = narrow.iter().map(|&p| p.into()).collect();
    let names: Vec<String> = y[..200].iter().map(bool::to_string).collect();
    let expected = Beta::fit(&y[..200], &wide, &true).unwrap();
    for p in common::vector_layouts(&narrow) {
        assert_eq!(Beta::fit(&names, &p, "true").unwrap(), expected);
        let rounded = expected.apply(&wide).unwrap().mapv(|p| p as f32);
        assert_eq!(expected.apply(&p).unwrap(), rounded);
    }
}

#[test]
fn calibrators_print() {
    let platt = Platt::fit_scores(&[0, 1], &[0.0, 1.0], &1).unwrap();
    let expected = "Platt scaling of scores: slope 1.39, intercept -0.69";
    assert_eq!(format!("{platt:.2}"), expected);
    let scores = [-999.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
    let platt = Platt::fit_scores(&[1, 0, 0, 0, 0, 0, 0, 1, 1, 1], &scores, &1).unwrap();
    assert!(
        format!("{platt:.0}").ends_with(", scores flattened below 1"),
        "{platt}"
    );
    let beta = Beta::fit(&[1, 0, 0], &[0.5; 3], &1).unwrap();
    assert_eq!(
        format!("{beta:.1}"),
        "beta calibration: a 0.0, b 0.0, c -0.5"
    );
    let isotonic = Isotonic::fit(&[0, 1], &[-0.0, 0.0], &1).unwrap();
    assert_eq!(
        format!("{isotonic:.1}"),
        "score  probability\n0.0            0.5"
    );
}

/// Rows with tied probabilities in tenths, small integer weights, and weight on both outcomes.
fn rows() -> impl Strategy<Value = (Vec<bool>, Vec<f64>, Vec<f64>)> {
    vec((any::<bool>(), 0..=10_u8, 0..4_u8), 2..25).prop_map(|mut rows| {
        (rows[0].0, rows[0].2, rows[1].0, rows[1].2) = (true, 1, false, 2);
        let row = |(y, p, w)| (y, f64::from(p) / 10.0, f64::from(w));
        rows.into_iter().map(row).collect()
    })
}

proptest! {
    #![proptest_config(common::cases(300))]

    #[test]
    fn integer_weights_equal_repeated_rows((y, p, w) in rows()) {
        let copies = |row: usize| std::iter::repeat_n((y[row], p[row]), w[row] as usize);
        let (y_repeated, p_repeated): (Vec<_>, Vec<_>) = (0..y.len()).flat_map(copies).unzip();
        let repeated = unweighted_curves(&y_repeated, &p_repeated);
        for (found, expected) in curves(&y, &p, &w).unwrap().iter().zip(repeated) {
            assert_abs_diff_eq!(*found, expected, epsilon = 1e-4);
        }
    }

    #[test]
    fn isotonic_is_the_minimax_of_interval_means((y, p, w) in rows()) {
        let mean = |from: f64, to: f64| {
            let inside = || (0..y.len()).filter(|&row| (from..=to).contains(&p[row]));
            inside().map(|row| w[row] * f64::from(y[row])).sum::<f64>()
                / inside().map(|row| w[row]).sum::<f64>()
        };
        let fitted = Isotonic::fit(Weighted::counts(&y, &w), &p, &true).unwrap().apply(&p).unwrap();
        for row in (0..y.len()).filter(|&row| w[row] > 0.0) {
            let least = |&from: &f64| {
                let ends = p.iter().filter(|&&to| to >= p[row]);
                ends.map(|&to| mean(from, to)).fold(1.0, f64::min)
            };
            let expected = p.iter().filter(|&&from| from <= p[row]).map(least).fold(0.0, f64::max);
            if expected == 0.0 || expected == 1.0 {
                let moved = (fitted[row] - expected).abs();
                prop_assert!(0.0 < moved && moved <= 0.25);
            } else {
                assert_abs_diff_eq!(fitted[row], expected, epsilon = 1e-12);
            }
        }
    }

    /// The conditions of Karush, Kuhn and Tucker, which a convex problem meets only at its optimum.
    /// They are stated for tails that are left alone.
    #[test]
    fn beta_is_the_constrained_optimum((y, p, w) in rows()) {
        let beta = Beta::fit(Weighted::counts(&y, &w), &p, &true).unwrap();
        let saved = serde_json::to_value(&beta).unwrap();
        prop_assume!(saved["tails"]["knees"] == json!(["-inf", "inf"]));
        let (fitted, [lowest, highest]) = (beta.apply(&p).unwrap(), beta.limits());
        let mass = |outcome| (0..y.len()).filter(|&i| y[i] == outcome).map(|i| w[i]).sum::<f64>();
        let targets = [1.0 / (mass(false) + 2.0), 1.0 - 1.0 / (mass(true) + 2.0)];
        let derivative = |feature: fn(f64) -> f64| -> f64 {
            let excess = |row: usize| w[row] * (fitted[row] - targets[usize::from(y[row])]);
            (0..y.len()).map(|row| excess(row) * feature(p[row].clamp(lowest, highest))).sum()
        };
        prop_assert!(derivative(|_| 1.0).abs() < 1e-7);
        let by_slope = [derivative(f64::ln), derivative(|p| -(1.0 - p).ln())];
        for (slope, derivative) in [beta.a(), beta.b()].into_iter().zip(by_slope) {
            prop_assert!(slope >= 0.0 && derivative > -1e-7 && slope * derivative < 1e-6);
        }
    }
}

#[test]
fn isotonic_lists_the_ends_of_each_pooled_run() {
    let fitted = Isotonic::fit(&[0, 1, 0, 0, 1], &[1.0, 2.0, 3.0, 4.0, 5.0], &1).unwrap();
    assert_eq!(fitted.scores(), [1.0, 2.0, 4.0, 5.0]);
    assert_eq!(
        fitted.probabilities(),
        [1.0 / 6.0, 1.0 / 3.0, 1.0 / 3.0, 0.75]
    );
}
