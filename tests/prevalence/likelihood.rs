//! The maximum-likelihood prevalence.

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::prevalence::{
    ClassCounts, LikelihoodEstimate, MaximumLikelihood, Prevalence, PriorShift, SoftAdjustedCount,
};
use ndarray::{Array1, Array2, Axis, array};
use rand::RngExt;

use super::gaussian::{self, USUAL, new_rows, one_rare};
use super::{assert_close, ends, repeats};
use crate::common;

fn uniform(classes: usize) -> Prevalence<usize> {
    Prevalence::uniform(0..classes).unwrap()
}

/// The optimum itself: each row stands for so many that no share is raised above 1e-15.
fn estimate(p: &Array2<f64>) -> LikelihoodEstimate<usize> {
    MaximumLikelihood::new()
        .estimate(
            Weighted::counts(p, &vec![1e20; p.nrows()]),
            &uniform(p.ncols()),
        )
        .unwrap()
}

/// g_k = mean_i L_ik / (L_i · q), for a uniform prior.
fn gradient(p: &Array2<f64>, shares: &[f64]) -> Array1<f64> {
    p.dot(&ndarray::arr1(shares)).recip().dot(p) / p.nrows() as f64
}

#[track_caller]
fn assert_optimal(p: &Array2<f64>, found: &LikelihoodEstimate<usize>) {
    let gradient = gradient(p, found.prevalence().shares());
    let gap = gradient.into_iter().fold(1.0, f64::max) - 1.0;
    assert!(found.gap() <= 1e-10);
    assert_close(&[found.gap()], &[gap], 1e-12);
}

#[test]
fn meets_its_bound_and_finds_the_truth() {
    let mut seed = 0;
    for classes in [2, 10] {
        for (separation, error) in [(0.3, 0.12), (USUAL, 0.02), (4.0, 0.01)] {
            for share in [0.3, 0.01, 0.001, 0.0] {
                seed += 1;
                let shares = one_rare(classes, share);
                let p = new_rows(&shares, 20_000, separation, seed);
                let found = estimate(&p);
                assert_optimal(&p, &found);
                assert_close(found.prevalence().shares(), &shares, error);
                assert!(found.iterations() <= 12, "{} steps", found.iterations());
            }
        }
    }
}

#[test]
fn agrees_with_em_run_to_convergence() {
    for (seed, shares) in [
        &[0.1, 0.9][..],
        &[0.0, 1.0],
        &[0.0, 0.2, 0.8],
        &one_rare(10, 0.0),
    ]
    .into_iter()
    .enumerate()
    {
        let p = new_rows(shares, 200, 1.5, seed as u64);
        let mut em = uniform(shares.len()).shares().to_vec();
        for _ in 0..5_000 {
            em = (gradient(&p, &em) * ndarray::arr1(&em)).to_vec();
        }
        assert_close(estimate(&p).prevalence().shares(), &em, 1e-8);
    }
}

#[test]
fn does_not_stop_early_on_a_million_rows_of_a_rare_class() {
    let p = new_rows(&[0.001, 0.999], 1_000_000, USUAL, 1);
    let rare = p.column(0).to_vec();
    let (mut low, mut high) = (0.0, 0.01);
    for _ in 0..30 {
        let q = f64::midpoint(low, high);
        let slope = |p: &f64| (2.0 * p - 1.0) / (q * p + (1.0 - q) * (1.0 - p));
        *(if rare.iter().map(slope).sum::<f64>() > 0.0 {
            &mut low
        } else {
            &mut high
        }) = q;
    }
    assert!(low > 0.0002 && high < 0.002);
    assert_close(&estimate(&p).prevalence().shares()[..1], &[low], 5e-8);
}

#[test]
fn converges_on_small_sparse_and_extreme_problems() {
    let mut rng = common::rng(1);
    let mut solved = 0;
    for case in 0..3_000 {
        let shape = (rng.random_range(1..40), rng.random_range(2..9));
        let sharpness = [0.01, 1.0, 10.0, 100.0][case % 4];
        let mut p = (common::gaussian(shape.0, shape.1, case as u64) * sharpness).exp();
        for mut row in p.rows_mut() {
            row /= row.sum();
            if case % 3 == 0 {
                row.mapv_inplace(|p| (p * 20.0).round());
                row /= row.sum();
            }
        }
        let weights = vec![1e20; shape.0];
        match MaximumLikelihood::new().estimate(Weighted::counts(&p, &weights), &uniform(shape.1)) {
            Ok(found) => {
                assert_optimal(&p, &found);
                solved += 1;
            }
            // Only rounding to twentieths can make classes tie.
            Err(error) => assert!(
                case % 3 == 0 && matches!(error, Error::NotIdentifiable { .. }),
                "{case}: {error}"
            ),
        }
    }
    assert!(solved > 2_500);
}

#[test]
fn converges_with_hundreds_of_classes_most_of_them_absent() {
    let mut shares = vec![0.0; 300];
    shares[..4].fill(0.25);
    let p = new_rows(&shares, 400, 3.0, 1);
    assert_optimal(&p, &estimate(&p));
}

#[test]
fn certain_rows_are_simply_counted() {
    // Thinning a large input passes over the only row of class 1.
    let class_of = |row| if row == 5 { 1 } else { 2 };
    let p = Array2::from_shape_fn((200_000, 3), |(row, k)| f64::from(k == class_of(row)));
    let found = estimate(&p);
    assert_close(&found.prevalence().shares()[..1], &[1e-15], 1e-20);
    assert_close(found.prevalence().shares(), &[0.0, 5e-6, 1.0 - 5e-6], 1e-14);
}

#[test]
fn the_prior_is_the_one_that_the_probabilities_are_calibrated_at() {
    let p = new_rows(&[0.1, 0.3, 0.6], 2_000, USUAL, 1);
    let found = estimate(&p);
    let prior = Prevalence::new([(0, 1e-9), (1, 0.9), (2, 0.1)]).unwrap();
    let moved = PriorShift::new(&uniform(3), &prior)
        .unwrap()
        .apply(&p)
        .unwrap();
    let again = MaximumLikelihood::new().estimate(&moved, &prior).unwrap();
    assert_close(
        again.prevalence().shares(),
        found.prevalence().shares(),
        1e-9,
    );

    // At the optimum, the corrected probabilities average to the estimate.
    let mean = again
        .shift()
        .apply(&moved)
        .unwrap()
        .mean_axis(Axis(0))
        .unwrap();
    assert_close(&mean.to_vec(), found.prevalence().shares(), 1e-9);
}

#[test]
fn a_flat_likelihood_is_not_identifiable() {
    let flat = |result: Result<_, Error>| matches!(result, Err(Error::NotIdentifiable { .. }));
    let prior = Prevalence::new([(0, 0.05), (1, 0.95)]).unwrap();
    let method = MaximumLikelihood::new();
    assert!(flat(method.estimate_binary(&[0.05_f64; 100], &prior, &0)));
    assert!(flat(method.estimate_binary(&[0.05_f32; 100], &prior, &0)));
    let twins = array![[0.4, 0.4, 0.2], [0.1, 0.1, 0.8], [0.45, 0.45, 0.1]];
    assert!(flat(method.estimate(&twins, &uniform(3))));

    // Twins that are both absent leave nothing open.
    let absent = array![[0.1, 0.1, 0.8], [0.0, 0.0, 1.0]];
    assert_close(
        estimate(&absent).prevalence().shares(),
        &[0.0, 0.0, 1.0],
        1e-14,
    );
}

#[test]
fn stopping_short_is_an_error() {
    let p = new_rows(&[0.01, 0.99], 2_000, USUAL, 1);
    let hurried = MaximumLikelihood::new().max_iterations(1);
    let error = hurried.estimate(&p, &uniform(2)).unwrap_err();
    assert!(matches!(error, Error::NotConverged { iterations: 1, gap, .. } if gap > 1e-10));
    let rough = MaximumLikelihood::new()
        .tolerance(0.01)
        .estimate(&p, &uniform(2));
    assert!(rough.unwrap().iterations() < estimate(&p).iterations());
}

#[test]
fn a_class_that_the_prior_rules_out_is_named() {
    let prior = Prevalence::new([("a", 0.0), ("b", 1.0)]).unwrap();
    let error = MaximumLikelihood::new().estimate(&array![[0.0, 1.0]], &prior);
    assert!(error.unwrap_err().to_string().contains("class \"a\""));
}

#[test]
fn weights_equal_repeated_rows_in_both_forms() {
    let p = new_rows(&[0.2, 0.8], 450, USUAL, 1);
    let (weights, rows) = repeats(450);
    let (actual, labelled) = gaussian::validation(2, 800, USUAL, 1);
    let interval = |found: LikelihoodEstimate<usize>| {
        let whole = ends(found.interval(&0, &actual, &labelled, 0.9).unwrap());
        let binary = found.interval_binary(&0, &actual, labelled.column(0), 0.9);
        assert_close(&ends(binary.unwrap()), &whole, 1e-12);
        whole
    };
    let (method, prior) = (MaximumLikelihood::new(), uniform(2));
    let expected = interval(method.estimate(&p.select(Axis(0), &rows), &prior).unwrap());
    for found in [
        method.estimate(Weighted::counts(&p, &weights), &prior),
        method.estimate_binary(Weighted::counts(p.column(0), &weights), &prior, &0),
        method.estimate_binary(Weighted::counts(p.column(1), &weights), &prior, &1),
        method.estimate_binary(&p.column(1).select(Axis(0), &rows), &prior, &1),
    ] {
        assert_close(&interval(found.unwrap()), &expected, 1e-9);
    }
    for scale in [1e-300, 1e290] {
        let found = method.estimate(
            Weighted::counts(&p, &(ndarray::arr1(&weights) * scale)),
            &prior,
        );
        assert_close(
            &found.unwrap().prevalence().shares()[..1],
            &expected[1..2],
            1e-9,
        );
    }
}

#[test]
fn a_row_without_weight_may_be_impossible() {
    let found = MaximumLikelihood::new().estimate_binary(
        Weighted::counts(&[0.1, 1.0], &[1e20, 0.0]),
        &uniform(2),
        &0,
    );
    assert_close(found.unwrap().prevalence().shares(), &[0.0, 1.0], 1e-14);
}

#[test]
fn the_bits_are_the_same_on_any_threads_and_layout() {
    let p = new_rows(&one_rare(3, 0.01), 120_000, USUAL, 1);
    let expected = common::on_threads(1, || estimate(&p));
    for (threads, layout) in (2..).zip(common::layouts(&p)) {
        assert_eq!(common::on_threads(threads, || estimate(&layout)), expected);
    }
    let single = MaximumLikelihood::new().estimate(&p.mapv(|p| p as f32), &uniform(3));
    assert_close(
        single.unwrap().prevalence().shares(),
        expected.prevalence().shares(),
        1e-6,
    );
}

#[test]
fn the_interval_of_a_perfect_model_is_wilsons() {
    let actual = gaussian::draw(&[0.03, 0.97], 200, 1);
    let certain = |actual: &[usize]| Vec::from_iter(actual.iter().map(|&k| f64::from(k == 0)));
    let found = MaximumLikelihood::new().estimate_binary(&certain(&actual), &uniform(2), &0);
    let labelled = Vec::from_iter((0..800_000).map(|row| row % 2));
    let interval = found
        .unwrap()
        .interval_binary(&0, &labelled, &certain(&labelled), 0.95);
    let wilson = ClassCounts::from_labels(&actual)
        .unwrap()
        .wilson_interval(&0, 0.95);
    assert_close(&ends(interval.unwrap()), &ends(wilson.unwrap()), 1e-5);
}

#[test]
fn the_intervals_rows_must_have_the_estimates_classes() {
    let found = estimate(&array![[0.8, 0.2], [0.3, 0.7]]);
    let error = |actual: &[usize]| {
        found
            .interval_binary(&0, actual, &[0.8, 0.3], 0.95)
            .unwrap_err()
    };
    assert!(matches!(error(&[0, 0]), Error::MissingClass { .. }));
    assert!(matches!(error(&[0, 2]), Error::UnknownClass { .. }));
    assert!(matches!(error(&[0, 1, 1]), Error::LengthMismatch { .. }));
}

#[test]
fn classes_with_next_to_no_weight_do_not_make_it_flat() {
    let (p, weights) = (Array2::<f64>::eye(3), [1e20, 1e-180, 1e-180]);
    let found = MaximumLikelihood::new().estimate(Weighted::counts(&p, &weights), &uniform(3));
    assert_close(
        found.unwrap().prevalence().shares(),
        &[1.0, 0.0, 0.0],
        1e-10,
    );
}

#[test]
fn the_interval_is_the_soft_counts_near_the_estimate() {
    let (actual, labelled) = gaussian::validation(3, 900, 2.0, 1);
    let p = new_rows(&[0.1, 0.3, 0.6], 2_000, 2.0, 1);
    let found = MaximumLikelihood::new().estimate(&p, &uniform(3)).unwrap();
    let blend = found
        .prevalence()
        .iter()
        .map(|(&k, share)| (k, 0.9 * share + 0.1 / 3.0));
    let shift = PriorShift::new(&uniform(3), &Prevalence::new(blend).unwrap()).unwrap();
    let count = SoftAdjustedCount::fit(
        Weighted::counts(&actual, &[0.5; 900]),
        &shift.apply(&labelled).unwrap(),
    )
    .unwrap();
    let counted = count.estimate(&shift.apply(&p).unwrap()).unwrap();
    for class in 0..3 {
        let [lower, _, upper] = ends(counted.interval(&class, 0.95).unwrap());
        let interval = found.interval(&class, &actual, &labelled, 0.95).unwrap();
        assert_close(
            &ends(interval),
            &[lower, found.prevalence().shares()[class], upper],
            1e-9,
        );
    }
}

#[test]
fn a_weak_model_is_not_taken_for_a_useless_one() {
    let (p, weights) = ([0.5001, 0.4999], [0.49995, 0.50005]);
    let found =
        MaximumLikelihood::new().estimate_binary(Weighted::counts(&p, &weights), &uniform(2), &0);
    assert_close(found.unwrap().prevalence().shares(), &[0.25, 0.75], 1e-3);
}

#[test]
fn the_most_iterations_allowed_are_ten_thousand() {
    let within = |steps| {
        let method = MaximumLikelihood::new().max_iterations(steps);
        method.estimate_binary(&[0.8, 0.3], &uniform(2), &0)
    };
    assert!(within(10_000).is_ok() && within(10_001).is_err());
}
