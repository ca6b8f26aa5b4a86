//! `LocalCaseControl`.

use approx::assert_abs_diff_eq;
use counterweight::data::Weighted;
use counterweight::pipeline::{Classifier, Learner, Logistic, LogisticModel, Training};
use counterweight::resampling::{KeyedSampler, LocalCaseControl};
use ndarray::{Array1, Array2, Axis, s};
use rand::RngExt;

use super::assert_binomial;
use crate::common;

#[test]
fn offsets_and_weights_follow_from_the_chances() {
    const ROWS: usize = 10_000;
    for (scale, pilot, chances) in [
        (1.0, 0.1, [0.1, 0.9]),
        (0.5, 0.8, [0.4, 0.1]),
        (4.0, 0.1, [0.4, 1.0]),
        (1.0, 0.0, [1e-3, 1.0]),
        (1.0, 1.0, [1.0, 1e-3]),
    ] {
        let sampler = LocalCaseControl::new(1).scale(scale);
        let expected = f64::ln(chances[1] / chances[0]);
        for (is_positive, chance) in [false, true].into_iter().zip(chances) {
            let keep = |id| sampler.keep(is_positive, pilot, id).unwrap();
            let offsets: Vec<f64> = (0..ROWS as u64).filter_map(keep).collect();
            assert_binomial(offsets.len(), ROWS, chance);
            assert!(offsets.iter().all(|found| (found - expected).abs() < 1e-12));
            let weight = sampler.weight(is_positive, pilot).unwrap();
            assert_abs_diff_eq!(weight * chance, 1.0, epsilon = 1e-12);
        }
    }
}

#[test]
fn refuses_what_is_no_probability_or_scale() {
    let sampler = LocalCaseControl::new(1);
    for bad in [-0.1, f64::INFINITY, f64::NAN] {
        for (error, name) in [
            (sampler.keep(true, bad, 0).err(), "`pilot`"),
            (sampler.weight(true, bad).err(), "`pilot`"),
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

/// The pilots are one split, a constant, and one that is sure and wrong.
#[test]
fn weights_give_the_model_of_all_rows_for_any_pilot() {
    const ROWS: usize = 100_000;
    let x = common::gaussian(ROWS, 1, 2);
    type Curve = fn(f64) -> f64;
    let linear: Curve = |v| 2.0 * v - 4.0;
    let curved: Curve = |v| v + 0.6 * v * v - 4.5;
    let cases: [(Curve, Curve); 3] = [
        (linear, |v| if v > 1.0 { 0.3 } else { 0.02 }),
        (curved, |_| 0.05),
        (linear, |v| if v > 0.0 { 0.1 } else { 0.0 }),
    ];
    let slope_and_level = |rows: Training<'_, f64, bool>| {
        let model = Logistic::new().penalty(1e-3).fit(&rows).unwrap();
        let p = positive_column(&model, &ndarray::array![[0.0], [1.0]]);
        let logits = p.mapv(|p| (p / (1.0 - p)).ln());
        [logits[1] - logits[0], logits[1]]
    };
    for (seed, (truth, pilot)) in (0..).zip(cases) {
        let mut rng = common::rng(seed);
        let y = (x.column(0)).mapv(|v| rng.random_bool(1.0 / (1.0 + (-truth(v)).exp())));
        let sampler = LocalCaseControl::new(seed);
        let (mut kept, mut weights) = (Vec::new(), Vec::new());
        for (row, (&v, &y)) in x.iter().zip(&y).enumerate() {
            if sampler.keep(y, pilot(v), row as u64).unwrap().is_some() {
                kept.push(row);
                weights.push(sampler.weight(y, pilot(v)).unwrap());
            }
        }
        let (x_kept, y_kept) = (x.select(Axis(0), &kept), y.select(Axis(0), &kept));
        let sample = Training::new(&x_kept, Weighted::sampled(&y_kept, &weights)).unwrap();
        let found = slope_and_level(sample);
        let expected = slope_and_level(Training::new(&x, &y).unwrap());
        assert!(kept.len() < ROWS / 7);
        assert_abs_diff_eq!(found[..], expected[..], epsilon = 0.1);
    }
}
