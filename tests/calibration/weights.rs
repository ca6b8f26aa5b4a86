//! Counts are the rows repeated, and sampling weights have no scale.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use counterweight::calibration::{Beta, Isotonic, Platt, TemperatureScaling};
use counterweight::cost::CostMatrix;
use counterweight::data::Weighted;
use counterweight::metrics::Guarantee;
use counterweight::pipeline::{MulticlassPolicy, Policy};
use counterweight::{Error, Result};
use ndarray::{Array1, Axis, concatenate};
use rand::RngExt;

use super::defaults::costs;
use super::simulated::{columns, draw, log_loss, sigmoid};
use crate::common;

/// What every calibrator and policy that is fitted to the scores `p` makes of `new` ones.
fn curves(y: Weighted<'_, bool>, p: &Array1<f64>, new: &Array1<f64>) -> Result<[Array1<f64>; 7]> {
    let matrix = CostMatrix::from_fn([false, true], [false, true], |a, b| f64::from(a != b))?;
    let temperature = TemperatureScaling::new().fit(y, &columns(p))?;
    let multiclass = MulticlassPolicy::fit(y, &columns(p), &matrix)?;
    Ok([
        Platt::fit(y, p, &true)?.apply(new)?,
        Platt::fit_scores(y, p, &true)?.apply(new)?,
        Beta::fit(y, p, &true)?.apply(new)?,
        Isotonic::fit(y, p, &true)?.apply(new)?,
        temperature.apply(&columns(new))?.column(1).to_owned(),
        multiclass
            .probabilities(&columns(new))?
            .column(1)
            .to_owned(),
        Policy::fit(y, p, &true, costs())?.probabilities(new)?,
    ])
}

#[track_caller]
fn assert_same(found: Result<[Array1<f64>; 7]>, expected: &[Array1<f64>; 7]) {
    for (found, expected) in found.unwrap().iter().zip(expected) {
        assert_abs_diff_eq!(found, expected, epsilon = 1e-8);
    }
}

/// A negative and a positive row for each of ten scores, with counts that no line fits.
fn aggregated(cases: f64) -> (Array1<bool>, Array1<f64>, Array1<f64>, [f64; 10]) {
    let rates = [0.02, 0.02, 0.02, 0.3, 0.3, 0.3, 0.3, 0.3, 0.9, 0.9];
    let y = Array1::from_shape_fn(20, |row| row % 2 == 1);
    let p = Array1::from_shape_fn(20, |row| sigmoid((row / 2) as f64 / 2.0 - 3.0));
    let share = |row: usize| {
        if y[row] {
            rates[row / 2]
        } else {
            1.0 - rates[row / 2]
        }
    };
    let counts = Array1::from_shape_fn(20, |row| (cases * share(row)).round());
    (y, p, counts, rates)
}

fn repeats(counts: &Array1<f64>) -> Vec<usize> {
    (0..counts.len())
        .flat_map(|row| vec![row; counts[row] as usize])
        .collect()
}

#[test]
fn counts_give_the_fit_of_the_rows_repeated() {
    for cases in [3.0, 30.0, 1000.0] {
        let (y, p, counts, _) = aggregated(cases);
        let rows = repeats(&counts);
        let repeated = curves(
            (&y.select(Axis(0), &rows)).into(),
            &p.select(Axis(0), &rows),
            &p,
        );
        assert_same(
            curves(Weighted::counts(&y, &counts), &p, &p),
            &repeated.unwrap(),
        );
    }
}

#[test]
fn large_counts_bear_out_a_shape_that_twenty_sampled_rows_do_not() {
    for cases in [1e3, 1e9, 1e200] {
        let (y, p, weights, rates) = aggregated(cases);
        let worst = |y| {
            let found = Policy::fit(y, &p, &true, costs())
                .unwrap()
                .probabilities(&p)
                .unwrap();
            (0..20)
                .map(|row| (found[row] - rates[row / 2]).abs())
                .fold(0.0, f64::max)
        };
        assert!(worst(Weighted::counts(&y, &weights)) < 0.04);
        assert!(worst(Weighted::sampled(&y, &weights)) > 0.15);
    }
}

#[test]
fn sampling_weights_give_one_fit_at_any_scale() {
    for (rows, positives) in [(60, 6), (600, 100)] {
        let (y, z) = draw(rows, positives, 1.5, 1);
        let p = z.mapv(|z| sigmoid((3.0 * z).round()));
        let weights = Array1::from_shape_fn(rows, |row| (row % 7) as f64);
        let expected = curves(Weighted::sampled(&y, &weights), &p, &p).unwrap();
        let unweighted = curves((&y).into(), &p, &p).unwrap();
        for scale in [1e-200, 0.37, 1e6, 1e200] {
            assert_same(
                curves(Weighted::sampled(&y, &(&weights * scale)), &p, &p),
                &expected,
            );
            assert_same(
                curves(Weighted::sampled(&y, &vec![scale; rows]), &p, &p),
                &unweighted,
            );
        }
    }
}

/// One negative row in 50 is kept, and the model is too sure.
#[test]
fn a_case_control_sample_is_calibrated_for_its_population() {
    let (mut shares, mut losses) = ([0.0; 7], [0.0; 7]);
    let said = |z: &Array1<f64>| z.mapv(|z| sigmoid(2.0 * z + 3.0));
    let (new_y, new) = draw(10_000, 200, 1.5, 100);
    let least = log_loss(&new_y, &new.mapv(sigmoid));
    for seed in 0..20 {
        let (y, z) = draw(5000, 100, 1.5, seed);
        let weights = Array1::from_shape_fn(5000, |row| match row {
            ..100 => 1.0,
            _ => 50.0 * f64::from(row % 50 == 0),
        });
        let both = said(&concatenate![Axis(0), z, new]);
        let all = curves(Weighted::sampled(&y, &weights), &said(&z), &both);
        for (at, p) in all.unwrap().iter().enumerate() {
            let (fitted, p) = p.view().split_at(Axis(0), 5000);
            shares[at] += fitted.dot(&weights) / weights.sum() / 20.0;
            losses[at] += log_loss(&new_y, &p.to_owned()) / least / 20.0;
        }
    }
    for (at, share) in shares.into_iter().enumerate() {
        // Isotonic regression adds half an unseen negative row, of weight 50, to its highest step.
        let least = 0.02 - if at == 3 { 25.0 / 5000.0 } else { 0.0002 };
        assert!((least..0.0202).contains(&share), "{shares:?}");
    }
    // The others are not lines in the log odds, and 98 negative rows leave their ends loose.
    assert!([0, 4, 5, 6].iter().all(|&line| losses[line] < 1.05));
}

#[test]
fn a_few_heavy_rows_are_not_proof_of_backward_scores() {
    let (y, p, weights) = (
        [true, true, false, false],
        [0.2, 0.3, 0.6, 0.7],
        [1e3, 2e3, 3e3, 4e3],
    );
    let p = Array1::from(p.to_vec());
    assert!(curves(Weighted::sampled(&y, &weights), &p, &p).is_ok());
    let counted = curves(Weighted::counts(&y, &weights), &p, &p);
    assert!(counted.unwrap_err().to_string().contains("backwards"));
}

#[test]
fn a_guarantee_on_counts_is_that_on_the_rows_repeated() {
    let (y, p, counts, _) = aggregated(300.0);
    let rows = repeats(&counts);
    let (all_y, all_p) = (y.select(Axis(0), &rows), p.select(Axis(0), &rows));
    for promise in [
        Guarantee::recall(0.9),
        Guarantee::false_positive_rate(0.2),
        Guarantee::precision(0.8),
    ] {
        let found = Policy::fit(Weighted::counts(&y, &counts), &p, &true, promise).unwrap();
        let expected = Policy::fit(&all_y, &all_p, &true, promise).unwrap();
        assert_eq!(found.threshold(), expected.threshold());
        assert_eq!(found.to_string(), expected.to_string());
        assert!(Policy::fit(Weighted::counts(&y, &(&counts + 0.5)), &p, &true, promise).is_err());
    }
}

#[test]
fn an_exact_guarantee_needs_equal_sampling_weights_among_its_rows() {
    let (y, z) = draw(1000, 200, 2.0, 1);
    let (p, mut rng) = (z.mapv(sigmoid), common::rng(2));
    let (recall, alarms) = (Guarantee::recall(0.9), Guarantee::false_positive_rate(0.1));
    for (side, kept, weighted) in [(true, recall, alarms), (false, alarms, recall)] {
        let weight = |&y: &bool| {
            if y == side {
                1e3
            } else {
                rng.random_range(1.0..1e4)
            }
        };
        let weights: Array1<f64> = y.iter().map(weight).collect();
        let fit = |promise| Policy::fit(Weighted::sampled(&y, &weights), &p, &true, promise);
        let (found, plain) = (
            fit(kept).unwrap(),
            Policy::fit(&y, &p, &true, kept).unwrap(),
        );
        assert_eq!(found.threshold(), plain.threshold());
        let share = weights.iter().take(200).sum::<f64>() / weights.sum();
        assert_relative_eq!(found.prevalence().shares()[1], share, max_relative = 1e-12);
        assert!(fit(weighted).unwrap().to_string().contains("approximately"));
    }
    // Ten positive rows prove nothing, however many they stand for.
    let weights = Array1::from_shape_fn(1000, |row| 1e3 * f64::from(row >= 190));
    let few = Policy::fit(Weighted::sampled(&y, &weights), &p, &true, recall);
    assert!(matches!(few, Err(Error::TooFewRows { found: 10, .. })));
}

#[test]
fn a_class_without_weight_is_named() {
    let y = Weighted::sampled(&["ok", "fraud"], &[1.0, 0.0]);
    let error = Policy::fit(y, &[0.1, 0.9], &"fraud", costs()).unwrap_err();
    assert!(matches!(error, Error::MissingClass { class, .. } if class == "\"fraud\""));
}
