//! The calibration that a policy chooses for itself.

use counterweight::pipeline::Policy;
use ndarray::Array1;

use super::defaults::{Calibrate, ISOTONIC, MULTICLASS_POLICY, PLATT, POLICY, costs};
use super::simulated::{Population, cost, draw, log_loss, logit, sigmoid};
use crate::common;

/// The scores at a slope of 1, moved so that their mean is the share of positive rows.
const CORRECTED: Calibrate = |y, z, new| {
    let positives = y.iter().filter(|&&y| y).count() as f64;
    let (mut low, mut high) = (-30.0_f64, 30.0);
    for _ in 0..25 {
        let middle = low.midpoint(high);
        match z.iter().map(|z| sigmoid(z + middle)).sum::<f64>() > positives {
            true => high = middle,
            false => low = middle,
        }
    }
    Ok(new.mapv(|z| sigmoid(z + low)))
};

/// Rising, but steep, flat and steep again, as no line in the log odds can undo.
fn warped(z: f64) -> f64 {
    0.05 * z + 8.0 * sigmoid(4.0 * (z + 4.5)) + 8.0 * sigmoid(4.0 * (z - 0.5)) - 10.0
}

#[test]
fn few_positives_cost_no_more_than_the_corrected_scores() {
    for (positives, shift) in [(3, 1.0), (5, 1.0), (10, 1.0), (3, 2.0), (10, 2.0)] {
        let new = Population::new(0.025, shift);
        let [corrected, binary, multiclass] = [CORRECTED, POLICY, MULTICLASS_POLICY].map(|fit| {
            let of_seed = |seed| {
                let (y, z) = draw(40 * positives, positives, shift, seed);
                new.losses(&fit(&y, &(z + 2.0), &(&new.log_odds + 2.0)).unwrap())[0]
            };
            (1..=40).map(of_seed).sum::<f64>() / 40.0
        });
        println!("{positives}, {shift}: {corrected:.4} {binary:.4} {multiclass:.4}");
        assert!(binary.max(multiclass) < 1.01 * corrected);
    }
}

#[test]
fn scores_that_say_nothing_come_out_nearly_flat() {
    let y: Vec<bool> = (0..5000).map(|row| row < 250).collect();
    for seed in 0..5 {
        let z = common::gaussian(5000, 1, seed).column(0).to_owned();
        for calibrate in [POLICY, MULTICLASS_POLICY] {
            let p = calibrate(&y, &z, &ndarray::array![-2.0, 2.0]).unwrap();
            assert!(0.035 < p[0] && p[0] < p[1] && p[1] < 0.07, "{p}");
        }
    }
}

#[test]
fn timid_and_bold_scores_are_both_put_right() {
    let ((y, z), (new_y, new)) = (draw(2000, 100, 2.0, 1), draw(5000, 250, 2.0, 2));
    let best = log_loss(&new_y, &new.mapv(sigmoid));
    for scale in [1e-6, 0.05, 4.0] {
        for calibrate in [POLICY, MULTICLASS_POLICY] {
            let p = calibrate(&y, &(&z * scale), &(&new * scale)).unwrap();
            assert!(log_loss(&new_y, &p) < 1.02 * best, "{scale}");
        }
    }
}

#[test]
fn a_policy_follows_scores_of_any_shape_and_keeps_their_ranking() {
    let ((y, z), (new_y, new)) = (draw(6000, 600, 2.0, 1), draw(20_000, 2000, 2.0, 2));
    let (z, new) = (z.mapv(warped), new.mapv(warped));
    let [platt, isotonic, policy] = [PLATT, ISOTONIC, POLICY].map(|fit| fit(&y, &z, &new).unwrap());
    assert!(log_loss(&new_y, &policy) < 0.97 * log_loss(&new_y, &platt));
    assert!(log_loss(&new_y, &policy) < 1.01 * log_loss(&new_y, &isotonic));
    assert!(cost(&new_y, &policy) < 1.02 * cost(&new_y, &isotonic));

    let policy = Policy::fit(&y, &z.mapv(sigmoid), &true, costs()).unwrap();
    let mut grid = vec![0.0, 1e-300, 1e-100];
    grid.extend(Array1::linspace(-40.0, 25.0, 2000).mapv(sigmoid));
    grid.push(1.0);
    let p = policy.probabilities(&grid).unwrap();
    assert!(p.iter().is_sorted_by(|a, b| a < b));
    common::assert_round_trips(&policy);
    let mean = policy
        .probabilities(&z.mapv(sigmoid))
        .unwrap()
        .mean()
        .unwrap();
    assert!((mean - 0.1).abs() < 1e-6, "{mean}");
}

#[test]
fn a_policy_loses_nothing_on_sigmoid_shaped_scores() {
    let new = Population::new(0.05, 2.0);
    for rows in [400, 2000] {
        let [platt, policy] = [PLATT, POLICY].map(|fit| {
            let of_seed = |seed| {
                let (y, z) = draw(rows, rows / 20, 2.0, seed);
                new.losses(&fit(&y, &(z * 2.0), &(&new.log_odds * 2.0)).unwrap())
            };
            (2..=20)
                .map(of_seed)
                .fold(of_seed(1), |sum, losses| sum + losses)
        });
        let ratios = policy / platt;
        println!("{rows}: {ratios:.4}");
        assert!(ratios.iter().all(|&ratio| ratio < 1.01));
    }
}

#[test]
fn a_policy_loses_nothing_on_the_votes_of_a_forest() {
    let new = Population::new(0.02, 2.5);
    let votes = |z: &Array1<f64>| z.mapv(|z| logit((50.0 * sigmoid(z)).round() / 50.0));
    let [platt, policy] = [PLATT, POLICY].map(|fit| {
        let of_seed = |seed| {
            let (y, z) = draw(5000, 100, 2.5, seed);
            new.losses(&fit(&y, &votes(&z), &votes(&new.log_odds)).unwrap())
        };
        (2..=8)
            .map(of_seed)
            .fold(of_seed(1), |sum, losses| sum + losses)
    });
    let ratios = policy / platt;
    assert!(ratios.iter().all(|&ratio| ratio < 1.01), "{ratios}");
}

#[test]
fn a_policy_is_never_certain() {
    let (y, z) = draw(2000, 100, 8.0, 1);
    let policy = Policy::fit(&y, &(z / 100.0).mapv(sigmoid), &true, costs()).unwrap();
    let p = policy.probabilities(&[0.0_f32, 1.0]).unwrap();
    assert!(0.0 < p[0] && p[1] < 1.0, "{p}");
}

#[test]
fn the_order_of_rows_and_the_threads_change_no_policy() {
    let (mut y, z) = draw(20_000, 2000, 2.0, 1);
    let mut p = z
        .mapv(|z| sigmoid(warped((z * 500.0).round() / 500.0)))
        .to_vec();
    let expected = common::on_threads(1, || Policy::fit(&y, &p, &true, costs()).unwrap());
    y.reverse();
    p.reverse();
    let found = common::on_threads(3, || Policy::fit(&y, &p, &true, costs()).unwrap());
    assert_eq!(found, expected);
}
