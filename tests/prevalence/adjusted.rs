//! The hard and the soft adjusted count.

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::prevalence::{
    AdjustedCount, ClassCounts, CountEstimate, Prevalence, SoftAdjustedCount,
};
use ndarray::{Array2, Axis, array};

use super::gaussian::{self, USUAL, most_probable, new_rows};
use super::{assert_close, ends, repeats};
use crate::common;

/// A count fitted to a confusion matrix, with actual classes as rows.
fn from_matrix<const K: usize>(matrix: [[f64; K]; K]) -> Result<AdjustedCount<usize>, Error> {
    let (actual, predicted): (Vec<_>, Vec<_>) = (0..K * K).map(|at| (at / K, at % K)).unzip();
    AdjustedCount::fit(Weighted::counts(&actual, matrix.as_flattened()), &predicted)
}

fn from_tally(count: &AdjustedCount<usize>, tally: &[f64]) -> CountEstimate<usize> {
    count
        .estimate(Weighted::counts(count.classes(), tally))
        .unwrap()
}

#[test]
fn two_classes_follow_the_formula_within_zero_and_one() {
    let count = from_matrix([[80.0, 20.0], [10.0, 90.0]]).unwrap();
    for (flagged, share) in [
        (17.0, 0.1),
        (45.0, 0.5),
        (5.0, 0.001 / 1.001),
        (90.0, 1.0 / 1.001),
    ] {
        let found = from_tally(&count, &[flagged, 100.0 - flagged]);
        assert_close(found.prevalence().shares(), &[share, 1.0 - share], 1e-14);
    }
    let backwards = from_matrix([[20.0, 80.0], [90.0, 10.0]]).unwrap();
    assert_close(
        from_tally(&backwards, &[83.0, 17.0]).prevalence().shares(),
        &[0.1, 0.9],
        1e-14,
    );
}

#[test]
fn the_least_squares_are_not_the_clipped_inverse() {
    // Inverting gives (-0.4, 0.8, 0.6), and clipping that (0, 4/7, 3/7).
    let count = from_matrix([[2e40, 2e40, 0.0], [1e40, 3e40, 0.0], [0.0, 0.0, 4e40]]).unwrap();
    let found = from_tally(&count, &[0.0, 4e40, 6e40]);
    assert_close(
        found.prevalence().shares(),
        &[0.0, 28.0 / 65.0, 37.0 / 65.0],
        1e-14,
    );
}

#[test]
fn no_other_mix_fits_the_mean_probabilities_better() {
    let mut on_the_boundary = 0;
    for seed in 0..200 {
        let classes = 2 + seed as usize % 9;
        let (actual, validation) = gaussian::validation(classes, 10 * classes, 0.7, seed);
        let new = new_rows(&gaussian::one_rare(classes, 0.0), 30, 0.7, seed);
        // With endless rows no share is raised above 1e-15.
        let found = SoftAdjustedCount::fit(
            Weighted::counts(&actual, &vec![1e40; actual.len()]),
            &validation,
        )
        .unwrap()
        .estimate(Weighted::counts(&new, &[1e40; 30]))
        .unwrap();
        let shares = ndarray::arr1(found.prevalence().shares());
        on_the_boundary += usize::from(shares.iter().any(|&share| share < 2e-15));

        let member = Array2::from_shape_fn((classes, actual.len()), |(k, row)| {
            f64::from(actual[row] == k)
        });
        let means = member.dot(&validation) / 10.0;
        let slopes = means.dot(&(shares.dot(&means) - new.mean_axis(Axis(0)).unwrap()));
        assert!(
            slopes
                .iter()
                .all(|&slope| slope >= slopes.dot(&shares) - 1e-13)
        );
    }
    assert!(on_the_boundary > 150);
}

#[test]
fn a_useless_classifier_is_not_identifiable() {
    let constant = SoftAdjustedCount::fit_binary(&[0, 1, 1, 1], &[0.3_f32; 4], &1);
    for error in [
        from_matrix([[3.0, 7.0], [30.0, 70.0]]).unwrap_err(),
        from_matrix([[0.3, 0.7], [0.9, 2.1]]).unwrap_err(),
        from_matrix([[0.0, 5.0], [0.0, 95.0]]).unwrap_err(),
        from_matrix([[8.0, 1.0, 1.0], [2.0, 7.0, 1.0], [5.0, 4.0, 1.0]]).unwrap_err(),
        constant.unwrap_err(),
    ] {
        assert!(matches!(error, Error::NotIdentifiable { .. }), "{error}");
    }
}

#[test]
fn a_classifier_no_better_than_chance_gets_the_whole_range() {
    let count = from_matrix([[31.0, 69.0], [29.0, 71.0]]).unwrap();
    let interval = from_tally(&count, &[3e3, 7e3]).interval(&0, 0.95).unwrap();
    assert_close(&ends(interval), &[0.0, 0.5, 1.0], 1e-12);
}

#[test]
fn the_interval_is_the_delta_methods_in_large_samples() {
    let count = from_matrix([[8e5, 2e5], [2e5, 18e5]]).unwrap();
    let interval = from_tally(&count, &[17e5, 83e5])
        .interval(&0, 0.95)
        .unwrap();
    // Rogan and Gladen's variance.
    let variance: f64 = (0.17 * 0.83 / 1e7 + 0.01 * 0.16 / 1e6 + 0.81 * 0.09 / 2e6) / 0.49;
    let half = 1.959964 * variance.sqrt();
    assert_close(&ends(interval), &[0.1 - half, 0.1, 0.1 + half], 1e-6);
}

#[test]
fn a_flawless_validation_set_is_trusted_by_its_size() {
    let interval = |rows: f64| {
        let count = from_matrix([[rows, 0.0], [0.0, rows]]).unwrap();
        from_tally(&count, &[100.0, 9_900.0])
            .interval(&0, 0.95)
            .unwrap()
    };
    // A false-positive rate of 1% gives no false positive in 100 rows a third of the time.
    assert!(interval(100.0).contains(0.0));
    let counts = ClassCounts::new([(0, 100), (1, 9_900)]).unwrap();
    assert_close(
        &ends(interval(1e9)),
        &ends(counts.wilson_interval(&0, 0.95).unwrap()),
        1e-8,
    );
}

#[test]
fn a_count_below_the_false_positive_rate_still_has_an_interval() {
    let count = from_matrix([[400.0, 100.0], [50.0, 450.0]]).unwrap();
    let upper = |flagged| {
        let interval = from_tally(&count, &[flagged, 1e4 - flagged])
            .interval(&0, 0.95)
            .unwrap();
        assert_close(&ends(interval)[..2], &[0.0, 0.001 / 1.001], 1e-15);
        interval.upper()
    };
    assert!(0.0 < upper(500.0) && upper(500.0) < upper(900.0));
}

#[test]
fn the_estimate_gives_its_shift() {
    let found = from_tally(
        &from_matrix([[8.0, 2.0], [1.0, 9.0]]).unwrap(),
        &[135.0, 865.0],
    );
    let shift = found.shift(&Prevalence::uniform(0..2).unwrap()).unwrap();
    assert_close(
        &shift.apply_binary(&[0.7], &0).unwrap().to_vec(),
        &[0.109375],
        1e-14,
    );
}

#[test]
fn weights_equal_repeated_rows_in_every_form() {
    let (actual, validation) = gaussian::validation(2, 300, USUAL, 1);
    let new = new_rows(&[0.3, 0.7], 300, USUAL, 1);
    let (w, rows) = repeats(300);
    let long_actual: Vec<usize> = rows.iter().map(|&row| actual[row]).collect();
    let (long_validation, long_new) = (
        validation.select(Axis(0), &rows),
        new.select(Axis(0), &rows),
    );
    let interval = |found: Result<CountEstimate<usize>, Error>| {
        ends(found.unwrap().interval(&0, 0.9).unwrap())
    };

    let repeated = SoftAdjustedCount::fit(&long_actual, &long_validation).unwrap();
    let expected = interval(repeated.estimate(&long_new));
    for count in [
        SoftAdjustedCount::fit(Weighted::counts(&actual, &w), &validation),
        SoftAdjustedCount::fit_binary(&long_actual, long_validation.column(0), &0),
        SoftAdjustedCount::fit_binary(Weighted::counts(&actual, &w), validation.column(1), &1),
    ] {
        let count = count.unwrap();
        for found in [
            count.estimate(Weighted::counts(&new, &w)),
            count.estimate_binary(long_new.column(1), &1),
            count.estimate_binary(Weighted::counts(new.column(0), &w), &0),
        ] {
            assert_close(&interval(found), &expected, 1e-12);
        }
    }

    let weighted =
        AdjustedCount::fit(Weighted::counts(&actual, &w), &most_probable(&validation)).unwrap();
    let repeated = AdjustedCount::fit(&long_actual, &most_probable(&long_validation)).unwrap();
    assert_eq!(
        weighted
            .estimate(Weighted::counts(&most_probable(&new), &w))
            .unwrap(),
        repeated.estimate(&most_probable(&long_new)).unwrap()
    );
}

#[test]
fn the_bits_are_the_same_on_any_threads_and_layout() {
    let (actual, p) = gaussian::validation(3, 70_000, USUAL, 1);
    let estimate = |p: &Array2<f64>| {
        SoftAdjustedCount::fit(&actual, p)
            .unwrap()
            .estimate(p)
            .unwrap()
    };
    let expected = common::on_threads(1, || estimate(&p));
    for (threads, layout) in (2..).zip(common::layouts(&p)) {
        assert_eq!(common::on_threads(threads, || estimate(&layout)), expected);
    }
}

#[test]
fn faults_in_the_classes_are_named() {
    let count = AdjustedCount::fit(&["a", "b"], &["a", "b"]).unwrap();
    let error = count.estimate(&["a", "c"]).unwrap_err();
    assert!(matches!(error, Error::UnknownClass { class, .. } if class == "\"c\""));
    let error = from_matrix([[1.0, 1.0], [0.0, 0.0]]).unwrap_err();
    assert!(matches!(error, Error::MissingClass { class, .. } if class == "1"));
    let error = SoftAdjustedCount::fit(&[0, 1], &array![[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]]);
    assert!(matches!(error, Err(Error::ColumnMismatch { .. })));
    let many: Vec<u32> = (0..100_000).collect();
    assert!(matches!(
        AdjustedCount::fit(&many, &many),
        Err(Error::ClassCount { .. })
    ));
}

#[test]
fn the_ends_of_a_small_samples_interval_are_just_rejected() {
    let rates = [[0.7, 0.1, 0.2], [0.2, 0.6, 0.2], [0.05, 0.15, 0.8]];
    let sizes = [200.0, 300.0, 500.0];
    // What each prediction counts toward class 0: a mean of 1 in that class and 0 in the others.
    let votes = [1.5, -0.5, 0.0];
    let variances = [0, 1, 2].map(|k| {
        let square: f64 = (0..3).map(|j| rates[k][j] * votes[j] * votes[j]).sum();
        square - f64::from(k == 0)
    });
    let matrix = [0, 1, 2].map(|k| rates[k].map(|rate| rate * sizes[k]));
    let hard = from_matrix(matrix).unwrap();
    let actual: Vec<usize> = (0..9).map(|cell| cell / 3).collect();
    let outputs = Array2::from_shape_fn((9, 3), |(cell, j)| f64::from(cell % 3 == j));
    let soft =
        SoftAdjustedCount::fit(Weighted::counts(&actual, matrix.as_flattened()), &outputs).unwrap();

    let z2 = 1.959963984540054_f64.powi(2);
    // The shares 0.3, 0.2 and 0.5; then a count past the top, which leaves the others' mix open.
    for (tally, unconstrained, second) in [
        ([110.0, 90.0, 200.0], 0.3_f64, 2.0 / 7.0),
        ([320.0, 20.0, 60.0], 1.175, 0.5),
    ] {
        let softly = soft.estimate(Weighted::counts(&Array2::<f64>::eye(3), &tally));
        for (found, mistake) in [
            (from_tally(&hard, &tally), 4.0),
            (softly.unwrap(), 1.0 + variances[0].max(variances[1])),
        ] {
            let interval = found.interval(&0, 0.95).unwrap();
            assert_eq!(interval.upper() == 1.0, unconstrained > 1.0);
            for t in [interval.lower(), interval.upper()] {
                let q = [t, (1.0 - t) * second, (1.0 - t) * (1.0 - second)];
                let v = |k: usize| variances[k] + z2 / 2.0 * mistake / sizes[k];
                let new = t * (1.0 - t) + (0..3).map(|k| q[k] * v(k)).sum::<f64>();
                let validation: f64 = (0..3).map(|k| q[k] * q[k] * v(k) / sizes[k]).sum();
                let misfit = |t: f64| (t - unconstrained).powi(2);
                let worse = misfit(t) - misfit(unconstrained.min(1.0));
                if t < 1.0 {
                    assert_close(&[worse], &[z2 * (new / 400.0 + validation)], 1e-12);
                }
            }
        }
    }
}

#[test]
fn padding_may_carry_any_prediction() {
    let (actual, predicted) = ([0, 0, 1, 1, 1], [0, 1, 1, 1, -100]);
    let weights = [3.0, 1.0, 1.0, 1.0, 0.0];
    let count = AdjustedCount::fit(Weighted::counts(&actual, &weights), &predicted).unwrap();
    let estimate = count
        .estimate(Weighted::counts(&predicted, &weights))
        .unwrap();
    assert_close(
        estimate.prevalence().shares(),
        &[4.0 / 6.0, 2.0 / 6.0],
        1e-12,
    );
}
