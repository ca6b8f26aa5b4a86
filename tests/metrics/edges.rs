//! Ordinary input at an edge: `f32` on a cut, infinite scores, padding and empty batches.

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::*;
use ndarray::{Array2, array};
use proptest::prelude::*;

use super::sample::{cells, close, pairwise_auc, sample};
use crate::common::cases;

const INF: f64 = f64::INFINITY;

/// Ten rows at each tenth from 0.1 to 0.9, every third positive.
fn tenths() -> (Vec<bool>, Vec<f64>, Vec<f32>) {
    let rows = (10..100_u8).map(|row| (row % 3 == 0, f64::from(row / 10) / 10.0));
    rows.map(|(actual, p)| (actual, p, p as f32)).collect()
}

fn masses(reliability: &Reliability) -> Vec<(f64, f64)> {
    let bins = reliability.bins().iter();
    bins.map(|bin| (bin.upper(), bin.mass())).collect()
}

#[test]
fn single_precision_on_an_edge_stays_in_its_bin() -> Result<(), Error> {
    let (actual, wide, narrow) = tenths();
    for binning in [Binning::Uniform(10), Binning::Edges(vec![0.1, 0.3, 0.6])] {
        let found = Reliability::new(&actual, &narrow, &true, binning.clone())?;
        let expected = Reliability::new(&actual, &wide, &true, binning)?;
        assert_eq!(masses(&found), masses(&expected));
        assert!(found.bins().iter().all(|b| b.predicted() <= b.upper()));
    }

    let proba = array![[0.6, 0.3, 0.1], [0.1, 0.8, 0.1], [0.3, 0.3, 0.4]];
    let expected = [(0.4, 1.0), (0.6, 1.0), (0.8, 1.0)];
    let wide = ClassScores::new(&[0, 1, 2], &proba, 0..3)?.reliability(Binning::Uniform(10))?;
    let narrow = proba.mapv(|p| p as f32);
    let narrow = ClassScores::new(&[0, 1, 2], &narrow, 0..3)?.reliability(Binning::Uniform(10))?;
    assert_eq!([masses(&wide), masses(&narrow)], [expected; 2]);
    Ok(())
}

#[test]
fn single_precision_on_a_threshold_is_flagged() -> Result<(), Error> {
    let (actual, wide, narrow) = tenths();
    let ranking = Ranking::new(&actual, &narrow, &true)?;
    for (threshold, flagged) in [(0.1, 90.0), (0.7, 30.0), (0.9, 10.0)] {
        let counts = BinaryCounts::from_scores(&actual, &narrow, &true, threshold)?;
        assert_eq!(counts.flagged(), flagged);
        assert_eq!(ranking.at_threshold(threshold)?, counts);
        close(
            ranking
                .at_prevalence(0.5)?
                .at_threshold(threshold)?
                .recall(),
            counts.recall().unwrap(),
        );
    }
    let best =
        Ranking::new(&actual, &wide, &true)?.best_threshold(|c| -(c.flagged() - 30.0).abs())?;
    assert_eq!(best.decide(&narrow)?, best.decide(&wide)?);
    Ok(())
}

#[test]
fn a_threshold_just_above_a_score_does_not_flag_it() -> Result<(), Error> {
    let scores = [f32::NEG_INFINITY, -0.7, 0.0, 1e-42, 0.7, f32::MAX];
    let actual = [0, 1, 0, 1, 0, 1];
    let ranking = Ranking::new(&actual, &scores, &1)?;
    for (score, above) in scores.into_iter().zip((0..6).rev()) {
        let threshold = f64::from(score).next_up();
        let counts = BinaryCounts::from_scores(&actual, &scores, &1, threshold)?;
        assert_eq!(counts.flagged(), f64::from(above), "{score}");
        assert_eq!(ranking.at_threshold(threshold)?, counts);
    }
    assert_eq!(ranking.at_threshold(1e-60)?.flagged(), 3.0);
    Ok(())
}

#[test]
fn the_log_of_zero_ranks_last() -> Result<(), Error> {
    let (actual, scores) = ([0, 0, 1, 0, 1], [-INF, -INF, -2.0, -1.0, -0.1]);
    close(roc_auc(&actual, &scores, &1)?, 5.0 / 6.0);
    let ranking = Ranking::new(&actual, &scores, &1)?;
    close(ranking.roc_auc(), 5.0 / 6.0);
    let all = ranking.best_threshold(BinaryCounts::flagged)?;
    assert_eq!((all.threshold(), all.value()), (-INF, 5.0));
    assert_eq!(all.decide(&scores)?.to_vec(), [true; 5]);
    let text = serde_json::to_string(&all).unwrap();
    assert_eq!(serde_json::from_str::<BestThreshold>(&text).unwrap(), all);

    let proba = array![
        [0.8, 0.2, 0.0],
        [0.0, 0.6, 0.4],
        [0.5, 0.0, 0.5],
        [0.0, 0.0, 1.0]
    ];
    assert_eq!(
        MulticlassAuc::new(&[0, 1, 1, 2], &proba.mapv(f64::ln), 0..3)?,
        MulticlassAuc::new(&[0, 1, 1, 2], &proba, 0..3)?
    );
    Ok(())
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn the_logits_of_zero_and_one_rank_as_they_do(s in sample()) {
        let logits = |p: &[f64]| Vec::from_iter(p.iter().map(|p| (p / (1.0 - p)).ln()));
        let (first, second) = (logits(&s.p), logits(&s.q));
        close(roc_auc(&s.actual, &first, &true)?, pairwise_auc(&s.actual, &s.p));
        prop_assert_eq!(
            AucComparison::new(&s.actual, &first, &second, &true)?,
            AucComparison::new(&s.actual, &s.p, &s.q, &true)?
        );
        let ranking = Ranking::new(&s.actual, &first, &true)?;
        let plain = Ranking::new(&s.actual, &s.p, &true)?;
        prop_assert_eq!(ranking.average_precision(), plain.average_precision());
        for ((threshold, counts), (_, expected)) in ranking.thresholds().zip(plain.thresholds()) {
            prop_assert_eq!(cells(counts), cells(expected));
            prop_assert_eq!(ranking.at_threshold(threshold)?, counts);
            prop_assert_eq!(BinaryCounts::from_scores(&s.actual, &first, &true, threshold)?, counts);
        }
    }
}

#[test]
fn padding_may_carry_any_label() -> Result<(), Error> {
    let (actual, weights) = ([0, 1, -100], [1.0, 1.0, 0.0]);
    let padded: Array2<f64> = array![[0.8, 0.2], [0.4, 0.6], [0.0, 1.0]];
    let (real, proba) = ([0, 1], array![[0.8, 0.2], [0.4, 0.6]]);
    let bins = || Binning::Uniform(4);
    assert_eq!(
        ClassScores::new(Weighted::counts(&actual, &weights), &padded, 0..2)?.losses(),
        ClassScores::new(&real, &proba, 0..2)?.losses()
    );
    assert_eq!(
        MulticlassAuc::new(Weighted::counts(&actual, &weights), &padded, 0..2)?,
        MulticlassAuc::new(&real, &proba, 0..2)?
    );
    assert_eq!(
        ClassScores::new(Weighted::counts(&actual, &weights), &padded, 0..2)?.reliability(bins())?,
        ClassScores::new(&real, &proba, 0..2)?.reliability(bins())?
    );
    let expected = ClassScores::new(&real, &proba, 0..2)?.confusion_matrix()?;
    assert_eq!(
        ClassScores::new(Weighted::counts(&actual, &weights), &padded, 0..2)?.confusion_matrix()?,
        expected
    );
    assert_eq!(
        ConfusionMatrix::new(Weighted::counts(&actual, &weights), &[0, 1, -7])?
            .with_classes(0..2)?,
        expected
    );

    let counted = ClassScores::new(Weighted::counts(&actual, &[1.0, 1.0, 1e-9]), &padded, 0..2)
        .map(|scores| scores.losses());
    assert!(matches!(counted, Err(Error::UnknownClass { .. })));
    Ok(())
}

#[test]
fn no_rows_get_no_decisions() -> Result<(), Error> {
    let best = Ranking::new(&[0, 1], &[0.1, 0.9], &1)?.best_threshold(BinaryCounts::f1)?;
    assert!(best.decide(&[0.0; 0])?.is_empty());
    Ok(())
}

#[test]
fn a_batch_with_no_positives_is_told_to_include_some() {
    let (y, p) = (["ok"; 3], [0.1, 0.2, 0.3]);
    for error in [
        Ranking::new(&y, &p, &"fraud").err(),
        ConfusionMatrix::new(&y, &y).unwrap().class(&"fraud").err(),
    ] {
        let said = error.unwrap().to_string();
        assert!(
            said.contains("\"fraud\": ") && said.contains("include rows"),
            "{said}"
        );
        assert!(!said.contains("name"), "{said}");
    }
}
