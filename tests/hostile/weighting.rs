//! Edge values for weighting.

use counterweight::data::Weighted;
use counterweight::prevalence::Prevalence;
use counterweight::weighting::{ClassWeights, LogitAdjustment, Loss, LossTerms};
use ndarray::{Dimension, aview0};

use super::answers::{answer, answers, hostile, refused};
use super::inputs::{Inputs, float, inputs};

fn check_weights(weights: &ClassWeights<u8>, input: &Inputs) {
    let (y, w, losses) = (&input.y, &input.weights, &input.q);
    assert!(weights.iter().all(|(_, w)| w > 0.0 && w.is_finite()));
    assert!(weights.correction().inverse().is_ok());
    assert_eq!(
        weights.to_string().lines().count(),
        weights.classes().len() + 1
    );

    if let Some(rows) = answer(weights.sample_weights(y)) {
        assert!(y.iter().map(|class| weights.get(class).unwrap()).eq(rows));
    }
    if let Some(rows) = answer(weights.sample_weights_f32(y)) {
        assert!(rows.iter().all(|w| *w > 0.0 && w.is_finite()));
    }
    if let Some(rows) = answer(weights.sample_weights(Weighted::counts(y, w))) {
        assert!(
            rows.iter()
                .zip(w)
                .all(|(new, old)| new.is_finite() && (*new > 0.0) == (*old > 0.0))
        );
    }
    let risks = [
        weights.risk(y, losses),
        weights.risk(Weighted::counts(y, w), losses),
    ];
    for risk in answers(risks) {
        // A mean lies among its terms.
        let slack = 1e-9 * risk.abs() + 1e-300;
        assert!(losses.iter().any(|&loss| loss <= risk + slack), "{risk}");
        assert!(losses.iter().any(|&loss| loss >= risk - slack), "{risk}");
    }
}

fn check_terms<D: Dimension>(terms: LossTerms<f64, D>) {
    let totals = [terms.total(), terms.mean(), terms.weight()];
    assert!(
        totals
            .iter()
            .chain(terms.losses())
            .all(|v| *v >= 0.0 && v.is_finite())
    );
    assert!(
        terms
            .gradient()
            .iter()
            .chain(terms.hessian())
            .all(|v| v.is_finite())
    );
    assert!(terms.hessian().iter().all(|v| *v >= 0.0));
}

hostile! {
    cases = 2000;

    fn class_weights(input in inputs(), option in float(), stated in [float(), float(), float()]) {
        let (y, w) = (&input.y, &input.weights);
        let all = [
            ClassWeights::new((0..input.classes as u8).zip(stated)),
            ClassWeights::balanced(y),
            ClassWeights::balanced(Weighted::counts(y, w)),
            ClassWeights::inverse_power(y, option),
            ClassWeights::inverse_power(Weighted::counts(y, w), option),
            ClassWeights::effective_number(y, option),
            ClassWeights::effective_number(Weighted::counts(y, w), option),
        ];
        for weights in answers(all) {
            check_weights(&weights, &input);
            answer(weights.with_classes(0..2)).inspect(|wider| check_weights(wider, &input));
            answer(weights.correction().with_classes(input.predicted.iter().take(2)));
        }
    }

    fn logit_adjustment(input in inputs(), tau in float()) {
        let prevalence = Prevalence::from_labels(Weighted::counts(&input.y, &input.weights));
        if let Some(adjustment) = answer(prevalence.and_then(|p| LogitAdjustment::new(&p, tau))) {
            assert!(adjustment.iter().all(|(_, offset)| offset <= 0.0 && offset.is_finite()));
            assert!(adjustment.correction().inverse().is_ok());
            answer(adjustment.with_classes(0..2));
            assert!(answer(adjustment.offset_binary(&1)).is_none_or(f64::is_finite));
        }
    }

    fn losses(input in inputs(), gamma in float(), scale in float()) {
        let (y, w, classes) = (&input.y, &input.weights, 0..input.classes as u8);
        let (one, many) = (&input.p * scale, &input.proba * scale);
        for loss in [Loss::log(), Loss::focal(gamma), Loss::focal(2.0)] {
            let binary = [
                loss.evaluate_binary(y, &one, &1),
                loss.evaluate_binary(Weighted::counts(y, w), &one, &1),
            ];
            answers(binary).into_iter().for_each(check_terms);
            let softmax = [
                loss.evaluate(y, &many, classes.clone()),
                loss.evaluate(Weighted::counts(y, w), &many, classes.clone()),
            ];
            answers(softmax).into_iter().for_each(check_terms);
        }
    }
}

#[test]
fn broadcast_inputs_too_large_to_hold_are_refused() {
    let (label, number) = (aview0(&1_u8), aview0(&0.5));
    let y = label.broadcast(1_usize << 60).unwrap();
    let values = number.broadcast(1_usize << 60).unwrap();
    refused(ClassWeights::balanced(y));
    refused(ClassWeights::balanced(Weighted::counts(y, values)));
    refused(Loss::log().evaluate_binary(y, values, &1));
}
