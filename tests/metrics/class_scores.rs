use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::*;
use counterweight::prevalence::ClassCounts;
use ndarray::{Array2, Axis, array};
use proptest::collection::vec;
use proptest::prelude::*;

use super::sample::{close, pairwise_auc, repeat};
use crate::common::cases;

#[test]
fn a_perfect_model_is_perfect_in_its_own_column_order() -> Result<(), Error> {
    let (actual, proba) = (
        ["ok", "fraud", "ok"],
        array![[0.9_f32, 0.1], [0.3, 0.7], [0.8, 0.2]],
    );
    let scores = ClassScores::new(&actual, &proba, ["ok", "fraud"])?;
    assert_eq!(scores.classes(), ["fraud", "ok"]);
    assert_eq!(scores.confusion_matrix()?.accuracy(), 1.0);
    assert_eq!(scores.multiclass_auc()?.one_vs_rest().values(), [1.0, 1.0]);
    assert_eq!(scores.ranking(&"fraud")?.at_threshold(0.7)?.flagged(), 1.0);
    Ok(())
}

#[test]
fn a_class_with_no_rows_is_undefined() -> Result<(), Error> {
    let proba = array![[0.8, 0.1, 0.1], [0.2, 0.7, 0.1]];
    let scores = ClassScores::new(&["c", "a"], &proba, ["c", "a", "b"])?;
    let average = |undefined| scores.macro_average(Ranking::roc_auc, undefined);
    assert_eq!(
        (average(Undefined::Skip)?, average(Undefined::Zero)?),
        (1.0, 2.0 / 3.0)
    );
    assert!(
        average(Undefined::Error)
            .unwrap_err()
            .to_string()
            .contains("\"b\"")
    );
    assert!(matches!(
        scores.ranking(&"b"),
        Err(Error::MissingClass { .. })
    ));
    assert!(matches!(
        scores.ranking(&"d"),
        Err(Error::UnknownClass { .. })
    ));
    assert!(scores.top_k_accuracy(0).is_err() && scores.top_k_accuracy(4).is_err());
    Ok(())
}

#[test]
fn errors_name_the_callers_column() {
    let proba = array![[0.5, 0.5], [f64::NAN, 0.5]];
    let error = ClassScores::new(&[1, 0], &proba, [1, 0]).unwrap_err();
    assert!(matches!(
        error,
        Error::NotProbability {
            row: 1,
            column: Some(0),
            ..
        }
    ));
    let error = ClassScores::new(&[1, 0], &proba, [1, 0, 2]).unwrap_err();
    assert!(matches!(error, Error::ColumnMismatch { .. }));
    let error = ClassScores::new(&[1, 7], &proba, [1, 0]).unwrap_err();
    assert!(matches!(error, Error::UnknownClass { .. }));
}

#[test]
fn recall_is_averaged_within_head_middle_and_tail() -> Result<(), Error> {
    let (actual, predicted) = ([0, 0, 1, 2, 2, 3, 5], [0, 1, 1, 2, 0, 0, 5]);
    let proba = Array2::from_shape_fn((7, 6), |(row, column)| {
        f64::from(predicted[row] == 5 - column)
    });
    let scores = ClassScores::new(&actual, &proba, (0..6_usize).rev())?;
    // Class 4 has no test rows, and class 5 no training rows.
    let training = ClassCounts::new([(0, 101), (1, 100), (2, 20), (3, 19), (4, 1)])?;
    assert_eq!(
        scores.recall_by_size(&training, 20..=100)?,
        [0.5, 0.75, 0.5].map(Some)
    );
    assert_eq!(
        scores.recall_by_size(&training, 0..=500)?,
        [None, Some(0.6), None]
    );
    assert!(
        scores
            .recall_by_size(&ClassCounts::new([(9, 1)])?, 20..=100)
            .is_err()
    );
    Ok(())
}

/// Ten classes, with ties in and between the rows.
fn rows() -> impl Strategy<Value = (Vec<usize>, Array2<f64>, Vec<f64>)> {
    vec((0..10_usize, vec(0..10_usize, 16), 0..3_u8), 2..30).prop_map(|mut rows| {
        (rows[0].0, rows[0].2, rows[1].0, rows[1].2) = (0, 1, 9, 1);
        let votes = |(row, class): (usize, usize)| {
            rows[row].1.iter().filter(|&&vote| vote == class).count()
        };
        let proba = Array2::from_shape_fn((rows.len(), 10), |cell| votes(cell) as f64 / 16.0);
        let (actual, weights) = rows.iter().map(|row| (row.0, f64::from(row.2))).collect();
        (actual, proba, weights)
    })
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn any_column_order_matches_the_definitions(
        (actual, proba, weights) in rows(),
        order in Just(Vec::from_iter(0..10_usize)).prop_shuffle(),
        k in 1..=10_usize,
    ) {
        let scores = ClassScores::new(Weighted::counts(&actual, &weights), &proba.select(Axis(1), &order), &order)?;
        let sorted = ClassScores::new(Weighted::counts(&actual, &weights), &proba, 0..10)?;
        prop_assert_eq!(scores.losses(), sorted.losses());
        prop_assert_eq!(scores.confusion_matrix()?, sorted.confusion_matrix()?);
        prop_assert_eq!(scores.reliability(Binning::Uniform(8))?, sorted.reliability(Binning::Uniform(8))?);

        let rows = repeat(&Vec::from_iter(0..actual.len()), &weights);
        let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
        let in_top = |&row: &usize| {
            let mut sorted = proba.row(row).to_vec();
            sorted.sort_by(|a, b| b.total_cmp(a));
            let places = (0..10).filter(|&place| sorted[place] == proba[[row, actual[row]]]);
            mean(places.map(|place| f64::from(place < k)).collect())
        };
        close(scores.top_k_accuracy(k)?, mean(rows.iter().map(in_top).collect()));

        let aucs = (0..10).filter_map(|class| {
            let (own, p): (Vec<bool>, Vec<f64>) = rows.iter().map(|&row| (actual[row] == class, proba[[row, class]])).collect();
            own.contains(&true).then(|| pairwise_auc(&own, &p))
        });
        close(scores.macro_average(Ranking::roc_auc, Undefined::Skip)?, mean(aucs.collect()));
    }
}
