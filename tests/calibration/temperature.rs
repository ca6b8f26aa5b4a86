use approx::{assert_abs_diff_eq, assert_relative_eq};
use counterweight::Error;
use counterweight::calibration::TemperatureScaling;
use counterweight::data::Weighted;
use ndarray::{Array1, Array2, Axis, arr1, array, s};
use rand::RngExt;

use crate::common;

pub(super) fn softmax(logits: &Array2<f64>) -> Array2<f64> {
    let e = logits.mapv(f64::exp);
    &e / &e.sum_axis(Axis(1)).insert_axis(Axis(1))
}

/// Logits, and classes drawn at a temperature of 2 with these biases.
pub(super) fn sample(rows: usize, biases: &[f64]) -> (Vec<usize>, Array2<f64>) {
    let logits = 3.0 * common::gaussian(rows, biases.len(), 1);
    let truth = softmax(&(&logits / 2.0 + arr1(biases)));
    let mut rng = common::rng(2);
    let draw = |row: ndarray::ArrayView1<f64>| {
        let mut left: f64 = rng.random();
        let is_drawn = |p: &f64| {
            left -= p;
            left < 0.0
        };
        row.iter().position(is_drawn).unwrap()
    };
    (truth.rows().into_iter().map(draw).collect(), logits)
}

pub(super) fn both() -> [TemperatureScaling<usize>; 2] {
    [false, true].map(|biases| TemperatureScaling::new().bias_corrected(biases))
}

#[test]
fn a_known_distortion_is_recovered() {
    let biases = [2.0, 0.0, -2.0];
    let (y, z) = sample(40_000, &biases);
    let fitted = both()[1].fit_logits(&y, &z).unwrap();
    assert_abs_diff_eq!(fitted.temperature(), 2.0, epsilon = 0.05);
    assert_abs_diff_eq!(fitted.biases(), &biases[..], epsilon = 0.05);
}

#[test]
fn biases_match_every_class_share() {
    let biases: Vec<f64> = (0..40).map(|class| f64::from(class) / 10.0).collect();
    let (y, z) = sample(4000, &biases);
    let z = z * 10.0;
    let p = both()[1].fit_logits(&y, &z).unwrap().apply(&z).unwrap();
    let counts = Array1::from_shape_fn(40, |k| y.iter().filter(|&&y| y == k).count() as f64);
    assert_abs_diff_eq!(p.sum_axis(Axis(0)), counts, epsilon = 1e-5);
}

#[test]
fn probabilities_and_rescaled_logits_give_the_same_answer() {
    let (y, z) = sample(300, &[1.0, 0.0, 0.0]);
    for scaling in both() {
        let expected = scaling.fit_logits(&y, &z).unwrap().apply(&z).unwrap();
        let p = softmax(&z);
        let found = scaling.fit(&y, &p).unwrap().apply(&p).unwrap();
        assert_abs_diff_eq!(found, expected, epsilon = 1e-10);
        for z in [&z * 1e-200, &z * 1e6, &z + 1e4] {
            let found = scaling.fit_logits(&y, &z).unwrap().apply(&z).unwrap();
            assert_abs_diff_eq!(found, expected, epsilon = 1e-10);
        }
    }
}

#[test]
fn integer_weights_equal_repeated_rows() {
    let (y, z) = sample(90, &[1.0, 0.0, 0.0]);
    let separable: Vec<usize> = (z.rows().into_iter())
        .map(|row| (0..3).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap())
        .collect();
    let w: Vec<f64> = (0..90).map(|row| f64::from(row % 4)).collect();
    let rows: Vec<usize> = (0..90).flat_map(|row| vec![row; row % 4]).collect();
    let p = softmax(&z);
    for (y, scaling) in [y, separable].iter().flat_map(|y| both().map(|s| (y, s))) {
        let y_repeated = arr1(y).select(Axis(0), &rows);
        let repeated = scaling.fit(&y_repeated, &p.select(Axis(0), &rows)).unwrap();
        let weighted = scaling.fit(Weighted::counts(y, &w), &p).unwrap();
        let (found, expected) = (weighted.apply(&p).unwrap(), repeated.apply(&p).unwrap());
        assert_abs_diff_eq!(found, expected, epsilon = 1e-8);
    }
}

#[test]
fn separable_rows_keep_half_a_row_of_doubt() {
    let y = [0, 0, 0, 1, 2];
    let p = Array2::from_shape_fn((5, 3), |(row, class)| f64::from(y[row] == class));
    for scaling in both() {
        for weight in [1.0, 0.2] {
            let fitted = scaling.fit(Weighted::counts(&y, &[weight; 5]), &p).unwrap();
            let calibrated = fitted.apply(&p).unwrap();
            let loss: f64 = (0..5).map(|row| -calibrated[[row, y[row]]].ln()).sum();
            assert_abs_diff_eq!(loss, 0.5, epsilon = 1e-8);
        }
    }
}

#[test]
fn an_exact_zero_for_the_actual_class_is_finite() {
    let p = array![
        [0.0_f64, 1.0],
        [0.96, 0.04],
        [0.9, 0.1],
        [0.04, 0.96],
        [0.1, 0.9]
    ];
    for scaling in both() {
        let fitted = scaling.fit(&[0, 0, 0, 1, 1], &p).unwrap();
        assert_eq!(fitted.floor(), Some(0.02));
        assert!((0.05..0.5).contains(&fitted.apply(&p).unwrap()[[0, 0]]));
    }
}

#[test]
fn masked_logits_do_not_disturb_the_fit() {
    let (y, z) = sample(500, &[0.0; 3]);
    let masked = |mask: f64| {
        let mut z = z.clone();
        (0..5).for_each(|row| z[[row, (y[row] + 1) % 3]] = mask);
        z
    };
    for scaling in both() {
        let expected = scaling.fit_logits(&y, &masked(-200.0)).unwrap();
        for mask in [f64::NEG_INFINITY, f64::from(f32::MIN), -1e9] {
            let fitted = scaling.fit_logits(&y, &masked(mask)).unwrap();
            assert_relative_eq!(fitted.temperature(), expected.temperature(), epsilon = 1e-8);
            assert_eq!(
                fitted.apply(&masked(mask)).unwrap()[[0, (y[0] + 1) % 3]],
                0.0
            );
        }
    }
}

#[test]
fn a_useless_model_is_flattened() {
    let y = [0, 0, 0, 1];
    let backwards = array![[0.2, 0.8], [0.3, 0.7], [0.4, 0.6], [0.9, 0.1]];
    for p in [backwards, Array2::from_elem((4, 2), 0.5)] {
        for (scaling, expected) in both().iter().zip([0.5, 0.75]) {
            let calibrated = scaling.fit(&y, &p).unwrap().apply(&p).unwrap();
            assert_abs_diff_eq!(calibrated.column(0), arr1(&[expected; 4]), epsilon = 1e-8);
        }
    }
}

#[test]
fn a_class_without_rows_must_be_declared() {
    let (y, p) = ([0, 2], array![[0.5, 0.3, 0.2], [0.4, 0.3, 0.3]]);
    let [plain, _] = both();
    let error = plain.fit(&y, &p).unwrap_err();
    assert!(error.to_string().contains("`classes`"));
    let fitted = plain.classes([0, 1, 2]).fit(&y, &p).unwrap();
    assert_eq!(fitted.classes(), [0, 1, 2]);
}

#[test]
fn absent_classes_leave_the_others_fit_and_keep_a_small_share() {
    let (mut y, z) = sample(400, &[1.0, 0.0, -1.0]);
    let wider = ndarray::concatenate![Axis(1), z, common::gaussian(400, 3, 7)];
    let biased = TemperatureScaling::new();
    let all = biased.clone().classes(0..6);
    let expected = biased.fit_logits(&y, &z).unwrap().apply(&z).unwrap();
    let p = all.fit_logits(&y, &wider).unwrap().apply(&wider).unwrap();
    let present = p.slice(s![.., ..3]);
    let among_present = &present / &present.sum_axis(Axis(1)).insert_axis(Axis(1));
    assert_abs_diff_eq!(among_present, expected, epsilon = 1e-9);
    assert_abs_diff_eq!(
        p.slice(s![.., 3..]).sum(),
        400.0 * 0.5 / 400.5,
        epsilon = 1e-9
    );

    // Two classes were seen once, so two rows' worth is kept for the unseen one.
    (y[0], y[1]) = (3, 4);
    let p = all.fit_logits(&y, &wider).unwrap().apply(&wider).unwrap();
    assert_abs_diff_eq!(p.column(5).sum(), 400.0 * 2.0 / 402.0, epsilon = 1e-9);

    // A class that the model all but rules out is not raised to that share.
    let mut faint = wider.clone();
    faint.column_mut(5).fill(-60.0);
    let p = all.fit_logits(&y, &faint).unwrap().apply(&faint).unwrap();
    assert!((1e-100..1e-6).contains(&p.column(5).sum()));

    let p = all.fit_logits(&[2; 400], &wider).unwrap().apply(&wider);
    assert_abs_diff_eq!(p.unwrap().column(2).sum(), 399.5, epsilon = 0.01);
}

#[test]
fn layout_and_threads_change_nothing() {
    let (y, z) = sample(20_000, &[1.0, 0.0, 0.0]);
    let run = |z: &Array2<f64>| both()[1].fit_logits(&y, z).unwrap().apply(z).unwrap();
    let expected = common::on_threads(1, || run(&z));
    for z in common::layouts(&z) {
        assert_eq!(common::on_threads(3, || run(&z)), expected);
    }
}

#[test]
fn biases_are_printed_when_there_are_any() {
    let (y, z) = ([0, 0, 0, 1], Array2::<f32>::zeros((4, 2)));
    let printed = both().map(|scaling| format!("{:.2}", scaling.fit_logits(&y, &z).unwrap()));
    let table = "temperature 1.00\nclass   bias\n0       0.55\n1      -0.55";
    assert_eq!(printed, ["temperature 1.00", table]);
}

#[test]
fn every_one_of_many_rows_is_scaled_in_its_place() {
    let (y, z) = sample(100, &[1.0, 0.0, 0.0]);
    let fitted = both()[1].fit_logits(&y, &z).unwrap();
    let z = common::gaussian(25_000, 3, 3);
    let expected = softmax(&(&z / fitted.temperature() + arr1(fitted.biases())));
    assert!(fitted.apply(&z).unwrap().abs_diff_eq(&expected, 1e-14));
    let error = fitted.apply(&array![[0.0, f64::INFINITY, 0.0]]);
    assert!(matches!(error, Err(Error::InvalidValue { .. })));
}

/// At the optimum, each class's mean probability is its share, and the mean logit is as predicted.
fn assert_optimal(y: &[usize], weights: &[f64], z: &Array2<f64>) {
    let fitted = both()[1]
        .fit_logits(Weighted::sampled(y, weights), z)
        .unwrap();
    assert!(!fitted.to_string().contains("flattened"), "{fitted}");
    let mut residuals = fitted.apply(z).unwrap();
    let mut totals = Array1::<f64>::zeros(z.ncols());
    for (row, (&class, &weight)) in y.iter().zip(weights).enumerate() {
        residuals[[row, class]] -= 1.0;
        residuals
            .row_mut(row)
            .mapv_inplace(|residual| weight * residual);
        totals[class] += weight;
    }
    let relative = residuals.sum_axis(Axis(0)) / &totals;
    assert_abs_diff_eq!(relative, Array1::zeros(z.ncols()), epsilon = 1e-6);
    assert_abs_diff_eq!((residuals * z).sum() / totals.sum(), 0.0, epsilon = 1e-8);
}

#[test]
fn many_classes_reach_the_optimum_however_they_are_confused() {
    const CLASSES: usize = 60;
    let y = Vec::from_iter((0..600).map(|row| row % CLASSES));
    let noise = common::gaussian(600, CLASSES, 4);
    let logits = |logit: &dyn Fn(usize, usize) -> f64| {
        Array2::from_shape_fn(noise.dim(), |(row, class)| logit(row, class))
    };
    let with_any = logits(&|row, k| noise[[row, k]] + 2.0 * f64::from(y[row] == k));
    // Ordered grades make the Hessian as ill-conditioned as a chain's.
    let with_neighbours = logits(&|row, k| -(k as f64 - y[row] as f64 - noise[[row, 0]]).powi(2));
    // Families that are never confused leave several directions free.
    let within_families =
        logits(&|row, k| with_any[[row, k]] - 1e4 * f64::from(y[row] / 6 != k / 6));
    let long_tailed = Vec::from_iter(y.iter().map(|&class| 0.9_f64.powi(class as i32)));
    for z in [&with_any, &with_neighbours, &within_families] {
        assert_optimal(&y, &[1.0; 600], z);
    }
    assert_optimal(&y, &long_tailed, &with_any);
}

#[test]
fn many_separable_classes_keep_half_a_row_of_doubt_on_any_threads() {
    let y = Vec::from_iter((0..1500).map(|row| row % 50));
    let mut z = common::gaussian(1500, 50, 5);
    (0..1500).for_each(|row| z[[row, y[row]]] += 9.0);
    let fit = |threads| common::on_threads(threads, || both()[1].fit_logits(&y, &z).unwrap());
    let fitted = fit(1);
    assert_eq!(fitted, fit(3));
    let p = fitted.apply(&z).unwrap();
    let loss: f64 = (0..1500).map(|row| -p[[row, y[row]]].ln()).sum();
    assert_abs_diff_eq!(loss, 0.5, epsilon = 1e-6);
}
