use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{AucComparison, BinaryCounts, Ranking, Rate};
use proptest::prelude::*;
use rand::RngExt;

use super::sample::{all_close, close, credit, pairwise_auc, sample, side};
use crate::common::{cases, gaussian, rng};

/// DeLong's covariance of two models' AUCs, from every pair of rows.
fn covariance(actual: &[bool], first: &[f64], second: &[f64]) -> f64 {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let of_side = |positive: bool| {
        let centered = |scores: &[f64]| {
            let others = side(actual, scores, !positive);
            let place = |own| {
                mean(&Vec::from_iter(
                    others.iter().map(|&other| credit(own, other)),
                ))
            };
            let placed = Vec::from_iter(side(actual, scores, positive).into_iter().map(place));
            Vec::from_iter(placed.iter().map(|placement| placement - mean(&placed)))
        };
        let (a, b) = (centered(first), centered(second));
        a.iter().zip(&b).map(|(a, b)| a * b).sum::<f64>() / (a.len() * (a.len() - 1)) as f64
    };
    of_side(true) + of_side(false)
}

#[test]
fn delong_with_ties_matches_proc() -> Result<(), Error> {
    let actual = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1];
    let scores = [0.1, 0.2, 0.3, 0.4, 0.4, 0.7, 0.4, 0.6, 0.8, 0.9];
    let (ranking, variance) = (Ranking::new(&actual, &scores, &1)?, 0.01261574074_f64);
    assert_eq!(ranking.roc_auc(), 0.875);
    close(ranking.roc_auc_variance()?, variance);

    let z = 1.959963984540054;
    let factor = (z * variance.sqrt() / (0.875 * 0.125)).exp();
    let ends = [7.0 / factor, 7.0 * factor].map(|odds| odds / (1.0 + odds));
    let interval = ranking.roc_auc_interval(0.95)?;
    close(interval.lower(), ends[0]);
    assert!(interval.upper() >= ends[1] - 1e-9);

    // A constant model has no variance, so the difference has that of the other.
    let comparison = AucComparison::new(&actual, &scores, &[0.0_f32; 10], &1)?;
    close(comparison.standard_error(), variance.sqrt());
    assert!(comparison.interval(0.95)?.lower() < 0.375 - z * variance.sqrt());
    let reversed = AucComparison::new(&actual, &[0.0_f32; 10], &scores, &1)?;
    assert_eq!(reversed.z(), comparison.z().map(|z| -z));
    // The p-value is the level at which the interval just reaches 0.
    close(
        comparison
            .interval(1.0 - comparison.p_value().unwrap())?
            .lower(),
        0.0,
    );
    Ok(())
}

#[test]
fn no_interval_claims_certainty() -> Result<(), Error> {
    let actual = [0, 0, 0, 1, 1];
    let undefined = |result| matches!(result, Err(Error::Undefined { .. }));
    for scores in [[1., 2., 3., 4., 5.], [5., 4., 3., 2., 1.], [1.; 5]] {
        let interval = Ranking::new(&actual, &scores, &1)?.roc_auc_interval(0.95)?;
        assert!(interval.upper() - interval.lower() > 0.5);
    }
    assert!(undefined(
        Ranking::new(&[0, 1, 0], &[1., 2., 3.], &1)?.roc_auc_interval(0.95)
    ));
    assert!(undefined(
        BinaryCounts::new(0., 0., 1., 1.)?.interval(Rate::Precision, 0.95)
    ));

    let same = AucComparison::new(&actual, &[1., 4., 2., 3., 5.], &[0., 8., 1., 2., 9.], &1)?;
    assert_eq!((same.difference(), same.p_value()), (0.0, None));
    assert!(same.interval(0.95)?.upper() > 0.3);
    Ok(())
}

#[test]
fn intervals_cover_and_the_test_keeps_its_size() -> Result<(), Error> {
    // Unit normals one apart have an AUC of Φ(1 / √2).
    let (truth, runs) = (0.7602499389065233, 2000);
    let actual: Vec<bool> = (0..330).map(|row| row < 30).collect();
    let shift: ndarray::Array1<f64> = actual.iter().map(|&y| f64::from(y)).collect();
    let (mut covered, mut rejected) = (0, 0);
    for seed in 0..runs {
        let noise = gaussian(actual.len(), 3, seed);
        let model = |own| 0.8 * &noise.column(0) + 0.6 * &noise.column(own) + &shift;
        let interval = Ranking::new(&actual, &model(1), &true)?.roc_auc_interval(0.95)?;
        covered += u32::from(interval.contains(truth));
        let comparison = AucComparison::new(&actual, &model(1), &model(2), &true)?;
        rejected += u32::from(comparison.p_value().unwrap() < 0.05);
    }
    assert!((1900..=1970).contains(&covered), "{covered} covered");
    assert!((20..=100).contains(&rejected), "{rejected} rejected");
    Ok(())
}

#[test]
fn the_auc_interval_covers_with_few_positives() -> Result<(), Error> {
    // Positives lie `shift` above the negatives, but a share of them is undetectable.
    for (positives, shift, hidden, truth) in [
        (10, 1.0, 0.0, 0.7602499389065233),
        (10, 3.0, 0.0, 0.9830525732376554),
        (20, 9.0, 0.1, 0.95),
    ] {
        let actual: Vec<bool> = (0..positives + 100).map(|row| row < positives).collect();
        let (mut rng, mut covered) = (rng(1), 0);
        for seed in 0..600 {
            let mut scores = gaussian(1, actual.len(), seed).row(0).to_vec();
            for score in &mut scores[..positives] {
                *score += if rng.random_bool(hidden) { 0.0 } else { shift };
            }
            let interval = Ranking::new(&actual, &scores, &true)?.roc_auc_interval(0.95)?;
            covered += u32::from(interval.contains(truth));
        }
        assert!(covered >= 558, "{covered} of 600 at an AUC of {truth}");
    }
    Ok(())
}

#[test]
fn the_auc_interval_has_width_when_the_classes_are_separated() -> Result<(), Error> {
    let scores: Vec<f64> = (0..60).map(f64::from).collect();
    let actual: Vec<bool> = (0..60).map(|row| row >= 40).collect();
    let interval = |positive| Ranking::new(&actual, &scores, &positive)?.roc_auc_interval(0.95);
    let (perfect, reversed) = (interval(true)?, interval(false)?);
    // With a share s of 20 positives undetectable, s² / 4 = z² s (1/3 − s / 4) / 20 at the end.
    let z_squared = 3.841458820694124;
    let share = 4.0 / 3.0 * z_squared / (20.0 + z_squared);
    all_close(
        &[perfect.lower(), perfect.upper()],
        &[1.0 - share / 2.0, 1.0],
    );
    all_close(&[reversed.lower(), reversed.upper()], &[0.0, share / 2.0]);

    // Newcombe's end, for equal scores: (θ − 1/2)² = z² V(θ).
    let end = Ranking::new(&actual, &[0.0; 60], &true)?
        .roc_auc_interval(0.95)?
        .upper();
    let shape = (1.0 - end) / (2.0 - end) + end / (1.0 + end);
    close(
        (end - 0.5).powi(2),
        z_squared * end * (1.0 - end) * (1.0 + 29.0 * shape) / 800.0,
    );
    Ok(())
}

#[test]
fn the_auc_interval_nears_delongs_on_many_rows() -> Result<(), Error> {
    let actual: Vec<bool> = (0..5000).map(|row| row < 1000).collect();
    let shift: ndarray::Array1<f64> = actual.iter().map(|&y| f64::from(y)).collect();
    let ranking = Ranking::new(&actual, &(&gaussian(5000, 1, 0).column(0) + &shift), &true)?;
    let interval = ranking.roc_auc_interval(0.95)?;
    let plain = 2.0 * 1.959963984540054 * ranking.roc_auc_variance()?.sqrt();
    assert!((0.999..1.1).contains(&((interval.upper() - interval.lower()) / plain)));
    Ok(())
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn delong_matches_its_definition_on_repeated_rows(s in sample()) {
        let r = s.repeated();
        let covariance = |first, second| covariance(&r.actual, first, second);
        close(s.ranking().roc_auc_variance()?, covariance(&r.p, &r.p));

        let variance = covariance(&r.p, &r.p) + covariance(&r.q, &r.q) - 2.0 * covariance(&r.p, &r.q);
        for comparison in [
            AucComparison::new(Weighted::counts(&s.actual, &s.weights), &s.p, &s.q, &true)?,
            AucComparison::new(&r.actual, &r.p, &r.q, &true)?,
        ] {
            close(comparison.standard_error().powi(2), variance);
            close(comparison.first(), pairwise_auc(&r.actual, &r.p));
            close(comparison.second(), pairwise_auc(&r.actual, &r.q));
        }
    }
}

#[test]
fn an_interval_keeps_its_level() -> Result<(), Error> {
    let ranking = Ranking::new(&[1, 0, 1, 0], &[0.9, 0.8, 0.7, 0.1], &1)?;
    assert_eq!(ranking.roc_auc_interval(0.8)?.level(), 0.8);
    Ok(())
}
