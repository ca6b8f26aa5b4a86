//! Confident models, impossible rows, padding and empty batches.

use approx::assert_abs_diff_eq;
use counterweight::calibration::{Beta, Isotonic, Platt, TemperatureScaling};
use counterweight::data::Weighted;
use ndarray::{Array1, arr1};

use super::simulated::columns;
use super::temperature::{both, sample, softmax};

const LABELS: [usize; 6] = [0, 0, 0, 1, 1, 1];

/// What each calibrator, fitted on `p`, makes of `new`.
fn calibrated(y: &[usize], p: &Array1<f64>, new: &Array1<f64>) -> [Array1<f64>; 4] {
    let [plain, biased] = both().map(|scaling| {
        let fitted = scaling.fit(y, &columns(p)).unwrap();
        fitted.apply(&columns(new)).unwrap().column(1).to_owned()
    });
    let platt = Platt::fit(y, p, &1).unwrap().apply(new).unwrap();
    let beta = Beta::fit(y, p, &1).unwrap().apply(new).unwrap();
    [platt, beta, plain, biased]
}

#[test]
fn a_confident_model_keeps_its_ranking() {
    let rising = [0.0, 1e-60, 1e-50, 1e-40, 1e-35, 1e-30, 1e-25, 1e-20, 1e-16];
    let with_zero = [0.0, 1e-35, 1e-30, 1e-25, 1e-20, 1e-16];
    for (lowest, new) in [(1e-40, &rising[..]), (0.0, &with_zero)] {
        let p = arr1(&[lowest, 1e-35, 1e-25, 1e-30, 1e-20, 1e-16]);
        for found in calibrated(&LABELS, &p, &arr1(new)) {
            assert!(found.iter().is_sorted_by(|a, b| a < b), "{found}");
        }
    }
    let near_one = |steps: [f64; 6]| 1.0 - arr1(&steps) * f64::EPSILON / 2.0;
    let p = near_one([8.0, 6.0, 3.0, 4.0, 2.0, 0.0]);
    for found in calibrated(&LABELS, &p, &near_one([8.0, 6.0, 4.0, 3.0, 2.0, 0.0])) {
        assert!(found.iter().is_sorted_by(|a, b| a < b), "{found}");
    }
}

#[test]
fn the_widest_limits_are_stored() {
    let p = [1e-40, 0.2, 0.6, 0.4, 0.8, 1.0_f64.next_down()];
    let platt = Platt::fit(&LABELS, &p, &1).unwrap();
    let text = serde_json::to_string(&platt).unwrap();
    assert!(
        text.contains(r#"["5e-324","0.9999999999999999"]"#),
        "{text}"
    );
    // The second is how a parser that rounds reads the first.
    for text in [text.clone(), text.replace("0.9999999999999999", "1.0")] {
        assert_eq!(serde_json::from_str::<Platt>(&text).unwrap(), platt);
    }
}

#[test]
fn an_impossible_row_is_left_out_of_a_fit_on_logits() {
    let (y, z) = sample(1000, &[0.0; 3]);
    let z = softmax(&(z / 2.0)).mapv(f64::ln);
    for scaling in both() {
        let without = scaling.fit_logits(&y[1..], z.slice(ndarray::s![1.., ..]));
        let expected = without.unwrap().temperature();
        assert_abs_diff_eq!(expected, 1.0, epsilon = 0.1);
        for mask in [f64::NEG_INFINITY, f64::from(f32::MIN), -1e9] {
            let mut z = z.clone();
            z[[0, y[0]]] = mask;
            assert_eq!(scaling.fit_logits(&y, &z).unwrap().temperature(), expected);
        }
    }
}

#[test]
fn the_logarithms_of_predicted_labels_are_calibrated_to_their_accuracy() {
    let z = columns(&arr1(&[0.0, 0.0, 1.0, 0.0, 1.0, 1.0])).mapv(f64::ln);
    let fitted = both()[0].fit_logits(&LABELS, &z).unwrap();
    assert_abs_diff_eq!(fitted.apply(&z).unwrap()[[0, 0]], 2.0 / 3.0, epsilon = 1e-9);
}

#[test]
fn a_confident_row_does_not_let_an_impossible_one_decide() {
    let (mut y, z) = sample(2000, &[0.0; 2]);
    let mut p = softmax(&(z / 2.0)).column(1).to_owned();
    (y[0], p[0], y[1], p[1]) = (1, 0.0, 0, 1e-300);
    for found in calibrated(&y, &p, &arr1(&[0.1, 0.9])) {
        assert_abs_diff_eq!(found, arr1(&[0.1, 0.9]), epsilon = 0.03);
    }
}

#[test]
fn isotonic_ranks_infinite_scores_at_the_ends() {
    let scores = [
        -f64::INFINITY,
        -f64::INFINITY,
        -2.0,
        -1.0,
        -0.1,
        f64::INFINITY,
    ];
    let isotonic = Isotonic::fit(&[0, 0, 1, 0, 1, 1], &scores, &1).unwrap();
    let expected = arr1(&[1.0 / 6.0, 1.0 / 6.0, 0.5, 0.5, 5.0 / 6.0, 5.0 / 6.0]);
    assert_eq!(isotonic.apply(&scores).unwrap(), expected);
    let text = serde_json::to_string(&isotonic).unwrap();
    assert_eq!(serde_json::from_str::<Isotonic>(&text).unwrap(), isotonic);

    let lowest = Isotonic::fit(&[0, 1], &[f64::NEG_INFINITY, f64::MIN], &1).unwrap();
    assert_eq!(lowest.probabilities(), [0.5]);
}

#[test]
fn padding_takes_no_part_in_a_temperature() {
    let (mut y, mut z) = sample(50, &[0.0; 3]);
    let scaling = TemperatureScaling::new().classes(0..3);
    let expected = scaling.fit_logits(&y[1..], z.slice(ndarray::s![1.., ..]));
    y[0] = 100;
    z.row_mut(0).fill(f64::NEG_INFINITY);
    let weights = Array1::from_shape_fn(50, |row| f64::from(row > 0));
    let found = scaling.fit_logits(Weighted::counts(&y, &weights), &z);
    assert_eq!(found.unwrap(), expected.unwrap());
}

#[test]
fn an_empty_batch_gives_an_empty_result() {
    let (p, none) = (arr1(&[0.1, 0.2, 0.6, 0.4, 0.8, 0.9]), Array1::zeros(0));
    assert_eq!(
        calibrated(&LABELS, &p, &none),
        [(); 4].map(|()| none.clone())
    );
    let platt = Platt::fit_scores(&LABELS, &p, &1).unwrap();
    assert_eq!(platt.apply(&none).unwrap(), none);
    let isotonic = Isotonic::fit(&LABELS, &p, &1).unwrap();
    assert_eq!(isotonic.apply(&none).unwrap(), none);
    let on_logits = both()[0].fit_logits(&LABELS, &columns(&p)).unwrap();
    assert_eq!(on_logits.apply(&columns(&none)).unwrap().dim(), (0, 2));
}
