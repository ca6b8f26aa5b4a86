//! The schemes, per-row weights and weighted risk.

use approx::assert_relative_eq;
use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::prevalence::Prevalence;
use counterweight::weighting::{ClassWeights, LogitAdjustment};
use ndarray::array;
use proptest::collection::vec;
use proptest::prelude::*;

use super::minimize::labels;
use crate::common::{cases, vector_layouts};

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn balanced_weights_give_every_class_the_same_total(sizes in vec(1..50_usize, 1..8)) {
        let y = labels(&sizes);
        let per_row = ClassWeights::balanced(&y).unwrap().sample_weights(&y).unwrap();
        for class in 0..sizes.len() {
            let total: f64 = y.iter().zip(&per_row).filter(|r| *r.0 == class).map(|r| r.1).sum();
            assert_relative_eq!(total, y.len() as f64 / sizes.len() as f64, max_relative = 1e-12);
        }
    }

    #[test]
    fn schemes_have_their_stated_ratios_and_a_mean_of_one(
        sizes in vec(1..200_usize, 1..6), power in 0.0..3.0, beta in 0.0..0.9999_f64,
    ) {
        let y = labels(&sizes);
        // The effective number by its definition: 1 + β + β² + …
        let effective = |n| (0..n).map(|i| beta.powi(i as i32)).sum::<f64>();
        let schemes: [(_, &dyn Fn(usize) -> f64); 2] = [
            (ClassWeights::inverse_power(&y, power), &|n| (n as f64).powf(power)),
            (ClassWeights::effective_number(&y, beta), &effective),
        ];
        for (weights, divisor) in schemes {
            let weights = weights.unwrap();
            let mean = weights.sample_weights(&y).unwrap().mean().unwrap();
            assert_relative_eq!(mean, 1.0, max_relative = 1e-12);
            let first = weights.weights()[0] * divisor(sizes[0]);
            for (weight, &size) in weights.weights().iter().zip(&sizes) {
                assert_relative_eq!(weight * divisor(size), first, max_relative = 1e-11);
            }
        }
    }

    #[test]
    fn integer_weights_equal_repeated_rows(rows in vec((0..4_u8, 1..5_usize, 0.0..5.0), 1..30)) {
        let y: Vec<u8> = rows.iter().map(|row| row.0).collect();
        let w: Vec<f32> = rows.iter().map(|row| row.1 as f32).collect();
        let losses: Vec<f64> = rows.iter().map(|row| row.2).collect();
        let (long_y, long_losses): (Vec<u8>, Vec<f64>) =
            rows.iter().flat_map(|&(class, n, loss)| vec![(class, loss); n]).unzip();

        let balanced = ClassWeights::balanced(&long_y).unwrap();
        assert_eq!(ClassWeights::balanced(Weighted::counts(&y, &w)).unwrap(), balanced);
        assert_eq!(
            ClassWeights::inverse_power(Weighted::counts(&y, &w), 0.5).unwrap(),
            ClassWeights::inverse_power(&long_y, 0.5).unwrap()
        );
        assert_eq!(
            ClassWeights::effective_number(Weighted::counts(&y, &w), 0.9).unwrap(),
            ClassWeights::effective_number(&long_y, 0.9).unwrap()
        );
        assert_relative_eq!(
            balanced.risk(Weighted::counts(&y, &w), &losses).unwrap(),
            balanced.risk(&long_y, &long_losses).unwrap(),
            max_relative = 1e-12
        );
    }

    #[test]
    fn risk_is_the_weighted_mean_at_any_scale(
        rows in vec((0..3_usize, 0.0..5.0), 1..40), w in vec(0.01..100.0, 3),
    ) {
        let (y, losses): (Vec<usize>, Vec<f64>) = rows.iter().copied().unzip();
        let expected = rows.iter().map(|&(class, loss)| w[class] * loss).sum::<f64>()
            / y.iter().map(|&class| w[class]).sum::<f64>();
        for scale in [1e-290, 1.0, 1e290] {
            let weights = ClassWeights::new((0..3).map(|k| (k, scale * w[k]))).unwrap();
            let risk = weights.risk(Weighted::counts(&y, &vec![scale; y.len()]), &losses).unwrap();
            assert_relative_eq!(risk, expected, max_relative = 1e-12);
        }
        let equal = ClassWeights::new((0..3).map(|k| (k, 7.0))).unwrap();
        let mean = losses.iter().sum::<f64>() / y.len() as f64;
        assert_relative_eq!(equal.risk(&y, &losses).unwrap(), mean, max_relative = 1e-12);
    }
}

#[test]
fn the_ends_of_each_scheme_are_equal_and_balanced_weights() {
    let y = labels(&[6, 2]);
    for (end, expected) in [(0.0, [1.0, 1.0]), (1.0, [2.0 / 3.0, 2.0])] {
        for scheme in [ClassWeights::inverse_power, ClassWeights::effective_number] {
            let weights = scheme(&y, end).unwrap();
            assert_relative_eq!(weights.weights(), &expected[..], max_relative = 1e-15);
        }
    }
}

#[test]
fn a_light_class_keeps_its_half_of_the_balanced_risk() {
    let (y, w) = ([0, 1], [1e-300, 1.0]);
    let weights = ClassWeights::balanced(Weighted::counts(&y, &w)).unwrap();
    let risk = weights
        .risk(Weighted::counts(&y, &w), &[3e-100, 1e-100])
        .unwrap();
    assert_relative_eq!(risk / 2e-100, 1.0, max_relative = 1e-12);
}

#[test]
fn a_class_with_no_weight_is_named() {
    let error =
        ClassWeights::balanced(Weighted::counts(&[0, 0, 0, 1], &[1.0, 2.0, 1.0, 0.0])).unwrap_err();
    assert!(matches!(error, Error::MissingClass { class, .. } if class == "1"));
}

#[test]
fn stated_weights_are_sorted_and_must_cover_every_label() {
    let weights = ClassWeights::new([("ok".to_owned(), 1.0), ("fraud".into(), 9.0)]).unwrap();
    assert_eq!(weights.weights(), [9.0, 1.0]);
    assert_eq!((weights.get("fraud"), weights.get("x")), (Some(9.0), None));
    assert_eq!(
        weights.to_string(),
        "class    weight\n\"fraud\"  9.0000\n\"ok\"     1.0000"
    );
    let error = weights.sample_weights(&["x".to_owned()]).unwrap_err();
    assert!(matches!(error, Error::UnknownClass { .. }));
    for weight in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let error = ClassWeights::new([(0, 1.0), (1, weight)]).unwrap_err();
        assert!(matches!(error, Error::InvalidParameter { class: Some(c), .. } if c == "1"));
    }
}

#[test]
fn row_weights_come_in_either_type_from_any_layout() {
    let weights = ClassWeights::new([(0, 0.5), (1, 4.0)]).unwrap();
    for y in vector_layouts(&[0, 1, 1]) {
        let narrow = weights.sample_weights_f32(&y).unwrap();
        assert_eq!(narrow, array![0.5, 4.0, 4.0]);
        for existing in vector_layouts(&[2.0_f32, 0.0, 3.0]) {
            let products = weights
                .sample_weights(Weighted::counts(&y, &existing))
                .unwrap();
            assert_eq!(products, array![1.0, 0.0, 12.0]);
        }
    }
}

#[test]
fn a_weight_that_f32_cannot_hold_is_refused() {
    for weight in [1e-60, 1e60] {
        let weights = ClassWeights::new([(0, weight)]).unwrap();
        let error = weights.sample_weights_f32(&[0]).unwrap_err();
        assert!(matches!(error, Error::OutOfRange { .. }));
    }
}

#[test]
fn a_hundred_thousand_classes_are_weighed() {
    let y: Vec<u32> = (0..100_000).chain(0..50_000).collect();
    let weights = ClassWeights::balanced(&y).unwrap();
    let per_row = weights.sample_weights(&y).unwrap();
    assert_eq!((per_row[0], per_row[99_999]), (0.75, 1.5));
}

#[test]
fn huge_classes_have_the_same_effective_number() {
    // Both sizes are far past 1 / (1 − β), where the effective number levels off.
    let weights =
        ClassWeights::effective_number(Weighted::counts(&[0, 1], &[1e10, 1e12]), 1.0 - 1e-7);
    let per_row = weights.unwrap().sample_weights(&[0, 1]).unwrap();
    assert_relative_eq!(per_row, array![1.0, 1.0], epsilon = 1e-12);
}

#[test]
fn padding_and_empty_batches_get_their_weights() {
    let weights = ClassWeights::new([(0, 1.0), (1, 3.0)]).unwrap();
    let (y, w) = ([0, 1, -100], [1.0, 1.0, 0.0]);
    let per_row = weights.sample_weights(Weighted::counts(&y, &w)).unwrap();
    assert_eq!(per_row, array![1.0, 3.0, 0.0]);
    let risk = weights
        .risk(Weighted::counts(&y, &w), &[4.0, 8.0, 99.0])
        .unwrap();
    assert_relative_eq!(risk, 7.0);
    for rows in [2..3, 0..0] {
        let per_row = weights.sample_weights(Weighted::counts(&y[rows.clone()], &w[rows.clone()]));
        assert_eq!(per_row.unwrap().to_vec(), w[rows]);
    }
    assert!(weights.sample_weights(&y[..0]).unwrap().is_empty());
}

#[test]
fn a_class_that_the_rows_lack_is_treated_as_the_rarest() {
    let y = [0, 0, 0, 0, 1, 3];
    let present = ClassWeights::balanced(&y).unwrap();
    let weights = present.with_classes([3, 2, 1, 0]).unwrap();
    assert_eq!(weights.weights(), [0.5, 2.0, 2.0, 2.0]);
    let adjustment = LogitAdjustment::new(&Prevalence::from_labels(&y).unwrap(), 1.0).unwrap();
    for correction in [
        weights.correction(),
        present.correction().with_classes(0..4).unwrap(),
        adjustment.with_classes(0..4).unwrap().correction(),
    ] {
        let p = correction.apply(&array![[0.25; 4]]).unwrap();
        assert_relative_eq!(p, array![[4.0, 1.0, 1.0, 1.0]] / 7.0, epsilon = 1e-15);
    }
    let error = present.with_classes(0..3).unwrap_err();
    assert!(matches!(error, Error::MissingClass { class, .. } if class == "3"));
}

#[test]
fn the_effective_number_takes_counts_as_rows_and_sampling_weights_at_any_scale()
-> counterweight::Result<()> {
    let y = [0, 0, 0, 0, 0, 1];
    let ratio = |labels: Weighted<'_, i32>| {
        ClassWeights::effective_number(labels, 0.9).map(|w| w.weights()[1] / w.weights()[0])
    };
    let by_definition = |common, rare| (1.0 - 0.9_f64.powf(common)) / (1.0 - 0.9_f64.powf(rare));
    let w = array![2.0, 2.0, 2.0, 2.0, 3.0, 1.0];
    assert_relative_eq!(
        ratio(Weighted::counts(&y, &w))?,
        by_definition(11.0, 1.0),
        max_relative = 1e-12
    );
    for scale in [1e-9, 1.0, 1e9] {
        let found = ratio(Weighted::sampled(&y, &(&w * scale)))?;
        assert_relative_eq!(found, by_definition(5.5, 0.5), max_relative = 1e-12);
    }
    Ok(())
}
