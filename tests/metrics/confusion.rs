use counterweight::data::Weighted;
use std::collections::BTreeMap;

use counterweight::Error;
use counterweight::metrics::{BinaryCounts, ConfusionMatrix, Undefined};
use counterweight::prevalence::Prevalence;
use ndarray::array;
use proptest::collection::vec;
use proptest::prelude::*;
use rand::RngExt;

use super::sample::{cells, close, repeat};
use crate::common::{cases, on_threads, rng, vector_layouts};

#[test]
fn weighted_specificity() -> Result<(), Error> {
    let matrix = ConfusionMatrix::new(Weighted::counts(&[0, 0, 0, 1], &[5.0; 4]), &[0, 0, 1, 1])?;
    assert_eq!(matrix.class(&1)?.specificity(), Some(2.0 / 3.0));
    Ok(())
}

#[test]
fn a_constant_prediction_scores_chance() -> Result<(), Error> {
    assert_eq!(
        ConfusionMatrix::new(&[0, 0, 0, 0, 1, 1], &[0; 6])?.g_mean(),
        Some(0.0)
    );
    let matrix = ConfusionMatrix::new(&[0, 0, 0, 1, 2, 3], &[0; 6])?;
    assert_eq!(matrix.balanced_accuracy(), Some(0.25));
    assert_eq!(matrix.adjusted_balanced_accuracy(), Some(0.0));
    assert_eq!((matrix.mcc(), matrix.kappa()), (None, Some(0.0)));
    Ok(())
}

#[test]
fn a_class_that_is_only_predicted() -> Result<(), Error> {
    let matrix = ConfusionMatrix::new(&[0, 0, 1, 1], &[0, 2, 1, 1])?;
    let recall = |undefined| matrix.macro_average(BinaryCounts::recall, undefined);
    assert_eq!(matrix.balanced_accuracy(), Some(0.75));
    assert_eq!(
        (recall(Undefined::Skip)?, recall(Undefined::Zero)?),
        (0.75, 0.5)
    );
    let error = recall(Undefined::Error).unwrap_err();
    assert!(matches!(error, Error::Undefined { class: Some(class), .. } if class == "2"));
    assert_eq!(
        matrix.weighted_average(BinaryCounts::recall, Undefined::Error)?,
        0.75
    );
    assert!(matrix.macro_average(|_| None, Undefined::Skip).is_err());
    assert!(
        matrix
            .macro_average(|c| c.f_beta(-1.0), Undefined::Zero)
            .is_err()
    );
    Ok(())
}

#[test]
fn one_actual_class() -> Result<(), Error> {
    let matrix = ConfusionMatrix::new(&[2, 2, 2, 2], &[2, 2, 2, 5])?;
    assert_eq!(matrix.balanced_accuracy(), None);
    assert_eq!(matrix.adjusted_balanced_accuracy(), None);
    assert_eq!((matrix.g_mean(), matrix.mcc()), (None, None));
    Ok(())
}

#[test]
fn actual_classes_are_the_rows() -> Result<(), Error> {
    let matrix = ConfusionMatrix::new(&[3, 3, 3, 2], &[3, 2, 2, 2])?;
    assert_eq!(matrix.class(&3)?.precision(), Some(1.0));
    assert_eq!(matrix.class(&3)?.recall(), Some(1.0 / 3.0));
    assert_eq!((matrix.count(&3, &2)?, matrix.count(&2, &3)?), (2.0, 0.0));
    assert_eq!(matrix.to_array()?, array![[1.0, 0.0], [2.0, 1.0]]);
    assert!(matches!(matrix.class(&4), Err(Error::UnknownClass { .. })));
    Ok(())
}

#[test]
fn declared_classes() -> Result<(), Error> {
    let plain = ConfusionMatrix::new(&["b", "c"], &["b", "b"])?;
    assert!(matches!(
        plain.clone().with_classes(["b"]),
        Err(Error::MissingClass { .. })
    ));
    let declared = plain.clone().with_classes(["c", "a", "b"])?;
    assert_eq!(
        declared.to_array()?,
        array![[0., 0., 0.], [0., 1., 0.], [0., 1., 0.]]
    );

    let mut merged = plain;
    merged.merge(&declared)?;
    assert_eq!((merged.balanced_accuracy(), merged.g_mean()), (None, None));
    merged.merge(&ConfusionMatrix::new(&["a"], &["a"])?)?;
    close(merged.balanced_accuracy(), 2.0 / 3.0);
    Ok(())
}

#[test]
fn a_row_of_no_weight_keeps_its_class() -> Result<(), Error> {
    let matrix = ConfusionMatrix::new(Weighted::counts(&[0, 1, 2], &[1.0, 1.0, 0.0]), &[0, 1, 3])?;
    assert_eq!(
        (matrix.classes(), matrix.cells().len()),
        (&[0, 1, 2, 3][..], 2)
    );
    assert_eq!(matrix.balanced_accuracy(), Some(1.0));
    Ok(())
}

#[test]
fn light_rows_survive_beside_heavy_ones() -> Result<(), Error> {
    let matrix = ConfusionMatrix::from_counts(&array![[1e30, 1.0], [1.0, 3.0]], [0, 1])?;
    assert_eq!(cells(matrix.class(&0)?), [1e30, 1.0, 1.0, 3.0]);
    close(matrix.mcc(), 0.75);
    close(matrix.kappa(), 0.75);
    Ok(())
}

#[test]
fn restating_needs_rows_of_each_class() -> Result<(), Error> {
    let matrix = ConfusionMatrix::new(&[0, 0, 1, 1], &[0, 2, 1, 1])?;
    let at = |classes: &[i32]| matrix.at_prevalence(&Prevalence::uniform(classes.to_vec())?);
    assert!(matches!(at(&[0, 2]), Err(Error::MissingClass { .. })));
    assert!(matches!(at(&[0, 7]), Err(Error::UnknownClass { .. })));
    assert_eq!(
        at(&[0])?.cells().collect::<Vec<_>>(),
        [(&0, &0, 2.0), (&0, &2, 2.0)]
    );
    Ok(())
}

#[test]
fn a_hundred_thousand_classes() -> Result<(), Error> {
    let actual: Vec<u32> = (0..200_000).map(|row| row % 100_000).collect();
    let predicted: Vec<u32> = (0..100_000).chain((0..100_000).rev()).collect();
    let matrix = ConfusionMatrix::new(&actual, &predicted)?;
    assert_eq!(cells(matrix.class(&77)?), [1.0, 1.0, 1.0, 199_997.0]);
    close(matrix.g_mean(), 0.5);
    close(matrix.mcc(), (0.5 - 1e-5) / (1.0 - 1e-5));
    assert!(matches!(matrix.to_array(), Err(Error::TooLarge { .. })));
    assert_eq!(matrix.to_string().lines().count(), 200_001);
    Ok(())
}

#[test]
fn many_rows_match_a_plain_tally_on_any_pool() -> Result<(), Error> {
    let mut rng = rng(1);
    for classes in [2, 3, 7, 16, 17, 300] {
        // Later rows bring classes that earlier ones lack.
        let mut draw = |row: i64| -rng.random_range(0..classes.min(1 + row / 400));
        let (actual, predicted): (Vec<_>, Vec<_>) =
            (0..140_003).map(|r| (draw(r), draw(r))).unzip();
        let mut expected = BTreeMap::new();
        for pair in actual.iter().zip(&predicted) {
            *expected.entry(pair).or_insert(0.0) += 1.0;
        }
        let matrix = ConfusionMatrix::new(&actual, &predicted)?;
        assert!(
            matrix
                .cells()
                .map(|(a, p, count)| ((a, p), count))
                .eq(expected)
        );

        let weights: Vec<f32> = actual
            .iter()
            .map(|_| rng.random::<f32>().powi(40))
            .collect();
        let weighted = || ConfusionMatrix::new(Weighted::counts(&actual, &weights), &predicted);
        let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
        close(weighted()?.total() / total, 1.0);
        assert_eq!(on_threads(1, weighted)?, on_threads(3, weighted)?);
    }
    Ok(())
}

#[test]
fn prints_undefined_values_as_dashes() -> Result<(), Error> {
    let actual = ["a", "b", "b"].map(String::from);
    let matrix = ConfusionMatrix::new(&actual, &["b"; 3].map(String::from))?;
    assert_eq!(matrix.class("b")?.recall(), Some(1.0));
    let grid = r#"actual \ predicted  "a"  "b"
"a"                   0    1
"b"                   0    2"#;
    assert_eq!(matrix.to_string(), grid);
    let precision = |text: String| {
        let line = text.lines().find(|line| line.starts_with("macro")).unwrap();
        line.split_whitespace().nth(2).unwrap().to_owned()
    };
    assert_eq!(precision(matrix.report().to_string()), "-");
    assert_eq!(
        precision(matrix.report().undefined(Undefined::Zero).to_string()),
        "0.3333"
    );
    Ok(())
}

/// Actual classes, predictions and whole weights. Classes 0 and 1 have weight.
fn rows() -> impl Strategy<Value = (Vec<u8>, Vec<u8>, Vec<f64>)> {
    let rows = (2..12_u8).prop_flat_map(|k| vec((0..k, 0..k, (1..4).prop_map(f64::from)), 2..80));
    rows.prop_map(|mut rows| {
        (rows[0].0, rows[1].0) = (0, 1);
        rows.into_iter().collect()
    })
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn each_class_is_counted_against_the_rest((actual, predicted, w) in rows()) {
        for (class, counts) in ConfusionMatrix::new(Weighted::counts(&actual, &w), &predicted)?.per_class() {
            let flags: Vec<bool> = predicted.iter().map(|p| p == class).collect();
            let is_own: Vec<bool> = actual.iter().map(|a| a == class).collect();
            assert_eq!(counts, BinaryCounts::from_decisions(Weighted::counts(&is_own, &w), &flags, &true)?);
        }
    }

    #[test]
    fn the_identities_of_averages_hold((actual, predicted, w) in rows()) {
        let matrix = ConfusionMatrix::new(Weighted::counts(&actual, &w), &predicted)?;
        let (micro, accuracy) = (matrix.micro(), matrix.accuracy());
        close(micro.false_positives(), (1.0 - accuracy) * matrix.total());
        close(micro.false_negatives(), micro.false_positives());
        for value in [micro.precision(), micro.recall(), micro.f1()] {
            close(value, accuracy);
        }
        close(matrix.weighted_average(BinaryCounts::recall, Undefined::Error)?, accuracy);
        let balanced = matrix.balanced_accuracy();
        close(balanced, matrix.macro_average(BinaryCounts::recall, Undefined::Skip)?);

        let uniform = Prevalence::uniform(Prevalence::from_labels(&actual)?.classes().to_vec())?;
        let restated = matrix.at_prevalence(&uniform)?;
        close(balanced, restated.accuracy());
        close(restated.total(), matrix.total());
    }

    #[test]
    fn weights_batches_and_layouts_change_nothing((actual, predicted, w) in rows()) {
        let matrix = ConfusionMatrix::new(Weighted::counts(&actual, &w), &predicted)?;
        assert_eq!(ConfusionMatrix::new(&repeat(&actual, &w), &repeat(&predicted, &w))?, matrix);
        assert_eq!(ConfusionMatrix::from_counts(&matrix.to_array()?, matrix.classes().to_vec())?, matrix);

        let mut merged = ConfusionMatrix::new(Weighted::counts(&actual[..1], &w[..1]), &predicted[..1])?;
        merged.merge(&ConfusionMatrix::new(Weighted::counts(&actual[1..], &w[1..]), &predicted[1..])?)?;
        assert_eq!(merged, matrix);
        for (actual, w) in vector_layouts(&actual).iter().zip(&vector_layouts(&w)) {
            assert_eq!(ConfusionMatrix::new(Weighted::counts(actual, w), &predicted)?, matrix);
        }
        for scale in [5e-324, 0.1, 1e290] {
            let w: Vec<f64> = w.iter().map(|w| w * scale).collect();
            let scaled = ConfusionMatrix::new(Weighted::counts(&actual, &w), &predicted)?;
            let rates = |m: &ConfusionMatrix<u8>| {
                [m.mcc(), m.kappa(), m.g_mean(), m.weighted_average(BinaryCounts::f1, Undefined::Zero).ok()]
            };
            for (found, expected) in rates(&scaled).into_iter().zip(rates(&matrix)) {
                close(found.unwrap_or(9.0), expected.unwrap_or(9.0));
            }
        }
    }
}
