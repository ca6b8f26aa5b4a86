//! Weights move odds, and the correction moves them back: shown by minimising the loss.

use approx::assert_abs_diff_eq;
use counterweight::data::Weighted;
use counterweight::weighting::{ClassWeights, Loss};
use ndarray::{Axis, aview1, aview2};
use proptest::collection::vec;
use proptest::prelude::*;

use super::minimize::{best_logits, labels, least_between, softmax};
use crate::common::cases;

/// The constant probabilities with the least weighted log loss.
fn fit(y: &[usize], weights: &ClassWeights<usize>) -> Vec<f64> {
    softmax(&best_logits(weights.classes().len(), |logits| {
        let q = softmax(logits);
        let losses: Vec<f64> = y.iter().map(|&class| -q[class].ln()).collect();
        weights.risk(y, &losses).unwrap()
    }))
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn the_minimizer_has_its_odds_multiplied_by_the_weight_ratio(
        sizes in vec(1..30_usize, 2), w in vec(0.1..10.0, 2),
    ) {
        let q = fit(&labels(&sizes), &ClassWeights::new([(0, w[0]), (1, w[1])]).unwrap());
        let odds = sizes[1] as f64 / sizes[0] as f64;
        assert_abs_diff_eq!((q[1] / q[0]).ln(), (w[1] / w[0] * odds).ln(), epsilon = 1e-5);
    }

    #[test]
    fn the_correction_turns_the_minimizer_into_the_class_shares(
        classes in vec((1..12_usize, 0.1..10.0), 2..6),
    ) {
        let (sizes, w): (Vec<usize>, Vec<f64>) = classes.into_iter().unzip();
        let (y, weights) = (labels(&sizes), ClassWeights::new((0..).zip(w)).unwrap());
        let q = fit(&y, &weights);
        let p = weights.correction().apply(aview1(&q).insert_axis(Axis(0))).unwrap();
        for (p, size) in p.iter().zip(sizes) {
            assert_abs_diff_eq!(*p, size as f64 / y.len() as f64, epsilon = 1e-5);
        }
    }
}

#[test]
fn a_balanced_model_of_95_to_5_says_a_half_and_is_corrected_to_5_percent() {
    let y = labels(&[95, 5]);
    let weights = ClassWeights::balanced(&y).unwrap();
    assert_abs_diff_eq!(fit(&y, &weights)[1], 0.5, epsilon = 1e-6);
    let p = weights.correction().apply(aview2(&[[0.5, 0.5]])).unwrap();
    assert_abs_diff_eq!(p[[0, 1]], 0.05, epsilon = 1e-15);
}

#[test]
fn focal_loss_moves_odds_by_no_one_factor() {
    let log_factor = |p: f64| {
        let best = least_between(-8.0, 8.0, |logit| {
            Loss::focal(2.0)
                .evaluate_binary(Weighted::counts(&[1, 0], &[p, 1.0 - p]), &[logit; 2], &1)
                .unwrap()
                .total()
        });
        best - (p / (1.0 - p)).ln()
    };
    assert!(log_factor(0.05) > 1.0 && log_factor(0.95) < -1.0);
}
