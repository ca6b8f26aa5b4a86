//! `LocalCaseControl`.

use approx::assert_abs_diff_eq;
use counterweight::pipeline::{Classifier, Learner, Logistic, LogisticModel, Training};
use counterweight::resampling::{KeyedSampler, LocalCaseControl};
use ndarray::{Array1, Array2, Axis, s};
use rand::RngExt;

use super::assert_binomial;
use crate::common;

#[test]
fn the_offset_is_the_log_ratio_of_the_chances() {
    const ROWS: usize = 10_000;
    for (scale, pilot, chances) in [
        (1.0, 0.1, [0.1, 0.9]),
        (0.5, 0.8, [0.4, 0.1]),
        (4.0, 0.1, [0.4, 1.0]),
        (1.0, 0.0, [1e-9, 1.0]),
        (1.0, 1.0, [1.0, 1e-9]),
    ] {
        let sampler = LocalCaseControl::new(1).scale(scale);
        let expected = f64::ln(chances[1] / chances[0]);
        for (is_positive, chance) in [false, true].into_iter().zip(chances) {
            let keep = |id| sampler.keep(is_positive, pilot, id).unwrap();
            let offsets: Vec<f64> = (0..ROWS as u64).filter_map(keep).collect();
            assert_binomial(offsets.len(), ROWS, chance);
            assert!(offsets.iter().all(|found| (found - expected).abs() < 1e-12));
        }
        // Bayes' rule gives what a perfect model of the kept rows says where the truth is 0.3.
        let said = 0.3 * chances[1] / (0.3 * chances[1] + 0.7 * chances[0]);
        assert_abs_diff_eq!(sampler.correct(said, pilot).unwrap(), 0.3, epsilon = 1e-6);
        for sure in [0.0, 1.0] {
            assert_eq!(sampler.correct(sure, pilot).unwrap(), sure);
        }
    }
}

#[test]
fn refuses_what_is_no_probability_or_scale() {
    let sampler = LocalCaseControl::new(1);
    for bad in [-0.1, f64::INFINITY, f64::NAN] {
        for (error, name) in [
            (sampler.keep(true, bad, 0).err(), "`pilot`"),
            (sampler.correct(bad, 0.5).err(), "`said`"),
            (sampler.scale(bad).keep(true, 0.5, 0).err(), "`scale`"),
        ] {
            assert!(error.unwrap().to_string().starts_with(name));
        }
    }
}

fn positive_column(model: &LogisticModel, x: &Array2<f64>) -> Array1<f64> {
    let p = model.probabilities(x.view()).unwrap();
    p.column(1).to_owned()
}

/// The truth is known here, so each model's loss is measured against it with no noise from labels.
#[test]
fn beats_uniform_undersampling_and_is_calibrated() {
    const ROWS: usize = 12_000;
    const PILOT_ROWS: usize = 2000;
    let x = common::gaussian(ROWS, 6, 1);
    let truth =
        (x.slice(s![.., ..2]).sum_axis(Axis(1))).mapv(|s| 1.0 / (1.0 + (7.0 - 3.0 * s).exp()));
    let learner = Logistic::new().penalty(1e-3);
    let (mut local_loss, mut uniform_loss) = (0.0, 0.0);
    let mut bins = [(0.0, 0.0); 3];
    for seed in 0..4 {
        let mut rng = common::rng(seed);
        let y = truth.mapv(|p| rng.random_bool(p));
        let select = |rows: &[usize]| (x.select(Axis(0), rows), y.select(Axis(0), rows));
        let train = |rows: &[usize]| {
            let (x, y) = select(rows);
            learner.fit(&Training::new(&x, &y).unwrap()).unwrap()
        };
        let pilot = positive_column(&train(&Vec::from_iter(0..PILOT_ROWS)), &x);

        let sampler = LocalCaseControl::new(seed);
        let keep = |row| Some((row, sampler.keep(y[row], pilot[row], row as u64).unwrap()?));
        let (kept, offsets): (Vec<usize>, Vec<f64>) = (PILOT_ROWS..ROWS).filter_map(keep).unzip();
        let (x_kept, y_kept) = select(&kept);
        let rows = Training::new(&x_kept, &y_kept).unwrap();
        let local = positive_column(
            &learner.fit_with_offsets(&rows, &offsets, &true).unwrap(),
            &x,
        );
        let mut corrected = positive_column(&train(&kept), &x);
        corrected.zip_mut_with(&pilot, |p, &pilot| *p = sampler.correct(*p, pilot).unwrap());
        // The pilot is linear, so the two ways are one model but for the penalty.
        assert_abs_diff_eq!(local, corrected, epsilon = 1e-3);
        for (&p, &truth) in local.iter().zip(&truth) {
            let bin = &mut bins[[0.1, 0.5].partition_point(|&edge| edge < p)];
            *bin = (bin.0 + p, bin.1 + truth);
        }

        // As many rows, half from each class.
        let positives = y.iter().filter(|&&y| y).count();
        let rate = |rows: usize| (kept.len() as f64 / 2.0 / rows as f64).min(1.0);
        let rates = [(true, rate(positives)), (false, rate(ROWS - positives))];
        let sampler = KeyedSampler::new(rates, seed).unwrap();
        let keeps = |&row: &usize| sampler.keeps(&y[row], row as u64).unwrap();
        let said = positive_column(&train(&Vec::from_iter((0..ROWS).filter(keeps))), &x);
        let uniform = sampler.correction().apply_binary(&said, &true).unwrap();
        local_loss += (local - &truth).pow2().sum();
        uniform_loss += (uniform - &truth).pow2().sum();
    }
    assert!(
        local_loss < 0.5 * uniform_loss,
        "{local_loss} {uniform_loss}"
    );
    // One sample of a few hundred rows is noisy, so the bins pool them all.
    let ratios = bins.map(|(said, actual)| said / actual);
    assert!(ratios.iter().all(|r| (0.8..1.25).contains(r)), "{ratios:?}");
}
